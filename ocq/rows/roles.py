"""The columns of a sample that are no features: keys, units, clusters, weights and covariates."""

from collections.abc import Hashable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ocq.rows.covariates import read_covariates
from ocq.rows.frames import as_frame, fold_text, has_names
from ocq.rows.keys import key_columns, read_key, read_keys
from ocq.rows.lookup import find_column
from ocq.rows.record import NO_UNIT, Survey
from ocq.rows.schema import Schema
from ocq.rows.values import texts_of
from ocq.rows.weights import column_behind, read_weights, refuse_bad_weights
from ocq.types import Flags, Ints, Table

_AS_KEY = "a key in by, so no group's positives would be like the labelled ones"

# A value for each row, under the names that `rows_of` takes.
Roles: TypeAlias = dict[str, Any]


def read_roles(
    schema: Schema, table: Table, survey: Survey, unit_column: Hashable | None, given: Schema | None
) -> tuple[pd.DataFrame, Roles]:
    """Return the table in which to find the features, and what the other columns hold."""
    used = key_columns(survey.columns)
    wanted = [*schema.chosen, *used, *([] if unit_column is None else [unit_column])]
    wanted += given.labels if given else ()
    frame = as_frame(table, "sample", wanted if schema.named else None)
    roles: Roles = {}
    weights_column = []
    if survey.by:
        roles["keys"] = read_keys(survey.by, frame, table)
    if unit_column is not None and fold_text(unit_column) in map(fold_text, frame.columns):
        roles["units"] = unit_numbers(frame.iloc[:, find_column(frame, unit_column, "sample")])
    if survey.cluster is not None:
        roles["clusters"] = unit_numbers(read_key(survey.cluster, frame, table, "cluster"))
    if survey.weights is not None:
        roles["weights"] = read_weights(survey.weights, frame, table)
        weights_column = column_behind(survey.weights, roles["weights"], frame)
    taken = {
        "the cluster": key_columns([survey.cluster]),
        "the weights": weights_column,
        _AS_KEY: key_columns(survey.by),
    }
    _refuse_as_features(schema, frame, taken)
    frame = _without_columns(schema, frame, used)
    if given:
        roles["covariates"] = read_covariates(given, frame, "sample")
    return frame, roles


def counting_rows(roles: Roles, filled: Flags, survey: Survey) -> Flags:
    """Flag the `filled` rows that weigh more than 0, once sure that each has all that it needs."""
    if "weights" in roles:
        refuse_bad_weights(roles["weights"][filled], survey.weights)
        filled = filled & (roles["weights"] != 0)
    if "clusters" in roles and (roles["clusters"][filled] == NO_UNIT).any():
        raise ValueError("cluster has an empty entry. Give each row its cluster.")
    return filled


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
