"""Finding rows that are exact duplicates of one another.

Duplicates must share a fold and a score. Otherwise a scorer is flattered by having seen the row,
and ties between the positives and the sample break by the accident of which model scored them.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ocq.blocks import in_blocks
from ocq.rows.covariates import MAX_COVARIATES
from ocq.rows.schema import MAX_COLUMNS
from ocq.types import Flags, Floats, Ints

# Two for each column. Odd, so that no cell loses a bit by being multiplied.
_MULTIPLIERS = pd.util.hash_array(1 + np.arange(2 * (MAX_COLUMNS + MAX_COVARIATES))) | 1
_SLOTS_PER_ROW = 16  # a power of two; under one other row in so many needs a search


def row_hashes(cells: Floats) -> Ints:
    """Return 64 bits for each row, which only its duplicates share.

    They are a sum of the cells' bits times random numbers. A product carries a difference only
    upwards, and round numbers differ only at the top, so each cell also enters with its bytes
    reversed. The highest bits of the result are the best mixed.
    """

    def hashed(block: Floats) -> Ints:
        # Minus zero equals zero, and one empty cell another, whatever their bits.
        plain = np.add(block, 0.0, dtype=float)
        plain[np.isnan(plain)] = np.nan
        bits, turned = plain.view("u8"), plain.astype(plain.dtype.newbyteorder()).view("u8")
        return np.vecdot(bits, first) + np.vecdot(turned, second)

    width = cells.shape[1]
    first, second = _MULTIPLIERS[:width], _MULTIPLIERS[width : 2 * width]
    return in_blocks(hashed, cells, 4 * width, least=8, cost=4 * width)


@dataclass(frozen=True, eq=False)
class Distinct:
    """The distinct rows of a table, in the order of their hashes."""

    hashes: Ints
    first: Ints  # where each first occurs
    copies: Ints
    taken: Flags  # by a hash's first bits, which rule out most other rows without a search

    def find(self, hashes: Ints) -> tuple[Ints, Ints]:
        """Return the rows that duplicate one of these, and which one."""
        rows = self.taken[_slots(hashes, len(self.taken))].nonzero()[0]
        places = self.hashes[:-1].searchsorted(sought := hashes[rows])
        same = self.hashes[places] == sought
        return rows[same], places[same]

    def count(self, hashes: Ints) -> Ints:
        """Return how often each of these rows occurs among others."""
        return np.bincount(self.find(hashes)[1], minlength=len(self.hashes))

    def are_all_among(self, copies: Ints) -> bool:
        """Whether other rows, in which `count` found these `copies`, hold the whole table."""
        return not np.count_nonzero(copies < self.copies)


def distinct_rows(hashes: Ints) -> Distinct:
    distinct, first, copies = np.unique(hashes, return_index=True, return_counts=True)
    taken = np.zeros(_SLOTS_PER_ROW << len(distinct).bit_length(), bool)
    taken[_slots(distinct, len(taken))] = True
    return Distinct(distinct, first, copies, taken)


def _slots(hashes: Ints, count: int) -> Ints:
    return (hashes >> (65 - count.bit_length())).view(np.int64)
