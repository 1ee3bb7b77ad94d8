"""Finding a table's columns by name."""

from collections.abc import Callable, Hashable, Sequence

import pandas as pd

from ocq.rows.frames import fold_text, listed
from ocq.rows.misread import refuse_misread

_ADD = "Add or rename it, or choose the features with ocq.fit(..., columns=[...])."


def find_column(frame: pd.DataFrame, label: Hashable, name: str) -> int:
    """Return the position of the one column that answers to `label`."""
    return find_columns(frame, [label], name)[0]


def find_columns(
    frame: pd.DataFrame,
    labels: Sequence[Hashable],
    name: str,
    known: Sequence[Hashable] = (),
    remedy: str | Callable[[list[Hashable]], str] = _ADD,
) -> list[int]:
    """Return the position of each label. Look-alikes that are `known` are columns of their own.

    `remedy` says what to do about a missing one, or works that out from all that are missing.
    """
    present = frame.columns.tolist()
    positions: dict[str, list[int]] = {}
    for position, label in enumerate(present):
        positions.setdefault(fold_text(label), []).append(position)
    distinct = {*known, *labels}
    found = []
    for label in labels:
        key = fold_text(label)
        # read_csv renames the second of two equal headers to "name.1".
        rivals = positions.get(key, [])
        rivals = rivals + positions.get(f"{key}.1", []) if rivals else rivals
        matches = [at for at in rivals if present[at] == label or present[at] not in distinct]
        if len(matches) > 1:
            raise ValueError(
                f"Column {label!r} is ambiguous in {name}, which has "
                f"{listed([present[at] for at in matches])}. Rename or drop all but one."
            )
        if not matches:
            refuse_misread(frame, name)
            missing = [label, *(one for one in labels if fold_text(one) not in positions)]
            if pd.to_numeric(pd.Series(present, dtype=str), errors="coerce").notna().mean() > 0.5:
                remedy = (
                    "If the file has no header, use pd.read_csv(..., header=None, names=[...])."
                )
            raise ValueError(
                f"Column {label!r} is missing from {name}, which has {listed(present)}. "
                f"{remedy(missing) if callable(remedy) else remedy}"
            )
        found.append(matches[0])
    return found
