"""Pictures of how PAT and ODIn read a sample, after Figures 3 to 5 of dos Reis et al. (2018)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ocq.checks import check_number
from ocq.methods.histograms import percentile_edges, percentile_histogram
from ocq.methods.overflow import max_scale, overflow_limit
from ocq.methods.pat import pat_method
from ocq.plots.style import GUIDE, axes_for, colours
from ocq.rows import read_positive_scores, read_scores
from ocq.types import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SCORE = "Score (higher is more positive)"


def plot_threshold(
    positive_scores: ArrayLike, sample_scores: ArrayLike, *, q: float = 0.25, ax: Axes | None = None
) -> Axes:
    """Plot both sets of scores, and PAT's threshold.

    Parameters
    ----------
    positive_scores, sample_scores : array
        As for `pat`.
    q : float
        The share of positives below the threshold.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import ocq
    >>> ocq.plot_threshold(range(100), range(-100, 100)).get_ylabel()
    'Share of rows (%)'
    """
    positives = read_positive_scores(positive_scores)
    sample = read_scores(sample_scores, "sample_scores")
    cut, _ = pat_method(q=check_number("q", q, 0, 1, ends="[)")).cuts(positives)
    ax = axes_for(ax)
    _draw_scores(ax, {"positives": positives, "sample": sample})
    ax.axvline(cut, color=GUIDE, linestyle="--", label=f"threshold, q = {q:g}")
    ax.legend(frameon=False)
    return ax


def plot_bins(positive_scores: ArrayLike, *, h: float = 10, ax: Axes | None = None) -> Axes:
    """Plot the positives' scores, and the uneven edges that cut them into equal shares.

    Parameters
    ----------
    positive_scores : array
        As for `odin`.
    h : float
        The width of the bins, in percent of the positives.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import ocq
    >>> ocq.plot_bins(range(100), h=25).get_xlabel()
    'Score (higher is more positive)'
    """
    positives = read_positive_scores(positive_scores)
    edges = percentile_edges(positives, h=h)
    ax = axes_for(ax)
    _draw_scores(ax, {"positives": positives})
    style: dict[str, Any] = {
        "color": GUIDE,
        "linewidth": 0.8,
        "label": f"edges, every {h:g}% of positives",
    }
    ax.vlines(edges, 0, 1, transform=ax.get_xaxis_transform(), **style)
    ax.legend(framealpha=1, edgecolor="none", loc="upper left")
    return ax


def plot_overflow(
    positive_scores: ArrayLike,
    sample_scores: ArrayLike,
    *,
    alpha: float | None = None,
    h: float = 10,
    ax: Axes | None = None,
) -> Axes:
    """Plot the positives' histogram, scaled to fit in the sample's, and the part that overflows.

    Parameters
    ----------
    positive_scores, sample_scores : array
        As for `odin`.
    alpha : float, optional
        The scale; by default, the one that ODIn chooses.
    h : float
        The width of the bins, in percent of the positives.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import ocq
    >>> ocq.plot_overflow(range(100), range(-100, 100), alpha=0.8).get_title()
    'Scale 0.80, overflow 0.30'
    """
    positives = read_positive_scores(positive_scores)
    edges = percentile_edges(positives, h=h)
    inner = percentile_histogram(positives, edges)
    outer = percentile_histogram(read_scores(sample_scores, "sample_scores"), edges)
    if alpha is None:
        alpha = max_scale(outer, inner, overflow_limit(positives, h=h))
    scaled = check_number("alpha", alpha, 0, 1) * inner
    spilt = np.maximum(0, scaled - outer)

    ax = axes_for(ax)
    blue, orange, _, red = colours(4)
    bounds = np.arange(len(outer) + 1)
    ax.stairs(100 * outer, bounds, fill=True, color=orange, alpha=0.5, label="sample")
    ax.stairs(100 * scaled, bounds, color=blue, linewidth=2, label="positives, scaled")
    ax.bar(bounds[:-1] + 0.5, 100 * spilt, 1, 100 * outer, color=red, hatch="//", label="overflow")
    ticks = np.arange(len(edges))[:: max(1, len(edges) // 10)]
    ax.set_xticks(ticks + 1, [f"{min(100, tick * h):g}" for tick in ticks])
    ax.set(
        xlabel="Score (percentile of the positives)",
        ylabel="Share of rows (%)",
        ylim=(0, 105 * max(outer.max(), scaled.max())),
        title=f"Scale {alpha:.2f}, overflow {spilt.sum():.2f}",
    )
    ax.legend(frameon=False)
    return ax


def _draw_scores(ax: Axes, scores: dict[str, Floats]) -> None:
    # A few far outliers would squeeze everything else into one bar, so they join the end bars.
    low, first, third, high = np.quantile(np.concatenate([*scores.values()]), [0, 0.25, 0.75, 1])
    reach = 4 * (third - first) or np.inf
    bounds = np.histogram_bin_edges([max(low, first - reach), min(high, third + reach)], 40)
    for (name, values), colour in zip(scores.items(), colours(len(scores)), strict=True):
        counts, _ = np.histogram(values.clip(bounds[0], bounds[-1]), bounds)
        ax.stairs(
            100 * counts / len(values), bounds, fill=True, color=colour, alpha=0.5, label=name
        )
    ax.set(xlabel=_SCORE, ylabel="Share of rows (%)")
