"""The paired t-test, reported as R reports it."""

import math
from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from ocq.checks import check_choice, check_conf_level
from ocq.stats.pairs import finite_numbers, lined_up
from ocq.types import Floats, Table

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
        p_value = "< 2.2e-16" if self.p_value < 2.2e-16 else f"= {_like_r(self.p_value, digits=4)}"
        return "\n".join(
            [
                "\tPaired t-test",
                "",
                f"data:  {self.x_name} and {self.y_name}",
                f"t = {_like_r(self.statistic, digits=5)}, df = {self.df}, p-value {p_value}",
                "alternative hypothesis: true mean difference is "
                f"{_ALTERNATIVES[self.alternative][1]} 0",
                f"{100 * self.conf_level:g} percent confidence interval:",
                " " + _like_r(self.conf_low, self.conf_high),
                "sample estimates:",
                "mean difference",
                f"{_like_r(self.estimate):>15}",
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
    differences, rounding = _differences(first, second)
    if len(differences) < 2:
        raise ValueError("x and y hold one pair, and a t-test needs at least two.")
    if (differences - rounding).max() <= (differences + rounding).min():
        raise ValueError(
            f"x - y is {differences[rounding.argmin()]:g} in every pair, so t is undefined. "
            "Report that constant difference instead."
        )

    # In units of the largest difference, squares cannot overflow.
    unit = float(np.abs(differences).max())
    summary = DescrStatsW(differences / unit, ddof=1)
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


def _differences(x: pd.Series, y: pd.Series) -> tuple[Floats, Floats]:
    """Return x - y, and how much of each difference may be rounding in the stored values."""
    x_values, y_values = finite_numbers("x", x), finite_numbers("y", y)
    if all(pd.api.types.infer_dtype(column) == "integer" for column in (x, y)):
        # Python's integers neither overflow nor, as floats do past 2**53, lose their last digits.
        exact = [int(a) - int(b) for a, b in zip(x, y, strict=True)]
        return np.array(exact, dtype=float), np.zeros(len(x))
    return x_values - y_values, _precision(x) * np.abs(x_values) + _precision(y) * np.abs(y_values)


def _precision(column: pd.Series) -> float:
    """Return the relative step of the column's floats, or at least a few steps of a double."""
    stored = column.to_numpy().dtype
    return max(float(np.finfo(stored).eps) if stored.kind == "f" else 0, 5 * math.ulp(1))


def _name(variable: Any, default: str) -> str:
    name = variable if pd.api.types.is_scalar(variable) else getattr(variable, "name", None)
    return default if name is None or name == "" else str(name)


def _like_r(*numbers: float, digits: int = 7) -> str:
    """Format as R does a vector: alike, with `digits` in each, in the shorter of two notations."""
    rounded = [Decimal(f"{x:.{digits}g}").normalize() for x in numbers if np.isfinite(x)]
    decimals = max(0, *(-int(number.as_tuple().exponent) for number in rounded))
    figures = max(len(number.as_tuple().digits) for number in rounded)
    fixed = [f"{number:.{decimals}f}" for number in numbers]
    scientific = [f"{number:.{figures - 1}e}" for number in numbers]
    texts = min(fixed, scientific, key=lambda texts: max(map(len, texts)))
    return " ".join(texts).replace("inf", "Inf")
