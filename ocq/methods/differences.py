"""The difference between two groups' shares.

Both groups' rows pass one cut at the same rate per positive, whatever that rate is. So the gap
between their passing rates has the sign of the difference, and the labelled positives only set
its scale. Negatives that pass the cut are no matter of chance and do not cancel: each group's
allowance for them is added in full, but for what the shared labelled positives explain.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from ocq.methods.adaptive.fading import bin_middles
from ocq.methods.counts import Counts
from ocq.methods.shares import Shares
from ocq.methods.significance import LEAST_P
from ocq.types import Flags, Floats, Ints

# The share of the positives that the cut keeps. A lower cut has less noise and more negatives.
_KEPT = 0.75
# A few labelled positives can suggest an overlap where there is none: as a part of the share, up
# to about this number over theirs.
_CHANCE_OVERLAP = 8.0
# They can also hide one, up to this many standard deviations of their own error. It then shows
# as lower scores in one group than in the other, which counts from this many deviations up.
_HIDDEN_DEVIATIONS = 2.0
_LOWER_SCORES = 1.3


@dataclass(frozen=True, eq=False)
class Differences:
    """For each pair of groups, the first one's share minus the second one's."""

    estimate: Floats
    least: Floats  # the range that overlap and drift leave open, before chance
    most: Floats
    deviation: Floats
    scale_deviation: float  # of the logarithm of the factor that both shares have in common

    def limits(self, tail: float) -> tuple[Floats, Floats]:
        z = -ndtri(tail)
        low, high = self.least - z * self.deviation, self.most + z * self.deviation
        low = low * np.exp(-np.sign(low) * z * self.scale_deviation)
        high = high * np.exp(np.sign(high) * z * self.scale_deviation)
        return low.clip(min=-1), high.clip(max=1)

    def p_values(self) -> Floats:
        """Return the least error rate at which each two-sided interval excludes 0."""
        clear_of_zero = np.maximum(self.least, -self.most)
        return (2 * ndtr(-clear_of_zero / self.deviation)).clip(LEAST_P, 1)


def differences(shares: Shares, a: Ints, b: Ints, alone: Flags) -> Differences:
    """Compare the groups `a` with the groups `b`. Those `alone` had a score of their own."""
    counts, estimate = shares.counts, shares.estimate
    cut = int(np.abs(counts.kept / counts.m - _KEPT).argmin())
    kept = counts.kept[cut] / (counts.m + 1)
    at_cut = counts.passed[:, cut] / counts.n / kept
    scale_variance = (1 - kept) / kept * counts.labelled_effect / counts.m

    own = _own_variance(counts, cut, kept, estimate)
    # Under different scores, the labelled positives err differently and nothing cancels.
    one_score = ~(alone[a] | alone[b])
    unshared = ~one_score * scale_variance * 2 * at_cut[a] * at_cut[b]

    most = np.maximum(estimate, at_cut) + 1e-12
    overlap, lower = shares.overlap / most, _lower_scores(counts, a, b)
    # An overlap that the labelled positives only suggest shows in both groups, and cancels.
    by_chance = _CHANCE_OVERLAP * counts.labelled_effect / counts.m
    common = np.minimum(np.minimum(overlap[a], overlap[b]), by_chance) * one_score
    hidden = _HIDDEN_DEVIATIONS * np.sqrt(scale_variance)

    # Counts are whole numbers, which matters in small groups.
    half_row = 0.5 / counts.n
    too_high = half_row + counts.filled_as_positive + counts.unjudged * estimate
    too_low = half_row + shares.drift + counts.filled_as_negative + counts.unjudged * (1 - estimate)

    def allowance(first: Ints, second: Ints, lower: Floats) -> Floats:
        """Return by how much the first group may seem ahead for reasons other than chance."""
        part = overlap[first] + np.where(lower > _LOWER_SCORES, hidden, -common)
        return most[first] * np.minimum(part, 1) + too_high[first] + too_low[second]

    readings = np.array([estimate[a] - estimate[b], at_cut[a] - at_cut[b]])
    return Differences(
        estimate=readings[0],
        least=readings.min(axis=0) - allowance(a, b, lower),
        most=readings.max(axis=0) + allowance(b, a, -lower),
        deviation=np.sqrt(own[a] + own[b] + unshared),
        scale_deviation=float(np.sqrt(scale_variance)),
    )


def _lower_scores(counts: Counts, a: Ints, b: Ints) -> Floats:
    """Return by how many standard errors a's rows lie below b's, within the positives' range."""
    labelled = counts.labelled_bins()[1:]
    bins = counts.sample_bins()[:, 1:] / counts.sample_effect[:, None]
    rows = bins.sum(axis=1) + 1
    means = bins @ bin_middles(labelled) / rows
    return (means[b] - means[a]) / np.sqrt(1 / rows[a] + 1 / rows[b])


def _own_variance(counts: Counts, cut: int, kept: float, estimate: Floats) -> Floats:
    """Return the variance from which of a group's positives pass, and from its unseen rows."""
    rows = counts.n / counts.sample_effect
    # An added row of each kind keeps the variance from vanishing at a share of 0 or 1.
    passed = counts.passed[:, cut] / counts.sample_effect + 1
    share = (estimate * rows + 1) / (rows + 2)
    return passed * (1 - kept) / (kept * rows) ** 2 + counts.unseen * share * (1 - share) / rows
