"""Reading a table's cells as the schema describes them."""

import math
from itertools import compress

import numpy as np
import pandas as pd

from ocq.rows.categories import codes_of, with_indicators
from ocq.rows.empty import refuse_telling_empties
from ocq.rows.frames import as_frame, has_names, listed
from ocq.rows.lookup import find_columns
from ocq.rows.misread import refuse_misread
from ocq.rows.missing_codes import far_codes
from ocq.rows.precision import at_one_precision
from ocq.rows.schema import Schema
from ocq.rows.totals import refuse_totals
from ocq.rows.values import empty_cells, numbers_of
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
    if not (changed := at_one_precision(schema.precision, numbers)):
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
    if _is_matrix(schema, table):
        cells = table.astype(float, copy=False)
    else:
        table = as_frame(table, name, schema.labels if schema.named else None)
        cells = _frame_cells(schema, table, name)
    # One fast pass finds NaN, infinity and values whose squares overflow.
    flat = cells.ravel("K")
    if math.sqrt(np.vdot(flat, flat)) < _LARGEST:
        return cells, None
    unusable = np.flatnonzero(((cells >= _LARGEST) | (cells <= -_LARGEST)).any(axis=0))
    if len(unusable):
        raise ValueError(
            f"Column {schema.labels[unusable[0]]!r} of {name} has an infinite value, or one "
            f"beyond {_LARGEST:g}. Correct it, or replace it with NaN to mark the cell empty."
        )
    empty_rows = np.asarray(np.isnan(cells).all(axis=1))
    if empty_rows.any() and isinstance(table, pd.DataFrame):
        rest = [empty_cells(column) for _, column in table[empty_rows].items()]
        empty_rows[empty_rows] = np.logical_and.reduce(rest)
    return cells, empty_rows


def _is_matrix(schema: Schema, table: Table) -> bool:
    """Whether the table is an array of just the features, which needs no converting."""
    return (
        type(table) is np.ndarray
        and table.shape[1:] == (len(schema.source_labels),)
        and table.dtype.kind in "fiub"
        and schema.all_numbers
        and schema.positions == tuple(range(table.shape[1]))
    )


def _frame_cells(schema: Schema, frame: pd.DataFrame, name: str) -> Floats:
    if not len(frame):
        return np.empty((0, len(schema.labels)))
    positions = _locate(schema, frame, name)
    if positions != list(range(frame.shape[1])):
        frame = frame.iloc[:, positions]
    if schema.all_numbers and all(dtype.kind in "fiub" for dtype in frame.dtypes.tolist()):
        return frame.to_numpy(float, na_value=np.nan)
    cells = np.empty(frame.shape, order="F")
    for at, label in enumerate(frame.columns.tolist()):
        column, categories = frame.iloc[:, at], schema.categories[at]
        cells[:, at] = (
            codes_of(column, categories, label, name)
            if categories
            else numbers_of(column, label, name)
        )
    return cells


def _locate(schema: Schema, frame: pd.DataFrame, name: str) -> list[int]:
    """Find the features by name where both tables have names, and otherwise by position."""
    if tuple(frame.columns.tolist()) == schema.source_labels:
        return list(schema.positions)
    if schema.named and has_names(frame):
        return find_columns(frame, schema.labels, name, schema.source_labels, schema.if_missing)
    refuse_misread(frame, name, schema.labels)
    width = len(schema.labels)
    if frame.shape[1] == len(schema.source_labels):
        return list(schema.positions)
    if frame.shape[1] == width:
        return list(range(width))
    filled = np.flatnonzero(frame.notna().any().to_numpy())
    if len(filled) == width:
        return filled.tolist()
    raise ValueError(
        f"{name} has {frame.shape[1]} columns, but the positives have {width}. Pass the same "
        "columns in the same order, or give both tables column names."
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
    return with_indicators(schema.indicators, cells)


def encode(schema: Schema, table: Table, name: str = "rows") -> Floats:
    """Return the table as a matrix with a row for each of its rows, and NaN for empty cells."""
    return expand(schema, read_cells(schema, table, name)[0])
