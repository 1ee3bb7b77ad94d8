"""Saying why a column of numbers arrived as text, and which option of read_csv cures it."""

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
