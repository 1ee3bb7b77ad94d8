"""How finely the positives' numbers were recorded."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ocq.blocks import scattered_places
from ocq.types import Flags, Floats, Ints

# Single precision and seven printed digits both keep a value to within this share of itself.
_RELATIVE_NOISE = 1e-6
_MOST_NOISE = 5e-4  # beyond which a large offset would hide a real spread
_NOISE_AT_ZERO = 1e-12  # what is left when equal sums are subtracted

# A step in the last digit, in standard deviations. Values further apart may be round by nature.
_WIDEST_STEP = 2.0
_MORE_DECIMALS = 4  # that are looked for, beyond those of the widest step
_COMMON = 0.05  # the share of the positives that makes a value common, such as a detection limit
# In so many rows, an unrounded column's squared distances from a grid, in its steps, all but surely
# add up to more than this. A rounded column's never do.
_GLANCED, _CLEARLY_OFF = 8, 0.01
PROBED = 200  # rows of a table that are held against the positives


@dataclass(frozen=True, eq=False)
class Precision:
    """How the positives' columns of numbers were recorded."""

    examples: Floats
    spreads: Floats
    decimals: Floats  # infinite where the column does not show that it is rounded
    common_columns: Ints
    common_values: Floats
    unrounded: bool  # no column is rounded or has a common value
    finest_step: Floats  # that is looked for in another table

    def may_differ(self, numbers: Floats) -> bool:
        """Return False if a glance shows that neither the positives nor these rows are rounded."""
        if not self.unrounded:
            return True
        steps = numbers[scattered_places(len(numbers), PROBED)[:_GLANCED]] / self.finest_step
        steps -= np.rint(steps)
        return not np.minimum.reduce(np.vecdot(steps.T, steps.T)) > _CLEARLY_OFF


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
    ordered = np.sort(examples, axis=0)  # empty cells last
    constant = are_constant(ordered[0], np.fmax.reduce(ordered) - ordered[0])
    spreads = np.where(constant, 0.0, _spreads(ordered))
    columns, values = [], []
    for at in np.flatnonzero(constant | (ordered[2:] == ordered[:-2]).any(axis=0)):
        column = ordered[~np.isnan(ordered[:, at]), at]
        distinct, counts = np.unique(column, return_counts=True)
        usual = [counts.argmax()] if constant[at] else counts >= max(3, _COMMON * len(column))
        common = distinct[usual].tolist()
        columns += [at] * len(common)
        values += common
    decimals = decimals_of(examples, spreads, np.inf)
    finest = 10.0 ** -(_fewest_decimals(spreads) + _MORE_DECIMALS)
    unrounded = not (columns or np.isfinite(decimals).any())
    return Precision(
        examples, spreads, decimals, np.array(columns, int), np.array(values), unrounded, finest
    )


def _spreads(ordered: Floats) -> Floats:
    """Return standard deviations, or less if wild cells would make all the rest look rounded."""
    cells = np.ma.masked_invalid(ordered)
    places = np.rint(np.outer([0.02, 0.98], cells.count(axis=0) - 1)).astype(int)
    low, high = np.take_along_axis(ordered, places, axis=0)
    return np.minimum(cells.std(axis=0).filled(0), np.where(high > low, high - low, np.inf))


def rounded_to(values: Any, decimals: Any) -> Floats:
    up, down = 10.0 ** np.maximum(decimals, 0), 10.0 ** np.maximum(-decimals, 0)
    return np.rint(values * up / down) * down / up


def on_grid(values: Floats, decimals: Floats) -> Flags:
    """Flag the cells that are empty or have no more decimals, but for single precision's noise."""
    steps = 10.0**-decimals
    slack = np.minimum(2e-7 * np.abs(values) + 1e-9 * steps, 1e-2 * steps)
    return ~(np.abs(rounded_to(values, decimals) - values) > slack)


def decimals_of(rows: Floats, spreads: Floats, most: Floats | float) -> Floats:
    """Return the decimals to which each column was rounded, or infinity if more than `most`."""
    decimals = np.full(len(spreads), np.inf)
    fewest = _fewest_decimals(spreads)
    trying = np.minimum(fewest + _MORE_DECIMALS, most)
    # Most tables show in their first rows that they are not rounded.
    waiting = np.flatnonzero((spreads > 1e-15) & on_grid(rows[:3], trying).all(axis=0))
    # A few rows, or a value or two, may be round by chance or by nature.
    if len(rows) < 10 or not len(waiting):
        return decimals
    waiting = waiting[(np.diff(np.sort(rows[:, waiting], axis=0), axis=0) > 0).sum(axis=0) > 1]
    while len(waiting := waiting[trying[waiting] >= fewest[waiting]]):
        waiting = waiting[on_grid(rows[:, waiting], trying[waiting]).all(axis=0)]
        decimals[waiting] = trying[waiting]
        trying = trying - 1
    return decimals


def _fewest_decimals(spreads: Floats) -> Floats:
    return np.ceil(-np.log10(_WIDEST_STEP * spreads + 1e-15))
