"""Finding rows that are exact copies of one another.

Copies must share a fold and a score. Otherwise a scorer is flattered by having seen a row's twin,
and ties between the positives and the sample break by the accident of which model scored them.
"""

from dataclasses import dataclass

import numpy as np

from ocq.blocks import in_blocks
from ocq.types import Flags, Floats, Ints

_MOST_COPIES = 10


@dataclass(frozen=True, eq=False)
class Projection:
    """Maps each row to one number, which different rows almost never share."""

    centre: Floats
    weights: Floats
    shifted: bool

    def __call__(self, cells: Floats, *, gaps: bool) -> Floats:
        return in_blocks(self._with_gaps if gaps else self._complete, cells, len(self.centre))

    def _complete(self, cells: Floats) -> Floats:
        return (cells - self.centre if self.shifted else cells) @ self.weights

    def _with_gaps(self, cells: Floats) -> Floats:
        empty = np.isnan(cells)
        marks = np.sin(np.arange(1, len(self.centre) + 1))
        return self._complete(np.where(empty, self.centre, cells)) + empty @ marks


@dataclass(frozen=True, eq=False)
class Twins:
    """The distinct rows among the positives, in the order of their keys."""

    projection: Projection
    keys: Floats
    borders: Floats
    cells: Floats
    first: Ints
    copies: Ints
    places: Ints  # of each labelled row among the distinct ones


def index_twins(cells: Floats) -> Twins:
    spread = np.nanmax(cells, axis=0) - np.nanmin(cells, axis=0)
    weights = np.random.default_rng(0).uniform(1, 2, len(spread)) / np.where(spread, spread, 1)
    # Only an offset that dwarfs its column's spread would cost the keys their precision.
    least = np.nanmin(cells, axis=0)
    centre = np.where(np.abs(least) * weights > 1e3, least, 0)
    projection = Projection(centre, weights, bool(centre.any()))
    keys = projection(cells, gaps=True)
    places = distinct_rows(cells, keys)
    _, first, copies = np.unique(places, return_index=True, return_counts=True)
    keys = keys[first]
    return Twins(projection, keys, (keys[1:] + keys[:-1]) / 2, cells[first], first, copies, places)


def distinct_rows(cells: Floats, keys: Floats) -> Ints:
    """Number the distinct rows in the order of their keys."""
    order = keys.argsort()
    fresh = np.ones(len(keys), bool)
    close = np.flatnonzero(_close(keys[order[1:]], keys[order[:-1]]))
    fresh[close + 1] = ~_same(cells, order[close], cells, order[close + 1])
    places = np.empty(len(keys), int)
    places[order] = fresh.cumsum() - 1
    return places


def find_twins(twins: Twins, cells: Floats, *, gaps: bool) -> tuple[Ints, Ints]:
    """Return the rows that copy a labelled positive, and the place of each in the index."""
    keys = twins.projection(cells, gaps=gaps)
    nearest = twins.borders.searchsorted(keys)
    rows = _close(keys, twins.keys[nearest]).nonzero()[0]
    if len(rows):
        rows = rows[_same(cells, rows, twins.cells, nearest[rows])]
    return rows, nearest[rows]


def are_repeats(copies: Ints, total: int) -> Flags:
    """Tell repeated records from common values, which no fold should be left without."""
    return copies <= max(1, min(_MOST_COPIES, total // 10))


def _close(keys: Floats, others: Floats) -> Flags:
    return np.abs(keys - others) < 1e-9


def _same(cells: Floats, rows: Ints, others: Floats, other_rows: Ints) -> Flags:
    def compare(pairs: Ints) -> Flags:
        left, right = cells[pairs[:, 0]], others[pairs[:, 1]]
        return ((left == right) | ((left != left) & (right != right))).all(axis=1)

    return in_blocks(compare, np.column_stack([rows, other_rows]), cells.shape[1])
