"""Choosing the rows that teach, and scoring all rows of both tables, in time linear in the rows."""

from dataclasses import dataclass

import numpy as np

from ocq.blocks import evenly_spaced, in_blocks
from ocq.rows import Schema, expand
from ocq.scoring.learnt import constants
from ocq.scoring.learnt.contrast import best_blend, blended, learn_contrast
from ocq.scoring.learnt.features import learn_layout
from ocq.scoring.learnt.space import learn_space
from ocq.scoring.smooth import fit_smooth
from ocq.types import Floats, Ints

_BLOCK_ROWS = 4096  # with fewer, threads wait for one another between numpy's many short steps


@dataclass(frozen=True, eq=False)
class Pool:
    """The labelled rows and then the sample's, without a copy of either."""

    schema: Schema
    labelled: Floats
    sample: Floats

    def matrix(self, rows: Ints) -> Floats:
        m = len(self.labelled)
        cells, known = self.sample[np.maximum(rows - m, 0)], np.flatnonzero(rows < m)
        cells[known] = self.labelled.take(rows[known], axis=0)
        return expand(self.schema, cells)


def choose_teachers(ranks: Ints, m: int) -> tuple[Ints, Ints]:
    """Return the rows that teach, and those that give the axes, both spread over the `ranks`."""
    order = ranks.argsort()
    labelled = evenly_spaced(order[order < m], constants.MOST_LABELLED)
    teachers = np.append(labelled, evenly_spaced(order[order >= m], constants.MOST_SAMPLE))
    # The axes come from both tables at the same rate, so that they favour neither.
    axes = evenly_spaced(order, constants.MOST_LABELLED + constants.MOST_SAMPLE)
    return teachers, teachers if len(teachers) == len(order) else axes


def contrast_scores(
    pool: Pool, scorer: Floats | Ints, units: Ints, teachers: Ints, axes: Ints
) -> Floats:
    """Return each pooled row's learnt and smooth score, side by side, without its unit's help.

    The labelled `teachers` come first, and the rows of `axes` give the coordinates.
    """
    m, (space, tamed) = int((teachers < len(pool.labelled)).sum()), learn_space(pool.matrix(axes))
    tamed = tamed if axes is teachers else space.taming(pool.matrix(teachers))
    points = space.points(tamed)
    layout = learn_layout(points, scorer[teachers])
    rows = layout.locate(tamed, points, scorer[teachers])
    features, numbers = rows.features @ layout.basis, np.full(units.max() + 1, -1, np.int16)
    taught = np.bincount(units[teachers]).nonzero()[0]
    numbers[taught] = np.arange(len(taught))
    units, own = numbers[units], numbers[units[teachers]]

    # The scorer's steps would leak here: held-out scores follow the rows less smoothly than others.
    safe = np.s_[:, : -len(constants.STEPS)]
    contrast = learn_contrast(rows, features[safe], m, own)
    parts = contrast.parts(rows, contrast.ridge.held_out(own), own)
    blend = best_blend(parts, m, own, space.dimensions)
    learnt, scores = blended(blend, parts), np.empty((len(units), 2))
    smooth = fit_smooth(features, learnt, parts["density"], m, own)
    scores[teachers] = np.column_stack([learnt, smooth.held_out(own)])

    def score_block(block: Ints) -> Floats:
        tamed, own = space.taming(pool.matrix(block)), units[block]
        rows = layout.locate(tamed, space.points(tamed), scorer[block])
        # Rows of one unit share its fit, which then need not be repeated.
        own = own if np.ptp(own) else own[:1]
        fitted = contrast.ridge.at(rows.features, layout.basis[safe], own)
        lenient = smooth.at(rows.features, layout.basis, own)
        return np.column_stack([blended(blend, contrast.parts(rows, fitted, own)), lenient])

    others = np.delete(np.arange(len(units)), teachers)
    if len(others):
        scores[others] = in_blocks(
            score_block, others, len(layout.basis), least=_BLOCK_ROWS, cost=len(teachers)
        )
    return scores
