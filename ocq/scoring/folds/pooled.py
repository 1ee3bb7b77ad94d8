"""Which of the pooled rows are held out together, and what their likeness costs the interval."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ocq.rows.duplicates import Distinct, row_hashes
from ocq.rows.record import NO_UNIT, Rows
from ocq.scoring.folds.labelled import Grouping
from ocq.scoring.folds.near_copies import MOST_SEARCHED, clumps, joined, near_copies
from ocq.scoring.folds.runs import likely_runs
from ocq.scoring.scores import are_typical, copy_effect, unit_effect
from ocq.types import Flags, Floats, Ints

# A value held by more of the rows than this cannot be learnt without its own copies.
COMMON_SHARE = 0.05
# A few labelled units show little of how units differ. Held out whole, a large new unit of
# negatives is then like nothing that its score has seen, and passes for positive; held out row by
# row, one of positives looks drifted. So with fewer than FEW_UNITS, where drift is allowed for, a
# new unit that holds more than LARGE_UNIT of the sample is dealt out in PIECES.
FEW_UNITS = 10
LARGE_UNIT = 0.03
PIECES = 2
# A table that crowds into a few conditions ties more often by chance. Believe up to this many times
# as often: where every record has its own conditions, one shared record would excuse all copies.
MOST_CROWDING = 10


@dataclass(frozen=True, eq=False)
class Dependence:
    """Numbers for the pooled rows, shared by rows that belong together."""

    copies: Ints  # duplicates and near-copies
    common: Flags  # whether the row has so many that it is a value, not a record
    units: Ints  # named units, runs in time or large clusters; NO_UNIT elsewhere
    together: Ints  # rows that are held out together, numbered from 0
    named: bool
    conditions: Ints  # the same covariates, under which chance ties are likelier

    def effects(self, scores: Floats, m: int) -> tuple[float, float]:
        """Return the design effects of the labelled rows and of the sample's positives."""
        usual = np.flatnonzero(are_typical(scores[:m], scores))
        usual_labelled, typical = usual[usual < m], usual[usual >= m]

        def effect(own: Ints, other: Ints) -> float:
            if (units := self.units[own]).any():
                return unit_effect(scores[own], np.where(units, units, own.astype(units.dtype)))
            if not len(own):
                return 1.0
            here, there = (
                np.bincount(self.copies[rows], minlength=len(scores)) for rows in (own, other)
            )
            # Ties that cross the tables are honest ones, and show how many chance makes within.
            unshared = np.where(there, 1, here) @ here / len(own)
            like_here, like_there = (
                np.bincount(self.conditions[rows], minlength=len(scores)) for rows in (own, other)
            )
            more_alike = int(like_here @ like_here) / max(1, int(like_here @ like_there))
            most = MOST_CROWDING * len(own) / max(1, len(other))
            beyond_chance = (here @ here - here @ there * min(more_alike, most)) / len(own)
            return float(np.clip(beyond_chance, 1, unshared))

        known, seen = effect(np.arange(m), typical), effect(typical, usual_labelled)
        return known, max(known, seen) if self.named else seen


def pooled_dependence(
    labelled: Rows,
    grouping: Grouping,
    distinct: Distinct,
    rows: Rows,
    numeric: Flags,
    ranks: Ints,
    *,
    drift: bool,
) -> Dependence:
    """Find the rows that belong together. `ranks` numbers the distinct rows."""
    m, total = len(labelled), len(ranks)
    named = np.append(labelled.units, rows.units) != NO_UNIT
    copies = _copies(labelled, grouping, rows, numeric, ranks)
    common = np.bincount(copies)[copies] > max(1, COMMON_SHARE * total)
    # A common value's copies stay apart.
    together = np.where(common, total + np.arange(total), copies)

    own = rows.units if named[m:].any() else likely_runs(rows.cells, numeric, first=m + 1)
    units = np.append(grouping.units, own)
    if units.any():
        _, first, places = np.unique(together, return_index=True, return_inverse=True)
        _, numbers, sizes = np.unique(units, return_inverse=True, return_counts=True)
        few = drift and named[0] and m < FEW_UNITS * copy_effect(units[:m])
        new = ~np.isin(np.arange(len(sizes)), numbers[:m])
        large = few & new & (sizes > LARGE_UNIT * len(rows))
        pieces = np.where(named & large[numbers], copies % PIECES, 0)
        together = np.where(units, 2 * total + PIECES * numbers + pieces, together)
        # Where the user has not said otherwise, copies follow the first of them into its unit.
        together = np.where(named, together, together[first[places]])
    together = together[_donors(labelled, distinct, rows)]
    present = np.bincount(together) > 0
    together = (present.cumsum() - 1)[together]
    return Dependence(copies, common, units, together, bool(named[0]), _conditions(labelled, rows))


def _copies(labelled: Rows, grouping: Grouping, rows: Rows, numeric: Flags, ranks: Ints) -> Ints:
    if grouping.clumps is None:
        return ranks
    # Where the sample is too long to search, its near-copies are seldom among the training rows.
    m, searched = len(labelled), rows.cells[: len(rows) * (len(ranks) <= MOST_SEARCHED)]
    cells = np.vstack([labelled.cells, searched])[:, numeric]
    copies = joined(ranks, grouping.clumps)
    if labelled.units.any() and not rows.units.any():
        # The sample has units too, and does not say which.
        copies = np.roll(clumps(cells[m:], np.roll(copies, -m)), m)
    return near_copies(cells, copies)


def _conditions(labelled: Rows, rows: Rows) -> Ints:
    if not labelled.covariates.size:
        return np.zeros(len(labelled) + len(rows), int)
    return pd.factorize(row_hashes(np.vstack([labelled.covariates, rows.covariates])))[0]


def _donors(labelled: Rows, distinct: Distinct, rows: Rows) -> Ints:
    """Return the pooled row that filled each row's empty cells, or the row itself."""
    holed = np.flatnonzero(rows.n_empty)
    # One borrowed cell does not make a copy, and holding out the donor would flatter the row.
    donors = len(labelled) + np.where(rows.n_empty > 1, rows.donors, np.arange(len(rows)))
    duplicates, places = distinct.find(rows.hashes[holed])
    donors[holed[duplicates]] = labelled.donors[distinct.first[places]]
    return np.append(labelled.donors, donors)
