"""Reading a sample against a reference: a table, chunks or Dask in, complete Rows out."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ocq.results import counted
from ocq.rows.chunks import is_stream
from ocq.rows.frames import listed
from ocq.rows.record import Rows, Survey
from ocq.rows.schema import Schema
from ocq.rows.weights import averaging_one
from ocq.scoring.covariates.conditions import unjudged_note
from ocq.scoring.draw import draw_stream
from ocq.scoring.membership import with_known
from ocq.scoring.reference import Reference, completed, read_against
from ocq.scoring.sharing import suited
from ocq.scoring.suspects import with_suspects_settled
from ocq.types import Floats, Ints, Table

_WEIGHTED = "The share is weighted, and so is the count, with the weights scaled to average 1."
_SURELY_SEEN = 20  # rows of a category that a pure sample would be expected to hold


def read_samples(
    references: Sequence[Reference],
    sample: Table,
    survey: Survey,
    cuts: Callable[[Floats], Floats],
) -> list[tuple[Reference, Rows]]:
    """Return each reference in the form that suits the sample, with the sample's rows for it.

    A stream's draw is exact at the `cuts`.
    """
    forms = [form for one in references for form in (one, one.if_shared) if form]
    drawn = {}
    if is_stream(sample):
        at = [cuts(np.sort(form.scores)) for form in forms]
        drawn = dict(zip(forms, draw_stream(forms, at, sample, survey), strict=True))

    def read(form: Reference) -> Rows:
        if drawn:
            return _ready(form, drawn[form].weighted(), drawn[form].copies)
        rows = read_against(form, sample, survey)
        return _ready(form, rows, form.distinct.count(rows.hashes))

    return [suited(reference, read) for reference in references]


def _ready(reference: Reference, rows: Rows, copies: Ints) -> Rows:
    rows = with_suspects_settled(reference, with_known(reference, averaging_one(rows), copies))
    return completed(reference, replace(rows, notes=rows.notes + _notes(reference, rows)))


def _notes(reference: Reference, rows: Rows) -> tuple[str, ...]:
    notes = [_WEIGHTED] if (rows.own_weights != 1).any() else []
    if reference.conditions and rows.unjudged.any():
        notes.append(unjudged_note(reference.conditions, rows))
    where = [
        f"{counted(count, 'empty cell')} {place}"
        for place, table in (("in the sample", rows), ("among the positives", reference.rows))
        if (count := table.empty_cells.sum())
    ]
    if where:
        notes.append(f"Filled from similar rows: {' and '.join(where)}.")
    schema = reference.schema
    if sparse := [one.label for one in schema.empties if one.left_out and one.empty < one.rows]:
        notes.append(f"Left out, being nearly empty among the positives: {listed(sparse)}.")
    for at in np.flatnonzero(~schema.numeric).tolist():
        if lost := _replaced(schema, at, reference.rows.cells[:, at], rows.cells[:, at]):
            notes.append(
                f"No row has {listed(lost, 3)} in {schema.labels[at]!r}, as positives do, but some "
                "have values that no positive has. If the two tables only spell it differently, "
                "the estimate is too low."
            )
    return tuple(notes)


def _replaced(schema: Schema, at: int, labelled: Floats, sample: Floats) -> list[str]:
    """Return the positives' usual categories that the sample lacks, if it has others instead."""
    names = schema.categories[at]
    if not (sample == len(names)).any():
        return []
    shares = np.bincount(labelled.astype(int), minlength=len(names)) / len(labelled)
    usual = np.flatnonzero(shares * len(sample) > _SURELY_SEEN)
    return [names[code] for code in np.setdiff1d(usual, sample).astype(int)]
