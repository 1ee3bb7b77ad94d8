"""The record that every quantifier returns, and results as tables."""

import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from ocq.types import Flags, Floats
from ocq.version import __version__

# One number, or an array with one for each sample of a batch.
Figure = TypeVar("Figure", float, Floats)
# Sentences for a printout, each with the groups of which it is true.
Remarks: TypeAlias = dict[str, Flags]


def printout(title: str, lines: list[str], sentences: tuple[str, ...] = ()) -> str:
    """Lay out a result as R lays out a test: a title, figures, then remarks."""
    remarks = [textwrap.fill(sentence, 72) for sentence in sentences]
    return "\n\n".join([f"\t{title}", "\n".join(lines), *remarks])


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if round(count) == 1 else 's'}"


def plain(values: Any) -> Any:
    """Return one value as a Python float, and an array as it is."""
    return values if np.ndim(values) else float(values)


def sizes_line(n: int, n_positives: int, noun: str = "sample row") -> str:
    return f"data:  {counted(n, noun)}, {counted(n_positives, 'labelled positive')}"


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


@dataclass(frozen=True, eq=False, repr=False)
class Estimate(Generic[Figure]):
    """The positives' share of a sample, with its interval.

    For a batch of samples, the figures are arrays, and the limits are computed when first read.

    Attributes
    ----------
    method : str
        The method, with its options.
    estimate : float
        The estimated share, from 0 to 1. `float(result)` gives the same.
    n, n_positives : int
        The number of sample rows and of labelled positives.
    conf_level : float
        The level of the confidence interval. At 0.95, each limit is wrong in at most 2.5% of
        samples, if `assumption` holds.
    population : bool
        Whether the interval is for the population behind the sample.
    assumption : str
        What the limits rest on.
    levels_off : bool or None
        For the adaptive method, whether the estimate stops falling as the threshold rises.
    agreement : str or None
        For an audit, what the verdicts say of the estimate made without them. See `audit`.
    notes : tuple of str
        Further remarks in the printout.
    drifted : bool or None
        Where drift was allowed for, whether the estimate takes the sample's positives to have
        drifted from the labelled ones.

    Examples
    --------
    >>> import numpy as np, ocq
    >>> result = ocq.pat(np.linspace(0, 1, 200), np.linspace(-1, 1, 400))
    >>> round(result.conf_low, 2), float(result), round(result.conf_high, 2)
    (0.4, 0.5, 0.57)
    """

    method: str
    estimate: Figure
    n: Any
    n_positives: int
    conf_level: float
    population: bool
    assumption: str
    _find_limits: Callable[[], tuple[Figure, Figure]]
    _procedure: Procedure
    levels_off: Any = None
    notes: tuple[str, ...] = ()
    agreement: Any = None
    drifted: Any = None

    @cached_property
    def _limits(self) -> tuple[Figure, Figure]:
        return self._find_limits()

    @property
    def conf_low(self) -> Figure:
        """The lower limit."""
        return self._limits[0]

    @property
    def conf_high(self) -> Figure:
        """The upper limit."""
        return self._limits[1]

    @property
    def count(self) -> Figure:
        """The estimated number of positives in the sample."""
        return self.estimate * self.n

    def __float__(self) -> float:
        if np.ndim(self.estimate):
            raise TypeError("This result holds a batch of samples. Read .estimate instead.")
        return float(self.estimate)

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each sample."""
        columns = {
            "method": self.method,
            "n": self.n,
            "estimate": np.atleast_1d(self.estimate),
            "conf_low": self.conf_low,
            "conf_high": self.conf_high,
            "count": self.count,
        }
        flags = {
            "levels_off": self.levels_off,
            "drifted": self.drifted,
            "agreement": self.agreement,
        }
        return pd.DataFrame(columns | {name: x for name, x in flags.items() if x is not None})

    def __repr__(self) -> str:
        title = f"One-class quantification: {self.method}"
        if isinstance(self.estimate, np.ndarray):
            shares = np.array2string(self.estimate, precision=3, threshold=8)
            lines = [
                sizes_line(len(self.estimate), self.n_positives, "sample"),
                f"estimated shares:  {shares}",
                "Read .conf_low and .conf_high, or call ocq.tidy, for the intervals.",
            ]
        else:
            scope = "the population" if self.population else "this sample"
            rows = counted(self.count, "row")
            lines = [
                sizes_line(self.n, self.n_positives),
                f"estimated share:  {self.estimate:.3f} (about {rows})",
                f"{100 * self.conf_level:g} percent interval for the share in {scope}:",
                f" {self.conf_low:.3f} {self.conf_high:.3f}",
            ]
        return printout(title, lines, (self.assumption, *self.notes))


def tidy(result: Any, *, key: str = "name") -> pd.DataFrame:
    """Return any result, or a list or mapping of results, as one DataFrame.

    Parameters
    ----------
    result : result, list or mapping
        What one or more ocq functions returned.
    key : str
        The name of the first column, which holds a mapping's keys.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> import numpy as np, ocq
    >>> positives, sample = np.linspace(0, 1, 200), np.linspace(-1, 1, 400)
    >>> results = [ocq.pat(positives, sample), ocq.odin(positives, sample)]
    >>> ocq.tidy(results)[["method", "n", "estimate"]].round(2)
                     method    n  estimate
    0        PAT (q = 0.25)  400       0.5
    1  ODIn (h = 10, d = 3)  400       0.5
    """
    if isinstance(result, pd.DataFrame):
        return result.copy()
    if hasattr(result, "to_frame"):
        return result.to_frame()
    if isinstance(result, Mapping | list | tuple) and not result:
        raise ValueError("result is empty: there is nothing to tidy.")
    if isinstance(result, Mapping):
        parts = [tidy(part) for part in result.values()]
        table = pd.concat(parts, ignore_index=True)
        if key in table:
            raise ValueError(f"The results already have a column {key!r}. Pass another key=.")
        names = [name for name, part in zip(result, parts, strict=True) for _ in range(len(part))]
        table.insert(0, key, names)
        return table
    if isinstance(result, list | tuple):
        return pd.concat([tidy(part) for part in result], ignore_index=True)
    raise TypeError(f"result must come from an ocq function, not be a {type(result).__name__}.")
