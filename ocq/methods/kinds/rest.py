"""The rest of a sample: which rows are unlikely to be positive, and the kinds that they form."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc

from ocq.blocks import scattered
from ocq.methods.kinds.sorting import sort_into_kinds
from ocq.methods.shares import Counted
from ocq.rows.record import Rows
from ocq.scoring.reference import Reference, fixed_scores
from ocq.types import Flags, Floats, Ints

NO_KIND = 0
_FALSE_KINDS = 0.05  # at most this chance of finding any kind in a pure sample
_BY_CHANCE = 1e-3  # strict, since the rows of a cluster were chosen for their low scores
_ORDINARY = 0.01  # above this quantile of the labelled rows' fixed scores
_MOST_RESCORED = 200


@dataclass(frozen=True, eq=False)
class Rest:
    """A sample's rows, sorted. Kinds are numbered from 1, the largest first."""

    reference: Reference
    rows: Rows
    unlikely: Flags
    kinds: Ints  # of the unlikely rows that have one; NO_KIND for all others
    shares: Floats  # by group and kind

    def members(self) -> list[Ints]:
        """Return each kind's rows."""
        return [np.flatnonzero(self.kinds == 1 + at) for at in range(self.shares.shape[1])]


def sort_rest(judge: Counted, chances: Floats) -> Rest:
    """Sort the unlikely rows into kinds, if the sample surely holds negatives.

    Every row gives its chance of being negative to the nearest kind, so that negatives which hide
    among the positives count too, and the kinds' shares add up to the rest.
    """
    reference, rows, groups = judge.reference, judge.rows, len(judge.rows.sizes)
    unlikely, judged = rows.judged & (chances < 0.5), np.flatnonzero(rows.judged)
    doubts = 1 - chances[judged]
    if not (len(judged) and (judge.shares.limits(_FALSE_KINDS / groups)[1] < 1).any()):
        return Rest(reference, rows, unlikely, np.full(len(rows), NO_KIND), np.empty((groups, 0)))
    # Under heavy overlap no row may be unlikely. The lowest-scoring ones then stand for the rest.
    worst = np.argsort(judge.scores.sample[judged], kind="stable")[: 1 + int(doubts.sum() / 2)]
    unlikely[judged[worst]] |= unlikely.sum() < len(worst)

    nearest = sort_into_kinds(
        reference.schema, reference.rows.cells, rows.cells, np.flatnonzero(unlikely)
    )
    found = np.zeros((groups, nearest.max() + 1))
    np.add.at(found, (rows.groups[judged], nearest[judged]), doubts * rows.weights[judged])
    real = np.flatnonzero(_are_real(judge, np.where(unlikely, nearest, -1), chances.sum()))
    order = real[np.argsort(-found[:, real].sum(axis=0), kind="stable")]
    found, numbers = found[:, order], np.full(nearest.max() + 1, NO_KIND)
    numbers[order] = 1 + np.arange(len(order))
    # Unjudged rows are shared out as the others are, or as in all groups if there are no others.
    found += 1e-12 * found.sum(axis=0) / found.sum()
    rest = rows.total((1 - chances) * rows.weights) / rows.total(rows.weights)
    shares = found * (rest / found.sum(axis=1))[:, None]
    return Rest(reference, rows, unlikely, np.where(unlikely, numbers[nearest], NO_KIND), shares)


def _are_real(judge: Counted, clusters: Ints, positives: float) -> Flags:
    """Flag the clusters that are more than the oddest of the sample's positives, and one at least.

    Those gather where the estimate is a little low. They look ordinary by the fixed score, and are
    not many more than the labelled rows that score as low.
    """
    reference, labelled, p_values = judge.reference, judge.scores.labelled, []
    for cluster in range(clusters.max() + 1):
        own = np.flatnonzero(clusters == cluster)
        as_low = (labelled <= np.median(judge.scores.sample[own])).sum()
        half, rate = (len(own) + 1) // 2, (positives + 1) / (positives + 1 + len(labelled))
        fixed = fixed_scores(reference, judge.rows.take(scattered(own, _MOST_RESCORED)))
        ordinary = np.median(fixed.sample) >= np.quantile(fixed.labelled, _ORDINARY)
        p_values.append(ordinary * bdtrc(half - 1, half + as_low, rate))
    return np.array(p_values) <= max(_BY_CHANCE, min(p_values))
