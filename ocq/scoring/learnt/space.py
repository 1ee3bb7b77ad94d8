"""Coordinates in which distances between rows mean something, whatever the columns' units."""

from dataclasses import dataclass, replace

import numpy as np

from ocq.blocks import scattered
from ocq.scoring.learnt import constants
from ocq.scoring.learnt.kernels import lifted
from ocq.types import Floats, Ints

_GLANCE = 250  # rows, enough for a central range


@dataclass(frozen=True, eq=False)
class Taming:
    """Standardises each column, and clips it."""

    origin: Floats
    centre: Floats
    inverse_spread: Floats
    order: Ints

    def __call__(self, matrix: Floats) -> Floats:
        """Return the tamed columns, one to a row."""
        deviations = matrix - self.origin
        deviations -= self.centre
        deviations *= self.inverse_spread
        deviations.clip(-constants.CLIP, constants.CLIP, out=deviations)
        return deviations.astype(np.float32).T[self.order]


@dataclass(frozen=True, eq=False)
class Space:
    taming: Taming
    axes: Floats
    origin: Floats
    dimensions: float  # as many equal axes would share the variance as evenly as these

    def points(self, tamed: Floats) -> Floats:
        return lifted(tamed.T @ self.axes - self.origin)


def learn_space(pooled: Floats) -> tuple[Space, Floats]:
    """Return the space of some rows, and those rows tamed. It owes nothing to their tables."""
    taming, tamed = learn_taming(pooled)
    centre = tamed.mean(axis=1)
    centred = tamed - centre[:, None]
    axes = principal_axes(centred)
    variances = np.vecdot(turned := axes.T @ centred, turned, dtype=float)
    dimensions = variances.sum() ** 2 / (variances @ variances + 1e-12)
    return Space(taming, axes, centre @ axes, dimensions), tamed


def learn_taming(matrix: Floats) -> tuple[Taming, Floats]:
    """Return the taming, and the tamed columns of `matrix`."""
    # Measured from one row, so that a large offset costs no precision.
    origin = matrix[0].copy()
    offsets = matrix - origin
    glance = np.sort(scattered(offsets, _GLANCE), axis=0)
    low, high = glance[[len(glance) // 50, -1 - len(glance) // 50]]
    fence = np.where(high > low, constants.FENCE * (high - low), np.inf)
    offsets = offsets.clip(low - fence, high + fence)
    inverse_spread = 1 / np.where(offsets.any(axis=0), offsets.std(axis=0), np.inf)
    taming = Taming(origin, offsets.mean(axis=0), inverse_spread, np.arange(len(origin)))
    tamed = taming(matrix)
    # Ordered by skew, so that the table's own order of columns cannot change how sums round.
    order = (tamed * tamed * tamed).sum(axis=1).argsort(kind="stable")
    return replace(taming, order=order), tamed[order]


def principal_axes(centred: Floats, whitening: float = 0) -> Floats:
    """Return the matrix that takes variables, one to a row, to their leading principal axes.

    Each is scaled by a blend of this much of its own variance with the axes' mean variance.
    """
    directions = np.eye(len(centred))
    if len(centred) > 4 * constants.DIMENSIONS:
        from sklearn.utils.extmath import randomized_range_finder

        size = min(2 * constants.DIMENSIONS, centred.shape[1])
        directions = randomized_range_finder(centred, size=size, n_iter=4, random_state=0)
        centred = directions.T @ centred
    variances, turns = np.linalg.eigh((centred @ centred.T).astype(float) / centred.shape[1])
    variances, turns = variances[-constants.DIMENSIONS :].clip(0), turns[:, -constants.DIMENSIONS :]
    lengths = np.sqrt(whitening * variances + (1 - whitening) * variances.mean() + 1e-12)
    return (directions @ turns / lengths).astype(np.float32)
