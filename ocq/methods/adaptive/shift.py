"""The most positives that a drift could hide, whether or not any sign of it shows.

Positives that have moved together, by d on the labelled rows' normal scale, crowd the low end of
the learnt score. So the mean place of the rows that pass a cut bounds d, and with it the share of
the positives that fail the cut. Where hardly any row passes, only the rows' radii bound it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri

from ocq.methods.adaptive.rule import Rule
from ocq.methods.counts import LENIENT, STRICT, Counts, DriftCounts
from ocq.methods.limits import USUAL_TAIL, Tail, most_positives
from ocq.types import Floats

# The drift that the default allows for, in the positives' standard deviations a column.
REACH = 1.5
# The shift is judged above the cuts that keep these shares of the positives: drift shows best at
# the first, and negatives hardly reach the last.
_KEEPING = (0.97, 0.87, 0.75)
# A group's own least shift counts this many times against what others vouch for.
_OBJECTION = 5
_SHIFTS = np.arange(0, 8, 0.1)


@dataclass(frozen=True, eq=False)
class Room:
    """What bounds each group's share under drift. All but the last have a row for each cut."""

    keeping: Floats
    passed: Floats
    shifts: Floats  # as large as the learnt score leaves room for
    reach: Floats  # the limit for any drift within the reach

    def unseen(self, rule: Rule, found: Floats) -> Floats:
        """Return the limit for a shift within the reach."""
        passing = ndtr(ndtri(self.keeping) - rule.stretch * self.shifts / self.keeping)
        limit = (self.passed / np.maximum(passing, self.passed)).min(axis=0)
        return self.reach - found * (self.reach - limit).clip(min=0)


def reach_limit(reach: Counts, tail: Tail) -> Floats:
    """Return the upper limit that holds for any drift within the reach, whatever the negatives."""
    cuts = 0, LENIENT, STRICT
    most = np.min([most_positives(reach, cut, tail / len(cuts)) for cut in cuts], axis=0)
    return np.minimum(most / reach.n, 1)


def read_room(counts: Counts, drift: DriftCounts, whole: Counts, tail: Tail) -> Room:
    """Return the bounds at this error rate. `whole` has all groups as one."""
    cuts = [counts.nearest_cut(keeping) for keeping in _KEEPING]

    def shifts(counts: Counts) -> Floats:
        return np.stack([_shifts(counts, cut, -ndtri(tail)) for cut in cuts], axis=1)

    least, most = shifts(counts)
    # Positives found in other groups or classes vouch for a group that has none.
    others = np.minimum(most if whole is counts else shifts(whole)[1], drift.shift_elsewhere)
    return Room(
        keeping=counts.kept[cuts, None] / (counts.m + 1),
        passed=np.maximum(counts.passed[:, cuts].T, 1) / counts.n,
        shifts=np.minimum(others + _OBJECTION * least.max(axis=0), most),
        reach=reach_limit(drift.reach, tail),
    )


def how_found(counts: Counts, drift: DriftCounts) -> Floats:
    """Return 1 if a row lies above the labelled median, or another class is found in its place."""
    own = counts.passed[:, counts.nearest_cut(0.5)].clip(max=1)
    return np.maximum(own, drift.shift_elsewhere < REACH)


def with_shift_of_others(classes: Sequence[Counts]) -> list[Counts]:
    """Let each class know how far the best found of them can have shifted."""
    if len(classes) == 1 or not any(one.drift for one in classes):
        return list(classes)
    least = min(
        _shifts(one.as_one_group(), one.nearest_cut(_KEEPING[0]), -ndtri(USUAL_TAIL))[1].item()
        for one in classes
    )
    return [
        replace(one, drift=one.drift and replace(one.drift, shift_elsewhere=least))
        for one in classes
    ]


def _shifts(counts: Counts, cut: int, errors: Floats | float) -> tuple[Floats, Floats]:
    """Return each group's least and greatest shift, at this many standard errors."""
    kept = np.append(counts.kept[cut:] / (counts.m + 1), 0)
    places = -ndtri((kept[:-1] + kept[1:]) / 2)
    passing = ndtr(ndtri(kept) - _SHIFTS[:, None])
    expected = (passing[:, :-1] - passing[:, 1:]) / passing[:, :1]
    means = expected @ places
    spreads = np.sqrt((expected @ places**2 - means**2).clip(min=0))

    # An error in the trend over any covariates is itself a shift, which these rows measure.
    passed = counts.passed[:, cut:] / (counts.sample_effect / counts.trend_effect)[:, None]
    rows, total = passed[:, 0], passed @ np.diff(places, prepend=0)
    error = errors * np.sqrt(1 / (rows + 1) + counts.labelled_effect / counts.m)
    least = np.interp(-total / (rows + 1e-9) - error, -means, _SHIFTS) * (rows > 0)
    # One made-up row just above the cut keeps a stray negative from counting for much.
    room = means + error[:, None] * spreads - ((total + places[0]) / (rows + 1))[:, None]
    above, below = room[:, :-1].clip(min=0), room[:, 1:].clip(max=0)
    return least, above / (above - below + 1e-300) @ np.diff(_SHIFTS)
