"""Any kind of table as a pandas DataFrame, and its columns by name."""

import os
import unicodedata
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ocq.stats.pairs import by_label
from ocq.types import Table

# Each is known by a method that it has.
_NOT_YET_TABLES = {
    "toarray": ("a sparse matrix", "{0}.toarray()"),
    "collect": ("a lazy frame", "{0}.collect()"),
    "fetchdf": ("a DuckDB relation", "{0}.df(), or stream a sample with {0}.to_arrow_reader()"),
    "to_table": ("an Arrow dataset", "{0}.to_table(), or stream a sample with {0}.to_batches()"),
    "iter_batches": ("a Parquet file", "{0}.read(), or stream a sample with {0}.iter_batches()"),
    "read_pandas": ("a Parquet dataset", "{0}.read()"),
}


def as_frame(table: Table, name: str, wanted: Sequence[Hashable] | None = None) -> pd.DataFrame:
    """Return the table as a DataFrame, which may share its memory; 1-D input is one column.

    Another library's table that has all the `wanted` columns is spared converting the rest.
    """
    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, str | bytes | os.PathLike):
        raise TypeError(f"{name} must be a table, not a file name. Read it with pd.read_csv.")
    library = type(table).__module__.partition(".")[0]
    if library == "dask" or isinstance(table, Iterator):
        raise TypeError(f"{name} must be one table in memory. This function cannot read a stream.")
    if library not in ("builtins", "numpy", "pandas"):
        table = _from_other_library(table, name, wanted)
    if not (hasattr(table, "__array__") or isinstance(table, Sequence | Mapping)):
        raise TypeError(f"{name} must be a table, an array or a list, not {type(table).__name__}.")
    if isinstance(table, list | tuple):
        _check_rows(table, name)
    if getattr(table, "ndim", 1) not in (1, 2):
        raise ValueError(f"{name} must have 1 or 2 dimensions, not {table.ndim}.")
    return pd.DataFrame(table, copy=False)


def _from_other_library(table: Table, name: str, wanted: Sequence[Hashable] | None) -> Table:
    import narwhals as nw

    for method, (kind, remedy) in _NOT_YET_TABLES.items():
        if hasattr(table, method):
            raise TypeError(f"{name} is {kind}. Pass {remedy.format(name)}.")
    if type(table).__module__ == "pyarrow.lib":
        table = _in_arrow_chunks(table)
    known = nw.from_native(table, allow_series=True, pass_through=True)
    if isinstance(known, nw.Series):
        return _as_series(known)
    if isinstance(known, nw.DataFrame):
        return {label: _as_series(known[label]) for label in in_use(known.columns, wanted)}
    if hasattr(table, "to_pandas") and not hasattr(table, "dims"):  # xarray's means something else
        return table.to_pandas()
    return np.asarray(table) if hasattr(table, "__array__") else table


def plain_value(value: Any) -> Any:
    """Return an Arrow scalar, or a Polars literal such as `pl.date(...)`, as Python's own."""
    if type(value).__module__.startswith("polars.expr"):
        import polars as pl

        return pl.select(value).item()
    return value.as_py() if hasattr(value, "as_py") else value


def _in_arrow_chunks(table: Table) -> Table:
    """Narwhals knows Arrow's tables and chunked arrays, but not their pieces."""
    import pyarrow as pa

    if isinstance(table, pa.RecordBatch):
        return pa.Table.from_batches([table])
    return pa.chunked_array([table]) if isinstance(table, pa.Array) else table


def in_use(labels: list[Any], wanted: Sequence[Hashable] | None) -> list[Any]:
    """Keep look-alikes, and everything if a column is missing, for `find_columns` to judge."""
    keys = set(map(fold_text, wanted or ()))
    if not keys or not keys <= set(map(fold_text, labels)):
        return labels
    keys |= {f"{key}.1" for key in keys}
    return [label for label in labels if fold_text(label) in keys]


def _as_series(column: Any) -> pd.Series:
    """Convert a Narwhals series, keeping categories' order, time zones and large keys' digits."""
    import narwhals as nw

    dtype = column.dtype
    if dtype.is_nested() or dtype in (nw.Int128, nw.UInt128):
        values = pd.Series(column.to_list(), dtype=object)
    elif dtype.is_integer() and column.null_count():
        values = pd.arrays.IntegerArray(column.fill_null(0).to_numpy(), column.is_null().to_numpy())
    elif not column.implementation.is_polars():
        values = column.to_frame().to_pandas().iloc[:, 0]  # as a series, empty categories get lost
    # The to_pandas of Polars needs pyarrow, which its users may not have.
    elif dtype in (nw.Categorical, nw.Enum):
        values = pd.Categorical(column.to_numpy(), getattr(dtype, "categories", None))
    elif getattr(dtype, "time_zone", None):
        values = pd.DatetimeIndex(column.to_numpy(), tz="UTC").tz_convert(dtype.time_zone)
    else:
        values = column.to_numpy()
    return pd.Series(values, name=column.name or None, copy=False)


def _check_rows(rows: Sequence[Table], name: str) -> None:
    if rows and len(getattr(rows[0], "shape", ())) > 1:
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
    labelled = isinstance(table, pd.DataFrame | pd.Series)
    matched = by_label(values, table.index) if labelled else None
    return (values if matched is None else matched).reset_index(drop=True)
