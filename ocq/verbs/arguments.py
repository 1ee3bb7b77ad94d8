"""What the verbs share: their first argument, and the form of a result by group."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import asdict, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ocq.checks import check_flag, seed_of
from ocq.results import Procedure, tidy
from ocq.rows.frames import fold_text
from ocq.rows.keys import key_columns, key_specs
from ocq.rows.record import Survey
from ocq.scorers.mahalanobis import mahalanobis
from ocq.scoring.reference import Reference
from ocq.types import Scorer, Seed, Table
from ocq.verbs.fit import fit_without

Columns: TypeAlias = Iterable[Hashable] | None

REST = "rest"  # whatever is of none of several classes


def as_reference(
    reference: Reference | Table, by: list[Any], columns: Columns, scorer: Scorer | None, rng: Seed
) -> Reference:
    """Return a `Reference`, fitting raw positives on `columns`, or on all columns but the keys."""
    if isinstance(reference, Reference):
        if columns is not None or scorer is not None:
            raise TypeError(
                "The reference is already fitted. Pass columns= and scorer= to ocq.fit."
            )
        seed = seed_of(rng)
        return replace(reference, seed=reference.seed + seed) if seed else reference
    if holds_classes(reference, None):
        raise TypeError("reference holds several classes. Make one call for each.")
    scorer = mahalanobis if scorer is None else scorer
    return fit_without(key_columns(by), reference, scorer, columns, rng=rng)


def survey_of(by: Any, weights: Any, cluster: Any, population: bool) -> Survey:
    return Survey(key_specs(by), weights, cluster, check_flag("population", population))


def holds_classes(reference: Any, sample: Table) -> bool:
    """Tell a mapping of classes from a table given as a mapping of columns."""
    if not isinstance(reference, Mapping):
        return False
    if not reference:
        raise ValueError("reference is an empty mapping. Give at least one class.")
    parts = list(reference.values())
    if any(isinstance(part, Reference | Mapping) or np.ndim(part) == 2 for part in parts):
        return True
    # One column of each class: they differ in length, share a name, or outnumber the sample's.
    names = {getattr(part, "name", None) or None for part in parts}
    one_feature = len(names) == 1 and names.isdisjoint([None, *reference])
    flat = isinstance(sample, list | tuple) and all(map(np.isscalar, sample[:1]))
    narrow = flat or getattr(sample, "shape", (0, 0))[1:] in ((), (1,))
    return len(parts) > 1 and (len(set(map(np.size, parts))) > 1 or one_feature or narrow)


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


def by_class(tables: Mapping[Hashable, pd.DataFrame]) -> pd.DataFrame:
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
