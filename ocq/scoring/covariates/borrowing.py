"""Helping a stratum with few labelled rows, by what the other stratum's rows know."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from ocq.blocks import in_blocks
from ocq.rows import expand
from ocq.rows.record import Rows
from ocq.scoring.reference import Reference
from ocq.scoring.scores import Scores
from ocq.types import Flags, Floats, Ints

_EVEN_BLEND = 100  # labelled rows, from which a contrast is about as good as a borrowed score
_LENIENT = 0.3  # cuts that lose at most this share of the positives are where negatives slip past
_PRIOR_ROWS = 50  # what the covariance of all the labelled rows is worth to a stratum's
_LEAST_VARIANCE = 0.01  # of a column's, so that collinear columns do no harm
# With fewer labelled rows a stratum has nothing to add to that prior, and with more the blend is
# too slight to repay the time. The fixed score then serves.
_LEAST_ROWS_PER_COLUMN = 2
_SMALL = 300
_SEARCH_COST = 100  # a binary search takes about as long as this many multiplications


def borrowing(
    learnt: Scores, fixed: Scores, reference: Reference, in_stratum: Flags, rows: Rows
) -> Scores:
    """Blend a stratum's contrast with a score that all the labelled rows have shaped."""
    m = len(learnt.labelled)
    adds = len(reference.schema.owners) * _LEAST_ROWS_PER_COLUMN <= m < _SMALL
    borrowed = _distances(reference, in_stratum, rows, learnt.folds) if adds else fixed
    alone = by_rank(learnt)
    both = alone + min(1, _EVEN_BLEND / m) * by_rank(borrowed)
    blend = replace(learnt, labelled=both[:m], sample=both[m:])

    # The borrowed score may be blind to these negatives. Then the blend lets clearly more through.
    before, after = (np.minimum(ndtr(ranks) / _LENIENT, 1) for ranks in (alone, by_rank(blend)))
    more, share = after - before, before[m:].mean()
    if more[m:].mean() > np.sqrt(more[m:].var() / len(rows) + share**2 * more[:m].var() / m):
        return learnt
    return blend


def by_rank(scores: Scores) -> Floats:
    """Return both tables' scores on the scale where the labelled ones are standard normal."""
    ordered, both = np.sort(scores.labelled), np.append(scores.labelled, scores.sample)
    middles = (ordered.searchsorted(ordered) + ordered.searchsorted(ordered, "right") + 1) / 2
    deviation = ordered[len(ordered) // 2] - ordered[int(ndtr(-1) * len(ordered))] or 1e-9
    # Below them all, distance still tells a negative from an unlucky positive.
    beyond = np.minimum(both - ordered[0], 0) / deviation
    deviates = ndtri(middles / (len(ordered) + 1))
    within = in_blocks(lambda own: np.interp(own, ordered, deviates), both, 4, cost=_SEARCH_COST)
    return within + beyond


def _distances(reference: Reference, in_stratum: Flags, rows: Rows, folds: Ints) -> Scores:
    """Return minus the held-out Mahalanobis distances, by a covariance drawn towards all rows'."""
    known = expand(reference.schema, reference.rows.cells)
    centre, spread = known.mean(axis=0), np.where(np.ptp(known, axis=0), known.std(axis=0), 1)
    known, m = (known - centre) / spread, in_stratum.sum()
    points = np.vstack(
        [known[in_stratum], (expand(reference.schema, rows.cells) - centre) / spread]
    )
    others, scores = known[~in_stratum].T @ known[~in_stratum], np.empty(len(points))
    for fold in np.unique(folds):
        own = points[:m][folds[:m] != fold]
        products = own.T @ own
        prior = (others + products) / (len(known) - m + len(own))
        covariance = (products + _PRIOR_ROWS * prior) / (len(own) + _PRIOR_ROWS)
        precision = np.linalg.inv(covariance + _LEAST_VARIANCE * np.eye(len(centre)))
        held_out = points[folds == fold]
        scores[folds == fold] = -np.sqrt(np.einsum("ij,ij->i", held_out @ precision, held_out))
    return Scores(scores[:m], scores[m:])
