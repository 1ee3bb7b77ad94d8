"""A key on the horizontal axis: times, numbers or names."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from ocq.plots.style import plain
from ocq.rows.dates import as_times
from ocq.rows.identifiers import TIMESTAMP, identifier_in_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SHARE = "Share of positives (%)"
ORDERED = "Mfiu"  # the kinds of dtype that have a scale
_MOST_TICKS = 30
_LETTERS_ACROSS = 70  # that fit under a plot
_TEXT_DATES = (
    "\nThese dates are text, so their order may be wrong and there is no trend.\n"
    "Convert the column with pd.to_datetime, adding dayfirst=True if the day comes first."
)


def places_of(key: pd.Series) -> pd.Series:
    """Return times and numbers as they are, and number anything else in order of appearance."""
    times = as_times(key)
    if times.dtype.kind in ORDERED:
        return times
    return pd.Series(pd.factorize(key, use_na_sentinel=False)[0], key.index, float)


def label_places(ax: Axes, key: pd.Series) -> None:
    """Name the axis and its ticks, once something is drawn at the key's places."""
    times = as_times(key)
    ax.set_xlabel(plain(key.name))
    if times.dtype.kind == "M":
        from matplotlib.dates import ConciseDateFormatter

        ax.xaxis.set_major_formatter(
            ConciseDateFormatter(ax.xaxis.get_major_locator(), tz=times.dt.tz)
        )
    elif times.dtype.kind not in ORDERED:
        names = [plain(name) for name in pd.factorize(key, use_na_sentinel=False)[1]]
        ticks = range(0, len(names), 1 + (len(names) - 1) // _MOST_TICKS)
        crowded = len(ticks) * (1 + max(map(len, names))) > _LETTERS_ACROSS
        ax.set_xticks(ticks, [names[at] for at in ticks], rotation=90 * crowded)
        if identifier_in_text(pd.Series(names).value_counts(), alone=False) == TIMESTAMP:
            ax.set_xlabel(plain(key.name) + _TEXT_DATES, size=9)
