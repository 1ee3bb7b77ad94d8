"""Learning, for each fold, a score that tells the sample's negatives from the positives.

A fold's score is learnt from the other folds' anchors alone, down to the guess at which of them
are negatives. Its own rows, labelled or not, are therefore treated alike.
"""

from dataclasses import dataclass

import numpy as np

from ocq.scoring.learnt.learners import (
    Gaussians,
    Ridge,
    fit_gaussians,
    fit_ridge,
    nearness,
    neighbour_terms,
)
from ocq.scoring.learnt.space import NormalScale, normal_scale
from ocq.types import Flags, Floats, Ints

_ROUNDS = 2
# A positive marked as negative blots out its neighbours, so mark only at odds of 3 to 1.
_ROWS_PER_POSITIVE = 4
_EVERY_FOLD = slice(None)

# Weights on the normal scores of: the user's scorer, the positives' density, the ridge fit, the
# ratio of the two classes' densities, and the ratio of their normal laws; then on the first two
# again, capped at the positives' median, since being more typical than that rules out no negative.
# The first of each list is the usual blend. A fold takes another only where it is clearly better:
# the user's scorer may know what distances miss, and negatives may lie inside the positives' cloud.
_FIRST_GUESSES = np.array([[0.5, 0.5, 1], [2, 0, 0], [0, 0, 2]], np.float32)
_BLENDS = np.array(
    [
        [0, 0, 0.3, 1, 0.3, 0.2, 0.2],
        [1, 0, 0.15, 0.5, 0.15, 0.1, 0.1],
        [2, 0, 0, 0, 0, 0, 0],
        [0, 0, 0.6, 1, 0.4, 0, 0],
    ],
    np.float32,
)


@dataclass(frozen=True, eq=False)
class Contrast:
    """What is needed to score rows other than the anchors."""

    terms: Floats
    marks: Floats  # the positives and the likely negatives, by fold
    background: Floats
    ridge: Ridge
    laws: tuple[Gaussians, Gaussians]
    scales: NormalScale
    caps: Floats
    blends: Floats

    def score(self, points: Floats, base: Floats, fold: int) -> Floats:
        one = slice(fold, fold + 1)
        positive, negative = self.marks[:, fold] @ nearness(self.terms, points).T
        gaps = self.laws[1].distances(points, one) - self.laws[0].distances(points, one)
        ratio = _log_ratio(positive, negative, self.background[fold])
        parts = np.vstack([_log(positive), self.ridge(points, one), ratio, gaps])
        own = slice(fold, None, len(self.blends))
        scale = NormalScale(self.scales.knots[own], self.scales.heights[own])
        parts = np.vstack([base, scale(parts)])
        capped = np.minimum(parts[:2], self.caps[fold, :, None])
        return self.blends[fold] @ np.vstack([parts, capped])


def learn_contrast(
    anchors: Floats, base: Floats, labelled: Flags, folds: Ints, units: Ints, fold_count: int
) -> tuple[Contrast, Floats]:
    """Return the contrast, and each anchor's score from the model of its own fold.

    `base` holds the normal scores of the user's scorer.
    """
    training = folds != np.arange(fold_count)[:, None]
    positives, unlabelled = training & labelled, training & ~labelled
    terms = neighbour_terms(anchors)
    kernel = nearness(terms, anchors)
    _forget_own_unit(kernel, units)

    density = positives.astype(np.float32) @ kernel
    background = 1e-11 * np.median(density, axis=1, keepdims=True)
    ridge, smooth = fit_ridge(anchors, labelled, training, base.argsort(kind="stable"))
    positive_law = fit_gaussians(anchors, positives)
    from_positives = positive_law.distances(anchors, _EVERY_FOLD)

    parts = np.empty((_BLENDS.shape[1], fold_count, len(base)), np.float32)
    parts[0] = base
    fixed_scale, parts[1:3] = _normal_scores(_log(density), smooth)
    blends, scores = _best_blends(_FIRST_GUESSES, parts[:3], positives, unlabelled)
    caps = np.array(
        [np.median(parts[:2, fold, rows], axis=1) for fold, rows in enumerate(positives)]
    )
    parts[5:] = np.minimum(parts[:2], caps.T[..., None])
    candidates = _BLENDS.copy()
    # In few dimensions the landmarks cover the space, so the ridge fit deserves more say.
    candidates[0, 2] = max(candidates[0, 2], 1.5 / anchors.shape[1])
    for _ in range(_ROUNDS):
        negatives = _likely_negatives(scores, positives, unlabelled)
        negative_law = fit_gaussians(anchors, negatives)
        ratio = _log_ratio(density, negatives.astype(np.float32) @ kernel, background)
        gaps = negative_law.distances(anchors, _EVERY_FOLD) - from_positives
        learnt_scale, parts[3:5] = _normal_scores(ratio, gaps)
        blends, scores = _best_blends(candidates, parts, positives, unlabelled)

    scales = NormalScale(
        np.vstack([fixed_scale.knots, learnt_scale.knots]),
        np.vstack([fixed_scale.heights, learnt_scale.heights]),
    )
    marks = np.array([positives, negatives], np.float32)
    contrast = Contrast(
        terms, marks, background, ridge, (positive_law, negative_law), scales, caps, blends
    )
    return contrast, scores[folds, np.arange(len(base))]


def _forget_own_unit(kernel: Floats, units: Ints) -> None:
    """Keep a training anchor from being its own neighbour, or its repeats'."""
    np.fill_diagonal(kernel, 0)
    _, places, sizes = np.unique(units, return_inverse=True, return_counts=True)
    shared = np.flatnonzero(sizes[places] > 1)
    first, second = np.nonzero(units[shared, None] == units[shared])
    kernel[shared[first], shared[second]] = 0


def _log(density: Floats) -> Floats:
    return np.log(density + np.float32(1e-36))


def _log_ratio(positive: Floats, negative: Floats, background: Floats) -> Floats:
    """With no negative near, the background leaves the positives' density to rank the rows."""
    return _log(positive) - _log(negative + background)


def _normal_scores(first: Floats, second: Floats) -> tuple[NormalScale, Floats]:
    variables = np.vstack([first, second])
    scale = normal_scale(variables)
    return scale, scale(variables).reshape(2, *first.shape)


@dataclass(frozen=True, eq=False)
class _Ranking:
    """Each fold's training anchors, best first, and what PAT makes of them at its best cut."""

    order: Ints
    kept: Floats  # the share of the positives up to each place
    passed: Floats  # and of the sample
    share: Floats
    bound: Floats
    noise: Floats  # the deviation of an estimate from the middle cut


def _rank(scores: Floats, positives: Flags, unlabelled: Flags) -> _Ranking:
    order = np.argsort(-scores, axis=1)
    folds = np.arange(len(scores))
    flat = order + scores.shape[1] * folds[:, None]
    kept = positives.take(flat).cumsum(axis=1, dtype=np.int32).astype(np.float32)
    passed = unlabelled.take(flat).cumsum(axis=1, dtype=np.int32).astype(np.float32)
    m, n = kept[:, -1:] + 1, np.maximum(passed[:, -1:], 1)
    kept = np.maximum(kept, 0.5) / m
    passed /= n
    shares = passed / kept
    # One variance for all cuts: each cut's own would favour those that are low by chance.
    typical = np.clip(shares[folds, (kept >= 0.5).argmax(axis=1)][:, None], 1 / n, 1)
    noise = np.sqrt(typical / n + typical**2 / m)
    bounds = shares + 3 * noise * np.sqrt(1 / kept - 1)
    ranked = scores.take(flat)
    bounds[:, :-1][(kept[:, :-1] < 0.1) | (ranked[:, 1:] == ranked[:, :-1])] = np.inf
    best = bounds.argmin(axis=1)
    return _Ranking(order, kept, passed, shares[folds, best], bounds[folds, best], noise[:, 0])


def _likely_negatives(scores: Floats, positives: Flags, unlabelled: Flags) -> Flags:
    """Mark the lowest unlabelled anchors, for as long as negatives clearly outnumber positives."""
    ranking = _rank(scores, positives, unlabelled)
    # The gain from marking everything below each place, up to a constant.
    gain = _ROWS_PER_POSITIVE * ranking.share.clip(max=1)[:, None] * ranking.kept - ranking.passed
    folds = np.arange(len(scores))
    lowest_unmarked = ranking.order[folds, gain.argmax(axis=1)]
    return unlabelled & (scores < scores[folds, lowest_unmarked][:, None])


def _best_blends(
    blends: Floats, parts: Floats, positives: Flags, unlabelled: Flags
) -> tuple[Floats, Floats]:
    """Return each fold's blend and scores: those with the lowest upper bound on the share."""
    scores = np.tensordot(blends, parts, 1)
    rankings = [_rank(candidate, positives, unlabelled) for candidate in scores]
    bounds = np.array([ranking.bound for ranking in rankings])
    # Folds that blend differently rank less well together, so a change must be worth it.
    bounds[1:] += rankings[0].noise
    best = bounds.argmin(axis=0)
    return blends[best], scores[best, np.arange(len(best))]
