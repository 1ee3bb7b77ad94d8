"""Filling a row's empty cells from a similar row, its donor.

A mean would make every row look typical. A donor's cells keep the table's mix and spread, once
they are moved along their regression on the cells in which the two rows differ.
"""

from dataclasses import dataclass, replace

import numpy as np

from ocq.blocks import in_blocks, scattered
from ocq.rows.categories import Indicators, with_indicators
from ocq.rows.precision import are_constant, storage_noise
from ocq.rows.record import Rows
from ocq.types import Flags, Floats, Ints

MOST_DONORS = 1_000
NEAR = 10  # donors that each row chooses from
_MOST_PREDICTORS = 64
_MOSTLY = 0.45  # just under half, so that every column of two values counts
_MOST_GRADES = 20  # distinct values in a column of counts or grades
_FARTHEST = 30  # standard deviations, so that one cell cannot outweigh a lacking one
_RIDGE = 1e-2  # keeps filled rows from obeying the correlations more tightly than real ones
_ROUNDS = 10  # in which donors' own empty cells come to share the table's correlations


@dataclass(frozen=True, eq=False)
class Filler:
    """The positives' scale, and the correlations of their continuous columns."""

    indicators: Indicators
    numeric: Flags
    seed: int
    centre: Floats
    scale: Floats
    smooth: Ints
    precision: Floats
    steps: Floats  # between the values of each smooth column, or 0 where they are many

    def near(self, rows: Floats, donors: Floats, lacking: Flags) -> Ints:
        """Return each row's few nearest donors, of those not `lacking` the cells that it needs."""
        rng = np.random.default_rng(self.seed)
        known = self._points(donors)
        squares, count = known**2, min(NEAR, len(donors))

        def search(block: Floats) -> Ints:
            points = self._points(block)
            seen = ~np.isnan(points)
            distances = seen @ squares.T - 2 * np.where(seen, points, 0) @ known.T
            # Without noise, rows that tie on their other cells would all borrow from one donor.
            distances += 1e-3 * rng.random(distances.shape, np.float32)
            if lacking.any():
                distances += 1e6 * np.isnan(block) @ lacking.T
            near = distances.argpartition(count - 1, axis=1)[:, :count]
            return np.take_along_axis(near, np.take_along_axis(distances, near, 1).argsort(), 1)

        return in_blocks(search, rows, len(donors))

    def borrowed(self, rows: Floats, lent: Floats) -> Floats:
        """Return the rows, each filled from the complete row beside it in `lent`."""

        def fill(at: Ints) -> Floats:
            empty = np.isnan(rows[at])
            values = np.where(empty, lent[at], rows[at])
            offsets = ((values - lent[at]) / self.scale)[:, self.smooth]
            shifts = _regression_shifts(offsets, empty[:, self.smooth], self.precision)
            shifts *= self.scale[self.smooth]
            # A count or a grade moves in whole steps, or a filled row would be like no real one.
            stepped = self.steps > 0
            shifts[:, stepped] = (
                np.rint(shifts[:, stepped] / self.steps[stepped]) * self.steps[stepped]
            )
            values[:, self.smooth] += shifts
            return values

        return in_blocks(fill, np.arange(len(rows)), rows.shape[1])

    def _points(self, cells: Floats) -> Floats:
        deviations = np.clip((cells - self.centre) / self.scale, -_FARTHEST, _FARTHEST)
        return with_indicators(self.indicators, np.where(self.numeric, deviations, cells))


def learn_filler(indicators: Indicators, complete: Floats, seed: int) -> Filler:
    numeric = np.array([not own for own in indicators])
    centre, spread = complete.mean(axis=0), complete.std(axis=0)
    constant = are_constant(complete[0], np.ptp(complete, axis=0))
    scale = np.where(constant, storage_noise(complete[0]), spread)
    ordered = np.sort(complete, axis=0)
    # A column that is mostly one value has no regression to speak of.
    run = max(1, int(_MOSTLY * len(complete)))
    lumpy = constant | (ordered[run:] == ordered[:-run]).any(axis=0)
    smooth = np.flatnonzero(~lumpy & numeric)
    # With this many columns one borrowed cell hardly moves a score, and the slopes are noise.
    if not 1 < len(smooth) <= min(_MOST_PREDICTORS, len(complete) // 3):
        smooth = smooth[:0]
    standard = ((complete - centre) / scale)[:, smooth]
    precision = np.linalg.inv(standard.T @ standard / len(complete) + _RIDGE * np.eye(len(smooth)))
    rises = np.diff(ordered[:, smooth], axis=0)
    few = np.count_nonzero(rises, axis=0) < min(_MOST_GRADES, len(complete) / 3)
    steps = few * rises.min(axis=0, where=rises > 0, initial=rises.max(initial=0))
    return Filler(indicators, numeric, seed, centre, scale, smooth, precision, steps)


def any_of(near: Ints, rows: Floats, seed: int) -> Ints:
    """Pick one of each row's near donors, from the fewer the more cells the row lacks.

    For a single cell, the very nearest is often the row's natural neighbour, which a fold that
    holds both would take away. For many cells, suitable donors are few and soon far off.
    """
    choices = near.shape[1] / np.isnan(rows).sum(axis=1).clip(min=1) ** 2
    picks = np.random.default_rng(seed).random(len(near)) * choices
    return near[np.arange(len(near)), picks.astype(int)]


def fill_positives(indicators: Indicators, rows: Rows, seed: int) -> Rows:
    """Return the labelled rows with no empty cell."""
    if not rows.n_empty.any():
        return rows
    cells, donors = fill_cells(indicators, rows.cells, seed)
    return replace(rows, cells=cells, donors=donors)


def fill_cells(indicators: Indicators, cells: Floats, seed: int) -> tuple[Floats, Ints]:
    """Return a copy of `cells` filled from its own rows, and each row's donor, or the row itself.

    A filled row is unduly close to its donor, so the two belong in one fold.
    """
    rng = np.random.default_rng(seed)
    empty = np.isnan(cells)
    pool = scattered(np.arange(len(cells)), MOST_DONORS)
    lent, holed = cells[pool], np.flatnonzero(empty[pool].any(axis=1))
    # Donors lack cells too. Random entries stand in, then draws from the regression.
    for at in np.flatnonzero(empty[pool].any(axis=0)):
        lent[empty[pool, at], at] = rng.choice(cells[~empty[:, at], at], empty[pool, at].sum())
    filler = learn_filler(indicators, lent, seed)
    for _ in range(_ROUNDS if len(filler.smooth) else 0):
        lent[holed] = filler.borrowed(cells[pool[holed]], rng.choice(lent, len(holed)))
        filler = learn_filler(indicators, lent, seed)

    holed, filled, donors = np.flatnonzero(empty.any(axis=1)), cells.copy(), np.arange(len(cells))
    near = any_of(filler.near(cells[holed], lent, empty[pool]), cells[holed], seed)
    filled[holed], donors[holed] = filler.borrowed(cells[holed], lent[near]), pool[near]
    return filled, donors


def _regression_shifts(offsets: Floats, empty: Flags, precision: Floats) -> Floats:
    """Return how far to move each borrowed number, given how the row differs from its donor."""
    shifts = np.zeros(offsets.shape)
    counts = empty.sum(axis=1)
    for count in np.unique(counts[counts > 0]):
        rows = np.flatnonzero(counts == count)
        where = np.nonzero(empty[rows])[1].reshape(-1, count)
        pull = np.take_along_axis(offsets[rows] @ precision, where, axis=1)
        block = precision[where[:, :, None], where[:, None, :]]
        shifts[rows[:, None], where] = -np.linalg.solve(block, pull[..., None])[..., 0]
    return shifts
