"""The binary classifiers of the sweep."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ocq.scorers.detectors import seeded_copy
from ocq.types import Ints, Table


@dataclass(frozen=True)
class Binary:
    """A scikit-learn classifier, which is given the table's own rows if `raw`."""

    estimator: Any
    raw: bool = False
    capped: bool = False  # stops after a fixed number of steps by design, so need not converge


def mlp(columns: int) -> Binary:
    """Weka's network: (columns + classes) / 2 sigmoid units on inputs scaled to [-1, 1].

    Weka takes 500 passes of one row at a time, which scikit-learn would need minutes for.
    L-BFGS with a light penalty reaches much the same fit.
    """
    from sklearn.neural_network import MLPClassifier

    hidden = ((columns + 2) // 2,)
    network = MLPClassifier(hidden, activation="logistic", solver="lbfgs", alpha=0.01, max_iter=200)
    return Binary(_on_range(network, low=-1), capped=True)


def decision_tree(columns: int) -> Binary:
    """Weka's J48, less its gain ratio and its pruning, which scikit-learn lacks."""
    from sklearn.tree import DecisionTreeClassifier

    return Binary(DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2))


def svm(columns: int) -> Binary:
    """Weka's SMO: a linear kernel and C = 1."""
    from sklearn.svm import SVC

    return Binary(_on_range(SVC(kernel="linear"), low=0))


def nearest_neighbour(columns: int) -> Binary:
    """Weka's IBk."""
    from sklearn.neighbors import KNeighborsClassifier

    return Binary(_on_range(KNeighborsClassifier(1), low=0))


def weighted_svm(columns: int) -> Binary:
    """A Gaussian-kernel SVM in which each class has the same total weight."""
    from sklearn.svm import SVC

    return Binary(SVC(class_weight="balanced"))


def _on_range(estimator: Any, low: int) -> Any:
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MinMaxScaler

    return make_pipeline(MinMaxScaler((low, 1)), estimator)


def trained(binary: Binary, rows: Table, is_outlier: Ints, seed: int) -> Callable[[Table], Ints]:
    """Fit a seeded copy of the classifier, and return its `predict`."""
    from sklearn.exceptions import ConvergenceWarning

    model = seeded_copy(binary.estimator, seed)
    with warnings.catch_warnings():
        if binary.capped:
            warnings.simplefilter("ignore", ConvergenceWarning)
        return model.fit(rows, is_outlier).predict
