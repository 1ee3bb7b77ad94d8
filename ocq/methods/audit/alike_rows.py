"""Sets of a sample's rows that are alike in their features and in a score, by Ward's method."""

import numpy as np
import pandas as pd

from ocq.blocks import evenly_spaced, in_blocks
from ocq.rows import Schema, expand
from ocq.scoring.learnt.kernels import distance_terms, lifted
from ocq.scoring.learnt.space import learn_space
from ocq.types import Floats, Ints

_MOST_LINKED = 1_500  # rows, since Ward's method costs their square
_ROWS_PER_SET = 10  # of those: few enough to be of one kind, and enough to average out noise
# Sets smaller than a slice would be shuffled together. These hold two or three of 40 slices.
_COARSE = 16


def alike_rows(schema: Schema, cells: Floats, score: Floats, weight: float) -> tuple[Ints, Ints]:
    """Number the rows' fine sets, and the coarse ones that those make up.

    The score counts `weight` times as much as all the features together.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    linked = evenly_spaced(score.argsort(kind="stable"), _MOST_LINKED)
    count = len(linked) // _ROWS_PER_SET
    if count < 2:
        return (np.zeros(len(cells), int),) * 2
    space, tamed = learn_space(expand(schema, cells[linked]))
    spread = np.sqrt(space.points(tamed)[:, -1].mean())
    stretched = (score - score.mean()) * (weight * spread / (score.std() or 1))

    def placed(rows: Ints) -> Floats:
        points = space.points(space.taming(expand(schema, cells[rows])))
        return np.column_stack([points[:, :-2], stretched[rows].astype(np.float32)])

    points = placed(linked)
    tree = linkage(points, "ward")
    fine, coarse = (fcluster(tree, most, "maxclust") for most in (count, min(count, _COARSE)))
    centres = pd.DataFrame(points).groupby(fine).mean().to_numpy()
    terms = distance_terms(lifted(centres))

    def nearest(rows: Ints) -> Ints:
        return (lifted(placed(rows)) @ terms).argmin(axis=1)

    found = in_blocks(nearest, np.arange(len(cells)), len(tamed), cost=len(tamed) + count)
    return found, coarse[np.unique(fine, return_index=True)[1]][found]
