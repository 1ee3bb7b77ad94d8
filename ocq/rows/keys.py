"""Sorting a sample's rows into the groups that `by` asks for."""

from collections.abc import Hashable
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from ocq.rows.frames import row_values
from ocq.rows.lookup import find_column
from ocq.rows.periods import ONE_ZONE, periods_of, refuse_floating_periods
from ocq.types import Ints, Table

RESULT_COLUMNS = (
    "n",
    "estimate",
    "conf_low",
    "conf_high",
    "count",
    "levels_off",
    "drifted",
    "empty_cells",
    "unjudged",
)


def key_columns(specs: list[Any]) -> list[Hashable]:
    """Return the names of the columns that the specs use."""
    names = [spec.key if isinstance(spec, pd.Grouper) else spec for spec in specs]
    return [name for name in names if name is not None and not pd.api.types.is_list_like(name)]


def refuse_keys_for_streams(specs: list[Any]) -> None:
    """Refuse keys that a chunk cannot work out by itself."""
    if any(pd.api.types.is_list_like(spec) for spec in specs):
        raise TypeError("With chunks or Dask, by must name columns of the sample.")
    refuse_floating_periods(specs)


def read_keys(specs: list[Any], frame: pd.DataFrame, sample: Table) -> pd.DataFrame:
    """Return each row's keys."""
    columns = [read_key(spec, frame, sample).reset_index(drop=True) for spec in specs]
    names = ["group" if column.name is None else column.name for column in columns]
    for name in names:
        if name in RESULT_COLUMNS or names.count(name) > 1:
            raise ValueError(
                f"The result would have two columns named {name!r}. Rename the key, or name an "
                "array as in pd.Series(values, name='site')."
            )
    return pd.DataFrame(dict(zip(names, columns, strict=True)))


def number_groups(keys: pd.DataFrame) -> tuple[Ints, pd.DataFrame]:
    """Return each row's group, and the groups' keys in order. A missing key is a group too."""
    codes = np.zeros(len(keys), int)
    for at, (_, column) in enumerate(keys.items()):
        level, values = _levels(column)
        codes = codes * (len(values) + 1) + np.where(level < 0, len(values), level)
        if at:
            codes, _ = pd.factorize(codes, sort=True)
    example = np.empty(codes.max(initial=-1) + 1, int)
    example[codes] = np.arange(len(codes))
    return codes, keys.iloc[example].reset_index(drop=True)


def _levels(column: pd.Series) -> tuple[Ints, pd.Index]:
    cure = f"Use pd.read_csv(..., dtype={{{column.name!r}: str}}), or .astype(str)."
    try:
        level, values = pd.factorize(column, sort=True)
    except TypeError as error:
        raise TypeError(f"The values of key {column.name!r} cannot be ordered. {cure}") from error
    if values.dtype == object:
        # read_csv guesses each chunk's type afresh, which would split one group in two.
        is_text = np.array([isinstance(value, str) for value in values], bool)
        others = set(values[~is_text])
        for text, number in zip(
            values[is_text], pd.to_numeric(values[is_text], errors="coerce"), strict=True
        ):
            if number in others:
                raise ValueError(
                    f"Key {column.name!r} has {text!r} both as text and as a number. {cure}"
                )
        # It also gives each chunk the offset that its times have, and no zone.
        clock = pd.Index([one.replace(tzinfo=None) for one in others if isinstance(one, datetime)])
        if clock.has_duplicates:
            raise ValueError(
                f"Key {column.name!r} has {clock[clock.duplicated()].min()} at two offsets, so it "
                f"would be listed twice. {ONE_ZONE}"
            )
    return level, values


def read_key(spec: Any, frame: pd.DataFrame, sample: Table, name: str = "by") -> pd.Series:
    """Return a value for each row. `name` is the argument that `spec` came in."""
    if isinstance(spec, pd.Grouper):
        if spec.key is None:
            column = frame.index.get_level_values(spec.level or 0).to_series()
        else:
            column = read_key(spec.key, frame, sample)
        return column if spec.freq is None else periods_of(spec, column)
    if pd.api.types.is_list_like(spec):
        if len(spec) != len(frame):
            raise ValueError(f"{name} has {len(spec)} entries, but sample has {len(frame)} rows.")
        return row_values(spec, sample)
    if spec in frame.index.names and spec not in frame.columns:
        return frame.index.get_level_values(spec).to_series()
    return frame.iloc[:, find_column(frame, spec, "sample")].rename(spec)
