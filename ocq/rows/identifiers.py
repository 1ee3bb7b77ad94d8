"""Spotting columns that say which row this is, or when, rather than what it is like.

Such a column tells the labelled rows from the sample perfectly, and so drives the share to 0.
"""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from ocq.types import Floats

_COUNTER_NAME = re.compile(
    r"(?i:^(unnamed: 0(\.\d+)?|index|idx|level_0|row|row.?(no|num|number)|no\.?|#)$|(^|\W|_)id$)"
    r"|[a-z]I[dD]$"
)
_TIME_NAME = re.compile(r"(?i)time|date|epoch|stamp|created|updated|(^|\W|_)(ts|t|at|day)$")
_CLOCK_NAME = re.compile(r"(?i)\s*(date|day|time|date.?time|time.?stamp)\s*")
_TIME_TEXT = (
    r"(?i)\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{4}-\d\d$|\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4}|\d{1,2}:\d\d"
    r"|\d{1,2}[- ][a-z]{3,9}[- ,]+\d{2,4}|[a-z]{3,9} \d{1,2},? \d{4}|\d{8}[T_ ]\d{4}"
    r"|(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? .*\d{4}"
)
_TIME_KINDS = {"datetime64", "datetime", "date", "time", "period"}
_FEWEST_ROWS = 10
COUNTER, TIMESTAMP, KEY = "a row counter", "a timestamp", "a unique text key"


def holds_times(column: pd.Series) -> bool:
    return column.dtype.kind == "M" or pd.api.types.infer_dtype(column) in _TIME_KINDS


def identifier_in_text(counts: pd.Series) -> str | None:
    """Name the kind of identifier that a column with these counts of texts is, if any."""
    if counts.index[:200].astype(object).str.match(_TIME_TEXT).mean() > 0.8:
        return TIMESTAMP
    if counts.sum() >= _FEWEST_ROWS and (counts == 1).sum() > 0.98 * counts.sum():
        return KEY
    return None


def identifier_in_numbers(values: Floats, label: Hashable, *, alone: bool) -> str | None:
    """Name the kind of identifier that a column of numbers is, if any."""
    values = values[np.isfinite(values)]
    if len(values) < _FEWEST_ROWS or values.min() == values.max():
        return None
    steps = np.diff(values)
    # A sorted measurement thins out towards its extremes; a counter or a clock does not.
    tailed = np.ptp(values) > 3 * np.ptp(np.quantile(values, [0.25, 0.75]))
    ordered = bool((steps > 0).all() or (steps < 0).all()) and not tailed
    if _is_clock(values, str(label), ordered=ordered and not alone):
        return TIMESTAMP
    if (values != np.round(values)).any():
        regular = ordered and not alone and np.allclose(steps, steps[0], atol=0)
        return COUNTER if regular else None
    distinct = len(np.unique(values))
    if _COUNTER_NAME.search(str(label)) and distinct > min(20, len(values) / 2):
        return COUNTER
    # Measurements this crowded would repeat about that many times; a shuffled counter never does.
    expected_repeats = len(values) ** 2 / (2 * (np.ptp(values) + 1))
    crowded = distinct == len(values) and expected_repeats > 12
    counts_on = (np.abs(steps) == 1).mean() > 0.8 and distinct > 20
    return COUNTER if (ordered or crowded or counts_on) and not alone else None


def _is_clock(values: Floats, label: str, *, ordered: bool) -> bool:
    low, high = values.min(), values.max()
    rising = bool((values[1:] >= values[:-1]).all())
    # Dates are far from zero for their spread. Spreadsheets count days since 1900.
    distant = high < 2 * low
    if _CLOCK_NAME.fullmatch(label) and (rising or (distant and low >= 2e4)):
        return True
    # 1e7 and up covers both 20240131 and seconds since 1970.
    if _TIME_NAME.search(label):
        return ordered or (distant and low >= 1e7)
    return rising and any(1.2e9 < low / unit < high / unit < 2.2e9 for unit in (1, 1e3, 1e6, 1e9))
