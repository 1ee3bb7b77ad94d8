"""The signs of drift, and the fitted rule that weighs them.

Sample rows that differ a little from the labelled positives are either overlapping negatives or
drifted positives. Drift is believed when the learnt curve falls, and the smooth score wins rows
back, still rejects many others, and finds few in the valley between.
"""

from dataclasses import dataclass

import numpy as np

from ocq.methods.counts import DRIFT_CUTS, LENIENT, STRICT, Counts
from ocq.methods.shares import bounded
from ocq.types import Floats

# No score is perfect, so even in huge tables this part of the share counts as noise.
_LEAST_NOISE = 0.02
# Overlap wins rows back too, and in a large table by many standard errors. So no more than this
# many count, and no more than this size, 1 / (1/m + 1/n).
_MOST_WON, _LARGEST = 6, 220
# The learnt curve's fall is read from the cut that keeps this share, up to this many errors.
_FALL_FROM, _MOST_FALL = 0.87, 2


@dataclass(frozen=True)
class Rule:
    """The fitted constants, which book/benchmarks/drift_rule.py gives."""

    # The log odds of drift are these five times their signs, less the bar.
    won: float = 7.28
    fall: float = 4.93
    beyond: float = 6.52
    valley: float = -7.46
    size: float = 11.82
    bar: float = 64.64
    # The upper limit takes this part of those log odds, and then this much more.
    caution: float = 2.51
    benefit: float = -2.15
    # For each positive that is won back, this many may have moved too far for that.
    too_far: float = 0.2


RULE = Rule()


@dataclass(frozen=True, eq=False)
class Signs:
    """Each group's two readings, and what speaks for the lenient one."""

    sharp: Floats
    lenient: Floats
    noise: Floats  # the standard error of a share
    won: Floats  # the smooth score's reading at its strict cut over the sharp one, in that noise
    fall: Floats  # of the learnt curve down to the sharp reading; drift seldom leaves it level
    beyond: Floats  # the rows that the smooth score rejects, as a logarithm
    valley: Floats  # the rows between those and the positives, in that noise
    size: Floats  # of the tables; small ones give a poor score, which seems to win rows back

    def log_odds(self, rule: Rule) -> Floats:
        in_favour = rule.won * self.won + rule.fall * self.fall + rule.beyond * self.beyond
        return in_favour + rule.valley * self.valley + rule.size * self.size - rule.bar


def read_signs(learnt: Counts, smooth: Counts, sharp: Floats) -> Signs:
    """Compare the two scores' counts with the sharp reading."""
    curve, start = _curve(smooth), _curve(learnt)[learnt.nearest_cut(_FALL_FROM)]
    strict, lenient = bounded(smooth, curve[[STRICT, LENIENT]])
    lenient, rows = np.maximum(lenient, sharp), smooth.n / smooth.sample_effect
    of_labelled = smooth.labelled_effect / smooth.m + _LEAST_NOISE**2
    noise = np.sqrt((lenient + 1 / rows) / rows + lenient**2 * of_labelled)
    # A curve that is level at 0 has fallen before it starts.
    fall = (start - sharp) / noise + (_MOST_FALL - sharp / noise).clip(min=0)
    return Signs(
        sharp=sharp,
        lenient=lenient,
        noise=noise,
        won=np.arcsinh(np.minimum((strict - sharp) / noise, _MOST_WON)),
        fall=np.arcsinh(fall.clip(0, _MOST_FALL)),
        beyond=np.log(1 - lenient + DRIFT_CUTS[LENIENT]),
        valley=np.arcsinh((curve[:LENIENT].mean(axis=0) - curve[LENIENT]) / noise),
        size=np.log(np.minimum(1 / (1 / smooth.m + 1 / smooth.n), _LARGEST)),
    )


def _curve(counts: Counts) -> Floats:
    """Return PAT's estimate by cut and group, without the cap."""
    return (counts.passed / counts.n[:, None] * (counts.m + 1) / counts.kept).T
