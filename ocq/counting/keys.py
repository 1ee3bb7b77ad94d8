"""Sorting a sample's rows into the groups that `by` asks for."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from ocq.tables import find_column
from ocq.tables.frames import row_values
from ocq.types import Ints, Table

RESULT_COLUMNS = ("n", "estimate", "conf_low", "conf_high", "count", "levels_off", "empty_cells")


def key_specs(by: Any) -> list[Any]:
    """Return `by` as a list of column names, groupers and arrays."""
    if by is None:
        return []
    specs = list(by) if isinstance(by, list | tuple) else [by]
    if not specs:
        raise ValueError("by is empty. Name a column, or leave it out.")
    return specs


def key_columns(specs: list[Any]) -> list[Hashable]:
    """Return the names of the columns that the specs use."""
    names = [spec.key if isinstance(spec, pd.Grouper) else spec for spec in specs]
    return [name for name in names if name is not None and not pd.api.types.is_list_like(name)]


def read_keys(specs: list[Any], frame: pd.DataFrame, sample: Table) -> pd.DataFrame:
    """Return each row's keys."""
    columns = [_key(spec, frame, sample).reset_index(drop=True) for spec in specs]
    names = ["group" if column.name is None else column.name for column in columns]
    for name in names:
        if name in RESULT_COLUMNS or names.count(name) > 1:
            raise ValueError(f"The result would have two columns named {name!r}. Rename the key.")
    return pd.DataFrame(dict(zip(names, columns, strict=True)))


def number_groups(keys: pd.DataFrame) -> tuple[Ints, pd.DataFrame]:
    """Return each row's group, and the groups' keys in order. A missing key is a group too."""
    codes = np.zeros(len(keys), int)
    for at, (_, column) in enumerate(keys.items()):
        level, values = pd.factorize(column, sort=True)
        codes = codes * (len(values) + 1) + np.where(level < 0, len(values), level)
        if at:
            codes, _ = pd.factorize(codes, sort=True)
    example = np.empty(codes.max(initial=-1) + 1, int)
    example[codes] = np.arange(len(codes))
    return codes, keys.iloc[example].reset_index(drop=True)


def refuse_floating_periods(specs: list[Any]) -> None:
    """Refuse periods that count from the first row, which each chunk would place differently."""
    for spec in specs:
        period = getattr(spec, "freq", None) if isinstance(spec, pd.Grouper) else None
        if period is None:
            continue
        origin = spec.origin
        if isinstance(period, pd.offsets.Tick):
            tiles_a_day = not pd.Timedelta(days=1) % pd.Timedelta(period)
            fixed = origin not in ("start", "end") and (tiles_a_day or "day" not in str(origin))
        else:
            fixed = period.n == 1
        if not fixed:
            raise ValueError(
                f"by has periods of {period.freqstr} that count from the first row, which a stream "
                "does not know. Use a single period, such as 'D', 'W' or 'MS', or hours with a "
                "fixed origin, such as pd.Grouper(key=..., freq='72h', origin='epoch')."
            )


def _key(spec: Any, frame: pd.DataFrame, sample: Table) -> pd.Series:
    if isinstance(spec, pd.Grouper):
        if spec.key is None:
            column = frame.index.get_level_values(spec.level or 0).to_series()
        else:
            column = _key(spec.key, frame, sample)
        return column if spec.freq is None else _periods(spec, column)
    if pd.api.types.is_list_like(spec):
        if len(spec) != len(frame):
            raise ValueError(f"by has {len(spec)} entries, but sample has {len(frame)} rows.")
        return row_values(spec, sample)
    if spec in frame.index.names and spec not in frame.columns:
        return frame.index.get_level_values(spec).to_series()
    return frame.iloc[:, find_column(frame, spec, "sample")].rename(spec)


def _periods(grouper: pd.Grouper, times: pd.Series) -> pd.Series:
    """Label each time with its period. pandas' own grouping would drop the missing times."""
    if pd.api.types.infer_dtype(times) in ("date", "datetime") or times.isna().all():
        times = pd.to_datetime(times)
    if times.dtype.kind not in "Mm":
        raise TypeError(
            f"Column {times.name!r} must hold dates to be grouped by period, not {times.dtype}. "
            f"Use pd.read_csv(..., parse_dates=[{times.name!r}]) or pd.to_datetime."
        )
    codes, distinct = pd.factorize(times, sort=True)
    if not len(distinct):
        return times
    options = ("freq", "closed", "label", "origin", "offset")
    bins = pd.Series(0, pd.Index(distinct.tolist()) if _is_arrow(times) else distinct)
    sizes = bins.groupby(pd.Grouper(**{name: getattr(grouper, name) for name in options})).size()
    labels = sizes.index.repeat(sizes.to_numpy())
    return pd.Series(labels.take(codes, fill_value=pd.NaT), name=times.name)


def _is_arrow(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.ArrowDtype)
