"""A labelled table, checked and sorted into its positive and negative classes."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ocq.checks import check_count
from ocq.rows.frames import listed
from ocq.rows.scores import FEWEST_POSITIVES
from ocq.studies.labels import split_labels
from ocq.studies.openset.sampling import Choice
from ocq.types import Ints, Table


@dataclass(frozen=True)
class Labelled:
    """The features, as an array if they came as one, and the row numbers of each class."""

    features: pd.DataFrame | np.ndarray
    positives: Ints
    negatives: dict[Any, Ints]


def labelled(features: Table, labels: Any, positive: Any) -> Labelled:
    frame, labels = split_labels(features, labels, "positive", positive)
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
    as_given = isinstance(features, np.ndarray) and features.size == frame.size
    return Labelled(features if as_given else frame, positives, classes)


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
