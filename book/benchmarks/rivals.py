"""The strongest other estimators known, written from their papers.

Each takes the training positives and returns a function from a sample to (estimate, low, high).
Neither gives an interval.
"""

import numpy as np
from scipy import linalg
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import KFold

NAN = float("nan")


def _mahalanobis(positives):
    centre, scale = positives.mean(0), positives.std(0)
    scale[scale == 0] = 1
    values, vectors = linalg.eigh(np.cov(((positives - centre) / scale).T))
    whiten = vectors / np.sqrt(np.maximum(values, 1e-10))
    return lambda rows: -np.linalg.norm((rows - centre) / scale @ whiten, axis=1)


def sweep(positives):
    """PAT's median over q = 0.25..0.75, the later default of its authors."""
    scores = np.empty(len(positives))
    for train, test in KFold(10, shuffle=True, random_state=0).split(positives):
        scores[test] = _mahalanobis(positives[train])(positives[test])
    q = np.linspace(0.25, 0.75, 51)
    cuts, score = np.quantile(scores, q), _mahalanobis(positives)

    def quantify(rows):
        seen = (score(rows)[:, None] >= cuts).mean(0)
        return np.median(np.minimum(1, seen / (1 - q))), NAN, NAN

    return quantify


def trees(positives):
    """Best-bin estimation (Garg et al. 2021) on the out-of-bag scores of 100 extra trees."""

    def quantify(rows):
        m, n = len(positives), len(rows)
        forest = ExtraTreesClassifier(
            100, min_samples_leaf=5, bootstrap=True, oob_score=True, random_state=0
        )
        forest.fit(np.vstack([positives, rows]), np.arange(m + n) < m)
        scores = forest.oob_decision_function_[:, 1]
        cuts = np.sort(scores[:m])
        kept = 1 - np.searchsorted(cuts, cuts) / m
        seen = 1 - np.searchsorted(np.sort(scores[m:]), cuts) / n
        slack = 1.01 * np.sqrt(np.log(40) / 2) * (n**-0.5 + m**-0.5)
        best = ((seen + slack) / kept).argmin()
        return min(1, seen[best] / kept[best]), NAN, NAN

    return quantify
