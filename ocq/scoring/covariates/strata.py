"""Learning a score from the sample without learning its mix of conditions.

Conditions differ in more than centre and spread. Where one is far commoner in the sample than among
the labelled rows, a contrast of the tables takes its positives for negatives. So the conditions
that the sample has more of, and those that it has less of, each get a contrast of their own.
With a like mix, conditions that differ in shape are parted instead: one's negatives may look just
like the other's positives.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ocq.rows.duplicates import distinct_rows
from ocq.rows.record import Rows
from ocq.scoring.covariates.basis import Design
from ocq.scoring.covariates.borrowing import borrowing, by_rank
from ocq.scoring.covariates.conditions import Conditions, typical
from ocq.scoring.covariates.smoother import trend_at
from ocq.scoring.covariates.trends import learn_trends
from ocq.scoring.reference import Reference
from ocq.scoring.scores import Scores
from ocq.types import Flags, Floats, Ints

_FEWEST_LABELLED = 40  # in a stratum; with fewer, its score is worse than the mix is harmful
# The variance, over the labelled rows, of how much commoner their condition is in the sample.
_LEAST_IMBALANCE = 0.25
_LEAST_EXPLAINED = 0.05  # of some feature; among many, one may show a slight trend by chance


def in_strata(
    learn: Callable[[Reference, Rows, Scores], Scores],
    reference: Reference,
    rows: Rows,
    fixed: Scores,
) -> Scores:
    """Return what `learn` makes of the fixed scores, meaning the same under all conditions."""
    conditions = reference.conditions
    if conditions is None or not rows.judged.any():
        return fixed
    places, parts, strata = [], [], _strata(conditions, rows, fixed)
    for in_labelled, in_sample in strata:
        own, members = np.flatnonzero(in_labelled), np.flatnonzero(in_sample & rows.judged)
        part = replace(fixed, labelled=fixed.labelled[own], sample=fixed.sample[members])
        places.append(np.r_[own, len(reference.scores) + members])
        if len(members):
            seen, unlearnt = rows.take(members), part
            part = learn(_among(reference, own), seen, unlearnt)
            if strata[1:] and part.learnt:
                part = borrowing(part, unlearnt, reference, in_labelled, seen)
        parts.append(part)

    # The learnt and the smooth score are the columns of one matrix, and are levelled together.
    used, m = [part for part in parts if len(part.sample)], len(reference.scores)
    pooled = np.zeros((m + len(rows), 2))
    for own, part in zip(places, parts, strict=True):
        for at, scores in enumerate([part, part.smooth or part]):
            pooled[own, at] = (
                by_rank(scores) if strata[1:] else np.r_[scores.labelled, scores.sample]
            )
    # An audit has too few positives to show a trend in their scores.
    trends = conditions.scores
    if not conditions.inherited:
        trends = learn_trends(conditions.smoother, pooled[:m], np.arange(pooled.shape[1]))
    labelled = conditions.removed(trends, pooled[:m], reference.rows)
    sample = conditions.removed(trends, pooled[m:], rows)
    sample[~rows.judged] = np.median(labelled, axis=0)

    whole = replace(used[0], **_effects(used), smooth=None)
    whole = conditions.with_effect(
        replace(whole, labelled=labelled[:, 0], sample=sample[:, 0]), rows
    )
    learnt, smooth = (
        replace(whole, labelled=own, sample=seen)
        for own, seen in zip(labelled.T, sample.T, strict=True)
    )
    return replace(learnt, smooth=used[0].smooth and smooth)


def _effects(parts: list[Scores]) -> dict[str, Any]:
    """Average the strata's design effects, each by its part in the variance of the whole count."""
    found = np.array([1 + (part.sample >= np.median(part.labelled)).sum() for part in parts])
    leaning = found**2 / [len(part.labelled) for part in parts]
    return {
        "labelled_effect": np.average([part.labelled_effect for part in parts], weights=leaning),
        "sample_effect": np.average([part.sample_effect for part in parts], weights=found),
    }


def _strata(conditions: Conditions, rows: Rows, fixed: Scores) -> list[tuple[Flags, Flags]]:
    """Return the labelled and the sample's rows of each stratum. Most samples need only one."""
    m, design = len(fixed.labelled), conditions.basis.design(rows.covariates)
    explains = conditions.features.explained.max(initial=0) > _LEAST_EXPLAINED
    matters = explains or len(conditions.scores.columns) or conditions.shapes.any()
    if matters and not conditions.inherited and m >= 2 * _FEWEST_LABELLED:
        likely = typical(rows, fixed)
        for heights in (_imbalance(conditions, design, likely), conditions.shapes):
            known, seen = (
                trend_at(heights[None, :, None], at, 0)[:, 0]
                for at in (conditions.smoother.design, design)
            )
            cut = min(
                known[known >= known.mean()].min(initial=np.inf), np.sort(known)[-_FEWEST_LABELLED]
            )
            if (known < cut).sum() >= _FEWEST_LABELLED:
                return [(known >= cut, seen >= cut), (known < cut, seen < cut)]
    return [(np.ones(m, bool), np.ones(len(rows), bool))]


def _imbalance(conditions: Conditions, design: Design, likely: Flags) -> Floats:
    """Return heights for how much commoner a condition is in the sample, or zeros if none is."""
    smoother, heights = conditions.smoother, conditions.commoner(design, likely.astype(float))
    m, count = len(smoother.folds), max(1, likely.sum())
    imbalance = trend_at(heights[None, :, None], smoother.design, 0).var()
    freedom = smoother.freedom(conditions.features.least_penalty)
    by_chance = (freedom + 3 * np.sqrt(2 * freedom)) * (1 / count + 1 / m) * smoother.clustering
    return heights * (imbalance > _LEAST_IMBALANCE + by_chance)


def _among(reference: Reference, own: Ints) -> Reference:
    """Return the reference with only some of its labelled rows."""
    if len(own) == len(reference.scores):
        return reference
    rows = reference.rows.take(own)
    return replace(
        reference,
        rows=rows,
        scores=reference.scores[own],
        grouping=reference.grouping.take(own),
        folds=reference.folds[own],
        distinct=distinct_rows(rows.hashes),
    )
