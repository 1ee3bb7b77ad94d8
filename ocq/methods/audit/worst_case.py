"""The heaviest tails that a count of picked rows can have, wherever those rows lie.

The number of picks that land in any set of rows is a sum of independent trials with unequal
chances. Given their number and their mean, a tail is heaviest when some trials are certain and the
others alike (Hoeffding's theorem), and beyond one count from the mean, when all are alike.
"""

import numpy as np
from scipy.special import bdtr

from ocq.types import Floats, Ints

# With more variance than this, one count hardly matters, and 1 will do as a bound beside the mean.
_FINE_VARIANCE = 8


def at_most(counts: Ints, mean: Floats, trials: Ints) -> Floats:
    """Return the greatest chance of no more than each count. Each row has its mean and trials."""
    beside = np.ceil(mean - 1e-9).astype(int) - 1
    chance_beside = np.ones(len(mean))
    fine = (beside >= 0) & (mean * (1 - mean / trials.clip(min=1)) < _FINE_VARIANCE)
    if fine.any():
        certain = np.minimum(np.arange(beside[fine].max() + 1), beside[fine, None])
        others = (values[fine, None] - certain for values in (beside, mean, trials))
        chance_beside[fine] = _binomial(*others).max(axis=1)
    return np.select(
        [counts < 0, counts > beside[:, None], counts == beside[:, None]],
        [0.0, 1.0, chance_beside[:, None]],
        _binomial(counts, mean[:, None], trials[:, None]),
    )


def at_least(counts: Ints, mean: Floats, trials: Ints) -> Floats:
    """Return the greatest chance of each count or more."""
    return at_most(trials[:, None] - counts, trials - mean, trials)


def _binomial(counts: Ints, mean: Floats, trials: Ints) -> Floats:
    return bdtr(counts.clip(0, trials), trials, (mean / trials.clip(min=1)).clip(0, 1))
