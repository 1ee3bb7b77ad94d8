"""The lenient reading, which allows for drift, and how far to prefer it to the sharp one.

Sample rows that differ a little from the labelled positives are either overlapping negatives or
drifted positives. Drift is believed when the smooth score wins rows back, still rejects many
others, and finds few in the valley between.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import expit, ndtri

from ocq.methods.adaptive.remarks import drift_remarks
from ocq.methods.adaptive.shift import shift_limits, shifted_share
from ocq.methods.counts import DRIFT_CUTS, LENIENT, Counts, DriftCounts
from ocq.methods.limits import Tail, most_positives
from ocq.methods.shares import Margins, Shares, bounded
from ocq.scoring.learnt.constants import MOST_LABELLED, MOST_SAMPLE
from ocq.types import Floats

# The drift that the default allows for, in the positives' standard deviations a column.
REACH = 1.5
USUAL_TAIL = 0.025
# No score is perfect, so even in huge tables this part of the share counts as noise.
_LEAST_NOISE = 0.02
_NOTABLE = 1.5  # standard errors; readings closer than this are not worth telling apart
# The positives' shift is judged above the cuts that keep these shares of them: drift shows best at
# the first, and negatives hardly reach the second. It may be this many standard errors greater.
KEEPING = (0.97, 0.75)
SHIFT_ERRORS = 1.5
# A class counts as found with this many rows above the labelled median, or this share of the rows.
_FOUND_ROWS, _FOUND_SHARE = 2.5, 0.025
WIDE = 0.02  # an allowance on a share that a reader will wonder about


@dataclass(frozen=True)
class Rule:
    """The fitted constants, which book/benchmarks/drift_rule.py gives."""

    # The log odds of drift are these four times their signs, less the bar.
    won: float = 9.33
    beyond: float = 5.98
    valley: float = -7.49
    size: float = 5.79
    bar: float = 32.61
    # The upper limit takes this part of those log odds, and then this much more.
    caution: float = 1.52
    benefit: float = 2.01
    # For each positive that is won back, this many may have moved too far for that.
    too_far: float = 0.25


RULE = Rule()


@dataclass(frozen=True, eq=False)
class Signs:
    """Each group's two readings, and what speaks for the lenient one."""

    sharp: Floats
    lenient: Floats
    noise: Floats  # the standard error of a share
    won: Floats  # the smooth score's reading at its strict cut over the sharp one, in that noise
    beyond: Floats  # the rows that the smooth score rejects, as a logarithm
    valley: Floats  # the rows between those and the positives, in that noise
    size: Floats  # of the tables; small ones give a poor score, which seems to win rows back

    def log_odds(self, rule: Rule) -> Floats:
        for_drift = rule.won * self.won + rule.beyond * self.beyond + rule.size * self.size
        return for_drift + rule.valley * self.valley - rule.bar


def read_signs(counts: Counts, sharp: Shares) -> Signs:
    smooth = _of(counts).smooth
    curve = (smooth.passed / smooth.n[:, None] * (smooth.m + 1) / smooth.kept).T
    strict, lenient = bounded(counts, curve[[-1, LENIENT]])
    lenient, rows = np.maximum(lenient, sharp.estimate), counts.n / counts.sample_effect
    of_labelled = counts.labelled_effect / counts.m + _LEAST_NOISE**2
    noise = np.sqrt((lenient + 1 / rows) / rows + lenient**2 * of_labelled)
    return Signs(
        sharp=sharp.estimate,
        lenient=lenient,
        noise=noise,
        won=np.arcsinh((strict - sharp.estimate) / noise),
        beyond=np.log(1 - lenient + DRIFT_CUTS[LENIENT]),
        valley=np.arcsinh((curve[:LENIENT].mean(axis=0) - curve[LENIENT]) / noise),
        size=-np.log(1 / min(counts.m, MOST_LABELLED) + 1 / np.minimum(counts.n, MOST_SAMPLE)),
    )


def allow_for_drift(
    counts: Counts, without_drift: Callable[[Counts], Shares], stated: bool
) -> Shares:
    """Return the shares with drift allowed for, given the estimator that assumes none."""
    sharp = without_drift(counts)
    signs, whole = read_signs(counts, sharp), counts
    log_odds, expected = signs.log_odds(RULE), np.full(1, np.inf)
    if len(counts.n) > 1 and not counts.separate:
        # A group may be too small to show drift, so it takes at least the whole sample's odds.
        whole = counts.as_one_group()
        overall = read_signs(whole, without_drift(whole))
        log_odds, gain = (
            np.maximum(log_odds, overall.log_odds(RULE)),
            overall.lenient - overall.sharp,
        )
        if overall.log_odds(RULE) > 0 and gain > _NOTABLE * overall.noise:
            expected = gain * signs.lenient / overall.lenient
    added = expit(log_odds) * (signs.lenient - signs.sharp)
    upper = (
        partial(_stated_limit, counts)
        if stated
        else partial(_upper_limit, counts, whole, signs, log_odds)
    )
    estimate = signs.sharp + added
    plain_high = sharp.margins(USUAL_TAIL)[2].clip(max=1)
    raised = upper(plain_high, USUAL_TAIL).clip(max=1) - np.maximum(plain_high, estimate)
    notable = _NOTABLE * signs.noise
    drifted = (log_odds > 0) & (added > np.minimum(notable, expected - notable))
    unsure = drifted | (added + raised.clip(min=0) * (not stated) > notable)
    level = sharp.flags["levels_off"] & ~unsure
    none = np.broadcast_to(_found(whole) < 0.5, len(estimate))
    wide = ~level & (sharp.overlap + added + raised > WIDE)
    return replace(
        sharp,
        estimate=estimate,
        margins=partial(_margins, sharp.margins, upper, added),
        flags={"levels_off": level & ~none, "drifted": drifted},
        remarks=drift_remarks(signs.sharp, plain_high, drifted, wide, raised > WIDE, none),
        overlap=sharp.overlap + added,
        drift=raised.clip(min=0),
    )


def with_shift_of_others(classes: Sequence[Counts]) -> list[Counts]:
    """Let each class know how far the best found of them can have shifted."""
    if len(classes) == 1 or not any(one.drift for one in classes):
        return list(classes)
    least = min(
        shift_limits(one.as_one_group(), KEEPING[0], SHIFT_ERRORS)[1].item() for one in classes
    )
    return [
        replace(one, drift=one.drift and replace(one.drift, shift_elsewhere=least))
        for one in classes
    ]


def reach_limit(reach: Counts, tail: Tail) -> Floats:
    """Return the upper limit that holds for any drift within the reach, whatever the negatives."""
    cuts = [DRIFT_CUTS.index(cut) for cut in (0, 0.03, 0.25)]
    return np.min([most_positives(reach, cut, tail / len(cuts)) for cut in cuts], axis=0) / reach.n


def _of(counts: Counts) -> DriftCounts:
    assert counts.drift
    return counts.drift


def _found(counts: Counts) -> Floats:
    """Return how clearly positives are found, from 0 to 1. Another class will do in their place."""
    deep = counts.passed[:, counts.nearest_cut(0.5)]
    own = (deep / np.minimum(_FOUND_ROWS, _FOUND_SHARE * counts.n)).clip(max=1)
    return np.maximum(own, _of(counts).shift_elsewhere < REACH)


def _stated_limit(counts: Counts, _: Floats, tail: Tail) -> Floats:
    return reach_limit(_of(counts).reach, tail)


def _upper_limit(
    counts: Counts, whole: Counts, signs: Signs, log_odds: Floats, sharp: Floats, tail: Tail
) -> Floats:
    """Raise the sharp limit for drift that the smooth score sees, or that a shift would hide."""
    # A stricter limit needs fewer signs.
    log_odds = log_odds + ndtri(USUAL_TAIL) - ndtri(tail)
    seen = lenient_limit(RULE, signs, log_odds, sharp, smooth_limit(counts, tail))
    return np.maximum(seen, shift_limit(counts, whole, tail))


def smooth_limit(counts: Counts, tail: Tail) -> Floats:
    return np.minimum(*(most_positives(_of(counts).smooth, cut, tail) for cut in (0, 1))) / counts.n


def shift_limit(counts: Counts, whole: Counts, tail: Tail) -> Floats:
    """Return the most positives that a shift within the reach could hide."""
    errors = SHIFT_ERRORS * ndtri(tail) / ndtri(USUAL_TAIL)
    limits = [reach_limit(_of(counts).reach, tail).clip(max=1)]
    for keeping in KEEPING:
        # Positives found in other groups or classes vouch for a group that has none.
        elsewhere = np.minimum(shift_limits(whole, keeping, errors)[1], _of(counts).shift_elsewhere)
        least, most = shift_limits(counts, keeping, errors)
        limits.append(
            shifted_share(counts, keeping, np.minimum(np.maximum(elsewhere, least), most))
        )
    return limits[0] + _found(whole) * (np.min(limits, axis=0) - limits[0])


def lenient_limit(
    rule: Rule, signs: Signs, log_odds: Floats, sharp: Floats, smooth: Floats
) -> Floats:
    """Move the sharp upper limit towards the smooth score's."""
    ceiling = np.minimum(smooth + rule.too_far * (signs.lenient - signs.sharp), 1)
    return sharp + expit(rule.caution * log_odds + rule.benefit) * (ceiling - sharp).clip(min=0)


def _margins(
    sharp: Margins, upper: Callable[[Floats, Tail], Floats], added: Floats, tail: Tail
) -> tuple[Floats, Floats, Floats]:
    centre, low, high = sharp(tail)
    return centre + added, low, upper(high, tail)
