"""Rows of totals and subtotals, which pass for data."""

import numpy as np

from ocq.types import Floats

_COLUMNS = 6  # the fullest: a row of totals leaves the columns that it does not add up empty
_ROWS = 5_000  # from each end
_BLOCKS = 20  # followed from one subtotal to the next
_TRIES = 5  # rows at which a sum of one sign could match by chance
_SLACK = 5e-3  # of a total, for rounding
_SURPRISE = 12  # minus the log of the chance that so many sums would match by accident
_FEWEST_TERMS_OF_A_TOTAL = 9
_ENDS = (
    (-1, "last", "above", "skipfooter=1, engine='python'"),
    (1, "first", "below", "skiprows=[1]"),
)


def refuse_totals(numbers: Floats, name: str) -> None:
    """Raise if rows add up the rows above them, or those below."""
    if len(numbers) <= _FEWEST_TERMS_OF_A_TOTAL:
        return
    fullest = np.isnan(numbers[-_ROWS:]).sum(axis=0).argsort(kind="stable")[:_COLUMNS]
    for step, end, others, option in _ENDS:
        inwards = numbers[::step]
        cells = _or_zero(inwards[:_ROWS, fullest])
        used = np.flatnonzero(cells.any(axis=1))
        # No tick is the sum of several others.
        if len(used) < 2 or ((cells == 0) | (cells == 1)).all():
            continue
        cells = np.asfortranarray(
            cells[used]
        )  # a few long columns reduce faster than many short rows
        # A total outweighs its terms, which spares most tables a full pass.
        heavy = (np.abs(cells[1:]) < np.abs(cells[0])).all(axis=0).any()
        if heavy and _is_total(cells[0], _or_zero(inwards[used[0] + 1 :, fullest])):
            raise ValueError(
                f"The {end} row of {name} holds the totals of the rows {others} it. Drop it, or "
                f"use pd.read_csv(..., {option})."
            )
        if found := _subtotals(cells):
            row = np.arange(len(numbers))[::step][used[found[0]]] + 1
            raise ValueError(
                f"{name} has rows of subtotals, such as row {row:,}, counting from 1, which adds "
                "up the rows next to it. Drop every such row."
            )


def _or_zero(numbers: Floats) -> Floats:
    return np.where(np.isnan(numbers), 0, numbers)


def _is_total(row: Floats, terms: Floats) -> bool:
    # A few terms can add up to an ordinary value by chance. So can terms of both signs, though
    # hardly in several columns of fractions at once.
    sums = terms.sum(axis=0)
    adds_up = np.abs(sums - row) < _SLACK / 5 * np.abs(row)
    adds_up &= np.count_nonzero(terms, axis=0) >= _FEWEST_TERMS_OF_A_TOTAL
    fractions = (adds_up & (row % 1 > 0)).sum()
    adds_up &= (terms >= 0).all(axis=0) | (terms <= 0).all(axis=0) | (fractions > 2)
    return bool(2 * adds_up.sum() >= np.count_nonzero(row))


def _subtotals(cells: Floats) -> list[int]:
    """Return the rows that add up all those since the start, or since another such row."""
    starts, surprises = [0], {}
    for start in starts:
        block = cells[start:]
        sums = np.abs(block.cumsum(axis=0) - 2 * block) < _SLACK * np.abs(block)
        ends = np.flatnonzero(2 * sums.sum(axis=1) > np.count_nonzero(block, axis=1))
        for end in ends[:3].tolist():
            if start + end + 1 not in starts and len(starts) < _BLOCKS:
                starts.append(start + end + 1)
            total, terms = block[end], block[:end]
            # Chance explains a sum of few terms, one no larger than its terms, and a common value.
            telling = sums[end] & (np.count_nonzero(terms, axis=0) > 2)
            telling &= np.abs(total) > np.abs(terms).max(axis=0)
            # Columns that repeat one another are one coincidence.
            telling &= ~np.triu(np.abs(total) == np.abs(total)[:, None], 1).any(axis=0)
            # A sum of one sign soon outgrows every value, so it has few rows at which to match.
            tries = _TRIES if (terms * total >= 0).all() else len(cells)
            commonness = (np.abs(cells - total) <= _SLACK * np.abs(total)).mean(axis=0)
            if (odds := commonness[telling].prod() * tries) < 1:
                surprises[start + end] = -np.log(odds)
    return list(surprises) if len(surprises) > 1 and sum(surprises.values()) > _SURPRISE else []
