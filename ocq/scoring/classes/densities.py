"""Five densities of each class, from rigid to local."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ocq.blocks import in_blocks
from ocq.scoring.learnt.kernels import LEAST_DENSITY, distance_terms, lifted
from ocq.scoring.learnt.space import learn_taming, principal_axes
from ocq.types import Floats, Ints

_STRETCH = 2  # the variance added to a column in which the classes differ by an average amount
_FALSE_STRETCH = 1e-3  # all folds share the stretch, so chance may earn one only this often
_TAIL = 8  # degrees of freedom of a class's own law, so that a stray row is not ruled out
_FLOOR = 0.01  # of the mean variance within classes, under every direction
# The kernels' widths, as squared distances in units of a typical neighbourhood's.
_WIDTHS = np.array([0.05, 0.5, 4], np.float32)
KINDS = 2 + len(_WIDTHS)


def learn_coordinates(matrix: Floats, classes: Ints, effect: float) -> Callable[[Floats], Floats]:
    """Return the map to the learnt score's kind of space, stretched where the classes differ."""
    taming, tamed = learn_taming(matrix)
    stretches = [
        _column_weights(tamed[:, np.argsort(classes != k, kind="stable")], size, effect)
        for k, size in enumerate(np.bincount(classes))
        if size < len(classes)
    ]
    weights = np.mean(stretches or [np.ones(len(tamed))], axis=0)[:, None]
    centre = tamed.mean(axis=1, keepdims=True)
    axes = weights * principal_axes((tamed - centre) * weights, whitening=0.5)
    return lambda rows: (taming(rows) - centre).T @ axes.astype(float)


def _column_weights(tamed: Floats, m: int, effect: float) -> Floats:
    """Stretch columns in which the first `m` rows clearly differ, in centre or spread."""
    linear = _standard(tamed)
    square = linear**2
    square = _standard(square - linear * (linear * square).mean(axis=1, keepdims=True))
    total = tamed.shape[1]
    differences = linear[:, :m].mean(axis=1) ** 2 + square[:, :m].mean(axis=1) ** 2
    chi_square = differences * (m * total / (total - m) / effect)
    excess = np.maximum(0, chi_square - float(2 * np.log(len(tamed) / _FALSE_STRETCH)))
    return np.sqrt(1 + _STRETCH * excess / (excess.mean() + 1))


def _standard(variables: Floats) -> Floats:
    centred = variables - variables.mean(axis=1, keepdims=True)
    return centred / (np.sqrt((centred**2).mean(axis=1, keepdims=True)) + 1e-3)


def fit_densities(
    points: Floats, classes: Ints, class_count: int, scale: float
) -> Callable[[Floats, Ints], Floats]:
    """Return a function from points and classes to log densities, by point, class and kind.

    The kinds are a normal law with the classes' common covariance, a t law with the class's own,
    and kernel densities of three widths.
    """
    width = points.shape[1]
    # A class that lies wholly in the held-out fold has no density of its own here.
    members = [points[classes == k] if k in classes else points for k in range(class_count)]
    centres = np.array([rows.mean(axis=0) for rows in members])
    own = np.array([np.cov(rows.T, bias=True).reshape(width, width) for rows in members])
    common = own.mean(axis=0)
    common += np.eye(width) * (common.diagonal().mean() * (_FLOOR + width / len(points)) + 1e-6)
    pull = np.array([width / (width + len(rows)) for rows in members])[:, None, None]
    roots = np.linalg.cholesky(np.concatenate([common[None], (1 - pull) * own + pull * common]))
    whitenings = np.linalg.inv(roots).swapaxes(1, 2)
    volumes = np.log(roots[1:].diagonal(axis1=1, axis2=2)).sum(axis=1, keepdims=True)

    terms = [distance_terms(lifted(rows)) / scale for rows in members]

    def densities(rows: Floats, wanted: Ints) -> Floats:
        centred = rows - centres[wanted, None]
        linear = -((centred @ whitenings[0]) ** 2).sum(axis=2) / 2
        squared = ((centred @ whitenings[1 + wanted]) ** 2).sum(axis=2)
        curved = -(width + _TAIL) / 2 * np.log1p(squared / _TAIL) - volumes[wanted]
        ready = lifted(rows)
        local = [
            in_blocks(partial(_kernels, terms[k]), ready, KINDS * len(members[k]), least=16)
            for k in wanted
        ]
        return np.concatenate([np.stack([linear, curved], axis=2), local], axis=2).swapaxes(0, 1)

    return densities


def _kernels(terms: Floats, rows: Floats) -> Floats:
    """Return the log mean of (squared distance + width) to the power -8, for each width."""
    squared = (rows @ terms).astype(np.float32)
    kernel = np.reciprocal(squared + _WIDTHS[:, None, None])
    for _ in range(3):
        np.square(kernel, out=kernel)
    return np.log(kernel.mean(axis=2).T + LEAST_DENSITY)
