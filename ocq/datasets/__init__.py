"""The papers' data sets, real and simulated."""

from ocq.datasets.loading import load
from ocq.datasets.published import catalogue
from ocq.datasets.simulated import simulate_bimodal, simulate_unimodal

__all__ = ["catalogue", "load", "simulate_bimodal", "simulate_unimodal"]
