"""The supervised classifier behind the CC and ACC baselines."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ocq.rows import Schema, as_frame, expand, learn_schema, read_cells
from ocq.rows.empty import fill_cells
from ocq.types import Flags, Floats, Table

FOLDS = 10


@dataclass(frozen=True, eq=False)
class BinarySvm:
    """A Gaussian-kernel SVM on standardised columns, with the rows that it was trained on."""

    schema: Schema
    model: Any
    matrix: Floats
    is_positive: Flags

    def score(self, rows: Table) -> Floats:
        return self.model.decision_function(_matrix(self.schema, rows))

    def held_out_scores(self) -> tuple[Floats, Floats]:
        """Return the cross-validated scores of the positives and of the negatives."""
        from sklearn.model_selection import StratifiedKFold, cross_val_predict

        # The negatives arrive class by class, and unshuffled folds would each hold one out whole.
        folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
        scores = cross_val_predict(
            self.model, self.matrix, self.is_positive, cv=folds, method="decision_function"
        )
        return scores[self.is_positive], scores[~self.is_positive]


def binary_svm(positives: Table, negatives: Table) -> BinarySvm:
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    parts = [as_frame(rows, "features") for rows in (positives, negatives)]
    training = pd.concat(parts, ignore_index=True)
    schema = learn_schema(training, name="features")
    matrix, is_positive = _matrix(schema, training), np.arange(len(training)) < len(positives)
    model = make_pipeline(StandardScaler(), SVC()).fit(matrix, is_positive)
    return BinarySvm(schema, model, matrix, is_positive)


def _matrix(schema: Schema, rows: Table) -> Floats:
    cells, blank = read_cells(schema, rows, "features")
    return expand(schema, cells if blank is None else fill_cells(schema.indicators, cells, 0)[0])
