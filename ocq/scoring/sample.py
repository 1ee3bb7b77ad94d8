"""Reading a sample against a reference: a table, chunks or Dask in, complete Rows out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ocq.results import counted
from ocq.rows.chunks import is_stream
from ocq.rows.reading import read_rows
from ocq.rows.record import Rows
from ocq.rows.weights import averaging_one
from ocq.scoring.draw import draw_stream
from ocq.scoring.membership import with_known
from ocq.scoring.reference import Reference, completed
from ocq.types import Floats, Ints, Table

_WEIGHTED = "The share is weighted, and so is the count, with the weights scaled to average 1."


def read_samples(
    references: Sequence[Reference],
    sample: Table,
    by: list[Any],
    cuts: Callable[[Floats], Floats],
    weights: Any = None,
) -> list[Rows]:
    """Return the sample's rows for each reference. A stream's draw is exact at the `cuts`."""
    if is_stream(sample):
        at = [cuts(np.sort(reference.scores)) for reference in references]
        draws = draw_stream(references, at, sample, by, weights)
        return [
            _ready(reference, draw.weighted(), draw.copies)
            for reference, draw in zip(references, draws, strict=True)
        ]
    samples = []
    for reference in references:
        rows = read_rows(reference.schema, sample, by, reference.unit_column, weights)
        samples.append(_ready(reference, rows, reference.distinct.count(rows.hashes)))
    return samples


def _ready(reference: Reference, rows: Rows, copies: Ints) -> Rows:
    rows = with_known(reference, averaging_one(rows), copies)
    return completed(reference, replace(rows, notes=rows.notes + _notes(reference, rows)))


def _notes(reference: Reference, rows: Rows) -> tuple[str, ...]:
    notes = [_WEIGHTED] if (rows.own_weights != 1).any() else []
    where = [
        f"{counted(count, 'empty cell')} {place}"
        for place, table in (("in the sample", rows), ("among the positives", reference.rows))
        if (count := table.empty_cells.sum())
    ]
    if where:
        notes.append(f"Filled from similar rows: {' and '.join(where)}.")
    for at, names in enumerate(reference.schema.categories):
        if names and not (rows.cells[:, at] < len(names)).any():
            notes.append(
                f"No row has a value of {reference.columns[at]!r} that the positives have. If the "
                "two tables only spell it differently, the estimate is far too low."
            )
    return tuple(notes)
