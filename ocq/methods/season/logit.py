"""Logistic regression of any outcome whose mean is a share, with errors robust to clusters.

The outcome may exceed 1, which statsmodels' binomial family does not allow for.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ocq.rows.frames import listed
from ocq.types import Floats, Ints

_ALIASED = 1e-7  # of a column's length, as in R's lm
_MOST_STEPS = 25  # as in R's glm
_SETTLED = 1e-4  # in log odds. Newton's method squares the error at each step
# Below this leverage, correcting a cluster's residual would change it by under half a percent.
_SLIGHT_LEVERAGE = 0.01


@dataclass(frozen=True, eq=False)
class Logit:
    """A fit in a basis where the information matrix is the identity, so nothing needs inverting.

    Adding d to the outcomes moves the coefficients by `to_terms @ basis.T @ (weights * d)`.
    """

    terms: list[str]
    coefficients: Floats
    fitted: Floats
    weights: Floats
    basis: Floats
    to_terms: Floats

    def shift(self, change: Floats) -> Floats:
        return (self.weights * change) @ self.basis

    def spread(self, variances: Floats) -> Floats:
        """Return the covariance that independent errors in the weighted outcomes cause."""
        return (self.basis.T * variances) @ self.basis


def fit_logit(
    basis: Floats, to_terms: Floats, terms: list[str], outcome: Floats, weights: Floats
) -> Logit:
    """Solve the likelihood equations of a logistic regression, by Newton's method."""
    place, fitted = np.zeros(len(terms)), np.full(len(basis), 0.5)
    for _ in range(_MOST_STEPS):
        values, axes = np.linalg.eigh((basis.T * (weights * fitted * (1 - fitted))) @ basis)
        if values[0] < 1e-12 * weights.mean():
            break
        root = axes / np.sqrt(values)
        step = root @ (root.T @ ((weights * (outcome - fitted)) @ basis))
        place += step
        fitted = expit(basis @ place)
        if np.abs(basis @ step).max() < _SETTLED:
            return Logit(
                terms, to_terms @ place, fitted, weights, (root.T @ basis.T).T, to_terms @ root
            )
    raise ValueError(
        f"The share cannot be told from 0 or from 1 for some values of "
        f"{_resting_on(axes[:, 0], to_terms, terms)}, so the log odds are infinite (separation). "
        "Merge or leave out such a category, or use fewer terms. ocq.quantify with by= gives its "
        "share, with limits."
    )


def orthonormal(design: Floats, terms: list[str]) -> tuple[Floats, Floats]:
    """Return the design with orthonormal columns, and the matrix that makes them so."""
    if len(design) <= len(terms):
        raise ValueError(f"sample has too few rows for {len(terms)} coefficients. Use fewer terms.")
    triangle = np.asarray(np.linalg.qr(design, mode="r"))
    aliased = np.abs(triangle.diagonal()) <= _ALIASED * np.linalg.norm(triangle, axis=0)
    if aliased.any():
        raise ValueError(
            f"Term {terms[aliased.argmax()]!r} is constant, or follows from the terms before it "
            "(collinearity), so its effect cannot be told from theirs. Leave it out of formula."
        )
    to_terms = np.linalg.inv(triangle)
    return (to_terms.T @ design.T).T, to_terms


def _resting_on(direction: Floats, to_terms: Floats, terms: list[str]) -> str:
    """Name the terms that move most along a direction, each in units of its own error."""
    parts = np.abs(to_terms @ direction) / np.linalg.norm(to_terms, axis=1)
    return listed([terms[at] for at in np.flatnonzero(parts > 0.7 * parts.max())])


def cluster_covariance(fit: Logit, outcome: Floats, clusters: Ints) -> tuple[Floats, Floats]:
    """Return the sandwich covariance, and each term's degrees of freedom.

    Each cluster's residual is enlarged for its leverage (Bell and McCaffrey's CR2). A term has one
    degree of freedom fewer than the number of equal clusters that would inform it as well.
    """
    residuals = fit.weights * (outcome - fit.fitted)
    information = fit.weights * fit.fitted * (1 - fit.fitted)
    sums: Floats = np.column_stack(
        [np.bincount(clusters, residuals * axis) for axis in fit.basis.T]
    )
    leverages = np.bincount(clusters, information * np.vecdot(fit.basis, fit.basis))
    heavy = np.flatnonzero((leverages > _SLIGHT_LEVERAGE)[clusters])
    heavy = heavy[clusters[heavy].argsort(kind="stable")]
    for rows in filter(len, np.split(heavy, 1 + np.flatnonzero(np.diff(clusters[heavy])))):
        own, cluster = fit.basis[rows], clusters[rows[0]]
        values, axes = np.linalg.eigh((own.T * information[rows]) @ own)
        if values[-1] > 1 - 1e-6:
            raise ValueError(
                f"One cluster alone decides {_resting_on(axes[:, -1], fit.to_terms, fit.terms)}, "
                "so nothing shows how far another would differ. Each category needs two clusters "
                "or more: merge categories, use fewer terms, or name smaller clusters in cluster=."
            )
        sums[cluster] = axes @ (sums[cluster] @ axes / np.sqrt(1 - values))

    def worth(term: Floats) -> float:
        parts = np.bincount(clusters, fit.weights * information * (fit.basis @ term) ** 2)
        return parts.sum() ** 2 / (parts @ parts)

    freedom = np.array([worth(term) for term in fit.to_terms]) - 1
    return sums.T @ sums, freedom.clip(1, max(1, len(sums) - len(fit.terms)))
