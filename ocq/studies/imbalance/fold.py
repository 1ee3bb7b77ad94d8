"""One fold of the sweep: every classifier at every level."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ocq.rows import encode, learn_schema
from ocq.studies.imbalance.binary import Binary, trained
from ocq.studies.imbalance.lineup import Entry
from ocq.studies.imbalance.one_class import OneClass, fit_scorers, scores_of
from ocq.studies.imbalance.preparation import filled, standardised_pair
from ocq.studies.imbalance.splits import FoldSplit
from ocq.studies.imbalance.thresholds import choose
from ocq.types import Flags, Floats

# A classifier's name, a level, which test rows it took for targets, and why it refused to train.
Verdict = tuple[str, int, Flags, str]


def run_fold(
    table: pd.DataFrame,
    test_table: pd.DataFrame,
    split: FoldSplit,
    entries: dict[str, Entry],
    columns: Sequence[Hashable],
    seed: int,
) -> list[dict[str, Any]]:
    """Return a record per classifier and level, with the test rows that it got right."""
    # Targets come first, so each level's rows are a leading slice.
    train = table.iloc[np.concatenate([split.train.targets, split.train.outliers])]
    test = test_table.iloc[np.concatenate([split.test.targets, split.test.outliers])]
    schema = learn_schema(train, columns, name="features")
    matrices = encode(schema, train, "features"), encode(schema, test, "test features")
    binaries = {name: entry for name, entry in entries.items() if isinstance(entry, Binary)}
    verdicts = list(_binary_verdicts(binaries, (train, test), matrices, split, seed))
    for name, entry in entries.items():
        if isinstance(entry, OneClass):
            verdicts += _one_class_verdicts(name, entry, *matrices, split, seed)

    targets = len(split.test.targets)
    return [
        {
            "classifier": name,
            "level": level,
            "target_accuracy": accepted[:targets].mean(),
            "caught": np.count_nonzero(~accepted[targets:][: split.test.counts[level]]),
            "training_outliers": split.train.counts[level],
            "test_outliers": split.test.counts[level],
            "refusal": refusal,
        }
        for name, level, accepted, refusal in verdicts
    ]


def _one_class_verdicts(
    name: str, entry: OneClass, train: Floats, test: Floats, split: FoldSplit, seed: int
) -> Iterator[Verdict]:
    """The scorers see only targets, so one fit serves all levels; just the threshold may move."""
    targets, outliers = np.split(train, [len(split.train.targets)])
    references, means = fit_scorers(entry, targets, seed)
    outliers = filled(outliers if entry.use_outliers else outliers[:0], means)
    target_scores = [each.scores for each in references]
    outlier_scores = [scores_of(each, outliers) for each in references]
    test_scores = [scores_of(each, filled(test, means)) for each in references]
    for level, count in enumerate(split.train.counts):
        kept = [scores[:count] for scores in outlier_scores]
        best, threshold = choose(target_scores, kept, entry.reject)
        yield name, level, test_scores[best] >= threshold, ""


def _binary_verdicts(
    binaries: dict[str, Binary],
    tables: tuple[pd.DataFrame, pd.DataFrame],
    matrices: tuple[Floats, Floats],
    split: FoldSplit,
    seed: int,
) -> Iterator[Verdict]:
    (train, test), (train_matrix, test_matrix) = tables, matrices
    all_targets = np.ones(len(test), dtype=bool)
    # Levels that round to the same number of outliers share their fits.
    for count in np.unique(split.train.counts)[::-1]:
        levels = np.flatnonzero(split.train.counts == count).tolist()
        is_outlier = np.repeat([0, 1], [len(split.train.targets), count])
        scaled = standardised_pair(train_matrix[: len(is_outlier)], test_matrix)
        for name, binary in binaries.items():
            rows, test_rows = (train.iloc[: len(is_outlier)], test) if binary.raw else scaled
            accepted, refusal = all_targets, ""
            try:
                if count > 0:
                    accepted = trained(binary, rows, is_outlier, seed)(test_rows) == 0
            except ValueError as error:
                # Only a refusal that thinning explains is a result; any other is a mistake.
                if levels[0] == 0 and count > 1:
                    error.add_note(f"Raised by the classifier {name!r}, before any thinning.")
                    raise
                refusal = str(error).strip()
            for level in levels:
                yield name, level, accepted, refusal
