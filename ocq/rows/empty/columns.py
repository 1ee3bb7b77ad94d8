"""What a column's empty cells say: that it is not worth using, or that they stand for a value."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betainc, betaincinv

from ocq.blocks import scattered
from ocq.rows.categories import category_of
from ocq.rows.frames import fold_text, has_names
from ocq.rows.values import count_texts, empty_cells, texts_of

# Of the fullest column's entries. Filling a column from fewer would copy each many times over.
_LEAST_FILLED = 0.2
_MOSTLY_EMPTY = 2 / 3
_MOST_MARKS = 10  # more distinct entries are measurements or free text
_HARMLESS_DIFFERENCE = 0.05  # between the two tables' shares of empty cells
_FALSE_ALARMS = 1e-3  # for each table
_EXAMPLES = 500  # rows, enough to show any category that is not harmless
_HARMLESS_CATEGORY = 0.02  # a share of the rows; losing it moves an estimate by as small a part
_SURELY_SEEN = 7  # expected rows, of which chance leaves none once in a thousand tables
SURE = 3  # standard errors
_READ_AS_EMPTY = ("None", "NA", "N/A", "n/a", "NULL", "null")  # by pd.read_csv


@dataclass(frozen=True, eq=False)
class Empties:
    """How often a column is empty among the positives, and what it holds otherwise."""

    label: Hashable
    position: int
    rows: int
    empty: int
    usual: float  # the share of empty cells in a typical other column
    marks: int  # the number of distinct entries, if any cell is empty
    examples: NDArray
    left_out: bool


def learn_empties(frame: pd.DataFrame, positions: Sequence[int]) -> tuple[Empties, ...]:
    """Describe the columns at `positions`."""
    chosen = frame.take(positions, axis=1)
    empty = _empty(chosen)
    used = np.flatnonzero(~empty.all(axis=1))
    rows, counts = len(used), empty[used].sum(axis=0)
    usual, least = _usual(counts, max(1, rows)), _LEAST_FILLED * (rows - counts.min(initial=rows))
    labels, some = frame.columns.tolist(), chosen.take(scattered(used, _EXAMPLES))
    return tuple(
        Empties(
            label=labels[at],
            position=at,
            rows=rows,
            empty=count,
            usual=usual,
            marks=_count_marks(frame.iloc[:, at]) if count else 0,
            examples=column.to_numpy(copy=True),
            left_out=bool(rows - count < least),
        )
        for at, count, (_, column) in zip(positions, counts.tolist(), some.items(), strict=True)
    )


def refuse_telling_empties(
    empties: Sequence[Empties], source: Sequence[Hashable], frame: pd.DataFrame, name: str
) -> None:
    """Raise if a column's empty cells may stand for a value, in the positives or in this table.

    They may also mean that one table was filled in with more care. The two readings give different
    shares, and the cells do not say which is right.
    """
    found = _located(empties, source, frame)
    some = frame.take(scattered(np.arange(len(frame)), _EXAMPLES)).take(list(found), axis=1)
    counts, rows = _empty(some).sum(axis=0), len(some)
    for place, (at, known) in enumerate(found.items()):
        if known.empty:
            _refuse_ticks(known, frame, at, name)
        rates = known.empty / known.rows, counts[place] / rows
        if max(rates) < max(2 * min(rates), min(rates) + _HARMLESS_CATEGORY):
            continue
        if not (
            _may_be_left_empty(known.examples) or _may_be_left_empty(some.iloc[:, place].to_numpy())
        ):
            continue
        sides = [("the positives", pd.Series(known.examples)), (name, some.iloc[:, place])]
        excess = rates[0] - known.usual - (rates[1] - _usual(counts, rows))
        if rates[1] > rates[0]:
            sides, excess = sides[::-1], -excess
        noise = np.sqrt(np.mean(rates) * (1 - np.mean(rates)) * (1 / known.rows + 1 / rows))
        (patchy, lacking), (full, having) = sides
        for text in _lost_categories(lacking, having, patchier=excess > SURE * noise):
            value = 0 if text == "0" else text
            raise ValueError(
                f"Column {known.label!r} has {value!r} in {full}, but never in {patchy}, where "
                f"{max(rates):.0%} of its cells are empty. If those stand for {value!r}, use "
                f".fillna({{{known.label!r}: {value!r}}}) on {patchy}. "
                + "pd.read_csv empties that word unless keep_default_na=False. "
                * (text in _READ_AS_EMPTY)
                + "If they were not recorded, leave the column out with columns=[...]."
            )


def _may_be_left_empty(values: NDArray) -> bool:
    return values.dtype.kind not in "fiub" or not values.all()


def _lost_categories(lacking: pd.Series, having: pd.Series, *, patchier: bool) -> list[str]:
    """Return what one column often holds, and the other's empty cells may stand for.

    `patchier` says that they are more than its table's other columns would lead one to expect.
    """
    own, others = (count_texts(*texts_of(column)) for column in (lacking, having))
    shares = others[others >= _HARMLESS_CATEGORY * len(having)] / others.sum()
    # Of all numbers, people leave out only 0.
    shares = shares[~(np.abs(pd.to_numeric(shares.index, errors="coerce")) > 0)]
    suspects = [
        text
        for text, share in shares.sort_values(ascending=False).items()
        if text in _READ_AS_EMPTY or (patchier and share * own.sum() > _SURELY_SEEN)
    ]
    seen = set(map(category_of, own.index)) if suspects else set()
    return [text for text in suspects if category_of(text) not in seen]


def _refuse_ticks(known: Empties, frame: pd.DataFrame, at: int, name: str) -> None:
    """Raise if a column of ticks or marks is empty at another rate than among the positives."""
    mostly_empty = known.empty >= _MOSTLY_EMPTY * known.rows
    if not (mostly_empty or known.marks == 1):
        return
    column = frame.iloc[:, at]
    empty = int(empty_cells(column).sum())
    if not _rates_differ(known, empty, frame):
        return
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
    change = _usual(_empty(frame).sum(axis=0), rows) - known.usual
    return too_few(min(expected, expected + (change if mostly_empty else -change)))


def _located(
    empties: Sequence[Empties], source: Sequence[Hashable], frame: pd.DataFrame
) -> dict[int, Empties]:
    """Return the columns that the table has too, by their position in it."""
    labels = frame.columns.tolist()
    named = has_names(frame) and all(isinstance(known.label, str) for known in empties)
    if not named or labels == list(source):
        return {known.position: known for known in empties if frame.shape[1] == len(source)}
    exact = {label: at for at, label in enumerate(labels)}
    folded = {fold_text(label): at for label, at in exact.items()}
    return {
        exact.get(known.label, folded[fold_text(known.label)]): known
        for known in empties
        if fold_text(known.label) in folded
    }


def _empty(frame: pd.DataFrame) -> np.ndarray:
    empty = frame.isna().to_numpy(copy=True)
    for at in np.flatnonzero([dtype.kind in "OU" for dtype in frame.dtypes.tolist()]):
        empty[:, at] = empty_cells(frame.iloc[:, at])
    return empty


def _usual(counts: np.ndarray, rows: int) -> float:
    return float(np.quantile(counts, 0.5, method="lower")) / rows if len(counts) > 1 else 0.0


def _count_marks(column: pd.Series) -> int:
    return len({fold_text(text) for text in texts_of(column.dropna()[:1000])[1]} - {""})
