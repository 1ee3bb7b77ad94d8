"""Three ways to learn from marked anchor rows, each fitted to all folds at once.

Marks have a row for each fold and a column for each anchor, and are 0 on the fold's own anchors.
"""

from dataclasses import dataclass

import numpy as np

from ocq.blocks import BLOCK_CELLS, evenly_spaced
from ocq.types import Flags, Floats, Ints

_LANDMARKS = 128
_RIDGE = 0.1
_REACH = 20


def distance_terms(anchors: Floats, scale: float, shift: float = 0.0) -> Floats:
    """Return the matrix that takes `with_lengths(points)` to squared distance / scale + shift."""
    lengths = np.einsum("ij,ij->i", anchors, anchors)
    terms = np.vstack([-2 * anchors.T, np.ones(len(anchors)), lengths + shift * scale])
    return (terms / scale).astype(np.float32)


def with_lengths(points: Floats) -> Floats:
    lengths = np.einsum("ij,ij->i", points, points)
    return np.column_stack([points, lengths, np.ones_like(lengths)])


def neighbour_terms(anchors: Floats) -> Floats:
    """Return the terms for `nearness`, on the scale of a typical anchor's 20th neighbour."""
    squared = with_lengths(evenly_spaced(anchors, 100)) @ distance_terms(anchors, 1)
    reach = min(_REACH, len(anchors) // 4)
    scale = np.median(np.partition(squared, reach, axis=1)[:, reach])
    return distance_terms(anchors, float(max(scale, 2e-3 * squared.mean(), 1e-6)), shift=0.25)


def nearness(terms: Floats, points: Floats) -> Floats:
    """Return (squared distance + 1/4) to the power -8, a kernel that still ranks far points."""
    extended = with_lengths(points)
    kernel = np.empty((len(points), terms.shape[1]), np.float32)
    step = BLOCK_CELLS // terms.shape[1]
    for at in range(0, len(points), step):
        block = np.matmul(extended[at : at + step], terms, out=kernel[at : at + step])
        np.reciprocal(block, out=block)
        for _ in range(3):
            np.square(block, out=block)
    return kernel


@dataclass(frozen=True, eq=False)
class Gaussians:
    """A normal law for each fold."""

    centres: Floats
    whitenings: Floats

    def distances(self, points: Floats, folds: slice) -> Floats:
        """Return the squared Mahalanobis distances, with a row for each of the folds."""
        rows = []
        for centre, whitening in zip(self.centres[folds], self.whitenings[folds], strict=True):
            white = (points - centre) @ whitening
            rows.append(np.einsum("ij,ij->i", white, white))
        return np.array(rows)


def fit_gaussians(anchors: Floats, marks: Flags) -> Gaussians:
    """Fit each fold's marked anchors, drawn towards the pooled law where they are few."""
    width = anchors.shape[1]
    prior_rows = width / 2
    prior = prior_rows * (anchors.var() + 1e-6) * np.eye(width)
    centres, covariances = [], []
    for marked in marks:
        rows = anchors[marked] if marked.any() else anchors
        centres.append(rows.mean(axis=0))
        centred = rows - centres[-1]
        covariances.append((centred.T @ centred + prior) / (len(rows) + prior_rows))
    whitenings = np.linalg.inv(np.linalg.cholesky(np.array(covariances))).transpose(0, 2, 1)
    return Gaussians(np.array(centres), np.ascontiguousarray(whitenings, np.float32))


@dataclass(frozen=True, eq=False)
class Ridge:
    """A smooth fit of "is labelled" for each fold, on a Gaussian kernel at a few landmarks."""

    terms: Floats
    coefficients: Floats

    def __call__(self, points: Floats, folds: slice) -> Floats:
        return self.coefficients[folds] @ np.exp(with_lengths(points) @ self.terms).T


def fit_ridge(
    anchors: Floats, labelled: Flags, training: Flags, landmarks: Ints
) -> tuple[Ridge, Floats]:
    """Return the fit, and its values at the anchors, each without the anchor's own label."""
    landmarks = evenly_spaced(landmarks, _LANDMARKS)
    mean_squared_distance = 2 * float(anchors.var(axis=0).sum()) + 1e-6
    terms = -distance_terms(anchors[landmarks], 1.5 * mean_squared_distance)
    kernel = np.exp(with_lengths(anchors) @ terms)
    identity = np.eye(len(landmarks))
    basis = np.linalg.inv(np.linalg.cholesky(kernel[landmarks] + 1e-3 * identity)).T
    features = kernel @ basis.astype(np.float32)

    held_out = np.array([(own := features[~rows]).T @ own for rows in training], float)
    gram = held_out.sum(axis=0) + _RIDGE * identity
    shares = (labelled & training).sum(axis=1) / training.sum(axis=1).clip(min=1)
    targets = ((labelled - shares[:, None]) * training).astype(np.float32)
    weights = np.linalg.solve(gram - held_out, (targets @ features)[..., None])[..., 0]
    # One leverage serves all folds: it holds no label, and a tenth of the rows barely moves it.
    leverage = np.einsum("ij,ij->i", features @ np.linalg.inv(gram).astype(np.float32), features)
    fitted = weights.astype(np.float32) @ features.T
    left_out = (fitted - leverage * targets) / (1 - leverage * training)
    return Ridge(terms, (weights @ basis.T).astype(np.float32)), left_out
