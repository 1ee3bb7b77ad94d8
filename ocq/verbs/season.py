"""What the regression and the chart share: the table to count, and the remarks on it."""

from collections.abc import Hashable

import pandas as pd

from ocq.methods.adaptive.method import check_drift
from ocq.methods.shares import Counted
from ocq.rows.frames import fold_text
from ocq.rows.record import Survey
from ocq.scoring.covariates.conditions import unjudged_note
from ocq.scoring.reference import Reference


def features_of(reference: Reference, frame: pd.DataFrame, others: list[Hashable]) -> pd.DataFrame:
    """Drop the `others` where they would be read as features, for being matched by position."""
    schema = reference.schema
    if schema.named or frame.shape[1] <= len(schema.source_labels):
        return frame
    folded = set(map(fold_text, others))
    return frame.loc[:, [fold_text(label) not in folded for label in frame.columns]]


def stated(drift: bool | float) -> float:
    """Return the size of a drift that was given as a number, and otherwise 0."""
    return 0.0 if isinstance(checked := check_drift(drift), bool) else checked


def remarks_on(counted: Counted) -> list[str]:
    """Return the remarks on reading and scoring. Unjudged rows are left out here, not estimated."""
    conditions, rows = counted.reference.conditions, counted.rows
    untrue = unjudged_note(conditions, rows) if conditions else None
    return [note for note in (*rows.notes, *counted.scores.notes) if note != untrue]


def refuse_arrays(survey: Survey) -> None:
    for name in ("weights", "cluster"):
        if pd.api.types.is_list_like(getattr(survey, name)):
            raise TypeError(f"With chunks or Dask, {name} must name a column of the sample.")
