"""The default method's scores for the labelled positives and a sample, taken together."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ocq.results import counted
from ocq.rows.record import Rows
from ocq.scorers.mahalanobis import mahalanobis
from ocq.scoring.covariates.strata import in_strata
from ocq.scoring.folds import FOLDS, assign_folds, pooled_dependence
from ocq.scoring.learnt import constants
from ocq.scoring.learnt.teaching import Pool, choose_teachers, contrast_scores
from ocq.scoring.own_scores import with_own_scores
from ocq.scoring.radius import moved_closer, radius_scores
from ocq.scoring.reference import Reference
from ocq.scoring.scores import Scores
from ocq.types import Flags, Floats, Ints

_NO_UNITS = (
    "The positives were fitted with groups=, but the sample does not say which of its rows belong "
    "together. {} Name that column in groups=, and keep it in the sample too."
)
_AS_DRIFT = "Whatever sets its own animals or parts off was allowed for as drift."
_NOT_LEARNT = "No score could be learnt from it, so the reference's scorer was used alone."


def learnt_scores(reference: Reference, rows: Rows, *, drift: float = 0) -> Scores:
    """Score the rows of both tables by a contrast between them, learnt from the other units.

    With a `drift`, the smooth score comes too, and the radii for a drift of that size.
    """
    learn = partial(_learnt, drift > 0)
    scores = with_own_scores(
        partial(in_strata, learn) if reference.conditions else learn, reference, rows
    )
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
    units = dependence.together
    # A row's own label sways the score of a common value, so those rows are held out by the fold.
    by_fold = dependence.common[:m].mean() > constants.MOSTLY_COMMON
    if by_fold:
        units = assign_folds(units, np.random.default_rng(reference.seed))

    both = contrast_scores(pool, ranks, units, *choose_teachers(ranks, m))
    far_out = _far_out(base, m, units)
    both[far_out, 0] -= np.ptp(both[:, 0]) + 1
    if reference.scorer_name != mahalanobis.__name__:
        # A scorer of the user's choosing may see negatives that no distance can.
        both[far_out, 1] = 0
    if ranks.max() + 1 < len(ranks):
        # Rounding must not rank duplicates.
        pairs = ranks * len(ranks) + units * (by_fold | ~dependence.common)
        _, first, places = np.unique(pairs, return_index=True, return_inverse=True)
        both = both[first[places]]
    scores, smooth = both.T
    if by_fold:
        # A common value scores lowest in the folds that hold most of its labelled copies, which
        # would break its ties against the positives. Ranks within the fold do not.
        folds = pd.Series(scores).groupby(units)
        scores = ((folds.rank() - 0.5) / folds.transform("size")).to_numpy()

    learnt = Scores(
        scores[:m], scores[m:], *dependence.effects(scores, m), learnt=True, folds=units % FOLDS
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


def _far_out(base: Floats, m: int, units: Ints) -> Flags:
    """Flag the rows that the user's scorer puts far beyond every positive of the other units."""
    worst, middle = units == units[base[:m].argmin()], np.sort(base[:m])[m // 2]
    lowest = np.where(worst, base[:m].min(where=~worst[:m], initial=middle), base[:m].min())
    return base < middle - constants.FAR_OUT * (middle - lowest)
