"""The trend that a reference fitted over a covariate."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np

from ocq.blocks import scattered
from ocq.plots.style import GUIDE, axes_for, colours, plain
from ocq.rows.frames import listed
from ocq.scoring.covariates.conditions import Conditions
from ocq.scoring.reference import Reference
from ocq.types import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS = 3_000
_MOST_TICKS = 30


def plot_trend(
    reference: Reference,
    *,
    y: Hashable | None = None,
    x: Hashable | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot a feature of the labelled positives against a covariate, with the fitted trend.

    The band, or each category's bar, is meant to hold 95% of the positives. Any other covariates
    are held at their median or commonest value, and the points are moved to match.

    Parameters
    ----------
    reference : Reference
        The result of `fit` with `given`.
    y : column name, optional
        A numeric feature; by default the one that the covariates explain best.
    x : column name, optional
        A covariate; by default the first.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np, pandas as pd, ocq
    >>> rng = np.random.default_rng(0)
    >>> heat = rng.uniform(20, 32, 400)
    >>> positives = pd.DataFrame({"heat": heat, "pitch": rng.normal(15 * heat, 25)})
    >>> ocq.plot_trend(ocq.fit(positives, given="heat")).get_title()
    'heat explains 82% of the variance'
    """
    if not isinstance(reference, Reference) or reference.conditions is None:
        raise TypeError("reference must be the result of ocq.fit(positives, given=...).")
    conditions, explained = reference.conditions, reference.explained[reference.schema.numeric]
    if explained.empty:
        raise ValueError("reference has no numeric feature, so there is no trend to plot.")
    y, x = explained.idxmax() if y is None else y, reference.given[0] if x is None else x
    for name, label, allowed in (("y", y, [*explained.index]), ("x", x, [*reference.given])):
        if label not in allowed:
            raise ValueError(f"{name} must be one of {listed(allowed)}, not {label!r}.")
    along = reference.given.index(x)
    names, values = (
        conditions.covariates.categories[along],
        conditions.measured.covariates[:, along],
    )
    grid = (
        np.arange(len(names), dtype=float)
        if names
        else np.linspace(values.min(), values.max(), 200)
    )
    points, (low, centre, high) = _trend(conditions, reference.columns.index(y), along, grid)

    ax, (blue, orange) = axes_for(ax), colours(2)
    shown = scattered(np.arange(len(values)), _MOST_POINTS)
    jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(shown)) * bool(names)
    dots = {"s": 7, "color": blue, "alpha": 0.4, "linewidth": 0, "label": "labelled positive"}
    ax.scatter(values[shown] + jitter, points[shown], **dots)
    if names:
        ax.vlines(grid, low, high, color=orange, label="95% of positives")
        ax.plot(grid, centre, "o", color=orange, markeredgecolor=GUIDE, label="fitted centre")
        ticks = range(0, len(names), 1 + len(names) // _MOST_TICKS)
        ax.set_xticks(ticks, [plain(names[at]) for at in ticks], rotation=90 * (len(names) > 6))
    else:
        band = {"color": orange, "alpha": 0.25, "linewidth": 0, "label": "95% of positives"}
        ax.fill_between(grid, low, high, zorder=0, **band)
        ax.plot(grid, centre, color=orange, linewidth=2, label="fitted centre")
    cause = f"{plain(x)} explains" if len(reference.given) == 1 else "The covariates explain"
    ax.set(xlabel=plain(x), ylabel=plain(y), title=f"{cause} {explained[y]:.0%} of the variance")
    ax.legend(frameon=False)
    return ax


def _trend(conditions: Conditions, feature: int, along: int, grid: Floats) -> tuple[Floats, Floats]:
    """Return the labelled values, and the band's low end, centre and high end on the grid."""
    trends, covariates = conditions.features, conditions.measured.covariates
    values = conditions.measured.cells[:, feature]
    usual = [
        np.bincount(column.astype(int)).argmax() if names else np.median(column)
        for column, names in zip(covariates.T, conditions.covariates.categories, strict=True)
    ]

    def at(rows: Floats) -> tuple[Floats, Floats]:
        if feature not in trends.columns:
            return np.full(len(rows), np.nanmean(values)), np.ones(len(rows))
        centres, spreads = trends.at(conditions.basis.design(rows), len(trends.centres) - 1)
        column = trends.columns.searchsorted(feature)
        return centres[:, column], spreads[:, column]

    def with_others_usual(places: Floats) -> tuple[Floats, Floats]:
        return at(np.where(np.arange(len(usual)) == along, places[:, None], usual))

    centre, spread = at(covariates)
    residuals = (values - centre) / spread
    centre, spread = with_others_usual(covariates[:, along])
    line, width = with_others_usual(grid)
    low, high = np.nanquantile(residuals, [0.025, 0.975])
    return centre + spread * residuals, line + np.outer([low, 0, high], width)
