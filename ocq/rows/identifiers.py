"""Spotting columns that say which row this is, or when, rather than what it is like.

Such a column tells the labelled rows from the sample perfectly, and so drives the share to 0.
"""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from ocq.types import Floats

_COUNTER_NAME = re.compile(
    r"(?i:^(unnamed: 0(\.\d+)?|idx|level_0|row|row.?(no|num|number)|no\.|#)$|(^|\W|_)id$)"
    r"|[a-z]I[dD]$"
)
_COUNTER_OR_MEASURE = ("no", "index")  # as in nitric oxide, or an index of health
_TIME_NAME = re.compile(r"(?i)time|date|epoch|stamp|created|updated|(^|\W|_)(ts|t|at|day)$")
_CLOCK_NAME = re.compile(r"(?i)\s*(date|day|time|date.?time|time.?stamp)\s*")
_TIME_TEXT = (
    r"(?i)\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{4}-\d\d$|\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4}|\d{1,2}:\d\d"
    r"|\d{1,2}[- ][a-z]{3,9}[- ,]+\d{2,4}|[a-z]{3,9} \d{1,2},? \d{4}|\d{8}[T_ ]\d{4}"
    r"|(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? .*\d{4}"
)
_TIME_KINDS = {"datetime64", "datetime", "date", "time", "period"}
_FEWEST_ROWS = 10
# A word, or a character of a script that puts no spaces between its words.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]{1,2}|(?<!\S)[^\W\d_]+")
_ONE_OFFS = 0.1  # the share of the rows; each such phrase is a category that no other row has
_FEW_VALUES = 5  # too few to show whether they thin out
_UNEVEN = 8  # the commonest value over the rarest; a measurement with two peaks has rarer ones
COUNTER, TIMESTAMP, KEY, TEXT = "a row counter", "a timestamp", "a unique text key", "free text"
MAYBE_COUNTER = "a row counter or a clock, or else a measurement"


def holds_times(column: pd.Series) -> bool:
    return column.dtype.kind == "M" or pd.api.types.infer_dtype(column) in _TIME_KINDS


def identifier_in_text(counts: pd.Series, *, alone: bool) -> str | None:
    """Name the kind of identifier that a column with these counts of texts is, if any."""
    if counts.index[:200].astype(object).str.match(_TIME_TEXT).mean() > 0.8:
        return TIMESTAMP
    once = counts.index[counts == 1]
    if len(once) < max(_FEWEST_ROWS, _ONE_OFFS * counts.sum()):
        return None
    if np.median([len(_WORD.findall(text)) for text in once[:200]]) >= 3:
        return TEXT
    if len(once) > 0.98 * counts.sum():
        return KEY
    # Beside other columns, short entries that seldom recur are just rare categories.
    return TEXT if alone and 2 * len(once) > counts.sum() else None


def may_be_tag(values: Floats) -> bool:
    """Whether numbers may name traps or years: they recur, and have no tails as measurements do."""
    values = np.sort(values[np.isfinite(values)])
    if 2 * (1 + np.count_nonzero(values[1:] != values[:-1])) > len(values):
        return False
    _, counts = np.unique(values, return_counts=True)
    even = counts.max() <= _UNEVEN * counts.min() and not _thins_out(values)
    return len(counts) <= _FEW_VALUES or bool(even and not (values % 1).any())


def _thins_out(values: Floats) -> bool:
    """Whether nine tenths span over twice what the middle half does: 1.8 if even, 2.4 if normal."""
    low, lower, upper, high = np.quantile(values, [0.05, 0.25, 0.75, 0.95])
    return bool(high - low > 2.1 * (upper - lower))


def identifier_in_numbers(values: Floats, label: Hashable, *, alone: bool) -> str | None:
    """Name the kind of identifier that a column of numbers is, if any."""
    values = values[np.isfinite(values)]
    if len(values) < _FEWEST_ROWS or values.min() == values.max():
        return None
    steps = values[1:] - values[:-1]
    # A sorted measurement thins out towards its extremes; a counter or a clock does not.
    ordered = bool(
        not alone
        and (steps.min() > 0 or steps.max() < 0)
        and np.ptp(values) <= 3 * np.ptp(np.quantile(values, [0.25, 0.75]))
    )
    if _is_clock(values, str(label)):
        return TIMESTAMP
    if ordered and np.isclose(steps, np.median(steps), atol=0).mean() > 0.8:
        return TIMESTAMP if _TIME_NAME.search(str(label)) else COUNTER
    if (values != np.rint(values)).any():
        return MAYBE_COUNTER if ordered and _TIME_NAME.search(str(label)) else None
    distinct = len(np.unique(values))
    many = distinct > min(20, len(values) / 2)
    if many and _COUNTER_NAME.search(str(label)):
        return COUNTER
    # Measurements this crowded would repeat about that many times; a shuffled counter never does.
    expected_repeats = len(values) ** 2 / (2 * (np.ptp(values) + 1))
    crowded = distinct == len(values) and expected_repeats > 12
    counts_on = (np.abs(steps) == 1).mean() > 0.8 and distinct > 20
    if (crowded or counts_on) and not alone:
        return COUNTER
    named = many and str(label).strip().lower() in _COUNTER_OR_MEASURE and not _thins_out(values)
    return MAYBE_COUNTER if ordered or named else None


def _is_clock(values: Floats, label: str) -> bool:
    low, high = values.min(), values.max()
    rising = bool((values[1:] >= values[:-1]).all())
    # Dates are far from zero for their spread. Spreadsheets count days since 1900.
    distant = high < 2 * low
    if _CLOCK_NAME.fullmatch(label) and (rising or (distant and low >= 2e4)):
        return True
    # 1e7 and up covers both 20240131 and seconds since 1970.
    if _TIME_NAME.search(label) and distant and low >= 1e7:
        return True
    return rising and any(1.2e9 < low / unit < high / unit < 2.2e9 for unit in (1, 1e3, 1e6, 1e9))
