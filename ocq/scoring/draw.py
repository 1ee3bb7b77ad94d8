"""Reducing a stream of any length to weighted Rows.

Each chunk's rows are counted exactly by group and by bin of the fixed score, and a random draw of
them is kept. Weighting the draw to match those counts gives a method that cuts the fixed score at
the bins' edges exactly the counts of the whole stream.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ocq.rows.chunks import consecutive, length_of, narrowed, reduce_stream
from ocq.rows.keys import key_columns, number_groups, refuse_keys_for_streams
from ocq.rows.periods import refuse_drifting_periods
from ocq.rows.record import BY_ROW, Rows, Survey
from ocq.scoring.reference import Reference, fixed_scores, read_against
from ocq.types import Floats, Ints, Table

DRAWN_ROWS = 30_000
DRAWN_PER_GROUP = 500


@dataclass(frozen=True, eq=False)
class Draw:
    """Part of a stream. The last two bins hold rows with empty cells, and unjudged rows."""

    rows: Rows
    bins: Ints
    counts: Floats  # the weight of all its rows, by group and bin
    copies: Ints  # how often it holds each distinct labelled row
    lengths: dict[int, int]  # of its chunks, by their starts

    def weighted(self) -> Rows:
        """Let the drawn rows stand for the others too (priority sampling, scaled to each bin)."""
        rows = self.rows
        tickets, turns = _tickets(rows)
        # Rows above this weight were sure to be drawn. Each of the others stands for as much.
        last = (turns == _quota(rows) - 1) & (rows.sizes[rows.groups] > _quota(rows))
        least = rows.total(last / tickets)
        rows = replace(rows, weights=np.maximum(rows.own_weights, least[rows.groups]))
        drawn = rows.tabulate(self.bins, self.counts.shape[1])
        place = rows.groups, self.bins
        weights = rows.weights * (self.counts[place] / drawn[place])
        return replace(rows, weights=weights, positions=consecutive(rows.positions, self.lengths))


def draw_stream(
    references: Sequence[Reference],
    cuts: Sequence[Floats],
    stream: Any,
    survey: Survey,
) -> list[Draw]:
    """Return a draw for each reference and its cuts, from one reading of the stream."""
    refuse_keys_for_streams(survey.by)
    for name in ("weights", "cluster"):
        if pd.api.types.is_list_like(getattr(survey, name)):
            raise TypeError(f"With chunks or Dask, {name} must name a column of the sample.")
    if all(one.schema.named for one in references):
        needed = [label for one in references for label in (*one.columns, *one.given)]
        others = [label for one in references for label in (*one.schema.chosen, one.unit_column)]
        stream = narrowed(stream, needed + key_columns(survey.columns), others)
    return reduce_stream(stream, partial(_draw_chunk, references, cuts, survey), _merge_each)


def _draw_chunk(
    references: Sequence[Reference],
    cuts: Sequence[Floats],
    survey: Survey,
    chunk: Table,
    start: int,
) -> list[Draw]:
    draws = []
    for reference, own_cuts in zip(references, cuts, strict=True):
        if getattr(chunk, "ndim", 2) != 2 and len(reference.columns) > 1:
            raise ValueError("Each item of an iterator must be a table of rows, not a single row.")
        rows = read_against(reference, chunk, survey)
        refuse_drifting_periods(survey.by, rows.keys)
        rows = replace(rows, positions=start + rows.positions)
        bins = len(own_cuts) + 1 + ~rows.judged
        complete = np.flatnonzero((rows.n_empty == 0) & rows.judged)
        if len(complete):
            scores = fixed_scores(
                reference, rows.take(complete) if len(complete) < len(rows) else rows
            ).sample
            bins[complete] = np.sort(own_cuts).searchsorted(scores, side="right")
        counts = rows.tabulate(bins, len(own_cuts) + 3)
        copies = reference.distinct.count(rows.hashes)
        draws.append(_thinned(Draw(rows, bins, counts, copies, {start: length_of(chunk)})))
    return draws


def _thinned(draw: Draw) -> Draw:
    """Keep the lowest tickets of each group, and the lowest of each bin within it.

    The quota only shrinks as rows arrive, so no merge misses a row.
    """
    quota = _quota(draw.rows)
    if (draw.rows.sizes <= quota).all():
        return draw
    tickets, turns = _tickets(draw.rows)
    place, lowest = (draw.rows.groups, draw.bins), np.full(draw.counts.shape, np.inf)
    np.minimum.at(lowest, place, tickets)
    kept = (turns < quota) | (tickets == lowest[place])
    return replace(draw, rows=draw.rows.take(np.flatnonzero(kept)), bins=draw.bins[kept])


def _tickets(rows: Rows) -> tuple[Floats, Ints]:
    """Return each row's ticket, and its turn within its group. Heavy rows tend to come first.

    A ticket comes from a hash of the row's position, so the size of the chunks does not matter.
    """
    tickets = pd.util.hash_array(rows.positions + 1) / 2.0**64 / rows.own_weights
    order = tickets.argsort()
    groups = pd.Series(rows.groups[order])
    turns = np.empty(len(rows), int)
    turns[order] = groups.groupby(groups).cumcount()
    return tickets, turns


def _quota(rows: Rows) -> int:
    """Return the most rows to draw from a group. What small groups leave goes to larger ones."""
    sizes = np.sort(rows.sizes)
    quotas = (DRAWN_ROWS - sizes.cumsum() + sizes) // np.arange(len(sizes), 0, -1)
    return int(quotas.max(initial=DRAWN_PER_GROUP))


def _merge_each(*parts: list[Draw]) -> list[Draw]:
    return [_merge(draws) for draws in zip(*parts, strict=True)]


def _merge(draws: Sequence[Draw]) -> Draw:
    lengths = {start: length for draw in draws for start, length in draw.lengths.items()}
    draws = [draw for draw in draws if len(draw.rows)] or draws[:1]
    if len(draws) == 1:
        return replace(draws[0], lengths=lengths)
    parts = [draw.rows for draw in draws]
    places, keys = number_groups(pd.concat([rows.keys for rows in parts]))

    def summed(by_part: list[Any]) -> Any:
        stacked = np.concatenate(by_part)
        totals = np.zeros((len(keys), *stacked.shape[1:]), stacked.dtype)
        np.add.at(totals, places, stacked)
        return totals

    fields: dict[str, Any] = {
        name: np.concatenate([getattr(rows, name) for rows in parts]) for name in BY_ROW
    }
    fields["donors"] = np.arange(len(fields["cells"]))
    renumbered = np.split(places, np.cumsum([len(rows.sizes) for rows in parts[:-1]]))
    fields["groups"] = np.concatenate(
        [new[rows.groups] for new, rows in zip(renumbered, parts, strict=True)]
    )
    for name in ("sizes", "empty_cells", "unjudged", "known"):
        fields[name] = summed([getattr(rows, name) for rows in parts])
    merged = Draw(
        replace(parts[0], keys=keys, **fields),
        np.concatenate([draw.bins for draw in draws]),
        summed([draw.counts for draw in draws]),
        np.sum([draw.copies for draw in draws], axis=0),
        lengths,
    )
    return _thinned(merged)
