"""Filling empty cells from similar rows of the same table.

Filling a sample from the positives would make its negatives look positive, and filling with a mean
would make every row look typical. Borrowing from a neighbour keeps the table's mix and spread.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ocq.blocks import evenly_spaced, in_blocks
from ocq.rows.cells import expand
from ocq.rows.schema import Schema
from ocq.types import Flags, Floats, Ints

_FEWEST_DONORS = 30
_MOST_DONORS = 1_000
_MOST_GROUP_DONORS = 250
_MOST_PREDICTORS = 64


@dataclass(frozen=True, eq=False)
class _Ruler:
    """Puts numbers on the positives' scale, and leaves category codes as they are."""

    schema: Schema
    centre: Floats
    scale: Floats

    def __call__(self, cells: Floats) -> Floats:
        return expand(self.schema, (cells - self.centre) / self.scale)


def fill_gaps(
    schema: Schema, cells: Floats, *, like: Floats | None = None, groups: Ints | None = None
) -> tuple[Floats, Ints]:
    """Return a copy of `cells` without NaN, and the row that each one borrowed from, or itself.

    `like` holds complete rows that set the scale and the correlations: the positives, when a
    sample is filled. A group with enough complete rows lends to its own. A filled row is unduly
    close to its donor, so the two belong in one fold.
    """
    rng = np.random.default_rng(0)
    empty = np.isnan(cells)
    gaps = empty.sum(axis=1)
    filled = cells.copy()
    needed = min(len(cells), max(_FEWEST_DONORS, len(cells) // 4))
    fullest = gaps <= np.partition(gaps, needed - 1)[needed - 1]
    donors = evenly_spaced(np.flatnonzero(fullest), _MOST_DONORS)
    # Where complete rows are few, donors have gaps too. Random values stand in as a last resort.
    for at in np.flatnonzero(empty[donors].any(axis=0)):
        rows = donors[empty[donors, at]]
        filled[rows, at] = rng.choice(cells[~empty[:, at], at], len(rows))

    like = filled[donors] if like is None else evenly_spaced(like, 5 * _MOST_DONORS)
    ruler = _learn_ruler(schema, like, filled[donors])
    lenders = np.arange(len(cells))

    def find_lenders(rows: Ints, pool: Ints) -> None:
        nearest = partial(_nearest, ruler, ruler(filled[pool]), empty[pool], rng)
        lenders[rows] = pool[in_blocks(nearest, cells[rows], len(pool))]

    waiting = gaps > 0
    if groups is not None:
        for rows in np.split(groups.argsort(kind="stable"), np.bincount(groups).cumsum()[:-1]):
            whole, holed = rows[gaps[rows] == 0], rows[gaps[rows] > 0]
            if len(whole) >= _FEWEST_DONORS and len(holed):
                find_lenders(holed, evenly_spaced(whole, _MOST_GROUP_DONORS))
                waiting[holed] = False
    if waiting.any():
        find_lenders(np.flatnonzero(waiting), donors)

    smooth, precision = _correlations(schema, like)

    def borrow(rows: Ints) -> Floats:
        lent = filled[lenders[rows]]
        values = np.where(empty[rows], lent, cells[rows])
        offsets = np.where(empty[lenders[rows]], 0, (values - lent) / ruler.scale)
        shifts = _regression_shifts(offsets[:, smooth], empty[rows][:, smooth], precision)
        values[:, smooth] += shifts * ruler.scale[smooth]
        return values

    holed = np.flatnonzero(gaps)
    filled[holed] = in_blocks(borrow, holed, cells.shape[1])
    return filled, lenders


def _learn_ruler(schema: Schema, like: Floats, donors: Floats) -> _Ruler:
    numeric = np.array([not categories for categories in schema.categories])
    spread = np.where(np.ptp(like, axis=0) > 0, like.std(axis=0), np.ptp(donors, axis=0))
    return _Ruler(
        schema, np.where(numeric, like[0], 0), np.where(numeric & (spread > 0), spread, 1)
    )


def _nearest(
    ruler: _Ruler, donors: Floats, lacking: Flags, rng: np.random.Generator, rows: Floats
) -> Ints:
    """Return the nearest donor on each row's filled cells, among those that have its empty ones."""
    points = ruler(rows)
    seen = ~np.isnan(points)
    distances = seen @ (donors**2).T - 2 * np.where(seen, points, 0) @ donors.T
    # Without noise, rows that tie on their other cells would all borrow from one donor.
    distances += 1e-3 * rng.random(distances.shape, np.float32)
    if lacking.any():
        distances += 1e6 * np.isnan(rows) @ lacking.T
    return distances.argmin(axis=1)


def _correlations(schema: Schema, like: Floats) -> tuple[Ints, Floats]:
    """Return the continuous columns and the inverse of their correlation matrix."""
    ordered = np.sort(like, axis=0)
    run = max(2, len(like) // 4)
    lumpy = (ordered[run:] == ordered[:-run]).any(axis=0)
    smooth = np.flatnonzero(~lumpy & [not categories for categories in schema.categories])
    # With this many columns one borrowed cell hardly moves a score, and the slopes are noise.
    if not 1 < len(smooth) <= min(_MOST_PREDICTORS, len(like) // 3):
        return smooth[:0], np.empty((0, 0))
    correlation = np.corrcoef(like[:, smooth], rowvar=False)
    return smooth, np.linalg.inv(correlation + 1e-9 * np.eye(len(smooth)))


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
