"""A ridge fit, and in closed form what it would have been without each unit."""

from dataclasses import dataclass

import numpy as np

from ocq.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Ridge:
    whitening: Floats
    whitened: Floats  # the features of the rows that taught
    coefficients: Floats  # on those: a row without each unit, and last one with all

    def held_out(self, units: Ints) -> Floats:
        """Return the fit at each row that taught, without its unit."""
        return np.vecdot(self.whitened, self.coefficients[units])

    def at(self, features: Floats, basis: Floats, units: Ints) -> Floats:
        """Return the fit at other rows, whose features have yet to be turned by the `basis`."""
        return np.vecdot(features, self.coefficients[units] @ self.whitening.T @ basis.T)


def fit_ridge(
    features: Floats, targets: Floats, weights: Floats, units: Ints, penalty: float
) -> Ridge:
    """Fit weighted rows, whose units are numbered from 0.

    With whitened features W, weights V and residuals r, leaving out some rows moves the
    coefficients by W'(I - VWW')⁻¹Vr, taken over those rows.
    """
    weighted = features * np.sqrt(weights)[:, None]
    whitening = inverse_root(weighted.T @ weighted, penalty)
    whitened = np.matmul(features, whitening, out=weighted)
    with_all = (weights * targets) @ whitened
    residuals, sizes = weights * (targets - whitened @ with_all), np.bincount(units)
    pulls, order = residuals / (1 - weights * np.vecdot(whitened, whitened)), units.argsort()
    firsts = np.append(order[sizes.cumsum() - sizes], 0)
    moves = whitened.take(firsts, axis=0)
    moves *= pulls[firsts, None]
    moves[-1] = 0
    # That is right for a unit of one row. The others are solved a size at a time.
    for size in np.unique(sizes[sizes > 1]):
        rows = order[sizes[units[order]] == size].reshape(-1, size)
        own = whitened[rows]
        hat = weights[rows, None] * own @ own.mT
        pulls = np.linalg.solve(np.eye(size, dtype=np.float32) - hat, residuals[rows, None])
        moves[units[rows[:, 0]]] = (pulls.mT @ own)[:, 0]
    return Ridge(whitening, whitened, np.subtract(with_all, moves, out=moves))


def inverse_root(products: Floats, penalty: float) -> Floats:
    """Return R such that R R' is the inverse of `products`, with a penalty on its diagonal."""
    from scipy import linalg

    penalised = products + penalty * np.eye(len(products), dtype=np.float32)
    return linalg.lapack.strtri(linalg.cholesky(penalised, check_finite=False))[0]
