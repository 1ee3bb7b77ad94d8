"""One column's values, as numbers or as texts."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from ocq.rows.text_numbers import explain_strays, explain_text_numbers
from ocq.types import Flags, Floats, Ints

_TRUTH = {"true": "1", "false": "0"}
# Full-width letters and digits, and the typographic minus.
_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2212: ord("-")}


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "fiub"


def texts_of(column: pd.Series) -> tuple[Ints, list[str]]:
    """Return each cell's position among the distinct texts (-1 if empty), and those texts."""
    try:
        codes, values = pd.factorize(column)
    except (TypeError, NotImplementedError) as error:
        raise TypeError(
            f"Column {column.name!r} holds lists or other objects. Give each value its own column."
        ) from error
    texts = [_as_text(value) for value in values.tolist()]
    blank = np.array([not text for text in texts] + [True])
    return np.where(blank[codes], -1, codes), texts


def _as_text(value: object) -> str:
    # One empty cell turns a column of whole numbers into floats; 1.0 must still be category 1.
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = str(value).strip()
    text = text if text.isascii() else text.translate(_PLAIN)
    return _TRUTH.get(text.casefold(), text)


def count_texts(codes: Ints, texts: list[str]) -> pd.Series:
    counts = pd.Series(np.bincount(codes[codes >= 0], minlength=len(texts)), index=texts)
    return counts[counts > 0].groupby(level=0, sort=False).sum()


def numbers_of(column: pd.Series, label: Hashable, name: str) -> Floats:
    """Return a column that must hold numbers as floats, with NaN for its empty cells."""
    if is_numeric(column):
        return column.to_numpy(float, na_value=np.nan)
    codes, texts = texts_of(column)
    try:
        numbers = [float(text or "nan") for text in texts]
    except ValueError:
        counts = count_texts(codes, texts)
        strays = counts.index[pd.to_numeric(counts.index, errors="coerce").isna()].tolist()
        cause = explain_text_numbers(counts, label, name) or explain_strays(strays, label, name)
        raise ValueError(cause) from None
    return np.array([*numbers, np.nan])[codes]


def empty_cells(column: pd.Series) -> Flags:
    """Flag the cells that are missing or hold only spaces."""
    if column.dtype.kind not in "OU":
        return column.isna().to_numpy()
    return (column.isna() | column.astype(str).str.strip().eq("")).to_numpy(bool)
