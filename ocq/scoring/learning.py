"""From the labelled rows to a reference: which rows to hold out together, and their scores."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from ocq.rows import Schema, expand
from ocq.rows.covariates import Covariates
from ocq.rows.duplicates import distinct_rows
from ocq.rows.empty import fill_positives
from ocq.rows.record import Rows
from ocq.scorers.probes import name_of, probe_rows, refuse_batch_dependence
from ocq.scorers.standardise import TableScore
from ocq.scoring.covariates.conditions import (
    Conditions,
    adjusted_positives,
    learn_conditions,
    with_level_scores,
)
from ocq.scoring.folds import assign_folds, cross_validate
from ocq.scoring.near_copies import clumps, near_copies
from ocq.scoring.reference import Reference
from ocq.scoring.runs import likely_runs
from ocq.scoring.scores import copy_effect, unit_effect
from ocq.scoring.varieties import learn_frame, learn_varieties, tight_clusters
from ocq.types import Ints, Scorer

# More duplicates than this are a common value, which no fold should be left without.
_MOST_REPEATS = 10
_MOSTLY_MERGED = 0.7  # near-copies that leave more of the distinct rows than this do little harm


def learn_reference(
    schema: Schema,
    measured: Rows,
    covariates: Covariates | None,
    scorer: Scorer,
    unit_column: Hashable | None,
    seed: int,
) -> Reference:
    """Return the reference of rows that may still have empty cells."""
    distinct = distinct_rows(measured.hashes)
    _, places = distinct.find(measured.hashes)
    originals, complete = distinct.first[places], fill_positives(schema.indicators, measured, seed)
    donors = np.where(complete.gaps > 0, complete.donors[originals], complete.donors)
    complete = replace(complete, cells=complete.cells[originals], donors=donors)

    def in_folds(together: Ints) -> tuple[Ints, Conditions | None, Rows]:
        together = pd.factorize(together)[0]
        folds = assign_folds(together, np.random.default_rng(seed))
        if covariates is None:
            return folds, None, complete
        conditions = learn_conditions(covariates, schema, measured, together, folds)
        return folds, conditions, adjusted_positives(conditions, schema, originals, seed)

    def learn(clumped: Ints | None, copies: Ints, units: Ints) -> Reference:
        firsts = _firsts(copies)
        folds, conditions, rows = in_folds(units if units.any() else firsts[donors])
        # With the trend out, so that rows which are alike only in their conditions are not a run.
        may_run = clumped is not None and not units.any()
        if may_run and (units := likely_runs(rows.cells, schema.numeric)[firsts]).any():
            folds, conditions, rows = in_folds(units)

        matrix, name = expand(schema, rows.cells), name_of(scorer)
        scores, model = cross_validate(scorer, matrix, folds)
        refuse_batch_dependence(model, np.vstack(probe_rows(matrix)), f"The scorer {name}")
        scores = scores[originals]
        if conditions:
            conditions, scores = with_level_scores(conditions, rows, matrix, scores)
        return Reference(
            scores=scores,
            scorer_name=name,
            model=model.of_cells if isinstance(model, TableScore) else model,
            schema=schema,
            rows=rows,
            distinct=distinct,
            clumps=clumped,
            units=units,
            folds=folds,
            effect=unit_effect(scores, units) if units.any() else copy_effect(firsts),
            unit_column=unit_column,
            seed=seed,
            conditions=conditions,
        )

    cells, units = complete.cells, measured.units
    clumped = clumps(cells[:, schema.numeric], places)
    copies = near_copies(cells[:, schema.numeric], clumped)
    if covariates:
        copies = _apart_from_categories(copies, places, covariates)
    reference = learn(clumped, copies, units)
    if units.any() or not (frame := learn_frame(cells, schema.numeric, distinct.first)):
        return reference

    large = tight_clusters(frame, cells)
    if covariates and large is not None:
        # Clusters that go once the trend is out were the covariates' own doing.
        remain = tight_clusters(frame, reference.rows.cells) is not None
        large = _apart_from_categories(large, places, covariates) if remain else None
    clusters = copies if large is None else large
    if (varieties := learn_varieties(frame, cells, clusters)) is None:
        return reference
    if large is not None:
        reference = learn(clumped, copies, (1 + large).astype(np.uint64))
    # Each variety may hold replicates of its own, which show once its centre is out.
    numbers = pd.DataFrame(cells[:, schema.numeric])
    within = near_copies((numbers - numbers.groupby(clusters).transform("mean")).to_numpy(), places)
    nested = within.max() < _MOSTLY_MERGED * places.max()
    if_shared = learn(within if nested else None, within if nested else places, units)
    return replace(reference, varieties=varieties, if_shared=if_shared)


def _apart_from_categories(copies: Ints, duplicates: Ints, covariates: Covariates) -> Ints:
    """Part the rows that make up most of a given category, and are alike for that reason.

    Held out together, they would leave it without a trend.
    """
    for codes in covariates.values.T[~covariates.schema.numeric].astype(int):
        most = 2 * np.bincount(copies)[copies] > np.bincount(codes)[codes]
        copies = pd.factorize(np.where(most, len(copies) + duplicates, copies))[0]
    return copies


def _firsts(copies: Ints) -> Ints:
    """Return the first of each row's duplicates and near-copies, or the row itself."""
    _, first, sizes = np.unique(copies, return_index=True, return_counts=True)
    repeated = sizes[copies] <= min(_MOST_REPEATS, len(copies) // 10)
    return np.where(repeated, first[copies], np.arange(len(copies)))
