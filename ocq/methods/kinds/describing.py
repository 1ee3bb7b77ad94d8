"""Describing each kind of negative, and each unlikely row."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from ocq.blocks import scattered
from ocq.methods.kinds.oddness import oddness, plainest_views, single_views, standardised
from ocq.methods.kinds.reasons import MOST_NAMED, Shown, Wording
from ocq.methods.kinds.rest import Rest
from ocq.rows import expand
from ocq.scoring.reference import as_measured
from ocq.types import Floats, Ints

_TYPICAL_ROWS = 3
_MOST_AVERAGED = 5_000


def row_reasons(rest: Rest, cells: Floats, spellings: pd.DataFrame, chosen: Ints) -> list[str]:
    """Return the reasons of the chosen rows.

    `cells` holds NaN where the user's were empty, and `spellings` the user's own categories.
    """
    words = _wording(rest, cells, spellings, chosen)
    found = zip(*plainest_views(words.schema, words.known, cells[chosen]), strict=True)
    return [words.reason(row, *view) for row, view in enumerate(found)]


def _wording(rest: Rest, cells: Floats, spellings: pd.DataFrame, chosen: Ints) -> Wording:
    schema, known = rest.reference.schema, rest.reference.rows.cells
    rows, cells = rest.rows.take(chosen), cells[chosen]
    offsets, ones = (
        as_measured(rest.reference, replace(rows, cells=np.full(cells.shape, value)))
        for value in (0.0, 1.0)
    )
    return Wording(schema, known, Shown(cells, offsets, ones - offsets, spellings.iloc[chosen]))


def kind_places(rest: Rest) -> list[tuple[float, Ints]]:
    """Return each kind's distance from the positives, and distinct rows nearest to its medians."""
    known, places = scattered(rest.reference.rows.cells, _MOST_AVERAGED), []
    for members in rest.members():
        own, m = scattered(members, _MOST_AVERAGED), len(known)
        cells = np.vstack([known, rest.rows.cells[own]])
        usual, points = np.split(standardised(expand(rest.reference.schema, cells), m), [m])
        centre = np.median(points, axis=0)
        order = np.lexsort((np.abs(points - centre).sum(axis=1), rest.rows.n_empty[own]))
        distance = float(np.linalg.norm(centre - np.median(usual, axis=0)))
        distinct = ~pd.Index(rest.rows.hashes[own[order]]).duplicated()
        places.append((distance, own[order][distinct][:_TYPICAL_ROWS]))
    return places


def kind_reasons(
    rest: Rest, cells: Floats, spellings: pd.DataFrame, examples: Ints
) -> list[tuple[Hashable, str]]:
    """Return each kind's first column and its reason. `examples` holds a typical row of each."""
    schema, known = rest.reference.schema, rest.reference.rows.cells
    found = [_centre(rest, cells, scattered(own, _MOST_AVERAGED)) for own in rest.members()]
    centres, holders = map(np.array, zip(*found, strict=True))
    spelt = pd.DataFrame({at: spellings[at].to_numpy()[holders[:, at]] for at in spellings})
    plain = Shown(centres, np.zeros(centres.shape), np.ones(centres.shape), spelt)
    words, views = Wording(schema, known, plain), list(single_views(schema, known))

    reasons = []
    for kind, odd in enumerate(
        np.transpose([oddness(schema, known, centres, one) for one in views])
    ):
        order = np.argsort(-odd, kind="stable")[:MOST_NAMED]
        named = order[odd[order] > 1] if odd.max() > 1 else order[:1]
        column, reason = named[0], "; ".join(words.reason(kind, views[at], odd[at]) for at in named)
        if odd.max() <= 1:
            # Each column's middle value is ordinary, and yet the rows may not be.
            [view], [together] = plainest_views(schema, known, cells[examples[[kind]]])
            if together > 1:
                example = _wording(rest, cells, spellings, examples[[kind]]).reason(
                    0, view, together
                )
                column, reason = view.columns[0], f"for example, {example}"
        reasons.append((schema.labels[column], reason))
    return reasons


def _centre(rest: Rest, cells: Floats, members: Ints) -> tuple[Floats, Ints]:
    """Return each column's middle value, or commonest category, and a row that holds it."""
    own = pd.DataFrame(cells[members])
    centre = own.quantile(0.5, interpolation="lower").to_numpy(copy=True)
    for at in np.flatnonzero(~rest.reference.schema.numeric):
        centre[at] = own[at].mode().min()
    return centre, members[(cells[members] == centre).argmax(axis=0)]
