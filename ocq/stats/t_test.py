"""The paired t-test, reported as R reports it."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from ocq.checks import check_choice, check_conf_level
from ocq.stats.pairs import finite_numbers, lined_up
from ocq.types import Table

# alternative: (statsmodels' name for it, R's words for it)
_ALTERNATIVES = {
    "two-sided": ("two-sided", "not equal to"),
    "less": ("smaller", "less than"),
    "greater": ("larger", "greater than"),
}


@dataclass(frozen=True, repr=False)
class PairedTTest:
    """The result of `paired_t_test`.

    Attributes
    ----------
    estimate : float
        The mean of `x - y`.
    statistic, df, p_value : float, int, float
        Student's t, its degrees of freedom and its p-value.
    conf_low, conf_high, conf_level : float
        The interval for the mean difference. A one-sided test leaves one end infinite.
    effect_size : float
        Cohen's d for pairs: the mean difference over the standard deviation of the differences.
    alternative, x_name, y_name : str
        What was tested.
    """

    estimate: float
    statistic: float
    df: int
    p_value: float
    conf_low: float
    conf_high: float
    conf_level: float
    effect_size: float
    alternative: str
    x_name: str
    y_name: str

    def to_frame(self) -> pd.DataFrame:
        """Return the result as one row."""
        return pd.DataFrame([asdict(self)])

    def __repr__(self) -> str:
        p_value = "< 2.2e-16" if self.p_value < 2.2e-16 else f"= {self.p_value:.4g}"
        estimate = f"{self.estimate:.7g}"
        return "\n".join(
            [
                "\tPaired t-test",
                "",
                f"data:  {self.x_name} and {self.y_name}",
                f"t = {self.statistic:.5g}, df = {self.df}, p-value {p_value}",
                "alternative hypothesis: true mean difference is "
                f"{_ALTERNATIVES[self.alternative][1]} 0",
                f"{100 * self.conf_level:g} percent confidence interval:",
                " " + _side_by_side(self.conf_low, self.conf_high),
                "sample estimates:",
                "mean difference",
                f"{estimate:>15}",
                f"effect size (Cohen's d of the differences): {self.effect_size:.4g}",
            ]
        )


def paired_t_test(
    x: Any,
    y: Any,
    *,
    data: Table = None,
    alternative: str = "two-sided",
    conf_level: float = 0.95,
) -> PairedTTest:
    """Test whether the mean of the paired differences `x - y` is zero.

    Parameters
    ----------
    x, y : array, Series or column name
        One value each per pair. Two Series are paired by index, anything else by position.
    data : DataFrame, optional
        The table that column names refer to.
    alternative : {"two-sided", "less", "greater"}
        With "less", the alternative is that `x` is lower than `y` on average.
    conf_level : float
        The level of the interval for the mean difference.

    Returns
    -------
    PairedTTest

    Notes
    -----
    For n differences d, t = mean(d) / (sd(d) / sqrt(n)) on n - 1 degrees of freedom. The pairs
    must be independent of one another. Checked against R's ``t.test(paired = TRUE)``.

    Examples
    --------
    Student's data on the extra hours of sleep that two drugs gave ten patients:

    >>> import ocq
    >>> first = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
    >>> second = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]
    >>> ocq.paired_t_test(first, second)
        Paired t-test
    <BLANKLINE>
    data:  x and y
    t = -4.0621, df = 9, p-value = 0.002833
    alternative hypothesis: true mean difference is not equal to 0
    95 percent confidence interval:
     -2.4598858 -0.7001142
    sample estimates:
    mean difference
              -1.58
    effect size (Cohen's d of the differences): -1.285
    """
    from statsmodels.stats.weightstats import DescrStatsW

    side, _ = _ALTERNATIVES[check_choice("alternative", alternative, _ALTERNATIVES)]
    conf_level = check_conf_level(conf_level)
    first, second = lined_up(data, x=x, y=y)
    x_values, y_values = finite_numbers("x", first), finite_numbers("y", second)
    if len(x_values) < 2:
        raise ValueError("x and y hold one pair, and a t-test needs at least two.")
    # In units of the largest value, squares cannot overflow and rounding has a known size.
    unit = float(max(np.abs(x_values).max(), np.abs(y_values).max())) or 1.0
    differences = x_values / unit - y_values / unit
    if np.ptp(differences) <= 10 * np.finfo(float).eps:
        raise ValueError(
            f"x - y is {x_values[0] - y_values[0]:g} in every pair, so t is undefined. "
            "Report that constant difference instead."
        )

    summary = DescrStatsW(differences, ddof=1)
    statistic, p_value, df = summary.ttest_mean(alternative=side)
    low, high = summary.tconfint_mean(1 - conf_level, alternative=side)
    return PairedTTest(
        estimate=unit * float(summary.mean),
        statistic=float(statistic),
        df=int(df),
        p_value=float(p_value),
        conf_low=unit * float(low),
        conf_high=unit * float(high),
        conf_level=conf_level,
        effect_size=float(summary.mean / summary.std),
        alternative=alternative,
        x_name=_name(x, "x"),
        y_name=_name(y, "y"),
    )


def _name(variable: Any, default: str) -> str:
    name = variable if pd.api.types.is_scalar(variable) else getattr(variable, "name", None)
    return default if name is None or name == "" else str(name)


def _side_by_side(*numbers: float) -> str:
    """Format numbers as R does a vector: the same decimals, enough for 7 digits in each."""
    shortest = [f"{number:.7g}" for number in numbers]
    if not any("e" in text for text in shortest):
        decimals = max(len(text.partition(".")[2]) for text in shortest)
        shortest = [f"{number:.{decimals}f}" for number in numbers]
    return " ".join(shortest).replace("inf", "Inf")
