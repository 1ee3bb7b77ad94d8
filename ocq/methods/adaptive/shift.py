"""The most positives that a drift could hide, whether or not any sign of it shows.

Positives that have moved together, by d on the labelled rows' normal scale, crowd the low end of
the learnt score. So the mean place of the rows that pass a cut bounds d, and with it the share of
the positives that fail the cut. Where hardly any row passes, only the rows' radii bound it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri

from ocq.methods.counts import LENIENT, STRICT, Counts, DriftCounts
from ocq.methods.limits import USUAL_TAIL, Tail, most_positives
from ocq.types import Floats

# The drift that the default allows for, in the positives' standard deviations a column.
REACH = 1.5
# The shift is judged above the cuts that keep these shares of the positives: drift shows best at
# the first, and negatives hardly reach the last.
_KEEPING = (0.97, 0.87, 0.75)
# A learnt score is neither straight nor sharp, and shows a shift as less than it is. With this
# factor, shifts of normal classes are covered as promised: see book/benchmarks/shifts.py.
_STRETCH = 1.2
# A class counts as found with this many rows above the labelled median, or this share of the rows.
_FOUND_ROWS, _FOUND_SHARE = 1.5, 0.025
# A group's own least shift counts this many times against what others vouch for.
_OBJECTION = 5
_SHIFTS = np.arange(0, 8, 0.1)


@dataclass(frozen=True, eq=False)
class Bounds:
    """Upper limits on each group's share, each for a kind of drift."""

    stated: Floats  # any drift within the reach
    unseen: Floats  # a shift within the reach, as large as the learnt score leaves room for
    lowest: Floats  # drift that does not fail the smooth score's lowest cuts


def reach_limit(reach: Counts, tail: Tail) -> Floats:
    """Return the upper limit that holds for any drift within the reach, whatever the negatives."""
    cuts = 0, LENIENT, STRICT
    return np.min([most_positives(reach, cut, tail / len(cuts)) for cut in cuts], axis=0) / reach.n


def read_bounds(counts: Counts, drift: DriftCounts, whole: Counts, tail: Tail) -> Bounds:
    """Return the bounds at this error rate. `whole` has all groups as one."""
    errors = -ndtri(tail)
    limit = reach = reach_limit(drift.reach, tail).clip(max=1)
    for keeping in _KEEPING:
        cut = counts.nearest_cut(keeping)
        least, most = _shifts(counts, cut, errors)
        # Positives found in other groups or classes vouch for a group that has none.
        others = most if whole is counts else _shifts(whole, cut, errors)[1]
        shift = np.minimum(np.minimum(others, drift.shift_elsewhere) + _OBJECTION * least, most)
        passing = ndtr(ndtri(counts.kept[cut] / (counts.m + 1)) - _STRETCH * shift)
        limit = np.minimum(limit, np.maximum(counts.passed[:, cut], 1) / counts.n / passing)
    lowest = np.min([most_positives(drift.smooth, cut, tail) for cut in range(LENIENT)], axis=0)
    return Bounds(reach, reach + found(whole, drift) * (limit - reach), lowest / counts.n)


def found(counts: Counts, drift: DriftCounts) -> Floats:
    """Return how clearly positives are found, from 0 to 1. Another class will do in their place."""
    deep = counts.passed[:, counts.nearest_cut(0.5)]
    own = (deep / np.minimum(_FOUND_ROWS, _FOUND_SHARE * counts.n)).clip(max=1)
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
