"""Five densities of each class, from rigid to local, in coordinates that know of no class."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ocq.blocks import evenly_spaced, in_blocks
from ocq.types import Floats, Ints

_DIMENSIONS = 40
_FARTHEST = 8  # standard deviations, so that a wild cell does not set the axes
_TAIL = 8  # degrees of freedom of a class's own law, so that a stray row is not ruled out
_FLOOR = 0.01  # of the mean variance within classes, under every direction
# The kernels' widths, as squared distances in units of a typical neighbourhood's.
_WIDTHS = np.array([0.05, 0.5, 4], np.float32)


def learn_coordinates(matrix: Floats) -> Callable[[Floats], Floats]:
    """Return the map to the principal axes of the standardised columns, whitened halfway."""
    from sklearn.utils.extmath import randomized_svd

    centre = matrix.mean(axis=0)
    spread = np.where(np.ptp(matrix, axis=0) > 0, matrix.std(axis=0), np.inf)

    def standard(rows: Floats) -> Floats:
        return ((rows - centre) / spread).clip(-_FARTHEST, _FARTHEST)

    _, sizes, directions = randomized_svd(standard(matrix), _DIMENSIONS, random_state=0)
    variances = sizes**2 / len(matrix)
    axes = directions.T / np.sqrt((variances + variances.mean()) / 2 + 1e-12)
    return lambda rows: standard(rows) @ axes


def neighbourhood(points: Floats) -> float:
    """Return the squared distance within which a typical point has the root of their number."""
    squared = _squared_distances(evenly_spaced(points, 200), points)
    reach = int(np.sqrt(len(points)))
    typical = np.median(np.partition(squared, reach, axis=1)[:, reach])
    # The floors serve tables in which most rows tie.
    return float(max(typical, 2e-3 * squared.mean(), 1e-6))


def fit_densities(
    points: Floats, classes: Ints, class_count: int, scale: float
) -> Callable[[Floats], Floats]:
    """Return a function from points to their log densities, by point, class and kind.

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

    def densities(rows: Floats) -> Floats:
        centred = rows - centres[:, None]
        linear = -((centred @ whitenings[0]) ** 2).sum(axis=2) / 2
        squared = ((centred @ whitenings[1:]) ** 2).sum(axis=2)
        curved = -(width + _TAIL) / 2 * np.log1p(squared / _TAIL) - volumes
        local = [in_blocks(partial(_kernels, own, scale), rows, len(own)) for own in members]
        logs = np.concatenate([np.stack([linear, curved], axis=2), local], axis=2).swapaxes(0, 1)
        return logs - logs.max(axis=1, keepdims=True)

    return densities


def _kernels(members: Floats, scale: float, rows: Floats) -> Floats:
    """Return the log mean of (squared distance + width) to the power -8, for each width."""
    squared = (_squared_distances(rows, members) / scale).astype(np.float32)
    kernel = np.reciprocal(squared + _WIDTHS[:, None, None])
    for _ in range(3):
        np.square(kernel, out=kernel)
    return np.log(kernel.mean(axis=2).T + 1e-36)


def _squared_distances(rows: Floats, others: Floats) -> Floats:
    return (rows**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * rows @ others.T
