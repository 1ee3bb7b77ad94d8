"""Two scores that hardly notice drift, because they are trained against clear negatives only.

The learnt score finds every difference between the tables, the positives' own included. These two
contrast the labelled positives with the sample rows that both the learnt and the fixed score place
far out. "near" compares the nearest rows of each kind, and ranks negatives about as well as the
learnt score does. "broad" compares two normal laws, and keeps even much changed positives.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ocq.blocks import evenly_spaced, in_blocks
from ocq.rows import expand
from ocq.rows.record import Rows
from ocq.scoring.learnt.kernels import lifted, nearness, neighbour_terms, neighbourhood
from ocq.scoring.learnt.space import whitened_axes
from ocq.scoring.reference import Reference
from ocq.scoring.scores import Scores
from ocq.types import Flags, Floats, Ints

# A clear negative scores below all but these shares of the labelled positives.
_CLEAR_ON_LEARNT = 0.005
_CLEAR_ON_FIXED = 0.25

_MOST_FOR_AXES = 600
_MOST_FOR_LAWS = 1_000
_MOST_NEIGHBOURS = 256  # of each kind
_REACH = 8  # the kernel's scale is the distance to this neighbour
_FARTHEST = 5  # standard deviations, so that a wild cell does not set the axes
# With few clear negatives, their law is this much wider than the rows', around the positives.
_VAGUE = 3.0
_BACKGROUND = 1e-11  # with none near, the positives' density alone ranks the rows


@dataclass(frozen=True, eq=False)
class _Axes:
    """Maps rows to coordinates around the positives' mean. No column's values are ranked."""

    centre: Floats
    inverse_spread: Floats
    directions: Floats

    def standard(self, rows: Floats) -> Floats:
        return ((rows - self.centre) * self.inverse_spread).clip(-_FARTHEST, _FARTHEST)

    def __call__(self, rows: Floats) -> Floats:
        return (self.standard(rows) @ self.directions).astype(np.float32)


@dataclass(frozen=True, eq=False)
class _Kind:
    """The training rows of the positives, or of the clear negatives."""

    points: Floats
    folds: Ints

    def thinned(self, most: int) -> "_Kind":
        return _Kind(evenly_spaced(self.points, most), evenly_spaced(self.folds, most))


def with_steady_scores(reference: Reference, rows: Rows, fixed: Scores, learnt: Scores) -> Scores:
    """Return the learnt scores, with themselves, the fixed and the steady ones as checks."""
    if not learnt.learnt:
        return learnt
    folds, m = learnt.folds, len(learnt.labelled)

    def read(places: Ints) -> Floats:
        cells = np.empty((len(places), rows.cells.shape[1]))
        cells[places < m] = reference.rows.cells[places[places < m]]
        cells[places >= m] = rows.cells[places[places >= m] - m]
        return expand(reference.schema, cells)

    # Picking rows by their fixed score makes the order of the tables irrelevant.
    order = np.concatenate([fixed.labelled, fixed.sample]).argsort(kind="stable")
    clear = _below(learnt, _CLEAR_ON_LEARNT) & _below(fixed, _CLEAR_ON_FIXED)
    known, others = (
        evenly_spaced(order[chosen], _MOST_FOR_LAWS)
        for chosen in (order < m, np.concatenate([np.zeros(m, bool), clear])[order])
    )
    known_rows, pooled_rows = read(known), read(evenly_spaced(order, _MOST_FOR_AXES))
    axes = _learn_axes(known_rows, pooled_rows)
    kinds = _Kind(axes(known_rows), folds[known]), _Kind(axes(read(others)), folds[others])
    pooled, every_fold = axes(pooled_rows), np.arange(folds.max() + 1)
    terms, marks = _neighbours(kinds, pooled, every_fold)
    forms = _quadratic_forms(kinds, pooled, every_fold)

    def score_block(fold: int, places: Ints) -> Floats:
        points = axes(read(places))
        extended = _with_ones(points)
        broad = np.einsum("ij,ij->i", extended @ forms[fold], extended)
        return np.column_stack([nearness(lifted(points), terms) @ marks[fold], broad])

    parts = np.empty((len(folds), 3), np.float32)
    for fold in every_fold:
        own = np.flatnonzero(folds == fold)
        parts[own] = in_blocks(partial(score_block, fold), own, terms.shape[1])
    positive, negative = parts[:, :2].T + np.float32(1e-36)
    near = np.log(positive) - np.log(negative + _BACKGROUND * np.median(positive[:m]))

    checks = {
        name: replace(learnt, labelled=scores[:m], sample=scores[m:])
        for name, scores in {"near": near, "broad": parts[:, 2].copy()}.items()
    }
    return replace(learnt, checks=checks | {"learnt": learnt, "fixed": fixed})


def _below(scores: Scores, share: float) -> Flags:
    return scores.sample < np.sort(scores.labelled)[int(share * len(scores.labelled))]


def _learn_axes(known: Floats, pooled: Floats) -> _Axes:
    """Return the principal axes of rows drawn from both tables at one rate, whitened halfway."""
    spread = np.sqrt((known.var(axis=0) + pooled.var(axis=0)) / 2)
    inverse = 1 / np.where(np.ptp(pooled, axis=0) > 0, spread, np.inf)
    axes = _Axes(known.mean(axis=0), inverse, np.empty(0))
    standard = axes.standard(pooled)
    return replace(axes, directions=whitened_axes((standard - standard.mean(axis=0)).T))


def _neighbours(kinds: tuple[_Kind, _Kind], pooled: Floats, folds: Ints) -> tuple[Floats, Floats]:
    """Return the terms for `nearness` and, for each fold, which other rows are of each kind."""
    unit = neighbourhood(lifted(evenly_spaced(pooled, _MOST_NEIGHBOURS)), _REACH)
    positives, negatives = (kind.thinned(_MOST_NEIGHBOURS) for kind in kinds)
    terms = neighbour_terms(lifted(np.vstack([positives.points, negatives.points])), unit)
    of_kind = np.repeat(np.eye(2), [len(positives.folds), len(negatives.folds)], axis=0)
    elsewhere = np.concatenate([positives.folds, negatives.folds]) != folds[:, None]
    return terms, (elsewhere[..., None] * of_kind).astype(np.float32)


def _quadratic_forms(kinds: tuple[_Kind, _Kind], pooled: Floats, folds: Ints) -> Floats:
    """Return each fold's form for the squared distance from the negatives, less the positives'.

    With a 1 appended to each row, the inverse of the rows' mean cross-product is the form for 1
    plus the squared Mahalanobis distance. A fold trains on the total less its own part.
    """
    width, variance = pooled.shape[1], pooled.var(axis=0).mean() + 1e-6
    inverses = []
    for kind, wider in zip(kinds, (1, _VAGUE), strict=True):
        training = _with_ones(kind.points).astype(float)
        parts = np.array([(part := training[kind.folds == fold]).T @ part for fold in folds])
        prior = width / 2 * np.diag(np.append(np.full(width, wider * variance), 1))
        products = parts.sum(axis=0) - parts + prior
        inverses.append(np.linalg.inv(products / products[:, -1:, -1:]))
    return (inverses[1] - inverses[0]).astype(np.float32)


def _with_ones(points: Floats) -> Floats:
    return np.column_stack([points, np.ones(len(points), np.float32)])
