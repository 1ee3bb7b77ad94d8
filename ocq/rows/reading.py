"""From one table to Rows."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from ocq.rows.cells import read_cells
from ocq.rows.covariates import read_covariates
from ocq.rows.duplicates import row_hashes
from ocq.rows.frames import as_frame, fold_text, has_names
from ocq.rows.keys import key_columns, number_groups, read_key, read_keys
from ocq.rows.lookup import find_column
from ocq.rows.record import NO_KEYS, NO_UNIT, Rows, Survey
from ocq.rows.schema import Schema
from ocq.rows.values import texts_of
from ocq.rows.weights import column_behind, read_weights, refuse_bad_weights
from ocq.types import Floats, Ints, Table

_AS_KEY = "a key in by, so no group's positives would be like the labelled ones"


def read_rows(
    schema: Schema,
    table: Table,
    survey: Survey,
    unit_column: Hashable | None = None,
    given: Schema | None = None,
) -> Rows:
    """Read a sample's rows, unless wholly empty or of weight 0. The unit column may be absent."""
    keys, units, own, covariates = NO_KEYS, None, None, None
    by, weights, clusters = survey.by, survey.weights, None
    if given or any(one is not None for one in (*survey.columns, unit_column)):
        used = key_columns(survey.columns)
        roles = [*used, *([] if unit_column is None else [unit_column])]
        roles += given.labels if given else ()
        frame = as_frame(table, "sample", [*schema.chosen, *roles] if schema.named else None)
        keys = read_keys(by, frame, table) if by else NO_KEYS
        if unit_column is not None and fold_text(unit_column) in map(fold_text, frame.columns):
            units = unit_numbers(frame.iloc[:, find_column(frame, unit_column, "sample")])
        if survey.cluster is not None:
            clusters = unit_numbers(read_key(survey.cluster, frame, table, "cluster"))
        if weights is not None:
            own = read_weights(weights, frame, table)
        taken = {
            "the cluster": key_columns([survey.cluster]),
            "the weights": [] if own is None else column_behind(weights, own, frame),
            _AS_KEY: key_columns(by),
        }
        _refuse_as_features(schema, frame, taken)
        table = _without_columns(schema, frame, used)
        covariates = read_covariates(given, table, "sample") if given else None
    cells, empty_rows = read_cells(schema, table, "sample")
    if own is not None:
        empty_rows = np.zeros(len(cells), bool) if empty_rows is None else empty_rows
        refuse_bad_weights(own[~empty_rows], weights)
        empty_rows = empty_rows | (own == 0)
    if (
        clusters is not None
        and (clusters == NO_UNIT)[slice(None) if empty_rows is None else ~empty_rows].any()
    ):
        raise ValueError("cluster has an empty entry. Give each row its cluster.")
    if empty_rows is None:
        return rows_of(cells, keys=keys, units=units, clusters=clusters, covariates=covariates)
    kept = np.flatnonzero(~empty_rows)
    return rows_of(
        cells[kept] if empty_rows.any() else cells,
        keys=keys.iloc[kept] if by else keys,
        units=None if units is None else units[kept],
        clusters=None if clusters is None else clusters[kept],
        weights=None if own is None else own[kept],
        positions=kept,
        covariates=None if covariates is None else covariates[kept],
        n_empty=np.isnan(cells).sum(axis=1)[kept],
    )


def rows_of(
    cells: Floats,
    *,
    keys: pd.DataFrame = NO_KEYS,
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
    groups, keys = number_groups(keys) if keys.shape[1] else (zeros, keys)
    count = len(keys)
    n_empty = zeros if n_empty is None else n_empty
    weights = np.ones(n) if weights is None else weights
    units = np.full(n, NO_UNIT, np.uint64) if units is None else units
    return Rows(
        cells=cells,
        hashes=row_hashes(cells if covariates is None else np.hstack([cells, covariates])),
        positions=in_order if positions is None else positions,
        groups=groups,
        units=units,
        clusters=units if clusters is None else clusters,
        weights=weights,
        own_weights=weights,
        n_empty=n_empty,
        covariates=np.empty((n, 0)) if covariates is None else covariates,
        trend_folds=zeros,
        donors=in_order,
        doubts=zeros,
        keys=keys,
        sizes=np.bincount(groups, minlength=count),
        empty_cells=np.bincount(groups, n_empty, count).astype(int),
        unjudged=np.zeros(count, int),
        known=np.zeros(count),
    )


def unit_numbers(names: pd.Series) -> Ints:
    """Return a number for each unit's name, the same in every table and whatever its dtype."""
    codes, texts = texts_of(names)
    numbers = pd.util.hash_array(np.array(texts, object), categorize=False)
    return np.append(numbers, np.uint64(NO_UNIT))[codes]


def _refuse_as_features(schema: Schema, frame: pd.DataFrame, taken: dict[str, list[Any]]) -> None:
    """Raise if a feature is also taken for one of these roles."""
    roles = {fold_text(label): role for role, labels in taken.items() for label in labels}
    if not (roles and schema.named and has_names(frame)):
        return
    if both := [label for label in schema.labels if fold_text(label) in roles]:
        present = set(map(fold_text, frame.columns))
        missing = [label for label in schema.labels if fold_text(label) not in present]
        raise ValueError(
            f"Column {both[0]!r} is both a feature and {roles[fold_text(both[0])]}. "
            + schema.advice_without(both + missing)
        )


def _without_columns(schema: Schema, frame: pd.DataFrame, used: list[Hashable]) -> pd.DataFrame:
    if schema.named and has_names(frame):
        return frame
    if frame.shape[1] == len(schema.source_labels) > len(schema.labels):
        return frame
    drop = {find_column(frame, label, "sample") for label in used if label not in frame.index.names}
    return frame.iloc[:, [at for at in range(frame.shape[1]) if at not in drop]]
