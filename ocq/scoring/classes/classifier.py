"""How likely each row is under each labelled class, from a model that has not seen the row.

A logistic regression on the held-out labelled rows blends the logarithms of several densities of
each class. The sample takes no part in the fit.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import log_softmax, softmax

from ocq.blocks import evenly_spaced, in_blocks
from ocq.results import counted
from ocq.rows import expand
from ocq.rows.reading import rows_of
from ocq.rows.record import NO_UNIT, Rows
from ocq.scoring.classes.densities import KINDS, fit_densities, learn_coordinates
from ocq.scoring.classes.joining import Joined
from ocq.scoring.classes.views import covered_by_all, relevance, views_of
from ocq.scoring.learnt.kernels import lifted, neighbourhood
from ocq.scoring.reference import Reference
from ocq.types import Floats, Ints

_MOST_OF_A_CLASS = 1_000  # more rows cost time with every sample row, and add little
_COMMON = 10  # a value with more labelled duplicates is a tie, which no fold should be left without
_NO_FOLD = -1
_FEWEST_IN_COMMON = 10  # as many as any reference needs


@dataclass(frozen=True, eq=False)
class Likelihoods:
    """A row for each table row and a column for each class. Only ratios within a row matter."""

    labelled: Floats
    classes: Ints  # of the labelled rows
    covariates: Floats  # likewise
    sample: Floats
    # The labelled rows' weights, from sample rows' covariates and each class's claim on them.
    relevance: Callable[[Floats, Floats], Floats]


def class_likelihoods(references: Sequence[Reference], joined: Joined) -> Likelihoods:
    """Judge the labelled rows and the sample's, each by the labelled rows outside its fold."""
    chosen = [
        evenly_spaced(one.scores.argsort(kind="stable"), _MOST_OF_A_CLASS) for one in references
    ]

    def pooled(by_class: list[NDArray]) -> NDArray:
        return np.concatenate([values[rows] for values, rows in zip(by_class, chosen, strict=True)])

    classes = np.repeat(np.arange(len(chosen)), [len(rows) for rows in chosen])
    cells = pooled([rows.cells for rows in joined.labelled])
    known = rows_of(cells, covariates=pooled([rows.covariates for rows in joined.labelled]))
    sample, views = joined.sample, views_of(references, joined.schema)
    folds, sample_folds = _folds(
        pooled([one.folds for one in references]),
        (known.hashes, sample.hashes),
        (pooled([one.rows.units for one in references]), sample.units),
    )
    # Which view each class is judged in.
    own_views = np.arange(len(chosen)) % len(views)
    seen = np.array([view(cells, known.covariates, folds)[0] for view in views])
    matrix = expand(joined.schema, seen[own_views[classes], np.arange(len(cells))])
    coordinates = learn_coordinates(matrix, classes, max(one.effect for one in references))
    points = coordinates(matrix)
    scale = neighbourhood(lifted(points), reach=int(np.sqrt(len(points))))
    models = {
        fold: fit_densities(points[folds != fold], classes[folds != fold], len(chosen), scale)
        for fold in np.union1d(folds, sample_folds)
    }

    def densities(table: Rows, table_folds: Ints, rows: Ints) -> Floats:
        own = table_folds[rows]
        logs = np.empty((len(rows), len(chosen), KINDS))
        for at, view in enumerate(views):
            cells, added = view(table.cells[rows], table.covariates[rows], own)
            places = coordinates(expand(joined.schema, cells))
            judges = np.flatnonzero(own_views == at)
            for fold in np.unique(own):
                logs[np.ix_(own == fold, judges)] = models[fold](places[own == fold], judges)
            logs[:, judges] += added[:, None, None]
        return logs - logs.max(axis=1, keepdims=True)

    # Only rows that every class can judge show how the classes are mistaken for one another.
    shown, by_fold = covered_by_all(references, known.covariates), folds.argsort()
    _refuse_strangers(np.bincount(classes[shown], minlength=len(chosen)), np.bincount(classes))
    order = by_fold[shown[by_fold]]
    held_out = in_blocks(partial(densities, known, folds), order, 256)[order.argsort()]
    classes, covariates = classes[shown], known.covariates[shown]
    blend = _learn_blend(held_out, classes)
    of_sample = in_blocks(
        lambda rows: blend(densities(sample, sample_folds, rows)),
        np.arange(len(sample)),
        256,
        cost=len(cells),
    )
    of_sample[~sample.judged] = 1
    weigh = partial(relevance, references, covariates, classes)
    return Likelihoods(blend(held_out), classes, covariates, of_sample, weigh)


def _refuse_strangers(in_common: Ints, labelled: Ints) -> None:
    if (in_common < np.minimum(labelled // 2, _FEWEST_IN_COMMON)).any():
        raise ValueError(
            "exclusive=True compares the classes under the conditions that all of them cover, and "
            f"one has only {counted(in_common.min(), 'labelled row')} there. Label "
            f"{_FEWEST_IN_COMMON} or more of each there, or leave out exclusive=True."
        )


def _folds(own: Ints, hashes: tuple[Ints, Ints], units: tuple[Ints, Ints]) -> tuple[Ints, Ints]:
    """Return the labelled rows' folds and the sample's, from pairs of arrays in that order.

    Rows of one unit share a fold across all the tables, and so do duplicates that have no unit.
    """
    folds = np.concatenate([own, np.full(len(hashes[1]), _NO_FOLD)])
    rare = pd.Series(hashes[0]).groupby(hashes[0]).transform("size").to_numpy() <= _COMMON
    for names, binding in ((hashes, rare), (units, units[0] != NO_UNIT)):
        distinct, first = np.unique(names[0][binding], return_index=True)
        found = pd.Index(distinct).get_indexer(np.concatenate(names))
        folds[found >= 0] = own[binding][first[found[found >= 0]]]
    return folds[: len(own)], folds[len(own) :]


def _learn_blend(densities: Floats, classes: Ints) -> Callable[[Floats], Floats]:
    """Fit a weight to each kind of density and a constant to each class, all classes equal."""
    from scipy.optimize import minimize

    m, class_count, kinds = densities.shape
    truth = np.eye(class_count)[classes]
    weights = 1 / (class_count * np.bincount(classes)[classes, None])

    def logits(terms: Floats, rows: Floats) -> Floats:
        return rows @ terms[:kinds] + terms[kinds:]

    def loss(terms: Floats) -> tuple[float, Floats]:
        logs = log_softmax(logits(terms, densities), axis=1)
        errors = weights * (np.exp(logs) - truth)
        slope = np.append(np.tensordot(errors, densities, 2), errors.sum(axis=0))
        # A standard normal prior keeps the terms finite where the classes never meet.
        return terms @ terms / (2 * m) - (weights * truth * logs).sum(), slope + terms / m

    # With few rows, held-out densities can run backwards by chance. A weight must not follow them.
    bounds = [(0, None)] * kinds + [(None, None)] * class_count
    terms = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return lambda rows: softmax(logits(terms, rows), axis=1)
