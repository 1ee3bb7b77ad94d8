"""The default method's scores for the labelled positives and a sample, taken together."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ocq.methods.limits import Design
from ocq.rows import expand
from ocq.scoring.scoring import contrast_scores
from ocq.types import Floats, Ints
from ocq.verbs.folds import assign_folds, group_effect
from ocq.verbs.reference import Reference
from ocq.verbs.samples import Sample, Scored
from ocq.verbs.twins import distinct_rows

_COMMON_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class Pooled:
    """Scores that treat a labelled positive and a positive in the sample alike."""

    positives: Floats
    sample: Floats
    design: Design


def pooled_scores(reference: Reference, sample: Sample, scored: Scored) -> Pooled:
    m = len(reference.scores)
    if reference.groups is not None and sample.units is None:
        # Each new animal is a cluster with no labelled row in it, and would be learnt as negative.
        return Pooled(reference.scores, scored.scores, reference.design)

    base = np.concatenate([reference.scores, scored.scores])
    values = _distinct_values(reference, scored, base)
    common = np.bincount(values)[values] > max(1, _COMMON_SHARE * len(base))
    if reference.groups is None or sample.units is None:
        # A common value must reach every fold's training rows, so its copies stay apart.
        units = np.where(common, len(base) + np.arange(len(base)), values)
        repeats, units = units, units[_lenders(reference, scored)]
    else:
        repeats = units = np.concatenate([reference.groups, sample.units])
    units = np.unique(units, return_inverse=True)[1]
    folds = assign_folds(units, np.random.default_rng(reference.seed))

    def read_rows(rows: Ints) -> Floats:
        cells = np.empty((len(rows), reference.cells.shape[1]))
        cells[rows < m] = reference.cells[rows[rows < m]]
        cells[rows >= m] = scored.cells[rows[rows >= m] - m]
        return expand(reference.schema, cells)

    scores = contrast_scores(read_rows, base, m, folds, units, repeats)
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
    if reference.groups is None:
        effects = (
            _unshared_copies(values[:m], values[m:]),
            _unshared_copies(values[m:][typical], values[:m]),
        )
    else:
        effect = group_effect(scores[:m], units[:m])
        effects = effect, max(effect, group_effect(scores[m:][typical], units[m:][typical]))
    shared = sample.keys is not None and len(sample.keys) > 1
    return Pooled(scores[:m], scores[m:], Design(*effects, learnt=True, shared=shared))


def _distinct_values(reference: Reference, scored: Scored, base: Floats) -> Ints:
    """Number the distinct pooled rows by their score, which no order or unit of columns alters."""
    twins = reference.twins
    in_sample = distinct_rows(scored.cells, twins.projection(scored.cells, gaps=False))
    in_sample += len(twins.first)
    in_sample[scored.twin_rows] = scored.twin_places
    values = np.concatenate([twins.places, in_sample])
    present = np.flatnonzero(np.bincount(values))
    score_of = np.empty(present[-1] + 1)
    score_of[values] = base
    numbers = np.empty(len(score_of), int)
    numbers[present[score_of[present].argsort(kind="stable")]] = np.arange(len(present))
    return numbers[values]


def _lenders(reference: Reference, scored: Scored) -> Ints:
    """Return the pooled row that filled each row's empty cells, or the row itself."""
    m = len(reference.lenders)
    lenders: Ints = m + np.arange(len(scored.scores))
    if scored.lenders is not None:
        lenders = m + scored.lenders
        originals = reference.twins.first[scored.twin_places]
        holed = reference.lenders[originals] != originals
        lenders[scored.twin_rows[holed]] = reference.lenders[originals[holed]]
    return np.concatenate([reference.lenders, lenders])


def _unshared_copies(own: Ints, other: Ints) -> float:
    """Return the mean number of copies of a row. Ties that cross the tables are honest ones."""
    if not len(own):
        return 1.0
    copies = np.bincount(own, minlength=other.max() + 1)
    copies[other] = 1
    return float(copies[own].mean())
