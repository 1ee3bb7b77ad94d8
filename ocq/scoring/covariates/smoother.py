"""Ridge regression on a `Basis`, for every fold and every column at once.

One eigendecomposition for each fold serves all columns and all penalties, and is kept for the
scores of each later sample.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ocq.scoring.covariates.basis import Design
from ocq.scoring.scores import copy_effect
from ocq.types import Floats, Ints

# The noise's variance over the trend's. Each column takes the one of greatest marginal likelihood.
_PENALTIES = np.logspace(-7, 3, 31)
# In twice the log likelihood. An unrelated column passes about once in 400 times.
_EVIDENCE = 7.0


@dataclass(frozen=True, eq=False)
class Smoother:
    """There is a fit without each fold's rows and, last, one with all the rows."""

    design: Design
    folds: Ints
    adder: Any  # a sparse matrix that adds up the rows at each fold's heights
    directions: Floats  # fit, height, direction
    information: Floats  # fit, direction
    units: Ints  # each row's animal or part, numbered from 0
    clustering: float  # the design effect of those on the conditions: 1 if a unit's vary freely

    def penalties(self, centred: Floats) -> Floats:
        """Return each column's penalty, which is infinite where no trend is evident."""
        seen = (self.directions[-1].T @ self.sums(centred)[-1]) ** 2
        total = (centred**2).sum(axis=0) + 1e-300
        explained = (1 / (self.information[-1] + _PENALTIES[:, None])) @ seen / total
        cost = np.log1p(self.information[-1] / _PENALTIES[:, None]).sum(axis=1, keepdims=True)
        rows = len(centred) / self.effects(centred)
        evidence = -rows * np.log1p(-np.minimum(explained, 1 - 1e-12)) - cost
        return np.where(evidence.max(axis=0) > _EVIDENCE, _PENALTIES[evidence.argmax(0)], np.inf)

    def effects(self, centred: Floats) -> Floats | float:
        """Return each column's design effect on its trend (Moulton's factor).

        Where a unit's rows share their conditions, its own quirks would pass for a trend.
        """
        if self.clustering == 1:
            return 1.0
        return 1 + (self.clustering - 1) * _likeness(centred, self.units)

    def heights(self, centred: Floats, penalties: Floats, fits: slice = slice(None)) -> Floats:
        """Return the trends, by fit, height and column."""
        directions = self.directions[fits]
        seen = directions.swapaxes(1, 2) @ self.sums(centred)[fits]
        return directions @ (seen / (self.information[fits, :, None] + penalties))

    def covariances(self, penalty: float) -> Floats:
        """Return each fit's posterior covariance of the heights, in units of the noise's."""
        scaled = self.directions / (self.information[:, None] + penalty)
        return scaled @ self.directions.swapaxes(1, 2)

    def freedom(self, penalty: float) -> float:
        """Return the effective number of heights."""
        return float((self.information[-1] / (self.information[-1] + penalty)).sum())

    def sums(self, values: Floats) -> Floats:
        """Return the training rows' values added up at each height, by fit, height and column."""
        by_fold = (self.adder @ values).reshape(*self.information.shape, values.shape[1])
        return by_fold.sum(axis=0) - by_fold


def learn_smoother(design: Design, folds: Ints, prior_root: Floats) -> Smoother:
    fits, size = int(folds.max()) + 2, len(prior_root)
    adder = spread_out(design, folds, fits, size).T.tocsr()
    products = adder @ spread_out(design, 0, 1, size)
    by_fold = products.toarray().reshape(fits, size, size)
    grams = prior_root.T @ (by_fold.sum(axis=0) - by_fold) @ prior_root
    information, directions = np.linalg.eigh(grams)
    directions, each_alone = prior_root @ directions, np.arange(len(folds))
    return Smoother(design, folds, adder, directions, information.clip(min=0), each_alone, 1.0)


def in_units(smoother: Smoother, units: Ints, covariates: Floats) -> Smoother:
    """Return the smoother for rows that come in units, as far as those share their covariates."""
    alike = _likeness(covariates - covariates.mean(axis=0), units).max()
    return replace(smoother, units=units, clustering=1 + (copy_effect(units) - 1) * alike)


def _likeness(centred: Floats, units: Ints) -> Floats:
    """Return the correlation between two rows of one unit, in each column."""
    sums = np.zeros((units.max() + 1, centred.shape[1]))
    np.add.at(sums, units, centred)
    squares = (centred**2).sum(axis=0)
    products = (sums**2).sum(axis=0) - squares
    return (products / (squares * (copy_effect(units) - 1) + 1e-12)).clip(0, 1)


def spread_out(design: Design, blocks: Ints | int, count: int, size: int) -> Any:
    """Return the design as a sparse matrix, with each row in one of `count` blocks of columns."""
    from scipy.sparse import csr_array

    rows, width = design.places.shape
    columns = design.places + size * np.reshape(blocks, (-1, 1))
    starts = np.arange(rows + 1) * width
    return csr_array((design.weights.ravel(), columns.ravel(), starts), (rows, count * size))


def trend_at(heights: Floats, design: Design, fits: Ints | int) -> Floats:
    """Return each row's trend in every column, by its own one of the fits. -1 is the last."""
    count, size, width = heights.shape
    # SciPy does not check a sparse matrix's indices, and would read outside the array.
    return spread_out(design, fits % count, count, size) @ heights.reshape(count * size, width)


def leverages(covariances: Floats, design: Design, fits: Ints | int) -> Floats:
    """Return the variance of each row's trend, in units of the noise's."""
    places, weights = design.places, design.weights
    own = covariances[np.reshape(fits, (-1, 1, 1)), places[:, :, None], places[:, None]]
    return np.einsum("ijk,ij,ik->i", own, weights, weights)
