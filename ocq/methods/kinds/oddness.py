"""Where a row is odd: in one column, in a pair of columns, or in one column given all others.

A row's oddness in such a view is its distance from the nearest 2.5% of the positives, over the
distance that 2.5% of the positives themselves exceed. So it is above 1 for few positives.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ocq.blocks import in_blocks, scattered
from ocq.rows import Schema
from ocq.types import Floats, Ints

TAIL = 0.025
CLEAR = 2.0  # in a normal column, three standard deviations out
_LEAST_USUAL = 0.5  # in standard deviations: in a tight or tied column, less is a trifle
_CATEGORY_GAP = 3.0  # how far another category lies, likewise
_MOST_COMPARED = 400
_MOST_PAIRS = 45  # all those of ten columns; among more, the most dependent
_SEARCH_COST = 200  # finding a neighbour takes about as long as this many steps of arithmetic
_ROWS_PER_COLUMN = 5  # with fewer, a regression on the other columns fits its own rows too well


@dataclass(frozen=True, eq=False)
class View:
    """Some columns. With `slopes`, the first is judged by its residual on all the others."""

    columns: tuple[int, ...]
    slopes: Floats | None = None

    def of(self, cells: Floats) -> Floats:
        if self.slopes is None:
            return cells[:, self.columns]
        used = self.slopes != 0
        return cells[:, used] @ self.slopes[used, None]


def plainest_views(schema: Schema, known: Floats, cells: Floats) -> tuple[list[View], Floats]:
    """Return for each row the plainest view in which it is clearly odd, and its oddness there.

    A row that is clearly odd in none gets the view in which it is oddest.
    """
    known = scattered(known, _MOST_COMPARED)
    views, best, most = [View((0,))], np.zeros(len(cells), int), np.full(len(cells), -1.0)
    for tier in (single_views, _pairs, _residuals):
        if not len(left := np.flatnonzero(most < CLEAR)):
            break
        unexplained = cells[left]
        for view in tier(schema, known):
            found = oddness(schema, known, unexplained, view)
            odder = found > (most[left] if len(view.columns) == 1 else most[left].clip(1))
            best[left[odder]], most[left[odder]] = len(views), found[odder]
            views.append(view)
    return [views[at] for at in best], most


def oddness(schema: Schema, known: Floats, cells: Floats, view: View) -> Floats:
    """Return each row's oddness in one view, or -1 if it has an empty cell there."""
    known = scattered(known, _MOST_COMPARED)
    both, m = np.vstack([view.of(known), view.of(cells)]), len(known)
    whole = ~np.isnan(both[m:]).any(axis=1)
    both = np.where(np.isnan(both), both[0], both)
    points = _points(schema, both, m, view.columns[: both.shape[1]])
    distances, rank = neighbour_distances(points[:m]), int(TAIL * m) + 1
    usual = float(np.quantile(distances(points[:m], rank + 1), 1 - TAIL))
    return np.where(whole, distances(points[m:], rank) / max(usual, _LEAST_USUAL), -1)


def neighbour_distances(known: Floats) -> Callable[[Floats, int], Floats]:
    """Return a function from points and k to each point's distance from its k-th nearest known."""
    from scipy.spatial import KDTree

    if known.shape[1] > 1:
        tree = KDTree(known)

        def by_tree(points: Floats, k: int) -> Floats:
            def search(block: Floats) -> Floats:
                return tree.query(block, [k])[0][:, 0]

            return in_blocks(search, points, 8 * k, cost=_SEARCH_COST * k)

        return by_tree
    line = np.sort(known[:, 0])

    def along_line(points: Floats, k: int) -> Floats:
        # The k nearest are consecutive, and move up by one wherever the point passes a midway.
        first = ((line[:-k] + line[k:]) / 2).searchsorted(at := points[:, 0])
        return np.maximum(at - line[first], line[first + k - 1] - at)

    return along_line


def _points(schema: Schema, values: Floats, m: int, columns: tuple[int, ...]) -> Floats:
    """Return coordinates in which the first `m` rows' numbers have unit spread every way."""
    numeric = schema.numeric[list(columns)]
    parts = [
        _CATEGORY_GAP / np.sqrt(2) * _indicators(schema, values[:, place], at)
        for place, at in enumerate(columns)
        if not numeric[place]
    ]
    if numeric.any():
        numbers = standardised(values[:, numeric], m)
        for marks in parts:  # beside a category, a number is measured from that category's mean
            numbers = numbers - marks @ np.linalg.lstsq(marks[:m], numbers[:m])[0]
        variances, axes = np.linalg.eigh(numbers[:m].T @ numbers[:m] / m)
        parts.append(numbers @ axes / np.sqrt(variances.clip(1e-6)))
    return np.hstack(parts)


def _indicators(schema: Schema, codes: Floats, column: int) -> Floats:
    indicators: Ints = np.array(schema.indicators[column])
    return np.eye(indicators.max() + 1)[indicators[codes.astype(int)]]


def standardised(numbers: Floats, m: int) -> Floats:
    """Measure columns by the first `m` rows' spread or, where these never vary, by all rows'."""
    offsets = numbers - numbers[0]
    spread = np.where(offsets[:m].any(axis=0), offsets[:m].std(axis=0), offsets.std(axis=0))
    return (offsets - offsets[:m].mean(axis=0)) / np.where(spread > 0, spread, 1)


def single_views(schema: Schema, known: Floats) -> Iterator[View]:
    return (View((at,)) for at in range(len(schema.labels)))


def _pairs(schema: Schema, known: Floats) -> Iterator[View]:
    """Yield the pairs whose values or squares go together most, any column of numbers first."""
    values = standardised(known, len(known))
    squares = standardised(values**2, len(known))
    mixed = np.abs(values.T @ squares)
    ties = np.max([np.abs(values.T @ values), np.abs(squares.T @ squares), mixed, mixed.T], axis=0)
    first, second = np.triu_indices(len(ties), 1)
    for at in np.argsort(-ties[first, second], kind="stable")[:_MOST_PAIRS]:
        pair = int(first[at]), int(second[at])
        yield View(pair if schema.numeric[pair[0]] else pair[::-1])


def _residuals(schema: Schema, known: Floats) -> Iterator[View]:
    """Yield each column of numbers, followed by the two that foretell it best."""
    varying = np.flatnonzero(schema.numeric & (np.ptp(known, axis=0) > 0))
    if not 2 < len(varying) <= len(known) / _ROWS_PER_COLUMN:
        return
    spread = known[:, varying].std(axis=0)
    precision = np.linalg.inv(np.corrcoef(known[:, varying].T) + 1e-6 * np.eye(len(varying)))
    for place, terms in enumerate(precision):
        slopes = np.zeros(known.shape[1])
        slopes[varying] = terms / terms[place] * spread[place] / spread
        others = [at for at in np.argsort(-np.abs(terms)) if at != place]
        yield View(tuple(varying[[place, *others[:2]]].tolist()), slopes)
