"""A logistic regression of the unseen class, with limits that allow for chance and for bias."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, logit, stdtrit

from ocq.methods.season.logit import Logit, cluster_covariance, fit_logit, orthonormal
from ocq.methods.season.readings import Reading, labelled_covariance, read
from ocq.methods.shares import Counted
from ocq.types import Floats, Ints

# Log odds have no end, so a bias leaves a share this part of its distance from 0 or 1.
_NEAREST = 0.02
_OVERDISPERSED = 0.01  # the p-value from which rows with the same covariates are taken to be alike
_FEWEST_EXPECTED = 5  # rows of each class in a cell, for Pearson's statistic


@dataclass(frozen=True, eq=False)
class Regression:
    """Coefficients, and what may have moved them. A contrast is a row of weights on them."""

    terms: list[str]
    coefficients: Floats
    chance: Floats  # their covariance, but for bias
    freedom: Floats  # by term
    biases: Floats  # a row for each. Any part of each may be needed to reach the truth
    anywhere: Floats  # a quadratic form: the square of a further bias of either sign
    outcome: Floats  # by row
    disagreement: float  # of the readings, from 0 to 1
    lost: float  # the share of the rows that fail both readings, and may yet be positives
    dispersion: float

    @property
    def covariance(self) -> Floats:
        """Half of each bias joins the standard error, so that two of those span it."""
        return self.chance + (self.biases.T @ self.biases + self.anywhere) / 4

    def span(self, contrasts: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the least and the most that bias leaves open, and the standard error of chance."""
        centre, biases = contrasts @ self.coefficients, contrasts @ self.biases.T
        either, error = (
            np.sqrt(np.vecdot(contrasts @ form, contrasts).clip(min=0))
            for form in (self.anywhere, self.chance)
        )
        down, up = biases.clip(max=0).sum(axis=1), biases.clip(min=0).sum(axis=1)
        return centre + down - either, centre + up + either, error

    def limits(self, contrasts: Floats, conf_level: float) -> tuple[Floats, Floats]:
        """A contrast has the degrees of freedom of the least certain term that it uses."""
        least, most, error = self.span(contrasts)
        quantiles = stdtrit(self.freedom, (1 + conf_level) / 2)
        margin = error * np.where(contrasts != 0, quantiles, 0).max(axis=1)
        return least - margin, most + margin


def regress(
    counted: Counted,
    design: Floats,
    terms: list[str],
    weights: Floats,
    clusters: Ints | None,
    cells: Ints,
    stated: bool,
) -> Regression:
    """Fit the judged rows. `clusters` and `cells`, rows with equal covariates, count from 0."""
    basis, to_terms = orthonormal(design, terms)
    readings = read(counted, basis, weights, stated)
    best = readings.best
    fit = fit_logit(basis, to_terms, terms, best.sample, weights)

    each_row, dispersion = np.arange(len(design)), 1.0
    own, freedom = cluster_covariance(fit, best.sample, each_row if clusters is None else clusters)
    if clusters is None:
        effect = float(np.mean(counted.scores.sample_effect))
        dispersion, spare = _dispersion(fit, best, cells, effect)
        own, freedom = own * effect * dispersion, np.minimum(freedom, spare)
    labelled = best.labelled.var() * labelled_covariance(counted, fit.basis, weights * fit.fitted)

    # Hidden negatives go with the other negatives. Lost positives may be any of the failing rows,
    # and the Cauchy-Schwarz inequality bounds what their being uneven could do.
    failing = (1 - fit.fitted) / (weights @ (1 - fit.fitted))
    even = weights.sum() * failing
    changes = [*readings.changes, -readings.hidden * even, readings.lost * even]
    uneven = fit.spread(weights * failing) - np.outer(fit.shift(failing), fit.shift(failing))

    own, chance, anywhere = (
        fit.to_terms @ part @ fit.to_terms.T
        for part in (own, own + labelled, (readings.lost * weights.sum()) ** 2 * uneven)
    )
    # Satterthwaite's rule: only the clusters' part of the variance is itself uncertain.
    freedom = freedom * (chance.diagonal() / own.diagonal().clip(min=1e-100)) ** 2
    return Regression(
        terms=terms,
        coefficients=fit.coefficients,
        chance=chance,
        freedom=freedom.clip(max=len(design) - len(terms)),
        biases=np.array([_bias(fit, change) for change in changes]),
        anywhere=anywhere,
        outcome=best.sample,
        disagreement=readings.disagreement,
        lost=readings.lost,
        dispersion=dispersion,
    )


def _bias(fit: Logit, change: Floats) -> Floats:
    """Return how changed outcomes move the coefficients. Unlike a refit, it cannot fail."""
    if not change.any():
        return np.zeros(len(fit.terms))
    share = fit.fitted.clip(1e-9, 1 - 1e-9)
    slope = share * (1 - share)
    moved = share + slope * (fit.basis @ fit.shift(change))
    moved = moved.clip(_NEAREST * share, 1 - _NEAREST * (1 - share))
    return fit.to_terms @ fit.shift(slope * (logit(moved) - logit(share)))


def _dispersion(fit: Logit, best: Reading, cells: Ints, effect: float) -> tuple[float, float]:
    """Return Pearson's dispersion and its degrees of freedom, if cells clearly differ too much."""
    variances = effect * fit.fitted * (1 - fit.fitted + best.labelled.var())
    full = np.bincount(cells, fit.fitted * (1 - fit.fitted)) >= _FEWEST_EXPECTED
    residuals = np.bincount(cells, fit.weights * (best.sample - fit.fitted))[full]
    pearson = (residuals**2 / np.bincount(cells, fit.weights**2 * variances)[full]).sum()
    spare = int(full.sum()) - len(fit.terms)
    if spare > 0 and chdtrc(spare, pearson) < _OVERDISPERSED:
        return pearson / spare, spare
    return 1.0, np.inf
