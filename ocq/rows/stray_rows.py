"""Lines of a file that pass for data or for the header, and are not."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from ocq.rows.frames import fold_text, listed
from ocq.types import Floats

_FEWEST_TERMS = 9
_GLANCE = 20


def refuse_totals(cells: Floats, categories: Sequence[Sequence[str]], name: str) -> None:
    """Raise if the last row that has any cell adds up the rows above it."""
    end = len(cells) - 1
    while end > max(0, len(cells) - _GLANCE) and np.isnan(cells[end]).all():
        end -= 1
    if end < _FEWEST_TERMS:
        return
    # A total outweighs the first few rows, which spares most tables a full pass.
    heavy = np.abs(cells[end]) > 0.99 * np.abs(np.nansum(cells[: min(end, _GLANCE)], axis=0))
    numeric = ~np.isnan(cells[end]) & [not names for names in categories]
    if 2 * (heavy & numeric).sum() < max(1, numeric.sum()):
        return
    sums = sum(_adds_up(cells[:end, at], cells[end, at]) for at in np.flatnonzero(heavy & numeric))
    if 2 * sums >= numeric.sum():
        raise ValueError(
            f"The last row of {name} holds the totals of the rows above it. Drop it, or use "
            "pd.read_csv(..., skipfooter=1, engine='python')."
        )


def _adds_up(terms: Floats, total: float) -> bool:
    # Terms of both signs, or only a few, can add up to an ordinary value by chance.
    terms = terms[np.abs(terms) > 0]
    if len(terms) < _FEWEST_TERMS or terms.min() < 0 < terms.max():
        return False
    return bool(np.isfinite(total) and abs(terms.sum() - total) < 1e-3 * abs(total))


def refuse_header_as_row(frame: pd.DataFrame, labels: Sequence[Hashable], name: str) -> None:
    """Raise if the first row of a table without column names holds the features' names."""
    first = set(map(fold_text, frame.iloc[0]))
    if all(isinstance(label, str) and fold_text(label) in first for label in labels):
        raise ValueError(
            f"The first row of {name} holds the column names. Use pd.read_csv(..., header=0)."
        )


def refuse_row_as_header(frame: pd.DataFrame, name: str) -> None:
    """Raise if the column names are measurements like those below them."""
    labels = frame.columns
    if len(labels) < 3 or not (isinstance(labels[0], str) and labels[0][-1:].isdigit()):
        return
    numbers = pd.to_numeric(labels, errors="coerce").to_numpy(float, na_value=np.nan)
    # Positions are whole numbers, and wavelengths lie outside the readings.
    if not (numbers % 1 > 0).any() or pd.Index(numbers).is_monotonic_increasing:
        return
    within = [
        column.dtype.kind in "fiu" and column.count() and column.min() <= number <= column.max()
        for number, (_, column) in zip(numbers, frame.items(), strict=True)
    ]
    if np.mean(within) > 0.6:
        raise ValueError(
            f"The header of {name} looks like a row of data: {listed(labels.tolist(), 3)}. Use "
            "pd.read_csv(..., header=None)."
        )
