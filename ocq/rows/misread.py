"""Guessing how read_csv took a file apart wrongly, and naming the option that cures it.

The guesses are tried on the positives, and on any other table whose columns are not as expected.
"""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from ocq.rows.frames import fold_text, has_names, listed

_SKIP = "Skip the lines above the header with pd.read_csv(..., skiprows=1), or more."


def refuse_misread(frame: pd.DataFrame, name: str, expected: Sequence[Hashable] = ()) -> None:
    """Raise if the separator or the header was mistaken. `expected` names the features."""
    if frame.empty:
        return
    fault = (
        _wrong_separator(frame, name)
        or _title_as_header(frame, name)
        or _shifted_columns(frame, name)
        or _row_as_header(frame, name)
        or _header_as_row(frame, name, expected)
    )
    if fault:
        raise ValueError(fault)


def _wrong_separator(frame: pd.DataFrame, name: str) -> str | None:
    header, width = str(frame.columns[0]), frame.shape[1]
    for separator in ";\t|,":
        if width > 1 and header.count(separator) < width:
            continue
        # One column of "1,5" has decimal commas, and its header has none.
        if separator == "," and not ("," in header and _is_text(frame.iloc[:, 0])):
            continue
        # Where commas split a line too, pandas moves its start to the index.
        lines = [f"{start}{cell}" for start, cell in frame.iloc[:20, 0].dropna().items()]
        split = sum(separator in line or repr(separator)[1:-1] in line for line in lines)
        if split < (1 if separator in header else max(1, len(lines))):
            continue
        if header.startswith("sep="):
            return f"The header of {name} is {header!r}. {_SKIP}"
        return (
            f"{name} was read as the single column {header[:60]!r}, but its fields are "
            f"separated by {separator!r}. Use pd.read_csv(..., sep={separator!r})."
        )
    return None


def _title_as_header(frame: pd.DataFrame, name: str) -> str | None:
    """A title gives too few names: pandas invents the rest, or moves those fields to the index."""
    columns = [frame.iloc[:, at] for at, label in enumerate(frame) if at and _is_invented(label)]
    invented = [column for column in columns if _is_text(column)]
    nameless = 2 * len(invented) >= frame.shape[1] and any(map(pd.Series.count, invented))
    spilled = frame.index.names[0] is None and all(dtype.kind in "OU" for dtype in frame.dtypes)
    if nameless or (spilled and _holds_header_over_numbers(frame.index)):
        return f"The header of {name} looks like a title: {listed(list(frame), 3)}. {_SKIP}"
    return None


def _holds_header_over_numbers(index: pd.Index) -> bool:
    if index.nlevels > 1:
        levels = map(index.get_level_values, range(index.nlevels))
        return all(_is_text(level) and level[0] not in level[1:].dropna() for level in levels)
    numeric = pd.to_numeric(index[:20].astype(str), errors="coerce").notna()
    return bool(not numeric[0] and numeric[-1])


def _shifted_columns(frame: pd.DataFrame, name: str) -> str | None:
    last = frame.columns[-1]
    measured_index = frame.index.names == [None] and frame.index.dtype.kind == "f"
    if measured_index and not _is_invented(last) and not frame.iloc[:, -1].count():
        return (
            f"The columns of {name} are shifted, leaving {last!r} empty, as when each row ends "
            "in a separator. Use pd.read_csv(..., index_col=False)."
        )
    return None


def _row_as_header(frame: pd.DataFrame, name: str) -> str | None:
    labels = frame.columns
    if len(labels) < 3 or not (isinstance(labels[0], str) and labels[0][-1:].isdigit()):
        return None
    numbers = pd.to_numeric(labels, errors="coerce").to_numpy(float, na_value=np.nan)
    # Positions are whole numbers, and wavelengths lie outside the readings.
    if not (numbers % 1 > 0).any() or pd.Index(numbers).is_monotonic_increasing:
        return None
    within = [
        column.dtype.kind in "fiu" and column.count() and column.min() <= number <= column.max()
        for number, (_, column) in zip(numbers, frame.items(), strict=True)
    ]
    if np.mean(within) > 0.6:
        return (
            f"The header of {name} looks like a row of data: {listed(labels.tolist(), 3)}. Use "
            "pd.read_csv(..., header=None)."
        )
    return None


def _header_as_row(frame: pd.DataFrame, name: str, expected: Sequence[Hashable]) -> str | None:
    if has_names(frame) or not expected or not all(isinstance(label, str) for label in expected):
        return None
    if set(map(fold_text, expected)) <= set(map(fold_text, frame.iloc[0])):
        return f"The first row of {name} holds the column names. Use pd.read_csv(..., header=0)."
    return None


def _is_text(values: pd.Series | pd.Index) -> bool:
    return values.dtype.kind in "OU"


def _is_invented(label: Hashable) -> bool:
    return str(label).startswith("Unnamed: ")
