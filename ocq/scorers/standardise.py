"""What the built-in scorers share: reading any table, and putting its columns on one scale."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ocq.blocks import in_blocks
from ocq.rows import Schema, as_frame, expand, learn_schema
from ocq.rows.cells import plain_cells, refuse_empty_columns
from ocq.rows.empty import fill_cells
from ocq.rows.precision import are_constant, storage_noise
from ocq.rows.schema import numeric_schema
from ocq.types import Floats, Ints, ScoreFunction, Table

MatrixScore: TypeAlias = Callable[[Floats], Floats]

# A column that never varied has no scale, so any change in it counts as this many deviations.
FAR = 1_000.0


@dataclass(frozen=True, eq=False)
class TableScore:
    """A function of matrices that takes any table with the positives' columns."""

    schema: Schema
    score: MatrixScore

    def __call__(self, rows: Table) -> Floats:
        cells, blank = plain_cells(self.schema, rows, "rows")
        if blank is not None and np.isnan(cells).any():
            label = self.schema.labels[np.isnan(cells).any(axis=0).argmax()]
            raise ValueError(
                f"Column {label!r} of rows has an empty cell (NaN), so a row cannot be scored on "
                "its own. ocq.quantify and ocq.augment fill such cells from similar rows."
            )
        if not len(cells):
            return np.empty(0)
        return self.of_cells(cells)

    def of_cells(self, cells: Floats) -> Floats:
        """Score cells that are already known to be complete and finite."""
        return in_blocks(self._score_block, cells, len(self.schema.owners) // 2 + 1)

    def _score_block(self, cells: Floats) -> Floats:
        return self.score(expand(self.schema, cells))


def on_tables(learn: Callable[[Floats], MatrixScore], positives: Table) -> ScoreFunction:
    """Fit `learn`, which knows only complete matrices, on a table of any kind."""
    if type(positives) is np.ndarray and positives.ndim == 2 and positives.dtype.kind in "fiub":
        schema = numeric_schema(positives.shape[1])
    else:
        schema = learn_schema(as_frame(positives, "positives"))
    cells, blank = plain_cells(schema, positives, "positives")
    if blank is not None:
        cells = cells[~blank]
    if len(cells) < 2 or not cells.size:
        raise ValueError(f"Too few positives: a scorer needs 2 rows or more, not {len(cells)}.")
    if blank is not None:
        refuse_empty_columns(schema, cells, "positives")
        cells, _ = fill_cells(schema.indicators, cells, seed=0)
    return TableScore(schema, learn(expand(schema, cells)))


@dataclass(frozen=True, eq=False)
class Scaling:
    """Maps rows to deviations from the positives' mean, in units of their spread."""

    centre: Floats
    inverse_spread: Floats
    constant: Ints

    def __call__(self, rows: Floats) -> Floats:
        deviations = rows - self.centre
        deviations *= self.inverse_spread
        if len(self.constant):
            deviations[:, self.constant] = FAR * (np.abs(deviations[:, self.constant]) > 1)
        return deviations


def learn_scaling(positives: Floats) -> Scaling:
    # Measured from one row, so that a large offset costs no precision.
    offsets = positives - positives[0]
    constant = are_constant(positives[0], np.ptp(offsets, axis=0))
    spread = np.where(constant, storage_noise(positives[0]), offsets.std(axis=0, ddof=1))
    return Scaling(positives[0] + offsets.mean(axis=0), 1 / spread, np.flatnonzero(constant))


@dataclass(frozen=True, eq=False)
class _ScaledScore:
    scaling: Scaling
    score: MatrixScore

    def __call__(self, rows: Floats) -> Floats:
        return self.score(self.scaling(rows))


def standardised(learn: Callable[[Floats], MatrixScore], positives: Table) -> ScoreFunction:
    """Fit `learn` on standardised columns, so that its scores do not depend on units."""

    def learn_scaled(matrix: Floats) -> MatrixScore:
        scaling = learn_scaling(matrix)
        return _ScaledScore(scaling, learn(scaling(matrix)))

    return on_tables(learn_scaled, positives)
