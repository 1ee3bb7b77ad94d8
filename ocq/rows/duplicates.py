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

# Odd, so that no column's hash loses a bit when they are added up.
_BY_COLUMN = pd.util.hash_array(np.arange(1, MAX_COLUMNS + MAX_COVARIATES + 1)) | np.uint64(1)
_SLOTS_PER_ROW = 16  # a power of two; under one other row in so many needs a search


def row_hashes(cells: Floats) -> Ints:
    """Return 64 bits for each row, which only its duplicates share."""

    def hashed(block: Floats) -> Ints:
        # Minus zero equals zero, and one empty cell another, whatever their bits.
        plain = np.fmax(block, -np.inf, order="C") + 0.0
        return pd.util.hash_array(plain.ravel()).reshape(block.shape) @ _BY_COLUMN[:width]

    width = cells.shape[1]
    return in_blocks(hashed, cells, 4 * width, least=8, cost=4 * width)


@dataclass(frozen=True, eq=False)
class Distinct:
    """The distinct rows of a table, in the order of their hashes."""

    hashes: Ints
    first: Ints  # where each first occurs
    copies: Ints
    taken: Flags  # by a hash's last bits, which rule out most other rows without a search

    def find(self, hashes: Ints) -> tuple[Ints, Ints]:
        """Return the rows that duplicate one of these, and which one."""
        rows = self.taken[_slots(hashes, len(self.taken))].nonzero()[0]
        places = self.hashes[:-1].searchsorted(hashes[rows])
        same = self.hashes[places] == hashes[rows]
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
    return (hashes & np.uint64(count - 1)).astype(np.intp)
