"""What a column's empty cells say about it: that it is not worth using, or that they mean "no"."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betainc, betaincinv

from ocq.rows.frames import fold_text, has_names
from ocq.rows.values import empty_cells, texts_of

# Of the fullest column's entries. Filling a column from fewer would copy each many times over.
_LEAST_FILLED = 0.2
_MOSTLY_EMPTY = 2 / 3
_MOST_MARKS = 10  # more distinct entries are measurements or free text
_HARMLESS_DIFFERENCE = 0.05  # between the two tables' shares of empty cells
_FALSE_ALARMS = 1e-3  # for each table


@dataclass(frozen=True)
class Empties:
    """A column that has empty cells among the positives."""

    label: Hashable
    position: int
    rows: int
    empty: int
    usual: float  # the share of empty cells in a typical other column
    marks: int  # the number of distinct entries
    left_out: bool


def learn_empties(frame: pd.DataFrame, positions: Sequence[int]) -> tuple[Empties, ...]:
    """Describe those of the columns at `positions` that have empty cells."""
    empty = _empty(frame, positions)
    empty = empty[~empty.all(axis=1)]
    rows, counts = len(empty), empty.sum(axis=0)
    return tuple(
        Empties(
            label=frame.columns[at : at + 1].tolist()[0],
            position=at,
            rows=rows,
            empty=count,
            usual=_usual(counts, rows),
            marks=_count_marks(frame.iloc[:, at]),
            left_out=bool(rows - count < _LEAST_FILLED * (rows - counts.min())),
        )
        for at, count in zip(positions, counts.tolist(), strict=True)
        if count
    )


def refuse_telling_empties(
    empties: Sequence[Empties], source: Sequence[Hashable], frame: pd.DataFrame, name: str
) -> None:
    """Raise if a column of ticks or marks is empty at another rate than among the positives.

    Its empty cells then mean "no" and tell the classes apart, or else one table was filled in with
    more care. The two readings give different shares, and the cells do not say which is right.
    """
    for known in empties:
        mostly_empty = known.empty >= _MOSTLY_EMPTY * known.rows
        if not (mostly_empty or known.marks == 1):
            continue
        column = _same_column(known, source, frame)
        if column is None:
            continue
        empty = int(empty_cells(column).sum())
        if not _rates_differ(known, empty, frame):
            continue
        marks = _count_marks(column)
        tick = marks == 1 and known.marks <= 1
        # A column that is empty in one table only was just not recorded there.
        unrecorded = empty == len(frame) or (not empty and not (tick and known.marks))
        few = mostly_empty and 0 < known.marks <= _MOST_MARKS and marks <= _MOST_MARKS
        if (tick or few) and not unrecorded and (empty or mostly_empty):
            raise ValueError(
                f"Column {known.label!r} is blank in {known.empty / known.rows:.0%} of the "
                f"positives and {empty / len(frame):.0%} of {name}. If a blank means no or none, "
                f"write that in both tables, with .fillna({{{known.label!r}: 'no'}}), or 0 among "
                "numbers. If it means not recorded, leave the column out with columns=[...]."
            )


def _rates_differ(known: Empties, empty: int, frame: pd.DataFrame) -> bool:
    """Whether most positives' state, empty or not, is clearly rarer here, in this column alone."""
    rows = len(frame)
    mostly_empty = 2 * known.empty > known.rows
    had = known.empty if mostly_empty else known.rows - known.empty
    has = empty if mostly_empty else rows - empty
    expected = betaincinv(had, known.rows - had + 1, _FALSE_ALARMS) - _HARMLESS_DIFFERENCE

    def too_few(share: float) -> bool:
        return has < rows * share and betainc(rows - has, has + 1, 1 - share) < _FALSE_ALARMS

    if not too_few(expected):
        return False
    change = _usual(_empty(frame, range(frame.shape[1])).sum(axis=0), rows) - known.usual
    return too_few(min(expected, expected + (change if mostly_empty else -change)))


def _same_column(
    known: Empties, source: Sequence[Hashable], frame: pd.DataFrame
) -> pd.Series | None:
    if isinstance(known.label, str) and has_names(frame):
        same = [fold_text(label) == fold_text(known.label) for label in frame.columns]
        return frame.iloc[:, same.index(True)] if any(same) else None
    return frame.iloc[:, known.position] if frame.shape[1] == len(source) else None


def _empty(frame: pd.DataFrame, positions: Sequence[int]) -> np.ndarray:
    chosen = frame.iloc[:, list(positions)]
    empty = chosen.isna().to_numpy(copy=True)
    for at in np.flatnonzero([dtype.kind in "OU" for dtype in chosen.dtypes]):
        empty[:, at] = empty_cells(chosen.iloc[:, at])
    return empty


def _usual(counts: np.ndarray, rows: int) -> float:
    return float(np.quantile(counts, 0.5, method="lower")) / rows if len(counts) > 1 else 0.0


def _count_marks(column: pd.Series) -> int:
    return len({fold_text(text) for text in texts_of(column.dropna()[:1000])[1]} - {""})
