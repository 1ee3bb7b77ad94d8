"""Describing each kind of negative, and each unlikely row."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ocq.blocks import scattered
from ocq.methods.kinds.oddness import CLEAR, oddness, plainest_views, single_views, standardised
from ocq.methods.kinds.reasons import Shown, Wording
from ocq.methods.kinds.rest import Rest
from ocq.rows import expand
from ocq.scoring.reference import as_measured
from ocq.types import Floats, Ints

_TYPICAL_ROWS = 3
_MOST_NAMED = 3  # columns in a kind's reason
_MOST_AVERAGED = 5_000


def row_reasons(rest: Rest, cells: Floats, spellings: pd.DataFrame, chosen: Ints) -> list[str]:
    """Return the reasons of the chosen rows.

    `cells` holds NaN where the user's were empty, and `spellings` the user's own categories.
    """
    schema, known = rest.reference.schema, rest.reference.rows.cells
    rows, cells = rest.rows.take(chosen), cells[chosen]
    offsets, ones = (
        as_measured(rest.reference, replace(rows, cells=np.full(cells.shape, value)))
        for value in (0.0, 1.0)
    )
    words = Wording(schema, known, Shown(cells, offsets, ones - offsets, spellings.iloc[chosen]))
    found = zip(*plainest_views(schema, known, cells), strict=True)
    return [words.reason(row, *view) for row, view in enumerate(found)]


def kind_table(rest: Rest, cells: Floats, spellings: pd.DataFrame) -> pd.DataFrame:
    """Return each kind's distance, first column, reason and typical rows."""
    schema, known = rest.reference.schema, scattered(rest.reference.rows.cells, _MOST_AVERAGED)
    names = ["distance", "column", "reason", "typical"]
    if not (members := [scattered(own, _MOST_AVERAGED) for own in rest.members()]):
        return pd.DataFrame(columns=names).astype({"distance": float})
    centres, examples = zip(*(_centre(rest, cells, own) for own in members), strict=True)
    middles = np.array(centres)
    spelt = pd.DataFrame(
        {at: spellings[at].to_numpy()[[own[at] for own in examples]] for at in spellings}
    )
    plain = Shown(middles, np.zeros(middles.shape), np.ones(middles.shape), spelt)
    words = Wording(schema, known, plain)
    views = list(single_views(schema, known))
    by_column = np.array([oddness(schema, known, middles, view) for view in views]).T

    table = []
    for kind, (own, odd) in enumerate(zip(members, by_column, strict=True)):
        points = standardised(expand(schema, np.vstack([known, rest.rows.cells[own]])), len(known))
        usual, points = np.median(points[: len(known)], axis=0), points[len(known) :]
        centre = np.median(points, axis=0)
        gaps = np.abs(points - centre).sum(axis=1)
        typical = own[np.lexsort((gaps, rest.rows.gaps[own]))[:_TYPICAL_ROWS]]

        order = np.argsort(-odd, kind="stable")[:_MOST_NAMED]
        named = order[odd[order] > 1] if odd.max() > 1 else order[:1]
        column, reason = named[0], "; ".join(words.reason(kind, views[at], odd[at]) for at in named)
        [view], [together] = plainest_views(schema, known, cells[typical[:1]])
        if odd.max() <= 1 and together >= CLEAR:
            # Each column's middle value is ordinary, and yet the rows are not.
            [example] = row_reasons(rest, cells, spellings, typical[:1])
            column, reason = view.columns[0], f"for example, {example}"
        table.append((np.linalg.norm(centre - usual), schema.labels[column], reason, typical))
    return pd.DataFrame(table, columns=names)


def _centre(rest: Rest, cells: Floats, members: Ints) -> tuple[Floats, Ints]:
    """Return each column's middle value, or commonest category, and a row that holds it."""
    own = pd.DataFrame(cells[members])
    centre = own.quantile(0.5, interpolation="lower").to_numpy(copy=True)
    for at in np.flatnonzero(~rest.reference.schema.numeric):
        centre[at] = own[at].mode().min()
    return centre, members[(cells[members] == centre).argmax(axis=0)]
