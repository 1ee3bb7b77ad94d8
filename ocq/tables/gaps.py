"""Filling empty cells from similar rows of the same table.

Filling a sample from the positives would make its negatives look positive, and filling with a mean
would make every row look typical. Borrowing from a neighbour keeps the table's mix and spread.
"""

from functools import partial

import numpy as np

from ocq.blocks import evenly_spaced, in_blocks
from ocq.tables.cells import expand
from ocq.tables.schema import Schema
from ocq.types import Floats, Ints

FEWEST_DONORS = 30
_MOST_DONORS = 1_000
_MOST_PREDICTORS = 64


def fill_gaps(
    schema: Schema, cells: Floats, *, like: Floats | None = None, groups: Ints | None = None
) -> Floats:
    """Return a copy of `cells` without NaN.

    `like` holds complete rows that set the scale and the correlations: the positives, when a
    sample is filled. A group with enough complete rows lends to its own.
    """
    rng = np.random.default_rng(0)
    gaps = np.isnan(cells).sum(axis=1)
    donors = _donors(cells, gaps, rng)
    like = donors if like is None else evenly_spaced(like, 5 * _MOST_DONORS)
    spread = like.std(axis=0)
    varies = np.ptp(like, axis=0) > 0
    scale = np.where(
        varies, spread, np.where(np.ptp(donors, axis=0) > 0, np.ptp(donors, axis=0), 1)
    )
    scale[[bool(categories) for categories in schema.categories]] = 1
    smooth, precision = _correlations(schema, like)
    filled = cells.copy()

    def fill(rows: Ints, lenders: Floats) -> None:
        borrow = partial(_borrow, schema, lenders, scale, smooth, precision, rng)
        filled[rows] = in_blocks(borrow, cells[rows], len(lenders))

    waiting = gaps > 0
    if groups is not None:
        members = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])
        for rows in members:
            whole, partial_rows = rows[gaps[rows] == 0], rows[gaps[rows] > 0]
            if len(whole) >= FEWEST_DONORS and len(partial_rows):
                fill(partial_rows, cells[evenly_spaced(whole, _MOST_DONORS // 4)])
                waiting[partial_rows] = False
    if waiting.any():
        fill(np.flatnonzero(waiting), donors)
    return filled


def _donors(cells: Floats, gaps: Ints, rng: np.random.Generator) -> Floats:
    """Return the complete rows or, where they are few, the fullest ones, patched at random."""
    needed = min(len(cells), max(FEWEST_DONORS, len(cells) // 4))
    most_gaps = np.partition(gaps, needed - 1)[needed - 1]
    donors = cells[evenly_spaced(np.flatnonzero(gaps <= most_gaps), _MOST_DONORS)]
    for at in np.flatnonzero(np.isnan(donors).any(axis=0)):
        empty = np.isnan(donors[:, at])
        seen = cells[~np.isnan(cells[:, at]), at]
        donors[empty, at] = rng.choice(seen, empty.sum())
    return donors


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


def _borrow(
    schema: Schema,
    donors: Floats,
    scale: Floats,
    smooth: Ints,
    precision: Floats,
    rng: np.random.Generator,
    rows: Floats,
) -> Floats:
    centre = np.where([not categories for categories in schema.categories], donors[0], 0)
    near = expand(schema, (donors - centre) / scale)
    points = expand(schema, (rows - centre) / scale)
    seen = ~np.isnan(points)
    distances = seen @ (near**2).T - 2 * np.where(seen, points, 0) @ near.T
    # Without noise, rows that tie on their other cells would all borrow from one donor.
    distances += 1e-3 * rng.random(distances.shape, np.float32)
    lent = donors[distances.argmin(axis=1)]
    empty = np.isnan(rows)
    filled = np.where(empty, lent, rows)

    # Move each borrowed number along its regression on the row's other cells.
    offsets = ((filled - lent) / scale)[:, smooth]
    counts = empty[:, smooth].sum(axis=1)
    for count in np.unique(counts[counts > 0]):
        chosen = np.flatnonzero(counts == count)
        where = np.nonzero(empty[chosen][:, smooth])[1].reshape(-1, count)
        pull = np.take_along_axis(offsets[chosen] @ precision, where, axis=1)
        block = precision[where[:, :, None], where[:, None, :]]
        shift = np.linalg.solve(block, pull[..., None])[..., 0]
        filled[chosen[:, None], smooth[where]] -= shift * scale[smooth[where]]
    return filled
