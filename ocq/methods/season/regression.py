"""A logistic regression of the unseen class, from two readings of each row.

A row's reading is 1 if it passes a cut, over the rate at which positives do, so its mean is the
share. Look-alikes lift the lenient reading and drift lowers the strict one. Where the two agree, the
lenient one is fitted, being the less noisy. Otherwise a blend is, and the gap joins its error.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtri

from ocq.methods.counts import cuts_at
from ocq.methods.season.logit import Logit, cluster_covariance, fit_logit
from ocq.methods.shares import Counted
from ocq.scoring.covariates.smoother import spread_out
from ocq.scoring.scores import Scores
from ocq.types import Floats, Ints

# Cuts, by the share of the labelled positives that they lose. Few drifted positives fail the first,
# and few negatives pass the last. Either fault shows soonest between the first and the second.
_LENIENT, _MIDDLE, _STRICT = 0.02, 0.1, 0.3
# The readings disagree not at all at the first of these p-values, and wholly at the second.
_DISAGREEING = (0.3, 0.01)
# Half the gap as a standard error lets the truth lie a whole gap to either side of the blend.
_GAP_AS_ERROR = 0.5
_CHANCE = 2.5  # standard errors of the strict reading: about what the default's limits leave to it
_OVERDISPERSED = 0.01  # the p-value from which rows with the same covariates are taken to be alike
_FEWEST_EXPECTED = 5  # rows of each class in a cell, for Pearson's statistic


@dataclass(frozen=True, eq=False)
class Regression:
    coefficients: Floats
    covariance: Floats
    freedom: Floats  # by term
    outcome: Floats  # by judged row
    disagreement: float  # of the readings, from 0 to 1
    doubt: float  # the share of the rows whose class the default's limits leave open besides
    dispersion: float


@dataclass(frozen=True, eq=False)
class _Reading:
    """A number for each labelled positive, and for each judged row of the sample."""

    labelled: Floats
    sample: Floats

    def towards(self, other: "_Reading", part: float) -> "_Reading":
        return _Reading(
            self.labelled + part * (other.labelled - self.labelled),
            self.sample + part * (other.sample - self.sample),
        )


def regress(
    counted: Counted,
    design: Floats,
    terms: list[str],
    weights: Floats,
    clusters: Ints | None,
    cells: Ints,
) -> Regression:
    """Fit the judged rows. `clusters` and `cells`, rows with equal covariates, count from 0."""
    scores, judged = counted.scores, counted.rows.judged
    lenient = _reading(scores.smooth or scores, judged, _LENIENT)
    middle, strict = (_reading(scores, judged, cut) for cut in (_MIDDLE, _STRICT))
    effect = float(np.mean(scores.sample_effect))

    # Chance is measured about an even share, which needs no fit and cannot be separated.
    share = np.average(lenient.sample, weights=weights)
    disagreement = _disagreement(counted, design, weights, share, effect, lenient, middle, strict)
    leaning, hidden, lost = _by_default(counted, lenient, strict)
    blend = lenient.towards(strict, disagreement * leaning)
    fit = fit_logit(design, terms, blend.sample, weights)

    each_row = np.arange(len(design))
    own, freedom = cluster_covariance(fit, blend.sample, each_row if clusters is None else clusters)
    dispersion = 1.0
    if clusters is None:
        dispersion, spare = _dispersion(fit, blend, cells, effect)
        own, freedom = own * effect * dispersion, np.minimum(freedom, spare)
    labelled = blend.labelled.var() * _shared(counted, fit.basis, weights * fit.fitted)

    gap = disagreement * _GAP_AS_ERROR * fit.shift(lenient.sample - strict.sample)
    doubts = counted.rows.doubts[judged]
    biases = np.array(
        [
            gap,
            fit.shift((doubts < 0) * blend.sample),
            fit.shift((doubts > 0) * (blend.sample == 0)),
            fit.shift(hidden * (1 - fit.fitted) / np.average(1 - fit.fitted, weights=weights)),
        ]
    )
    # Lost positives may be any of the failing rows. Cauchy and Schwarz bound what they could do.
    failing = weights * (1 - fit.fitted)
    anywhere = (lost * weights.sum()) ** 2 * fit.spread(failing / failing.sum())

    own, total = (
        fit.to_terms @ part @ fit.to_terms.T
        for part in (own, own + labelled + biases.T @ biases + anywhere)
    )
    # Satterthwaite's rule: only the clusters' part of the variance is itself uncertain.
    freedom = freedom * (total.diagonal() / own.diagonal().clip(min=1e-100)) ** 2
    return Regression(
        fit.coefficients,
        total,
        freedom.clip(max=len(design) - len(terms)),
        blend.sample,
        disagreement,
        hidden + lost,
        dispersion,
    )


def _reading(scores: Scores, judged: np.ndarray, lose: float) -> _Reading:
    [cut] = cuts_at(scores.labelled, [lose])
    # A new positive may fall below all the labelled ones.
    kept = np.append(scores.labelled >= cut, False)
    return _Reading(kept / kept.mean(), (scores.sample[judged] >= cut) / kept.mean())


def _shared(counted: Counted, basis: Floats, positives: Floats) -> Floats:
    """Return the covariance that the labelled rows' error causes, if a reading's variance is 1.

    With `given`, rows under other conditions lean on other labelled rows, and err apart.
    """
    rows, conditions = counted.rows, counted.reference.conditions
    effect = counted.scores.labelled_effect
    if conditions is None:
        return effect * np.outer(total := positives @ basis, total) / len(counted.scores.labelled)
    trend, design = conditions.features.covariances[-1], conditions.basis.design
    sums = spread_out(design(rows.covariates[rows.judged]), 0, 1, len(trend)).T @ (
        basis * positives[:, None]
    )
    return effect * sums.T @ trend @ sums


def _disagreement(
    counted: Counted,
    design: Floats,
    weights: Floats,
    share: float,
    effect: float,
    lenient: _Reading,
    *others: _Reading,
) -> float:
    basis = np.linalg.qr(design)[0]
    share = max(share, 1 / len(design))
    chance = effect * (basis.T * (weights**2 * share)) @ basis
    chance += _shared(counted, basis, weights * share)
    p_values = []
    for other in others:
        gap = (weights * (lenient.sample - other.sample)) @ basis
        variance = (lenient.labelled - other.labelled).var() + 1 / len(lenient.labelled)
        p_values.append(chdtrc(len(gap), gap @ np.linalg.solve(chance, gap) / variance))
    return float(np.interp(-ndtri(min(p_values)), -ndtri(_DISAGREEING), (0, 1)))


def _by_default(counted: Counted, lenient: _Reading, strict: _Reading) -> tuple[float, ...]:
    """Return how far the default's estimate lies from the lenient reading towards the strict one.

    Then come the shares by which its limits reach below and above both, beyond chance.
    """
    rows, shares, scores = counted.rows, counted.shares, counted.scores
    weights, doubts = rows.weights[rows.judged], rows.doubts[rows.judged]
    high, low = (np.average(one.sample, weights=weights) for one in (lenient, strict))
    leaning = np.clip((high - shares.estimate.item()) / (high - low + 1e-12), 0, 1)

    # The limits, without their allowances for unjudged and doubtful rows.
    least, most = (limit.item() for limit in shares.limits(0.025))
    unjudged = np.average(~rows.judged, weights=rows.weights)
    least = least / (1 - unjudged) + np.average(doubts < 0, weights=weights)
    most = (most - unjudged) / (1 - unjudged) - np.average(doubts > 0, weights=weights)
    size = weights.sum() ** 2 / (weights @ weights) / np.mean(scores.sample_effect)
    variance = (high + 1 / size) / size + high**2 * scores.labelled_effect / len(scores.labelled)
    chance = _CHANCE * np.sqrt(variance * strict.labelled.var())
    hidden, lost = min(low, high) - chance - least, most - max(low, high) - chance
    return float(leaning), max(0.0, hidden), max(0.0, lost)


def _dispersion(fit: Logit, blend: _Reading, cells: Ints, effect: float) -> tuple[float, float]:
    """Return Pearson's dispersion and its degrees of freedom, if cells clearly differ too much."""
    variances = effect * fit.fitted * (1 - fit.fitted + blend.labelled.var())
    full = np.bincount(cells, fit.fitted * (1 - fit.fitted)) >= _FEWEST_EXPECTED
    residuals = np.bincount(cells, fit.weights * (blend.sample - fit.fitted))[full]
    pearson = (residuals**2 / np.bincount(cells, fit.weights**2 * variances)[full]).sum()
    spare = int(full.sum()) - len(fit.terms)
    if spare > 0 and chdtrc(spare, pearson) < _OVERDISPERSED:
        return pearson / spare, spare
    return 1.0, np.inf
