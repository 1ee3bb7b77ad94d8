"""Scoring every row of both tables by the contrast of its own fold, in time linear in the rows."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ocq.blocks import evenly_spaced, in_blocks
from ocq.rows import Schema, expand
from ocq.scoring.learnt.space import learn_space, normal_scale
from ocq.scoring.learnt.training import learn_contrast
from ocq.scoring.scores import copy_effect
from ocq.types import Floats, Ints

_MOST_LABELLED_ANCHORS = 1_200
_MOST_SAMPLE_ANCHORS = 1_200
_MOST_POOLED = 2_400
_BELOW_ALL = 100.0


@dataclass(frozen=True, eq=False)
class Pool:
    """The labelled rows and then the sample's, without a copy of either."""

    schema: Schema
    labelled: Floats
    sample: Floats
    base: Floats  # the scores of the user's scorer
    folds: Ints
    units: Ints  # rows with one number share a fold
    repeats: Ints  # rows with one number are not independent

    def matrix(self, rows: Ints) -> Floats:
        m = len(self.labelled)
        cells = np.empty((len(rows), self.labelled.shape[1]))
        cells[rows < m] = self.labelled[rows[rows < m]]
        cells[rows >= m] = self.sample[rows[rows >= m] - m]
        return expand(self.schema, cells)


def contrast_scores(pool: Pool) -> Floats:
    """Return a score for each pooled row."""
    base, m, folds, units, repeats = (
        pool.base,
        len(pool.labelled),
        pool.folds,
        pool.units,
        pool.repeats,
    )
    order = base.argsort(kind="stable")
    anchors = np.concatenate(
        [
            evenly_spaced(order[order < m], _MOST_LABELLED_ANCHORS),
            evenly_spaced(order[order >= m], _MOST_SAMPLE_ANCHORS),
        ]
    )
    labelled = anchors < m
    anchor_rows = pool.matrix(anchors)
    everything = len(anchors) == len(base)
    pooled = anchor_rows if everything else pool.matrix(evenly_spaced(order, _MOST_POOLED))
    space, points = learn_space(pooled, anchor_rows, labelled, copy_effect(repeats[anchors]))

    normal_base = normal_scale(base[None, anchors])(base[None])[0]
    fold_count = int(folds.max()) + 1
    contrast, at_anchors = learn_contrast(
        points, normal_base[anchors], labelled, folds[anchors], units[anchors], fold_count
    )
    scores = np.empty(len(base))
    scores[anchors] = at_anchors

    def score_block(fold: int, rows: Ints) -> Floats:
        return contrast.score(space(pool.matrix(rows)), normal_base[rows], fold)

    waiting = np.ones(len(base), bool)
    waiting[anchors] = False
    for fold in range(fold_count):
        own = folds == fold
        rows = np.flatnonzero(own & waiting)
        if len(rows):
            scores[rows] = in_blocks(partial(score_block, fold), rows, pooled.shape[1] * 4)
        scores[own & _far_out(base, base[:m][~own[:m]])] -= _BELOW_ALL
    return scores


def _far_out(base: Floats, known: Floats) -> Floats:
    """Flag rows twice as far out as any known positive. Ranks alone would hide how far."""
    if not len(known):
        return np.zeros(len(base), bool)
    return base < 2 * known.min() - np.median(known)
