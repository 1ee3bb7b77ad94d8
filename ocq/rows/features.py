"""Finding the features among a DataFrame's columns, and reading each as numbers or codes."""

import numpy as np
import pandas as pd

from ocq.rows.categories import codes_of
from ocq.rows.frames import has_names
from ocq.rows.lookup import find_columns
from ocq.rows.misread import refuse_misread
from ocq.rows.schema import Schema
from ocq.rows.values import numbers_of
from ocq.types import Floats


def frame_cells(schema: Schema, frame: pd.DataFrame, name: str) -> Floats:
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
