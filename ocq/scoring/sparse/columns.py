"""The user's own columns of a sparse table, for telling how its rows differ from the positives."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from ocq.blocks import scattered
from ocq.rows.record import Rows
from ocq.rows.schema import numeric_schema
from ocq.rows.sparse import Sparse, plain_rows
from ocq.scoring.reference import Reference
from ocq.types import Floats, Ints, Table

_MOST_AVERAGED = 5_000
_MOST_SHOWN = 50


@dataclass(frozen=True, eq=False)
class Difference:
    """Each column's mean among the positives and among some other rows, and its spread."""

    usual: Floats
    means: Floats
    spread: Floats  # about 0, or a word that all rows use would stand out by a slight change

    @property
    def gaps(self) -> Floats:
        return (self.means - self.usual) / self.spread

    def widest(self, most: int) -> Ints:
        return np.argsort(-np.abs(self.gaps), kind="stable")[:most]


def difference(labelled: Sparse, sample: Sparse, rows: Ints) -> Difference:
    """Compare some rows of a sparse sample with the labelled ones."""
    means, squares = [], 1e-300
    for matrix, own in ((labelled, np.arange(labelled.shape[0])), (sample, rows)):
        block = plain_rows(matrix, scattered(own, _MOST_AVERAGED)).astype(float)
        means.append(block.mean(axis=0))
        squares += block.power(2).mean(axis=0)
    return Difference(means[0], means[1], np.sqrt(squares))


def in_own_columns(reference: Reference, rows: Rows, sample: Table) -> tuple[Reference, Rows]:
    """Return both tables with, if they are sparse, the columns whose means differ most as cells."""
    if not reference.sparse:
        return reference, rows
    labelled, sample = reference.sparse.matrix, csr_array(sample)
    columns = difference(labelled, sample, rows.positions).widest(_MOST_SHOWN)
    known, seen = (matrix[:, columns].toarray().astype(float) for matrix in (labelled, sample))
    schema = replace(numeric_schema(len(columns)), labels=tuple(columns.tolist()))
    return (
        replace(reference, schema=schema, rows=replace(reference.rows, cells=known)),
        replace(rows, cells=seen[rows.positions]),
    )
