"""Reading sampling weights."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ocq.rows.frames import fold_text
from ocq.rows.keys import read_key
from ocq.rows.record import Rows
from ocq.rows.values import numbers_of
from ocq.types import Floats, Table

_LARGEST = 1e100  # so that no sum of weights overflows


def read_weights(weights: Any, frame: pd.DataFrame, sample: Table) -> Floats:
    """Return each row's weight from a column's name or an array, with NaN where it is empty."""
    if not (pd.api.types.is_scalar(weights) or pd.api.types.is_list_like(weights)):
        raise TypeError(
            f"weights must be a column's name or an array, not a {type(weights).__name__}."
        )
    if isinstance(weights, dict | set) or getattr(weights, "shape", ())[1:] not in ((), (1,)):
        raise TypeError("weights must be one column, with a number for each row of the sample.")
    column = read_key(weights, frame, sample, "weights")
    return numbers_of(column, "weights" if column.name is None else column.name, "sample")


def column_behind(weights: Any, values: Floats, frame: pd.DataFrame) -> list[Any]:
    """Return the sample's column that holds the weights, whether it was named or passed itself."""
    if pd.api.types.is_scalar(weights):
        return [weights]
    name = fold_text(getattr(weights, "name", None))
    return [
        label
        for label, column in frame.items()
        if fold_text(label) == name and column.dtype.kind in "fiu" and (column == values).all()
    ]


def refuse_bad_weights(values: Floats, weights: Any) -> None:
    where = f"Column {weights!r}, the weights," if pd.api.types.is_scalar(weights) else "weights"
    for fault, found in (
        ("an empty entry", np.isnan(values)),
        ("a negative value", values < 0),
        (f"an infinite value, or one beyond {_LARGEST:g}", values > _LARGEST),
    ):
        if found.any():
            raise ValueError(
                f"{where} has {fault}. Give each row a finite weight, or 0 to leave the row out."
            )


def averaging_one(rows: Rows) -> Rows:
    """Scale the weights to add up to each group's size, so that counts are in rows."""
    totals = rows.total(rows.weights)
    if (totals == rows.sizes).all():
        return rows
    scale = rows.sizes[rows.groups] / totals[rows.groups]
    weights, own = rows.weights * scale, rows.own_weights * scale
    # Equal weights must come out as no weights, whatever the rounding.
    weights, own = (np.where(np.abs(w - 1) < 1e-9, 1, w) for w in (weights, own))
    return replace(rows, weights=weights, own_weights=own)
