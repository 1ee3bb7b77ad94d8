"""One split's rows, and the fitted models that its methods share."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ocq.scorers.mahalanobis import mahalanobis
from ocq.scoring.reference import Reference
from ocq.studies.openset.binary_svm import FOLDS, BinarySvm, binary_svm
from ocq.studies.openset.sampling import SplitRows
from ocq.types import Floats, Ints, ScoreFunction, Scorer, Table
from ocq.verbs.fit import fit

# The baselines that learn from negatives see this many rows of each class, as in the paper.
_ROWS_PER_CLASS = 500


@dataclass(frozen=True, eq=False)
class Split:
    """The rows behind a `SplitRows`. Each model is fitted when first needed, and only once."""

    features: pd.DataFrame | np.ndarray
    draw: SplitRows
    conf_level: float
    given: list[Any] = field(default_factory=list)
    _references: dict[tuple[int, bool], Reference] = field(default_factory=dict)
    _scores: dict[int, Floats] = field(default_factory=dict)

    def rows(self, numbers: Ints) -> Table:
        """Return a copy, with a new index so that row labels cannot give the classes away."""
        taken = self.features.take(numbers, axis=0)
        return taken.reset_index(drop=True) if isinstance(taken, pd.DataFrame) else taken

    def positives(self) -> Table:
        return self.rows(self.draw.positives)

    def negatives(self, most: int | None = _ROWS_PER_CLASS) -> Table:
        """Return up to `most` training rows of each known class."""
        parts = [numbers[:most] for numbers in self.draw.negatives]
        if sum(map(len, parts)) < FOLDS:
            raise ValueError(
                f"This method learns from negatives, and the training half has fewer than {FOLDS} "
                "of them. Allow more classes in known=, or leave the method out."
            )
        return self.rows(np.concatenate(parts))

    def samples(self) -> Iterator[Table]:
        return map(self.rows, self.draw.samples)

    def reference(self, scorer: Scorer | None, *, with_covariates: bool = False) -> Reference:
        given = self.given if with_covariates else []
        key = id(scorer), bool(given)
        if key not in self._references:
            chosen = mahalanobis if scorer is None else scorer
            fitted = fit(self.positives(), scorer=chosen, given=given)
            # Both tables come from one, so no column can be a tag of either.
            self._references[key] = replace(fitted, schema=replace(fitted.schema, tags={}))
        return self._references[key]

    def scores(self, scorer: Scorer | None) -> tuple[Floats, Floats]:
        """Return the positives' cross-validated scores, and a row of scores for each sample."""
        reference = self.reference(scorer)
        if id(scorer) not in self._scores:
            self._scores[id(scorer)] = self._score_samples(reference.score)
        return reference.scores, self._scores[id(scorer)]

    @cached_property
    def svm(self) -> BinarySvm:
        return binary_svm(self.rows(self.draw.positives[:_ROWS_PER_CLASS]), self.negatives())

    @cached_property
    def svm_scores(self) -> Floats:
        return self._score_samples(self.svm.score)

    @cached_property
    def has_gaps(self) -> bool:
        return bool(np.asarray(pd.isna(self.rows(np.unique(self.draw.samples)))).any())

    def _score_samples(self, score: ScoreFunction) -> Floats:
        # An empty cell is filled from its own sample, so such a row has no single score.
        if self.has_gaps:
            return np.array([score(sample) for sample in self.samples()])
        numbers, places = np.unique(self.draw.samples, return_inverse=True)
        return score(self.rows(numbers))[places].reshape(self.draw.samples.shape)
