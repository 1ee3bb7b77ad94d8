"""Estimate one class's share of a mixed sample from examples of that class alone."""

from ocq.counting.quantify import quantify
from ocq.counting.reference import Reference, fit
from ocq.quantifiers.histograms import percentile_edges, percentile_histogram
from ocq.quantifiers.odin import odin
from ocq.quantifiers.overflow import max_scale, overflow, overflow_limit
from ocq.quantifiers.pat import pat
from ocq.quantifiers.pat_odin import pat_odin
from ocq.results import Estimate, tidy
from ocq.scorers.detectors import as_scorer
from ocq.scorers.mahalanobis import mahalanobis
from ocq.scorers.neighbours import neighbours
from ocq.scorers.one_class_svm import one_class_svm
from ocq.stats import *
from ocq import datasets
from ocq.scorers.pden import pden
from ocq.scorers.autoassociator import autoassociator
from ocq.studies.imbalance import *
from ocq.plots.imbalance import *
from ocq.studies.openset import *
from ocq.plots.evaluation import *
from ocq.quantifiers.adaptive import adaptive
from ocq.counting.augment import augment
from ocq.counting.diagnose import Diagnosis, diagnose
from ocq.counting.share_test import ShareTest, share_test
from ocq.plots.counting import plot_diagnosis, plot_share
from ocq.plots.methods import plot_bins, plot_overflow, plot_threshold
from ocq.quantifiers.baselines import *
