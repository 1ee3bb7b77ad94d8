"""References for sparse positives: by likeness alone, and with the axes that a sample adds."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ocq.rows.reading import rows_of
from ocq.rows.record import Survey
from ocq.rows.schema import numeric_schema
from ocq.rows.sparse import Sparse, as_sparse, plain_rows, refuse_named_columns, sparse_hashes
from ocq.scoring.folds import assign_folds
from ocq.scoring.folds.runs import likely_runs
from ocq.scoring.learning import learn_reference
from ocq.scoring.reference import Reference
from ocq.scoring.sparse.axes import shared_axes, sketch, sparse_near_copies
from ocq.scoring.sparse.summary import POWERS, Summary, learn_profile
from ocq.types import Floats, Ints, ScoreFunction, Table


def sparse_reference(matrix: Sparse, units: Ints | None, seed: int) -> Reference:
    """Return the reference of sparse positives, and of the units that the user named, if any."""
    matrix = plain_rows(matrix, slice(None))
    together = pd.factorize(_belonging_together(matrix) if units is None else units)[0]
    profile = learn_profile(matrix, assign_folds(together, np.random.default_rng(seed)))
    summary = Summary((profile,), 0, np.arange(0), np.empty((0, 0)))
    return _summed_up(summary, units, seed)


def with_shared_axes(references: list[Reference], sample: Table, survey: Survey) -> list[Reference]:
    """Give sparse references the same cells, with axes from all of their rows and the sample's."""
    refuse_named_columns(sample, "by, weights or cluster", survey.columns)
    summaries = [one.sparse for one in references if one.sparse]
    if len(summaries) < len(references):
        raise TypeError("Some classes are sparse and some are not. Give them all in one form.")
    profiles = tuple(one.profiles[one.own] for one in summaries)
    matrices = [profile.matrix for profile in profiles]
    if len(widths := {matrix.shape[1] for matrix in matrices}) > 1:
        raise ValueError("The classes differ in their number of columns. Use one vocabulary.")
    axes = shared_axes([*matrices, as_sparse(sample, "sample", *widths)])
    return [
        _summed_up(Summary(profiles, at, *axes), one.rows.units, one.seed)
        for at, one in enumerate(references)
    ]


def _summed_up(summary: Summary, units: Ints | None, seed: int) -> Reference:
    def likeness(positives: Floats) -> ScoreFunction:
        return partial(np.take, indices=len(POWERS) * summary.own, axis=1)

    schema = replace(numeric_schema(len(summary.labels)), labels=summary.labels)
    rows = rows_of(summary.cells(summary.matrix), units=units)
    reference = learn_reference(schema, rows, None, likeness, None, seed)
    shared = reference.if_shared and replace(reference.if_shared, sparse=summary)
    return replace(reference, sparse=summary, if_shared=shared)


def _belonging_together(matrix: Sparse) -> Ints:
    """Number the rows by run in time or, if there are none, by duplicate and near-copy."""
    points = sketch(matrix)
    if (runs := likely_runs(points, np.ones(points.shape[1], bool))).any():
        return runs
    return sparse_near_copies(points, pd.factorize(sparse_hashes(matrix))[0])
