"""Finding rows that are far closer to one another than chance would put them.

Such rows are usually one thing measured again. Left in different folds, they teach a score to
recognise their own table.

Around a row whose k-th neighbour lies at distance r, a cloud of dimension D puts k (d / r)^D rows
within distance d. Near-copies are the pairs for which that number is small, where there are many
more such pairs than it predicts. Looser replicates show as clumps instead: a few rows that are one
another's nearest, with a gap around them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import digamma

from ocq.blocks import evenly_spaced, in_blocks
from ocq.types import Floats, Ints

MOST_SEARCHED = 10_000  # rows, since the search costs their square
_FEWEST_SEARCHED = 50  # distinct rows; fewer cannot show their dimension
_PROBES = 150  # rows that are looked at first, which spares most tables the search
_AXES = 32  # random ones keep the ratios of distances in a wider table
# Neighbours among this many spread-out rows give r and D. They lie beyond most replicates.
_SPREAD_OUT = 250
_INNER, _OUTER, _FARTHEST = 6, 20, 45
_LEAST_DIMENSION = 1.5  # along a line, close pairs are common whatever their cause
_TO_ONE = 8  # near-copies must outnumber chance pairs by this much
_LEAST_SHARE = 0.04  # of the rows; fewer near-copies do no harm
_MOST_MATES = 9  # the other rows of a clump
_LEAST_GAP = 4.0  # about one row in seven has such a gap by chance
# Of the rows. Natural clusters, such as one speaker's words, reach a third, and the sample may
# share them; holding those out whole only costs accuracy.
_LEAST_CLUMPED = 0.45


@dataclass(frozen=True, eq=False)
class _Cloud:
    """A table's distinct rows. All distances are squared."""

    points: Floats
    lengths: Floats

    def distances(self, rows: Ints) -> Floats:
        """Return the distances to every other row."""
        squared = (-2 * self.points[rows]) @ self.points.T
        squared += self.lengths
        squared += self.lengths[rows, None]
        squared[np.arange(len(rows)), rows] = np.inf
        return squared

    def neighbours(self, squared: Floats, ranks: Sequence[int]) -> Floats:
        """Return the distances to the spread-out neighbours of these ranks, one to a row."""
        spread_out = evenly_spaced(np.arange(len(self.points)), _SPREAD_OUT)
        ordered = np.sort(squared.take(spread_out, axis=1))
        return ordered[:, np.subtract(ranks, 1)].T.clip(1e-5)

    def pairs(self, radii: Callable[[Floats], Floats]) -> Ints:
        """Pair each row with those within the radius that its distances give."""

        def pairs_of(rows: Ints) -> Ints:
            squared = self.distances(rows)
            own, other = np.nonzero(squared <= radii(squared)[:, None])
            return np.column_stack([rows[own], other])

        return in_blocks(pairs_of, np.arange(len(self.points)), len(self.points), least=32)


@dataclass(frozen=True, eq=False)
class _Probed:
    """A cloud, and what a few of its rows show."""

    cloud: _Cloud
    numbers: Ints  # of its rows
    probes: Floats  # the distances from those few to every other row
    outer: Floats  # and to their neighbours of that rank
    half_dimension: float


def near_copies(cells: Floats, duplicates: Ints) -> Ints:
    """Merge the numbers in `duplicates` among near-copies. `cells` holds the rows to search.

    Those may be the first rows only. The numbers run from 0 without a break, before and after.
    """
    return _merged(_probed(cells, duplicates), duplicates, _close_pairs)


def clumps(cells: Floats, duplicates: Ints) -> Ints:
    """Merge the numbers within clumps, likewise. Another table's rows would fill their gaps."""
    return _merged(_probed(cells, duplicates), duplicates, _clumped_pairs)


def clumps_and_copies(cells: Floats, duplicates: Ints) -> tuple[Ints, Ints]:
    """Return `clumps`, and `near_copies` of those."""
    probed = _probed(cells, duplicates)
    clumped = _merged(probed, duplicates, _clumped_pairs)
    if not np.array_equal(clumped, duplicates):
        probed = _probed(cells, clumped)
    return clumped, _merged(probed, clumped, _close_pairs)


def joined(duplicates: Ints, others: Ints) -> Ints:
    """Merge the numbers in `duplicates` wherever the first rows share a number in `others`."""
    own, leaders = duplicates[: len(others)], np.empty(others.max() + 1, int)
    leaders[others] = own
    pairs = np.column_stack([own, leaders[others]])[own != leaders[others]]
    return _connected(pairs, duplicates.max() + 1)[duplicates] if len(pairs) else duplicates


def _probed(cells: Floats, duplicates: Ints) -> _Probed | None:
    """Take a first look at the distinct rows, if they can be searched."""
    numbers, one_each = np.unique(duplicates[: len(cells)], return_index=True)
    if not (_FEWEST_SEARCHED <= len(numbers) <= MOST_SEARCHED and cells.shape[1]):
        return None
    points = _standardised(cells[one_each])
    cloud = _Cloud(points, np.einsum("ij,ij->i", points, points))
    probes = cloud.distances(evenly_spaced(np.arange(len(points)), _PROBES))
    # Replicates that reach a rank lower the estimate from it, so take the greater.
    ranks = (_INNER, _OUTER, _FARTHEST)
    at_ranks = cloud.neighbours(probes, ranks)
    growth = np.diff(np.log(at_ranks).mean(axis=1))
    half_dimension = float((np.diff(digamma(ranks)) / (growth + 1e-3)).max())
    if 2 * half_dimension < _LEAST_DIMENSION:
        return None
    return _Probed(cloud, numbers, probes, at_ranks[1], half_dimension)


def _merged(
    probed: _Probed | None, duplicates: Ints, find: Callable[[_Probed], Ints | None]
) -> Ints:
    if probed is None or (links := find(probed)) is None:
        return duplicates
    return _connected(probed.numbers[links], duplicates.max() + 1)[duplicates]


def _close_pairs(probed: _Probed) -> Ints | None:
    cloud, count = probed.cloud, len(probed.numbers)
    ratios = np.sort(probed.probes.min(axis=1).clip(0) / probed.outer).astype(float)
    by_chance = _OUTER * count / min(count, _SPREAD_OUT) * ratios**probed.half_dimension
    excess = np.arange(1, len(ratios) + 1) / len(ratios) - _TO_ONE * by_chance
    if excess.max() < _LEAST_SHARE:
        return None
    # The probes only show where the near-copies thin out, so reach a little farther.
    within = 1.2 * ratios[excess.argmax()] + 1e-4
    return cloud.pairs(lambda squared: within * cloud.neighbours(squared, [_OUTER])[0])


def _clumped_pairs(probed: _Probed) -> Ints | None:
    def radii(squared: Floats) -> Floats:
        """By chance, k D log(d[k + 1] / d[k]) is standard exponential for each k."""
        nearest = np.sort(np.partition(squared, _MOST_MATES)[:, : _MOST_MATES + 1])
        steps = np.diff(np.log(nearest.clip(1e-5)))
        gaps = np.arange(1, _MOST_MATES + 1) * probed.half_dimension * steps
        at_gap = nearest[np.arange(len(nearest)), gaps.argmax(axis=1)]
        return np.where(gaps.max(axis=1) > _LEAST_GAP, at_gap, -np.inf)

    if np.isfinite(radii(probed.probes)).mean() < _LEAST_CLUMPED:
        return None
    # Values on a lattice leave gaps too, but their pairs run on from row to row.
    count, pairs = len(probed.numbers), probed.cloud.pairs(radii)
    numbers = _connected(pairs[np.isin(pairs @ [count, 1], pairs @ [1, count])], count)
    sizes = np.bincount(numbers)[numbers]
    closed = (sizes > 1) & (sizes == 1 + np.bincount(pairs[:, 0], minlength=count))
    return pairs if closed.mean() >= _LEAST_CLUMPED else None


def _standardised(cells: Floats) -> Floats:
    deviations = cells - cells.mean(axis=0)
    spread = np.sqrt(np.einsum("ij,ij->j", deviations, deviations) / len(cells))
    points = (deviations / np.where(spread, spread, 1)).astype(np.float32)
    if points.shape[1] <= 4 * _AXES:
        return points
    return points @ np.random.default_rng(0).standard_normal((points.shape[1], _AXES), np.float32)


def _connected(pairs: Ints, count: int) -> Ints:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(pairs), bool), pairs.T), shape=(count, count))
    return connected_components(links, directed=False)[1].astype(int)
