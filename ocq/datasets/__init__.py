"""The papers' data sets, and simulators."""

from ocq.datasets.loading import load
from ocq.datasets.published import catalogue
from ocq.datasets.simulated import simulate_bimodal, simulate_unimodal
from ocq.datasets.trap import simulate_trap

__all__ = ["catalogue", "load", "simulate_bimodal", "simulate_trap", "simulate_unimodal"]
