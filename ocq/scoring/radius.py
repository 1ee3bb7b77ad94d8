"""Each row's distance from the labelled rows' centre, which bounds what any drift can do.

The radius is the root mean square of a row's columns, in the positives' standard deviations. A row
that moves by d in those units changes its radius by d at most.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from ocq.blocks import evenly_spaced, in_blocks
from ocq.rows import expand
from ocq.rows.record import Rows
from ocq.scoring.folds import training_rows
from ocq.scoring.reference import Reference
from ocq.scoring.scores import Scores
from ocq.types import Floats

# A column that hardly varies among the positives takes this much of the sample's variance. A
# greater scale only shortens a move, so the bound still holds.
_BORROWED = 0.01
_MOST_FOR_SCALE = 2_000


def radius_scores(reference: Reference, rows: Rows, like: Scores) -> Scores:
    """Return minus the radii, with the design effects of `like`."""
    schema, folds = reference.schema, reference.folds
    known = expand(schema, reference.rows.cells)
    centre = known.mean(axis=0)
    known = known - centre
    seen = expand(schema, evenly_spaced(rows.cells, _MOST_FOR_SCALE)) - centre
    floor = _BORROWED * (seen**2).mean(axis=0) + (1e-9 * centre) ** 2 + 1e-300
    # Each labelled row is measured from the other folds, as a new one is from all.
    training = training_rows(folds, folds.max() + 1).astype(float)
    training /= training.sum(axis=1, keepdims=True)
    means = training @ known
    variances = np.maximum(training @ known**2 - means**2, floor)
    gaps = known - means.take(folds, axis=0)
    labelled = np.sqrt(np.vecdot(gaps * gaps, (1 / variances).take(folds, axis=0)) / len(centre))
    scale = 1 / np.maximum((known**2).mean(axis=0), floor) / len(centre)

    def radii(cells: Floats) -> Floats:
        return np.sqrt((expand(schema, cells) - centre) ** 2 @ scale)

    sample = in_blocks(radii, rows.cells, 2 * len(centre))
    return replace(like, labelled=-labelled, sample=-sample, smooth=None, reach=None)


def moved_closer(radii: Scores, drift: float) -> Scores:
    """Return the scores that the sample's rows would have, if they undid a drift of this size."""
    return replace(radii, sample=radii.sample + drift * scale_margin(radii))


def scale_margin(radii: Scores) -> float:
    """Return the factor by which the true deviations may exceed the labelled rows', at 97.5%."""
    return 1 + float(np.sqrt(2 * radii.labelled_effect / len(radii.labelled)))


def distance_between_units(reference: Reference) -> float:
    """Return the typical distance from one named unit's centre to another's, or NaN for none."""
    units, names = pd.factorize(reference.rows.units)
    if len(names) < 2:
        return np.nan
    known = expand(reference.schema, reference.rows.cells)
    spread = known.std(axis=0)
    centres = pd.DataFrame(known / np.where(spread, spread, np.inf)).groupby(units).mean()
    # The mean squared distance between two centres is twice their variance.
    return float(np.sqrt(2 * centres.var().mean()))
