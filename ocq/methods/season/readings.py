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

# Cuts, by the share of the labelled positives that they lose. Look-alikes show soonest between the
# first two.
_LENIENT, _MIDDLE, _STRICT, _DEEP = 0.02, 0.1, 0.3, 0.55
# The readings disagree not at all at the first of these p-values, and wholly at the second.
_DISAGREEING = (0.2, 0.01)
_CHANCE = 2.5  # standard errors of the strict reading: about what the default's limits leave to it
# Negatives that pass the strict cut are sought where others lie between the cuts: at least and at
# most this many for each of those. Beyond that, their place would be read from noise.
_HIDDEN_PER_SEEN = (0.3, 3.0)
# A drift that lowers the deep reading by some factor, beside the middle one, has lowered that by at
# most this power of it. Shifts of 0.7 to 3 deviations in one of five columns need 0.5 to 1.4.
_DRIFT_POWER = 1.5
_MOST_CROWDING = 6  # that factor. Beyond it, too few positives pass to show anything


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
    lenient = _reading(scores.smooth or scores, judged, _LENIENT)
    disagreement = _disagreement(counted, basis, weights, lenient, [middle, strict])
    high, low = mean(lenient), mean(strict)
    leaning = (high - counted.shares.estimate.item()) / (high - low + 1e-12)
    best = lenient.towards(strict, disagreement * np.clip(leaning, 0, 1))

    size = own.sum() ** 2 / (own @ own) / np.mean(scores.sample_effect)
    variance = (high + 1 / size) / size + high**2 * scores.labelled_effect / len(scores.labelled)
    chance = _CHANCE * np.sqrt(variance * strict.labelled.var())
    hidden = max(0, min(low, high) - chance - least)
    gap, seen = lenient.sample - strict.sample, max(high - low, 1e-12)
    hidden_per_seen = disagreement * np.clip(hidden / seen, *_HIDDEN_PER_SEEN)
    highest = best
    if scores.smooth:
        highest = best.towards(_undrifted(scores.smooth, judged, basis, weights), disagreement)
    return Readings(
        best,
        [
            highest.sample - best.sample,
            lenient.towards(strict, disagreement).sample - hidden_per_seen * gap - best.sample,
            -best.sample * (doubts < 0),
            1.0 * (best.sample == 0) * (doubts > 0),
        ],
        hidden=max(0, hidden - hidden_per_seen * seen),
        lost=max(0, most - (mean(best) if stated else mean(highest) + chance)),
        disagreement=disagreement,
    )


def labelled_covariance(counted: Counted, basis: Floats, positives: Floats) -> Floats:
    """Return the covariance that the labelled rows' error causes, if a reading's variance is 1.

    With `given`, rows under other conditions lean on other labelled rows, and err apart.
    """
    rows, conditions = counted.rows, counted.reference.conditions
    effect = counted.scores.labelled_effect
    common = np.outer(total := positives @ basis, total) / len(counted.scores.labelled)
    if conditions is None:
        return effect * common
    trend = conditions.features.covariances[-1]
    design = spread_out(conditions.basis.design(rows.covariates[rows.judged]), 0, 1, len(trend))
    sums = design.T @ (basis * positives[:, None])
    # A refitted reference has its trend from one set of rows, and its pass rate from another.
    return effect * (sums.T @ trend @ sums + conditions.inherited * common)


def _reading(scores: Scores, judged: Flags, loss: float) -> Reading:
    [cut] = cuts_at(scores.labelled, [loss])
    # A new positive may fall below all the labelled ones.
    kept = np.append(scores.labelled >= cut, False)
    return Reading(kept / kept.mean(), (scores.sample >= cut)[judged] / kept.mean())


def _undrifted(scores: Scores, judged: Flags, basis: Floats, weights: Floats) -> Reading:
    """Return the middle reading, with the positives put back that a drift may have lost.

    Drifted positives crowd the low end of those that pass. A linear regression among the passing
    rows gives that crowding at each row's covariates.
    """
    middle, deep = (_reading(scores, judged, loss) for loss in (_MIDDLE, _DEEP))
    passing = weights * middle.sample
    # One made-up positive that has not drifted keeps the equations solvable.
    gram = (basis.T * passing) @ basis + np.eye(basis.shape[1]) / len(basis)
    lack = basis @ np.linalg.solve(gram, (passing - weights * deep.sample) @ basis)
    gain = (1 - lack).clip(1 / _MOST_CROWDING, 1) ** -_DRIFT_POWER
    return Reading(middle.labelled, middle.sample * gain)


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
