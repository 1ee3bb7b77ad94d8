"""The default method's scores for the labelled positives and a sample, taken together."""

from dataclasses import replace
from functools import partial
from itertools import repeat

import numpy as np
import pandas as pd

from ocq.results import counted
from ocq.rows.record import Rows
from ocq.scorers.mahalanobis import mahalanobis
from ocq.scoring.covariates.strata import in_strata
from ocq.scoring.folds import assign_folds, pooled_dependence, training_rows
from ocq.scoring.learnt import constants
from ocq.scoring.learnt.contrast import Pool, contrast_scores
from ocq.scoring.own_scores import with_own_scores
from ocq.scoring.radius import moved_closer, radius_scores
from ocq.scoring.reference import Reference
from ocq.scoring.scores import Scores
from ocq.types import Flags, Floats, Ints

_BELOW_ALL = 100.0
_NO_UNITS = (
    "The positives were fitted with groups=, but the sample does not say which of its rows belong "
    "together. {} Name that column in groups=, and keep it in the sample too."
)
_AS_DRIFT = "Whatever sets its own animals or parts off was allowed for as drift."
_NOT_LEARNT = "No score could be learnt from it, so the reference's scorer was used alone."


def learnt_scores(reference: Reference, rows: Rows, *, drift: float = 0) -> Scores:
    """Score the rows of both tables by a contrast between them, learnt from the other folds.

    With a `drift`, the smooth score comes too, and the radii for a drift of that size.
    """
    scores = with_own_scores(partial(in_strata, partial(_learnt, drift > 0)), reference, rows)
    if scores.smooth:
        scores = replace(scores, reach=moved_closer(radius_scores(reference, rows, scores), drift))
    notes = []
    if scores.learnt and len(rows) < rows.sizes.sum():
        notes.append(f"The score was learnt from {counted(len(rows), 'row')} drawn at random.")
    if _units_unknown(reference, rows):
        notes.append(_NO_UNITS.format(_AS_DRIFT if drift else _NOT_LEARNT))
    return replace(scores, notes=(*scores.notes, *notes))


def _units_unknown(reference: Reference, rows: Rows) -> bool:
    return bool(reference.rows.units.any() and not rows.units.any())


def _learnt(drift: bool, reference: Reference, rows: Rows, fixed: Scores) -> Scores:
    if not drift and _units_unknown(reference, rows):
        # Each new animal is a cluster with no labelled row in it, and would be learnt as negative.
        return fixed
    m = len(reference.rows)
    base = np.append(fixed.labelled, fixed.sample)
    pool = Pool(reference.schema, reference.rows.cells, rows.cells)
    ranks = _ranks(np.append(reference.rows.hashes, rows.hashes), base)
    dependence = pooled_dependence(
        reference.rows,
        reference.grouping,
        reference.distinct,
        rows,
        reference.schema.numeric,
        ranks,
        drift=drift,
    )
    rng = np.random.default_rng(reference.seed)
    draws = map(partial(assign_folds, dependence.together), repeat(rng))

    both, folds = contrast_scores(pool, ranks, draws, dependence.together)
    far_out = _far_out(base, m, folds)
    both[far_out, 0] -= _BELOW_ALL
    if reference.scorer_name != mahalanobis.__name__:
        # A scorer of the user's choosing may see negatives that no distance can.
        both[far_out, 1] = 0
    if ranks.max() + 1 < len(ranks):
        # Rounding must not rank duplicates.
        pairs = ranks * (folds.max() + 1) + folds
        _, first, places = np.unique(pairs, return_index=True, return_inverse=True)
        both = both[first[places]]
    scores, smooth = both.T
    if dependence.common[:m].mean() > constants.MOSTLY_COMMON:
        # A common value scores lowest in the folds that hold most of its labelled copies, which
        # would break its ties against the positives. Ranks within the fold do not.
        by_fold = pd.Series(scores).groupby(folds)
        scores = ((by_fold.rank() - 0.5) / by_fold.transform("size")).to_numpy()

    learnt = Scores(
        scores[:m], scores[m:], *dependence.effects(scores, m), learnt=True, folds=folds
    )
    if not drift:
        return learnt
    return replace(learnt, smooth=replace(learnt, labelled=smooth[:m], sample=smooth[m:]))


def _ranks(hashes: Ints, base: Floats) -> Ints:
    """Number the distinct pooled rows by their score, which no order or unit of columns alters."""
    distinct, places = np.unique(hashes, return_inverse=True)
    score_of, ranks = np.empty(len(distinct)), np.empty(len(distinct), int)
    score_of[places] = base
    ranks[score_of.argsort()] = np.arange(len(distinct))
    return ranks[places]


def _far_out(base: Floats, m: int, folds: Ints) -> Flags:
    """Flag the rows that the user's scorer puts far beyond every positive of the other folds."""
    others = training_rows(folds[:m], folds.max() + 1)
    lowest, middle = np.where(others, base[:m], base[:m].max()).min(axis=1), np.median(base[:m])
    return base < (middle - constants.FAR_OUT * (middle - lowest).clip(0))[folds]
