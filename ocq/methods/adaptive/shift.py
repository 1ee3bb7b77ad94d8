"""How far the positives may have moved, all alike, to judge by those that are still found.

Positives that have moved by d on the labelled rows' normal scale crowd the low end of the learnt
score. So the mean place of the rows that pass its lenient cut bounds d, and with it the share of
the positives that fail that cut. Where hardly any row passes, nothing bounds either.
"""

import numpy as np
from scipy.special import ndtr, ndtri

from ocq.methods.counts import Counts, bins_from_passing
from ocq.types import Floats

SHIFTS = np.arange(0, 8, 0.1)
# Made-up rows just above the cut, so that one or two stray negatives do not count as found.
SCEPTICISM = 1.0
# A learnt score is not straight, and shows a shift as less than it is by up to this factor.
STRETCH = 1.25


def shift_limits(
    counts: Counts, keeping: float, deviations: Floats | float
) -> tuple[Floats, Floats]:
    """Return each group's least and greatest shift, at this many standard errors."""
    cut = counts.nearest_cut(keeping)
    kept = counts.kept[cut:] / (counts.m + 1)
    places = ndtri(1 - kept + bins_from_passing(kept, 1)[1:] / 2)
    passing = ndtr(ndtri(kept) - SHIFTS[:, None])
    expected = -np.diff(passing, append=0) / passing[:, :1]
    means = expected @ places
    spreads = np.sqrt((expected @ places**2 - means**2).clip(min=0))

    bins = counts.sample_bins()[:, cut + 1 :] / counts.sample_effect[:, None]
    found = bins.sum(axis=1) + 1e-9
    error = deviations * np.sqrt(1 / (found + SCEPTICISM) + counts.labelled_effect / counts.m)
    seen = bins @ places / found
    doubted = (bins @ places + SCEPTICISM * places[0]) / (found + SCEPTICISM)
    least = np.interp(-seen - error, -means, SHIFTS) * (found > 1e-6)
    return least, _crossing(means + error[:, None] * spreads - doubted[:, None])


def _crossing(room: Floats) -> Floats:
    """Return the last shift at which each row is positive, between the grid's points."""
    steps = room[:, :-1].clip(min=0) / (room[:, :-1].clip(min=0) - room[:, 1:].clip(max=0) + 1e-300)
    return steps @ np.diff(SHIFTS)


def shifted_share(counts: Counts, keeping: float, shift: Floats) -> Floats:
    """Return the share that the lenient cut implies, if the positives have shifted this far."""
    cut = counts.nearest_cut(keeping)
    passing = ndtr(ndtri(counts.kept[cut] / (counts.m + 1)) - STRETCH * shift)
    return np.maximum(counts.passed[:, cut], 1) / counts.n / passing
