"""The trends of an imbalance sweep."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import pandas as pd

from ocq.checks import check_conf_level
from ocq.plots.style import GUIDE, axes_for, looks, plain
from ocq.studies.imbalance.rules import crossover_of
from ocq.studies.imbalance.trends import FRAC, KINDS, smooth
from ocq.studies.imbalance.turning_points import Crossover

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_imbalance(
    sweep: pd.DataFrame,
    *,
    frac: float = FRAC,
    conf_level: float = 0.95,
    ax: Axes | None = None,
) -> Axes:
    """Plot each classifier's LOWESS trend against the imbalance, over the raw g-means.

    One-class trends are dashed and binary ones solid. A dotted line marks the crossover, if there
    is one in the range, and a grey band its interval, if the sweep has several folds.

    Parameters
    ----------
    sweep : DataFrame
        As `imbalance_sweep` returns it.
    frac : float
        The share of the levels in each LOWESS window.
    conf_level : float
        The level of the crossover's interval.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import ocq
    >>> table = ocq.datasets.simulate_unimodal(targets=100, outliers=100)
    >>> rivals = [ocq.mahalanobis, "decision tree"]
    >>> sweep = ocq.imbalance_sweep(
    ...     table, "label", target="target", classifiers=rivals, folds=3, progress=False
    ... )
    >>> ocq.plot_imbalance(sweep).get_xlabel()
    'Imbalance (targets per outlier)'
    """
    from matplotlib.ticker import LogLocator, NullFormatter

    conf_level = check_conf_level(conf_level)
    trends = smooth(sweep, frac)
    folds = sweep["fold"].nunique()
    ax = axes_for(ax)
    styles = looks(trends.kinds)
    for name in trends.kinds:
        rows, look = sweep[sweep["classifier"] == name], styles[name]
        ax.scatter(rows["ratio"], rows["gmean"], s=9, alpha=0.5 / folds**0.4, linewidths=0, **look)
        ax.plot(
            trends.ratios,
            trends.curves[name].mean(axis=0).clip(0, 1),
            linestyle="--" if trends.kinds[name] == "one-class" else "-",
            linewidth=1.8,
            markevery=[-1],
            markersize=5,
            label=plain(name),
            **look,
        )
    if set(trends.kinds.values()) == set(KINDS):
        _mark(ax, crossover_of(trends, conf_level), with_interval=folds > 1)

    ax.set(
        xscale="log",
        ylim=(-0.03, 1.03),
        xlabel="Imbalance (targets per outlier)",
        ylabel="G-mean of the class accuracies (0 to 1)",
    )
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, handlelength=2.8)
    return ax


def _mark(ax: Axes, point: Crossover, *, with_interval: bool) -> None:
    if math.isinf(point.estimate):
        ax.plot([], [], linestyle="none", label="no crossover")
    elif point.estimate == point.first_ratio:
        ax.plot([], [], linestyle="none", label="one-class leads\nthroughout")
    else:
        label = f"crossover, {point.estimate:,.1f}"
        ax.axvline(point.estimate, color=GUIDE, linestyle=":", label=label)
    high = min(point.conf_high, point.last_ratio)
    if with_interval and point.conf_low < high:
        label = f"{100 * point.conf_level:g}% interval"
        ax.axvspan(point.conf_low, high, color=GUIDE, alpha=0.1, linewidth=0, label=label)
