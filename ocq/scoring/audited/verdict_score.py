"""The verdict score: a kernel regression of the verdicts, as 1 and 0, on the audited rows.

It falls to 0 far from every positive, so a new kind of row counts as negative. The labelled rows
serve twice. They set the distances, and a row's resemblance to them is one more regressor, whose
slope the verdicts decide.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ocq.blocks import in_blocks, scattered
from ocq.scorers.standardise import Scaling, learn_scaling
from ocq.types import Flags, Floats, Ints

_MOST_LABELLED = 300  # enough to show the class's shape, and each costs as much as a verdict
# Of their mean variance, added along every axis: the field's positives vary in ways of their own.
_SHRINKAGE = 0.3
_NOISE = 0.1  # of a verdict, as a variance. It lets a row lie among the other class


@dataclass(frozen=True, eq=False)
class Metric:
    """Coordinates in which the labelled rows vary about equally in all directions."""

    scaling: Scaling
    axes: Floats
    squeezes: Floats  # the part that each axis loses

    def __call__(self, matrix: Floats) -> Floats:
        scaled = self.scaling(matrix)
        return scaled - (scaled @ self.axes.T * self.squeezes) @ self.axes


@dataclass(frozen=True, eq=False)
class VerdictScore:
    """A weighted sum of Gaussian kernels, around the labelled and the audited rows."""

    metric: Metric
    centres: Floats
    width: float
    heights: Floats

    def __call__(self, matrix: Floats) -> Floats:
        def score(block: Floats) -> Floats:
            return _kernel(self.metric(block), self.centres, self.width) @ self.heights

        return in_blocks(score, matrix, sum(self.centres.shape))


def learn_verdict_score(
    labelled: Floats, audited: Floats, positive: Flags, weights: Floats, together: Ints
) -> tuple[VerdictScore, Floats]:
    """Return the score, and each audited row's from the verdicts on rows not `together` with it."""
    from scipy.spatial.distance import cdist

    labelled = scattered(labelled, _MOST_LABELLED)
    metric = _learn_metric(labelled, audited)
    known, points = metric(labelled), metric(audited)
    squares = cdist(points, points, "sqeuclidean")
    width = float(np.median(squares[squares > 0])) if squares.any() else 1.0

    shape = _inverse(_kernel(known, known, width), np.ones(len(known))).sum(axis=1)
    resemblance = _kernel(points, known, width) @ shape
    # Within each class, so that a rare one is not outweighed.
    weights = weights / pd.Series(weights).groupby(positive).transform("mean").to_numpy()
    inverse = _inverse(np.exp(-squares / width) + np.outer(resemblance, resemblance), weights)
    heights, held_out = inverse @ positive, positive.astype(float)
    for rows in pd.Series(together).groupby(together).indices.values():
        held_out[rows] -= np.linalg.solve(inverse[np.ix_(rows, rows)], heights[rows])
    heights = np.append(resemblance @ heights * shape, heights)
    return VerdictScore(metric, np.vstack([known, points]), width, heights), held_out


def _learn_metric(labelled: Floats, audited: Floats) -> Metric:
    scaling = learn_scaling(np.vstack([labelled, audited]))
    scaled = scaling(labelled)
    _, lengths, axes = np.linalg.svd(scaled - scaled.mean(axis=0), full_matrices=False)
    floor = _SHRINKAGE * (lengths**2).sum() / scaled.shape[1] or 1.0
    return Metric(scaling, axes, 1 - np.sqrt(floor / (lengths**2 + floor)))


def _kernel(points: Floats, centres: Floats, width: float) -> Floats:
    from sklearn.metrics.pairwise import rbf_kernel

    return rbf_kernel(points, centres, 1 / width)


def _inverse(kernel: Floats, weights: Floats) -> Floats:
    return np.linalg.inv(kernel + np.diag(_NOISE / weights))
