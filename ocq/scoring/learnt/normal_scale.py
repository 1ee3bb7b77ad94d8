"""Normal scores: a rising map under which a variable's values look standard normal."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from ocq.blocks import evenly_spaced
from ocq.types import Floats, Ints

# A table of this many steps is ten times as fast as interpolating, and finer than the ranks' noise.
_STEPS = 512
_LEVELS = 4096
_DEVIATES = ndtri((np.arange(_LEVELS + 1) + 1) / (_LEVELS + 2)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class NormalScale:
    """The maps of several variables, one to a row."""

    centre: Floats
    spread: Floats
    heights: Floats

    def __call__(self, variables: Floats) -> Floats:
        return self.heights.take(_steps(variables, self.centre, self.spread))

    def of(self, rows: slice) -> "NormalScale":
        return NormalScale(self.centre[rows], self.spread[rows], self.heights[rows])


def normal_scores(variables: Floats) -> tuple[NormalScale, Floats]:
    """Fit the maps to a matrix with one variable in each row, and apply them to it."""
    glance = np.sort(evenly_spaced(variables.T, 255).T, axis=1)
    least, low, centre, high, most = glance[:, np.arange(5) * (glance.shape[1] - 1) // 4].T[
        ..., None
    ]
    spread = np.where(high > low, high - low, most - least) + np.float32(1e-20)
    steps = _steps(variables, centre, spread)
    counts = np.bincount(steps.ravel(), minlength=len(variables) * _STEPS).reshape(-1, _STEPS)
    # Tied values share their middle rank.
    total = 2 * steps.shape[1]
    # A later value beyond all of these must rank with their extreme, or it would stand out.
    middles = (2 * counts.cumsum(axis=1) - counts).clip(1, total - 1)
    heights = _DEVIATES.take(middles * _LEVELS // total)
    return NormalScale(centre, spread, heights), heights.take(steps)


def _steps(variables: Floats, centre: Floats, spread: Floats) -> Ints:
    """Place each value in its row of the table, whose steps widen away from the centre."""
    places = variables - centre
    places /= np.abs(places) + spread
    places *= _STEPS // 2 - 1
    places += _STEPS // 2 + 0.5
    return places.astype(np.intp) + _STEPS * np.arange(len(places))[:, None]
