"""The shares of several groups, side by side or over time."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import takewhile
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ocq.plots.keys import ORDERED, SHARE, label_places, places_of
from ocq.plots.style import GUIDE, axes_for, colours, plain
from ocq.rows.dates import as_times
from ocq.rows.frames import listed
from ocq.rows.keys import RESULT_COLUMNS
from ocq.stats import lowess

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# In square points. Sixty nights of this size just fit side by side.
_LARGEST_DOT = 45


def plot_share(
    shares: pd.DataFrame,
    *,
    x: Hashable | None = None,
    hue: Hashable | None = None,
    frac: float | None = 0.5,
    ax: Axes | None = None,
) -> Axes:
    """Plot each group's share and interval, with a LOWESS trend if the groups are times or numbers.

    A dot's area shows the number of rows in its group, and the trend gives each group that much
    weight, so a short last week cannot bend it as a full one would.
    Dates written as 2024-06-01 count as times even as text; convert others with `pd.to_datetime`.
    Groups with a missing key have no place on such an axis; a note on the plot counts them.

    Parameters
    ----------
    shares : DataFrame
        The result of `quantify`, `share_test` or `audit` by group, or for several classes.
    x : column name, optional
        The key for the horizontal axis; by default the one that holds times, or else the last.
    hue : column name, optional
        The key that gets a colour for each value; by default the other key, if there is one.
    frac : float or None
        The share of the groups in each LOWESS window, or None for no trend.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np, ocq
    >>> rng = np.random.default_rng(0)
    >>> week = rng.integers(8, size=800)
    >>> sample = rng.normal(6 * (rng.random(800) > week / 8))
    >>> shares = ocq.quantify(rng.normal(size=200), sample, by=week)
    >>> ocq.plot_share(shares).get_ylabel()
    'Share of positives (%)'
    """
    x, hue = _roles(shares, x, hue)
    ax = axes_for(ax)
    places = places_of(shares[x])
    ordered = as_times(shares[x]).dtype.kind in ORDERED
    table = (100 * shares[["estimate", "conf_low", "conf_high"]]).assign(place=places)
    sizes = shares["n"] if "n" in shares else pd.Series(1, shares.index)
    table["area"] = _LARGEST_DOT * sizes.clip(lower=1) / max(1, sizes.max())
    series = (
        [(None, table)]
        if hue is None
        else list(table.groupby(shares[hue], dropna=False, observed=True))
    )
    level = shares.attrs.get("conf_level")
    interval = "confidence interval" if level is None else f"{100 * level:g}% interval"
    step = table["place"].drop_duplicates().sort_values().diff().median() if ordered else 1
    for at, ((name, part), colour) in enumerate(zip(series, colours(len(series)), strict=True)):
        part = part.dropna(subset="place").sort_values("place")
        place, label = part["place"], "estimate" if hue is None else plain(name)
        if ordered and hue is None:
            ends = place, part["conf_low"], part["conf_high"]
            ax.fill_between(*ends, color=colour, alpha=0.2, linewidth=0, label=interval)
            ax.plot(place, part["estimate"], "o", color=colour, markersize=2, label=label)
        else:
            # Bars stand side by side, where bands would blur together.
            if pd.notna(step):
                place = place + step * (0.5 * ((at + 0.5) / len(series) - 0.5))
            margins = [part["estimate"] - part["conf_low"], part["conf_high"] - part["estimate"]]
            look = {"color": colour, "ecolor": (*colour, 0.5 if ordered else 1), "label": label}
            ax.errorbar(place, part["estimate"], margins, fmt=".", elinewidth=1, **look)
        ax.scatter(place, part["estimate"], part["area"], color=colour, linewidths=0)
        if ordered and frac is not None and len(part) > 3:
            trend = "LOWESS trend" if hue is None else None
            ax.plot(part["place"], _trend(part, frac), color=colour, label=trend)
    if sizes.nunique() > 1:
        note = f"Dot area: {sizes.min():,} to {sizes.max():,} rows"
        ax.set_title(note, loc="left", size=9, color=GUIDE)
    label_places(ax, shares[x])
    if unplaced := int(table["place"].isna().sum()):
        ax.set_title(f"Not shown: {unplaced} with no {plain(x)}", loc="right", size=9, color=GUIDE)
    ax.set_ylabel(SHARE)
    bars = None if ordered else f"bars: {interval}"
    ax.legend(title=bars if hue is None else f"{plain(hue)} (bars: {interval})", frameon=False)
    return ax


def _roles(shares: pd.DataFrame, x: Any, hue: Any) -> tuple[Hashable, Hashable | None]:
    """Return the keys for the axis and for the colours."""
    if not isinstance(shares, pd.DataFrame) or not {"estimate", "conf_low", "conf_high"} <= {
        *shares
    }:
        raise TypeError("shares must be the table that ocq.quantify returns with by=.")
    for name in (x, hue):
        if name is not None and name not in shares:
            raise ValueError(f"shares has no column {name!r}; it has {listed([*shares])}.")
    if {"share_a", "share_b"} <= {*shares}:
        raise TypeError("shares holds differences. Draw them with ocq.plot_differences.")
    others = [name for name in shares if name not in (*RESULT_COLUMNS, x, hue)]
    # Keys stand before n. What follows it in a test's or an audit's table is a figure.
    leading = list(takewhile(lambda name: name != "n", shares))
    keys = [name for name in others if name in leading] or others
    if x is None:
        if not keys:
            raise ValueError("shares has no key column. Call ocq.quantify with by=.")
        x = next((key for key in keys if as_times(shares[key]).dtype.kind == "M"), keys[-1])
    if hue is None and shares.duplicated([x]).any():
        hue = next(
            (key for key in keys if key != x and shares[key].nunique(dropna=False) > 1), None
        )
    if shares.duplicated([x] if hue is None else [x, hue]).any():
        raise ValueError(f"shares has several rows for one {x!r} and colour. Select some of them.")
    return x, hue


def _trend(part: pd.DataFrame, frac: float) -> np.ndarray:
    place = part["place"]
    elapsed = (place - place.iloc[0]) / (place.iloc[-1] - place.iloc[0])
    # No robustness passes: they would treat a real peak as an outlier.
    smooth = lowess(elapsed, part["estimate"], frac=frac, iterations=0, weights=part["area"])
    return np.clip(smooth.fitted, 0, 100)
