"""Minus the Mahalanobis distance from the positives."""

from functools import partial

import numpy as np

from ocq.scorers.standardise import MatrixScore, standardised
from ocq.types import Floats, ScoreFunction, Table

_ROWS_PER_COLUMN = 3
_LEAST_VARIANCE = 1e-8


def mahalanobis(positives: Table) -> ScoreFunction:
    r"""Score rows by minus their Mahalanobis distance from the positives.

    The distance is :math:`\sqrt{(x - \mu)^T \Sigma^{-1} (x - \mu)}`. With fewer than three
    positives per column, the correlations in :math:`\Sigma` are shrunk towards 0. A row that
    differs where the positives never vary gets a very low score. Checked against
    `scipy.spatial.distance.mahalanobis`.

    Parameters
    ----------
    positives : table or array
        Rows of the class of interest.

    Returns
    -------
    callable
        A function from rows to scores; higher is more like the positives.

    Examples
    --------
    >>> import ocq
    >>> score = ocq.mahalanobis([[0, 0], [2, 0], [0, 4], [2, 4], [1, 2], [1, 2], [1, 2]])
    >>> score([[2, 2], [5, 2]]).round(2)
    array([-1.22, -4.9 ])
    """
    return standardised(_learn, positives)


def _learn(positives: Floats) -> MatrixScore:
    from scipy import linalg

    rows, width = positives.shape
    varying = max(1, int(np.count_nonzero(positives.any(axis=0))))
    shrinkage = max(0.0, 1 - rows / (_ROWS_PER_COLUMN * varying)) ** 2
    correlation = (1 - shrinkage) / (rows - 1) * (positives.T @ positives)
    # A floor, unlike a pseudo-inverse, keeps the directions in which the positives never vary.
    correlation[np.diag_indices(width)] += max(shrinkage, _LEAST_VARIANCE)
    whitening, _ = linalg.lapack.dtrtri(linalg.cholesky(correlation, check_finite=False))
    return partial(_minus_length, np.ascontiguousarray(whitening))


def _minus_length(whitening: Floats, rows: Floats) -> Floats:
    white = rows @ whitening
    return -np.sqrt(np.einsum("ij,ij->i", white, white))
