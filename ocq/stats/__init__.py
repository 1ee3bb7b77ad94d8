"""Classical statistics that give R's results."""

from ocq.stats.smoothing import Lowess, lowess
from ocq.stats.t_test import PairedTTest, paired_t_test

__all__ = ["Lowess", "PairedTTest", "lowess", "paired_t_test"]
