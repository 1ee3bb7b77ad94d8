"""One table from several classes' readings of a sample, each with its own columns and codes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ocq.rows import Schema
from ocq.rows.frames import fold_text
from ocq.rows.reading import rows_of
from ocq.rows.record import Rows
from ocq.scoring.reference import Reference
from ocq.scoring.scores import Scores
from ocq.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Joined:
    """The rows of all classes and of the sample, in the columns that every class has."""

    schema: Schema
    labelled: list[Floats]  # each class's cells
    sample: Rows
    places: Sequence[Ints]  # where each class's reading of the sample lies in `sample`


def join(
    references: Sequence[Reference], samples: Sequence[Rows], scores: Sequence[Scores]
) -> Joined:
    """Join the readings. Those of a stream differ by a few drawn rows, which are all kept.

    Each class fills empty cells in its own way. The class that a row suits best has the say.
    """
    schema = _shared_schema([reference.schema for reference in references])
    positions = np.unique(np.concatenate([rows.positions for rows in samples]))
    places = [positions.searchsorted(rows.positions) for rows in samples]

    n, first = len(positions), samples[0]
    cells, best = np.full((n, len(schema.labels)), np.nan), np.zeros(n)
    groups, units, weights = np.zeros(n, int), np.zeros(n, np.uint64), np.zeros(n)
    for reference, rows, own, at in zip(references, samples, scores, places, strict=True):
        if not rows.keys.equals(first.keys):
            raise ValueError("A group has only empty rows in one class's columns. Drop that group.")
        recoded = _recoded(reference.schema, schema, rows.cells)
        rank = np.sort(own.labelled).searchsorted(own.sample) / len(own.labelled)
        has_say = np.isnan(cells[at]) | (rank > best[at])[:, None] & ~np.isnan(recoded)
        cells[at], best[at] = np.where(has_say, recoded, cells[at]), np.maximum(best[at], rank)
        groups[at], units[at] = rows.groups, np.maximum(units[at], rows.units)
        weights[at] += rows.weights / len(samples)
    unseen = [len(categories) for categories in schema.categories]
    sample = rows_of(np.where(np.isnan(cells), unseen, cells), units=units, weights=weights)
    return Joined(
        schema,
        [_recoded(one.schema, schema, one.rows.cells) for one in references],
        replace(sample, groups=groups, keys=first.keys, sizes=first.sizes),
        places,
    )


def _shared_schema(schemas: list[Schema]) -> Schema:
    """Return the columns that all have, each with the categories that any has."""
    found = [_columns_in(schema, schemas[0]) for schema in schemas]
    labels, categories = [], []
    for label, columns in zip(schemas[0].labels, zip(*found, strict=True), strict=True):
        if -1 in columns:
            continue
        each = [schema.categories[at] for schema, at in zip(schemas, columns, strict=True)]
        if any(each) != all(each):
            raise ValueError(
                f"Column {label!r} holds numbers in one class and categories in another. Give it "
                "one dtype in all the classes."
            )
        labels.append(label)
        categories.append(tuple(sorted(set().union(*each))))
    if not labels:
        raise ValueError(
            "exclusive=True tells the classes apart by the feature columns that they all have, "
            "and they have none. Give them the same columns, under the same names."
        )
    indicators = tuple(tuple(range(len(names) + 1)) if names else () for names in categories)
    names, positions = tuple(labels), tuple(range(len(labels)))
    return Schema(names, tuple(categories), indicators, positions, names, named=True)


def _columns_in(schema: Schema, wanted: Schema) -> list[int]:
    """Return the place in `schema` of each wanted column, or -1. An exact name comes first."""
    exact = {label: at for at, label in enumerate(schema.labels)}
    alike = {fold_text(label): at for label, at in exact.items()}
    return [exact.get(label, alike.get(fold_text(label), -1)) for label in wanted.labels]


def _recoded(own: Schema, shared: Schema, cells: Floats) -> Floats:
    """Return cells in the shared columns and codes, with NaN for a category that `own` lacks."""
    columns = _columns_in(own, shared)
    recoded = cells[:, columns]
    for at, categories in enumerate(shared.categories):
        if categories:
            codes = np.searchsorted(categories, own.categories[columns[at]])
            recoded[:, at] = np.append(codes, np.nan)[recoded[:, at].astype(int)]
    return recoded
