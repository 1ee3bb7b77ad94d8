"""An upper limit on the positives among ranked rows, from one verdict in each equal slice.

Cut the ranking anywhere. Then

    positives = rows above the cut + positives below it - negatives above it.

The picks show some of each kind of stray. A cut is *clear* if they show few positives below it,
given the negatives above. Its *margin* is the least excess of positives below over negatives above
at which a clear cut is rarer than the rate allowed, wherever the strays lie. The limit is the
highest cut that is clear, as all beneath it are, plus its margin.

Margins do not depend on the verdicts. So the true total can pass the limit only if one cut, the
lowest that it passes by that cut's margin, is clear, which is no likelier than the rate allowed.
What counts as clear is thus free to choose: it affects the width alone.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import ndtri

from ocq.methods.audit.worst_case import at_least, at_most
from ocq.types import Flags, Floats, Ints

_CUTS_PER_SLICE = 16
# The normal curve is moved a little, so that no corner of its steps forces a larger margin.
_CAUTION, _NEGATIVES_DOUBTED, _POSITIVES_SPARED = 1.03, 0.5, 0.3
# Numbers of stray negatives are tried in bands this many standard deviations wide.
_BAND = 0.03


@dataclass(frozen=True)
class Slices:
    """Ranked rows, and the number of equal slices in each of several independent rounds."""

    rows: int
    rounds: tuple[int, ...]

    @property
    def rate(self) -> float:
        """The mean number of times that a row is picked."""
        return sum(self.rounds) / self.rows

    def above(self, cuts: Ints | int) -> Ints:
        """Return how many slices lie wholly above each cut, with a last axis of rounds."""
        return np.multiply.outer(cuts, self.rounds) // self.rows


def most_positives(slices: Slices, ranks: list[Ints], verdicts: list[Flags], tail: float) -> int:
    """Return a limit that errs at most `tail` of the time. Each round's ranks are in order."""
    step = max(1, slices.rows // (_CUTS_PER_SLICE * sum(slices.rounds)))
    cuts = np.append(np.arange(0, slices.rows, step), slices.rows)
    positives, negatives = np.zeros((2, len(cuts)), int)
    for own, positive, above in zip(ranks, verdicts, slices.above(cuts).T, strict=True):
        positives += positive.sum() - own[positive].searchsorted(cuts)
        # A slice that the cut divides counts below it only, which keeps the counts independent.
        negatives += np.append(0, np.cumsum(~positive))[above]
    unclear = positives[:-1] > _allowed(slices, cuts[:-1], negatives[:-1], tail)
    cut = int(cuts[np.flatnonzero(unclear).max(initial=-1) + 1])
    return cut + _margin(slices, cut, tail) - 1


def _unseen(slices: Slices, below: Floats, tail: float) -> Floats:
    """Return the mean count of positives below a cut that the picks miss `tail` of the time."""
    each_round = min(slices.rate / len(slices.rounds), 1 - 1e-12)
    thinly = slices.rate * np.log(tail) / np.log1p(-each_round)
    return np.minimum(below * (1 - tail ** (1 / below)), thinly)


def _allowed(slices: Slices, cuts: Ints | int, negatives: Ints, tail: float) -> Ints:
    """Return the most positives below a clear cut, by a score test at the least possible margin."""
    above, below = slices.above(cuts).sum(axis=-1), (slices.rows - cuts) * slices.rate
    excess = _unseen(slices, np.asarray(below), tail)
    z, each_round = -_CAUTION * ndtri(tail), slices.rate / len(slices.rounds)

    def edge(strays: Floats) -> tuple[Floats, Floats]:
        """Return the likeliest counts on the test's edge, for a mean count of negatives above."""
        of_positives = (strays + excess) * (1 - np.maximum((strays + excess) / below, each_round))
        of_negatives = strays * (1 - np.maximum(strays / np.maximum(above, 1), each_round))
        scale = z / np.sqrt(of_positives + of_negatives + 1e-9)
        return strays + excess - scale * of_positives, strays + scale * of_negatives

    seen, most = negatives - _NEGATIVES_DOUBTED, np.minimum(above, below - excess)
    strays = np.zeros(len(seen))
    for halving in range(1, 9 + sum(slices.rounds).bit_length()):
        more = strays + most / 2**halving
        strays = np.where(edge(more)[1] <= seen, more, strays)
    allowed = np.floor(edge(strays)[0] + _POSITIVES_SPARED).clip(min=0).astype(int)
    # So many negatives that even a side full of positives could not make up for them.
    outweighed = (most < above) & (seen > edge(most)[1])
    return np.where(outweighed, sum(slices.rounds), allowed)


@lru_cache(maxsize=4096)
def _margin(slices: Slices, cut: int, tail: float) -> int:
    """Return an excess, in rows, from which on the cut is clear at most `tail` of the time."""
    room, rate, rounds = slices.rows - cut, slices.rate, len(slices.rounds)
    if not room:
        return 1
    above = int(slices.above(cut).sum())
    fewest, most = _bands(min(cut, room), rate)

    # The negatives above, at the top of each band: their law from the mean to far beyond it.
    trials = np.minimum(rounds * most, above)
    mean = np.minimum(rate * most, trials)
    reach = min(above + 1, 12 + int(6 * np.sqrt(mean.max())))
    negatives = mean.astype(int)[:, None] + np.arange(reach + 1)
    chances = -np.diff(at_least(negatives, mean, trials), append=0.0)
    steps = np.maximum.accumulate(_allowed(slices, cut, np.arange(above + 1), tail))
    allowed = steps[negatives.clip(max=above)]
    allowed[:, -1] = steps[-1]

    # The positives below, at the foot of each band. A band that passes is done with.
    short, enough = 0, room + 1
    shared = _shared_row_cost(slices, cut)
    while enough - short > max(1, 0.01 / rate):
        margin = min((short + enough) // 2, max(2 * short, int(3 / rate)))
        positives = np.minimum(fewest + margin, room)
        trials = np.minimum(rounds * positives, sum(slices.rounds) - above)
        clear = (chances * at_most(allowed, rate * positives - shared, trials)).sum(axis=1)
        failing = (clear > tail) & (fewest + margin <= room)
        if failing.any():
            short, fewest = margin, fewest[failing]
            chances, allowed = chances[failing], allowed[failing]
        else:
            enough = margin
    return enough


def _bands(most: int, rate: float) -> tuple[Ints, Ints]:
    """Split the numbers of rows from 0 to `most` into bands, and return each one's two ends."""
    deviations = np.arange(1, np.sqrt(1 + most * rate), _BAND / 2)
    starts = np.unique(np.append(0, (deviations**2 - 1) / rate).astype(int))
    return starts, np.append(starts[1:] - 1, most)


def _shared_row_cost(slices: Slices, cut: int) -> float:
    """Return the most by which the picks above the cut can lower the mean count below it.

    If the last slice above passes over a row that it shares, the next is likelier to pick that row.
    """
    rounds = np.array(slices.rounds)
    before = slices.above(cut) * slices.rows % rounds / slices.rows
    return float((before * (rounds / slices.rows - before) / (1 - before)).sum())
