"""Where to cut scores into targets, at or above the threshold, and outliers."""

from collections.abc import Sequence

import numpy as np

from ocq.types import Floats


def rejection_threshold(target_scores: Floats, reject: float) -> float:
    """Return the k-th lowest of n scores, below which a new target falls k times in n + 1."""
    rank = max(1, int(reject * (len(target_scores) + 1) + 1e-9))
    return float(np.sort(target_scores)[min(rank, len(target_scores)) - 1])


def best_threshold(target_scores: Floats, outlier_scores: Floats) -> tuple[float, float]:
    """Return the threshold with the highest g-mean on these scores, and that g-mean."""
    from sklearn.metrics import roc_curve

    is_target = np.repeat([1, 0], [len(target_scores), len(outlier_scores)])
    curve = roc_curve(is_target, np.r_[target_scores, outlier_scores], drop_intermediate=False)
    # From the lowest score up, without the first point, whose threshold is infinite.
    let_in, accepted, values = (part[:0:-1] for part in curve)
    gmeans = np.sqrt(accepted * (1 - let_in))
    best = int(np.argmax(gmeans))
    # Halfway to the next score down, unless rounding would land on that score.
    below, above = values[max(best - 1, 0)], values[best]
    middle = below / 2 + above / 2
    return float(middle if middle > below else above), float(gmeans[best])


def choose(
    target_scores: Sequence[Floats], outlier_scores: Sequence[Floats], reject: float
) -> tuple[int, float]:
    """Return which scorer to use and its threshold. With no outliers, it is the first."""
    if len(outlier_scores[0]) == 0:
        return 0, rejection_threshold(target_scores[0], reject)
    thresholds, gmeans = zip(*map(best_threshold, target_scores, outlier_scores), strict=True)
    best = int(np.argmax(gmeans))
    return best, thresholds[best]
