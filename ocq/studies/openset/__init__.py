"""The open-set protocol: testing quantifiers on samples drawn from a labelled table."""

from ocq.studies.openset.comparison import compare
from ocq.studies.openset.evaluation import evaluate
from ocq.studies.openset.methods import on_scores, with_negatives
from ocq.studies.openset.summary import summarise
from ocq.studies.openset.sweeps import class_sweep, threshold_sweep

__all__ = [
    "class_sweep",
    "compare",
    "evaluate",
    "on_scores",
    "summarise",
    "threshold_sweep",
    "with_negatives",
]
