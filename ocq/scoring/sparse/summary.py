"""The dense columns that stand for a sparse row: its likeness to each class, its size and axes.

A row's likeness is its product with the class's mean row, whose cells are raised to a power: at 1
common columns rule, and at 0 all count alike that the class ever uses. A labelled row, and any copy
of it, is compared with the mean of the other folds. Other rows are dealt among the same means, as
any slight difference between two formulas would tell the tables apart.
"""

from dataclasses import dataclass

import numpy as np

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


@dataclass(frozen=True, eq=False)
class Profile:
    """One class's sparse rows."""

    matrix: Sparse
    distinct: Distinct
    folds: Ints
    places: Ints  # each column's among the means, whose last one stands for all unused columns
    means: Floats  # of the rows outside each fold

    def likeness(self, rows: Sparse, hashes: Ints) -> Floats:
        """Return the likeness of rows of length 1, at each power."""
        folds = self.folds[hashes % len(self.folds)]
        copies, places = self.distinct.find(hashes)
        folds[copies] = self.folds[self.distinct.first[places]]
        means = self.means[folds[owners(rows)], self.places[rows.indices]]
        signed, sizes = rows.data * np.sign(means), np.abs(means)
        terms = (with_cells(rows, signed * sizes**power) for power in POWERS)
        return np.column_stack([term.sum(axis=1) for term in terms])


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
        hashes, (rows, lengths) = sparse_hashes(block), unit_rows(block)
        parts = [profile.likeness(rows, hashes) for profile in self.profiles]
        # Rounded, so that rows which were scaled to one length do not differ by their rounding.
        size = np.log1p(lengths).round(3)
        return np.column_stack([*parts, size, _directions(rows[:, self.columns] @ self.axes)])


def _directions(points: Floats) -> Floats:
    return points / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-12)


def learn_profile(matrix: Sparse, folds: Ints) -> Profile:
    """Return the profile of plain rows that have been dealt into folds."""
    columns = np.unique(matrix.indices)
    places = np.full(matrix.shape[1], len(columns), np.int32)
    places[columns] = np.arange(len(columns))
    rows = unit_rows(matrix[:, columns])[0]
    means = np.zeros((folds.max() + 1, len(columns) + 1), np.float32)
    for fold, mean in enumerate(means):
        others = folds != fold
        mean[:-1] = others.astype(np.float32) @ rows / max(1, others.sum())
    return Profile(matrix, distinct_rows(sparse_hashes(matrix)), folds, places, means)
