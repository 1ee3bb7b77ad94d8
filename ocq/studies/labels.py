"""Splitting a labelled table into its features and its labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ocq.rows import as_frame
from ocq.rows.frames import listed
from ocq.rows.totals import refuse_totals
from ocq.stats.pairs import lined_up
from ocq.types import Table

# A text column is taken for a finer kind of label only if its values repeat about this often.
_ROWS_PER_SUBCLASS = 10


def split_labels(
    features: Table, labels: Any, role: str, wanted: Any, columns: Any, prefix: str = ""
) -> tuple[pd.DataFrame, pd.Series]:
    """Return both, once sure that the labels hold the class `wanted` as `role`, and another."""
    frame = as_frame(features, f"{prefix}features")
    frame, labels = take_column(features, frame, labels, f"{prefix}labels", f"{prefix}features")
    if columns is None:
        frame = used = without_origin(features, frame)
    else:
        used = frame.loc[:, frame.columns.isin([columns] if isinstance(columns, str) else columns)]
    check_labels(used, labels, role, wanted, prefix)
    return frame, labels


def take_column(
    features: Table, frame: pd.DataFrame, given: Any, name: str, table: str = "features"
) -> tuple[pd.DataFrame, pd.Series]:
    """Read an argument with a value for each row. A column that it names leaves the frame."""
    if pd.api.types.is_scalar(given):
        if frame.columns.tolist().count(given) != 1:
            raise ValueError(
                f"{name} must be a value for each row, or name one column of {table} "
                f"({listed(frame.columns.tolist())}), not {given!r}."
            )
        frame, values = frame.drop(columns=[given]), frame[given]
    else:
        indexed = isinstance(features, pd.DataFrame)
        rows = frame.index.to_series() if indexed else np.arange(len(frame))
        _, values = lined_up(None, **{table: rows, name: given})
    if missing := values.isna().sum():
        raise ValueError(f"{name} has {missing} missing value(s). Drop those rows.")
    return frame, values


def without_origin(features: Table, frame: pd.DataFrame, keep: Sequence[Any] = ()) -> pd.DataFrame:
    """Drop the columns that `datasets.load(origin=True)` added, which are not measurements."""
    origin = features.attrs.get("origin") if isinstance(features, pd.DataFrame) else None
    if not isinstance(origin, list):
        return frame
    return frame.drop(columns=[label for label in origin if label not in keep], errors="ignore")


def check_labels(
    frame: pd.DataFrame, labels: pd.Series, role: str, wanted: Any, prefix: str = ""
) -> None:
    classes = labels.drop_duplicates().tolist()
    if not pd.api.types.is_scalar(wanted) or wanted not in classes:
        raise ValueError(
            f"{role} must be one of the {prefix}labels ({listed(classes)}), not {wanted!r}."
        )
    if len(classes) < 2:
        raise ValueError(f"{prefix}labels holds only the {role} class. Add rows of another.")
    is_wanted = (labels == wanted).to_numpy(dtype=bool)
    for column in restating(frame, labels) or restating(frame, is_wanted, subclasses=True):
        raise ValueError(
            f"{prefix}features still holds the labels, in the column {column!r}, which gives the "
            f"answer away. Drop it, or pass labels={column!r}."
        )
    # Once the rows are shuffled, no sum can be recognised.
    refuse_totals(
        frame.select_dtypes("number").to_numpy(float, na_value=np.nan), f"{prefix}features"
    )


def restating(frame: pd.DataFrame, values: Any, *, subclasses: bool = False) -> list[Any]:
    """Return the columns that are `values` under other names, or text that subdivides them."""
    codes, kinds = pd.factorize(values)
    found = []
    for label, column in frame.items():
        is_text = not pd.api.types.is_numeric_dtype(column)
        most = len(frame) // _ROWS_PER_SUBCLASS if subclasses and is_text else 0
        own, names = pd.factorize(column.astype(str) if is_text else column, use_na_sentinel=False)
        if len(names) <= max(len(kinds), most):
            implied = np.empty(len(names), dtype=int)
            implied[own] = codes
            if np.array_equal(implied[own], codes):
                found.append(label)
    return found
