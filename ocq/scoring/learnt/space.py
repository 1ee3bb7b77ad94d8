"""Coordinates in which distances between rows mean something, whatever the columns' units."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri

from ocq.types import Flags, Floats

MOST_DIMENSIONS = 32
_LEVELS = ndtr(np.linspace(-3.5, 3.5, 57))


@dataclass(frozen=True, eq=False)
class NormalScale:
    """For each of several variables, a rising map under which its values look standard normal."""

    knots: Floats
    heights: Floats

    def __call__(self, variables: Floats) -> Floats:
        mapped = np.empty(variables.shape, np.float32)
        for at, values in enumerate(variables):
            mapped[at] = np.interp(values, self.knots[at], self.heights[at])
        return mapped


def normal_scale(variables: Floats) -> NormalScale:
    """Fit the map to a matrix with one variable in each row."""
    count = variables.shape[1]
    ranks = np.unique((_LEVELS * count).astype(int))
    knots = np.sort(variables, axis=1)[:, ranks]
    # Tied knots share their middle level.
    tied = knots[:, :, None] == knots[:, None, :]
    levels = (ranks + 0.5) / count
    return NormalScale(knots, ndtri((levels[tied.argmax(2)] + (tied * levels).max(2)) / 2))


@dataclass(frozen=True, eq=False)
class Space:
    """Maps rows to at most `MOST_DIMENSIONS` coordinates."""

    ranks: NormalScale
    centre: Floats
    spread: Floats
    offset: Floats
    axes: Floats

    def tamed(self, rows: Floats) -> Floats:
        """Blend each column's normal scores, which undo skew, with its values, which keep gaps."""
        deviations = np.clip((rows - self.centre) / self.spread, -4, 4).astype(np.float32)
        return (self.ranks(rows.T).T + deviations) / 2 - self.offset

    def __call__(self, rows: Floats) -> Floats:
        return self.tamed(rows) @ self.axes


def learn_space(
    pooled: Floats, anchors: Floats, labelled: Flags, repeats: float
) -> tuple[Space, Floats]:
    """Return the space, and the anchors in it.

    `pooled` must take rows from both tables at the same rate, so that the axes favour neither.
    """
    spread = np.where(np.ptp(pooled, axis=0) > 0, pooled.std(axis=0), np.inf)
    nothing = np.zeros(pooled.shape[1], np.float32)
    space = Space(normal_scale(pooled.T), pooled.mean(axis=0), spread, nothing, nothing)
    tamed = space.tamed(pooled)
    offset = tamed.mean(axis=0)
    tamed -= offset
    space = replace(space, offset=offset)
    tamed_anchors = tamed if anchors is pooled else space.tamed(anchors)

    weights = _column_weights(tamed_anchors, labelled, repeats)
    variances, directions = principal_axes((tamed * weights).astype(float))
    # Whitening halfway lets small directions count without letting noise take over.
    lengths = np.sqrt((variances + variances.mean()) / 2 + 1e-12)
    axes = (weights[:, None] * directions / lengths).astype(np.float32)
    return replace(space, axes=axes), tamed_anchors @ axes


def principal_axes(rows: Floats) -> tuple[Floats, Floats]:
    if rows.shape[1] > len(rows):
        _, sizes, directions = np.linalg.svd(rows, full_matrices=False)
        return sizes[:MOST_DIMENSIONS] ** 2 / len(rows), directions[:MOST_DIMENSIONS].T
    variances, directions = np.linalg.eigh(rows.T @ rows / len(rows))
    return variances[-MOST_DIMENSIONS:].clip(min=0), directions[:, -MOST_DIMENSIONS:]


def _column_weights(tamed: Floats, labelled: Flags, repeats: float) -> Floats:
    """Stretch the columns in which the tables differ, in centre or spread, far beyond chance."""
    linear = _standard(tamed)
    square = linear**2
    square = _standard(square - linear * (linear * square).mean(axis=0))
    m, total = labelled.sum(), len(labelled)
    differences = linear[labelled].mean(axis=0) ** 2 + square[labelled].mean(axis=0) ** 2
    chi_square = differences * m * total / (total - m) / repeats
    # All folds share these weights. Chance passes this bar in one sample in a thousand.
    bar = 2 * np.log(1000 * len(chi_square))
    excess = np.maximum(0, chi_square - bar)
    return np.sqrt(1 + 2 * excess / (excess.mean() + 1))


def _standard(columns: Floats) -> Floats:
    centred = columns - columns.mean(axis=0)
    return centred / (np.sqrt((centred**2).mean(axis=0)) + 1e-3)
