"""The case in which the labelled positives are themselves rows of the sample."""

from dataclasses import replace

import numpy as np

from ocq.rows.record import Rows
from ocq.scoring.reference import Reference
from ocq.types import Ints

_EXPECTED_ABSENT = 7  # so that ties alone match every row about once in a thousand samples
_NOTE = "The labelled positives are rows of this sample, and count in its share."


def with_known(reference: Reference, rows: Rows, copies: Ints) -> Rows:
    """Count the rows that are certainly labelled positives, in a sample that holds them all.

    `copies` says how often the whole sample holds each distinct labelled row.
    """
    spare = copies - reference.distinct.copies
    # If rows matched by tying, those matched only just would imply others that are not matched at
    # all (Chao's estimate).
    held = (spare == 0).sum() ** 2 > _EXPECTED_ABSENT * (2 * (spare == 1).sum() + 1)
    duplicates, places = reference.distinct.find(rows.hashes)
    if held or not spare.any():
        _refuse_flag(reference, rows, duplicates)
    if not held:
        return rows
    certain = duplicates[spare[places] == 0]
    known = rows.total(rows.own_weights * np.isin(np.arange(len(rows)), certain))
    if len(known) == 1 and not rows.weighted:
        known[0] = len(reference.scores)
    return replace(rows, known=known, notes=(*rows.notes, _NOTE))


def _refuse_flag(reference: Reference, rows: Rows, duplicates: Ints) -> None:
    """Raise if one column singles out exactly the labelled rows."""
    others = np.ones(len(rows), bool)
    others[duplicates] = False
    if not reference.rows.n_empty.any():
        # Flagged rows with empty cells may have been dropped from the positives.
        complete = others & (rows.n_empty == 0)
        others = complete if 2 * complete.sum() > others.sum() else others
    if not others.any():
        return
    for at, label in enumerate(reference.columns):
        labelled, rest = reference.rows.cells[:, at], rows.cells[others, at]
        values = np.unique(labelled)
        if np.isin(rest, values).any():
            continue
        if np.isnan(rows.cells[duplicates, at]).any() and np.isnan(rest).any():
            continue
        # Any continuous measurement has values of its own; a flag has few, on one side at least.
        if len(values) <= max(1, len(labelled) // 10) or len(np.unique(rest)) == 1 < len(rest) / 9:
            raise ValueError(
                f"Column {label!r} singles out the labelled rows within the sample, so every other "
                "row would count as negative. " + reference.schema.advice_without([label])
            )
