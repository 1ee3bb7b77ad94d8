"""The kinds of negative, drawn against the positives."""

from __future__ import annotations

from itertools import cycle
from textwrap import fill, shorten
from typing import TYPE_CHECKING

import numpy as np

from ocq.blocks import scattered
from ocq.methods.adaptive.method import adaptive_method
from ocq.methods.kinds.oddness import standardised
from ocq.methods.kinds.reasons import column_name
from ocq.plots.style import axes_for, colours, plain
from ocq.results import counted
from ocq.rows import Schema, expand
from ocq.rows.record import Survey
from ocq.scoring.reference import Reference
from ocq.types import Floats, Scorer, Seed, Table
from ocq.verbs.arguments import Columns
from ocq.verbs.counting import count_classes
from ocq.verbs.kinds import described, rest_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_DOTS = 500  # of the positives, and of each kind
_MARKERS = "os^DvPX<>h"


def plot_kinds(
    reference: Reference | Table,
    sample: Table,
    *,
    drift: bool | float = True,
    columns: Columns = None,
    scorer: Scorer | None = None,
    rng: Seed = 0,
    ax: Axes | None = None,
) -> Axes:
    """Plot the kinds of negative and the labelled positives, in the plane that best parts them.

    Each axis is a blend of the columns, in the positives' standard deviations. The legend gives
    each kind's share and the start of its reason, as `kinds` does.

    Parameters
    ----------
    reference, sample, drift, columns, scorer, rng
        As in `kinds`.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np, ocq
    >>> rng = np.random.default_rng(0)
    >>> sample = rng.normal(size=(300, 2)) + np.repeat([[0, 0], [8, 0], [0, 8]], 100, axis=0)
    >>> ocq.plot_kinds(rng.normal(size=(300, 2)), sample).get_title()
    '2 kinds of negative'
    """
    method, survey = adaptive_method(drift=drift), Survey()
    [found] = count_classes(method, [reference], sample, survey, columns, scorer, rng)
    rest = rest_of(found)
    table, schema = described(rest, sample, survey), rest.reference.schema
    names = [
        f"{row.kind}: {row.share:.0%}, {shorten(row.reason.split(';')[0], 75, placeholder='…')}"
        for row in table.itertuples()
    ]
    chosen = rest.members() or [np.flatnonzero(rest.rows.judged)]
    parts = [scattered(rest.reference.rows.cells, _MOST_DOTS)]
    parts += [rest.rows.cells[scattered(own, _MOST_DOTS)] for own in chosen if len(own)]
    points = standardised(expand(schema, np.vstack(parts)), len(parts[0]))
    parts = np.split(points, np.cumsum([len(part) for part in parts[:-1]]))
    axes = _plane(parts)
    places = [part @ axes for part in parts]
    titles = [_title(schema, axis) for axis in axes.T]
    if len(titles) == 1:
        jitter = np.random.default_rng(0).uniform
        places = [np.c_[own, at + jitter(-0.3, 0.3, len(own))] for at, own in enumerate(places)]
        titles.append("Kind")

    ax = axes_for(ax)
    ax.plot(*places[0].T, "o", color="0.7", markersize=3, label="labelled positives")
    looks = zip(colours(len(parts)), cycle(_MARKERS))
    for own, name, (colour, marker) in zip(places[1:], names or ["sample"], looks, strict=False):
        ax.plot(*own.T, marker, color=colour, markersize=3, label=plain(name))
    title = f"{counted(len(table), 'kind')} of negative" if names else "No kinds of negative"
    ax.set(xlabel=titles[0], ylabel=fill(titles[1], 25), title=title)
    ax.legend(frameon=False, fontsize=9, loc="upper left", bbox_to_anchor=(0, -0.16))
    return ax


def _plane(parts: list[Floats]) -> Floats:
    """Return the two directions along which the kinds mostly lie, seen from the positives."""
    # Each kind has one vote, shared by its rows, so that neither a far kind nor a wild cell rules.
    votes = [own / np.sqrt(len(own) * np.vecdot(own, own) + 1e-9)[:, None] for own in parts]
    directions = np.linalg.svd(np.vstack([0.1 * votes[0], *votes[1:]]), full_matrices=False)[2][:2]
    directions *= np.sign([row[np.abs(row).argmax()] for row in directions])[:, None]
    return directions.T


def _title(schema: Schema, axis: Floats) -> str:
    """Name the columns that make up most of an axis."""
    weights = np.bincount(schema.owners, axis**2)
    order = np.argsort(-weights, kind="stable")
    count = 1 + weights[order].cumsum().searchsorted(0.75)
    named = " and ".join(column_name(schema.labels[at]) for at in order[:count])
    return plain(f"Mostly {named}" if count <= 2 else "A blend of columns") + " (SD)"
