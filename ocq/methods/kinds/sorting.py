"""Sorting negatives into kinds: cut them into many pieces, then join those that no gap parts."""

from itertools import combinations

import numpy as np

from ocq.blocks import in_blocks, scattered
from ocq.rows import Schema, expand
from ocq.types import Floats, Ints

# book/benchmarks/kinds.py weighs these constants.
_MOST_CLUSTERED = 1_500  # Ward's method costs their square. Other rows follow their neighbours.
_AXES = 16
_PIECES = 16
_FEWEST_ROWS = 5
# A column is measured in the positives' spread, so that one in which kinds differ outweighs the
# rest. This part of the negatives' own spread keeps it from outweighing all that also differ.
_LEAST_SPREAD = 0.4
_LINEAR = 8  # beyond this many spreads the scale turns logarithmic, which tames wild cells
# A column counts in full once its quantiles differ from the positives' by this many spreads.
_TELLING = 0.5
_LEVELS = 100
# Chance alone moves a quantile of a column with few values by a whole step, and its gaps would part
# every kind. So unless its shares differ at this level, it counts only where no other column does.
_FEW_VALUES, _BEYOND_CHANCE = 3, 0.01
# Rows are linked if each is among the other's nearest: this share of all rows.
_NEAREST = 0.035
_FEWEST_NEAR = 12
# Two pieces are one kind if this share of the links of either lead to the other.
_LINKED = 0.025
# In one or two dimensions a cut severs few links. So pieces that touch by this share, or are too
# small to tell, are also one kind, unless the rows between them thin out to _THIN of those at the
# centres, beyond chance.
_TOUCHING = 0.004
_THIN = 0.6


def sort_into_kinds(schema: Schema, labelled: Floats, cells: Floats, members: Ints) -> Ints:
    """Find the kinds among the `members` of some rows, and give every row the nearest kind."""
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.utils.extmath import randomized_svd

    chosen = scattered(members, _MOST_CLUSTERED)
    known, taught = (
        expand(schema, part) for part in (scattered(labelled, _MOST_CLUSTERED), cells[chosen])
    )
    if len(taught) < 2 * _FEWEST_ROWS:
        return np.zeros(len(cells), int)
    centre, spread = known.mean(axis=0), known.std(axis=0)
    spread = np.maximum(spread, _LEAST_SPREAD * taught.std(axis=0))
    spread[np.ptp(taught, axis=0) == 0] = np.inf

    def tamed(matrix: Floats) -> Floats:
        return _LINEAR * np.arcsinh((matrix - centre) / (_LINEAR * spread))

    # A column in which the negatives are spread as the positives are adds only noise.
    levels = (np.arange(_LEVELS) + 0.5) / _LEVELS
    gaps = np.quantile(tamed(taught), levels, axis=0) - np.quantile(tamed(known), levels, axis=0)
    weights = (np.sqrt((gaps**2).mean(axis=0)) / _TELLING).clip(max=1)
    if np.delete(weights, alike := _alike_in_few_values(known, taught)).any():
        weights[alike] = 0
    points = tamed(taught) * weights
    axes = randomized_svd(points - points.mean(axis=0), _AXES, random_state=0)[2].T
    axes = axes[:, : max(1, np.count_nonzero(weights))]
    points, axes = points @ axes, axes * weights[:, None]
    clusters = _clusters(points)
    voters = KNeighborsClassifier(_FEWEST_ROWS, algorithm="brute").fit(points, clusters)
    # One vote on all rows: taking turns with the products would set two pools of threads at odds.
    placed = in_blocks(lambda block: tamed(expand(schema, block)) @ axes, cells, len(axes))
    kinds = voters.predict(placed)
    kinds[chosen] = clusters
    return kinds


def _alike_in_few_values(known: Floats, taught: Floats) -> Ints:
    """Return the columns of few values, such as categories, whose shares may differ by chance."""
    from scipy.stats import ks_2samp

    values = 1 + np.count_nonzero(np.diff(np.sort(np.r_[known, taught], axis=0), axis=0), axis=0)
    few = np.flatnonzero(values <= _FEW_VALUES)
    return few[ks_2samp(known[:, few], taught[:, few], method="asymp").pvalue > _BEYOND_CHANCE]


def _clusters(points: Floats) -> Ints:
    from sklearn.cluster import AgglomerativeClustering
    from sklearn.neighbors import NearestNeighbors

    count = min(_PIECES, len(points) // _FEWEST_ROWS)
    labels = AgglomerativeClustering(count).fit_predict(points)
    reach = min(max(_FEWEST_NEAR, int(_NEAREST * len(points))), len(points) - 1)
    graph = NearestNeighbors(n_neighbors=reach).fit(points).kneighbors_graph()
    links = graph.multiply(graph.T)
    while pair := _next_to_join(points, links, labels, reach):
        labels = np.unique(np.where(labels == pair[1], pair[0], labels), return_inverse=True)[1]
    return labels


def _next_to_join(
    points: Floats, links: Floats, labels: Ints, reach: int
) -> tuple[int, int] | None:
    """Return the two pieces that are most clearly one kind, if any two are."""
    marks = np.eye(labels.max() + 1)[labels]
    between, pieces = marks.T @ (links @ marks), [points[own > 0] for own in marks.T]
    totals = between.sum(axis=1).clip(1)
    shared = np.triu(between / np.minimum.outer(totals, totals), 1)
    if shared.max() >= _LINKED:
        return divmod(int(shared.argmax()), len(shared))
    centres = [piece.mean(axis=0) for piece in pieces]
    pairs = sorted(
        combinations(range(len(pieces)), 2),
        key=lambda pair: np.linalg.norm(centres[pair[0]] - centres[pair[1]]),
    )
    for pair in pairs:
        first, second = (pieces[at] for at in pair)
        touch = shared[pair] >= _TOUCHING or min(len(first), len(second)) < 2 * reach
        if (touch or points.shape[1] == 1) and not _parted(first, second):
            return pair
    return None


def _parted(first: Floats, second: Floats) -> bool:
    """Whether the rows thin out on the line from one piece's centre to the other's."""
    start, line = first.mean(axis=0), second.mean(axis=0) - first.mean(axis=0)
    if min(len(first), len(second)) < _FEWEST_ROWS or not line.any():
        return False
    along = (np.vstack([first, second]) - start) @ line / (line @ line)
    near = (np.abs(along[:, None] - np.linspace(0, 1, 9)) <= 1 / 6).sum(axis=0)
    ends, least = min(near[0], near[-1]), near[2:-2].min()
    return bool(least <= _THIN * ends and ends - least > 2 * np.sqrt(ends + least))
