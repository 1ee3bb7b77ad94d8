"""Counting each class within what was dealt to it, so that no row counts twice.

A class's *part* holds its own rows, and those of the rest that resemble it most. The other classes
are gone from it, so the usual method has only the rest to set aside.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ocq.methods.counts import count
from ocq.methods.limits import Tail
from ocq.methods.shares import Counted, Method, Shares
from ocq.rows.record import UNJUDGED
from ocq.scoring.classes.joining import Joined
from ocq.types import Flags, Floats


@dataclass(frozen=True, eq=False)
class Part:
    """What was dealt to one class, by group."""

    size: Floats  # as a share of the sample
    deviation: Floats  # of that size, from mistaking one class for another
    within: Shares  # the class's share of its part
    # Another class has drifted and this one shows no sign of it, perhaps for having moved too far.
    suspect: Flags | bool = False

    @property
    def drifted(self) -> Flags:
        return self.within.flags.get("drifted", np.zeros(len(self.size), bool))

    @property
    def estimate(self) -> Floats:
        return self.size * self.within.estimate

    def margins(self, tail: Tail) -> tuple[Floats, Floats]:
        """Return how far the class's share may lie below and above `estimate`, at this `size`."""
        low, high = self.within.limits(tail)
        high = np.where(self.suspect, 1, high)
        return self.estimate - self.size * low, self.size * high - self.estimate


def parts_of(
    method: Method, alone: Sequence[Counted], joined: Joined, dealt: Floats, deviations: Floats
) -> list[Part]:
    """Return each class's part, from each row's part in each class."""
    parts = [
        _part(method, one, column[places], joined.sample.judged[places], deviation)
        for one, column, places, deviation in zip(
            alone, dealt.T, joined.places, deviations.T, strict=True
        )
    ]
    any_drifted = np.any([part.drifted for part in parts], axis=0)
    return [replace(part, suspect=any_drifted & ~part.drifted) for part in parts]


def _part(method: Method, one: Counted, dealt: Floats, judged: Flags, deviation: Floats) -> Part:
    """Count a class within its part, as if that were a sample of a whole number of rows."""
    rows = one.rows
    weights = rows.weights * (dealt + 1e-12)
    totals = rows.total(weights)
    sizes = totals.round().clip(min=1).astype(int)
    weights *= (sizes / totals)[rows.groups]
    part = replace(rows, weights=weights, sizes=sizes, known=np.zeros(len(sizes)))
    part = replace(part, trend_folds=np.where(judged, rows.trend_folds, UNJUDGED))
    counts, whole = count(part, one.scores, method.cuts(one.scores.labelled)), one.shares.counts
    if counts.drift and whole.drift:
        drift = replace(counts.drift, shift_elsewhere=whole.drift.shift_elsewhere)
        counts = replace(counts, drift=drift)
    return Part(totals / rows.sizes, deviation, method.estimate(counts))
