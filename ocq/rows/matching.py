"""Bringing a table to the positives' precision, so that rounding does not tell the two apart.

A finer table is rounded as the positives were. A coarser one is given digits like those it lost.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ocq.blocks import scattered
from ocq.rows.precision import PROBED, Precision, decimals_of, on_grid, rounded_to, storage_noise
from ocq.types import Floats

# A step in the last digit that is finer than this, in standard deviations, moves no score.
_NARROWEST_STEP = 0.02
_RIDGE = 1e-4  # for columns that rounding leaves constant or collinear
_REACH = 0.6  # of a step; a little over half, since clipping would break exact relations
_MOST_JOINT = 100  # columns whose lost digits are drawn together


def at_one_precision(precision: Precision, numbers: Floats) -> dict[int, Floats]:
    """Return new values for each column that needs them."""
    probe, examples = scattered(numbers, PROBED), precision.examples
    changed = {}
    finer = _rounded_alone(examples, precision.decimals, probe)
    for at in np.flatnonzero(np.isfinite(finer)).tolist():
        changed[at] = rounded_to(numbers[:, at], finer[at])

    own = decimals_of(probe, precision.spreads, precision.decimals - 1)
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
    longer = (np.abs(rounded_to(values, decimals[rounded]) - values) > 0).mean(axis=0)
    alone[rounded] = np.where(longer > least, decimals[rounded], np.inf)
    cut = rounded[longer > 0.5]
    for whole in np.unique(decimals[cut]):
        fits = np.asarray(on_grid(rows, whole).all(axis=0))
        if fits[cut].all():
            lost = fits & (on_grid(others, whole).mean(axis=0) < 0.5)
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
            stored, examples = rounded_to(value, coarser[at]), precision.examples[:, at]
            if 2 * (examples == value).sum() > (rounded_to(examples, coarser[at]) == stored).sum():
                yield at, value, stored


def _is_short_for(short: float, long: float) -> bool:
    """Whether a number of many digits was put in single precision, or cut to a short fraction."""
    if float(f"{long:.6g}") == long or not abs(long) < 1e38:
        return False
    printed = [f"{long:.{digits}g}" for digits in range(2, 8)]
    cut = short % 1 > 0 and f"{short:.7g}" in printed and f"{short:.7g}" != f"{short:.1g}"
    return bool(cut or np.float32(long) == np.float64(short))


def _unrounded(rounded: Floats, examples: Floats, decimals: Floats) -> Floats:
    """Draw what each row was before rounding, were it a positive, and stay within the rounding.

    The row gets the digits that a random example would lose, moved along their regression on the
    rounded cells. That restores each column's spread, and relations such as parts that add up to 1.
    """
    means = np.nansum(examples, axis=0) / np.isfinite(examples).sum(axis=0).clip(min=1)
    examples = np.where(np.isnan(examples), means, examples)
    cut = np.isfinite(decimals)
    short = np.where(cut, rounded_to(examples, np.where(cut, decimals, 0)), examples)
    lost, steps = examples - short, 10.0**-decimals
    units = short.std(axis=0) + steps / 10 + storage_noise(means)
    predictors = (short - short.mean(axis=0)) / units
    products = predictors.T @ predictors + _RIDGE * len(short) * np.eye(len(units))
    slopes = np.linalg.solve(products, predictors.T @ lost)
    drawn = np.random.default_rng(0).integers(len(examples), size=len(rounded))
    digits = lost[drawn] + np.nan_to_num((rounded - short[drawn]) / units) @ slopes
    return rounded + np.clip(digits, -_REACH * steps, _REACH * steps)
