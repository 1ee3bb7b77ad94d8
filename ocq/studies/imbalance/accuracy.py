"""The geometric mean of the per-class accuracies."""

from typing import Any

import numpy as np
import pandas as pd

from ocq.stats.pairs import lined_up


def gmean(truth: Any, predicted: Any) -> float:
    """Score predictions by the geometric mean of the accuracies on each class.

    Unlike plain accuracy, it gives nothing for always predicting the commonest class.

    Parameters
    ----------
    truth, predicted : array or Series
        A class for each row. Two Series are paired by index, anything else by position.

    Returns
    -------
    float
        From 0, when some class is never predicted rightly, to 1.

    Notes
    -----
    With two classes it is sqrt(sensitivity * specificity). Checked against the geometric mean of
    scikit-learn's per-class recalls.

    Examples
    --------
    >>> import ocq
    >>> round(ocq.gmean(["a", "a", "b", "b", "b"], ["a", "a", "b", "a", "a"]), 3)
    0.577
    """
    truth, predicted = lined_up(None, truth=truth, predicted=predicted)
    for name, column in (("truth", truth), ("predicted", predicted)):
        if column.isna().any():
            raise ValueError(f"{name} has missing values. Drop those rows or give them a class.")
    actual, guessed = truth.to_numpy(dtype=object), predicted.to_numpy(dtype=object)
    codes, classes = pd.factorize(actual)
    if len(classes) < 2:
        raise ValueError(
            f"truth needs at least two classes but holds {classes.tolist()}. "
            "Include rows of another class."
        )
    if set(classes).isdisjoint(guessed):
        raise ValueError(
            f"predicted holds {guessed[0]!r} and none of truth's classes, such as "
            f"{classes[0]!r}. Name the classes alike in both."
        )
    accuracies = np.bincount(codes, weights=actual == guessed) / np.bincount(codes)
    return float(np.prod(accuracies ** (1 / len(classes))))
