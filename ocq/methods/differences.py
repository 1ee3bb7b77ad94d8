"""The difference between two groups' shares.

Both groups' positives pass a cut at the same rate, whatever that rate is. So the gap between the
shares of their rows that pass has the sign of the difference, and the labelled positives only set
its scale. Overlap and drift are no matter of chance: each group's allowance for them is added in
full, unless both groups show the same.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from ocq.methods.adaptive.fading import bin_middles
from ocq.methods.counts import Counts
from ocq.methods.shares import Shares
from ocq.methods.significance import LEAST_P
from ocq.types import Flags, Floats, Ints

# Cuts, by the share of the positives that they keep. Few negatives pass the strict one, and few
# drifted positives fail the lenient one.
_STRICT, _LENIENT = 0.75, 0.97
# A few labelled positives can suggest an overlap where there is none: as a part of the share, up
# to about this number over the root of theirs.
_CHANCE_OVERLAP = 2.2
# They can also hide one, up to this many standard deviations of their own error. It then shows
# as lower scores in one group than in the other, which counts from this many deviations up.
_HIDDEN_DEVIATIONS = 2.0
_LOWER_SCORES = 0.6
# Groups whose scores lie closer than this many deviations have drifted alike.
_SAME_DRIFT = 2.0


@dataclass(frozen=True, eq=False)
class Differences:
    """For each pair of groups, the first one's share minus the second one's.

    There are two readings of each, on a first axis, and the limits cover both.
    """

    estimate: Floats
    least: Floats  # the range that overlap and drift leave open, before chance
    most: Floats
    deviation: Floats
    # What both shares have in common is a factor: its error, as a logarithm, and how far drift
    # may have shrunk it.
    scale_deviation: float
    stretch: Floats

    def limits(self, tail: float) -> tuple[Floats, Floats]:
        z = -ndtri(tail)
        factor = np.exp(z * self.scale_deviation)
        low, high = (
            np.where(end > 0, end * factor * self.stretch, end / factor).max(axis=0).clip(max=1)
            for end in (z * self.deviation - self.least, z * self.deviation + self.most)
        )
        return np.minimum(-low, self.estimate), np.maximum(high, self.estimate)

    def p_values(self) -> Floats:
        """Return the least error rate at which each two-sided interval excludes 0."""
        above, below = ((end / self.deviation).min(axis=0) for end in (self.least, -self.most))
        clear = np.where(self.estimate > 0, above, below)
        return (2 * ndtr(-clear)).clip(LEAST_P, 1)


@dataclass(frozen=True, eq=False)
class _Reading:
    """Each group's share as one cut shows it."""

    share: Floats
    variance: Floats  # from the group's own rows
    scale_variance: float  # relative, from the labelled positives


def differences(shares: Shares, a: Ints, b: Ints, alone: Flags) -> Differences:
    """Compare the groups `a` with the groups `b`. Those `alone` had a score of their own."""
    counts, estimate = shares.counts, shares.estimate
    one_score = ~(alone[a] | alone[b])
    strict = _read(shares, counts, _STRICT)
    gaps, variances = _gaps(
        [_Reading(estimate, strict.variance, strict.scale_variance), strict], a, b, one_score
    )
    ahead = np.array([_allowance(shares, strict, *pair, one_score) for pair in ((a, b), (b, a))])
    stretch = np.ones_like(gaps)

    if counts.drift and (same := _drifted_alike(shares, a, b)).any():
        # Negatives that overlap widen only the lenient gap, and unequal drift only the strict one.
        steady = [strict, _read(shares, counts.drift.smooth, _LENIENT)]
        gaps, variances = np.where(same, _gaps(steady, a, b, one_score), (gaps, variances))
        ahead[:, same] = 0
        shrunk = np.array(
            [(estimate + shares.drift) / (one.share + 1 / counts.n) for one in steady]
        )
        stretch[:, same] = np.maximum(shrunk[:, a], shrunk[:, b]).clip(min=1)[:, same]

    # Counts are whole numbers, which matters in small groups.
    half_row = 0.5 / counts.n
    too_high = half_row + counts.doubtful_positives + counts.unjudged * estimate
    too_low = half_row + counts.doubtful_negatives + counts.unjudged * (1 - estimate)
    return Differences(
        estimate=estimate[a] - estimate[b],
        least=gaps - ahead[0] - too_high[a] - too_low[b],
        most=gaps + ahead[1] + too_high[b] + too_low[a],
        deviation=np.sqrt(variances),
        scale_deviation=float(np.sqrt(strict.scale_variance)),
        stretch=stretch,
    )


def _read(shares: Shares, counts: Counts, keeping: float) -> _Reading:
    cut = counts.nearest_cut(keeping)
    kept, rows = counts.kept[cut] / (counts.m + 1), counts.n / counts.sample_effect
    # Added rows keep the variance from vanishing at a share of 0 or 1.
    passed = counts.passed[:, cut] / counts.sample_effect + 1
    share = (shares.estimate * rows + 1) / (rows + 2)
    # Drifted positives pass less often than the labelled ones.
    rate = np.minimum(kept, passed / ((share + shares.drift) * rows))
    return _Reading(
        counts.passed[:, cut] / counts.n / kept,
        passed * (1 - rate) / (kept * rows) ** 2 + counts.unseen * share * (1 - share) / rows,
        (1 - kept) / kept * counts.labelled_effect / counts.m,
    )


def _gaps(readings: list[_Reading], a: Ints, b: Ints, one_score: Flags) -> tuple[Floats, Floats]:
    """Return the gap and its variance, by reading and pair."""
    gaps, variances = [], []
    for one in readings:
        # Under different scores, the labelled positives err differently and nothing cancels.
        unshared = ~one_score * one.scale_variance * 2 * one.share[a] * one.share[b]
        gaps.append(one.share[a] - one.share[b])
        variances.append(one.variance[a] + one.variance[b] + unshared)
    return np.array(gaps), np.array(variances)


def _allowance(shares: Shares, strict: _Reading, a: Ints, b: Ints, one_score: Flags) -> Floats:
    """Return how far a may seem ahead of b through its own overlap, and through b's drift."""
    counts = shares.counts
    most = np.maximum(shares.estimate, strict.share) + 1e-12
    overlap, drift = shares.overlap / most, np.broadcast_to(shares.drift, most.shape)
    # An overlap that the labelled positives only suggest shows in both groups, and cancels.
    by_chance = _CHANCE_OVERLAP * np.sqrt(counts.labelled_effect / counts.m)
    common = np.minimum(np.minimum(overlap[a], overlap[b]), by_chance) * one_score
    hidden = _HIDDEN_DEVIATIONS * np.sqrt(strict.scale_variance)
    part = overlap[a] + np.where(_lower_scores(counts, a, b) > _LOWER_SCORES, hidden, -common)
    return most[a] * np.minimum(part, 1) + drift[b]


def _drifted_alike(shares: Shares, a: Ints, b: Ints) -> Flags:
    """Flag the pairs in which drift is seen, and has moved both groups' scores equally far."""
    drifted, lower = shares.flags["drifted"], _lower_scores(shares.counts, a, b)
    return (drifted[a] | drifted[b]) & (np.abs(lower) < _SAME_DRIFT)


def _lower_scores(counts: Counts, a: Ints, b: Ints) -> Floats:
    """Return by how many standard errors a's rows lie below b's, within the positives' range."""
    labelled = counts.labelled_bins()[1:] + 1e-9
    bins = counts.sample_bins()[:, 1:] / counts.sample_effect[:, None]
    rows = bins.sum(axis=1) + 1
    means = bins @ bin_middles(labelled) / rows
    return (means[b] - means[a]) / np.sqrt(1 / rows[a] + 1 / rows[b])
