"""A one-sided test on the share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ocq.checks import check_conf_level, check_flag, check_number
from ocq.methods.rules import interval
from ocq.results import report, sizes_line
from ocq.types import Table
from ocq.verbs.reference import Reference, as_reference
from ocq.verbs.tally import reading_of, tally_all

_LEAST_P = 1e-12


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


def share_test(
    reference: Reference | Table,
    sample: Table,
    share: float,
    *,
    conf_level: float = 0.95,
    population: bool = False,
) -> ShareTest:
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
    conf_level : float
        The level of the one-sided upper limit.
    population : bool
        Test the share in the population that the sample was drawn from.

    Returns
    -------
    ShareTest

    Examples
    --------
    >>> import numpy as np, ocq
    >>> rng = np.random.default_rng(0)
    >>> batch = np.r_[rng.normal(size=(180, 3)), rng.normal(5, size=(20, 3))]
    >>> ocq.share_test(rng.normal(size=(500, 3)), batch, 1).p_value < 0.001
    True
    """
    share = check_number("share", share, 0, 1, ends="(]")
    conf_level = check_conf_level(conf_level)
    population = check_flag("population", population)
    (counts,) = tally_all([(as_reference(reference), None)], sample, [], population)
    reading = reading_of(counts)

    def upper_limit(tail: float) -> float:
        return interval(reading, counts.examined, counts.design, tail)[1]

    low, high = _LEAST_P, 0.5
    if upper_limit(high) >= share:
        high = 1.0
    elif upper_limit(low) < share:
        high = low
    else:
        for _ in range(30):
            middle = float(np.sqrt(low * high))
            low, high = (low, middle) if upper_limit(middle) < share else (middle, high)
    return ShareTest(
        share=share,
        estimate=float(reading.share),
        p_value=high,
        conf_low=0.0,
        conf_high=upper_limit(1 - conf_level),
        conf_level=conf_level,
        n=counts.n,
        n_positives=counts.rule.n_positives,
        population=population,
        notes=counts.notes,
    )
