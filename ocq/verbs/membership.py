"""The case in which the labelled positives are themselves rows of the sample."""

import numpy as np

from ocq.rows.schema import leave_out
from ocq.types import Ints
from ocq.verbs.reference import Reference
from ocq.verbs.samples import Sample, Scored

_EXPECTED_ABSENT = 7


def holds_labelled_rows(reference: Reference, copies: Ints) -> bool:
    """Whether the sample has every labelled row, more surely than ties could arrange.

    `copies` counts each distinct labelled row in the sample. If rows matched by tying, those
    matched only just would imply others that are not matched at all (Chao's estimate).
    """
    spare = copies - reference.twins.copies
    if spare.min() < 0:
        return False
    return bool((spare == 0).sum() ** 2 > _EXPECTED_ABSENT * (2 * (spare == 1).sum() + 1))


def refuse_flag(reference: Reference, sample: Sample, scored: Scored, copies: Ints) -> None:
    """Raise if the sample holds the labelled rows, and one column singles out exactly those."""
    held = (copies == reference.twins.copies).all() or holds_labelled_rows(reference, copies)
    if not held:
        return
    labels = reference.columns
    others = np.ones(len(sample.cells), bool)
    others[scored.twin_rows] = False
    if sample.gaps is not None and not reference.empty_cells:
        # Flagged rows with empty cells may have been dropped from the positives.
        complete = others & (sample.gaps == 0)
        others = complete if 2 * complete.sum() > others.sum() else others
    if not others.any():
        return
    for at, label in enumerate(labels):
        labelled, rest = reference.twins.cells[:, at], sample.cells[others, at]
        values = np.unique(labelled)
        if np.isin(rest, values).any():
            continue
        if np.isnan(labelled).any() and np.isnan(rest).any():
            continue
        # Any continuous measurement has values of its own; a flag has few, on one side at least.
        if len(values) <= max(1, len(labelled) // 10) or len(np.unique(rest)) == 1 < len(rest) / 9:
            raise ValueError(
                f"Column {label!r} singles out the labelled rows within the sample, so every other "
                "row would count as negative. "
                + leave_out(labels[:at] + labels[at + 1 :], reference.schema.source_labels)
            )
