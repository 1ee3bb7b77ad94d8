"""The smooth score, which overlooks most drift.

The learnt score finds every difference between the tables, the positives' own included. This one
only tells the labelled rows from the *far rows*, and is too stiff to carve out anything between.
"""

import numpy as np

from ocq.scoring.learnt.ridge import Ridge, fit_ridge
from ocq.types import Floats, Ints

# The learnt score rejects the sample rows that it puts below all but this share of the labelled.
_REJECTED = 0.008
# Of those rows, ranked from the nearest to the labelled ones, it counts in full from here.
_FULL_WEIGHT = 0.6
# Greater than the learnt score's penalty, since this fit must not follow the drift.
_PENALTY = 0.4


def fit_smooth(features: Floats, learnt: Floats, density: Floats, m: int, units: Ints) -> Ridge:
    """Return a ridge fit of "is labelled" to the labelled and the far rows, without each unit.

    The first `m` rows are labelled. The rows that the `learnt` score rejects weigh more, the lower
    the labelled rows' `density` there.
    """
    labelled = (np.arange(len(learnt)) < m).astype(np.float32)
    rejected = m + np.flatnonzero(learnt[m:] < np.sort(learnt[:m])[int(_REJECTED * m)])
    nearer = len(rejected) - np.sort(density[rejected]).searchsorted(density[rejected])
    weights = labelled.copy()
    weights[rejected] = np.interp(nearer / max(1, len(rejected)), (0, _FULL_WEIGHT), (0, 1))
    return fit_ridge(features, labelled, weights, units, _PENALTY)
