"""Letting a scorer that knows only complete matrices read any table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ocq.blocks import in_blocks
from ocq.rows import Schema, as_frame, expand, learn_schema
from ocq.rows.cells import are_complete, plain_cells, refuse_empty_columns, unchecked_cells
from ocq.rows.empty import fill_cells
from ocq.rows.schema import numeric_schema
from ocq.types import Floats, MatrixScore, ScoreFunction, Table


@dataclass(frozen=True, eq=False)
class TableScore:
    """A function of matrices that takes any table with the positives' columns."""

    schema: Schema
    score: MatrixScore
    thread_safe: bool

    def __call__(self, rows: Table) -> Floats:
        cells = unchecked_cells(self.schema, rows, "rows")
        return self._by_block(self._checked)(cells) if len(cells) else np.empty(0)

    @property
    def of_matrix(self) -> MatrixScore:
        """The same function, for a matrix that is already known to be complete and finite."""
        return self._by_block(self.score)

    def _by_block(self, score: MatrixScore) -> MatrixScore:
        width = len(self.schema.owners)
        return partial(in_blocks, score, width=width // 2 + 1, cost=width * self.thread_safe)

    def _checked(self, cells: Floats) -> Floats:
        """Check a block just before scoring it, so that it is fetched from memory once."""
        if not are_complete(self.schema, cells, "rows") and np.isnan(cells).any():
            label = self.schema.labels[np.isnan(cells).any(axis=0).argmax()]
            raise ValueError(
                f"Column {label!r} of rows has an empty cell (NaN), so a row cannot be scored on "
                "its own. ocq.quantify and ocq.augment fill such cells from similar rows."
            )
        return self.score(expand(self.schema, cells))


def on_tables(
    learn: Callable[[Floats], MatrixScore], positives: Table, *, thread_safe: bool = False
) -> ScoreFunction:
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
    return TableScore(schema, learn(expand(schema, cells)), thread_safe)
