"""The signs of drift.

Sample rows that differ a little from the labelled positives are either overlapping negatives or
drifted positives. Drift is believed when the smooth score wins rows back, still rejects many
others, and finds a few in the valley between, but not many.
"""

from dataclasses import dataclass

import numpy as np

from ocq.methods.adaptive.rule import Rule
from ocq.methods.counts import LENIENT, STRICT, Counts
from ocq.methods.shares import bounded
from ocq.types import Floats

# No score is perfect, so even in huge tables this part of the share counts as noise.
_LEAST_NOISE = 0.02
# Overlap wins rows back too, and in a large table by many standard errors. So no more than this
# many count, and no more than this size, 1 / (1/m + 1/n).
_MOST_WON, _LARGEST = 6, 220
# Added before taking logarithms: to the share rejected, and to the trail.
_LEAST_BEYOND, _LEAST_TRAIL = 0.003, 0.1


@dataclass(frozen=True, eq=False)
class Signs:
    """Each group's two readings, and what speaks for the lenient one."""

    sharp: Floats
    lenient: Floats
    noise: Floats  # the standard error of a share
    won: Floats  # the smooth score's reading at its strict cut over the sharp one, in that noise
    beyond: Floats  # the rows that the smooth score rejects, as a logarithm
    valley: Floats  # the rows between those and the positives, in that noise
    trail: Floats  # the same rows for each one won back; compact negatives leave none
    size: Floats  # of the tables; small ones give a poor score, which seems to win rows back

    def log_odds(self, rule: Rule) -> Floats:
        in_favour = rule.won * self.won + rule.beyond * self.beyond + rule.trail * self.trail
        return in_favour + rule.valley * self.valley + rule.size * self.size - rule.bar


def read_signs(smooth: Counts, sharp: Floats) -> Signs:
    """Compare the smooth score's counts with the sharp reading."""
    curve = (smooth.passed / smooth.n[:, None] * (smooth.m + 1) / smooth.kept).T
    strict, lenient = bounded(smooth, curve[[STRICT, LENIENT]])
    lenient, rows = np.maximum(lenient, sharp), smooth.n / smooth.sample_effect
    of_labelled = smooth.labelled_effect / smooth.m + _LEAST_NOISE**2
    noise = np.sqrt((lenient + 1 / rows) / rows + lenient**2 * of_labelled)
    valley = (curve[:LENIENT].mean(axis=0) - curve[LENIENT]).clip(min=0)
    return Signs(
        sharp=sharp,
        lenient=lenient,
        noise=noise,
        won=np.arcsinh(np.minimum((strict - sharp) / noise, _MOST_WON)),
        beyond=np.log(1 - lenient + _LEAST_BEYOND),
        valley=np.arcsinh(valley / noise),
        trail=np.log(valley / (lenient - sharp + noise) + _LEAST_TRAIL),
        size=np.log(np.minimum(1 / (1 / smooth.m + 1 / smooth.n), _LARGEST)),
    )
