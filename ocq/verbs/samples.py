"""Reading a sample against a reference, and scoring its rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ocq.blocks import in_blocks
from ocq.rows import as_frame, expand, fill_gaps, find_column, read_cells, refuse_empty_columns
from ocq.rows.frames import fold_text, has_names
from ocq.rows.schema import leave_out
from ocq.scorers.probes import checked_scores
from ocq.types import Floats, Ints, Table
from ocq.verbs.folds import unit_numbers
from ocq.verbs.keys import key_columns, number_groups, read_keys
from ocq.verbs.twins import find_twins

if TYPE_CHECKING:
    from ocq.verbs.reference import Reference


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows of a sample that are not wholly empty. A field that does not apply is None."""

    cells: Floats
    gaps: Ints | None = None  # the number of empty cells in each row
    positions: Ints | None = None  # where each row stood, if some were dropped
    groups: Ints | None = None
    keys: pd.DataFrame | None = None
    units: Ints | None = None  # the animal or part of each row


@dataclass(frozen=True, eq=False)
class Scored:
    """A sample's filled cells and their scores, and the rows that copy labelled positives."""

    cells: Floats
    scores: Floats
    twin_rows: Ints
    twin_places: Ints
    lenders: Ints | None


def read_sample(reference: Reference, table: Table, by: list[Any] | None = None) -> Sample:
    keys = units = None
    if by or reference.group_column is not None:
        frame = as_frame(table, "sample")
        keys = read_keys(by, frame, table) if by else None
        units = _units(reference, frame)
        table = _without_keys(reference, frame, by or [])
    cells, blank = read_cells(reference.schema, table, "sample")
    if blank is None and keys is None and units is None:
        return Sample(cells)
    gaps = positions = groups = None
    if blank is not None:
        if blank.any():
            positions = np.flatnonzero(~blank)
            cells = cells[positions]
            keys = None if keys is None else keys.iloc[positions]
            units = None if units is None else units[positions]
        gaps = np.isnan(cells).sum(axis=1)
        gaps = gaps if gaps.any() else None
    if keys is not None:
        groups, keys = number_groups(keys)
    return Sample(cells, gaps, positions, groups, keys, units)


def _without_keys(reference: Reference, frame: pd.DataFrame, by: list[Any]) -> pd.DataFrame:
    schema, used = reference.schema, key_columns(by)
    if schema.named and has_names(frame):
        folded = {fold_text(label) for label in used}
        for label in schema.labels:
            if fold_text(label) in folded:
                kept = [other for other in schema.labels if fold_text(other) not in folded]
                raise ValueError(
                    f"Column {label!r} is both a feature and a key in by, so no group's positives "
                    f"would be like the labelled ones. {leave_out(kept, schema.source_labels)}"
                )
        return frame
    if frame.shape[1] == len(schema.source_labels) > len(schema.labels):
        return frame
    drop = {find_column(frame, label, "sample") for label in used if label not in frame.index.names}
    return frame.iloc[:, [at for at in range(frame.shape[1]) if at not in drop]]


def _units(reference: Reference, frame: pd.DataFrame) -> Ints | None:
    """Return a number for each row's unit, if the sample names them."""
    wanted = reference.group_column
    if wanted is None or fold_text(wanted) not in map(fold_text, frame.columns):
        return None
    return unit_numbers(frame.iloc[:, find_column(frame, wanted, "sample")])


def score_sample(reference: Reference, sample: Sample) -> Scored:
    """Fill the empty cells and score each row. A copy of a labelled row takes that row's score."""
    cells = sample.cells
    if not len(cells):
        raise ValueError("sample is empty: it has no rows to count.")
    rows, places = find_twins(reference.twins, cells, gaps=sample.gaps is not None)
    lenders = None
    if sample.gaps is not None:
        refuse_empty_columns(reference.schema, cells, "sample")
        cells, lenders = fill_gaps(
            reference.schema, cells, like=reference.cells, groups=sample.groups
        )
        cells[rows] = reference.cells[reference.twins.first[places]]
    width = len(reference.schema.owners)
    scores = in_blocks(partial(_score_block, reference), cells, width // 16 + 1)
    if len(rows):
        scores = scores.copy()
        scores[rows] = reference.scores[reference.twins.first[places]]
    return Scored(cells, scores, rows, places, lenders)


def _score_block(reference: Reference, cells: Floats) -> Floats:
    matrix = expand(reference.schema, cells).view()
    # The rows may be the caller's own, and the model may be anyone's.
    matrix.setflags(write=False)
    return checked_scores(reference.model, matrix)


def take_rows(sample: Sample, rows: Ints) -> Sample:
    """Return the given rows of a sample, with all its groups."""
    gaps = None if sample.gaps is None else sample.gaps[rows]
    return replace(
        sample,
        cells=sample.cells[rows],
        gaps=gaps if gaps is not None and gaps.any() else None,
        positions=None,
        groups=None if sample.groups is None else sample.groups[rows],
        units=None if sample.units is None else sample.units[rows],
    )


def count_bins(sample: Sample, bins: Ints, width: int, weights: Any = None) -> Any:
    """Count the rows in each of `width` bins, with a row of counts for each group."""
    if sample.groups is None or sample.keys is None:
        return np.bincount(bins, weights, width)[None]
    counts = np.bincount(sample.groups * width + bins, weights, len(sample.keys) * width)
    return counts.reshape(-1, width)
