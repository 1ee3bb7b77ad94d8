"""Reading verdicts as people type them."""

from typing import Any

import numpy as np
import pandas as pd

from ocq.rows.audit_table import ID, AuditTable, is_design_column
from ocq.rows.frames import fold_text, listed, row_values
from ocq.rows.lookup import find_column
from ocq.rows.values import texts_of
from ocq.types import Floats

# texts_of has already turned TRUE and FALSE into 1 and 0.
_MEANINGS = {"yes": 1.0, "y": 1.0, "1": 1.0, "no": 0.0, "n": 0.0, "0": 0.0}


def read_verdicts(frame: pd.DataFrame, verdict: Any, table: AuditTable) -> Floats:
    """Return 1 for a positive, 0 for a negative and NaN for a blank, in the order of the picks."""
    codes, texts = texts_of(_column(frame, verdict).iloc[table.positions])
    words = [fold_text(text).replace(",", ".") for text in texts]
    # A column that is shown with decimals may be saved as "1.00".
    words = [word[0] if word.rstrip("0") in ("0.", "1.") else word for word in words]
    unreadable = np.isin(codes, [at for at, word in enumerate(words) if word not in _MEANINGS])
    if unreadable.any():
        ids = [table.picks[at].id for at in np.flatnonzero(unreadable)]
        raise ValueError(
            f"Cannot read the verdict {listed([texts[code] for code in codes[unreadable]])} at "
            f"{ID} {listed(ids)}. Use yes or no, y or n, 1 or 0, TRUE or FALSE, or leave it blank."
        )
    return np.array([*(_MEANINGS.get(word, np.nan) for word in words), np.nan])[codes]


def _column(frame: pd.DataFrame, verdict: Any) -> pd.Series:
    if pd.api.types.is_list_like(verdict):
        if isinstance(verdict, dict | set) or np.ndim(verdict) != 1:
            raise TypeError("verdict must be a column's name, or hold one value for each row.")
        if len(verdict) != len(frame):
            raise ValueError(f"verdict has {len(verdict)} entries, but rows has {len(frame)} rows.")
        return row_values(verdict, frame)
    others = [label for label in frame.columns if not is_design_column(label)]
    if fold_text(verdict) not in map(fold_text, others):
        raise ValueError(
            f"rows has no column of verdicts named {verdict!r}. Its last columns are "
            f"{listed(others[-4:])}."
        )
    return frame.iloc[:, find_column(frame, verdict, "rows")]
