"""The named parts of the learnt score. Each is higher for a more positive row."""

from dataclasses import dataclass, replace

import numpy as np

from ocq.scoring.learnt.learners import outside, quadratic
from ocq.types import Floats, Ints

NEED_NEGATIVES = ("ratio", "laws")
LEAST_DENSITY = 1e-36  # just above single precision's smallest number


@dataclass(frozen=True, eq=False)
class Located:
    """Rows as the learners see them. The ridge fit and the densities have a row for each fold."""

    scorer: Floats  # ranks by the user's scorer
    tamed: Floats  # a row for each column
    points: Floats
    ridge: Floats
    near_positives: Floats
    near_negatives: Floats


@dataclass(frozen=True, eq=False)
class Fits:
    """What each fold has learnt, on a first axis of folds."""

    tails: Ints
    ridge: Floats
    laws: Floats

    def of(self, fold: slice) -> "Fits":
        return replace(self, tails=self.tails[fold], ridge=self.ridge[fold], laws=self.laws[fold])


def part(name: str, fits: Fits, rows: Located) -> Floats:
    """Return one part for each fold and row, whether or not the rows are training rows."""
    match name:
        case "scorer":
            return np.broadcast_to(rows.scorer, (len(fits.tails), len(rows.scorer)))
        case "column":
            return outside(fits.tails, rows.tamed)
        case "ridge":
            return rows.ridge
        case "density":
            return np.log(rows.near_positives + LEAST_DENSITY)
        case "ratio":
            return part("density", fits, rows) - np.log(rows.near_negatives + LEAST_DENSITY)
        case "laws":
            return quadratic(fits.laws, rows.points)
    raise KeyError(name)
