"""Putting columns on one scale, so that a scorer's result does not depend on their units."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ocq.rows.precision import are_constant, storage_noise
from ocq.scorers.tables import on_tables
from ocq.types import Floats, Ints, MatrixScore, ScoreFunction, Table

# A column that never varied has no scale, so any change in it counts as this many deviations.
FAR = 1_000.0


@dataclass(frozen=True, eq=False)
class Scaling:
    """Maps rows to deviations from the positives' mean, in units of their spread."""

    centre: Floats
    inverse_spread: Floats
    constant: Ints

    def __call__(self, rows: Floats) -> Floats:
        deviations = rows - self.centre
        deviations *= self.inverse_spread
        if len(self.constant):
            deviations[:, self.constant] = FAR * (np.abs(deviations[:, self.constant]) > 1)
        return deviations


def learn_scaling(positives: Floats) -> Scaling:
    # Measured from one row, so that a large offset costs no precision.
    offsets = positives - positives[0]
    mean = offsets.mean(axis=0, keepdims=True)
    spread = offsets.std(axis=0, ddof=1, mean=mean)
    # A range is at least the standard deviation, so most tables need no search for theirs.
    if (constant := are_constant(positives[0], spread)).any():
        constant = are_constant(positives[0], np.ptp(offsets, axis=0))
        spread = np.where(constant, storage_noise(positives[0]), spread)
    return Scaling(positives[0] + mean[0], 1 / spread, np.flatnonzero(constant))


@dataclass(frozen=True, eq=False)
class _ScaledScore:
    scaling: Scaling
    score: MatrixScore

    def __call__(self, rows: Floats) -> Floats:
        return self.score(self.scaling(rows))


def standardised(learn: Callable[[Floats], MatrixScore], positives: Table) -> ScoreFunction:
    """Fit `learn` on standardised columns, so that its scores do not depend on units."""

    def learn_scaled(matrix: Floats) -> MatrixScore:
        scaling = learn_scaling(matrix)
        return _ScaledScore(scaling, learn(scaling(matrix)))

    return on_tables(learn_scaled, positives)
