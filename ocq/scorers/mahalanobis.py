"""Minus the Mahalanobis distance from the positives."""

from functools import partial

import numpy as np

from ocq.scorers.standardise import Scaling, learn_scaling
from ocq.scorers.tables import on_tables
from ocq.types import Floats, MatrixScore, ScoreFunction, Table

_ROWS_PER_COLUMN = 3
# Of a column's variance. A column that the others predict exactly, such as a total, would
# otherwise make rounding or a slight offset count as a vast distance.
_LEAST_VARIANCE = 1e-2
_JITTER = 1e-10  # lets a singular matrix be factorised
_HARMLESS_OFFSET = 1e3


def mahalanobis(positives: Table) -> ScoreFunction:
    r"""Score rows by minus their Mahalanobis distance from the positives.

    The distance is :math:`\sqrt{(x - \mu)^T \Sigma^{-1} (x - \mu)}`. With fewer than three
    positives per column, the correlations in :math:`\Sigma` are shrunk towards 0. If the other
    columns predict one column to within a tenth of its spread, as with a total or parts of a
    whole, up to 1% is added to every variance, so that rounding does not count as a great
    distance. A row that differs where the positives never vary gets a very low score. Checked
    against `scipy.spatial.distance.mahalanobis`.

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
    return on_tables(_learn, positives, thread_safe=True)


def _learn(positives: Floats) -> MatrixScore:
    scaling = learn_scaling(positives)
    positives = scaling(positives)
    rows, width = positives.shape
    varying = width - len(scaling.constant)
    shrinkage = max(0.0, 1 - rows / (_ROWS_PER_COLUMN * max(1, varying))) ** 2
    positives *= np.sqrt((1 - shrinkage) / (rows - 1))
    if rows < varying:
        # By Woodbury's identity, only a matrix of rows by rows needs inverting.
        explained = _whitening(positives @ positives.T, shrinkage) @ positives
        return partial(_minus_length_off_span, scaling, explained, shrinkage)

    correlation = positives.T @ positives
    correlation[scaling.constant, scaling.constant] = 1
    whitening = _whitening(correlation, max(shrinkage, _JITTER))
    # The least variance that any column has left, once the other columns have predicted it.
    least = 1 / np.einsum("ij,ij->j", whitening, whitening).max()
    if least < _LEAST_VARIANCE:
        whitening = _whitening(correlation, shrinkage + _LEAST_VARIANCE - least + _JITTER)
    centre = scaling.centre * scaling.inverse_spread
    if len(scaling.constant) or np.abs(centre).max() > _HARMLESS_OFFSET:
        return partial(_minus_length, scaling, whitening, 0.0)
    # Where it costs no precision, the scaling joins the matrix and saves two passes over the rows.
    origin = (whitening @ centre)[:, None]
    return partial(_minus_length, None, whitening * scaling.inverse_spread, origin)


def _whitening(products: Floats, ridge: float) -> Floats:
    """Return W such that W'W is the inverse of `products` with `ridge` added to its diagonal."""
    from scipy import linalg

    raised = products.copy()
    raised.flat[:: len(raised) + 1] += ridge
    root = linalg.cholesky(raised.T, overwrite_a=True, check_finite=False)
    return linalg.lapack.dtrtri(root, overwrite_c=True)[0].T


def _minus_length(
    scaling: Scaling | None, whitening: Floats, origin: Floats | float, rows: Floats
) -> Floats:
    white = whitening @ (rows if scaling is None else scaling(rows)).T
    white -= origin
    return -np.sqrt(np.square(white, out=white).sum(axis=0))


def _minus_length_off_span(
    scaling: Scaling, explained: Floats, shrinkage: float, rows: Floats
) -> Floats:
    deviations = scaling(rows)
    along = deviations @ explained.T
    squares = np.einsum("ij,ij->i", deviations, deviations) - np.einsum("ij,ij->i", along, along)
    return -np.sqrt(squares / shrinkage)
