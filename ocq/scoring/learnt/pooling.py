"""The default method's scores for the labelled positives and a sample, taken together."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ocq.results import counted
from ocq.rows.record import NO_UNIT, Rows
from ocq.scoring.covariates.strata import in_strata
from ocq.scoring.folds import assign_folds
from ocq.scoring.learnt.contrast import Pool, contrast_scores
from ocq.scoring.own_scores import with_own_scores
from ocq.scoring.reference import Reference
from ocq.scoring.scores import Scores, unit_effect
from ocq.scoring.steady import with_steady_scores
from ocq.types import Floats, Ints

_COMMON_SHARE = 0.05


def learnt_scores(reference: Reference, rows: Rows, *, drift: bool = False) -> Scores:
    """Score the rows of both tables by a contrast between them, learnt from the other folds.

    With `drift`, the scores that can reveal drift come too, as checks.
    """
    learn = partial(in_strata, _checked if drift else _contrasted)
    scores = with_own_scores(learn, reference, rows)
    drawn = f"The score was learnt from {counted(len(rows), 'row')} drawn at random."
    is_draw = scores.learnt and len(rows) < rows.sizes.sum()
    return replace(scores, notes=(drawn,)) if is_draw else scores


def _checked(reference: Reference, rows: Rows, fixed: Scores) -> Scores:
    return with_steady_scores(reference, rows, fixed, _contrasted(reference, rows, fixed))


def _contrasted(reference: Reference, rows: Rows, fixed: Scores) -> Scores:
    labelled = reference.rows
    m = len(labelled)
    has_units = bool((labelled.units != NO_UNIT).any())
    if has_units and (rows.units == NO_UNIT).all():
        # Each new animal is a cluster with no labelled row in it, and would be learnt as negative.
        return fixed

    base = np.concatenate([fixed.labelled, fixed.sample])
    values = _distinct_values(np.concatenate([labelled.hashes, rows.hashes]), base)
    common = np.bincount(values)[values] > max(1, _COMMON_SHARE * len(base))
    if has_units:
        repeats = units = np.concatenate([labelled.units, rows.units])
    else:
        # A common value must reach every fold's training rows, so its copies stay apart.
        repeats = np.where(common, len(base) + np.arange(len(base)), values)
        units = repeats[_donors(reference, rows)]
    units = np.unique(units, return_inverse=True)[1]
    folds = assign_folds(units, np.random.default_rng(reference.seed))

    pool = Pool(reference.schema, labelled.cells, rows.cells, base, folds, units, repeats)
    scores = contrast_scores(pool)
    if values.max() + 1 < len(values):
        # Rounding must not rank copies of one row.
        pairs = values * (folds.max() + 1) + folds
        _, first, places = np.unique(pairs, return_index=True, return_inverse=True)
        scores = scores[first[places]]
    if common[:m].mean() > 0.25:
        # A common value scores lowest in the folds that hold most of its labelled copies, which
        # would break its ties against the positives. Ranks within the fold do not.
        by_fold = pd.Series(scores).groupby(folds)
        scores = ((by_fold.rank() - 0.5) / by_fold.transform("size")).to_numpy()

    typical = scores[m:] >= np.quantile(scores[:m], 0.1)
    if has_units:
        effect = unit_effect(scores[:m], units[:m])
        effects = effect, max(effect, unit_effect(scores[m:][typical], units[m:][typical]))
    else:
        effects = (
            _unshared_copies(values[:m], values[m:]),
            _unshared_copies(values[m:][typical], values[:m]),
        )
    return Scores(scores[:m], scores[m:], *effects, learnt=True, folds=folds)


def _distinct_values(hashes: Ints, base: Floats) -> Ints:
    """Number the distinct pooled rows by their score, which no order or unit of columns alters."""
    _, first, values = np.unique(hashes, return_index=True, return_inverse=True)
    return base[first].argsort(kind="stable").argsort()[values]


def _donors(reference: Reference, rows: Rows) -> Ints:
    """Return the pooled row that filled each row's empty cells, or the row itself."""
    labelled = reference.rows
    donors = len(labelled) + rows.donors
    duplicates, places = reference.distinct.find(rows.hashes)
    donors[duplicates] = np.where(
        rows.gaps[duplicates] > 0,
        labelled.donors[reference.distinct.first[places]],
        donors[duplicates],
    )
    return np.concatenate([labelled.donors, donors])


def _unshared_copies(own: Ints, other: Ints) -> float:
    """Return the mean number of copies of a row. Ties that cross the tables are honest ones."""
    if not len(own):
        return 1.0
    copies = np.bincount(own, minlength=other.max() + 1)
    copies[other] = 1
    return float(copies[own].mean())
