"""LOWESS trends, with R's defaults and values."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ocq.checks import check_conf_level, check_count, check_number
from ocq.stats.local_lines import anchor_rows, local_lines, robust_curve
from ocq.stats.pairs import finite_numbers, lined_up
from ocq.types import Floats, Ints, Seed, Table


@dataclass(frozen=True, eq=False, repr=False)
class Lowess:
    """A smooth curve, as `lowess` returns it.

    Attributes
    ----------
    x, y : ndarray
        The observations, sorted by `x`.
    fitted : ndarray
        The curve at each `x`.
    frac, iterations, delta : float, int, float
        The settings used.
    conf_level : float or None
        The level of the band, if one was asked for.
    conf_low, conf_high : ndarray or None
        The band at each `x`.
    """

    x: Floats
    y: Floats
    fitted: Floats
    frac: float
    iterations: int
    delta: float
    conf_level: float | None = None
    conf_low: Floats | None = None
    conf_high: Floats | None = None

    def predict(self, new_x: Any) -> Any:
        """Read the curve at `new_x`, joining the fitted values by straight lines.

        Gives a float for a number and an array for several. It does not extrapolate.
        """
        (column,) = lined_up(None, new_x=[new_x] if np.ndim(new_x) == 0 else new_x)
        at = finite_numbers("new_x", column) if len(column) else np.empty(0)
        outside = at[(at < self.x[0]) | (at > self.x[-1])]
        if outside.size:
            raise ValueError(
                f"new_x holds {outside[0]:g}, but the curve runs only from {self.x[0]:g} to "
                f"{self.x[-1]:g}. Clip new_x to that range."
            )
        heights = np.interp(at, self.x, self.fitted)
        return float(heights[0]) if np.ndim(new_x) == 0 else heights

    def to_frame(self) -> pd.DataFrame:
        """Return a row per observation: `x`, `y`, `fitted` and any band."""
        names = ("x", "y", "fitted", "conf_low", "conf_high")
        return pd.DataFrame({n: getattr(self, n) for n in names if getattr(self, n) is not None})

    def __repr__(self) -> str:
        lines = [
            f"LOWESS of {len(self.x):,} points, x from {self.x[0]:.4g} to {self.x[-1]:.4g}",
            f"frac = {self.frac:.4g}, iterations = {self.iterations}, delta = {self.delta:.4g}",
        ]
        if self.conf_level is not None:
            lines.append(f"with a {100 * self.conf_level:g} percent pointwise bootstrap band")
        return "\n".join(lines)


def lowess(
    x: Any,
    y: Any,
    *,
    data: Table = None,
    frac: float = 2 / 3,
    iterations: int = 3,
    delta: float | None = None,
    weights: Any = None,
    conf_level: float | None = None,
    groups: Any = None,
    resamples: int = 200,
    rng: Seed = 0,
) -> Lowess:
    """Draw a smooth trend through a scatter by locally weighted straight lines.

    Parameters
    ----------
    x, y : array, Series or column name
        The observations. Two Series are paired by index.
    data : DataFrame, optional
        The table that column names refer to.
    frac : float
        The share of the points that each line is fitted to. Larger is smoother.
    iterations : int
        How many times to refit with less weight on outlying `y`. Use 0 to follow the mean.
    delta : float, optional
        Interpolate between points closer than this. By default 1% of the range of `x`.
    weights : array, Series or column name, optional
        How much each point counts, such as the number of rows behind it. A window holds the same
        points whatever their weights.
    conf_level : float, optional
        Give a level, such as 0.95, to get a pointwise bootstrap band. The band shows how much
        the curve would vary with new data; it does not allow for the bias of smoothing.
    groups : array, Series or column name, optional
        Resample whole groups for the band, where points within a group are not independent.
    resamples : int
        The number of bootstrap resamples.
    rng : int or Generator
        The seed for resampling.

    Returns
    -------
    Lowess
        With `.x` (sorted), `.fitted`, `.predict(new_x)` and, on request, `.conf_low` and
        `.conf_high`.

    Notes
    -----
    Checked against R's ``lowess`` to 1e-8, with and without tied `x`. There is one exception. With
    three points to a window, each line runs through its own point, and R may take the rounding
    errors for outliers; ocq keeps the exact fit. Memory grows in step with the number of points.

    References
    ----------
    Cleveland (1979). Robust locally weighted regression and smoothing scatterplots.
    Journal of the American Statistical Association 74, 829-836.

    Examples
    --------
    >>> import ocq
    >>> trend = ocq.lowess([1, 2, 3, 4, 5, 6, 7, 8], [2.1, 3.9, 6.2, 7.8, 10.1, 12.2, 13.8, 16.1])
    >>> round(trend.predict(4.5), 1)
    9.0
    """
    frac = check_number("frac", frac, 0, 1, ends="(]")
    iterations = check_count("iterations", iterations, 0)
    resamples = check_count("resamples", resamples, 20)
    if conf_level is not None:
        conf_level = check_conf_level(conf_level)
    optional = {"weights": weights, "groups": groups}
    given = {"x": x, "y": y} | {name: v for name, v in optional.items() if v is not None}
    columns = dict(zip(given, lined_up(data, **given), strict=True))
    x, y = finite_numbers("x", columns["x"]), finite_numbers("y", columns["y"])
    if len(x) < 2:
        raise ValueError("x and y hold one point, and a trend needs at least two.")
    order = np.argsort(x, kind="stable")
    x, y = x[order], y[order]
    prior = np.ones(len(x)) if weights is None else _positive_weights(columns["weights"])[order]
    delta = check_number("delta", 0.01 * (x[-1] - x[0]) if delta is None else delta, 0, np.inf)

    anchors = anchor_rows(x, delta)
    fitted, _ = robust_curve(x, y, prior, anchors, _window(len(x), frac), iterations)
    if conf_level is None:
        return Lowess(x, y, fitted, frac, iterations, delta)

    units = np.arange(len(x)) if groups is None else _group_codes(columns["groups"])[order]
    curves = [
        _curve_at(x[anchors], x[rows], y[rows], prior[rows], frac, iterations, delta)
        for rows in _resampled_rows(units, resamples, np.random.default_rng(rng))
    ]
    limits = np.quantile(curves, [(1 - conf_level) / 2, (1 + conf_level) / 2], axis=0)
    low, high = (np.interp(x, x[anchors], limit) for limit in limits)
    return Lowess(x, y, fitted, frac, iterations, delta, conf_level, low, high)


def _window(count: int, frac: float) -> int:
    return max(2, int(frac * count + 1e-7))


def _positive_weights(column: pd.Series) -> Floats:
    weights = finite_numbers("weights", column)
    if weights.min() <= 0:
        raise ValueError(f"weights must be above 0, not {weights.min():g}. Drop such points.")
    return weights


def _group_codes(groups: pd.Series) -> Ints:
    codes, names = pd.factorize(groups)
    if codes.min() < 0:
        raise ValueError("groups has missing values. Give every point a group.")
    if len(names) < 2:
        raise ValueError("groups holds one group, so there is nothing to resample. Leave it out.")
    return codes


def _resampled_rows(units: Ints, resamples: int, rng: np.random.Generator) -> Iterator[Ints]:
    """Yield the rows of units drawn with replacement, still in order of x."""
    count = int(units.max()) + 1
    for _ in range(resamples):
        draws = np.bincount(rng.integers(count, size=count), minlength=count)
        yield np.repeat(np.arange(len(units)), draws[units])


def _curve_at(
    at: Floats, x: Floats, y: Floats, prior: Floats, frac: float, iterations: int, delta: float
) -> Floats:
    """Return a resample's curve at `at`, which may reach past the resample's own ends."""
    window = _window(len(x), frac)
    fitted, weights = robust_curve(x, y, prior, anchor_rows(x, delta), window, iterations)
    return local_lines(x, y, at, window)(weights, np.interp(at, x, fitted))
