"""Dealing rows into folds, and scoring each by a model that has not seen its own."""

import numpy as np

from ocq.blocks import evenly_spaced
from ocq.scorers.probes import checked_scores
from ocq.types import Flags, Floats, Ints, ScoreFunction, Scorer

FOLDS = 10


def assign_folds(units: Ints, rng: np.random.Generator) -> Ints:
    """Deal whole units, numbered from 0, into folds of about equal size."""
    sizes = np.bincount(units)
    order = rng.permutation(len(sizes))
    shared = sizes[order] > 1
    order = np.append(
        order[shared][np.argsort(-sizes[order[shared]], kind="stable")], order[~shared]
    )
    turn = np.arange(len(sizes)) % (2 * FOLDS)
    folds = np.empty(len(sizes), int)
    folds[order] = np.minimum(turn, 2 * FOLDS - 1 - turn)
    return folds[units]


def training_rows(folds: Ints, count: int) -> Flags:
    """Flag, for each fold, the rows of all the others."""
    return folds != np.arange(count)[:, None]


def cross_validate(scorer: Scorer, matrix: Floats, folds: Ints) -> tuple[Floats, ScoreFunction]:
    """Return each row's held-out score, and the model that will score samples.

    That model is the most typical of the folds' own. One refitted on every row would score new
    positives higher than the held-out ones, by much when columns are many.
    """
    scores = np.empty(len(matrix))
    probe = evenly_spaced(matrix, 200)
    models, on_probe = [], []
    for fold in range(folds.max() + 1):
        held_out = folds == fold
        model = scorer(matrix[~held_out])
        if not callable(model):
            raise TypeError("scorer must return a function from rows to scores.")
        both = checked_scores(model, np.vstack([probe, matrix[held_out]]))
        scores[held_out] = both[len(probe) :]
        models.append(model)
        on_probe.append(both[: len(probe)])
    quartiles = np.quantile(on_probe, [0.25, 0.5, 0.75], axis=1).T
    departures = np.abs(quartiles - np.median(quartiles, axis=0)).sum(axis=1)
    # Departures that agree to rounding must not be told apart, or units would pick the model.
    typical = departures <= departures.min() + 1e-4 * departures.max()
    return scores, models[int(typical.argmax())]
