"""Reading a table of trials, or a summary of one."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from ocq.stats.pairs import finite_numbers


def require(
    table: Any, columns: Iterable[str], *, source: str = "evaluate", name: str = "trials"
) -> None:
    """Refuse anything but a DataFrame with rows and a value in every cell of `columns`."""
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"{name} must be the DataFrame from {source}, not {type(table).__name__}.")
    if table.empty:
        raise ValueError(f"{name} has no rows. Check the filter that selected them.")
    for column in columns:
        if column not in table:
            raise ValueError(f"{name} has no column {column!r}. Pass the table from {source}.")
        if table[column].isna().any():
            raise ValueError(f"{name} has missing values in {column!r}. Drop or rerun those rows.")


def answered(trials: pd.DataFrame) -> pd.DataFrame:
    """Return the trials that have an estimate. A summary has none to lose."""
    require(trials, ["method"])
    return trials.dropna(subset="estimate") if "estimate" in trials else trials


def errors(trials: pd.DataFrame) -> pd.Series:
    """Return each trial's estimate minus its truth."""
    require(trials, ["method", "truth", "estimate"])
    estimate, truth = (finite_numbers(name, trials[name]) for name in ("estimate", "truth"))
    return pd.Series(estimate - truth, index=trials.index)


def is_summary(table: Any) -> bool:
    return isinstance(table, pd.DataFrame) and "mae" in table and "estimate" not in table


def absolute_errors(table: pd.DataFrame) -> pd.Series:
    """Return the absolute error of each trial, or the mean one of each row of a summary."""
    if not is_summary(table):
        return errors(table).abs()
    require(table, ["method", "mae"], source="summarise")
    return table["mae"]
