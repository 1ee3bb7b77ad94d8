"""From the labelled rows to a reference, with their held-out scores."""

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
from ocq.scorers.tables import TableScore
from ocq.scoring.covariates.conditions import (
    Conditions,
    adjusted_positives,
    learn_conditions,
    with_level_scores,
)
from ocq.scoring.folds import Grouping, assign_folds, cross_validate, group_labelled
from ocq.scoring.reference import Reference
from ocq.scoring.scores import copy_effect, unit_effect
from ocq.types import Ints, Scorer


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
    donors = np.where(complete.n_empty > 0, complete.donors[originals], complete.donors)
    complete = replace(complete, cells=complete.cells[originals], donors=donors)

    dealt: dict[bytes, tuple[Ints, Conditions | None, Rows]] = {}

    def in_folds(grouping: Grouping) -> tuple[Ints, Conditions | None, Rows]:
        together = grouping.together(donors)
        if (key := together.tobytes()) not in dealt:
            folds = assign_folds(together, np.random.default_rng(seed))
            dealt[key] = folds, None, complete
            if covariates:
                found = learn_conditions(covariates, schema, measured, together, folds)
                dealt[key] = folds, found, adjusted_positives(found, schema, originals, seed)
        return dealt[key]

    def learn(grouping: Grouping) -> Reference:
        (folds, conditions, rows), units = in_folds(grouping), grouping.units
        matrix, name = expand(schema, rows.cells), name_of(scorer)
        scores, model = cross_validate(scorer, matrix, folds)
        refuse_batch_dependence(model, np.vstack(probe_rows(matrix)), f"The scorer {name}")
        scores = scores[originals]
        if conditions:
            conditions, scores = with_level_scores(conditions, rows, matrix, scores)
        return Reference(
            scores=scores,
            scorer_name=name,
            model=model.of_matrix if isinstance(model, TableScore) else model,
            schema=schema,
            rows=rows,
            distinct=distinct,
            grouping=grouping,
            folds=folds,
            effect=unit_effect(scores, units) if units.any() else copy_effect(grouping.copies),
            unit_column=unit_column,
            seed=seed,
            conditions=conditions,
        )

    # The search for near-copies probes rows by these numbers. In the order of their hashes, the
    # folds would turn on the columns' order and units.
    duplicates = np.random.default_rng(0).permutation(len(distinct.first))[pd.factorize(places)[0]]
    usual, clustered = group_labelled(
        complete, schema.numeric, duplicates, covariates, lambda one: in_folds(one)[2].cells
    )
    if clustered is None:
        return learn(usual)
    return replace(learn(usual), varieties=clustered[0], if_shared=learn(clustered[1]))
