"""From what a user lists as classifiers to named one-class and binary entries."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from ocq.checks import check_choice
from ocq.scorers.autoassociator import autoassociator
from ocq.scorers.detectors import as_scorer
from ocq.scorers.pden import pden
from ocq.scorers.probes import name_of
from ocq.studies.imbalance import binary
from ocq.studies.imbalance.binary import Binary
from ocq.studies.imbalance.one_class import OneClass

Entry: TypeAlias = OneClass | Binary


def _tuned_autoassociator(columns: int) -> OneClass:
    sizes = np.geomspace(1, max(columns, 4), 4).round().astype(int).tolist()
    return OneClass([partial(autoassociator, hidden=size) for size in sizes], use_outliers=True)


# Each is built for the table's number of columns.
_BUILT_IN: dict[str, Callable[[int], Entry]] = {
    "autoassociator": _tuned_autoassociator,
    "PDEN": lambda columns: OneClass(pden),
    "MLP": binary.mlp,
    "decision tree": binary.decision_tree,
    "SVM": binary.svm,
    "nearest neighbour": binary.nearest_neighbour,
    "weighted SVM": binary.weighted_svm,
}
DEFAULT_CLASSIFIERS = tuple(_BUILT_IN)


def line_up(classifiers: Any, columns: int, raw: bool) -> dict[str, Entry]:
    if isinstance(classifiers, Mapping):
        named = list(classifiers.items())
    else:
        listed = classifiers if isinstance(classifiers, list | tuple) else [classifiers]
        named = [(_name(each), each) for each in listed]
    entries = {str(name): _entry(name, each, columns, raw) for name, each in named}
    if not entries:
        raise ValueError("classifiers is empty. List at least one, or leave it out.")
    if len(entries) < len(named):
        raise ValueError(
            f"classifiers repeats a name in {[name for name, _ in named]}. "
            "Pass a dict, with a name for each."
        )
    return entries


def _name(classifier: Any) -> str:
    if isinstance(classifier, str):
        return classifier
    if isinstance(classifier, OneClass):
        return _name(classifier.scorers[0])
    return name_of(classifier)


def _entry(name: str, classifier: Any, columns: int, raw: bool) -> Entry:
    from sklearn.base import BaseEstimator, is_classifier, is_regressor

    if isinstance(classifier, str):
        return _BUILT_IN[check_choice("A name in classifiers", classifier, _BUILT_IN)](columns)
    if isinstance(classifier, OneClass):
        return classifier
    if isinstance(classifier, BaseEstimator) and not is_regressor(classifier):
        if is_classifier(classifier):
            return Binary(classifier, raw=raw)
        return OneClass(as_scorer(classifier))
    if callable(classifier) and not isinstance(classifier, type):
        return OneClass(classifier)
    raise TypeError(
        f"classifiers holds {name!r}, which is no classifier. Pass a name, a scorer, or an "
        "instance of a scikit-learn classifier, such as LogisticRegression()."
    )
