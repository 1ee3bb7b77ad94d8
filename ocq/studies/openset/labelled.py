"""A labelled table, checked and sorted into its positive and negative classes."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ocq.checks import check_count
from ocq.stats.pairs import lined_up
from ocq.studies.openset.sampling import Choice
from ocq.tables import as_frame
from ocq.tables.frames import listed
from ocq.tables.scores import FEWEST_POSITIVES
from ocq.types import Ints, Table


@dataclass(frozen=True)
class Labelled:
    """The features, as an array if they came as one, and the row numbers of each class."""

    features: pd.DataFrame | np.ndarray
    positives: Ints
    negatives: dict[Any, Ints]


def labelled(features: Table, labels: Any, positive: Any) -> Labelled:
    frame = as_frame(features, "features")
    if pd.api.types.is_scalar(labels):
        if labels not in frame:
            raise ValueError(f"labels names the column {labels!r}, which features lacks.")
        features, labels = frame.drop(columns=[labels]), frame[labels]
    else:
        places = features.index.to_series() if isinstance(features, pd.DataFrame) else frame.index
        _, labels = lined_up(None, features=places, labels=labels)
        if labels.name in frame and np.array_equal(frame[labels.name], labels):
            raise ValueError(
                f"features still holds the column {labels.name!r}, which gives the answer away. "
                f"Drop it, or pass labels={labels.name!r}."
            )
        features = features if isinstance(features, np.ndarray) else frame

    blank = np.asarray(pd.isna(features)).reshape(len(frame), -1).all(axis=1)
    if blank.any():
        raise ValueError(f"features has {blank.sum()} wholly empty row(s). Drop them.")
    codes, names = pd.factorize(labels)
    if (codes < 0).any():
        raise ValueError(f"labels has {(codes < 0).sum()} missing value(s). Drop those rows.")
    classes: dict[Any, Ints] = {
        name: np.flatnonzero(codes == code) for code, name in enumerate(names.tolist())
    }
    if not pd.api.types.is_scalar(positive) or positive not in classes:
        raise ValueError(
            f"positive must be one of the labels ({listed([*classes])}), not {positive!r}."
        )
    positives = classes.pop(positive)
    if len(positives) < 2 * FEWEST_POSITIVES:
        raise ValueError(
            f"labels has {len(positives)} rows of the positive class, and halving needs at least "
            f"{2 * FEWEST_POSITIVES}. Add more, or count another class."
        )
    if not classes:
        raise ValueError("labels holds only the positive class. Add rows of at least one other.")
    return Labelled(features, positives, classes)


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
