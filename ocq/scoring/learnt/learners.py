"""Ways to learn from marked training rows, each fitted to all folds at once.

Marks have a row for each fold and a column for each training row, and are 0 on the fold's own.
Points are lifted, as in `kernels`.
"""

import numpy as np
from scipy.special import xlogy

from ocq.blocks import evenly_spaced
from ocq.scoring.learnt import constants
from ocq.scoring.learnt.kernels import distance_terms
from ocq.types import Flags, Floats, Ints


def normal_laws(points: Floats, marks: Flags) -> Floats:
    """Return, for each fold, the form that gives the squared distance from its marked points.

    Their covariance is drawn towards that of a round cloud of all the points, where they are few.
    """
    width = points.shape[1] - 2
    affine = points[:, :-1]
    moments = np.array([(own := affine[marked]).T @ own for marked in marks], float)
    counts = moments[:, -1:, -1:]
    centres = moments[:, :-1, -1:] / counts.clip(1)
    prior_rows = constants.PRIOR_ROWS * width
    scatter = moments[:, :-1, :-1] - counts * centres * centres.mT
    precisions = np.linalg.inv(
        (scatter + prior_rows * _mean_square(points) / width * np.eye(width))
        / (counts + prior_rows)
    )
    centring = np.concatenate([np.broadcast_to(np.eye(width), precisions.shape), -centres], axis=2)
    return (centring.mT @ precisions @ centring).astype(np.float32)


def _mean_square(points: Floats) -> float:
    return float(points[:, -1].mean()) + 1e-6


def quadratic(forms: Floats, points: Floats) -> Floats:
    affine = np.ascontiguousarray(points[:, :-1].T)
    return np.einsum("fdn,dn->fn", forms @ affine, affine)


def fit_ridge(
    points: Floats, labelled: Flags, training: Flags, order: Ints
) -> tuple[Floats, Floats, Floats]:
    """Fit "is labelled" on a Gaussian kernel at a few landmarks, spread evenly along `order`.

    Return the landmarks' terms, each fold's coefficients, and what each training row's own label
    adds to the fit at that row.
    """
    landmarks = evenly_spaced(order, constants.LANDMARKS)
    terms = distance_terms(points[landmarks]) / -(constants.BANDWIDTH * 2 * _mean_square(points))
    kernel = np.exp(points @ terms)
    identity = np.eye(len(landmarks))
    basis = np.linalg.inv(np.linalg.cholesky(kernel[landmarks] + 1e-3 * identity)).T
    features = kernel @ basis.astype(np.float32)

    held_out = np.array([(own := features[~rows]).T @ own for rows in training], float)
    gram = held_out.sum(axis=0) + constants.PENALTY * identity
    shares = (labelled & training).sum(axis=1) / training.sum(axis=1).clip(min=1)
    targets = ((labelled - shares[:, None]) * training).astype(np.float32)
    weights = np.linalg.solve(gram - held_out, (targets @ features)[..., None])[..., 0]
    # One leverage serves all folds: it holds no label, and a tenth of the rows barely moves it.
    leverage = np.einsum("ij,ij->i", features @ np.linalg.inv(gram).astype(np.float32), features)
    fitted = weights.astype(np.float32) @ features.T
    own = leverage * (targets - fitted * training) / (1 - leverage)
    return terms, (weights @ basis.T).astype(np.float32), own


def telling_tails(tamed: Floats, positives: Flags, unlabelled: Flags) -> Ints:
    """Return the tail that the sample most surely crowds, among the low tails and then the high."""
    total = tamed.shape[1]
    ordered = np.sort(tamed, axis=1)
    marks = np.vstack([positives, unlabelled]).astype(np.float32)
    ranks = (np.array(constants.TAILS) * total).astype(int)
    in_tails = []
    for rank in ranks:
        tails = np.vstack([tamed < ordered[:, rank, None], tamed > ordered[:, -1 - rank, None]])
        in_tails.append(marks @ tails.astype(np.float32).T)
    known, seen = np.split(np.array(in_tails), 2, axis=1)
    m, n = np.split(marks.sum(axis=1, keepdims=True).clip(1), 2)
    both = known + seen + np.float32(1e-9)
    log_ratio = xlogy(known, known / both * (m + n) / m) + xlogy(seen, seen / both * (m + n) / n)
    evidence = np.where(seen / n > known / m, log_ratio / (1 - both / (m + n + 1)), 0).max(axis=0)
    # One tail only: a mixture of many lucky ones would flatter the training rows.
    return evidence.argmax(axis=1)


def outside(tails: Ints, tamed: Floats) -> Floats:
    """Return each fold's column, with the sign that puts its tail lowest."""
    high, columns = np.divmod(tails, len(tamed))
    return np.where(high[:, None], -tamed[columns], tamed[columns])
