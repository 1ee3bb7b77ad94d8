"""Limits on the number of positives in a sample, from the number of rows that pass a cut.

If `kept` of m labelled positives pass the cut, a new positive passes with a chance that is
Beta(kept, m + 1 - kept). The positives that failed before `passed` of them got through are then
beta-negative-binomial. Its quantiles come from the beta-prime law with the same mean, variance
and tail, which has a closed form at any size.

`tail` is the chance that a limit may err: one for all groups, or one for each.
"""

from typing import TypeAlias

import numpy as np
from scipy.special import betaincinv

from ocq.methods.counts import Counts
from ocq.types import Floats

Tail: TypeAlias = float | Floats
USUAL_TAIL = (1 - 0.95) / 2


def most_positives(counts: Counts, cut: int, tail: Tail) -> Floats:
    """Return the upper limit. Negatives only add to the count, so it holds whatever they are."""
    passed, effect, kept, lost = _at_cut(counts, cut)
    failed = _failures(passed / effect + 1.0, kept, lost + 1, 1 - tail)
    # Rounded up, because the smooth law is too light-tailed where counts are small.
    return passed + np.floor(effect * (failed + 0.8))


def fewest_positives(counts: Counts, cut: int, tail: Tail) -> Floats:
    """Return the lower limit, which holds if no negative passes the cut."""
    passed, effect, kept, lost = _at_cut(counts, cut)
    # The small terms keep the shape positive when nothing passed or nothing was lost.
    failed = _failures(passed / effect + 1e-9, kept + 1, lost + 1e-9, tail)
    return passed + np.floor(effect * np.maximum(failed - 0.5, 0.0))


def one_cut_limits(counts: Counts, cut: int, tail: Tail) -> tuple[Floats, Floats, Floats]:
    """Return the share that one cut implies, and its two limits, none of them capped at 1."""
    share = counts.passed[:, cut] * counts.m / (counts.kept[cut] * counts.n)
    low, high = fewest_positives(counts, cut, tail), most_positives(counts, cut, tail)
    return share, low / counts.n, high / counts.n


def widen(
    counts: Counts, centre: Floats, low: Floats, high: Floats, tail: Tail
) -> tuple[Floats, Floats]:
    """Add the noise of drawing rows, where the share sought is that of more rows than were seen.

    The Clopper-Pearson margins of the draw join the others in quadrature.
    """
    if not np.count_nonzero(counts.unseen):
        return low, high
    centre, low = np.minimum(centre, 1), np.minimum(low, 1)
    draws = counts.n / counts.sample_effect / np.maximum(counts.unseen, 1)
    part = np.minimum(counts.unseen, 1)
    hits = centre * draws
    below = centre - betaincinv(hits + 1e-9, draws - hits + 1, tail)
    above = betaincinv(hits + 1, draws - hits + 1e-9, 1 - tail) - centre
    return (
        centre - np.sqrt((centre - low) ** 2 + part * below**2),
        centre + np.sqrt((high - centre) ** 2 + part * above**2),
    )


def _at_cut(counts: Counts, cut: int) -> tuple[Floats, Floats, float, float]:
    """Return the rows passed and their design effect, then the independent rows kept and lost."""
    kept, effect = counts.kept.item(cut), counts.labelled_effect
    return counts.passed[:, cut], counts.sample_effect, kept / effect, (counts.m - kept) / effect


def _failures(passed: Floats, kept: float, lost: float, level: Tail) -> Floats:
    scale = passed + (lost + kept - 1)
    fraction = betaincinv(passed * lost / scale, kept, level)
    return scale * fraction / (1 + 1e-15 - fraction)
