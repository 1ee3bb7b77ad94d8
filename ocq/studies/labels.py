"""Splitting a labelled table into its features and its labels."""

from typing import Any

import numpy as np
import pandas as pd

from ocq.rows import as_frame
from ocq.rows.frames import listed
from ocq.stats.pairs import lined_up
from ocq.types import Table


def split_labels(
    features: Table, labels: Any, role: str, wanted: Any, prefix: str = ""
) -> tuple[pd.DataFrame, pd.Series]:
    """Return both, once sure that the labels hold the class `wanted` as `role`, and another."""
    frame = as_frame(features, f"{prefix}features")
    if pd.api.types.is_scalar(labels):
        if frame.columns.tolist().count(labels) != 1:
            raise ValueError(
                f"{prefix}labels must be a class for each row, or name one column of {prefix}"
                f"features ({listed(frame.columns.tolist())}), not {labels!r}."
            )
        frame, labels = frame.drop(columns=[labels]), frame[labels]
    else:
        rows = frame.index.to_series() if frame is features else np.arange(len(frame))
        _, labels = lined_up(None, features=rows, labels=labels)
        if labels.name in frame and np.array_equal(frame[labels.name], labels):
            raise ValueError(
                f"{prefix}features still holds the labels, in the column {labels.name!r}, which "
                f"gives the answer away. Drop it, or pass labels={labels.name!r}."
            )
    if missing := labels.isna().sum():
        raise ValueError(f"{prefix}labels has {missing} missing value(s). Drop those rows.")
    classes = labels.drop_duplicates().tolist()
    if not pd.api.types.is_scalar(wanted) or wanted not in classes:
        raise ValueError(
            f"{role} must be one of the {prefix}labels ({listed(classes)}), not {wanted!r}."
        )
    if len(classes) < 2:
        raise ValueError(f"{prefix}labels holds only the {role} class. Add rows of another.")
    return frame, labels
