"""Lining up the variables of a test or a smoother, given as values or as column names."""

from typing import Any

import numpy as np
import pandas as pd

from ocq.types import Floats, Table


def lined_up(data: Table, **variables: Any) -> list[pd.Series]:
    """Return the variables in step: Series are matched by index, anything else by position."""
    values = {name: _look_up(name, value, data) for name, value in variables.items()}
    columns = {name: _as_series(name, value) for name, value in values.items()}
    first, *others = columns
    for name in others:
        if len(columns[name]) != len(columns[first]):
            raise ValueError(
                f"{first} has {len(columns[first])} values and {name} has {len(columns[name])}. "
                "Give one of each for every observation."
            )
    indexed = [name for name, value in values.items() if isinstance(value, pd.Series)]
    for name in indexed[1:]:
        columns[name] = _reordered(name, columns[name], indexed[0], columns[indexed[0]].index)
    return list(columns.values())


def finite_numbers(name: str, column: pd.Series) -> Floats:
    """Return the column as floats, refusing text, gaps and infinities."""
    if column.empty:
        raise ValueError(f"{name} is empty. Give at least two values.")
    kind = pd.api.types.infer_dtype(column, skipna=True)
    if kind not in ("floating", "integer", "mixed-integer-float", "boolean", "decimal", "empty"):
        raise TypeError(f"{name} must hold numbers, not {kind} values. Convert them first.")
    numbers = column.to_numpy(dtype=float, na_value=np.nan)
    unusable = ~np.isfinite(numbers)
    if unusable.any():
        raise ValueError(
            f"{name} has {unusable.sum()} missing or infinite value(s), the first at "
            f"{column.index[unusable].tolist()[0]!r}. Drop those observations or fill them in."
        )
    return numbers


def _look_up(name: str, value: Any, data: Table) -> Any:
    if data is None:
        if isinstance(value, str):
            raise TypeError(f"{name} is the column name {value!r}, so pass the table as data=.")
        return value
    if not pd.api.types.is_scalar(value):
        return value
    try:
        return data[value]
    except Exception as error:  # each table library has its own error for an unknown column
        raise ValueError(f"{name} names the column {value!r}, which data lacks.") from error


def _as_series(name: str, value: Any) -> pd.Series:
    if isinstance(value, pd.Series):
        return value
    if np.ndim(value) != 1:
        raise ValueError(f"{name} must be one column of values, not of shape {np.shape(value)}.")
    return pd.Series(value if isinstance(value, np.ma.MaskedArray | list) else np.asarray(value))


def by_label(column: pd.Series, index: pd.Index) -> pd.Series | None:
    """Return the column's value for each label, or None unless it has exactly one for each."""
    if column.index.equals(index):
        return column
    if column.index.is_unique and index.isin(column.index).all():
        return column.reindex(index)
    return None


def _reordered(name: str, column: pd.Series, leader: str, index: pd.Index) -> pd.Series:
    remedy = "Give both the same labels, or pass arrays to pair by position."
    if not (index.is_unique and column.index.is_unique) and not column.index.equals(index):
        raise ValueError(f"{leader} and {name} repeat index labels in different orders. {remedy}")
    matched = by_label(column, index)
    if matched is None:
        lacking = index[~index.isin(column.index)].tolist()[0]
        raise ValueError(
            f"{leader} and {name} are paired by index, but {name} lacks {lacking!r}. {remedy}"
        )
    return matched
