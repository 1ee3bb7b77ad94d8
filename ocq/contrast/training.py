"""Learning, for each fold, a score that tells the sample's negatives from the positives.

A fold's score is learnt from the other folds' anchors alone, down to the guess at which of them
are negatives. Its own rows, labelled or not, are therefore treated alike.
"""

from dataclasses import dataclass

import numpy as np

from ocq.contrast.learners import (
    Gaussians,
    Ridge,
    fit_gaussians,
    fit_ridge,
    nearness,
    neighbour_terms,
)
from ocq.contrast.space import NormalScale, normal_scale
from ocq.types import Flags, Floats, Ints

_ROUNDS = 2
# A positive marked as negative blots out its neighbours, so mark only at odds of 3 to 1.
_ROWS_PER_POSITIVE = 4
_EVERY_FOLD = slice(None)

# Weights on the normal scores of: the user's scorer, the positives' density, the ridge fit, the
# ratio of the two classes' densities, and the ratio of their normal laws.
_FIRST_GUESS = np.array([0.5, 0.5, 1.0], np.float32)
_CONTRAST = np.array([0.15, 0.15, 0.2, 1.0, 0.3], np.float32)
_SCORER_ALONE = np.array([1.8, 0, 0, 0, 0], np.float32)
_BLENDS = np.array([_CONTRAST, (_CONTRAST + _SCORER_ALONE) / 2, _SCORER_ALONE])


@dataclass(frozen=True, eq=False)
class Contrast:
    """What is needed to score rows other than the anchors."""

    terms: Floats
    marks: Floats  # the positives and the likely negatives, by fold
    background: Floats
    ridge: Ridge
    laws: tuple[Gaussians, Gaussians]
    scales: NormalScale
    blends: Floats

    def score(self, points: Floats, base: Floats, fold: int) -> Floats:
        one = slice(fold, fold + 1)
        positive, negative = self.marks[:, fold] @ nearness(self.terms, points).T
        gaps = self.laws[1].distances(points, one) - self.laws[0].distances(points, one)
        ratio = _log_ratio(positive, negative, self.background[fold])
        parts = np.vstack([_log(positive), self.ridge(points, one), ratio, gaps])
        own = slice(fold, None, len(self.blends))
        scale = NormalScale(self.scales.knots[own], self.scales.heights[own])
        return self.blends[fold, 0] * base + self.blends[fold, 1:] @ scale(parts)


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
    background = 1e-8 * np.median(density, axis=1, keepdims=True)
    ridge, smooth = fit_ridge(anchors, labelled, training, base.argsort(kind="stable"))
    positive_law = fit_gaussians(anchors, positives)
    from_positives = positive_law.distances(anchors, _EVERY_FOLD)

    parts = np.empty((len(_CONTRAST), fold_count, len(base)), np.float32)
    parts[0] = base
    fixed_scale, parts[1:3] = _normal_scores(_log(density), smooth)
    scores = np.tensordot(_FIRST_GUESS, parts[:3], 1)
    for _ in range(_ROUNDS):
        negatives = _likely_negatives(scores, positives, unlabelled)
        negative_law = fit_gaussians(anchors, negatives)
        ratio = _log_ratio(density, negatives.astype(np.float32) @ kernel, background)
        gaps = negative_law.distances(anchors, _EVERY_FOLD) - from_positives
        learnt_scale, parts[3:] = _normal_scores(ratio, gaps)
        scores = np.tensordot(_CONTRAST, parts, 1)

    blends = _choose_blends(parts, positives, unlabelled)
    scales = NormalScale(
        np.vstack([fixed_scale.knots, learnt_scale.knots]),
        np.vstack([fixed_scale.heights, learnt_scale.heights]),
    )
    marks = np.array([positives, negatives], np.float32)
    contrast = Contrast(
        terms, marks, background, ridge, (positive_law, negative_law), scales, blends
    )
    return contrast, np.einsum("ip,pi->i", blends[folds], parts[:, folds, np.arange(len(base))])


def _forget_own_unit(kernel: Floats, units: Ints) -> None:
    """Keep a training anchor from being its own neighbour, or its repeats'."""
    np.fill_diagonal(kernel, 0)
    _, places, sizes = np.unique(units, return_inverse=True, return_counts=True)
    shared = np.flatnonzero(sizes[places] > 1)
    first, second = np.nonzero(units[shared, None] == units[shared])
    kernel[shared[first], shared[second]] = 0


def _log(density: Floats) -> Floats:
    return np.log(density + np.float32(1e-30))


def _log_ratio(positive: Floats, negative: Floats, background: Floats) -> Floats:
    """With no negative near, the background leaves the positives' density to rank the rows."""
    return _log(positive) - _log(negative + background)


def _normal_scores(first: Floats, second: Floats) -> tuple[NormalScale, Floats]:
    variables = np.vstack([first, second])
    scale = normal_scale(variables)
    return scale, scale(variables).reshape(2, *first.shape)


def _rough_share(
    scores: Floats, positives: Flags, unlabelled: Flags
) -> tuple[Floats, Floats, tuple[Ints, Floats, Floats]]:
    """Return PAT's estimate and its deviation at each fold's best cut, and the ranking.

    That is the anchors, best first, and the shares of each table up to each of them.
    """
    order = np.argsort(-scores, axis=1)
    kept = np.take_along_axis(positives, order, 1).cumsum(axis=1, dtype=np.float32)
    passed = np.take_along_axis(unlabelled, order, 1).cumsum(axis=1, dtype=np.float32)
    m, n = kept[:, -1:] + 1, passed[:, -1:].clip(min=1)
    kept = kept.clip(min=0.5) / m
    passed /= n
    shares = passed / kept
    folds = np.arange(len(scores))
    # One variance for all cuts: each cut's own would favour those that are low by chance.
    typical = np.clip(shares[folds, (kept >= 0.5).argmax(axis=1)][:, None], 1 / n, 1)
    deviations = np.sqrt((1 - kept) / kept * (typical / n + typical**2 / m))
    ranked = np.take_along_axis(scores, order, 1)
    usable = (kept >= 0.1) & (np.diff(ranked, append=-np.inf) < 0)
    best = np.where(usable, shares + 3 * deviations, np.inf).argmin(axis=1)
    return shares[folds, best], deviations[folds, best], (order, kept, passed)


def _likely_negatives(scores: Floats, positives: Flags, unlabelled: Flags) -> Flags:
    """Mark the lowest unlabelled anchors, for as long as negatives clearly outnumber positives."""
    share, _, ranking = _rough_share(scores, positives, unlabelled)
    order, kept, passed = ranking
    # The gain from marking everything below each place, up to a constant.
    gain = _ROWS_PER_POSITIVE * share.clip(max=1)[:, None] * kept - passed
    lowest_unmarked = order[np.arange(len(order)), gain.argmax(axis=1)]
    return unlabelled & (scores < scores[np.arange(len(order)), lowest_unmarked][:, None])


def _choose_blends(parts: Floats, positives: Flags, unlabelled: Flags) -> Floats:
    """Give the user's scorer more weight in folds where it clearly excludes more negatives."""
    bounds = []
    for handicap, blend in zip((0, 1, 1), _BLENDS, strict=True):
        share, deviation, _ = _rough_share(np.tensordot(blend, parts, 1), positives, unlabelled)
        bounds.append(share + (3 + handicap) * deviation)
    return _BLENDS[np.argmin(bounds, axis=0)]
