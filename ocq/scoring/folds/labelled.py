"""Which of the labelled rows must share a fold."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ocq.rows.covariates import Covariates
from ocq.rows.record import Rows
from ocq.scoring.folds.near_copies import clumps_and_copies, near_copies
from ocq.scoring.folds.runs import likely_runs
from ocq.scoring.folds.varieties import Varieties, learn_frame, learn_varieties, tight_clusters
from ocq.types import Flags, Floats, Ints

# More duplicates than this are a common value, which no fold should be left without.
_MOST_REPEATS = 10
_MOSTLY_MERGED = 0.7  # near-copies that leave more of the distinct rows than this do little harm


@dataclass(frozen=True, eq=False)
class Grouping:
    """Numbers for the labelled rows, shared by rows that belong together."""

    clumps: Ints | None  # loose replicates; None where rows are known not to be any
    copies: Ints  # duplicates and near-copies
    units: Ints  # named by the user, runs in time, or large clusters

    def together(self, donors: Ints) -> Ints:
        """Number the sets that share a fold. A filled row goes with its donor."""
        return pd.factorize(self.units if self.units.any() else self.copies[donors])[0]

    def take(self, rows: Ints) -> "Grouping":
        own = None if self.clumps is None else self.clumps[rows]
        return Grouping(own, self.copies[rows], self.units[rows])


def group_labelled(
    rows: Rows,
    numeric: Flags,
    duplicates: Ints,
    covariates: Covariates | None,
    adjusted: Callable[[Grouping], Floats],
) -> tuple[Grouping, tuple[Varieties, Grouping] | None]:
    """Return the grouping. With tight clusters, add those, and one for a sample that shares them.

    `adjusted` gives the cells without their trend over the covariates, held out by a grouping.
    """

    def grouping(clumped: Ints | None, copies: Ints, units: Ints) -> Grouping:
        found = Grouping(clumped, _firsts(copies), units)
        if clumped is None or units.any():
            return found
        # With the trend out, so that rows which are alike only in their conditions are not a run.
        return Grouping(clumped, found.copies, likely_runs(adjusted(found), numeric)[found.copies])

    cells, numbers = rows.cells, rows.cells[:, numeric]
    clumped, copies = clumps_and_copies(numbers, duplicates)
    copies = _apart_from_categories(copies, duplicates, covariates)
    usual, distinct = grouping(clumped, copies, rows.units), np.unique(duplicates, True)[1]
    if rows.units.any() or not (frame := learn_frame(cells, numeric, distinct)):
        return usual, None

    large = tight_clusters(frame, cells)
    if covariates and large is not None:
        # Clusters that go once the trend is out were the covariates' own doing.
        remain = tight_clusters(frame, adjusted(usual)) is not None
        large = _apart_from_categories(large, duplicates, covariates) if remain else None
    clusters = copies if large is None else large
    if (varieties := learn_varieties(frame, cells, clusters)) is None:
        return usual, None
    if large is not None:
        usual = grouping(clumped, copies, (1 + large).astype(np.uint64))
    # Each variety may hold replicates of its own, which show once its centre is out.
    centres = pd.DataFrame(numbers).groupby(clusters).transform("mean").to_numpy()
    within = near_copies(numbers - centres, duplicates)
    nested = within.max() < _MOSTLY_MERGED * duplicates.max()
    shared = grouping(within if nested else None, within if nested else duplicates, rows.units)
    return usual, (varieties, shared)


def _apart_from_categories(copies: Ints, duplicates: Ints, covariates: Covariates | None) -> Ints:
    """Part the rows that make up most of a given category, and are alike for that reason.

    Held out together, they would leave it without a trend.
    """
    if covariates is None:
        return copies
    for codes in covariates.values.T[~covariates.schema.numeric].astype(int):
        most = 2 * np.bincount(copies)[copies] > np.bincount(codes)[codes]
        copies = pd.factorize(np.where(most, len(copies) + duplicates, copies))[0]
    return copies


def _firsts(copies: Ints) -> Ints:
    """Return the first of each row's duplicates and near-copies, or the row itself."""
    _, first, sizes = np.unique(copies, return_index=True, return_counts=True)
    repeated = sizes[copies] <= min(_MOST_REPEATS, len(copies) // 10)
    return np.where(repeated, first[copies], np.arange(len(copies)))
