"""The signs of drift, and the fitted rule that weighs them.

Sample rows that differ a little from the labelled positives are either overlapping negatives or
drifted positives. Drift is believed when the smooth score wins rows back, still rejects many
others, and finds few in the valley between.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ocq.methods.counts import DRIFT_CUTS, LENIENT, Counts
from ocq.methods.shares import bounded
from ocq.scoring.learnt.constants import MOST_LABELLED, MOST_SAMPLE
from ocq.types import Floats

# No score is perfect, so even in huge tables this part of the share counts as noise.
_LEAST_NOISE = 0.02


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


def read_signs(smooth: Counts, sharp: Floats) -> Signs:
    """Compare the smooth score's counts with the sharp reading."""
    curve = (smooth.passed / smooth.n[:, None] * (smooth.m + 1) / smooth.kept).T
    strict, lenient = bounded(smooth, curve[[-1, LENIENT]])
    lenient, rows = np.maximum(lenient, sharp), smooth.n / smooth.sample_effect
    of_labelled = smooth.labelled_effect / smooth.m + _LEAST_NOISE**2
    noise = np.sqrt((lenient + 1 / rows) / rows + lenient**2 * of_labelled)
    return Signs(
        sharp=sharp,
        lenient=lenient,
        noise=noise,
        won=np.arcsinh((strict - sharp) / noise),
        beyond=np.log(1 - lenient + DRIFT_CUTS[LENIENT]),
        valley=np.arcsinh((curve[:LENIENT].mean(axis=0) - curve[LENIENT]) / noise),
        size=-np.log(1 / min(smooth.m, MOST_LABELLED) + 1 / np.minimum(smooth.n, MOST_SAMPLE)),
    )


def lenient_limit(
    rule: Rule, signs: Signs, log_odds: Floats, sharp: Floats, smooth: Floats
) -> Floats:
    """Move the sharp upper limit towards the smooth score's."""
    ceiling = np.minimum(smooth + rule.too_far * (signs.lenient - signs.sharp), 1)
    return sharp + expit(rule.caution * log_odds + rule.benefit) * (ceiling - sharp).clip(min=0)
