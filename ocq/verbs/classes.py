"""Several classes in one call: what `exclusive` asks of them, and their one table."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from ocq.methods.exclusive.shares import with_rest
from ocq.methods.shares import Counted, Method
from ocq.results import Procedure, tidy
from ocq.rows.frames import fold_text
from ocq.scoring.reference import Reference
from ocq.verbs.tables import reportable, shares_table

REST = "rest"  # whatever is of none of several classes


def refuse_unfit_for_exclusive(classes: Mapping[Any, Any], several: bool, method: str) -> None:
    if not several:
        raise TypeError(
            "exclusive=True needs a mapping of classes, such as {'cod': cod, 'ling': ling}."
        )
    if method != "adaptive":
        raise ValueError(f"exclusive=True needs the default method. Leave out method={method!r}.")
    if REST in classes:
        raise ValueError(f"The result would have two classes named {REST!r}. Rename yours.")
    (first, usual), *others = ((name, _covariate_kinds(one)) for name, one in classes.items())
    for name, kinds in others:
        if kinds != usual:
            raise ValueError(
                f"Classes {first!r} and {name!r} differ in given=, so their rows cannot be "
                "compared. Fit all with the same given=, each column of one dtype in all of them."
            )


def _covariate_kinds(reference: Any) -> dict[str, bool]:
    """Say of each covariate whether it holds numbers."""
    if not (isinstance(reference, Reference) and reference.conditions):
        return {}
    schema = reference.conditions.covariates.schema
    return dict(zip(map(fold_text, schema.labels), schema.numeric.tolist(), strict=True))


def classes_table(
    method: Method,
    names: list[Hashable],
    procedures: list[Procedure],
    counted: list[Counted],
    *,
    exclusive: bool,
) -> pd.DataFrame:
    """Return a row for each class and group. Exclusive classes are followed by the rest."""
    procedures = [
        replace(one, name=str(name), exclusive=exclusive)
        for name, one in zip(names, procedures, strict=True)
    ]
    if exclusive:
        names, counted = [*names, REST], with_rest(method, counted)
    tables = {
        name: shares_table(procedures[0], one) for name, one in zip(names, counted, strict=True)
    }
    return reportable(_by_class(tables), *procedures)


def _by_class(tables: Mapping[Hashable, pd.DataFrame]) -> pd.DataFrame:
    """Stack the classes' tables, and name the class in each note."""
    if any("class" in table for table in tables.values()):
        raise ValueError("The result would have two columns named 'class'. Rename the key in by.")
    stacked = tidy(tables, key="class")
    # A class that has none of these lacks the column.
    for name in stacked.columns.intersection(["empty_cells", "unjudged"]):
        stacked[name] = stacked[name].fillna(0).astype(int)
    notes = [f"{name}: {note}" for name, table in tables.items() for note in table.attrs["notes"]]
    stacked.attrs["notes"] = tuple(notes)
    return stacked
