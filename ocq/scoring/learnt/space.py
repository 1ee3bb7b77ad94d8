"""Coordinates in which distances between rows mean something, whatever the columns' units."""

from dataclasses import dataclass

import numpy as np

from ocq.scoring.learnt import constants
from ocq.scoring.learnt.kernels import lifted
from ocq.scoring.learnt.normal_scale import NormalScale, normal_scores
from ocq.types import Floats


@dataclass(frozen=True, eq=False)
class Taming:
    """Blends each column's normal scores, which undo skew, with its values, which keep gaps."""

    centre: Floats
    inverse_spread: Floats
    ranks: NormalScale

    def __call__(self, matrix: Floats) -> Floats:
        """Return the tamed columns, one to a row."""
        deviations = _deviations(matrix, self.centre, self.inverse_spread)
        return _blended(self.ranks(deviations), deviations)


@dataclass(frozen=True, eq=False)
class Space:
    taming: Taming
    axes: Floats
    origin: Floats

    def points(self, tamed: Floats) -> Floats:
        return lifted(tamed.T @ self.axes - self.origin)


def learn_space(
    training: Floats, m: int, effect: float, pooled: Floats | None
) -> tuple[Space, Floats]:
    """Return the space of the `pooled` rows, or else the training rows, and those rows tamed.

    The first `m` training rows are labelled, and `effect` is the design effect of them all.
    """
    taming, tamed_pool = learn_taming(training if pooled is None else pooled)
    tamed = tamed_pool if pooled is None else taming(training)
    weights, centre = column_weights(tamed, m, effect)[:, None], tamed_pool.mean(axis=1)
    axes = weights * whitened_axes((tamed_pool - centre[:, None]) * weights)
    return Space(taming, axes, centre @ axes), tamed


def learn_taming(matrix: Floats) -> tuple[Taming, Floats]:
    """Return the taming, and the tamed columns of `matrix`."""
    centre = matrix.mean(axis=0)
    inverse_spread = 1 / np.where((matrix != matrix[0]).any(axis=0), matrix.std(axis=0), np.inf)
    deviations = _deviations(matrix, centre, inverse_spread)
    ranks, scores = normal_scores(deviations)
    return Taming(centre, inverse_spread, ranks), _blended(scores, deviations)


def _deviations(matrix: Floats, centre: Floats, inverse_spread: Floats) -> Floats:
    deviations = matrix - centre
    deviations *= inverse_spread
    # Clipped only so that single precision can hold them.
    return np.ascontiguousarray(deviations.clip(-1e6, 1e6, out=deviations).T, np.float32)


def _blended(scores: Floats, deviations: Floats) -> Floats:
    weight = constants.VALUE_WEIGHT
    return (1 - weight) * scores + weight * deviations.clip(-constants.CLIP, constants.CLIP)


def whitened_axes(centred: Floats) -> Floats:
    """Return the matrix that takes variables, one to a row, to their leading principal axes."""
    directions = np.eye(len(centred))
    if len(centred) > 4 * constants.DIMENSIONS:
        from sklearn.utils.extmath import randomized_range_finder

        size = min(2 * constants.DIMENSIONS, centred.shape[1])
        directions = randomized_range_finder(centred, size=size, n_iter=4, random_state=0)
        centred = directions.T @ centred
    variances, turns = np.linalg.eigh((centred @ centred.T).astype(float) / centred.shape[1])
    variances, turns = variances[-constants.DIMENSIONS :].clip(0), turns[:, -constants.DIMENSIONS :]
    own = constants.WHITENING
    lengths = np.sqrt(own * variances + (1 - own) * variances.mean() + 1e-12)
    return (directions @ turns / lengths).astype(np.float32)


def column_weights(tamed: Floats, m: int, effect: float) -> Floats:
    """Stretch the columns in which the tables differ, in centre or spread, far beyond chance."""
    linear = _standard(tamed)
    square = linear**2
    square = _standard(square - linear * (linear * square).mean(axis=1, keepdims=True))
    total = tamed.shape[1]
    differences = linear[:, :m].mean(axis=1) ** 2 + square[:, :m].mean(axis=1) ** 2
    chi_square = differences * (m * total / (total - m) / effect)
    excess = np.maximum(0, chi_square - float(2 * np.log(len(tamed) / constants.FALSE_STRETCH)))
    return np.sqrt(1 + constants.STRETCH * excess / (excess.mean() + 1))


def _standard(variables: Floats) -> Floats:
    centred = variables - variables.mean(axis=1, keepdims=True)
    return centred / (np.sqrt((centred**2).mean(axis=1, keepdims=True)) + 1e-3)
