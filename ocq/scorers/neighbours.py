"""Minus the mean distance to the nearest positives."""

from functools import partial
from typing import Any

from ocq.blocks import evenly_spaced
from ocq.checks import check_count
from ocq.scorers.standardise import standardised
from ocq.types import Floats, MatrixScore, ScoreFunction, Table

_MOST_POSITIVES = 10_000


def neighbours(positives: Table, *, k: int = 5) -> ScoreFunction:
    """Score rows by minus their mean distance to the `k` nearest positives.

    Columns are standardised first. It suits a class made of several clusters. To keep the cost of
    a row bounded, it uses at most 10,000 evenly spaced positives.

    Parameters
    ----------
    positives : table or array
        Rows of the class of interest.
    k : int
        The number of neighbours.

    Returns
    -------
    callable
        A function from rows to scores; higher is more like the positives.

    Examples
    --------
    >>> import ocq
    >>> score = ocq.neighbours([0.1, 0.3, 0.2, 5.1, 5.3, 5.2], k=2)
    >>> score([0.2, 2.7, 5.2]).round(2)
    array([-0.02, -0.88, -0.02])
    """
    return standardised(partial(_learn, check_count("k", k, 1)), positives)


def _learn(k: int, positives: Floats) -> MatrixScore:
    from sklearn.neighbors import NearestNeighbors

    positives = evenly_spaced(positives, _MOST_POSITIVES)
    if k > len(positives):
        raise ValueError(f"Too few positives: k is {k}, but the scorer has {len(positives)} rows.")
    return partial(_minus_mean_distance, NearestNeighbors(n_neighbors=k).fit(positives))


def _minus_mean_distance(index: Any, rows: Floats) -> Floats:
    return -index.kneighbors(rows)[0].mean(axis=1)
