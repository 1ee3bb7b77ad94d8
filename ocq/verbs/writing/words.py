"""Figures and lists as prose has them."""

from collections.abc import Iterable, Sequence
from datetime import datetime, time
from typing import Any

import pandas as pd

from ocq.methods.significance import LEAST_P

MOST_LISTED = 6  # results that a sentence can hold; more belong in a table


def joined(parts: Iterable[str]) -> str:
    """Join as "a, b and c", or with semicolons if the parts have commas or brackets."""
    *others, last = parts
    if any("," in part or "(" in part for part in others):
        return f"{'; '.join(others)}; and {last}" if others[1:] else f"{others[0]} and {last}"
    return f"{', '.join(others)} and {last}" if others else last


def points(share: float) -> str:
    """Give a share out of 100, to one decimal or as many as keep it from reading 0 or 100."""
    value = round(100 * share, 6) + 0.0
    if value in (0, 100):
        return f"{value:.0f}"
    digits = next(d for d in range(1, 7) if round(abs(value), d) not in (0, 100))
    return f"{value:.{digits}f}"


def percent(share: float) -> str:
    return f"{points(share)}%"


def level(conf_level: float) -> str:
    return f"{100 * conf_level:g}%"


def p_text(p_value: float) -> str:
    return f"p < {LEAST_P:g}" if p_value <= LEAST_P else f"p = {p_value:.2g}"


def group_name(row: dict[str, Any], keys: Sequence[str], suffix: str = "") -> str:
    """Name a row's group, as "site marsh, night 2024-06-01"."""
    return ", ".join(f"{key} {_key_text(row[key + suffix])}" for key in keys)


def _key_text(value: Any) -> str:
    if pd.isna(value):
        return "unknown"
    is_day = isinstance(value, datetime) and value.time() == time()
    return str(value.date() if is_day else value)
