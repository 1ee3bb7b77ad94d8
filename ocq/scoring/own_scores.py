"""A score of its own for a group whose negatives the shared score lets through.

One score learnt from all groups suits the negatives that most of them have. A group with other
negatives stands out, because its rows crowd the low end of the positives' scores. It is scored
again alone, and its scores move by rank to the shared scale, so that one set of cuts serves all.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from ocq.results import counted
from ocq.rows.record import Rows
from ocq.scoring.reference import Reference, fixed_scores
from ocq.scoring.scores import Scores
from ocq.types import Floats, Ints

# Each group scored alone costs about as much as a small sample, however many groups there are.
_MOST_ALONE = 8
# The low end of the positives' scores, as shares of the positives cut off.
_LOW_END = (0.0025, 0.4)
# Crowding by less than this share of a group's rows is not worth a second score.
_LEAST_EXCESS = 0.01
# Two scores are judged at a cut so lenient that luck among the positives hardly counts. The better
# lets fewer rows through, and clearly so from this many standard deviations.
_JUDGING_CUT = 0.05
_CLEAR_GAIN = 1.5
# From this many standard deviations of crowding, it is the shared score that must prove better.
_CLEAR_CROWDING = 3.0


def with_own_scores(
    learn: Callable[[Reference, Rows, Scores], Scores], reference: Reference, rows: Rows
) -> Scores:
    """Return what `learn` makes of the fixed scores: for all groups together, and a few alone."""
    fixed = fixed_scores(reference, rows)
    scores = shared = learn(reference, rows, fixed)
    if len(rows.sizes) == 1 or not shared.learnt:
        return shared
    rng, crowding = np.random.default_rng(reference.seed), _crowding(rows, _to_judge_by(shared))
    worst = np.argsort(-crowding, kind="stable")[:_MOST_ALONE]
    # About one group passes this bar by chance, at the cost of a score learnt for nothing.
    for group in worst[crowding[worst] > -ndtri(1 / len(crowding))]:
        members = np.flatnonzero(rows.groups == group)
        own = learn(reference, rows.of_group(group), _of(fixed, members))
        needed = -_CLEAR_GAIN if crowding[group] > _CLEAR_CROWDING else _CLEAR_GAIN
        if own.learnt and _gain(_to_judge_by(own), _of(_to_judge_by(shared), members)) > needed:
            scores = _replaced(scores, own, rows, int(group), rng)
    if not scores.alone:
        return shared
    groups = counted(len(scores.alone), "group")
    note = f"Scored alone, for having negatives unlike the other groups': {groups}."
    return replace(scores, notes=(*scores.notes, note))


def _to_judge_by(scores: Scores) -> Scores:
    """Return the score to judge by. A drifted group crowds too, and its own would only harm it."""
    return scores.smooth or scores


def _of(scores: Scores, members: Ints) -> Scores:
    return replace(scores, sample=scores.sample[members])


def _crowding(rows: Rows, scores: Scores) -> Floats:
    """Return each group's excess of low scores over the other groups', in standard deviations."""
    floor, ceiling = np.quantile(scores.labelled, _LOW_END)
    inside, high = (rows.total(rows.judged & (scores.sample >= cut)) for cut in (floor, ceiling))
    low = inside - high
    others = inside.sum() - inside + 2
    usual = (low.sum() - low + 1) / others
    excess = low - usual * inside
    deviations = excess / np.sqrt(usual * (1 - usual) * (inside + 1) * (1 + inside / others))
    return np.where(excess < _LEAST_EXCESS * np.bincount(rows.groups), 0, deviations)


def _gain(own: Scores, shared: Scores) -> float:
    """Return how many standard deviations fewer rows the group's own score lets through."""
    fewer, more = (
        (scores.sample >= np.quantile(scores.labelled, _JUDGING_CUT)).sum()
        for scores in (own, shared)
    )
    variance = 2 * _JUDGING_CUT * (fewer + 1 + fewer**2 / len(own.labelled))
    return float((more - fewer) / np.sqrt(variance))


def _replaced(
    shared: Scores, own: Scores, rows: Rows, group: int, rng: np.random.Generator
) -> Scores:
    """Give each row of the group the shared score of the same rank among the labelled positives."""
    labelled = np.sort(own.labelled)
    # Ties are broken at random, since the shared scale need not have them.
    ranks = rng.integers(
        labelled.searchsorted(own.sample), labelled.searchsorted(own.sample, "right") + 1
    )
    sample = shared.sample.copy()
    members, scale = rows.groups == group, np.sort(shared.labelled)
    below_all = np.minimum(sample[members], np.nextafter(scale[0], -np.inf))
    sample[members] = np.where(ranks, scale[ranks - 1], below_all)
    is_own = np.arange(len(rows.sizes)) == group
    return replace(
        shared,
        sample=sample,
        sample_effect=np.where(is_own, own.sample_effect, shared.sample_effect),
        alone=(*shared.alone, group),
        smooth=shared.smooth
        and own.smooth
        and _replaced(shared.smooth, own.smooth, rows, group, rng),
    )
