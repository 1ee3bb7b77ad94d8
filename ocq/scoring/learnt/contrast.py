"""Scoring every row of both tables by the contrast of its own fold, in time linear in the rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from ocq.blocks import evenly_spaced
from ocq.rows import Schema, expand
from ocq.scoring.folds import by_own_fold, training_rows
from ocq.scoring.learnt import constants
from ocq.scoring.learnt.learners import kernel_features
from ocq.scoring.learnt.space import learn_space
from ocq.scoring.learnt.training import Contrast, learn_contrast
from ocq.scoring.smooth import far_weights, fit_smooth
from ocq.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Pool:
    """The labelled rows and then the sample's, without a copy of either."""

    schema: Schema
    labelled: Floats
    sample: Floats

    def cells(self, rows: Ints) -> Floats:
        m = len(self.labelled)
        cells, known = self.sample[np.maximum(rows - m, 0)], np.flatnonzero(rows < m)
        cells[known] = self.labelled.take(rows[known], axis=0)
        return cells

    def matrix(self, rows: Ints) -> Floats:
        return expand(self.schema, self.cells(rows))


def contrast_scores(
    pool: Pool, ranks: Ints, draws: Iterator[Ints], units: Ints
) -> tuple[Floats, Ints]:
    """Return each pooled row's learnt and smooth score, side by side, and its first fold.

    `ranks` orders the rows by the user's scorer, and `draws` deals them into folds again and again.
    """
    order, m = ranks.argsort(), len(pool.labelled)
    labelled = evenly_spaced(order[order < m], constants.MOST_LABELLED)
    teachers = np.append(labelled, evenly_spaced(order[order >= m], constants.MOST_SAMPLE))
    # The axes come from both tables at the same rate, so that they favour neither.
    pooled = evenly_spaced(order, constants.MOST_LABELLED + constants.MOST_SAMPLE)
    everyone = len(teachers) == len(order)
    space, tamed = learn_space(pool.matrix(teachers if everyone else pooled))
    tamed = tamed if everyone else space.taming(pool.matrix(teachers))
    scorer, points, m = ranks.astype(np.float32), space.points(tamed), len(labelled)
    landmarks, basis, features = kernel_features(points, points[:, -1].argsort(kind="stable"))

    def learn(folds: Ints) -> tuple[Contrast, Floats]:
        contrast, *by_fold = learn_contrast(
            scorer[teachers],
            tamed,
            points,
            features,
            m,
            training_rows(folds[teachers], folds.max() + 1),
            units[teachers],
        )
        return contrast, np.array(by_fold)[:, folds[teachers], np.arange(len(teachers))]

    dealt = [folds := next(draws)]
    contrast, held_out = learn(folds)
    if everyone and _in_doubt(held_out[0, :m], held_out[0, m:]):
        dealt += islice(draws, constants.SMOOTH_DRAWS - 1)
    learnt, density = np.mean([held_out, *(learn(one)[1] for one in dealt[1 : constants.DRAWS])], 0)
    far, fitted, scores = far_weights(learnt, density, m), [], np.full((len(order), 2), np.nan)
    for one in dealt:
        smooth = fit_smooth(features, far, m, training_rows(one[teachers], one.max() + 1))
        fitted.append(np.vecdot(features, smooth[one[teachers]]))
    scores[teachers] = np.column_stack([learnt, np.mean(fitted, axis=0)])

    def score_block(fold: int, rows: Ints) -> Floats:
        tamed = space.taming(pool.matrix(rows))
        kernel = np.exp((points := space.points(tamed)) @ landmarks)
        own = contrast.score(scorer[rows], tamed, points, kernel, fold)
        return np.column_stack([own, kernel @ smooth[fold]])

    if not everyone:
        # Coefficients on the kernel itself spare each row a product with the basis.
        contrast = replace(
            contrast, fits=replace(contrast.fits, ridge=contrast.fits.ridge @ basis.T)
        )
        smooth, others = smooth @ basis.T, np.flatnonzero(np.isnan(scores[:, 0]))
        scores[others] = by_own_fold(score_block, others, folds, len(tamed), len(teachers))
    return scores, folds


def _in_doubt(labelled: Floats, sample: Floats) -> bool:
    """Whether the sample crowds the low end of the labelled scores."""
    cuts = np.sort(labelled)[(np.array(constants.LOW_END) * len(labelled)).astype(int)]
    inside, above = (sample >= cuts[:, None]).mean(axis=1) / (1 - np.array(constants.LOW_END))
    return bool(inside - above > constants.CROWDING)
