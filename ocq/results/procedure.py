"""The record of how a result was reached."""

from dataclasses import dataclass, field

from ocq.version import __version__


@dataclass(frozen=True)
class Procedure:
    """How one class's result was reached, for `ocq.report` to state.

    A table keeps it in `attrs` as a dict, and Parquet files keep that as JSON. So every field is a
    plain value.
    """

    method: str
    assumption: str
    conf_level: float
    population: bool
    n: int
    n_positives: int
    # The `rng` of each function that drew on one, or None if it was not a number.
    seeds: dict[str, int | None] = field(default_factory=dict)
    verb: str = "quantify"
    allows_drift: bool = False  # the assumption says how much
    version: str = __version__

    # The sample.
    keys: tuple[str, ...] = ()
    n_groups: int = 1
    weighted: bool = False
    cluster: str | None = None  # if the limits allow for clusters: their column, or "" for an array
    n_clusters: int | None = None  # unknown for a stream that was reduced to a draw

    # The reference, if there was one.
    n_features: int = 0
    features: tuple[str, ...] = ()  # their names, if they are few
    scorer: str = ""
    given: tuple[str, ...] = ()
    n_units: int = 0
    refit: str = ""  # what `refit` found, if it made the reference
    by_verdicts: bool = False  # rows were counted by a score learnt from that audit

    # What only some verbs have.
    name: str | None = None  # of the class, among several
    exclusive: bool = False
    alternative: str = ""
    formula: str = ""
    n_verdicts: int = 0
    n_pairs: int = 0
    within: int = 0  # the number of leading keys within which groups were compared
