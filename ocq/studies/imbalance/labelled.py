"""Splitting what a user passes into features and a flag for the targets."""

from typing import Any

import numpy as np
import pandas as pd

from ocq.stats.pairs import lined_up
from ocq.tables import as_frame
from ocq.tables.frames import listed
from ocq.types import Flags, Table


def labelled(
    features: Table, labels: Any, target: Any, prefix: str = ""
) -> tuple[pd.DataFrame, Flags]:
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
                f"{prefix}features still holds the labels, in the column {labels.name!r}. Drop it."
            )
    if labels.isna().any():
        raise ValueError(f"{prefix}labels has missing values. Drop those rows.")
    classes = labels.drop_duplicates().tolist()
    if not pd.api.types.is_scalar(target) or target not in classes:
        raise ValueError(
            f"target must be one of the {prefix}labels ({listed(classes)}), not {target!r}."
        )
    if len(classes) < 2:
        raise ValueError(f"{prefix}labels holds only the target. Add some outliers.")
    return frame, (labels == target).to_numpy(dtype=bool)
