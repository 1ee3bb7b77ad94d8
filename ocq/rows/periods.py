"""Placing times in the periods of a `pd.Grouper`, alike in one table and in chunks."""

from typing import Any

import numpy as np
import pandas as pd

_HOUR = pd.Timedelta(hours=1)
_MIDNIGHTS = ("start_day", "end_day")
ONE_ZONE = (
    "Where the offset from UTC varies, as when the clocks change, name the zone, as in "
    "pd.to_datetime(..., utc=True).dt.tz_convert('Europe/Paris')."
)


def periods_of(grouper: pd.Grouper, times: pd.Series) -> pd.Series:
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
                f"Column {times.name!r} must hold times of one zone. {ONE_ZONE}"
            ) from error
    if times.dtype.kind not in "Mm" and grouper.key is None:
        raise TypeError(
            "The index of sample holds no dates. Name a column with pd.Grouper(key=...)."
        )
    if times.dtype.kind not in "Mm":
        raise TypeError(
            f"Column {times.name!r} must hold dates to be grouped by period, not {times.dtype}. "
            f"Use pd.read_csv(..., parse_dates=[{times.name!r}]) or pd.to_datetime. {ONE_ZONE}"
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


def refuse_floating_periods(specs: list[Any]) -> None:
    """Refuse periods that count from the first row, which each chunk would place differently."""
    for spec in specs:
        period = getattr(spec, "freq", None) if isinstance(spec, pd.Grouper) else None
        if period is None:
            continue
        if isinstance(period, pd.offsets.Tick):
            tiles_a_day = not pd.Timedelta(days=1) % pd.Timedelta(period)
            fixed = tiles_a_day or spec.origin not in _MIDNIGHTS
        else:
            fixed = period.n == 1
        # Day is a Tick only before pandas 3, but heeds the origin in both.
        if isinstance(period, pd.offsets.Tick | pd.offsets.Day) and spec.origin in ("start", "end"):
            fixed = False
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
        if hours and shifts and spec.origin in _MIDNIGHTS and _HOUR % pd.Timedelta(period):
            raise ValueError(
                f"Periods of {period.freqstr} in {name!r} count from the first or last midnight, "
                "which a stream does not know and a change of the clocks moves. Give pd.Grouper "
                "origin='epoch', or drop the zone with .dt.tz_localize(None)."
            )
