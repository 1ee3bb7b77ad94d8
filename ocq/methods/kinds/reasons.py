"""Saying, in the user's own units, what sets a row off from the positives."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd

from ocq.methods.kinds.oddness import TAIL, View
from ocq.rows import Schema
from ocq.types import Flags, Floats

MOST_NAMED = 3  # columns in a kind's reason
_NEAR = 0.05  # the share of the positives that count as like a row in one column
_FEWEST_NEAR = 10


@dataclass(frozen=True, eq=False)
class Shown:
    """Rows to be explained, with NaN for an empty cell, and how their cells read to the user."""

    cells: Floats
    # A cell was measured as offset + slope * cell. Covariates make these differ from row to row.
    offsets: Floats
    slopes: Floats
    spellings: pd.DataFrame  # the user's own categories, under their columns' numbers


@dataclass(frozen=True, eq=False)
class Wording:
    """Words for rows, against the labelled rows' cells."""

    schema: Schema
    known: Floats
    rows: Shown

    def reason(self, row: int, view: View, oddness: float) -> str:
        """Say what the row has in the view's columns, and what positives have there."""
        cells, (column, *others) = self.rows.cells[row], view.columns
        if not others:
            words = self._alone(row, column, oddness > 1)
            return words if oddness > 1 else f"no one column stands out, but the oddest is {words}"
        if view.slopes is not None:
            expected = cells[column] - view.of(cells[None]).item() + self._residuals(view)
            expected = expected.clip(self._sorted[column, 0], self._sorted[column, -1])
            own, usual = self._beside(row, column, _ranges_around(expected, cells[column]))
            like = ", ".join(map(self._name, others))
            return f"{own}, where positives with such {like} and other columns have {usual}"
        return self._together(row, column, others[0])

    def _alone(self, row: int, column: int, odd: bool) -> str:
        value, known = self.rows.cells[row, column], self._sorted[column]
        if not self.schema.numeric[column]:
            return f"{self._cell(row, column)}, {_how_many(known == value)}"
        low, high = self._middles[column]
        ranges = _ranges_around(known, value) if odd and low <= value <= high else [[low, high]]
        return "{}, where positives have {}".format(*self._beside(row, column, ranges))

    def _together(self, row: int, column: int, other: int) -> str:
        cells, known = self.rows.cells[row], self.known[:, column]
        gaps, reach = np.abs(self.known[:, other] - cells[other]), 0
        if self.schema.numeric[other]:
            rank = min(max(_FEWEST_NEAR, int(_NEAR * len(gaps))), len(gaps)) - 1
            reach = np.partition(gaps, rank)[rank]
        near, company = gaps <= reach, self._cell(row, other)
        if not (self.schema.numeric[column] and near.any()):
            matches = near & (known == cells[column])
            return f"{self._cell(row, column)} with {company}, {_how_many(matches)}"
        own, usual = self._beside(row, column, _ranges_around(np.sort(known[near]), cells[column]))
        return f"{own} with {company}, where positives with such {self._name(other)} have {usual}"

    @cached_property
    def _sorted(self) -> Floats:
        """The labelled values in order, with a row for each column."""
        return np.sort(self.known.T)

    @cached_property
    def _middles(self) -> list[list[float]]:
        return [_middle(column) for column in self._sorted]

    @cached_property
    def _residuals(self) -> Callable[[View], Floats]:
        """The labelled rows' residuals in a view, in order. Many rows share each view."""
        return cache(lambda view: np.sort(view.of(self.known)[:, 0]))

    def _name(self, column: int) -> str:
        return column_name(self.schema.labels[column])

    def _cell(self, row: int, column: int) -> str:
        names = self.schema.categories[column]
        if not names:
            return self._beside(row, column, [self._middles[column]])[0]
        if column in self.rows.spellings:
            return f"{self._name(column)} {str(self.rows.spellings[column].iat[row])!r}"
        code = int(self.rows.cells[row, column])
        name = repr(names[code]) if code < len(names) else "of a new category"
        return f"{self._name(column)} {name}"

    def _beside(self, row: int, column: int, ranges: list[list[float]]) -> tuple[str, str]:
        """Return a named number and some ranges as measured, with the digits that part them."""
        rows, at = self.rows, (row, column)
        offset, slope = rows.offsets.item(at), rows.slopes.item(at)
        value = offset + slope * rows.cells.item(at)
        ends = [offset + slope * end for pair in ranges for end in pair]
        width = ends[-1] - ends[0] or max(value, *ends) - min(value, *ends) or 1
        nearest = min([abs(value - end) or width for end in ends])
        decimals = -math.floor(math.log10(min(width / 20, nearest)))
        own, *shown = [f"{round(number, decimals) + 0.0:.12g}" for number in (value, *ends)]
        pairs = zip(shown[::2], shown[1::2], strict=True)
        spans = [low if low == high else f"{low} to {high}" for low, high in pairs]
        joint = " " if isinstance(self.schema.labels[column], str) else " at "
        return f"{self._name(column)}{joint}{own}", " or ".join(spans)


def column_name(label: Hashable) -> str:
    return label if isinstance(label, str) else f"column {label}"


def _middle(ordered: Floats) -> list[float]:
    """Return the ends of the middle 95% of sorted values, which are two of them."""
    return [ordered.item(math.ceil(len(ordered) * end - 1)) for end in (TAIL, 1 - TAIL)]


def _ranges_around(ordered: Floats, value: float) -> list[list[float]]:
    """Return sorted values' middle range or, if that holds `value`, one to each side of it."""
    low, high = _middle(ordered)
    if not low < value < high:
        return [[low, high]]
    below = ordered.searchsorted(value)
    return [_middle(ordered[:below]), _middle(ordered[below:])]


def _how_many(matches: Flags) -> str:
    return f"which {matches.sum():,} of {len(matches):,} positives have"
