"""Rows of totals and subtotals, which pass for data."""

import numpy as np

from ocq.types import Flags, Floats

_COLUMNS = 6  # the fullest: a row of totals leaves the columns that it does not add up empty
_ROWS = 5_000  # from each end
_BLOCKS = 20
_SLACK = 5e-3  # of a total, for rounding
# A sum can match by chance, so subtotals must do so in this many cells, of this many terms in all.
_FEWEST_SUMS = 4
_FEWEST_TERMS = 27
_FEWEST_TERMS_OF_A_TOTAL = 9


def refuse_totals(numbers: Floats, name: str) -> None:
    """Raise if rows add up the rows above them, or those below."""
    if len(numbers) <= _FEWEST_TERMS_OF_A_TOTAL:
        return
    fullest = np.isnan(numbers[-_ROWS:]).sum(axis=0).argsort(kind="stable")[:_COLUMNS]
    cells = np.nan_to_num(numbers[:, fullest])
    used = np.flatnonzero(cells.any(axis=1))
    cells = cells[used]
    if len(cells) and _is_total(cells[-1], cells[:-1]):
        raise ValueError(
            f"The last row of {name} holds the totals of the rows above it. Drop it, or use "
            "pd.read_csv(..., skipfooter=1, engine='python')."
        )
    for step, side in ((1, "above"), (-1, "below")):
        found = used[::step][_subtotals(cells[::step][:_ROWS])]
        if len(found):
            raise ValueError(
                f"{name} has rows of totals or subtotals: row {found[0] + 1:,}, counting from 1, "
                f"adds up the rows {side} it. Drop every such row."
            )


def _is_total(last: Floats, terms: Floats) -> bool:
    # Terms of both signs, or only a few, can add up to an ordinary value by chance.
    sums = terms.sum(axis=0)
    adds_up = np.abs(sums - last) < _SLACK / 5 * np.abs(last)
    if not adds_up.any():
        return False
    adds_up &= np.count_nonzero(terms, axis=0) >= _FEWEST_TERMS_OF_A_TOTAL
    adds_up &= (terms >= 0).all(axis=0) | (terms <= 0).all(axis=0) | (adds_up.sum() > 2)
    return bool(2 * adds_up.sum() >= np.count_nonzero(last))


def _subtotals(cells: Floats) -> list[int]:
    """Return the rows that add up all those since the start, or since another such row."""
    starts, found, terms = [0], [], []
    for start in starts:
        block = cells[start:]
        sums: Flags = np.abs(block.cumsum(axis=0) - 2 * block) < _SLACK * np.abs(block)
        ends = np.flatnonzero(2 * sums.sum(axis=1) > np.count_nonzero(block, axis=1))
        for end in ends[:3].tolist():
            if start + end + 1 not in starts and len(starts) < _BLOCKS:
                starts.append(start + end + 1)
            # Chance explains a sum that is no larger than its terms.
            large = np.abs(block[end]) > np.abs(block[:end]).max(axis=0)
            counts = np.count_nonzero(block[:end], axis=0)[sums[end] & large]
            if (counts > 2).any():
                found.append(start + end)
                terms += counts[counts > 2].tolist()
    return found if len(terms) >= _FEWEST_SUMS and sum(terms) >= _FEWEST_TERMS else []
