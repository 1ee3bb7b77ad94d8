"""One column's values, as numbers or as category names."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from ocq.rows.frames import fold_text
from ocq.rows.misread import explain_strays, explain_text_numbers
from ocq.types import Flags, Floats, Ints

_PADDED = re.compile(r"0*(\d+)(?:\.0+)?")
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


def codes_of(column: pd.Series, categories: tuple[str, ...], label: Hashable, name: str) -> Floats:
    """Return each cell's position among `categories`: one past the end if unseen, NaN if empty."""
    codes, texts = texts_of(column)
    if "?" in texts and "?" not in categories:
        raise ValueError(
            f"Column {label!r} of {name} has '?', which would count as a category that no "
            "positive has. If it marks an empty cell, use pd.read_csv(..., na_values=['?'])."
        )
    position = {category: at for at, category in enumerate(categories)}
    # read_csv turns the code "01" into 1 in any table or chunk whose codes are all digits.
    by_value = {_as_number(category): at for category, at in position.items()}
    unseen = len(categories)
    known = [
        position.get(text, by_value.get(_as_number(text), unseen)) for text in map(fold_text, texts)
    ]
    return np.array([*known, np.nan])[codes]


def _as_number(text: str) -> str:
    """Drop the zeros that do not change a number's value."""
    match = _PADDED.fullmatch(text)
    return match[1] if match else text


def empty_cells(column: pd.Series) -> Flags:
    """Flag the cells that are missing or hold only spaces."""
    if column.dtype.kind not in "OU":
        return column.isna().to_numpy()
    return (column.isna() | column.astype(str).str.strip().eq("")).to_numpy(bool)
