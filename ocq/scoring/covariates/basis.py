"""The shapes that a trend may take over the covariates.

A trend has a height at each knot of a numeric covariate, joined by straight lines, and one for each
category. Its prior makes near knots alike, and draws each category towards the others.
"""

from dataclasses import dataclass
from functools import reduce
from itertools import combinations

import numpy as np

from ocq.types import Flags, Floats, Ints

_KNOTS = 16  # evenly spaced, and as many again at quantiles, where the rows are
_PAIR_KNOTS = 4
# As a share of the labelled range: the next night is often a trifle colder than any before it.
_MARGIN = 0.05
_LENGTH = 2.0  # in labelled ranges; the prior expects gentle bends, and the rows may overrule it
_PAIR_VARIANCE = 0.1  # an interaction is usually smaller than the effects that it joins
_MOST_HEIGHTS = 300  # interactions stop here, since fitting takes the cube of this


@dataclass(frozen=True, eq=False)
class Axis:
    """One covariate. `span` is 0 for categories, whose codes are the knots."""

    column: int
    knots: Floats
    span: float

    def locate(self, covariates: Floats) -> tuple[Ints, Floats]:
        """Return the knots around each row, and their weights."""
        values, last = covariates[:, self.column, None], len(self.knots) - 1
        if not self.span:
            return np.minimum(values, last).astype(int), np.ones(values.shape)
        place = np.interp(values, self.knots, np.arange(last + 1))
        below = np.minimum(place.astype(int), last - 1)
        return np.hstack([below, below + 1]), np.hstack([below + 1 - place, place - below])

    def prior_root(self) -> Floats:
        """Return a root of the heights' prior covariance, which for numbers is Matérn's 3/2."""
        if not self.span:
            # A common level, plus an independent departure of the same variance.
            count = len(self.knots)
            return np.eye(count) + (np.sqrt(count + 1) - 1) / count
        apart = np.sqrt(3) * np.abs(self.knots[:, None] - self.knots) / (_LENGTH * self.span)
        return np.linalg.cholesky((1 + apart) * np.exp(-apart) + 1e-9 * np.eye(len(apart)))


@dataclass(frozen=True, eq=False)
class Design:
    """For each row, the few heights that its trend depends on, and their weights."""

    places: Ints
    weights: Floats


@dataclass(frozen=True, eq=False)
class Basis:
    """A term for each covariate, then one for each pair of them."""

    axes: tuple[Axis, ...]
    terms: tuple[tuple[Axis, ...], ...]

    def covers(self, covariates: Floats) -> Flags:
        """Flag the rows with no covariate that is empty, out of range or an unseen category."""
        low, high = np.array([axis.knots[[0, -1]] for axis in self.axes]).T
        return ((covariates >= low) & (covariates <= high)).all(axis=1)

    def design(self, covariates: Floats) -> Design:
        places, weights, start = [], [], 0
        for first, *others in self.terms:
            place, weight = first.locate(covariates)
            for axis in others:
                other_place, other_weight = axis.locate(covariates)
                place = np.hstack([len(axis.knots) * at[:, None] + other_place for at in place.T])
                weight = np.hstack([part[:, None] * other_weight for part in weight.T])
            places.append(start + place)
            weights.append(weight)
            start += _heights((first, *others))
        return Design(np.hstack(places), np.hstack(weights))

    def prior_root(self) -> Floats:
        from scipy.linalg import block_diag

        roots = [
            reduce(np.kron, [axis.prior_root() for axis in term])
            * np.sqrt(_PAIR_VARIANCE) ** (len(term) - 1)
            for term in self.terms
        ]
        return block_diag(*roots)


def learn_basis(covariates: Floats, categorical: list[bool]) -> Basis:
    """Place the knots among complete covariates, whose categories are numbered without a gap."""
    columns = list(enumerate(zip(covariates.T, categorical, strict=True)))
    axes, coarse = (
        [_axis(at, values, count * (not is_category)) for at, (values, is_category) in columns]
        for count in (_KNOTS, _PAIR_KNOTS)
    )
    terms: list[tuple[Axis, ...]] = [(axis,) for axis in axes]
    for pair in sorted(combinations(coarse, 2), key=_heights):
        if sum(map(_heights, [*terms, pair])) <= _MOST_HEIGHTS:
            terms.append(pair)
    return Basis(tuple(axes), tuple(terms))


def _heights(term: tuple[Axis, ...]) -> int:
    return int(np.prod([len(axis.knots) for axis in term]))


def _axis(column: int, values: Floats, count: int) -> Axis:
    if not count:
        return Axis(column, np.arange(values.max() + 1), 0.0)
    # Without the last hundredths, so that a few stray values do not set the scale.
    low, high = np.quantile(values, [0.01, 0.99])
    span = float(high - low or np.ptp(values))
    ends = [values.min() - _MARGIN * span, values.max() + _MARGIN * span]
    quantiles = np.quantile(values, np.linspace(0, 1, count), method="nearest")
    inner = np.r_[np.linspace(low, high, count), quantiles] if count == _KNOTS else quantiles[1:-1]
    return Axis(column, np.unique(np.r_[ends, inner]), span)
