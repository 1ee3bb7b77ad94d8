"""What every method is, and what it gives."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias

import numpy as np
import pandas as pd

from ocq.methods.counts import Counts
from ocq.methods.limits import Tail, widen
from ocq.results import Remarks
from ocq.rows.record import NO_KEYS, Rows
from ocq.scoring.audited.record import Calibration
from ocq.scoring.reference import Reference
from ocq.scoring.scores import Scores
from ocq.types import Flags, Floats

SAME_POSITIVES = "The limits assume that the sample's positives are like the labelled ones"
_MOST_NAMED = 5

# From the chance that each limit may err, to a centre and the two limits around it.
Margins: TypeAlias = Callable[[Tail], tuple[Floats, Floats, Floats]]


@dataclass(frozen=True, eq=False)
class Shares:
    """An estimate for each group, and limits at any level."""

    counts: Counts
    estimate: Floats
    margins: Margins
    flags: dict[str, Flags] = field(default_factory=dict)  # the method's verdicts on each group
    remarks: Remarks = field(default_factory=dict)
    chances: Floats = field(default_factory=partial(np.empty, (0, 0)))  # of a positive, by bin
    # How far the estimate may be too high, and too low, for reasons other than chance.
    overlap: Floats | float = 0.0
    drift: Floats | float = 0.0
    assumption: str = ""  # if it is not the method's own

    def notes(self, keys: pd.DataFrame = NO_KEYS) -> tuple[str, ...]:
        """Return all that there is to say, naming the groups of each remark by their `keys`."""
        remarks = (self.remarks | self.counts.remarks).items()
        named = (f"{_named(keys, groups)}{text}" for text, groups in remarks if groups.any())
        return (*named, *self.counts.notes)

    def limits(self, tail: Tail) -> tuple[Floats, Floats]:
        """Return limits within [0, 1] that leave at least a row to each side of the estimate.

        The spare row matters in tiny samples, which hold too little to check any assumption.
        """
        centre, low, high = self.margins(tail)
        counts, low = self.counts, np.minimum(low, 1.0)
        if np.count_nonzero(unjudged := counts.unjudged):
            # All of these rows may be positive, or none.
            low, high = low * (1 - unjudged), high * (1 - unjudged) + unjudged
        floor, row = counts.known / counts.n, 1 / counts.n
        low, high = widen(counts, np.maximum(centre, floor), np.maximum(low, floor), high, tail)
        low = np.maximum(low - counts.doubtful_positives, np.minimum(low, floor))
        high = high + counts.doubtful_negatives
        return (
            np.maximum(np.minimum(low, self.estimate - row), 0.0),
            np.minimum(np.maximum(high, self.estimate + row), 1.0),
        )


@dataclass(frozen=True, eq=False)
class Counted:
    """One class's shares, with the reference, rows and scores that they came from."""

    reference: Reference
    rows: Rows
    scores: Scores
    shares: Shares

    @property
    def notes(self) -> tuple[str, ...]:
        return self.shares.notes(self.rows.keys)


@dataclass(frozen=True, eq=False)
class Method:
    """A way to count: how it scores rows, where it cuts the scores, and how it reads the counts."""

    name: str
    assumption: str
    score: Callable[[Reference, Rows], Scores]
    cuts: Callable[[Floats], Floats]  # from the labelled positives' scores
    estimate: Callable[[Counts], Shares]
    heeds_verdicts: bool = False  # it gives way to those of a reference from `refit`

    def gives_way_to(self, reference: Reference) -> Calibration | None:
        """Return the calibration of the reference's verdict score, if that is to count instead."""
        verdicts = reference.verdicts
        return verdicts.calibration if verdicts and self.heeds_verdicts else None


def _named(keys: pd.DataFrame, groups: Flags) -> str:
    if not keys.shape[1]:
        return ""
    if groups.all():
        return "In every group: "
    shown = keys[groups].head(_MOST_NAMED).astype(str).fillna("empty")
    names = ", ".join(" / ".join(row) for row in shown.to_numpy())
    more = f" and {more:,} more" if (more := groups.sum() - len(shown)) else ""
    return f"For {' / '.join(map(str, keys.columns))} {names}{more}: "


def bounded(counts: Counts, share: Floats) -> Floats:
    """Keep a share at most 1, and at least that of the rows known to be positive.

    Unjudged rows take the share of the others, by Laplace's rule, which gives 1/2 from no rows.
    """
    if np.count_nonzero(unjudged := counts.unjudged):
        share = np.minimum(share, 1)
        share = share + unjudged * (1 - 2 * share) / (counts.n * (1 - unjudged) + 2)
    return np.minimum(np.maximum(share, counts.known / counts.n), 1.0)
