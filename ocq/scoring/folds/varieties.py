"""Labelled rows that lie in tight clusters: replicates of a few parts, or a class's varieties.

The two look alike, and need opposite care. Replicates must be held out together, since the sample's
parts are new. Varieties must not, since the sample has the same ones. So the sample decides.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ocq.blocks import in_blocks, scattered
from ocq.rows.cells import take_three_values
from ocq.rows.duplicates import row_hashes
from ocq.scoring.learnt.kernels import distance_terms, lifted
from ocq.types import Flags, Floats, Ints

_MOST_LINKED = 500  # rows, since Ward's method costs their square
_MOST_COLUMNS = 100  # enough to show clusters
_FEWEST = 8  # clusters; fewer say too little of how a new one would differ
_LEAST_VARIETY = 4  # rows to a cluster; pairs and triples are replicates by design
_FARTHEST = 2  # central ranges from the median, so that wild cells do not flatten the others
# The median row's squared distance from its cluster's centre, over that from the next centre, must
# be under both of these. Any cloud falls into such clusters more readily the fewer its dimensions.
_TIGHT = 0.15
_TIGHT_PER_DIMENSION = 0.03
_LARGEST = 0.3  # of the rows. Beside a few outliers, the bulk of any table looks tight.

_LEAST_CLUSTERED = 0.45  # of the rows; the single ones hold up a score if clusters are fewer
_MOST_WATCHED = 200  # clusters, for the sample's visits
_REACH = 1.6  # times a new member's mean squared distance from the centre: five in six lie within
_SURROUNDINGS = 8  # times that volume. A cloud that only passes by has most of its rows out there.
_LEAST_OF_NEARED = 1 / 3  # of the clusters with any row around; such a cloud visits fewer
_LEAST_VISITED = 0.1  # of all clusters; fewer may be labelled parts that were measured again


@dataclass(frozen=True, eq=False)
class Frame:
    """Standardised columns in which to look for clusters, and how many they are worth."""

    columns: Ints
    origin: Floats
    inverse_spread: Floats
    dimension: float

    def __call__(self, cells: Floats) -> Floats:
        deviations = (cells[:, self.columns] - self.origin) * self.inverse_spread
        return lifted(deviations.clip(-_FARTHEST, _FARTHEST))

    @property
    def tight(self) -> float:
        return min(_TIGHT, _TIGHT_PER_DIMENSION * (self.dimension - 0.5))

    def distinct(self, cells: Floats) -> Ints:
        """Return a row for each value in these columns. Rows that only tie are no cluster."""
        return np.unique(row_hashes(cells[:, self.columns]), return_index=True)[1]


@dataclass(frozen=True, eq=False)
class Varieties:
    frame: Frame
    terms: Floats  # for squared distances from the centres, in units of the clusters' reach
    spacing: float  # the greatest from a centre to the next, in those units
    count: int

    @property
    def surroundings(self) -> float:
        return _SURROUNDINGS ** (2 / max(3, self.frame.dimension))

    def are_visited(self, cells: Floats, rows: Ints) -> bool:
        """Whether some of these rows are from the clusters, beyond what chance explains."""

        def visits(block: Ints) -> Ints:
            squared = self.frame(cells[block]) @ self.terms
            return np.array([[(squared <= reach).sum(axis=0) for reach in (1, self.surroundings)]])

        within, around = in_blocks(visits, rows, sum(self.terms.shape)).sum(axis=0)
        count = (2 * within > around).sum()
        least = max(2, _LEAST_OF_NEARED * (around > 0).sum(), _LEAST_VISITED * len(within))
        return count >= least

    def lie_among(self, cells: Floats) -> Flags:
        """Flag the rows that are in no cluster, yet as near to one as another cluster might be."""
        nearest = in_blocks(
            lambda block: (self.frame(block) @ self.terms).min(axis=1), cells, sum(self.terms.shape)
        )
        return (nearest > self.surroundings) & (nearest <= self.spacing)


def learn_frame(cells: Floats, numeric: Flags, distinct: Ints) -> Frame | None:
    some = cells[scattered(distinct, _MOST_LINKED)]
    # Flags part any table into clusters.
    columns = scattered(np.flatnonzero(numeric & take_three_values(some)), _MOST_COLUMNS)
    if not len(columns):
        return None
    low, origin, high = np.quantile(some[:, columns], [0.05, 0.5, 0.95], axis=0)
    spread = np.where(high > low, high - low, np.ptp(some[:, columns], axis=0))
    frame = Frame(columns, origin, 1 / spread, len(columns))
    covariance = np.atleast_2d(np.cov(frame(some)[:, :-2].T))
    return replace(frame, dimension=covariance.trace() ** 2 / (covariance**2).sum())


def tight_clusters(frame: Frame, cells: Floats) -> Ints | None:
    """Return each row's cluster, if the rows form large and tight ones."""
    from scipy.cluster.hierarchy import fcluster, linkage

    points = frame(cells[scattered(frame.distinct(cells), _MOST_LINKED)])
    most = len(points) // _LEAST_VARIETY
    if most < _FEWEST:
        return None
    tree = linkage(points[:, :-2], "ward")
    # Cut where one more cluster would gain much less than the last one did.
    gains = tree[::-1, 2] + 1e-6
    count = _FEWEST + (gains[_FEWEST - 2 : most - 1] / gains[_FEWEST - 1 : most]).argmax()
    members = fcluster(tree, count, "maxclust") == np.arange(1, count + 1)[:, None]
    members = members[members.any(axis=1)]  # ties may leave fewer clusters
    sizes = members.sum(axis=1, keepdims=True)
    if (sizes > 2).sum() < _FEWEST or sizes.max() > _LARGEST * len(points):
        return None
    terms = distance_terms(lifted(members @ points[:, :-2] / sizes))
    own, next_ = np.sort(points @ terms)[:, :2].T
    if np.mean(own + 1e-6 < frame.tight * next_) < 0.5:
        return None
    return in_blocks(lambda block: (frame(block) @ terms).argmin(axis=1), cells, sum(terms.shape))


def learn_varieties(frame: Frame, cells: Floats, clusters: Ints) -> Varieties | None:
    """Describe the rows' clusters, if most rows are in one that could be a variety."""
    distinct = frame.distinct(cells)
    cells, clusters = cells[distinct], clusters[distinct]
    sizes = np.bincount(clusters)
    several = np.flatnonzero(sizes > 1)
    if sizes[several].sum() < _LEAST_CLUSTERED * len(clusters):
        return None
    if np.median(sizes[several]) < _LEAST_VARIETY or sizes.max() > _LARGEST * len(clusters):
        return None
    watched = np.isin(clusters, scattered(several, _MOST_WATCHED))
    members = pd.DataFrame(frame(cells[watched])[:, :-2]).groupby(clusters[watched])
    reach = _REACH * (members.var().sum(axis=1) * (1 + 1 / members.size())).median() + 1e-9
    centres = lifted(members.mean().to_numpy())
    terms = distance_terms(centres) / reach
    to_next = np.sort(centres @ terms)[:, 1]
    if np.median(to_next) * _REACH * _TIGHT < 1:
        return None
    return Varieties(frame, terms, to_next.max(), len(several))
