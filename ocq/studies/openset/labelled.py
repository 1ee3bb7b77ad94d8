"""A labelled table, checked and sorted into its positive and negative classes."""

from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ocq.checks import check_count
from ocq.rows import as_frame
from ocq.rows.covariates import covariate_names
from ocq.rows.frames import listed
from ocq.rows.lookup import find_columns
from ocq.rows.scores import FEWEST_POSITIVES
from ocq.studies.labels import check_labels, restating, take_column, without_origin
from ocq.studies.openset.halving import Halving, at_random, by_flags, by_groups
from ocq.studies.openset.sampling import Choice
from ocq.types import Flags, Ints, Table


@dataclass(frozen=True)
class Labelled:
    """The features, as an array if they came as one, each class's rows, and how to halve them."""

    features: pd.DataFrame | np.ndarray
    positives: Ints
    negatives: dict[Any, Ints]
    halving: Halving
    given: list[Any]  # the covariates among the features


def read_labelled(
    features: Table,
    labels: Any,
    positive: Any,
    *,
    groups: Any = None,
    labelled: Any = None,
    given: Any = None,
) -> Labelled:
    frame, labels = take_column(features, as_frame(features, "features"), labels, "labels")
    is_positive = labels.isin([positive]).to_numpy()
    given = covariate_names(given)
    frame, halving = _halving(features, frame, is_positive, groups, labelled, given)
    remedy = "given= needs a column of its own, apart from labels, groups and labelled."
    places = find_columns(frame, given, "features", frame.columns.tolist(), remedy)
    check_labels(frame, labels, "positive", positive)
    if blank := frame.isna().all(axis=1).sum():
        raise ValueError(f"features has {blank} wholly empty row(s). Drop them.")
    codes, names = pd.factorize(labels)
    classes: dict[Any, Ints] = {
        name: np.flatnonzero(codes == code) for code, name in enumerate(names.tolist())
    }
    positives = classes.pop(positive)
    if len(positives) < 2 * FEWEST_POSITIVES:
        raise ValueError(
            f"labels has {len(positives)} rows of the positive class, and halving needs at least "
            f"{2 * FEWEST_POSITIVES}. Add more, or count another class."
        )
    if isinstance(features, np.ndarray):
        whole = features.size == frame.size
        return Labelled(
            features if whole else frame.to_numpy(), positives, classes, halving, places
        )
    return Labelled(frame, positives, classes, halving, given)


def _halving(
    features: Table,
    frame: pd.DataFrame,
    is_positive: Flags,
    groups: Any,
    labelled: Any,
    keep: list[Any],
) -> tuple[pd.DataFrame, Halving]:
    """Read `groups` or `labelled`, and return the columns that remain as features."""
    if groups is None and labelled is None:
        return without_origin(features, frame, keep), at_random
    if groups is not None and labelled is not None:
        raise ValueError("groups and labelled each decide which rows are learnt from. Give one.")
    name, given = ("groups", groups) if labelled is None else ("labelled", labelled)
    frame, values = take_column(features, frame, given, name)
    frame = without_origin(features, frame, keep)
    # With a row or two to a group, any measurement would seem to restate the groups.
    if 2 * values.nunique() < len(values) and (copies := restating(frame, values)):
        raise ValueError(
            f"The column {copies[0]!r} of features only restates {name}, so it would set every "
            "sample apart from the labelled rows. Drop it from features."
        )
    if labelled is None:
        if values[is_positive].nunique() == 1:
            raise ValueError(
                "groups puts all the positives in one group, so they cannot be halved."
            )
        return frame, partial(by_groups, pd.factorize(values)[0])
    if pd.api.types.infer_dtype(values) != "boolean":
        raise TypeError(
            "labelled must be True or False for each row, as from table['site'] == 'lab', not "
            f"values such as {listed(values.drop_duplicates().tolist())}."
        )
    return frame, partial(by_flags, values.to_numpy(dtype=bool))


def choice_of(name: str, value: Any, negatives: dict[Any, Ints], *, least: int) -> Choice:
    """Read `known` or `present`: all the negative classes, a number of them, or a list."""
    if value is None:
        return len(negatives)
    if isinstance(value, Integral):
        if check_count(name, value, least) > len(negatives):
            raise ValueError(
                f"{name} asks for {value} negative classes, but labels holds {len(negatives)}. "
                f"To name the class {value}, write {name}=[{value}]."
            )
        return int(value)
    if not pd.api.types.is_list_like(value):
        raise TypeError(f"{name} must be a count or a list of labels, such as [{value!r}].")
    wanted = list(value)
    for label in wanted:
        if label not in negatives:
            raise ValueError(
                f"{name} holds {label!r}, which is not a negative class ({listed([*negatives])})."
            )
    if len(wanted) < least:
        raise ValueError(f"{name} is empty. Name at least one negative class.")
    return [place for place, label in enumerate(negatives) if label in wanted]
