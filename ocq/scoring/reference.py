"""The labelled positives with their fitted scorer, and the fixed score that it gives."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, is_dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from ocq.blocks import in_blocks
from ocq.results import counted, printout
from ocq.rows import Schema, expand, refuse_empty_columns
from ocq.rows.duplicates import Distinct
from ocq.rows.empty import fill_sample
from ocq.rows.frames import listed
from ocq.rows.reading import read_rows
from ocq.rows.record import Rows, Survey
from ocq.rows.scores import checked_scores
from ocq.scoring.audited.record import Verdicts
from ocq.scoring.covariates.conditions import Conditions, adjusted, explained, summary_lines
from ocq.scoring.folds import Grouping, Varieties
from ocq.scoring.scores import Scores
from ocq.scoring.sparse.summary import Summary
from ocq.types import Floats, Ints, ScoreFunction, Table


@dataclass(frozen=True, eq=False, repr=False)
class Reference:
    """The labelled positives and their fitted scorer, as `fit` returns them.

    It never changes, serves any number of samples, and pickles if its scorer does. A pickle is
    for passing between processes, not for keeping.

    Attributes
    ----------
    scores : array
        Each positive's score, from a model that had not seen it.

    Examples
    --------
    >>> import numpy as np, ocq
    >>> reference = ocq.fit(np.random.default_rng(0).normal(size=(200, 3)))
    >>> reference.scores.shape, reference.columns
    ((200,), (0, 1, 2))
    """

    scores: Floats
    scorer_name: str
    model: ScoreFunction
    schema: Schema
    rows: Rows
    distinct: Distinct
    grouping: Grouping
    folds: Ints
    effect: float
    unit_column: Hashable | None
    seed: int
    conditions: Conditions | None = None
    # The rows' clusters, if they form any, and the reference for a sample that shares those.
    varieties: Varieties | None = None
    if_shared: "Reference | None" = None
    verdicts: Verdicts | None = None  # of the audit that `refit` was given
    sparse: Summary | None = None  # how sparse rows become cells

    def __post_init__(self) -> None:
        # Whatever the schema works out on first use is worked out now.
        for name, member in vars(Schema).items():
            if isinstance(member, cached_property):
                getattr(self.schema, name)
        _freeze(value for name, value in vars(self).items() if name != "model")

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Unpickled arrays are writeable again.
        vars(self).update(state)
        self.__post_init__()

    @property
    def columns(self) -> tuple[Hashable, ...]:
        """The names of the feature columns."""
        return self.schema.labels

    @property
    def width(self) -> int:
        """The number of feature columns. For a sparse matrix, `columns` names a summary of them."""
        return self.sparse.matrix.shape[1] if self.sparse else len(self.columns)

    @property
    def given(self) -> tuple[Hashable, ...]:
        """The names of the covariates."""
        return self.conditions.covariates.schema.labels if self.conditions else ()

    @property
    def explained(self) -> pd.Series:
        """The share of each feature's variance that the covariates explain, in held-out rows."""
        return explained(self.conditions, self.schema)

    def score(self, rows: Table) -> Floats:
        """Return scores that compare with `scores`, one for each row that is not wholly empty.

        A row that cannot be judged, because of its covariates, gets NaN. If the positives form
        tight clusters, `scores` are those of rows from clusters that the model had not seen.
        """
        read = completed(self, read_against(self, rows, Survey()))
        return np.where(read.judged, fixed_scores(self, read).sample, np.nan)

    def to_frame(self) -> pd.DataFrame:
        """Return each positive's fold and held-out score."""
        return pd.DataFrame({"fold": self.folds, "score": self.scores})

    def __repr__(self) -> str:
        lines = [
            f"data:  {counted(len(self.scores), 'labelled positive')}, "
            f"{counted(self.width, 'column')}",
            f"scorer:  {self.scorer_name}, cross-validated in {self.folds.max() + 1} folds",
        ]
        if self.schema.named:
            lines.insert(1, f"columns:  {listed(self.columns, 4)}")
        if empty_cells := self.rows.empty_cells.sum():
            lines.append(f"empty cells:  {empty_cells:,}, filled from similar rows")
        if self.conditions:
            lines += summary_lines(self.conditions, self.schema)
        remarks = (self.verdicts.summary(),) if self.verdicts else ()
        return printout("Reference for one-class quantification", lines, remarks)


def read_measured(reference: Reference, table: Table, survey: Survey) -> Rows:
    table = reference.sparse.cells(table) if reference.sparse else table
    given = reference.conditions.covariates.schema if reference.conditions else None
    return read_rows(reference.schema, table, survey, reference.unit_column, given)


def without_trend(reference: Reference, rows: Rows) -> Rows:
    """Take the trend over any covariates out of a sample's rows."""
    conditions = reference.conditions
    return adjusted(conditions, rows, reference.rows, reference.distinct) if conditions else rows


def read_against(reference: Reference, table: Table, survey: Survey) -> Rows:
    return without_trend(reference, read_measured(reference, table, survey))


def as_measured(reference: Reference, rows: Rows) -> Floats:
    """Return the rows' cells with any trend over the covariates put back."""
    return reference.conditions.restored(rows) if reference.conditions else rows.cells


def _freeze(values: Iterable[object]) -> None:
    for value in values:
        if isinstance(value, np.ndarray):
            value.setflags(write=False)
        elif is_dataclass(value):
            _freeze(vars(value).values())


def completed(reference: Reference, rows: Rows) -> Rows:
    """Fill a sample's empty cells. A duplicate of a labelled row is filled as that row was."""
    if not len(rows):
        raise ValueError("sample is empty: it has no rows to count, or only rows of weight 0.")
    if not (np.count_nonzero(rows.n_empty) or reference.schema.patchy) or not rows.judged.any():
        return rows
    if not rows.judged.all():
        judged = np.flatnonzero(rows.judged)
        part = completed(reference, rows.take(judged))
        cells, doubts, donors = rows.cells.copy(), rows.doubts.copy(), rows.donors.copy()
        cells[judged], doubts[judged], donors[judged] = part.cells, part.doubts, judged[part.donors]
        return replace(rows, cells=cells, doubts=doubts, donors=donors, notes=part.notes)
    refuse_empty_columns(reference.schema, rows.cells, "sample")
    score = partial(_scores_of, reference)
    schema, labelled = reference.schema, reference.rows.cells
    filled = fill_sample(
        schema.indicators, schema.patchy, rows, labelled, reference.scores, score, reference.seed
    )
    if filled is not rows:
        duplicates, places = reference.distinct.find(rows.hashes)
        filled.cells[duplicates] = reference.rows.cells[reference.distinct.first[places]]
        filled.doubts[duplicates] = 0
    return filled


def fixed_scores(reference: Reference, rows: Rows) -> Scores:
    """Score complete rows by the reference's scorer. A labelled row's duplicate takes its score."""
    scores = _scores_of(reference, rows.cells).copy()
    if conditions := reference.conditions:
        scores = conditions.level(scores, rows)
    duplicates, places = reference.distinct.find(rows.hashes)
    scores[duplicates] = reference.scores[reference.distinct.first[places]]
    fixed = Scores(reference.scores, scores, reference.effect, reference.effect)
    return conditions.with_effect(fixed, rows) if conditions else fixed


def _scores_of(reference: Reference, complete: Floats) -> Floats:
    def score_block(cells: Floats) -> Floats:
        matrix = expand(reference.schema, cells).view()
        # The rows may be the caller's own, and the model may be anyone's.
        matrix.setflags(write=False)
        return checked_scores(reference.model, matrix)

    return in_blocks(score_block, complete, len(reference.schema.owners) // 16 + 1)
