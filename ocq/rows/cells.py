"""Reading a table's cells as the schema describes them."""

import math

import numpy as np
import pandas as pd

from ocq.rows.frames import as_frame, has_names
from ocq.rows.lookup import find_columns
from ocq.rows.misread import refuse_misread_layout
from ocq.rows.schema import Schema
from ocq.rows.stray_rows import refuse_header_as_row, refuse_row_as_header, refuse_totals
from ocq.rows.values import codes_of, empty_cells, numbers_of
from ocq.types import Flags, Floats, Table

_LARGEST = 1e100


def read_cells(schema: Schema, table: Table, name: str) -> tuple[Floats, Flags | None]:
    """Return a number for each feature cell, NaN where empty, and which rows are wholly empty.

    The second item is None when no cell is empty. The matrix may be the caller's own.
    """
    width = len(schema.labels)
    if (
        type(table) is np.ndarray
        and table.shape[1:] == (width,)
        and table.dtype.kind in "fiub"
        and schema.all_numbers
        and width == len(schema.source_labels)
        and schema.positions == tuple(range(width))
    ):
        cells = table if table.dtype == np.float64 else table.astype(float)
    else:
        table = as_frame(table, name)
        cells = _frame_cells(schema, table, name)
        refuse_totals(cells, schema.categories, name)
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
    blank = np.asarray(np.isnan(cells).all(axis=1))
    if blank.any() and isinstance(table, pd.DataFrame):
        rest = [empty_cells(column) for _, column in table[blank].items()]
        blank[blank] = np.logical_and.reduce(rest)
    return cells, blank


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
        return find_columns(frame, schema.labels, name, known=schema.source_labels)
    refuse_row_as_header(frame, name)
    if schema.named:
        refuse_header_as_row(frame, schema.labels, name)
    width = len(schema.labels)
    if frame.shape[1] == len(schema.source_labels):
        return list(schema.positions)
    if frame.shape[1] == width:
        return list(range(width))
    filled = np.flatnonzero(frame.notna().any().to_numpy())
    if len(filled) == width:
        return filled.tolist()
    refuse_misread_layout(frame, name)
    raise ValueError(
        f"{name} has {frame.shape[1]} columns, but the positives have {width}. Pass the same "
        "columns in the same order, or give both tables column names."
    )


def refuse_empty_columns(schema: Schema, cells: Floats, name: str) -> None:
    empty = np.flatnonzero(np.isnan(cells).all(axis=0))
    if len(empty):
        raise ValueError(
            f"Column {schema.labels[empty[0]]!r} is wholly empty in {name}. Leave it out with "
            "ocq.fit(positives, columns=[...]). If the file's rows end in a separator, read it "
            "with pd.read_csv(..., index_col=False)."
        )


def expand(schema: Schema, cells: Floats) -> Floats:
    """Replace each category code by indicator columns, the last of them for unseen categories."""
    if schema.all_numbers:
        return cells
    owners = schema.owners
    matrix = cells[:, owners]
    indicator = np.array([bool(categories) for categories in schema.categories])[owners]
    level = np.arange(len(owners)) - np.searchsorted(owners, owners)
    return np.where(indicator & ~np.isnan(matrix), matrix == level, matrix)


def encode(schema: Schema, table: Table, name: str = "rows") -> Floats:
    """Return the table as a matrix with a row for each of its rows, and NaN for empty cells."""
    return expand(schema, read_cells(schema, table, name)[0])
