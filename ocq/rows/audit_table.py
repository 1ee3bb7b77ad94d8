"""The table of rows to check, as it is stored. Every later release must read what this one writes.

Apart from two small integers, the design is text, which a spreadsheet neither rounds nor reformats.
A checksum in each row shows any change to it.
"""

import json
import re
import zlib
from collections.abc import Hashable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from ocq.rows.frames import fold_text, listed
from ocq.rows.lookup import find_column, find_columns
from ocq.rows.misread import refuse_misread
from ocq.rows.values import empty_cells, texts_of
from ocq.types import Ints

VERSION = 1
COLUMNS = ID, ROUND, PICK, DESIGN = "audit_id", "audit_round", "audit_pick", "audit_design"
KEY_PREFIX = "audit_by_"
GROUP = "audit_group"  # the keys again, as JSON. The earliest tables lack it
_RESTORE = "from the table that audit_rows gave"


@dataclass(frozen=True)
class AuditDesign:
    """How one group's rows were picked. The fields' names are those of the stored text."""

    group: int  # counted from 1, or 0 if the sample has no groups
    rows: int
    ranked: int  # all the rows, or as many as were kept of a long stream
    focus: int  # the top rows that have slices of their own
    own: int  # the default method's count of positives, and its 95% limits
    low: int
    high: int

    # The same for every group.
    labelled: int
    picks: int  # the rows of the whole table
    seed: int
    sample: int  # a checksum of the ranked rows


@dataclass(frozen=True)
class Pick:
    id: int
    row: int  # its place among the ranked rows of all groups, in the sample's order
    ranks: dict[int, int]  # within its group, in each round that picked it; the top row has 1
    design: AuditDesign


@dataclass(frozen=True, eq=False)
class AuditTable:
    picks: list[Pick]  # in order of id
    positions: Ints  # where each stands in the table
    keys: pd.DataFrame  # of each


def is_design_column(label: Hashable) -> bool:
    return fold_text(label) in (*COLUMNS, GROUP) or fold_text(label).startswith(KEY_PREFIX)


def with_design(rows: pd.DataFrame, picks: list[Pick], keys: pd.DataFrame) -> pd.DataFrame:
    """Return the rows with the columns that hold their picks and keys."""
    columns = {f"{KEY_PREFIX}{name}": key.array for name, key in keys.items()}
    if columns:
        plain = {str(name): _plain(key) for name, key in keys.items()}
        columns[GROUP] = [
            json.dumps(dict(zip(plain, values, strict=True)))
            for values in zip(*plain.values(), strict=True)
        ]
    cells = pd.DataFrame(map(_cells, picks), columns=COLUMNS)
    # read_csv gives each column a block of its own, and pandas warns of adding to so many.
    rows = rows.set_axis(rows.columns.to_flat_index(), axis=1).copy()
    return rows.assign(**columns, **{name: cells[name].array for name in COLUMNS})


def _plain(key: pd.Series) -> list[Any]:
    """Return a key's values in JSON's types, with dates and the like as a file shows them."""
    return [
        None if empty else value if isinstance(value, str | int | float) else text
        for value, text, empty in zip(key.astype(object), key.astype(str), key.isna(), strict=True)
    ]


def _cells(pick: Pick) -> tuple[int, int, str, str]:
    ranks = {f"rank{number}": rank for number, rank in pick.ranks.items()}
    place, design = _as_text({"row": pick.row, **ranks}), _as_text(asdict(pick.design))
    design = f"v{VERSION} {design}"
    check = _checksum(str(pick.id), str(min(pick.ranks)), place, design)
    return pick.id, min(pick.ranks), f"{place} check={check}", design


def _as_text(fields: dict[str, int]) -> str:
    return " ".join(f"{name}={value}" for name, value in fields.items())


def _as_fields(text: str) -> dict[str, int]:
    return {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", text)}


def _checksum(*cells: str) -> str:
    return f"{zlib.crc32(' '.join(cells).encode()):08x}"


def read_audit_table(frame: pd.DataFrame, name: str) -> AuditTable:
    """Read the design back, and refuse a table whose rows are not exactly those picked."""
    for label in COLUMNS:
        if label not in map(fold_text, frame.columns):
            refuse_misread(frame, name)
            raise ValueError(f"{name} has no column {label!r}. Restore it {_RESTORE}.")
    cells = [_texts(frame.iloc[:, at]) for at in find_columns(frame, COLUMNS, name)]
    # A spreadsheet may save empty rows below the table.
    filled = ~np.all([empty_cells(column) for _, column in frame.items()], axis=0)
    found = [
        (_read_pick(name, frame.index[at], *(column[at] for column in cells)), at)
        for at in np.flatnonzero(filled)
    ]
    if not found:
        raise ValueError(f"{name} is empty: it has no picked rows.")
    found.sort(key=lambda pair: pair[0].id)
    picks, positions = [pick for pick, _ in found], np.array([at for _, at in found])
    _refuse_other_rows(picks, name)
    return AuditTable(picks, positions, _read_keys(frame.iloc[positions], name))


def _read_keys(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """Return the key columns, restoring any that a file has changed, as it does "NA" and "1.10"."""
    shown = frame.loc[:, [fold_text(label).startswith(KEY_PREFIX) for label in frame]]
    shown = shown.rename(columns=lambda label: label.strip()[len(KEY_PREFIX) :])
    shown = shown.reset_index(drop=True)
    if GROUP not in map(fold_text, frame.columns):
        return shown
    try:
        records = [json.loads(text) for text in frame.iloc[:, find_column(frame, GROUP, name)]]
        stored = {key: [record[key] for record in records] for key in records[0]}
    except (ValueError, TypeError, KeyError):
        raise ValueError(
            f"Column {GROUP!r} of {name} was changed. Restore it {_RESTORE}."
        ) from None
    return pd.DataFrame(
        {
            key: shown[key] if key in shown and _plain(shown[key]) == values else pd.array(values)
            for key, values in stored.items()
        }
    )


def _texts(column: pd.Series) -> list[str]:
    codes, texts = texts_of(column)
    folded = [*map(fold_text, texts), ""]
    return [folded[code] for code in codes]


def _read_pick(name: str, label: Hashable, id_: str, round_: str, pick: str, design: str) -> Pick:
    if not (id_ or round_ or pick or design):
        raise ValueError(
            f"The row at index {label} of {name} was not picked by audit_rows: its audit columns "
            "are empty. Rows chosen in any other way would bias the count, so delete it."
        )
    version = re.match(r"v(\d+) ", design)
    if version and int(version[1]) > VERSION:
        raise ValueError(f"{name} is in format {version[1]}, from a later release. Upgrade ocq.")
    # Shown with decimals or with thousands set apart, a whole number is still that number.
    id_, round_ = (re.sub(r"(\.0+|,00?)$|[,' ]", "", text) for text in (id_, round_))
    place, _, check = pick.partition(" check=")
    if check != _checksum(id_, round_, place, design):
        raise ValueError(
            f"The row at index {label} of {name}, with {ID} {id_ or 'empty'}, has had its audit "
            f"columns changed, or sorted apart from one another. Restore them {_RESTORE}."
        )
    fields = _as_fields(place)
    row = fields.pop("row")
    ranks = {int(field.removeprefix("rank")): rank for field, rank in fields.items()}
    return Pick(int(id_), row, ranks, AuditDesign(**_as_fields(design)))


def _refuse_other_rows(picks: list[Pick], name: str) -> None:
    if len({(pick.design.picks, pick.design.seed, pick.design.sample) for pick in picks}) > 1:
        raise ValueError(
            f"{name} joins rows of different tables. To add a round, call audit_rows(..., "
            "after=the first table), and use the table that it gives, which holds both rounds."
        )
    copies = np.bincount([pick.id for pick in picks], minlength=picks[0].design.picks + 1)[1:]
    faults = []
    if doubled := (np.flatnonzero(copies > 1) + 1).tolist():
        faults.append(f"has {ID} {listed(doubled)} more than once: keep one row for each")
    if missing := (np.flatnonzero(copies == 0) + 1).tolist():
        faults.append(
            f"is missing {ID} {listed(missing)}: restore each such row {_RESTORE}, and leave its "
            "verdict blank if it cannot be judged"
        )
    if faults:
        raise ValueError(f"{name} {'. It also '.join(faults)}.")
