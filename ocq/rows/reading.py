"""From one table to Rows."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from ocq.rows.cells import read_cells
from ocq.rows.duplicates import row_hashes
from ocq.rows.keys import number_groups
from ocq.rows.record import NO_KEYS, Rows, Survey
from ocq.rows.roles import Roles, counting_rows, read_roles
from ocq.rows.schema import Schema
from ocq.types import Floats, Ints, Table


def read_rows(
    schema: Schema,
    table: Table,
    survey: Survey,
    unit_column: Hashable | None = None,
    given: Schema | None = None,
) -> Rows:
    """Read a sample's rows, unless wholly empty or of weight 0. The unit column may be absent."""
    roles: Roles = {}
    if given or any(one is not None for one in (*survey.columns, unit_column)):
        table, roles = read_roles(schema, table, survey, unit_column, given)
    cells, empty_rows = read_cells(schema, table, "sample")
    if empty_rows is None and not roles:
        return rows_of(cells)
    filled = np.ones(len(cells), bool)
    if empty_rows is not None:
        filled, roles["n_empty"] = ~empty_rows, np.isnan(cells).sum(axis=1)
    kept = np.flatnonzero(counting_rows(roles, filled, survey))
    if len(kept) < len(cells):
        cells, roles = cells[kept], {name: one.take(kept, axis=0) for name, one in roles.items()}
    return rows_of(cells, positions=kept, **roles)


def rows_of(
    cells: Floats,
    *,
    keys: pd.DataFrame | None = None,
    units: Ints | None = None,
    clusters: Ints | None = None,
    weights: Floats | None = None,
    positions: Ints | None = None,
    n_empty: Ints | None = None,
    covariates: Floats | None = None,
) -> Rows:
    """Return the rows, with a neutral value for whatever is not given. `keys` holds each row's."""
    n = len(cells)
    in_order, zeros = np.arange(n), np.zeros(n, int)
    groups, sizes = zeros, np.array([n])
    if keys is not None:
        groups, keys = number_groups(keys)
        sizes = np.bincount(groups, minlength=len(keys))
    none = empty_cells = np.zeros(len(sizes), int)
    if n_empty is not None:
        empty_cells = np.bincount(groups, n_empty, len(sizes)).astype(int)
    weights = np.ones(n) if weights is None else weights
    units = np.zeros(n, np.uint64) if units is None else units  # all NO_UNIT
    return Rows(
        cells=cells,
        hashes=row_hashes(cells if covariates is None else np.hstack([cells, covariates])),
        positions=in_order if positions is None else positions,
        groups=groups,
        units=units,
        clusters=units if clusters is None else clusters,
        weights=weights,
        own_weights=weights,
        n_empty=zeros if n_empty is None else n_empty,
        covariates=np.empty((n, 0)) if covariates is None else covariates,
        trend_folds=zeros,
        donors=in_order,
        doubts=zeros,
        keys=NO_KEYS if keys is None else keys,
        sizes=sizes,
        empty_cells=empty_cells,
        unjudged=none,
        known=np.zeros(len(sizes)),
    )
