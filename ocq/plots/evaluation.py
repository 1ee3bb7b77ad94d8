"""Plots of how quantifiers did in the open-set protocol."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ocq.checks import check_choice
from ocq.plots.style import GUIDE, axes_for, colours, looks, plain
from ocq.stats import lowess
from ocq.studies.openset.summary import summarise
from ocq.studies.openset.trials import absolute_errors, answered, is_summary, require

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_SHARE = "True share of positives (%)"
_ERROR = "Mean absolute error (percentage points)"


def plot_diagonal(trials: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Plot each estimate against the true share. A perfect method lies on the diagonal.

    Parameters
    ----------
    trials : DataFrame
        The table from `evaluate`.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import ocq, pandas as pd
    >>> trials = pd.DataFrame({"method": "mine", "truth": [0.2, 0.5], "estimate": [0.3, 0.45]})
    >>> ocq.plot_diagonal(trials).get_ylabel()
    'Estimated share (%)'
    """
    import seaborn as sns

    trials = answered(trials)
    require(trials, ["truth", "estimate"])
    ax = axes_for(ax)
    ax.plot([0, 100], [0, 100], color=GUIDE, linewidth=1, zorder=3)
    for rows, style in _by_method(trials):
        x, y = (100 * rows[column].to_numpy() for column in ("truth", "estimate"))
        sns.scatterplot(x=x, y=y, s=14, alpha=0.7, linewidth=0, legend=False, ax=ax, **style)
    return _finish(ax, _SHARE, "Estimated share (%)")


def plot_error_by_share(trials: pd.DataFrame, *, frac: float = 0.3, ax: Axes | None = None) -> Axes:
    """Plot absolute error against the true share, with a LOWESS trend for each method.

    Parameters
    ----------
    trials : DataFrame
        The table from `evaluate`, or its ``summarise(trials, by="truth")``.
    frac : float
        The smoothness of the trend, as in `lowess`. The trend follows the mean error: large
        errors are not weighted down.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import ocq
    >>> tumours = ocq.datasets.load("wbcd")
    >>> trials = ocq.evaluate(tumours, "label", positive="benign", methods="pat", progress=False)
    >>> ocq.plot_error_by_share(trials).get_xlabel()
    'True share of positives (%)'
    """
    import seaborn as sns

    trials = answered(trials)
    require(trials, ["truth"])
    points = trials.assign(error=100 * absolute_errors(trials), share=100 * trials["truth"])
    trends = [
        (lowess("share", "error", data=rows, frac=frac, iterations=0), style)
        for rows, style in _by_method(points)
    ]
    ax = axes_for(ax)
    for trend, style in trends:
        dots = {"color": style["color"], "marker": style["marker"], "alpha": 0.3, "linewidth": 0}
        sns.scatterplot(x=trend.x, y=trend.y, s=12, ax=ax, **dots)
        ax.plot(trend.x, trend.fitted, linewidth=2, markevery=0.15, markersize=5, **style)
    ax.set_ylim(bottom=0)
    return _finish(
        ax, _SHARE, _ERROR if is_summary(trials) else "Absolute error (percentage points)"
    )


def plot_error_by_threshold(trials: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Plot mean absolute error against the threshold, with a band of two standard errors.

    Parameters
    ----------
    trials : DataFrame
        The table from `threshold_sweep`, or its ``summarise(trials, by="quantile")``.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import ocq
    >>> tumours = ocq.datasets.load("wbcd")
    >>> sweep = ocq.threshold_sweep(tumours, "label", positive="benign", splits=2, progress=False)
    >>> ocq.plot_error_by_threshold(sweep).get_xlabel()
    "Threshold (quantile of the positives' scores)"
    """
    require(trials, ["quantile"], source="threshold_sweep")
    ax = _error_curves(trials, "quantile", ax)
    return _finish(ax, "Threshold (quantile of the positives' scores)", _ERROR)


def plot_error_by_classes(
    trials: pd.DataFrame, *, vary: str | None = None, ax: Axes | None = None
) -> Axes:
    """Plot mean absolute error against a number of classes, with a band of two standard errors.

    Parameters
    ----------
    trials : DataFrame
        The table from `class_sweep`, or its ``summarise(trials, by=["known", "unknown"])``.
    vary : {"known", "unknown"}, optional
        Which number goes on the x axis. By default `known` if that varies, else `unknown`.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import ocq
    >>> from sklearn.datasets import load_iris
    >>> flowers, species = load_iris(return_X_y=True)
    >>> sweep = ocq.class_sweep(flowers, species, positive=1, splits=2, progress=False)
    >>> ocq.plot_error_by_classes(sweep).get_xlabel()
    'Number of unknown negative classes in the samples'
    """
    from matplotlib.ticker import MaxNLocator

    titles = {
        "known": "Number of negative classes known in training",
        "unknown": "Number of unknown negative classes in the samples",
    }
    require(trials, [], source="class_sweep")
    if vary is None:
        vary = "known" if "known" in trials and trials["known"].nunique() > 1 else "unknown"
    require(trials, [check_choice("vary", vary, titles)], source="class_sweep")
    ax = _error_curves(trials, vary, ax)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return _finish(ax, titles[vary], _ERROR)


def plot_differences(comparison: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Plot the difference for each pair of groups or of methods, with its interval.

    A dot is filled if the pair still differs after Holm's correction.

    Parameters
    ----------
    comparison : DataFrame
        The table from `share_difference` or from `compare`.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import ocq
    >>> tumours = ocq.datasets.load("wbcd")
    >>> trials = ocq.evaluate(
    ...     tumours, "label", positive="benign", methods=["pat", "odin"], splits=4, progress=False
    ... )
    >>> ocq.plot_differences(ocq.compare(trials)).get_yticklabels()[0].get_text()
    'pat vs odin'
    """
    import seaborn as sns

    of_groups = "share_a" in getattr(comparison, "columns", ())
    ends = ["conf_low", "estimate" if of_groups else "difference", "conf_high"]
    needed = ["n_a", "differs"] if of_groups else ["method_a", "method_b", "better"]
    source = "share_difference" if of_groups else "compare"
    require(comparison, [*needed, *ends], source=source, name="comparison")
    if of_groups:
        names, differs = _group_pairs(comparison), comparison["differs"]
        title = "Difference in share (percentage points)\nabove 0, the first group has more"
    else:
        names = comparison["method_a"].astype(str) + " vs " + comparison["method_b"].astype(str)
        differs = comparison["better"] != "neither"
        title = "Difference in error (percentage points)\nbelow 0, the first method is better"
    low, middle, high = 100 * comparison[ends].to_numpy().T
    places, (colour,) = np.arange(len(comparison)), colours(1)
    fills = [colour if filled else (1, 1, 1) for filled in differs]

    ax = axes_for(ax)
    ax.axvline(0, color=GUIDE, linewidth=1)
    ax.hlines(places, low, high, color=colour)
    sns.scatterplot(
        x=middle, y=places, facecolor=fills, edgecolor=colour, linewidth=1.5, zorder=3, ax=ax
    )
    ax.set_yticks(places, [plain(name) for name in names])
    ax.set_ylim(len(places) - 0.5, -0.5)
    ax.set_xlabel(title)
    return ax


def _group_pairs(comparison: pd.DataFrame) -> list[str]:
    """Name each pair by its keys, which stand before the figures: common ones, then a's and b's."""
    keys = comparison.iloc[:, : comparison.columns.get_loc("n_a")].astype(str).fillna("missing")
    first = [name for name in keys if str(name).endswith("_a") and f"{name[:-1]}b" in keys]
    second = [f"{name[:-1]}b" for name in first]
    parts = keys.drop(columns=first + second), keys[first], keys[second]
    rows = zip(*(map(", ".join, part.to_numpy()) for part in parts), strict=True)
    return [f"{common}: {a} vs {b}" if common else f"{a} vs {b}" for common, a, b in rows]


def _by_method(table: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    """Yield each method's rows, with its label, colour and marker."""
    styles = looks(table["method"].unique())
    for name, rows in table.groupby("method", sort=False, observed=True):
        yield rows, {"label": plain(name), **styles[name]}


def _error_curves(table: pd.DataFrame, column: str, ax: Axes | None) -> Axes:
    import seaborn as sns

    summary = table if is_summary(table) else summarise(table, by=column)
    require(summary, ["method", "mae"], source="summarise")
    if summary.duplicated(["method", column]).any():
        raise ValueError(
            f"trials has several rows for one method and one value of {column!r}. "
            f"Select one data set, or summarise by {column!r} alone."
        )
    ax = axes_for(ax)
    for rows, style in _by_method(summary):
        rows = rows.sort_values(column).reindex(columns=[column, "mae", "se"])
        x, mae, se = rows.to_numpy(float).T * [[1], [100], [100]]
        sns.lineplot(x=x, y=mae, errorbar=None, legend=False, ax=ax, **style)
        ax.fill_between(x, mae - 2 * se, mae + 2 * se, color=style["color"], alpha=0.15, lw=0)
    ax.set_ylim(bottom=0)
    return ax


def _finish(ax: Axes, x_title: str, y_title: str) -> Axes:
    """Label the axes, and put the legend beside them, where it hides no data."""
    ax.set(xlabel=x_title, ylabel=y_title)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax
