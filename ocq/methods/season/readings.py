"""Readings of each row whose mean is the share, and how far they can be trusted.

A reading is 1 if the row passes a cut, over the rate at which positives do. Look-alikes lift a
lenient reading, and drift lowers a strict one. While the two agree the lenient one serves, being
the less noisy. Otherwise the default method's estimate says how to blend them, and its limits say
how far beyond them the truth may lie.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtri

from ocq.methods.counts import cuts_at
from ocq.methods.shares import Counted
from ocq.scoring.covariates.smoother import spread_out
from ocq.scoring.scores import Scores
from ocq.types import Flags, Floats

# Cuts, by the share of the labelled positives that they lose. The lenient one is the first of these
# that does not read above the default's upper limit.
_LENIENT = (0.02, 0.05, 0.1, 0.2)
_MIDDLE = 0.1  # look-alikes show soonest between this and the most lenient
_STRICT = 0.3
# The readings disagree not at all at the first of these p-values, and wholly at the second.
_DISAGREEING = (0.3, 0.01)
_CHANCE = 2.5  # standard errors of the strict reading: about what the default's limits leave to it
# Negatives that pass the strict cut are sought where others lie between the cuts: at least and at
# most this many for each of those. Beyond that, their place would be read from noise.
_HIDDEN_PER_SEEN = (0.3, 3.0)
_MOST_LOST_PER_SEEN = 1.0  # likewise, for positives that fail even the lenient cut


@dataclass(frozen=True, eq=False)
class Reading:
    """A number for each labelled positive, and for each judged row of the sample."""

    labelled: Floats
    sample: Floats

    def towards(self, other: "Reading", part: float) -> "Reading":
        return Reading(
            self.labelled + part * (other.labelled - self.labelled),
            self.sample + part * (other.sample - self.sample),
        )


@dataclass(frozen=True, eq=False)
class Readings:
    best: Reading
    changes: list[Floats]  # to its rows. Any part of each may be needed to reach the truth
    # Shares of the rows that nothing places: negatives that pass, and positives that fail.
    hidden: float
    lost: float
    disagreement: float  # from 0 to 1


def read(counted: Counted, basis: Floats, weights: Floats, stated: bool) -> Readings:
    """Read the judged rows. Only disagreement that goes with a column of `basis` counts.

    Under a `stated` drift, nothing is assumed of where the lost positives are.
    """
    rows, scores = counted.rows, counted.scores
    judged, own = rows.judged, rows.weights[rows.judged]
    doubts, (least, most) = rows.doubts[judged], _limits(counted)

    def mean(reading: Reading) -> float:
        return float(reading.sample @ own / own.sum())

    middle, strict = (_reading(scores, judged, loss) for loss in (_MIDDLE, _STRICT))
    ladder = (_reading(scores.smooth or scores, judged, loss) for loss in _LENIENT)
    widest = lenient = next(ladder)
    while mean(lenient) > most and (stricter := next(ladder, None)):
        lenient = stricter
    disagreement = _disagreement(counted, basis, weights, widest, [middle, strict])
    high, low = mean(lenient), mean(strict)
    leaning = (high - counted.shares.estimate.item()) / (high - low + 1e-12)
    best = lenient.towards(strict, disagreement * np.clip(leaning, 0, 1))

    size = own.sum() ** 2 / (own @ own) / np.mean(scores.sample_effect)
    variance = (high + 1 / size) / size + high**2 * scores.labelled_effect / len(scores.labelled)
    chance = _CHANCE * np.sqrt(variance * strict.labelled.var())
    hidden, lost = max(0, min(low, high) - chance - least), max(0, most - max(low, high))
    gap, seen = widest.sample - strict.sample, max(mean(widest) - low, 1e-12)
    hidden_per_seen = disagreement * np.clip(hidden / seen, *_HIDDEN_PER_SEEN)
    lost_per_seen = 0 if stated else disagreement * min(lost / seen, _MOST_LOST_PER_SEEN)
    return Readings(
        best,
        [
            lenient.sample + lost_per_seen * gap - best.sample,
            lenient.towards(strict, disagreement).sample - hidden_per_seen * gap - best.sample,
            -best.sample * (doubts < 0),
            1.0 * (best.sample == 0) * (doubts > 0),
        ],
        hidden=max(0, hidden - hidden_per_seen * seen),
        lost=lost if stated else max(0, lost - lost_per_seen * seen - chance),
        disagreement=disagreement,
    )


def labelled_covariance(counted: Counted, basis: Floats, positives: Floats) -> Floats:
    """Return the covariance that the labelled rows' error causes, if a reading's variance is 1.

    With `given`, rows under other conditions lean on other labelled rows, and err apart.
    """
    rows, conditions = counted.rows, counted.reference.conditions
    effect = counted.scores.labelled_effect
    if conditions is None:
        return effect * np.outer(total := positives @ basis, total) / len(counted.scores.labelled)
    trend = conditions.features.covariances[-1]
    design = spread_out(conditions.basis.design(rows.covariates[rows.judged]), 0, 1, len(trend))
    sums = design.T @ (basis * positives[:, None])
    return effect * sums.T @ trend @ sums


def _reading(scores: Scores, judged: Flags, loss: float) -> Reading:
    [cut] = cuts_at(scores.labelled, [loss])
    # A new positive may fall below all the labelled ones.
    kept = np.append(scores.labelled >= cut, False)
    return Reading(kept / kept.mean(), (scores.sample >= cut)[judged] / kept.mean())


def _limits(counted: Counted) -> tuple[float, float]:
    """Return the default's 95% limits, without its allowances for unjudged and doubtful rows."""
    rows = counted.rows
    least, most = (limit.item() for limit in counted.shares.limits(0.025))
    unjudged, may_fail, may_pass = (
        rows.weights @ which / rows.weights.sum()
        for which in (~rows.judged, rows.doubts < 0, rows.doubts > 0)
    )
    return (least + may_fail) / (1 - unjudged), (most - may_pass - unjudged) / (1 - unjudged)


def _disagreement(
    counted: Counted, basis: Floats, weights: Floats, lenient: Reading, others: list[Reading]
) -> float:
    """Weigh the evidence that the readings' regressions differ, by chi-square tests."""
    share = max(float(lenient.sample @ weights), 1) / weights.sum()
    chance = np.mean(counted.scores.sample_effect) * share * (basis.T * weights**2) @ basis
    chance += labelled_covariance(counted, basis, weights * share)
    p_values = []
    for other in others:
        gap = (weights * (lenient.sample - other.sample)) @ basis
        variance = (lenient.labelled - other.labelled).var() + 1 / len(lenient.labelled)
        p_values.append(chdtrc(len(gap), gap @ np.linalg.solve(chance, gap) / variance))
    return float(np.interp(-ndtri(min(p_values)), -ndtri(_DISAGREEING), (0, 1)))
