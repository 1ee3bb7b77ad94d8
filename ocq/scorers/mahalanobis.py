"""Minus the Mahalanobis distance from the positives."""

from functools import partial

import numpy as np

from ocq.scorers.standardise import MatrixScore, Scaling, learn_scaling, on_tables
from ocq.types import Floats, ScoreFunction, Table

_ROWS_PER_COLUMN = 3
_LEAST_VARIANCE = 1e-8
_HARMLESS_OFFSET = 1e3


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
    return on_tables(_learn, positives)


def _learn(positives: Floats) -> MatrixScore:
    from scipy import linalg

    scaling = learn_scaling(positives)
    positives = scaling(positives)
    rows, width = positives.shape
    varying = max(1, int(np.count_nonzero(positives.any(axis=0))))
    shrinkage = max(0.0, 1 - rows / (_ROWS_PER_COLUMN * varying)) ** 2
    correlation = (1 - shrinkage) / (rows - 1) * (positives.T @ positives)
    # A floor, unlike a pseudo-inverse, keeps the directions in which the positives never vary.
    correlation[np.diag_indices(width)] += max(shrinkage, _LEAST_VARIANCE)
    whitening, _ = linalg.lapack.dtrtri(linalg.cholesky(correlation, check_finite=False))
    centre = scaling.centre * scaling.inverse_spread
    if len(scaling.constant) or np.abs(centre).max() > _HARMLESS_OFFSET:
        return partial(_minus_length, scaling, whitening.T, 0.0)
    # Where it costs no precision, the scaling joins the matrix and saves two passes over the rows.
    origin = (centre @ whitening)[:, None]
    return partial(_minus_length, None, whitening.T * scaling.inverse_spread, origin)


def _minus_length(
    scaling: Scaling | None, whitening: Floats, origin: Floats | float, rows: Floats
) -> Floats:
    white = whitening @ (rows if scaling is None else scaling(rows)).T
    white -= origin
    return -np.sqrt(np.einsum("ij,ij->j", white, white))
