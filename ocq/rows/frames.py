"""Any kind of table as a pandas DataFrame, and its columns by name."""

import os
import unicodedata
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from ocq.types import Table


def as_frame(table: Table, name: str) -> pd.DataFrame:
    """Return the table as a DataFrame, which may share its memory; 1-D input is one column."""
    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, str | bytes | os.PathLike):
        raise TypeError(f"{name} must be a table, not a file name. Read it with pd.read_csv.")
    library = type(table).__module__.partition(".")[0]
    if library == "dask" or isinstance(table, Iterator):
        raise TypeError(
            f"{name} must be one table in memory. Only quantify and share_test stream a sample."
        )
    if library == "scipy":
        raise TypeError(f"{name} is a sparse matrix. Pass {name}.toarray().")
    if library == "polars":
        table = _from_polars(table, name)
    elif library == "pyarrow":
        table = table.to_pandas()
    elif not (hasattr(table, "__array__") or isinstance(table, Sequence | Mapping)):
        raise TypeError(f"{name} must be a table, an array or a list, not {type(table).__name__}.")
    elif library not in ("builtins", "numpy", "pandas") and hasattr(table, "__array__"):
        table = np.asarray(table)
    if isinstance(table, list | tuple):
        _check_rows(table, name)
    if getattr(table, "ndim", 1) not in (1, 2):
        raise ValueError(f"{name} must have 1 or 2 dimensions, not {table.ndim}.")
    return pd.DataFrame(table, copy=False)


def _from_polars(table: Table, name: str) -> Table:
    # Column by column, because to_pandas needs pyarrow, which Polars users may not have.
    if hasattr(table, "collect"):
        raise TypeError(f"{name} is a lazy Polars frame. Pass {name}.collect().")
    if hasattr(table, "get_columns"):
        return pd.DataFrame({part.name: _from_polars(part, name) for part in table.get_columns()})
    # to_numpy alone would lose the order of categories, the time zone, and digits of large keys.
    kind = str(table.dtype)
    if kind.startswith(("Int", "UInt")) and table.null_count():
        values = pd.arrays.IntegerArray(table.fill_null(0).to_numpy(), table.is_null().to_numpy())
    elif kind.startswith(("Categorical", "Enum")):
        order = table.dtype.categories.to_list() if kind.startswith("Enum") else None
        values = pd.Categorical(table.to_numpy(), order)
    elif getattr(table.dtype, "time_zone", None):
        values = pd.DatetimeIndex(table.to_numpy(), tz="UTC").tz_convert(table.dtype.time_zone)
    else:
        values = table.to_numpy()
    return pd.Series(values, name=table.name or None)


def _check_rows(rows: Sequence[Table], name: str) -> None:
    if rows and getattr(rows[0], "ndim", 0) > 1:
        raise TypeError(f"{name} is a list of tables. Join them, or pass iter({name}) to stream.")
    lengths = {len(row) for row in rows if isinstance(row, list | tuple | np.ndarray)}
    if len(lengths) > 1:
        raise ValueError(f"The rows of {name} differ in length: {min(lengths)} to {max(lengths)}.")


def has_names(frame: pd.DataFrame) -> bool:
    """Whether the columns carry names, rather than the positions that pandas fills in."""
    labels = frame.columns
    return not (labels.dtype.kind == "i" and labels.equals(pd.RangeIndex(len(labels))))


def fold_text(text: object) -> str:
    """Return text as it compares once case, padding and the coding of accents are set aside."""
    return unicodedata.normalize("NFC", " ".join(str(text).split()).casefold())


def listed(values: Sequence[object], most: int = 8) -> str:
    """Return the first few values, quoted, for an error message."""
    shown = ", ".join(repr(value)[:60] for value in values[:most]) or "none"
    return shown + (f" and {len(values) - most:,} more" if len(values) > most else "")


def row_values(values: Table, table: Table) -> pd.Series:
    """Return one value for each row: by label if both carry the same labels, else in order."""
    if isinstance(values, Mapping) or getattr(values, "shape", ())[1:] not in ((), (1,)):
        raise TypeError(
            "Keys must be one column, with a value for each row. Give by a list of such columns, "
            "and join several into one for groups."
        )
    if not isinstance(values, pd.Series):
        return as_frame(values, "A list of keys").iloc[:, 0].rename(getattr(values, "name", None))
    labelled = isinstance(table, pd.DataFrame | pd.Series) and values.index.is_unique
    if labelled and table.index.isin(values.index).all():
        values = values.reindex(table.index)
    return values.reset_index(drop=True)
