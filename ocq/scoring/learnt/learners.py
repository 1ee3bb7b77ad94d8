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

    It is the inverse of their cross-products with a 1 appended, but for a constant. Their
    covariance is drawn towards that of a round cloud of all the points, where they are few.
    """
    width = points.shape[1] - 2
    affine = np.ascontiguousarray(points[:, :-1])
    moments = np.array(
        [(own := affine.compress(marked, axis=0)).T @ own for marked in marks], float
    )
    counts = moments[:, -1:, -1:]
    counts[counts == 0] = 1
    prior = np.diag(np.append(np.full(width, constants.PRIOR_ROWS * _mean_square(points)), 0))
    forms = np.linalg.inv(moments + prior) * (counts + constants.PRIOR_ROWS * width)
    return forms.astype(np.float32)


def _mean_square(points: Floats) -> float:
    return float(points[:, -1].mean()) + 1e-6


def quadratic(forms: Floats, points: Floats) -> Floats:
    """Return each form's value at each point."""
    affine = np.ascontiguousarray(points[:, :-1].T)
    return np.array([np.einsum("dn,dn->n", form @ affine, affine) for form in forms])


def kernel_features(points: Floats, order: Ints) -> tuple[Floats, Floats, Floats]:
    """Return a Gaussian kernel at a few landmarks, spread evenly along `order`, as features.

    They are `exp(points @ terms) @ basis`, and come after those two matrices.
    """
    landmarks = evenly_spaced(order, constants.LANDMARKS)
    terms = distance_terms(points[landmarks]) / -(constants.BANDWIDTH * 2 * _mean_square(points))
    kernel = np.exp(points @ terms)
    basis = _inverse_root(kernel[landmarks] + 1e-3 * np.eye(len(landmarks), dtype=np.float32))
    return terms, basis, kernel @ basis


def fit_ridge(features: Floats, labelled: Flags, training: Flags) -> tuple[Floats, Floats]:
    """Return each fold's coefficients for "is labelled", and its fit at each training row.

    The fit leaves out what that row's own label adds to it.
    """
    from scipy.linalg.lapack import sposv

    identity = np.eye(features.shape[1], dtype=np.float32)
    held_out = np.array([(own := features.compress(~rows, axis=0)).T @ own for rows in training])
    gram = held_out.sum(axis=0) + constants.PENALTY * identity
    shares = (labelled & training).sum(axis=1) / training.sum(axis=1).clip(min=1)
    targets = ((labelled - shares[:, None]) * training).astype(np.float32)
    systems = zip(held_out, targets @ features, strict=True)
    weights = np.array([sposv((gram - own).T, sums, overwrite_a=True)[1] for own, sums in systems])
    # One leverage serves all folds: it holds no label, and a tenth of the rows barely moves it.
    whitened = features @ _inverse_root(gram)
    leverage, fitted = np.vecdot(whitened, whitened), weights @ features.T
    own = leverage * (targets - fitted * training) / (1 - leverage)
    return weights, fitted - own


def _inverse_root(products: Floats) -> Floats:
    """Return R such that R R' is the inverse of `products`."""
    from scipy import linalg

    return linalg.lapack.strtri(linalg.cholesky(products, check_finite=False))[0]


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
