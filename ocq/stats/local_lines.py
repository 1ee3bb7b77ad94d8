"""The arithmetic of LOWESS, on sorted x and with the rules by which R settles edge cases."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate

import numpy as np

from ocq.types import Floats, Ints

# R gives full weight within this fraction of a kernel's reach, and none beyond the next.
_NEAR, _FAR = 0.001, 0.999
# The error of a fitted height, as a share of the range of y, where the rows are most bunched.
_ROUNDING = 1e-10
# Kernel weights are made in tiles of this many cells, so that they stay in the processor's cache.
_TILE = 2**16
# Up to this many weights (32 MB) are kept between robustness iterations.
_KEPT = 2**22


def anchor_rows(x: Floats, delta: float) -> Ints:
    """Return the rows at which a line is fitted; the rows between them are interpolated."""
    values = x.data  # which bisect searches sooner than numpy can be called
    rows, after_ties = [0], bisect_right(values, values[0])
    while after_ties < len(x):
        # The last row within delta, or failing that the next value of x.
        rows.append(max(bisect_right(values, values[rows[-1]] + delta) - 1, after_ties))
        after_ties = bisect_right(values, values[rows[-1]])
    return np.array(rows)


def robust_curve(
    x: Floats, y: Floats, prior: Floats, anchors: Ints, window: int, iterations: int
) -> tuple[Floats, Floats]:
    """Return the smooth at every row, and its weights: `prior` times those for robustness."""
    weights, heights = prior, local_lines(x, y, x[anchors], window)
    rounding = _ROUNDING * np.ptp(y)
    for remaining in range(iterations, -1, -1):
        fitted = np.interp(x, x[anchors], heights(weights, y[anchors]))
        if not remaining:
            break
        residuals = np.abs(y - fitted)
        cutoff = 6 * np.median(residuals)
        # Where most lines run through their own point, the typical residual is rounding alone.
        if cutoff <= max(1e-7 * residuals.mean(), rounding):
            break
        weights = (1 - (np.minimum(residuals, cutoff) / cutoff) ** 2) ** 2
        weights[residuals <= _NEAR * cutoff] = 1
        weights[residuals > _FAR * cutoff] = 0
        weights *= prior
    return fitted, weights


def local_lines(
    x: Floats, y: Floats, at: Floats, window: int
) -> Callable[[Floats, Floats], Floats]:
    """Prepare to fit a line through the `window` rows nearest each of `at`.

    The function returned takes the rows' weights and gives the lines' heights. Its second
    argument supplies the height wherever all the rows in reach have zero weight.
    """
    lowest = np.searchsorted(x[:-window] + x[window:], 2 * at)
    radius = np.maximum(at - x[lowest], x[lowest + window - 1] - at)
    # Tied rows share a kernel weight, so each run of ties enters once, with its totals.
    starts = _run_starts(x)
    distinct = x[starts]
    left = np.searchsorted(distinct, at - radius)
    right = np.searchsorted(distinct, at + radius, side="right")
    middle, span, level = (x[0] + x[-1]) / 2, (x[-1] - x[0]) or 1.0, y[len(y) // 2]
    position = (distinct - middle) / span

    tiles = list(_tiles(left, right))
    sizes = [len(at[points]) * len(distinct[rows]) for points, rows in tiles]
    keep = sum(sizes) <= _KEPT
    # One store for all, because the system takes longer to hand out many than to fill them.
    store = np.empty(sum(sizes) if keep else max(sizes))

    def kernels() -> Iterator[tuple[slice, slice, Floats]]:
        for (points, rows), size, end in zip(tiles, sizes, accumulate(sizes), strict=True):
            kernel = (store[end - size : end] if keep else store[:size]).reshape(
                len(at[points]), -1
            )
            np.subtract(distinct[rows], at[points, None], out=kernel)
            yield points, rows, _tricube(kernel, radius[points, None])

    kept = list(kernels()) if keep else None

    def heights(weights: Floats, otherwise: Floats) -> Floats:
        mass, total = (np.add.reduceat(v, starts) for v in (weights, weights * (y - level)))
        terms = np.array([mass, mass * position, mass * position**2, total, total * position])
        sums = np.zeros((len(terms), len(at)))
        for points, rows, kernel in kept or kernels():
            sums[:, points] += terms[:, rows] @ kernel.T
        weighted = sums[0] > 0
        mean_x, mean_xx, mean_y, mean_xy = sums[1:] / np.where(weighted, sums[0], 1)
        variance = mean_xx - mean_x**2
        # Rows bunched within a thousandth of the range give their mean, not a slope.
        slope = (mean_xy - mean_x * mean_y) / np.where(variance > _NEAR**2, variance, np.inf)
        line = level + mean_y + slope * ((at - middle) / span - mean_x)
        return np.where(weighted, line, otherwise)

    return heights


def _run_starts(x: Floats) -> Ints:
    return np.flatnonzero(np.append(True, x[1:] != x[:-1]))


def _tricube(offset: Floats, radius: Floats) -> Floats:
    """Return (1 - |offset / radius|^3)^3, in the place of `offset`."""
    distance = np.abs(offset, out=offset)
    # At a radius of 0, only the tied rows count.
    with np.errstate(over="ignore"):
        distance *= 1 / np.maximum(radius, np.finfo(float).tiny)
    np.copyto(distance, 0, where=distance <= _NEAR)
    np.copyto(distance, 1, where=distance > _FAR)
    squares = np.square(distance)
    distance *= squares
    kernel = np.subtract(1, distance, out=distance)
    kernel *= np.square(kernel, out=squares)
    return kernel


def _tiles(left: Ints, right: Ints) -> Iterator[tuple[slice, slice]]:
    """Cover each point's rows, `left` to `right`, with tiles of about `_TILE` cells."""
    widest = max(1, int((right - left).max()))
    stride = max(1, int(right[-1] - left[0]) // len(left))
    # A tile of k points is about k strides wider than one window; keep that waste small.
    height = max(1, min(_TILE // widest, int((_TILE / 4 / stride) ** 0.5)))
    # BLAS multiplies four rows at a time.
    height = height // 4 * 4 or height
    firsts = np.arange(0, len(left), height)
    edges = zip(np.minimum.reduceat(left, firsts), np.maximum.reduceat(right, firsts), strict=True)
    width = 2 * _TILE // height
    for first, (low, high) in zip(firsts, edges, strict=True):
        for start in range(low, high, width):
            yield slice(first, first + height), slice(start, min(start + width, high))
