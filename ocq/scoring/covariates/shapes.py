"""Finding conditions under which the positives differ in more than centre and spread."""

import numpy as np

from ocq.blocks import scattered
from ocq.scoring.covariates.smoother import Smoother
from ocq.types import Floats

_MOST_AXES = 10
_MOST_COLUMNS = 200
_WILD = 3.0  # deviations, beyond which a product would rest on one row
_PENALTY = 3.0  # a condition with this few rows counts half
# The contrast must explain this share of a product's variance, and twice what chance would.
_LEAST_EXPLAINED = 0.15


def shape_contrast(smoother: Smoother, matrix: Floats) -> Floats:
    """Return heights whose sign parts the conditions that differ most in shape, or else zeros.

    Shape is what remains once the trends are out: correlations, and the features' categories.
    """
    axes = _leading_axes(matrix)
    first, second = np.triu_indices(axes.shape[1])
    products = _standard(np.hstack([axes, axes[:, first] * axes[:, second]]))
    information = smoother.information[-1]
    directions = smoother.directions[-1] / np.sqrt(information + _PENALTY)
    seen = directions.T @ smoother.sums(products)[-1]
    strengths, contrasts = np.linalg.eigh(seen.T @ seen)
    by_chance = (np.sqrt(smoother.freedom(_PENALTY)) + np.sqrt(len(strengths))) ** 2
    evident = strengths[-1] > max(
        2 * by_chance * smoother.clustering, _LEAST_EXPLAINED * len(matrix)
    )
    return evident * (directions @ seen @ contrasts[:, -1])


def _leading_axes(matrix: Floats) -> Floats:
    columns = _standard(matrix).clip(-_WILD, _WILD)
    columns = columns[:, scattered(np.arange(columns.shape[1]), _MOST_COLUMNS)]
    variances, directions = np.linalg.eigh(columns.T @ columns / len(columns))
    # Axes without variance, as of a category's indicators, hold only rounding.
    kept = directions[:, -_MOST_AXES:] * (variances[-_MOST_AXES:] > 1e-6)
    return _standard(columns @ kept).clip(-_WILD, _WILD)


def _standard(columns: Floats) -> Floats:
    varies = np.ptp(columns, axis=0) > 0
    return (columns - columns.mean(axis=0)) / np.where(varies, columns.std(axis=0), np.inf)
