"""Noting how a class was counted, so that its result can be written up."""

import numpy as np
import pandas as pd

from ocq.methods.estimates import stated_seeds
from ocq.methods.shares import Counted, Method
from ocq.results import Procedure
from ocq.rows.keys import key_columns
from ocq.rows.record import NO_UNIT, Survey
from ocq.scoring.reference import Reference
from ocq.types import Ints, Seed, Table

_MOST_NAMED = 8  # features that a sentence can list


def procedure_of(
    verb: str,
    method: Method,
    passed: Reference | Table,
    found: Counted,
    survey: Survey,
    conf_level: float,
    rng: Seed,
) -> Procedure:
    """Describe a count. `passed` is the reference as the user gave it, fitted or not."""
    reference, rows, verdicts = found.reference, found.rows, found.reference.verdicts
    rngs = {"fit": passed.seed, verb: rng} if isinstance(passed, Reference) else {verb: rng}
    n = int(rows.sizes.sum())
    nameable = reference.schema.named and not reference.sparse and reference.width <= _MOST_NAMED
    cluster = n_clusters = None
    if survey.population and rows.clusters.any():
        named = key_columns([reference.unit_column if survey.cluster is None else survey.cluster])
        cluster = str(named[0]) if named else ""
        if len(rows) == n:
            # A row without a unit is a cluster by itself.
            n_clusters = _number_named(rows.clusters) + int((rows.clusters == NO_UNIT).sum())
    refit = verdicts.summary() if verdicts else ""
    if verdicts and verdicts.calibration and not method.heeds_verdicts:
        refit += " This method does not use them, and counts by the audited positives alone."
    return Procedure(
        method.name,
        found.shares.assumption or method.assumption,
        conf_level,
        survey.population,
        n=n,
        n_positives=found.shares.counts.m,
        seeds=stated_seeds(**rngs),
        verb=verb,
        allows_drift=found.shares.counts.drift is not None,
        keys=tuple(map(str, rows.keys.columns.tolist())),
        n_groups=len(rows.sizes),
        weighted=rows.weighted,
        cluster=cluster,
        n_clusters=n_clusters,
        n_features=reference.width,
        features=tuple(map(str, reference.columns)) if nameable else (),
        scorer=reference.scorer_name,
        given=tuple(map(str, reference.given)),
        n_units=_number_named(reference.rows.units),
        refit=refit,
        by_verdicts=bool(method.gives_way_to(reference)),
    )


def _number_named(units: Ints) -> int:
    return len(pd.unique(units[units != NO_UNIT])) if np.count_nonzero(units) else 0
