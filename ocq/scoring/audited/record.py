"""The record in which a reference keeps an audit's verdicts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ocq.results import counted
from ocq.rows.duplicates import row_hashes
from ocq.rows.record import Rows
from ocq.types import Flags, Floats, Ints

# The verdict score aims at 1 for a positive and 0 for a negative. Between these two it is unsure.
UNSURE = (0.25, 0.75)
CUT = 0.5
# If more of the matched values than this recur in a sample, its rows match by tying.
_MOST_TIED = 0.1


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One class's held-out verdict scores, in proportion to the rows that they stand for."""

    scores: Floats
    effect: float  # of uneven weights, and of units


@dataclass(frozen=True, eq=False)
class Calibration:
    """How the verdict score treats each class. Blanks are in the class in which they do harm."""

    positives: HeldOut
    negatives: HeldOut
    # The mean vote of each class, and the variance of the point halfway between the two.
    positive_vote: float
    negative_vote: float
    variance: float


@dataclass(frozen=True, eq=False)
class Verdicts:
    """The audited rows that were judged."""

    fingerprints: Ints
    positive: Flags
    calibration: Calibration | None  # None if the reference does not count by the verdict score
    finding: str  # which rows the reference rests on, and why

    def summary(self) -> str:
        yes, no = (
            counted(self.positive.sum(), "positive"),
            counted((~self.positive).sum(), "negative"),
        )
        return f"The audit found {yes} and {no}. {self.finding}"

    def of_rows(self, rows: Rows) -> Floats:
        """Return the verdict on each of a sample's rows that was audited, and NaN for the rest."""
        audited = pd.Series(self.positive, self.fingerprints).groupby(level=0).agg(["mean", "size"])
        places = np.where(rows.judged, audited.index.get_indexer(fingerprints(rows)), -1)
        copies = np.bincount(places[places >= 0], minlength=len(audited))
        tied = copies > audited["size"]
        if tied.sum() > _MOST_TIED * np.count_nonzero(copies):
            return np.full(len(rows), np.nan)
        return np.append(audited["mean"].mask(tied), np.nan)[places]


def fingerprints(rows: Rows) -> Ints:
    """Tell rows apart, but not by the last digits that a file may lose, or by filled cells."""
    fractions, exponents = np.frexp(rows.cells)
    rounded = np.ldexp(fractions.astype(np.float32), exponents, dtype=float)
    return np.where(rows.n_empty > 0, rows.hashes, row_hashes(rounded))


def votes(scores: Floats) -> Floats:
    """Return 1 for a clear positive, 0 for a clear negative, and a part for an unsure score."""
    return np.interp(scores, UNSURE, (0, 1))
