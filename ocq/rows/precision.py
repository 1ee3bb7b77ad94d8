"""Bringing a table to the positives' precision, so that rounding does not tell the two apart.

A finer table is rounded as the positives were. A coarser one is given digits like those it lost.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ocq.blocks import scattered
from ocq.types import Flags, Floats, Ints

# Single precision and seven printed digits both keep a value to within this share of itself.
_RELATIVE_NOISE = 1e-6
_MOST_NOISE = 5e-4  # beyond which a large offset would hide a real spread
_NOISE_AT_ZERO = 1e-12  # what is left when equal sums are subtracted

# A step in the last digit, in standard deviations. Round values further apart may be round by
# nature, and steps that are closer move no score.
_WIDEST_STEP = 2.0
_NARROWEST_STEP = 0.02
_MORE_DECIMALS = 4  # that are looked for, beyond those of the widest step
_COMMON = 0.05  # the share of the positives that makes a value common, such as a detection limit
_RIDGE = 1e-4  # for columns that rounding leaves constant or collinear
_REACH = 0.6  # of a step; a little over half, since clipping would break exact relations
_PROBED = 200
_MOST_JOINT = 100  # columns whose lost digits are drawn together


@dataclass(frozen=True, eq=False)
class Precision:
    """How the positives' columns of numbers were recorded."""

    examples: Floats
    spreads: Floats
    decimals: Floats  # infinite where the column does not show that it is rounded
    common_columns: Ints
    common_values: Floats


def storage_noise(values: Floats) -> Floats:
    """Return how far arithmetic, single precision or printing may have moved each value."""
    sizes = np.abs(values)
    noise = np.maximum(np.minimum(_RELATIVE_NOISE * sizes, _MOST_NOISE), 8 * np.spacing(sizes))
    return np.where(sizes > 1e-150, noise, _NOISE_AT_ZERO)


def are_constant(first: Floats, ranges: Floats) -> Flags:
    """Flag the columns that stray from their first value by noise alone."""
    # Near zero, values must agree exactly: their unit may just be large.
    return ranges <= np.clip(np.abs(first) / 1e5, 1e-150, storage_noise(first))


def learn_precision(examples: Floats) -> Precision:
    """Learn from some of the positives' rows, in which cells may be empty."""
    examples = np.where(np.abs(examples) < 1e100, examples, np.nan)
    columns, values, spreads = [], [], np.zeros(examples.shape[1])
    for at, column in enumerate(examples.T):
        distinct, counts = np.unique(column := column[~np.isnan(column)], return_counts=True)
        if len(column) and are_constant(distinct[0], distinct[-1] - distinct[0]):
            common = [distinct[counts.argmax()]]
        else:
            common = distinct[counts >= max(3, _COMMON * len(column))].tolist()
            spreads[at] = _spread(column) if len(column) else 0
        columns += [at] * len(common)
        values += common
    decimals = _decimals(examples, spreads, np.inf)
    return Precision(examples, spreads, decimals, np.array(columns, int), np.array(values))


def _spread(column: Floats) -> float:
    """Return the standard deviation, or less if wild cells would make all the rest look rounded."""
    low, high = np.quantile(column, [0.02, 0.98], method="nearest")
    return float(min(column.std(), high - low or np.inf))


def at_one_precision(precision: Precision, numbers: Floats) -> dict[int, Floats]:
    """Return new values for each column that needs them."""
    probe, examples = scattered(numbers, _PROBED), precision.examples
    changed = {}
    finer = _rounded_alone(examples, precision.decimals, probe)
    for at in np.flatnonzero(np.isfinite(finer)).tolist():
        changed[at] = _round(numbers[:, at], finer[at])

    own = _decimals(probe, precision.spreads, precision.decimals - 1)
    coarser = _rounded_alone(probe, own, examples, least=0.5)
    matters = 10.0**-coarser > _NARROWEST_STEP * precision.spreads
    for start in range(0, len(coarser), _MOST_JOINT):
        block = slice(start, start + _MOST_JOINT)
        if matters[block].any():
            restored = _unrounded(numbers[:, block], examples[:, block], coarser[block])
            changed |= {start + at: restored[:, at] for at in matters[block].nonzero()[0].tolist()}

    for at, value, stored in _respelt_values(precision, probe, coarser):
        same = np.abs(numbers[:, at] - stored) <= storage_noise(stored)
        changed[at] = np.where(same, value, changed.get(at, numbers[:, at]))
    return changed


def _rounded_alone(rows: Floats, decimals: Floats, others: Floats, least: float = 0.0) -> Floats:
    """Return the decimals of the columns in which more than `least` of the others have more.

    Other columns get infinity, unless the whole table was rounded. That takes in the columns
    that rounding left with a value or two, and so with no sign of their own.
    """
    alone = np.full(len(decimals), np.inf)
    rounded = np.flatnonzero(np.isfinite(decimals))
    if not len(rounded):
        return alone
    values = others[:, rounded]
    longer = (np.abs(_round(values, decimals[rounded]) - values) > 0).mean(axis=0)
    alone[rounded] = np.where(longer > least, decimals[rounded], np.inf)
    cut = rounded[longer > 0.5]
    for whole in np.unique(decimals[cut]):
        fits = np.asarray(_on_grid(rows, whole).all(axis=0))
        if fits[cut].all():
            lost = fits & (_on_grid(others, whole).mean(axis=0) < 0.5)
            return np.where(lost, np.minimum(alone, whole), alone)
    return alone


def _respelt_values(
    precision: Precision, probe: Floats, coarser: Floats
) -> Iterator[tuple[int, float, Any]]:
    """Yield the column, each common value of the positives, and the other way it is stored here."""
    columns, values = precision.common_columns, precision.common_values
    if not len(columns):
        return
    distances = np.abs(probe[:, columns] - values)
    near = distances <= storage_noise(values)
    for one in np.flatnonzero((near & (distances > 0)).any(axis=0)):
        yield int(columns[one]), values[one], values[one]
    alike = np.isfinite(precision.decimals) & np.isinf(coarser)
    for one in np.flatnonzero(~near.any(axis=0) & ~alike[columns]):
        at, value = int(columns[one]), values[one]
        stored = probe[np.nan_to_num(distances[:, one], nan=np.inf).argmin(), at]
        if _is_short_for(value, stored) or _is_short_for(stored, value):
            yield at, value, stored
        elif np.isfinite(coarser[at]):
            # The value must be most of what was rounded to it.
            stored, examples = _round(value, coarser[at]), precision.examples[:, at]
            if 2 * (examples == value).sum() > (_round(examples, coarser[at]) == stored).sum():
                yield at, value, stored


def _is_short_for(short: float, long: float) -> bool:
    """Whether a number of many digits was put in single precision, or cut to a short fraction."""
    if float(f"{long:.6g}") == long or not abs(long) < 1e38:
        return False
    printed = [f"{long:.{digits}g}" for digits in range(2, 8)]
    cut = short % 1 > 0 and f"{short:.7g}" in printed and f"{short:.7g}" != f"{short:.1g}"
    return bool(cut or np.float32(long) == np.float64(short))


def _round(values: Any, decimals: Any) -> Floats:
    up, down = 10.0 ** np.maximum(decimals, 0), 10.0 ** np.maximum(-decimals, 0)
    return np.rint(values * up / down) * down / up


def _on_grid(values: Floats, decimals: Floats) -> Flags:
    """Flag the cells that are empty or have no more decimals, but for single precision's noise."""
    steps = 10.0**-decimals
    slack = np.minimum(2e-7 * np.abs(values) + 1e-9 * steps, 1e-2 * steps)
    return ~(np.abs(_round(values, decimals) - values) > slack)


def _decimals(rows: Floats, spreads: Floats, most: Floats | float) -> Floats:
    """Return the decimals to which each column was rounded, or infinity if more than `most`."""
    decimals = np.full(len(spreads), np.inf)
    fewest = np.ceil(-np.log10(_WIDEST_STEP * spreads + 1e-15))
    trying = np.minimum(fewest + _MORE_DECIMALS, most)
    # Most tables show in their first rows that they are not rounded.
    waiting = np.flatnonzero((spreads > 1e-15) & _on_grid(rows[:3], trying).all(axis=0))
    # A few rows, or a value or two, may be round by chance or by nature.
    if len(rows) < 10 or not len(waiting):
        return decimals
    waiting = waiting[(np.diff(np.sort(rows[:, waiting], axis=0), axis=0) > 0).sum(axis=0) > 1]
    while len(waiting := waiting[trying[waiting] >= fewest[waiting]]):
        waiting = waiting[_on_grid(rows[:, waiting], trying[waiting]).all(axis=0)]
        decimals[waiting] = trying[waiting]
        trying = trying - 1
    return decimals


def _unrounded(rounded: Floats, examples: Floats, decimals: Floats) -> Floats:
    """Draw what each row was before rounding, were it a positive, and stay within the rounding.

    The row gets the digits that a random example would lose, moved along their regression on the
    rounded cells. That restores each column's spread, and relations such as parts that add up to 1.
    """
    means = np.nansum(examples, axis=0) / np.isfinite(examples).sum(axis=0).clip(min=1)
    examples = np.where(np.isnan(examples), means, examples)
    cut = np.isfinite(decimals)
    short = np.where(cut, _round(examples, np.where(cut, decimals, 0)), examples)
    lost, steps = examples - short, 10.0**-decimals
    units = short.std(axis=0) + steps / 10 + storage_noise(means)
    predictors = (short - short.mean(axis=0)) / units
    products = predictors.T @ predictors + _RIDGE * len(short) * np.eye(len(units))
    slopes = np.linalg.solve(products, predictors.T @ lost)
    drawn = np.random.default_rng(0).integers(len(examples), size=len(rounded))
    digits = lost[drawn] + np.nan_to_num((rounded - short[drawn]) / units) @ slopes
    return rounded + np.clip(digits, -_REACH * steps, _REACH * steps)
