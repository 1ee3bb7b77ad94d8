"""A score that is learnt once, from a baseline, and then judges any later rows alike."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import ndtr

from ocq.blocks import evenly_spaced, in_blocks
from ocq.rows.record import Rows
from ocq.scoring.learnt import constants
from ocq.scoring.learnt.kernels import distance_terms, lifted
from ocq.scoring.learnt.teaching import Pool, contrast_scores
from ocq.scoring.reference import Reference, completed, fixed_scores
from ocq.scoring.scores import Scores, are_typical
from ocq.types import Flags, Floats, Ints

# A row ranks at most this many normal deviates above where the reference's scorer puts it. A cut
# that loses 5% of the positives then loses 1% on that scorer's word.
_LEEWAY = 0.7
_DEVIATES = np.linspace(-2, 2, 17)
_MOST_LANDMARKS = 300  # enough to show where the baseline has rows, and where it has none


def frozen_scores(reference: Reference, rows: Rows, baseline: Ints, teaches: Flags) -> Scores:
    """Score the rows by the default's contrast of the labelled rows with some `baseline` rows.

    The groups take turns at the folds. So no group is scored by a model that saw any of its rows,
    and those that taught are treated just as the later ones are.
    """
    fixed, count = fixed_scores(reference, rows), reference.folds.max() + 1
    known = evenly_spaced(fixed.labelled.argsort(kind="stable"), constants.MOST_LABELLED)
    teaching = evenly_spaced(baseline[teaches], constants.MOST_SAMPLE)
    pool, m = Pool(reference.schema, reference.rows.cells, rows.cells), len(reference.rows)
    base, teachers = np.append(fixed.labelled, fixed.sample), np.append(known, m + teaching)
    folds = np.append(reference.folds, rows.groups % count)
    labelled, sample = np.split(contrast_scores(pool, base, folds, teachers, teachers)[:, 0], [m])
    # The contrast knows only the baseline's negatives, so the reference's scorer sets a ceiling.
    likely = baseline[are_typical(labelled, sample[baseline])]
    knots = np.quantile(np.append(fixed.labelled, fixed.sample[likely]), ndtr(_DEVIATES - _LEEWAY))
    heights = np.quantile(labelled, ndtr(_DEVIATES))
    ceiling = partial(np.interp, xp=knots, fp=heights, left=labelled.min() - 1)
    return Scores(
        np.minimum(labelled, ceiling(fixed.labelled)), np.minimum(sample, ceiling(fixed.sample))
    )


def strangeness(matrix: Floats, groups: Ints, baseline: Ints) -> Floats:
    """Return each row's squared distance from the nearest `baseline` row of another group."""
    landmarks = evenly_spaced(baseline, _MOST_LANDMARKS)
    centre, spread = matrix[landmarks].mean(axis=0), matrix[landmarks].std(axis=0)
    scale = np.where(np.ptp(matrix[landmarks], axis=0) > 0, spread, 1)
    terms = distance_terms(lifted((matrix[landmarks] - centre) / scale))

    def nearest(block: Ints) -> Floats:
        squared = lifted((matrix[block] - centre) / scale) @ terms
        return squared.min(axis=1, where=groups[block, None] != groups[landmarks], initial=1e300)

    return in_blocks(nearest, np.arange(len(matrix)), len(landmarks))


def completed_by_group(reference: Reference, rows: Rows, baseline: Ints) -> Rows:
    """Fill each group's empty cells from the labelled rows, the `baseline` rows and its own."""
    holed = rows.total(rows.n_empty) + len(reference.schema.patchy) > 0
    if not holed.any():
        return rows
    cells, context = rows.cells.copy(), evenly_spaced(baseline, constants.MOST_SAMPLE)
    members = np.split(rows.groups.argsort(kind="stable"), rows.sizes.cumsum()[:-1])
    for group in np.flatnonzero(holed):
        chosen = np.union1d(context, members[group])
        part = replace(rows.take(chosen), groups=np.zeros(len(chosen), int)).of_group(0)
        filled = completed(reference, replace(part, sizes=np.array([len(chosen)])))
        cells[members[group]] = filled.cells[chosen.searchsorted(members[group])]
    return replace(rows, cells=cells)
