"""Sorting a sample's rows into the groups that `by` asks for."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from ocq.rows import find_column
from ocq.rows.frames import row_values
from ocq.types import Ints, Table

RESULT_COLUMNS = ("n", "estimate", "conf_low", "conf_high", "count", "levels_off", "empty_cells")
_HOUR = pd.Timedelta(hours=1)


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
    return level, values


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


def refuse_drifting_periods(specs: list[Any], keys: pd.DataFrame) -> None:
    """Refuse the periods that chunks would place differently because of what the key holds."""
    for spec, (name, column) in zip(specs, keys.items(), strict=True):
        period = spec.freq if isinstance(spec, pd.Grouper) else None
        if period is None:
            continue
        if column.dtype.kind == "m":
            raise ValueError(
                f"Periods of the durations in {name!r} count from the shortest, which a stream "
                "does not know. Group by a column made with .dt.floor."
            )
        zone = getattr(column.dtype, "tz", None)
        hours = isinstance(period, pd.offsets.Tick) and not isinstance(period, pd.offsets.Day)
        shifts = zone is not None and zone.utcoffset(None) is None
        if hours and shifts and spec.origin == "start_day" and _HOUR % pd.Timedelta(period):
            raise ValueError(
                f"Periods of {period.freqstr} in {name!r} count from the first midnight, which "
                "a stream does not know and a change of the clocks moves. Give pd.Grouper "
                "origin='epoch', or drop the zone with .dt.tz_localize(None)."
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
    if isinstance(times.dtype, pd.ArrowDtype):
        times = times.array.__arrow_array__().to_pandas(date_as_object=False).rename(times.name)
    if isinstance(times.dtype, pd.CategoricalDtype):
        times = times.astype(times.dtype.categories.dtype)
    if isinstance(times.dtype, pd.PeriodDtype):
        times = times.dt.to_timestamp()
    if pd.api.types.infer_dtype(times) in ("date", "datetime") or times.isna().all():
        try:
            times = pd.to_datetime(times)
        except ValueError as error:
            raise ValueError(
                f"Column {times.name!r} must hold times of one zone. Use "
                "pd.to_datetime(..., utc=True), then .dt.tz_convert."
            ) from error
    if times.dtype.kind not in "Mm" and grouper.key is None:
        raise TypeError(
            "The index of sample holds no dates. Name a column with pd.Grouper(key=...)."
        )
    if times.dtype.kind not in "Mm":
        raise TypeError(
            f"Column {times.name!r} must hold dates to be grouped by period, not {times.dtype}. "
            f"Use pd.read_csv(..., parse_dates=[{times.name!r}]) or pd.to_datetime."
        )
    if times.isna().all():
        return times
    # pandas places the sorted times; each period's last one then places the rows, unsorted.
    stamps = pd.Index(times)
    ticks = stamps.asi8
    missing = stamps.isna()
    ordered = np.sort(ticks[~missing])
    options = ("freq", "closed", "label", "origin", "offset")
    bins = pd.Series(0, pd.Index(ordered, dtype=stamps.dtype))
    sizes = bins.groupby(pd.Grouper(**{name: getattr(grouper, name) for name in options})).size()
    sizes = sizes[sizes > 0]
    places = ordered[sizes.to_numpy().cumsum() - 1].searchsorted(ticks)
    places[missing] = -1
    return pd.Series(sizes.index.take(places, fill_value=pd.NaT), name=times.name)
