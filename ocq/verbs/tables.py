"""The form of a result by group."""

from dataclasses import asdict

import pandas as pd

from ocq.methods.estimates import batch_estimate
from ocq.methods.shares import Counted
from ocq.results import Procedure


def keyed(keys: pd.DataFrame, table: pd.DataFrame, notes: tuple[str, ...] = ()) -> pd.DataFrame:
    """Put each group's keys before its equal share of the rows, and keep the notes in `attrs`."""
    for name in keys.columns.intersection(table.columns):
        raise ValueError(f"The result would have two columns named {name!r}. Rename the key.")
    repeated = keys.loc[keys.index.repeat(len(table) // len(keys))].reset_index(drop=True)
    table = pd.concat([repeated, table], axis=1)
    table.attrs["notes"] = notes
    return table


def reportable(table: pd.DataFrame, *procedures: Procedure) -> pd.DataFrame:
    """Keep in `attrs` how each class's rows of the table were reached."""
    table.attrs["procedures"] = [asdict(procedure) for procedure in procedures]
    table.attrs["conf_level"] = procedures[0].conf_level  # for a plot's legend
    return table


def shares_table(procedure: Procedure, found: Counted) -> pd.DataFrame:
    """Return a row for each group, with its keys."""
    rows, shares = found.rows, found.shares
    table = batch_estimate(procedure, shares).to_frame().drop(columns="method")
    if rows.empty_cells.any():
        table["empty_cells"] = rows.empty_cells
    if rows.unjudged.any():
        table["unjudged"] = rows.unjudged
    return keyed(rows.keys, table, shares.notes(rows.keys))
