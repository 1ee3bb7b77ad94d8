"""The record in which a table's rows travel."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ocq.types import Flags, Floats, Ints

NO_UNIT = 0
UNJUDGED = -1
NO_KEYS = pd.DataFrame(index=range(1))  # one group, with nothing to name it by
BY_ROW = (
    "cells",
    "hashes",
    "positions",
    "groups",
    "units",
    "clusters",
    "weights",
    "own_weights",
    "n_empty",
    "doubts",
    "covariates",
    "trend_folds",
)


@dataclass(frozen=True, eq=False)
class Survey:
    """How a sample was gathered, and whose share is sought. Each names a column or is an array."""

    by: list[Any] = field(default_factory=list)  # the keys of its groups
    weights: Any = None
    cluster: Any = None
    population: bool = False

    @property
    def columns(self) -> list[Any]:
        """Whatever may name a column that is therefore no feature."""
        return [*self.by, self.weights, self.cluster]


@dataclass(frozen=True, eq=False)
class Rows:
    """A table's rows, or a weighted draw of them. The totals are always the whole table's."""

    # An entry for each row.
    cells: Floats  # a number or a category's code for each feature
    hashes: Ints  # of the cells as they were read, so duplicates share one
    positions: Ints  # where the row stood in its table
    groups: Ints
    units: Ints  # its animal or part, or NO_UNIT
    clusters: Ints  # the cluster in which it was drawn, or NO_UNIT
    weights: Floats  # what it counts for: its own weight and, in a draw, that of rows not drawn
    own_weights: Floats  # its sampling weight
    n_empty: Ints  # how many of its cells were empty
    covariates: Floats  # a number or a category's code for each, if there are any
    trend_folds: Ints  # the fold whose trend over them it is measured from, or UNJUDGED
    donors: Ints  # the row that filled them, or itself
    doubts: Ints  # 1 or -1 if it could as well have looked positive or negative, as by other donors

    # An entry for each group.
    keys: pd.DataFrame
    sizes: Ints
    empty_cells: Ints
    unjudged: Ints  # rows whose covariates are empty, or unlike any labelled row's
    known: Floats  # the weight of the rows that are themselves labelled positives

    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def judged(self) -> Flags:
        return self.trend_folds != UNJUDGED

    @cached_property
    def weighted(self) -> bool:
        """Whether any row has a sampling weight other than 1."""
        return bool(np.count_nonzero(self.own_weights != 1))

    def take(self, rows: Ints) -> "Rows":
        """Return some of the rows, with all the groups and their totals.

        A row whose donor is left behind becomes its own.
        """
        places = np.full(len(self), -1)
        places[rows] = np.arange(len(rows))
        donors = places[self.donors[rows]]
        taken: dict[str, Any] = {name: getattr(self, name)[rows] for name in BY_ROW}
        return replace(self, donors=np.where(donors < 0, places[rows], donors), **taken)

    def of_group(self, group: int) -> "Rows":
        """Return one group's rows as a table of their own."""
        members, one = np.flatnonzero(self.groups == group), slice(group, group + 1)
        return replace(
            self.take(members),
            groups=np.zeros(len(members), int),
            keys=self.keys.iloc[one],
            sizes=self.sizes[one],
            empty_cells=self.empty_cells[one],
            unjudged=self.unjudged[one],
            known=self.known[one],
        )

    def total(self, values: NDArray) -> NDArray:
        """Add up a value of each row within each group."""
        return np.bincount(self.groups, values, len(self.sizes))

    def tabulate(self, bins: Ints, width: int) -> NDArray:
        """Return the weight of the rows by group and bin."""
        cells = self.groups * width + bins
        return np.bincount(cells, self.weights, len(self.sizes) * width).reshape(-1, width)
