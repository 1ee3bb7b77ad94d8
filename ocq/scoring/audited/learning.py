"""From audited rows to a reference whose positives are theirs, and whose score is the verdicts'."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from ocq.rows import expand
from ocq.rows.duplicates import distinct_rows
from ocq.rows.reading import rows_of
from ocq.rows.record import Rows
from ocq.scoring.audited.record import CUT, Calibration, HeldOut, votes
from ocq.scoring.audited.verdict_score import learn_verdict_score
from ocq.scoring.folds import Grouping
from ocq.scoring.reference import Reference, as_measured, fixed_scores
from ocq.scoring.scores import unit_effect
from ocq.types import Flags, Floats, Ints

# Fewer positives, or units of them, show too little of the class once one is held out.
FEWEST = 5


def drift_p_value(reference: Reference, positives: Rows) -> float:
    """Test whether the audited positives score lower than the labelled ones, by normal scores."""
    scores, labelled = fixed_scores(reference, positives).sample, np.sort(reference.scores)
    ranks = (labelled.searchsorted(scores) + labelled.searchsorted(scores, "right") + 1) / 2
    mean = np.average(ndtri(ranks / (len(labelled) + 1)), weights=positives.weights)
    variance = _effect(positives, scores) / len(scores) + reference.effect / len(labelled)
    return float(ndtr(mean / np.sqrt(variance)))


def audited_reference(
    reference: Reference, rows: Rows, verdicts: Floats
) -> tuple[Reference, Calibration | None, Floats]:
    """Return the new reference, its calibration if any row was negative, and each row's score.

    Each row's weight is the number of rows that it stands for, and a blank verdict is NaN.
    """
    judged, yes, no = ~np.isnan(verdicts), verdicts == 1, verdicts == 0
    matrix, together = expand(reference.schema, rows.cells), _together(rows, yes)
    rows = replace(rows, units=rows.units * (together == rows.units))
    model, held_out = learn_verdict_score(
        expand(reference.schema, reference.rows.cells),
        matrix[judged],
        yes[judged],
        rows.weights[judged],
        together[judged],
    )
    scores = model(matrix)
    scores[judged] = held_out

    chosen, effect = _in_proportion(rows, scores, yes)
    positives = rows.take(chosen)
    _, first, places = np.unique(positives.hashes, return_index=True, return_inverse=True)
    if conditions := reference.conditions:
        # The trend that was left in the old score is no part of the new one.
        none = replace(conditions.scores, columns=conditions.scores.columns[:0])
        conditions = replace(conditions, scores=none, inherited=True)
    # A value that the audited rows have does not set a later sample apart.
    measured = as_measured(reference, rows)
    tags = {
        at: np.union1d(own, measured[:, at]) if reference.schema.numeric[at] else own
        for at, own in reference.schema.tags.items()
    }
    learnt = replace(
        reference,
        schema=replace(reference.schema, tags=tags),
        scores=scores[chosen],
        scorer_name="verdict score",
        model=model,
        rows=replace(
            rows_of(positives.cells, units=positives.units, covariates=positives.covariates),
            hashes=positives.hashes,
            trend_folds=positives.trend_folds,
        ),
        distinct=distinct_rows(positives.hashes),
        grouping=Grouping(None, first[places], positives.units),
        folds=pd.factorize(together[chosen])[0],
        effect=effect,
        conditions=conditions,
        varieties=None,
        if_shared=None,
    )
    return learnt, _calibration(rows, scores, yes, no) if no.any() else None, scores


def _together(rows: Rows, yes: Flags) -> Ints:
    """Return what to hold out at once: units, if there are enough, and otherwise duplicates."""
    return rows.units if len(np.unique(rows.units[yes])) >= FEWEST else rows.hashes


def _calibration(rows: Rows, scores: Floats, yes: Flags, no: Flags) -> Calibration:
    def held_out(members: Flags) -> HeldOut:
        chosen, effect = _in_proportion(rows, scores, members)
        return HeldOut(scores[chosen], effect)

    def vote(members: Flags) -> tuple[float, float]:
        own = held_out(members)
        mean = np.average(votes(scores[members]), weights=rows.weights[members])
        return float(mean), float(votes(own.scores).var() * own.effect / len(own.scores))

    blank = ~(yes | no)
    (positive, first), (negative, second) = vote(yes), vote(no)
    return Calibration(
        positives=held_out(yes | blank & (scores < CUT)),
        negatives=held_out(no | blank & (scores >= CUT)),
        positive_vote=positive,
        negative_vote=negative,
        variance=(first + second) / 4,
    )


def _in_proportion(rows: Rows, scores: Floats, members: Flags) -> tuple[Ints, float]:
    """Return as many rows as there are members, each as often as its weight says, and the effect.

    They are the weighted quantiles of the score, so any method can count them without weights.
    """
    own = np.flatnonzero(members)
    own = own[scores[own].argsort(kind="stable")]
    reached = rows.weights[own].cumsum() / rows.weights[own].sum()
    chosen = own[reached.searchsorted((np.arange(len(own)) + 0.5) / len(own))]
    return chosen, _effect(rows.take(own), scores[own])


def _effect(rows: Rows, scores: Floats) -> float:
    """Return Kish's design effect of the weights, times that of any units."""
    uneven = (rows.weights**2).mean() / rows.weights.mean() ** 2
    return float(uneven * (unit_effect(scores, rows.units) if rows.units.any() else 1))
