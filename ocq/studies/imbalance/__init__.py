"""One-class or binary? How each kind of classifier fares as the outliers grow rare."""

from ocq.studies.imbalance.accuracy import gmean
from ocq.studies.imbalance.lineup import DEFAULT_CLASSIFIERS
from ocq.studies.imbalance.one_class import OneClass, OneClassClassifier, one_class_classifier
from ocq.studies.imbalance.rules import crossover, deterioration_ratio
from ocq.studies.imbalance.sweep import imbalance_sweep
from ocq.studies.imbalance.turning_points import Crossover, Deterioration

__all__ = [
    "DEFAULT_CLASSIFIERS",
    "Crossover",
    "Deterioration",
    "OneClass",
    "OneClassClassifier",
    "crossover",
    "deterioration_ratio",
    "gmean",
    "imbalance_sweep",
    "one_class_classifier",
]
