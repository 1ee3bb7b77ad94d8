"""Learning, for each fold, a score that tells the sample's negatives from the positives.

A fold's score is learnt from the other folds' training rows alone, down to the guess at which of
them are negatives. Its own rows, labelled or not, are therefore treated alike.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pandas as pd

from ocq.scoring.learnt import constants
from ocq.scoring.learnt.kernels import densities, nearness, neighbour_terms, neighbourhood
from ocq.scoring.learnt.learners import fit_ridge, normal_laws, telling_tails
from ocq.scoring.learnt.normal_scale import NormalScale, normal_scores
from ocq.scoring.learnt.parts import NEED_NEGATIVES, Fits, Located, part
from ocq.scoring.learnt.ranking import best_blend
from ocq.types import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Contrast:
    """What is needed to score rows other than the training rows."""

    terms: Floats
    marks: Flags  # the positives and the likely negatives, by fold
    fits: Fits
    scales: Mapping[str, NormalScale]
    blends: Sequence[Mapping[str, float]]  # each fold's choice

    def score(
        self, scorer: Floats, tamed: Floats, points: Floats, features: Floats, fold: int
    ) -> Floats:
        one, blend = slice(fold, fold + 1), self.blends[fold]
        near = densities(points, self.terms, self.marks[:, fold])
        fits = self.fits.of(one)
        ridge = fits.ridge @ features.T
        rows = Located(scorer, tamed, points, ridge, near[:1], near[1:])
        parts = {name: self.scales[name].of(one)(part(name, fits, rows)) for name in blend}
        return _blended(blend, parts)[0]


def learn_contrast(
    scorer: Floats,
    tamed: Floats,
    points: Floats,
    features: Floats,
    m: int,
    training: Flags,
    units: Ints,
) -> tuple[Contrast, Floats, Floats]:
    """Return the contrast, and each fold's score and positives' density at each training row.

    The first `m` rows are labelled, and `training` flags the rows that each fold may learn from.
    """
    labelled = np.arange(len(points)) < m
    units = pd.factorize(units)[0]
    positives, unlabelled = training & labelled, training & ~labelled
    ridge, fitted = fit_ridge(features, labelled, training)
    tails = telling_tails(tamed, positives, unlabelled)
    positive_laws = normal_laws(points, positives)
    terms = neighbour_terms(points, neighbourhood(points, constants.REACH))
    near = _among_positives(points[:m], terms[:, :m], training[:, :m], units[:m])
    of_sample = _kernel(points, terms, np.arange(m, len(points)), units)
    near = np.hstack([near, positives[:, :m].astype(np.float32) @ of_sample[:, :m].T])
    rows = Located(scorer, tamed, points, fitted, near, 0 * near)
    fits = Fits(tails, ridge, 0 * positive_laws)

    scales, parts = {}, {}
    blends, names = constants.FIRST_GUESSES, ["scorer", "column", "ridge", "density"]
    for rounds_left in range(constants.ROUNDS, -1, -1):
        for name in names:
            scales[name], parts[name] = normal_scores(part(name, fits, rows))
        scores = np.array([_blended(blend, parts) for blend in blends])
        choices, marked = best_blend(scores, positives, unlabelled)
        if rounds_left:
            negatives, blends, names = marked, constants.BLENDS, list(NEED_NEGATIVES)
            rows = replace(rows, near_negatives=negatives[:, m:].astype(np.float32) @ of_sample)
            fits = replace(fits, laws=normal_laws(points, negatives) - positive_laws)
    contrast = Contrast(
        terms, np.array([positives, negatives]), fits, scales, [blends[at] for at in choices]
    )
    return contrast, scores[choices, np.arange(len(choices))], near


def _among_positives(points: Floats, terms: Floats, training: Flags, units: Ints) -> Floats:
    """Return each fold's density of these rows at themselves, from the other folds' sums."""
    sums = [
        np.ones(len(own), np.float32) @ _kernel(points, terms, own, units)
        for own in map(np.flatnonzero, ~training)
    ]
    return (1 - np.eye(len(sums), dtype=np.float32)) @ np.array(sums)


def _blended(blend: Mapping[str, float], parts: Mapping[str, Floats]) -> Floats:
    return reduce(np.add, (weight * parts[name] for name, weight in blend.items()))


def _kernel(points: Floats, terms: Floats, rows: Ints, units: Ints) -> Floats:
    """Return the nearness of these rows to all, but for a row's own unit."""
    kernel, own = nearness(points[rows], terms), units[rows]
    kernel[np.arange(len(rows)), rows] = 0
    shared = np.flatnonzero(np.bincount(units)[own] > 1)
    kernel[shared] *= own[shared, None] != units
    return kernel
