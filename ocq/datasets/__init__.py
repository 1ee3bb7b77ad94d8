"""The papers' data sets."""

from ocq.datasets.loading import load
from ocq.datasets.published import catalogue

__all__ = ["catalogue", "load"]
