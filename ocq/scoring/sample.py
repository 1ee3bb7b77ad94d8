"""Reading a table, chunks or Dask against a reference, and making the rows ready to score."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ocq.results import counted
from ocq.rows.categories import lost_categories
from ocq.rows.frames import listed
from ocq.rows.record import Rows, Survey
from ocq.rows.weights import averaging_one
from ocq.scoring.covariates.conditions import unjudged_note
from ocq.scoring.draw import draw_stream
from ocq.scoring.folds import with_doubts
from ocq.scoring.membership import with_known
from ocq.scoring.reference import Reference, as_measured, completed, read_measured, without_trend
from ocq.scoring.suspects import with_suspects_settled
from ocq.types import Floats, Ints, Table, is_stream

WEIGHTED = "The share is weighted, and so is the count, with the weights scaled to average 1."


@dataclass(frozen=True, eq=False)
class Sample:
    """A sample as one form of a reference reads it."""

    rows: Rows
    copies: Ints  # how often the whole sample holds each distinct labelled row


def read_sample(
    references: Sequence[Reference], sample: Table, survey: Survey, cuts: Callable[[Floats], Floats]
) -> dict[Reference, Sample]:
    """Read the sample once, for every form of each reference.

    A stream cannot be kept, so it is reduced to a draw, which is exact at the fixed score's `cuts`.
    """
    forms = {one: [form for form in (one, one.if_shared) if form] for one in references}
    if is_stream(sample):
        every = [form for own in forms.values() for form in own]
        draws = draw_stream(every, [cuts(np.sort(form.scores)) for form in every], sample, survey)
        return {
            form: Sample(averaging_one(draw.weighted()), draw.copies)
            for form, draw in zip(every, draws, strict=True)
        }
    read: dict[Reference, Sample] = {}
    for reference, own in forms.items():
        rows = read_measured(reference, sample, survey)
        rows = averaging_one(rows) if rows.weighted else rows
        copies = reference.distinct.count(rows.hashes)
        read |= {form: Sample(without_trend(form, rows), copies) for form in own}
    return read


def prepared(reference: Reference, read: Mapping[Reference, Sample]) -> tuple[Reference, Rows]:
    """Return the form of the reference that suits the sample, and complete rows for it to score."""
    rows, varieties, form = _ready(reference, read[reference]), reference.varieties, reference
    if not (varieties and reference.if_shared):
        return reference, rows
    new = rows.judged
    new[reference.distinct.find(rows.hashes)[0]] = False
    shared = not new.any() or varieties.are_visited(as_measured(form, rows), np.flatnonzero(new))
    if shared:
        form = replace(reference.if_shared, seed=reference.seed)
        rows = _ready(form, read[reference.if_shared])
    return form, with_doubts(
        varieties, rows, as_measured(form, rows), len(form.rows), shared=shared
    )


def _ready(reference: Reference, sample: Sample) -> Rows:
    rows = sample.rows
    if reference.distinct.are_all_among(sample.copies):
        rows = with_known(reference, rows, sample.copies)
    rows = with_suspects_settled(reference, rows)
    if notes := _notes(reference, rows):
        rows = replace(rows, notes=rows.notes + notes)
    return completed(reference, rows)


def _notes(reference: Reference, rows: Rows) -> tuple[str, ...]:
    notes = [WEIGHTED] if rows.weighted else []
    if reference.conditions and rows.unjudged.any():
        notes.append(unjudged_note(reference.conditions, rows))
    where = [
        f"{counted(table.empty_cells.sum(), 'empty cell')} {place}"
        for place, table in (("in the sample", rows), ("among the positives", reference.rows))
        if np.count_nonzero(table.empty_cells)
    ]
    if where:
        notes.append(f"Filled from similar rows: {' and '.join(where)}.")
    schema = reference.schema
    if sparse := schema.nearly_empty:
        notes.append(f"Left out, being nearly empty among the positives: {listed(sparse)}.")
    for at, names in schema.categorical.items():
        if lost := lost_categories(names, reference.rows.cells[:, at], rows.cells[:, at]):
            notes.append(
                f"No row has {listed(lost, 3)} in {schema.labels[at]!r}, as positives do, but some "
                "have values that no positive has. If the two tables only spell it differently, "
                "the estimate is too low."
            )
    return tuple(notes)
