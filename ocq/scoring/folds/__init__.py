"""Which rows are held out together, because they could give one another away.

`group_labelled` decides for the labelled rows, once. `pooled_dependence` extends that to a sample.
"""

from ocq.scoring.folds.dealing import (
    FOLDS,
    assign_folds,
    cross_validate,
    training_rows,
)
from ocq.scoring.folds.labelled import Grouping, group_labelled
from ocq.scoring.folds.pooled import pooled_dependence
from ocq.scoring.folds.sharing import with_doubts
from ocq.scoring.folds.varieties import Varieties

__all__ = [
    "FOLDS",
    "Grouping",
    "Varieties",
    "assign_folds",
    "cross_validate",
    "group_labelled",
    "pooled_dependence",
    "training_rows",
    "with_doubts",
]
