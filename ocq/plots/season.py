"""Plots of a fitted regression, and of a control chart."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ocq.plots.keys import SHARE, label_places, places_of
from ocq.plots.style import GUIDE, axes_for, colours, plain
from ocq.rows.frames import listed
from ocq.verbs.share_glm import ShareGLM

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_DOTS = 200
_BINS = 20  # of a covariate, where its values and clusters would make more dots than that
_MOST_COLOURS = 10
_LARGEST_DOT = 30  # in square points


def plot_glm(
    model: ShareGLM, *, x: str | None = None, hue: str | None = None, ax: Axes | None = None
) -> Axes:
    """Plot the fitted share with its confidence band, over the estimates of groups of rows.

    A dot is one cluster at one value of `x` or, where that would make too many, a twentieth of the
    rows. Its area shows their weight. For the curve, the formula's other columns are held at their
    median or commonest value; the dots are not moved to match.

    Parameters
    ----------
    model : ShareGLM
        The result of `share_glm`.
    x : column name, optional
        The column for the horizontal axis; by default the formula's first with many numbers.
    hue : column name, optional
        The column that gets a colour for each value; by default the first other with categories.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import ocq
    >>> positives = ocq.datasets.simulate_trap(300, share=1).iloc[:, :4]
    >>> survey = ocq.datasets.simulate_trap(1000, rng=1)
    >>> ocq.plot_glm(ocq.share_glm(positives, survey, "site")).get_xlabel()
    'site'
    """
    if not isinstance(model, ShareGLM):
        raise TypeError("model must be the result of ocq.share_glm.")
    terms, ax = model._terms, axes_for(ax)
    x, hue = _roles(model, x, hue)
    held = {name: _usual(model, name) for name in terms if name not in (x, hue)}
    smooth, levels = x not in model._categories, terms[x].drop_duplicates().sort_values()
    grid = pd.Series(np.linspace(levels.iloc[0], levels.iloc[-1], 200) if smooth else levels)
    dots = _dots(model, x, hue)
    names = [None] if hue is None else terms[hue].drop_duplicates().sort_values().tolist()
    for at, (name, colour) in enumerate(zip(names, colours(len(names)), strict=True)):
        rows = pd.DataFrame({x: grid, **held, **({} if hue is None else {hue: name})})
        fitted, low, high = 100 * model.predict(rows).to_numpy()[:, -3:].astype(float).T
        own = dots if hue is None else dots[dots["hue"] == name]
        label = "fitted share" if hue is None else plain(name)
        if smooth:
            ax.plot(grid, fitted, color=colour, label=label)
            ax.fill_between(grid, low, high, color=colour, alpha=0.15, linewidth=0)
            ax.plot(grid, np.c_[low, high], color=colour, linewidth=0.5)
            places = own["x"]
        else:
            nudge = 0.6 * ((at + 0.5) / len(names) - 0.5)
            margins = [fitted - low, high - fitted]
            ax.errorbar(
                np.arange(len(grid)) + nudge, fitted, margins, fmt="D", c=colour, label=label
            )
            places = pd.Index(grid).get_indexer(own["x"]) + nudge - 0.2 / len(names)
        ax.scatter(places, 100 * own["share"], own["area"], color=colour, alpha=0.6, linewidths=0)
    if not smooth:
        ax.set_xlim(-0.6, len(grid) - 0.4)
    label_places(ax, (grid if smooth else grid.astype(str)).rename(x))
    if held:
        shown = (
            f"{k} = {v:.3g}" if isinstance(v, float) else f"{k} = {v}" for k, v in held.items()
        )
        ax.set_title(plain(f"Fitted at {', '.join(shown)}"), loc="left", size=9, color=GUIDE)
    ax.set_ylabel(SHARE)
    interval = f"{'band' if smooth else 'bars'}: {100 * model.conf_level:g}% interval"
    ax.legend(title=interval if hue is None else f"{plain(hue)} ({interval})", frameon=False)
    return ax


def _roles(model: ShareGLM, x: str | None, hue: str | None) -> tuple[str, str | None]:
    terms = model._terms
    if terms.columns.empty:
        raise ValueError("The formula has no covariate, so there is nothing to plot against.")
    for name, value in (("x", x), ("hue", hue)):
        if value is not None and value not in terms:
            raise ValueError(f"{name} must be one of {listed([*terms])}, not {value!r}.")
    if x is None:
        x = min(terms, key=lambda name: (name == hue, name in model._categories))
    few = [name for name in terms if name != x and terms[name].nunique() <= _MOST_COLOURS]
    if hue is not None and hue not in few:
        raise ValueError(f"hue must differ from x, and have at most {_MOST_COLOURS} values.")
    return x, hue or next((name for name in few if name in model._categories), None)


def _usual(model: ShareGLM, name: str) -> Any:
    column = model._terms[name]
    return column.mode().iloc[0] if name in model._categories else float(column.median())


def _dots(model: ShareGLM, x: str, hue: str | None) -> pd.DataFrame:
    """Return each group's place, colour, share and area."""
    rows = model._rows.assign(x=model._terms[x], hue=0 if hue is None else model._terms[hue])
    rows["sum"] = rows["weight"] * rows["reading"]
    groups = rows.groupby(["x", "hue", "cluster"], observed=True)
    place = "first"
    if groups.ngroups > _MOST_DOTS and x in model._categories:
        groups = rows.groupby(["x", "hue"], observed=True)
    elif groups.ngroups > _MOST_DOTS:
        bins = np.ceil(rows["x"].rank(pct=True) * _BINS).rename("bin")
        groups, place = rows.groupby([bins, "hue"], observed=True), "mean"
    dots = groups.agg({"x": place, "hue": "first", "weight": "sum", "sum": "sum"})
    return dots.assign(
        share=(dots["sum"] / dots["weight"]).clip(upper=1),
        area=_LARGEST_DOT * dots["weight"] / dots["weight"].max(),
    )


def plot_chart(chart: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Plot a control chart: each level's share, the usual one, alarms, and moved positives.

    There are no control lines, since an alarm comes from the evidence of several levels together.

    Parameters
    ----------
    chart : DataFrame
        The result of `share_chart`.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import ocq
    >>> positives = ocq.datasets.simulate_trap(300, share=1).iloc[:, :4]
    >>> survey = ocq.datasets.simulate_trap(2000, rng=1)
    >>> ocq.plot_chart(ocq.share_chart(positives, survey, by="night", baseline=10)).get_xlabel()
    'night'
    """
    needed = {"estimate", "usual", "baseline", "alarm", "direction", "moved"}
    if not isinstance(chart, pd.DataFrame) or not needed <= {*chart}:
        raise TypeError("chart must be the table that ocq.share_chart returns.")
    ax, key = axes_for(ax), chart.iloc[:, 0]
    places, share = places_of(key), 100 * chart["estimate"]
    blue, orange, _, wine = colours(4)
    ax.plot(places, share, "o-", color=blue, markersize=3, linewidth=0.8, label="estimate")
    ax.plot(places, 100 * chart["usual"], "--", color=GUIDE, linewidth=1, label="usual share")
    if len(early := places[chart["baseline"]]):
        ax.axvspan(early.iloc[0], early.iloc[-1], color="0.93", zorder=0, label="baseline")
    for which, label, marker, colour in (
        (chart["moved"], "positives moved", "s", orange),
        (chart["direction"] == "up", "alarm: up", "^", wine),
        (chart["direction"] == "down", "alarm: down", "v", wine),
    ):
        if which.any():
            ax.scatter(
                places[which], share[which], color=colour, marker=marker, label=label, zorder=3
            )
    label_places(ax, key)
    ax.set_ylabel(SHARE)
    ax.legend(frameon=False, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
    return ax
