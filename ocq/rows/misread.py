"""Tables that read_csv took apart wrongly, each with the option that cures it."""

import re
from collections.abc import Hashable

import pandas as pd

from ocq.rows.frames import listed

_DIGITS = r"\d[\d.,'\u2019\s]*"
_DECIMAL_COMMA = r"[-+]?(\d+|\d{1,3}([.\s]\d{3})+)?,\d+([eE][-+]?\d+)?"
_THOUSANDS = r"[-+]?[1-9]\d{0,2}(?:([,.'\u2019\s])\d{3})+(?:\.\d+)?"
_CURRENCY = r"[A-Z]{1,2}\$\s?|[A-Z]{3}\s(?=[\d,]+\.\d)"
_DECORATED = rf"^({_CURRENCY}|[-+<>~'(=\"$€£¥₹\s]*)({_DIGITS})([^\d]*\d?)$"
_GRADE = r"\d*[A-Za-z]+|\d+\+"
_MOST_GRADES = 6
_YES, _NO = {"yes", "y", "t"}, {"no", "n", "f"}


def refuse_misread_layout(frame: pd.DataFrame, name: str) -> None:
    """Raise if the separator or the header row was mistaken."""
    labels = [str(label) for label in frame.columns]
    if frame.empty:
        return
    text = [dtype.kind in "OU" for dtype in frame.dtypes]
    first_row_cure = "Skip the lines above the header with pd.read_csv(..., skiprows=1), or more."
    for separator in ";\t|,":
        alone = len(labels) == 1 or labels[0].count(separator) >= max(2, len(labels))
        joined = alone and _in_each_line(separator, frame)
        # One column of "1,5" has decimal commas, and its header has none.
        if joined and (separator != "," or (text[0] and separator in labels[0])):
            if labels[0].startswith("sep="):
                raise ValueError(f"The header of {name} is {labels[0]!r}. {first_row_cure}")
            raise ValueError(
                f"{name} was read as the single column {labels[0][:60]!r}, but its fields are "
                f"separated by {separator!r}. Use pd.read_csv(..., sep={separator!r})."
            )
    # A title gives too few names: pandas invents the rest, or moves those fields to the index.
    invented = [
        at for at, label in enumerate(labels) if at and text[at] and label.startswith("Unnamed: ")
    ]
    filled = sum(frame.iloc[:, at].notna().any() for at in invented)
    index = frame.index
    spilled = all(text) and index.names[0] is None and _holds_header_over_numbers(index)
    if spilled or (filled and 2 * len(invented) >= len(labels)):
        raise ValueError(
            f"The header of {name} looks like a title: {listed(labels, 3)}. {first_row_cure}"
        )
    shifted = index.names == [None] and index.dtype.kind == "f"
    if shifted and not labels[-1].startswith("Unnamed: ") and frame.iloc[:, -1].isna().all():
        raise ValueError(
            f"The columns of {name} are shifted, leaving {labels[-1]!r} empty, as when each row "
            "ends in a separator. Use pd.read_csv(..., index_col=False)."
        )


def _in_each_line(separator: str, frame: pd.DataFrame) -> bool:
    # Where commas split a line too, pandas moves its start to the index.
    lines = [f"{start}{cell}" for start, cell in frame.iloc[:20, 0].dropna().items()]
    needed = 1 if separator in str(frame.columns[0]) else max(1, len(lines))
    return sum(separator in line or repr(separator)[1:-1] in line for line in lines) >= needed


def _holds_header_over_numbers(index: pd.Index) -> bool:
    if index.nlevels > 1:
        levels = map(index.get_level_values, range(index.nlevels))
        return all(
            level.dtype.kind in "OU" and level[0] not in level[1:].dropna() for level in levels
        )
    numeric = pd.to_numeric(index[:20].astype(str), errors="coerce").notna()
    return bool(not numeric[0] and numeric[-1])


def explain_text_numbers(counts: pd.Series, label: Hashable, name: str) -> str | None:
    """Say why a column of numbers arrived as text, or return None if it is not one.

    `counts` gives how often each distinct text occurs.
    """
    texts = counts.index.to_series().astype(object)
    plain = pd.to_numeric(texts, errors="coerce").notna().to_numpy()
    odd = texts[~plain]
    start = f"Column {label!r} of {name} holds numbers as text"
    grouped = odd.str.fullmatch(_THOUSANDS).to_numpy(bool)
    comma = odd.str.fullmatch(_DECIMAL_COMMA).to_numpy(bool)
    if (grouped | comma).any() and plain.sum() + (grouped | comma).sum() >= len(texts) / 2:
        if (comma & ~grouped).any():
            example = odd[comma & ~grouped].iloc[0]
            return f"{start}, such as {example!r}. Use pd.read_csv(..., decimal=',')."
        example = odd[grouped].iloc[0]
        mark = re.sub(r"[-+\d]", "", example)[0]
        other = (
            " or, if that is a decimal comma, decimal=','" if mark == "," and comma.any() else ""
        )
        return f"{start}, such as {example!r}. Use pd.read_csv(..., thousands={mark!r}){other}."
    # A few recurring codes, such as "4WD" or "3+", are categories.
    few = len(texts) <= _MOST_GRADES and counts[~plain].min() > 1
    if few and odd.str.fullmatch(_GRADE).all() and odd.str.match(r"\d").any():
        return None
    parts = odd.str.extract(_DECORATED).dropna()
    units = (parts[0] + "|" + parts[2]).nunique()
    # "1st" and "2nd" are categories: each number there has its own ending.
    if len(parts) and len(parts) + plain.sum() > max(len(texts) / 2, units):
        return (
            f"{start}, such as {parts.index[0]!r}. Strip the unit or sign with "
            f"pd.read_csv(..., converters={{{label!r}: ...}})."
        )
    if plain.mean() > 0.5 or counts[plain].sum() >= counts.sum() / 2:
        return explain_strays(odd.tolist(), label, name)
    return None


def explain_strays(strays: list[str], label: Hashable, name: str) -> str:
    yes, no = ([text for text in strays if text.casefold() in words] for words in (_YES, _NO))
    if strays and len(yes) + len(no) == len(strays):
        return (
            f"Column {label!r} of {name} should hold numbers or booleans but has the text "
            f"{listed(strays)}. Use pd.read_csv(..., true_values={yes!r}, false_values={no!r})."
        )
    return (
        f"Column {label!r} of {name} should hold numbers but has the text {listed(strays, 3)}. "
        f"If that marks an empty cell, use pd.read_csv(..., na_values={strays[:3]!r}). If it is "
        "a line of units, headers or totals, use skiprows= or skipfooter=."
    )
