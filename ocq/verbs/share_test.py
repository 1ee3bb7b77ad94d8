"""A one-sided test on the share."""

from dataclasses import dataclass
from typing import Any, overload

import numpy as np
import pandas as pd

from ocq.checks import check_conf_level, check_flag, check_number
from ocq.methods.adaptive.method import adaptive_method
from ocq.methods.counts import count
from ocq.methods.shares import Shares
from ocq.results import report, sizes_line
from ocq.rows.keys import key_specs
from ocq.scoring.reference import Reference
from ocq.scoring.sample import read_samples
from ocq.types import Flags, Floats, Scorer, Seed, Table
from ocq.verbs.arguments import Columns, as_reference, keyed

_LEAST_P = 1e-12
_HALVINGS = 20  # of its logarithm, which gives a p-value to four digits


@dataclass(frozen=True, repr=False)
class ShareTest:
    """The result of `share_test`.

    Attributes
    ----------
    share : float
        The stated value.
    estimate : float
        The estimated share.
    p_value : float
        From 1e-12 up. A value above 0.5 is given as 1.
    conf_low, conf_high : float
        0, and the one-sided upper limit at `conf_level`.
    """

    share: float
    estimate: float
    p_value: float
    conf_low: float
    conf_high: float
    conf_level: float
    n: int
    n_positives: int
    population: bool
    notes: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        """Return the test as one row."""
        names = ("n", "share", "estimate", "p_value", "conf_low", "conf_high")
        return pd.DataFrame({name: [getattr(self, name)] for name in names})

    def __repr__(self) -> str:
        p_value = f"< {_LEAST_P:g}" if self.p_value <= _LEAST_P else f"= {self.p_value:.2g}"
        scope = "the population" if self.population else "this sample"
        lines = [
            sizes_line(self.n, self.n_positives),
            f"estimated share = {self.estimate:.3f}, p-value {p_value}",
            f"alternative hypothesis: the share in {scope} is below {self.share:g}",
            f"{100 * self.conf_level:g} percent upper limit:  {self.conf_high:.3f}",
        ]
        assumption = "The test assumes that the sample's positives are like the labelled ones."
        return report("One-sided test of a share", lines, (assumption, *self.notes))


@overload
def share_test(
    reference: Reference | Table, sample: Table, share: float, *, by: None = None, **options: Any
) -> ShareTest: ...
@overload
def share_test(
    reference: Reference | Table, sample: Table, share: float, *, by: object, **options: Any
) -> pd.DataFrame: ...
def share_test(  # type: ignore[misc]
    reference: Reference | Table,
    sample: Table,
    share: float,
    *,
    by: Any = None,
    conf_level: float = 0.95,
    population: bool = False,
    columns: Columns = None,
    scorer: Scorer | None = None,
    rng: Seed = 0,
) -> ShareTest | pd.DataFrame:
    """Test whether the positives' share is below a stated value.

    The p-value is the least error rate at which the default method's upper limit falls below
    `share`, so it holds whatever the negatives are. A large one does not show that the share is
    high: negatives that look like positives cannot be seen.

    Parameters
    ----------
    reference : Reference or table
        The result of `fit`, or the positives themselves.
    sample : table, iterator of tables, or Dask DataFrame or array
        The mixed rows.
    share : float
        The stated value. With 1, the question is whether the sample holds anything else.
    by : column name, pd.Grouper, array, or a list of them
        Test the share within each group, as in `quantify`.
    conf_level : float
        The level of the one-sided upper limit.
    population : bool
        Test the share in the population that the sample was drawn from.
    columns, scorer : optional
        Passed to `fit`, when `reference` is a table.
    rng : int or Generator
        The source of the folds.

    Returns
    -------
    ShareTest or DataFrame
        With `by`, a row for each group. Each p-value is for its own group, and is not corrected
        for their number.

    Examples
    --------
    >>> import numpy as np, ocq
    >>> rng = np.random.default_rng(0)
    >>> batch = np.r_[rng.normal(size=(180, 3)), rng.normal(5, size=(20, 3))]
    >>> ocq.share_test(rng.normal(size=(500, 3)), batch, 1).p_value < 0.001
    True
    """
    share = check_number("share", share, 0, 1, ends="(]")
    conf_level, population = check_conf_level(conf_level), check_flag("population", population)
    method, keys = adaptive_method(), key_specs(by)
    fitted = as_reference(reference, keys, columns, scorer, rng)

    (rows,) = read_samples([fitted], sample, keys, method.cuts)
    scores = method.score(fitted, rows)
    counts = count(rows, scores, method.cuts(scores.labelled), population=population)
    shares = method.estimate(counts)
    table = pd.DataFrame(
        {
            "n": counts.n,
            "share": share,
            "estimate": shares.estimate,
            "p_value": _p_values(shares, share),
            "conf_low": 0.0,
            "conf_high": shares.limits(1 - conf_level)[1],
        }
    )
    if keys:
        return keyed(rows.keys, table, counts.notes)
    return ShareTest(
        **table.to_dict("records")[0],
        conf_level=conf_level,
        n_positives=counts.m,
        population=population,
        notes=counts.notes,
    )


def _p_values(shares: Shares, share: float) -> Floats:
    """Return the least error rate at which each group's upper limit is below `share`."""

    def rejects(tail: Floats) -> Flags:
        return shares.limits(tail)[1] < share

    low, high = (np.full(len(shares.estimate), end) for end in (_LEAST_P, 0.5))
    always, never = rejects(low), ~rejects(high)
    for _ in range(_HALVINGS):
        middle = np.sqrt(low * high)
        low, high = np.where(rejects(middle), (low, middle), (middle, high))
    return np.select([never, always], [1.0, _LEAST_P], high)
