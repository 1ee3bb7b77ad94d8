"""A test of the share against a stated value."""

from dataclasses import dataclass, field, replace
from typing import Any, overload

import pandas as pd

from ocq.checks import check_choice, check_conf_level, check_number
from ocq.methods.adaptive.method import adaptive_method
from ocq.methods.significance import ALTERNATIVES, LEAST_P, limits_for, p_values
from ocq.results import Procedure, printout, sizes_line
from ocq.scoring.reference import Reference
from ocq.types import Scorer, Seed, Table
from ocq.verbs.arguments import Columns, survey_of
from ocq.verbs.counting import count_classes
from ocq.verbs.procedure import procedure_of
from ocq.verbs.tables import keyed, reportable

_LIKE = "The test assumes that the sample's positives are much like the labelled ones"
_THIN = (
    "negatives thin out among the highest scores: any that look just like positives count as such"
)
_ASSUMPTIONS = {
    "less": f"{_LIKE}.",
    "greater": f"{_LIKE}, and that {_THIN}.",
    "two-sided": f"{_LIKE}. A finding that the share is higher also assumes that {_THIN}.",
}


@dataclass(frozen=True, repr=False)
class ShareTest:
    """The result of `share_test`.

    Attributes
    ----------
    share : float
        The stated value.
    alternative : str
        What a small p-value shows: "less", "greater" or "two-sided".
    estimate : float
        The estimated share.
    p_value : float
        From 1e-12 up. A one-sided value above 0.5 is given as 1.
    conf_low, conf_high : float
        The limits at `conf_level`. A one-sided test has one limit, and 0 or 1 for the other.
    """

    share: float
    alternative: str
    estimate: float
    p_value: float
    conf_low: float
    conf_high: float
    conf_level: float
    n: int
    n_positives: int
    population: bool
    notes: tuple[str, ...]
    _procedure: Procedure = field(compare=False)

    def to_frame(self) -> pd.DataFrame:
        """Return the test as one row."""
        names = ("n", "share", "estimate", "p_value", "conf_low", "conf_high")
        return pd.DataFrame({name: [getattr(self, name)] for name in names})

    def __repr__(self) -> str:
        p_value = f"< {LEAST_P:g}" if self.p_value <= LEAST_P else f"= {self.p_value:.2g}"
        scope = "the population" if self.population else "this sample"
        limits = {
            "less": f"upper limit:  {self.conf_high:.3f}",
            "greater": f"lower limit:  {self.conf_low:.3f}",
            "two-sided": f"interval:  {self.conf_low:.3f} {self.conf_high:.3f}",
        }
        claim = f"{ALTERNATIVES[self.alternative]} {self.share:g}"
        lines = [
            sizes_line(self.n, self.n_positives),
            f"estimated share = {self.estimate:.3f}, p-value {p_value}",
            f"alternative hypothesis: the share in {scope} is {claim}",
            f"{100 * self.conf_level:g} percent {limits[self.alternative]}",
        ]
        remarks = [_ASSUMPTIONS[self.alternative]]
        if self.alternative == "less" and self.p_value > 1 - self.conf_level:
            advice = ' To show that, pass alternative="greater".' * (self.share < 1)
            remarks.append(f"This does not show that the share reaches {self.share:g}.{advice}")
        sides = "Two" if self.alternative == "two-sided" else "One"
        return printout(f"{sides}-sided test of a share", lines, (*remarks, *self.notes))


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
    alternative: str = "less",
    by: Any = None,
    weights: Any = None,
    cluster: Any = None,
    conf_level: float = 0.95,
    population: bool = False,
    drift: bool | float = True,
    columns: Columns = None,
    scorer: Scorer | None = None,
    rng: Seed = 0,
) -> ShareTest | pd.DataFrame:
    """Test whether the positives' share is below, above or other than a stated value.

    The test agrees with the default method's limits: the p-value is below 0.05 when the 95%
    limit that it prints excludes `share`. A large p-value shows nothing. So to accept a batch as at
    least 98% good, pass `alternative="greater"`.

    Parameters
    ----------
    reference : Reference or table
        The result of `fit`, or the positives themselves.
    sample : table, iterator of tables, or Dask DataFrame or array
        The mixed rows.
    share : float
        The stated value. With 1, the question is whether the sample holds anything else.
    alternative : {"less", "greater", "two-sided"}
        What a small p-value shows. "less" rests on the upper limit, and holds whatever the
        negatives are. "greater" rests on the lower limit, and so assumes that negatives thin out
        among the highest scores: any that look just like positives cannot be seen. "two-sided"
        doubles the smaller of the two p-values, and assumes what that side does.
    by : column name, pd.Grouper, array, or a list of them
        Test the share within each group, as in `quantify`.
    weights : column name or array, optional
        Sampling weights, as in `quantify`.
    cluster : column name or array, optional
        The clusters in which the sample's rows were drawn, as in `quantify`.
    conf_level : float
        The level of the limit or, for a two-sided test, of the interval.
    population : bool
        Test the share in the population that the sample was drawn from.
    drift : bool or float
        Allow for positives that differ somewhat from the labelled ones, as in `quantify`.
    columns, scorer : optional
        Passed to `fit`, when `reference` is a table.
    rng : int or Generator
        The random seed for the folds.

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
    >>> good = ocq.fit(rng.normal(size=(500, 3)))
    >>> ocq.share_test(good, batch, 1).p_value < 0.001
    True
    >>> ocq.share_test(good, batch, 0.75, alternative="greater").p_value < 0.05
    True
    """
    share = check_stated_share("share", share, alternative)
    conf_level, survey = check_conf_level(conf_level), survey_of(by, weights, cluster, population)
    method = adaptive_method(drift=drift)
    [found] = count_classes(method, [reference], sample, survey, columns, scorer, rng)
    shares, counts = found.shares, found.shares.counts
    low, high = limits_for(shares, alternative, 1 - conf_level)
    table = pd.DataFrame(
        {
            "n": counts.n,
            "share": share,
            "estimate": shares.estimate,
            "p_value": p_values(shares, share, alternative),
            "conf_low": low,
            "conf_high": high,
        }
    )
    procedure = procedure_of("share_test", method, reference, found, survey, conf_level, rng)
    procedure = replace(procedure, alternative=alternative)
    if survey.by:
        return reportable(keyed(found.rows.keys, table, found.notes), procedure)
    return ShareTest(
        **table.to_dict("records")[0],
        alternative=alternative,
        conf_level=conf_level,
        n_positives=counts.m,
        population=survey.population,
        notes=found.notes,
        _procedure=procedure,
    )


def check_stated_share(name: str, share: Any, alternative: str) -> float:
    """Return the stated share, if the alternative could be true of it."""
    check_choice("alternative", alternative, ALTERNATIVES)
    ends = {"less": "(]", "greater": "[)"}.get(alternative, "[]")
    return check_number(name, share, 0, 1, ends=ends)
