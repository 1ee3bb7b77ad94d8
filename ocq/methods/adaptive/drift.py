"""The reading that allows for drift, and how far to prefer it.

Sample rows that differ a little from the labelled positives are either overlapping negatives or
drifted positives. Overlapping negatives lie on the way to the clear ones: the steady scores reject
them about as well as the learnt score does, and they fill the valley between the two classes.
Drifted positives lie in other directions: the steady scores win them back, and the valley is empty.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import ndtri

from ocq.methods.counts import CHECK_CUTS, Counts
from ocq.methods.limits import Tail, most_positives
from ocq.methods.shares import Margins, Shares, bounded
from ocq.types import Flags, Floats

# Positions in CHECK_CUTS, named by the percentage of labelled positives that they cut off.
_AT = {round(100 * cut): at for at, cut in enumerate(CHECK_CUTS)}
JUDGED_PART = (0.25, 0.7)  # few negatives get this far
_JUDGED = slice(CHECK_CUTS.index(JUDGED_PART[0]), CHECK_CUTS.index(JUDGED_PART[1]) + 1)

_USUAL_TAIL = 0.025
# No score is perfect, so even in huge tables 2% of the share counts as noise.
_LEAST_NOISE = 0.02

# The evidence of drift, in units of noise, is what the steady scores win back, less this part of
# the rows in the valley, less a bar. The bar falls as more rows lie beyond the valley, since an
# empty valley then says more. These three were fitted on real and simulated tasks of both kinds.
_VALLEY = 0.33
_BAR = 5.0
_BAR_FALL = 7.3
# One stray labelled row can drag the lowest cut down among the negatives, so the valley counts for
# at most this many times its upper end, between the 1% and 3% cuts.
_MOST_IN_VALLEY = 4
# Drift seldom leaves the learnt curve level from the 10% cut on. Subtle negatives often do.
_LEVEL_BAR = 3.0
# A sample from a narrow part of the positives' range misleads the broad score too. It shows in more
# rows deep inside that range, yet rejected by the learnt score, than lie beyond the valley.
_INSIDE_BAR = 3.0

_WEIGHED = (-0.75, 0.75)  # over this evidence, the estimate moves to the drift reading
# In small tables the steady scores are too poor to reject negatives, and so seem to win rows back.
# Over this range of noise, moving the estimate takes up to this much more evidence.
_NOISY = (0.05, 0.15)
_NOISY_BAR = 6.0
_SUSPECTED = -1.5  # from here, the upper limit rises
_APART = 1.5  # a group that gains this much less than the whole sample is judged on its own
_NOTABLE = 1.5  # readings closer than this are not worth telling apart
_WIDE = 2.5  # an upper limit raised this far needs explaining

# Negatives pass the drift reading's low cut too. Believe at most this many times the rise that the
# 10% cut shows.
_MOST_BELIEVED = 3
# For each drifted positive that is won back, this many may have moved too far for that.
_TOO_FAR = 0.25
# The upper limit rises no higher than those, and what these scores allow at these cuts.
_CEILINGS = (("broad", 0), ("broad", 1), ("chosen", 0))

# Drift straight towards the negatives looks like overlap, so any fall of the learnt curve beyond
# the 10% cut raises the upper limit: but for this part of the fall just before, which even distinct
# negatives leave behind, and for a little noise.
_FADING = 0.2
_CHANCE_FALL = 0.5
_WIDENING = 4  # the upper limit rises this many times as fast as the evidence, or the fall

# The lower limit stays this part of a normal margin below the near score's reading. It backs up
# the other lower limits, so a full margin would only cost width.
_NEAR_MARGIN = 1 / 3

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
class _Signs:
    """For each group, what speaks for drift, and what follows if it is so."""

    evidence: Floats  # in units of noise
    weight: Floats  # of the drift reading, from 0 to 1
    believed: Floats  # the part of `gap` that is not put down to negatives
    # The rest are shares of the group's rows.
    gap: Floats  # from the reading without drift up to the broad score's
    noise: Floats  # the standard error of a share
    steady: Floats  # the steady scores' reading at the 25% cut
    gain: Floats  # of their curve over the learnt one
    fall: Floats  # of the learnt curve, beyond what fading negatives explain

    @property
    def between(self) -> Floats:
        """How far the drift reading lies above the other."""
        return self.believed * self.gap

    @property
    def notable(self) -> Flags:
        return self.weight * self.between > _NOTABLE * self.noise


def allow_for_drift(counts: Counts, without_drift: Callable[[Counts], Shares]) -> Shares:
    """Return the shares with drift allowed for, given the estimator that assumes none."""
    shares = without_drift(counts)
    signs = _signs(counts, shares.estimate)
    notable = signs.notable
    if len(counts.n) > 1 and not counts.separate:
        together = _one_group(counts)
        signs, follows = _following(signs, _signs(together, without_drift(together).estimate))
        notable |= follows

    added = signs.weight * signs.between
    estimate = bounded(counts, shares.estimate + added)
    drifted = notable & (signs.weight > 0.5)
    room = np.minimum(_room(signs, _USUAL_TAIL), (1 + _TOO_FAR) * signs.gap)
    doubtful = ~drifted & (notable | (room > _WIDE * signs.noise) | ~shares.flags["levels_off"])
    unsure = drifted | doubtful
    none_found = estimate * counts.n < np.minimum(2, 0.05 * counts.n)
    otherwise = f"{shares.estimate[0]:.3f}" if len(estimate) == 1 else "lower"
    remarks = {
        _DRIFTED.format(otherwise=otherwise): drifted,
        _OVERLAPPING: doubtful,
        _NONE_FOUND: none_found,
    }
    return replace(
        shares,
        estimate=estimate,
        margins=partial(_margins, shares.margins, counts, signs),
        flags={"levels_off": ~(unsure | none_found), "drifted": drifted},
        notes=tuple(remark for remark, groups in remarks.items() if groups.any()),
        overlap=shares.overlap + added * unsure,
        drift=(np.minimum(room, (1 + _TOO_FAR) * signs.between) - added).clip(min=0) * unsure,
    )


def _signs(counts: Counts, without: Floats) -> _Signs:
    learnt, fixed, near, broad, refitted = (
        _curve(counts.checks[name]) for name in ("learnt", "fixed", "near", "broad", "refitted")
    )
    # Each steady score is blind to some negatives, so only what both keep is won back.
    steady = np.minimum(near, broad)
    gain = (np.minimum(near, refitted) - learnt)[:, _JUDGED].mean(axis=1)
    won_back = steady[:, _AT[25]] - without + gain
    noise = _noise(counts, broad[:, _AT[10]].clip(max=1))
    at_valley = broad[:, _AT[3]]
    beyond = 1 - at_valley.clip(max=1)
    upper_end = (broad[:, _AT[1]] - at_valley).clip(min=0) + noise / 2
    valley = np.minimum(broad[:, _AT[0]] - at_valley, _MOST_IN_VALLEY * upper_end)
    evidence = (won_back - _VALLEY * valley) / noise - _BAR + _BAR_FALL * beyond
    level = 1 - _ramp((learnt[:, _AT[10]] - without) / noise, (0, 1))
    evidence -= _LEVEL_BAR * level * (1 - beyond) ** 2
    inside = np.minimum(near, fixed)[:, _AT[25]].clip(max=1) - learnt[:, _AT[25]]
    evidence = np.maximum(evidence, (inside - beyond) / noise - _INSIDE_BAR)

    # A scorer of the user's choosing may see negatives that the steady scores cannot.
    chosen = _curve(counts.checks.get("chosen", counts.checks["broad"]))
    rise = np.minimum(steady, chosen)[:, _AT[10]] - without
    gap = (np.minimum(at_valley, chosen[:, _AT[1]]).clip(max=1) - without).clip(min=0)
    return _Signs(
        evidence=evidence,
        weight=_ramp(evidence - _NOISY_BAR * _ramp(noise, _NOISY), _WEIGHED),
        believed=(_MOST_BELIEVED * rise / (gap + 1e-12)).clip(0, 1),
        gap=gap,
        noise=noise,
        steady=steady[:, _AT[25]],
        gain=gain,
        fall=learnt[:, _AT[10]] - without - _FADING * (learnt[:, _AT[3]] - learnt[:, _AT[10]]),
    )


def _following(groups: _Signs, whole: _Signs) -> tuple[_Signs, Flags]:
    """Let groups, which may be too small to show drift, follow the sample unless they object."""
    expected = whole.gain * groups.steady / (whole.steady + 1e-12)
    follows = whole.notable & (groups.gain > expected - _APART * groups.noise)
    weight = np.maximum(groups.weight, whole.weight * follows)
    believed = np.maximum(groups.believed, whole.believed * follows)
    return replace(groups, weight=weight, believed=believed), follows


def _one_group(counts: Counts) -> Counts:
    n = counts.n.sum(keepdims=True)
    return replace(
        counts,
        n=n,
        passed=counts.passed.sum(axis=0, keepdims=True),
        known=counts.known.sum(keepdims=True),
        sample_effect=counts.n @ counts.sample_effect / n,
        unjudged=0.0,
        checks={name: _one_group(check) for name, check in counts.checks.items()},
    )


def _curve(counts: Counts) -> Floats:
    """Return PAT's estimate for each group and cut, without the cap."""
    return counts.passed / counts.n[:, None] * (counts.m + 1) / counts.kept


def _noise(counts: Counts, share: Floats) -> Floats:
    rows = counts.n / counts.sample_effect
    of_labelled = counts.labelled_effect / counts.m + _LEAST_NOISE**2
    return np.sqrt((share + 1 / rows) / rows + share**2 * of_labelled)


def _ramp(values: Floats, ends: tuple[float, float]) -> Floats:
    return np.interp(values, ends, (0, 1))


def _room(signs: _Signs, tail: Tail) -> Floats:
    """Return how far the upper limit may rise. A stricter limit needs fewer signs to do so."""
    stricter = (ndtri(_USUAL_TAIL) - ndtri(tail)) / 2
    surplus = np.maximum(signs.evidence - _SUSPECTED, signs.fall / signs.noise - _CHANCE_FALL)
    return np.maximum(_WIDENING * signs.noise * (surplus + stricter), signs.weight)


def _margins(
    without: Margins, counts: Counts, signs: _Signs, tail: Tail
) -> tuple[Floats, Floats, Floats]:
    centre, low, high = without(tail)
    by_cut = [
        most_positives(counts.checks[name], _AT[cut], tail)
        for name, cut in _CEILINGS
        if name in counts.checks
    ]
    ceiling = np.min(by_cut, axis=0) / counts.n + _TOO_FAR * signs.between
    high = high + np.minimum(ceiling - high, _room(signs, tail)).clip(min=0)
    # Negatives that the learnt score cannot see may still lie far from every labelled row.
    by_nearness = (
        _curve(counts.checks["near"])[:, _AT[40]] + _NEAR_MARGIN * ndtri(tail) * signs.noise
    )
    low = np.minimum(low, by_nearness)
    return centre + signs.weight * signs.between, low, high
