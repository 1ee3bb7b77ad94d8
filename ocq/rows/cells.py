"""Reading a table's cells as the schema describes them."""

import math
from itertools import compress

import numpy as np
import pandas as pd

from ocq.rows.categories import with_indicators
from ocq.rows.empty import refuse_telling_empties
from ocq.rows.features import frame_cells
from ocq.rows.frames import as_frame, listed
from ocq.rows.matching import at_one_precision
from ocq.rows.missing_codes import far_codes
from ocq.rows.schema import Schema
from ocq.rows.totals import refuse_totals
from ocq.rows.values import empty_cells
from ocq.types import Flags, Floats, Table

_LARGEST = 1e100


def read_cells(schema: Schema, table: Table, name: str) -> tuple[Floats, Flags | None]:
    """Return `plain_cells` at the positives' precision, once sure that they are all data."""
    if not _is_matrix(schema, table):
        table = as_frame(table, name, schema.chosen if schema.named else None)
    cells, empty_rows = plain_cells(schema, table, name)
    if not len(cells):
        return cells, empty_rows
    if schema.has_empty_cells or empty_rows is not None:
        frame = as_frame(table, name)
        if len(frame := frame if empty_rows is None else frame[~empty_rows]):
            refuse_telling_empties(schema.empties, schema.source_labels, frame, name)
    if schema.precision is None:
        return cells, empty_rows
    numbers = cells if schema.all_numbers else cells[:, schema.numeric]
    if isinstance(table, pd.DataFrame):
        refuse_totals(numbers, name)
    codes = far_codes(cells, schema.numeric, schema.precision.examples)
    for code in codes:
        if not (code.may_be_real and schema.awaits_sample):
            raise code.refusal(schema.labels[code.column], name)
    precision = schema.precision
    if not (precision.may_differ(numbers) and (changed := at_one_precision(precision, numbers))):
        return cells, empty_rows
    alike = cells.copy()
    alike[:, np.flatnonzero(schema.numeric)[list(changed)]] = np.array([*changed.values()]).T
    # These are judged once the whole sample is read, and must still be known then.
    for code in codes:
        alike[code.held_by(cells[:, code.column]), code.column] = code.value
    return alike, empty_rows


def plain_cells(schema: Schema, table: Table, name: str) -> tuple[Floats, Flags | None]:
    """Return a number for each feature cell, NaN where empty, and which rows are wholly empty.

    The second item is None when no cell is empty. The matrix may be the caller's own.
    """
    if not _is_matrix(schema, table):
        table = as_frame(table, name, schema.labels if schema.named else None)
    cells = unchecked_cells(schema, table, name)
    if are_complete(schema, cells, name):
        return cells, None
    empty_rows = np.asarray(np.isnan(cells).all(axis=1))
    if empty_rows.any() and isinstance(table, pd.DataFrame):
        rest = [empty_cells(column) for _, column in table[empty_rows].items()]
        empty_rows[empty_rows] = np.logical_and.reduce(rest)
    return cells, empty_rows


def unchecked_cells(schema: Schema, table: Table, name: str) -> Floats:
    """Return a number for each feature cell, which may be NaN or infinite."""
    if _is_matrix(schema, table):
        return table.astype(float, copy=False)
    return frame_cells(schema, as_frame(table, name, schema.labels if schema.named else None), name)


def are_complete(schema: Schema, cells: Floats, name: str) -> bool:
    """Return True if surely no cell is empty, and raise if one is infinite."""
    # One fast pass finds NaN, infinity and values whose squares overflow.
    flat = cells.ravel("K")
    if math.sqrt(np.vdot(flat, flat)) < _LARGEST:
        return True
    unusable = np.flatnonzero(((cells >= _LARGEST) | (cells <= -_LARGEST)).any(axis=0))
    if len(unusable):
        raise ValueError(
            f"Column {schema.labels[unusable[0]]!r} of {name} has an infinite value, or one "
            f"beyond {_LARGEST:g}. Correct it, or replace it with NaN to mark the cell empty."
        )
    return False


def _is_matrix(schema: Schema, table: Table) -> bool:
    """Whether the table is an array of just the features, which needs no converting."""
    return (
        schema.takes_matrices
        and type(table) is np.ndarray
        and table.shape[1:] == (len(schema.labels),)
        and table.dtype.kind in "fiub"
    )


def refuse_empty_columns(schema: Schema, cells: Floats, name: str) -> None:
    if empty := [*compress(schema.labels, np.asarray(np.isnan(cells).all(axis=0)))]:
        raise ValueError(
            f"Column {listed(empty)} is wholly empty in {name}. {schema.advice_without(empty)} If "
            "the file's rows end in a separator, read it with pd.read_csv(..., index_col=False)."
        )


def take_three_values(cells: Floats) -> Flags:
    """Flag the columns that have a value between their least and their greatest."""
    return ((cells > np.nanmin(cells, axis=0)) & (cells < np.nanmax(cells, axis=0))).any(axis=0)


def expand(schema: Schema, cells: Floats) -> Floats:
    """Replace each column of category codes by its indicator columns."""
    return cells if schema.all_numbers else with_indicators(schema.indicators, cells)


def encode(schema: Schema, table: Table, name: str = "rows") -> Floats:
    """Return the table as a matrix with a row for each of its rows, and NaN for empty cells."""
    return expand(schema, read_cells(schema, table, name)[0])
