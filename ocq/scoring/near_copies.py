"""Finding rows that are far closer to one another than chance would put them.

Such rows are usually one thing measured again. Left in different folds, they teach a score to
recognise their own table.

Around a row whose k-th neighbour lies at distance r, a cloud of dimension D puts k (d / r)^D rows
within distance d. Near-copies are the pairs for which that number is small, where there are many
more such pairs than it predicts.
"""

import numpy as np
from scipy.special import digamma

from ocq.blocks import evenly_spaced, in_blocks
from ocq.types import Floats, Ints

MOST_SEARCHED = 10_000  # rows, since the search costs their square
_FEWEST_SEARCHED = 50  # distinct rows; fewer cannot show their dimension
_PROBES = 150  # rows that are looked at first, which spares most tables the search
_AXES = 32  # random ones keep the ratios of distances in a wider table
# Two neighbours among this many spread-out rows give r and D. They lie beyond any replicates.
_SPREAD_OUT = 250
_INNER, _OUTER = 6, 20
_LEAST_DIMENSION = 1.5  # along a line, close pairs are common whatever their cause
_TO_ONE = 8  # near-copies must outnumber chance pairs by this much
_LEAST_SHARE = 0.04  # of the rows; fewer near-copies do no harm


def near_copies(cells: Floats, duplicates: Ints) -> Ints:
    """Merge the numbers in `duplicates` among near-copies. `cells` holds the rows to search.

    Those may be the first rows only. The numbers run from 0 without a break, before and after.
    """
    numbers, one_each = np.unique(duplicates[: len(cells)], return_index=True)
    if not (_FEWEST_SEARCHED <= len(numbers) <= MOST_SEARCHED and cells.shape[1]):
        return duplicates
    points = _standardised(cells[one_each])
    lengths = np.einsum("ij,ij->i", points, points)
    spread_out = evenly_spaced(np.arange(len(points)), _SPREAD_OUT)

    def distances(rows: Ints) -> tuple[Floats, Floats, Floats]:
        """Return squared distances: to every other row, and to the two neighbours."""
        squared = (-2 * points[rows]) @ points.T
        squared += lengths
        squared += lengths[rows, None]
        squared[np.arange(len(rows)), rows] = np.inf
        neighbours = np.sort(squared[:, spread_out], axis=1).clip(1e-5)
        return squared, neighbours[:, _INNER - 1], neighbours[:, _OUTER - 1]

    squared, inner, outer = distances(evenly_spaced(np.arange(len(points)), _PROBES))
    half_dimension = (digamma(_OUTER) - digamma(_INNER)) / (np.log(outer / inner).mean() + 1e-3)
    ratios = np.sort(squared.min(axis=1).clip(0) / outer).astype(float)
    by_chance = _OUTER * len(points) / len(spread_out) * ratios**half_dimension
    excess = np.arange(1, len(ratios) + 1) / len(ratios) - _TO_ONE * by_chance
    if excess.max() < _LEAST_SHARE or 2 * half_dimension < _LEAST_DIMENSION:
        return duplicates
    # The probes only show where the near-copies thin out, so reach a little farther.
    within = 1.2 * ratios[excess.argmax()] + 1e-4

    def pairs(rows: Ints) -> Ints:
        squared, _, outer = distances(rows)
        own, other = np.nonzero(squared <= within * outer[:, None])
        return np.column_stack([rows[own], other])

    links = in_blocks(pairs, np.arange(len(points)), len(points), least=32)
    return _connected(numbers[links], duplicates.max() + 1)[duplicates]


def _standardised(cells: Floats) -> Floats:
    spread = cells.std(axis=0)
    points = ((cells - cells.mean(axis=0)) / np.where(spread, spread, 1)).astype(np.float32)
    if points.shape[1] <= 4 * _AXES:
        return points
    return points @ np.random.default_rng(0).standard_normal((points.shape[1], _AXES), np.float32)


def _connected(pairs: Ints, count: int) -> Ints:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(pairs), bool), pairs.T), shape=(count, count))
    return connected_components(links, directed=False)[1].astype(int)
