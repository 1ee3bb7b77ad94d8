"""The smooth score, which overlooks most drift.

The learnt score finds every difference between the tables, the positives' own included. This one
only tells the labelled rows from the *far rows*, and is too stiff to carve out anything between.
"""

import numpy as np

from ocq.types import Flags, Floats

# The learnt score rejects the sample rows that it puts below all but this share of the labelled.
_REJECTED = 0.03
# Greater than the learnt score's penalty, since this fit must not follow the drift.
_PENALTY = 0.4


def far_weights(scores: Floats, density: Floats, m: int) -> Floats:
    """Weigh the sample rows that the learnt score rejects, by how far the labelled rows lie.

    The first `m` rows are labelled. The weight rises from 0 to 1 over the middle half of the ranks.
    """
    cut = np.sort(scores[:m])[int(_REJECTED * m)]
    rejected, weights = m + np.flatnonzero(scores[m:] < cut), np.zeros(len(scores), np.float32)
    nearer = len(rejected) - np.sort(density[rejected]).searchsorted(density[rejected])
    weights[rejected] = np.interp(nearer / max(1, len(rejected)), (0.25, 0.75), (0, 1))
    return weights


def fit_smooth(features: Floats, far: Floats, m: int, training: Flags) -> Floats:
    """Return each fold's ridge fit of "is labelled", among the labelled and the far rows."""
    from scipy.linalg.lapack import sposv

    labelled = np.arange(len(features)) < m
    weighted = features * np.sqrt(far + labelled)[:, None]
    held_out = np.array([(own := weighted[~rows]).T @ own for rows in training])
    gram = held_out.sum(axis=0) + _PENALTY * np.eye(features.shape[1], dtype="f4")
    systems = zip(held_out, training[:, :m].astype(np.float32) @ features[:m], strict=True)
    return np.array([sposv((gram - own).T, sums, overwrite_a=True)[1] for own, sums in systems])
