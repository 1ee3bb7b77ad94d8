"""The dense columns that stand for a sparse row: its likeness to each class, its size and axes.

A row's likeness is its product with the class's mean row, whose cells are raised to a power: at 1
common columns rule, and at 0 all count alike that the class ever uses. A labelled row, and any copy
of it, is compared with the mean of the rows that do not belong with it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ocq.blocks import in_blocks
from ocq.rows.duplicates import Distinct, distinct_rows
from ocq.rows.sparse import (
    Sparse,
    as_sparse,
    blocks_of,
    owners,
    sparse_hashes,
    unit_rows,
    with_cells,
)
from ocq.types import Floats, Ints, Table

POWERS = (0.25, 0, 0.5, 1)  # the first gives the fixed score
_LEAST_TOTAL = 1e-7  # what subtraction leaves of a column that no other row uses is less


@dataclass(frozen=True, eq=False)
class Profile:
    """One class's sparse rows."""

    matrix: Sparse
    distinct: Distinct
    held_out: Floats  # each row's likeness, at each power
    weights: Sparse  # that give any other row's, with a row for each column


@dataclass(frozen=True, eq=False)
class Summary:
    """How sparse rows become cells. `own` is the place of a reference's class among the classes."""

    profiles: tuple[Profile, ...]
    own: int
    columns: Ints  # that the axes use
    axes: Floats

    @property
    def matrix(self) -> Sparse:
        return self.profiles[self.own].matrix

    @property
    def labels(self) -> tuple[str, ...]:
        classes = range(1, len(self.profiles) + 1)
        likeness = [f"likeness {at} (power {power})" for at in classes for power in POWERS]
        return (*likeness, "size", *(f"axis {at + 1}" for at in range(self.axes.shape[1])))

    def cells(self, table: Table) -> Floats:
        matrix = as_sparse(table, "sample", self.matrix.shape[1])
        return np.vstack([self._of_block(block) for block in blocks_of(matrix)])

    def _of_block(self, block: Sparse) -> Floats:
        hashes, (rows, lengths), parts = sparse_hashes(block), unit_rows(block), []
        for profile in self.profiles:
            parts.append((rows @ profile.weights).toarray())
            copies, places = profile.distinct.find(hashes)
            parts[-1][copies] = profile.held_out[profile.distinct.first[places]]
        # Rounded, so that rows which were scaled to one length do not differ by their rounding.
        size = np.log1p(lengths).round(3)
        return np.column_stack([*parts, size, _directions(rows[:, self.columns] @ self.axes)])


def _directions(points: Floats) -> Floats:
    return points / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-12)


def learn_profile(matrix: Sparse, together: Ints) -> Profile:
    """Return the profile of plain rows. Those that share a number in `together` leave together."""
    rows, m = unit_rows(matrix)[0].astype(float), matrix.shape[0]
    total, others = rows.sum(axis=0), (m - np.bincount(together)).clip(1)
    places = np.array([together, np.arange(m)], np.int32)  # or the product's would have 64 bits
    by_unit = csr_array((np.ones(m), tuple(places))) @ rows
    by_unit.sort_indices()

    def held_out(chosen: Ints) -> Floats:
        block = rows[chosen]
        units = together[chosen][owners(block)]
        rest = total[block.indices] - (by_unit[units, block.indices] if block.nnz else 0)
        terms = block.data[:, None] * _powers(rest, others[units])
        return np.column_stack([with_cells(block, term).sum(axis=1) for term in terms.T])

    likeness = in_blocks(held_out, np.arange(m), 1 + rows.nnz // m)
    weights = csr_array(_powers(total, m))
    return Profile(matrix, distinct_rows(sparse_hashes(matrix)), likeness, weights)


def _powers(totals: Floats, rows: Ints | int) -> Floats:
    signs = np.sign(totals) * (np.abs(totals) > _LEAST_TOTAL)
    return signs[:, None] * np.abs(totals / rows)[:, None] ** np.array(POWERS)
