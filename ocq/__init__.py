"""Estimate one class's share of a mixed sample from examples of that class alone."""

from ocq import datasets
from ocq.methods.adaptive.method import adaptive
from ocq.methods.audit.sizing import AuditPlan
from ocq.methods.baselines import acc, bft, classify_and_count, hdy
from ocq.methods.histograms import percentile_edges, percentile_histogram
from ocq.methods.odin import odin
from ocq.methods.overflow import max_scale, overflow, overflow_limit
from ocq.methods.pat import pat
from ocq.methods.pat_odin import pat_odin
from ocq.plots.counting import plot_diagnosis
from ocq.plots.evaluation import (
    plot_diagonal,
    plot_differences,
    plot_error_by_classes,
    plot_error_by_share,
    plot_error_by_threshold,
)
from ocq.plots.imbalance import plot_imbalance
from ocq.plots.kinds import plot_kinds
from ocq.plots.methods import plot_bins, plot_overflow, plot_threshold
from ocq.plots.season import plot_chart, plot_glm
from ocq.plots.sensitivity import plot_sensitivity
from ocq.plots.shares import plot_share
from ocq.plots.trend import plot_trend
from ocq.results import Estimate, tidy
from ocq.scorers.autoassociator import autoassociator
from ocq.scorers.detectors import as_scorer
from ocq.scorers.mahalanobis import mahalanobis
from ocq.scorers.neighbours import neighbours
from ocq.scorers.one_class_svm import one_class_svm
from ocq.scorers.pden import pden
from ocq.scoring.reference import Reference
from ocq.stats import Lowess, PairedTTest, lowess, paired_t_test
from ocq.studies.imbalance import (
    DEFAULT_CLASSIFIERS,
    Crossover,
    Deterioration,
    OneClass,
    OneClassClassifier,
    crossover,
    deterioration_ratio,
    gmean,
    imbalance_sweep,
    one_class_classifier,
)
from ocq.studies.openset import (
    class_sweep,
    compare,
    evaluate,
    on_scores,
    summarise,
    threshold_sweep,
    with_negatives,
)
from ocq.verbs.audit import audit
from ocq.verbs.audit_rows import audit_rows
from ocq.verbs.augment import augment
from ocq.verbs.diagnose import Diagnosis, diagnose
from ocq.verbs.fit import fit
from ocq.verbs.kinds import kinds
from ocq.verbs.plan import Plan, plan
from ocq.verbs.quantify import quantify
from ocq.verbs.refit import refit
from ocq.verbs.report import report
from ocq.verbs.share_chart import share_chart
from ocq.verbs.share_difference import share_difference
from ocq.verbs.share_glm import ShareGLM, share_glm
from ocq.verbs.share_test import ShareTest, share_test
from ocq.version import __version__ as __version__

__all__ = [
    "DEFAULT_CLASSIFIERS",
    "AuditPlan",
    "Crossover",
    "Deterioration",
    "Diagnosis",
    "Estimate",
    "Lowess",
    "OneClass",
    "OneClassClassifier",
    "PairedTTest",
    "Plan",
    "Reference",
    "ShareGLM",
    "ShareTest",
    "acc",
    "adaptive",
    "as_scorer",
    "audit",
    "audit_rows",
    "augment",
    "autoassociator",
    "bft",
    "class_sweep",
    "classify_and_count",
    "compare",
    "crossover",
    "datasets",
    "deterioration_ratio",
    "diagnose",
    "evaluate",
    "fit",
    "gmean",
    "hdy",
    "imbalance_sweep",
    "kinds",
    "lowess",
    "mahalanobis",
    "max_scale",
    "neighbours",
    "odin",
    "on_scores",
    "one_class_classifier",
    "one_class_svm",
    "overflow",
    "overflow_limit",
    "paired_t_test",
    "pat",
    "pat_odin",
    "pden",
    "percentile_edges",
    "percentile_histogram",
    "plan",
    "plot_bins",
    "plot_chart",
    "plot_diagnosis",
    "plot_diagonal",
    "plot_differences",
    "plot_error_by_classes",
    "plot_error_by_share",
    "plot_error_by_threshold",
    "plot_glm",
    "plot_imbalance",
    "plot_kinds",
    "plot_overflow",
    "plot_sensitivity",
    "plot_share",
    "plot_threshold",
    "plot_trend",
    "quantify",
    "refit",
    "report",
    "share_chart",
    "share_difference",
    "share_glm",
    "share_test",
    "summarise",
    "threshold_sweep",
    "tidy",
    "with_negatives",
]
