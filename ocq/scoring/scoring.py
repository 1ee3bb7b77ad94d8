"""Scoring every row of both tables by the contrast of its own fold, in time linear in the rows."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ocq.blocks import evenly_spaced, in_blocks
from ocq.methods.limits import copy_effect
from ocq.scoring.space import learn_space, normal_scale
from ocq.scoring.training import learn_contrast
from ocq.types import Floats, Ints

_MOST_LABELLED_ANCHORS = 1_200
_MOST_SAMPLE_ANCHORS = 1_200
_MOST_POOLED = 2_400
_BELOW_ALL = 100.0


def contrast_scores(
    read_rows: Callable[[Ints], Floats],
    base: Floats,
    m: int,
    folds: Ints,
    units: Ints,
    repeats: Ints,
) -> Floats:
    """Return a score for each pooled row, of which the first `m` are the labelled positives.

    `read_rows` gives the rows at some positions, and `base` holds the user's scorer's scores.
    Rows with one number in `units` share a fold; those with one in `repeats` are not independent.
    """
    order = base.argsort(kind="stable")
    anchors = np.concatenate(
        [
            evenly_spaced(order[order < m], _MOST_LABELLED_ANCHORS),
            evenly_spaced(order[order >= m], _MOST_SAMPLE_ANCHORS),
        ]
    )
    labelled = anchors < m
    anchor_rows = read_rows(anchors)
    everything = len(anchors) == len(base)
    pooled = anchor_rows if everything else read_rows(evenly_spaced(order, _MOST_POOLED))
    space, points = learn_space(pooled, anchor_rows, labelled, copy_effect(repeats[anchors]))

    normal_base = normal_scale(base[None, anchors])(base[None])[0]
    fold_count = int(folds.max()) + 1
    contrast, at_anchors = learn_contrast(
        points, normal_base[anchors], labelled, folds[anchors], units[anchors], fold_count
    )
    scores = np.empty(len(base))
    scores[anchors] = at_anchors

    def score_block(fold: int, rows: Ints) -> Floats:
        return contrast.score(space(read_rows(rows)), normal_base[rows], fold)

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
