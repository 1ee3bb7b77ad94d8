"""The reading that allows for drift, and how far to prefer it.

Sample rows that differ a little from the labelled positives are either overlapping negatives or
drifted positives. Overlapping negatives lie on the way to the clear ones, so the steady scores rank
them as low as the learnt score does. Drifted positives lie in other directions, so the steady
scores win them back. That gain is the evidence of drift.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import ndtri

from ocq.methods.counts import CHECK_CUTS, Counts
from ocq.methods.limits import Tail, most_positives
from ocq.methods.shares import Margins, Shares, bounded
from ocq.types import Floats

# Positions in CHECK_CUTS, named by the percentage of labelled positives that they cut off.
_AT = {round(100 * cut): at for at, cut in enumerate(CHECK_CUTS)}
JUDGED_PART = (0.25, 0.7)  # few negatives get this far
_JUDGED = slice(CHECK_CUTS.index(JUDGED_PART[0]), CHECK_CUTS.index(JUDGED_PART[1]) + 1)

# The broad score steadies the gain, but alone it would take negatives on all sides for drift.
_BROAD_PART = 0.15
# Of the negatives that the near score only just rejects, about this many more slip past it.
_SLIPPING = 0.04
# No score is perfect, so even in huge tables a gain of a few percent of the share is noise.
_LEAST_NOISE = 0.02

# Gains, in units of noise. Without drift they have a standard deviation of about a half.
_SUSPECTED = 0.5  # the upper limit starts to rise
_WEIGHED = (0.6, 1.5)  # the estimate moves over to the drift reading
_PLAIN = (1.5, 2.5)  # drift explains the falling curve, so the lower limit stops allowing for it
_APART = 1.5  # a group this far short of the whole sample's gain is judged on its own
_GAIN_DEVIATION = 0.5

# Overlapping negatives fade: at most about this many pass the 10% cut for each one that fell
# between the 1% and 10% cuts. A greater fall may be drift, in the very direction of the negatives.
_FADING = 0.25
_WIDENING = 10  # the upper limit rises this many times as fast as the evidence
# For every five drifted positives that are won back, one may have moved too far.
_TOO_FAR = 0.2

SEE_DIAGNOSE = " See ocq.diagnose."
NARROWING = (
    "To narrow it, name the condition that changed with ocq.fit(given=), check some rows by eye "
    "with ocq.audit_rows, or pass drift=False if the labelled positives are a random draw of the "
    f"sample's.{SEE_DIAGNOSE}"
)
_DRIFTED = (
    "The positives seem to have drifted from the labelled ones, so the estimate counts rows that "
    "differ only a little as positives. If those are negatives instead, the share is {otherwise}. "
    f"The interval covers both readings. {NARROWING}"
)
_OVERLAPPING = (
    "The estimate does not level off, because some rows differ only a little from the labelled "
    "positives. It counts them as negatives that overlap the positives, but they may be positives "
    f"that have drifted. The interval allows for both readings. {NARROWING}"
)
_NONE_FOUND = (
    "Hardly any row resembles the labelled positives. Either there are none, or they have changed "
    "beyond recognition, for instance by a change of units. No interval allows for that, so look "
    "at some rows."
)


@dataclass(frozen=True, eq=False)
class _Evidence:
    """For each group, what speaks for drift."""

    noise: Floats  # the standard error of a share
    gain: Floats  # in units of noise
    fall: Floats  # of the learnt curve, beyond what fading negatives explain; in the same units
    weight: Floats  # of the drift reading, from 0 to 1
    between: Floats  # how far that reading lies above the other


def allow_for_drift(shares: Shares) -> Shares:
    """Return the shares with drift allowed for, given those that assume none."""
    counts = shares.counts
    evidence = _weigh(counts, shares.estimate)
    estimate = bounded(counts, shares.estimate + evidence.weight * evidence.between)
    drifted = (evidence.weight > 0.5) & (evidence.between > 0)
    none_found = estimate * counts.n < np.minimum(2, 0.05 * counts.n)
    doubtful = ~shares.flags["levels_off"] | (evidence.weight * evidence.between > evidence.noise)

    otherwise = f"{shares.estimate[0]:.3f}" if len(estimate) == 1 else "lower"
    remarks = {
        _DRIFTED.format(otherwise=otherwise): drifted,
        _OVERLAPPING: doubtful & ~drifted,
        _NONE_FOUND: none_found & ~doubtful,
    }
    room = np.minimum(_room(evidence, 0.025), (1 + _TOO_FAR) * evidence.between)
    return replace(
        shares,
        estimate=estimate,
        margins=partial(_margins, shares.margins, counts, evidence),
        flags={"levels_off": ~(doubtful | drifted | none_found), "drifted": drifted},
        notes=tuple(remark for remark, groups in remarks.items() if groups.any()),
        overlap=shares.overlap * (1 - _ramp(evidence.gain, _PLAIN)) + estimate - shares.estimate,
        drift=(shares.estimate + room - estimate).clip(min=0),
    )


def _weigh(counts: Counts, without: Floats) -> _Evidence:
    learnt, fixed, near, broad = (
        _curve(counts.checks[name]) for name in ("learnt", "fixed", "near", "broad")
    )
    gain = (near + _BROAD_PART * (broad - near) - learnt)[:, _JUDGED].mean(axis=1)
    gain -= _SLIPPING * (near[:, _AT[1]] - near[:, _AT[10]]).clip(min=0)
    share, rows = near[:, _AT[25]].clip(max=1), counts.n / counts.sample_effect
    noise = _noise(counts, share, rows)

    # A small group cannot show drift by itself, and so follows the whole sample unless it objects.
    whole_gain, whole_share = (np.average(x, weights=counts.n) for x in (gain, share))
    whole_rows = counts.n.sum() ** 2 / (counts.n * counts.sample_effect).sum()
    whole = whole_gain / _noise(counts, whole_share, whole_rows)
    follows = gain > whole_gain * share / (whole_share + 1e-12) - _APART * noise
    weight = _ramp(np.maximum(gain / noise, whole * follows), _WEIGHED)

    # So low a cut lets in negatives too, so believe at most twice what a higher cut shows.
    shown = np.minimum(near, fixed)[:, _AT[10]]
    reading = np.minimum(broad[:, _AT[3]].clip(max=1), 2 * shown - without)
    fall = learnt[:, _AT[10]] - without - _FADING * (learnt[:, _AT[1]] - learnt[:, _AT[10]])
    return _Evidence(noise, gain / noise, fall / noise, weight, (reading - without).clip(min=0))


def _curve(counts: Counts) -> Floats:
    """Return PAT's estimate for each group and cut, without the cap."""
    return counts.passed / counts.n[:, None] * (counts.m + 1) / counts.kept


def _noise(counts: Counts, share: Floats, rows: Floats) -> Floats:
    of_labelled = counts.labelled_effect / counts.m + _LEAST_NOISE**2
    return np.sqrt((share + 1 / rows) / rows + share**2 * of_labelled)


def _ramp(values: Floats, ends: tuple[float, float]) -> Floats:
    return np.interp(values, ends, (0, 1))


def _room(evidence: _Evidence, tail: Tail) -> Floats:
    """Return how far the upper limit may rise. A stricter limit needs less evidence to do so."""
    bar = _SUSPECTED + _GAIN_DEVIATION * (ndtri(tail) - ndtri(0.025))
    signs = np.maximum(evidence.gain, evidence.fall)
    return np.maximum(_WIDENING * evidence.noise * (signs - bar).clip(min=0), evidence.weight)


def _margins(
    without: Margins, counts: Counts, evidence: _Evidence, tail: Tail
) -> tuple[Floats, Floats, Floats]:
    centre, low, high = without(tail)
    ceiling = most_positives(counts.checks["broad"], _AT[3], tail) / counts.n
    ceiling += _TOO_FAR * evidence.between
    high = high + np.minimum(ceiling - high, _room(evidence, tail)).clip(min=0)
    by_chance = centre + ndtri(tail) / 2 * _noise(counts, centre, counts.n / counts.sample_effect)
    low = low + _ramp(evidence.gain, _PLAIN) * (by_chance - low).clip(min=0)
    return centre + evidence.weight * evidence.between, low, high
