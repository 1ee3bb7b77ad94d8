"""The decision function of a one-class SVM."""

from functools import partial

import numpy as np

from ocq.blocks import evenly_spaced, in_blocks
from ocq.checks import check_number
from ocq.scorers.standardise import standardised
from ocq.types import Floats, MatrixScore, ScoreFunction, Table

_MOST_POSITIVES = 5_000
# The solver's default tolerance lets rounding in the input move the solution visibly.
_TOLERANCE = 1e-6


def one_class_svm(
    positives: Table, *, nu: float = 0.5, gamma: float | None = None
) -> ScoreFunction:
    """Score rows with a one-class SVM on standardised columns.

    The scores are those of scikit-learn's `OneClassSVM.decision_function`, positive inside the
    boundary. Training time is quadratic, so it uses at most 5,000 evenly spaced positives.

    Parameters
    ----------
    positives : table or array
        Rows of the class of interest.
    nu : float
        The largest share of the training positives that may lie outside the boundary. When `nu`
        is small, new positives fall outside more often than that.
    gamma : float, optional
        The Gaussian kernel's coefficient; by default 1 over the number of columns that vary.

    Returns
    -------
    callable
        A function from rows to scores; higher is more like the positives.

    Examples
    --------
    >>> import numpy as np, ocq
    >>> score = ocq.one_class_svm(np.random.default_rng(0).normal(size=(200, 4)))
    >>> score([[0, 0, 0, 0], [3, 3, 3, 3]]) > 0
    array([ True, False])
    """
    nu = check_number("nu", nu, 0, 1, ends="()")
    if gamma is not None:
        gamma = check_number("gamma", gamma, 0, np.inf, ends="()")
    return standardised(partial(_learn, nu, gamma), positives)


def _learn(nu: float, gamma: float | None, positives: Floats) -> MatrixScore:
    from sklearn.svm import OneClassSVM

    gamma = gamma or 1 / max(1, int(np.count_nonzero(positives.any(axis=0))))
    positives = evenly_spaced(positives, _MOST_POSITIVES)
    # Below one row's worth, nu leaves the boundary alone and shrinks the scores into the tolerance.
    model = OneClassSVM(nu=max(nu, 1 / len(positives)), gamma=gamma, tol=_TOLERANCE).fit(positives)
    # Many rows lie on the boundary itself, and the solver's error would put half of them outside.
    intercept = float(model.intercept_[0]) + 2 * _TOLERANCE
    vectors = model.support_vectors_
    # With these two extra rows, one matrix product gives -gamma times the squared distances.
    terms = gamma * np.vstack([2 * vectors.T, -np.ones(len(vectors)), -(vectors**2).sum(axis=1)])
    decide = partial(_decide, terms, model.dual_coef_[0], intercept)
    return partial(in_blocks, decide, width=2 * len(vectors), least=32)


def _decide(terms: Floats, weights: Floats, intercept: float, rows: Floats) -> Floats:
    lengths = np.einsum("ij,ij->i", rows, rows)
    exponents = np.column_stack([rows, lengths, np.ones(len(rows))]) @ terms
    return np.exp(exponents, out=exponents) @ weights + intercept
