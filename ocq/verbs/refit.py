"""A reference for the field, from an audit of one sample."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ocq.methods.audit.refitting import refitted
from ocq.methods.audit.share import finished_groups, rows_stood_for
from ocq.results import counted
from ocq.rows import as_frame
from ocq.rows.audit_table import read_audit_table
from ocq.rows.lookup import find_columns
from ocq.rows.record import Survey
from ocq.rows.verdicts import read_verdicts
from ocq.scoring.audited.learning import FEWEST
from ocq.scoring.reference import Reference
from ocq.scoring.sample import prepared, read_sample
from ocq.types import Floats, Scorer, Seed, Table
from ocq.verbs.arguments import Columns, as_reference

_MOST_VERDICTS = 5_000  # the verdict score costs their cube
_FEWEST_ALONE = 10  # as for `fit`, where no negative helps
_RESTORE = (
    "refit learns from the measurements, so restore it from the table that audit_rows gave, or "
    "from the sample. If the positives were an array, number the columns from 0."
)


def refit(
    reference: Reference | Table,
    rows: Table,
    verdict: Any,
    *,
    columns: Columns = None,
    scorer: Scorer | None = None,
    rng: Seed = 0,
) -> Reference:
    """Learn from an audit of one sample how to count later samples from the same place.

    Where the field's positives have drifted far from the labelled ones, the result counts by a
    score learnt from the audited positives and negatives. Its limits allow for how few those were,
    and for how they were picked. Where the verdicts show no drift and would leave more
    doubt, it counts as `reference` does. Its printout says which.

    Parameters
    ----------
    reference : Reference or table
        What `audit_rows` was given.
    rows : table
        The whole table from `audit_rows`, with its measurements unrounded, in any order. It may
        have several rounds and groups, which are pooled. It needs at least 5 positives, and may
        have up to 5,000 rows.
    verdict : column name or array
        Whether each row is a positive, as for `audit`. Blanks widen later intervals.
    columns, scorer, rng : optional
        Passed to `fit`, when `reference` is a table.

    Returns
    -------
    Reference
        For any function that takes one. Audited rows that are in a later sample count by their
        verdicts.

    Examples
    --------
    >>> import numpy as np, ocq
    >>> rng = np.random.default_rng(0)
    >>> def night(positives):
    ...     return rng.normal(np.where(np.arange(400) < positives, 8, -8), size=(3, 400)).T
    >>> laboratory = ocq.fit(rng.normal(size=(300, 3)))
    >>> rows = ocq.audit_rows(laboratory, night(200), 40)
    >>> field = ocq.refit(laboratory, rows, rows.index < 200)
    >>> round(ocq.quantify(field, night(120)).estimate, 2)
    0.3
    """
    reference = as_reference(reference, [], columns, scorer, rng)
    if reference.sparse:
        raise TypeError(
            "refit cannot work on sparse positives, whose audit table holds no measurements. Pass "
            "dense embeddings, or give ocq.fit the sample's rows that were found positive."
        )
    frame = as_frame(rows, "rows")
    table = read_audit_table(frame, "rows")
    if len(table.picks) > _MOST_VERDICTS:
        raise ValueError(
            f"rows has {len(table.picks):,} rows, and the limit is {_MOST_VERDICTS:,}. Use an "
            "audit with fewer picks."
        )
    verdicts = read_verdicts(frame, verdict, table)
    groups = finished_groups(table.picks, verdicts)
    places = [pick.id - 1 for picks, _ in groups for pick in picks]
    weights = np.concatenate([rows_stood_for(picks) for picks, _ in groups])

    measured = _measurements(reference, frame.iloc[table.positions[places]])
    suited, read = prepared(reference, read_sample([reference], measured, Survey(), np.asarray))
    if reference.verdicts and not np.isnan(reference.verdicts.of_rows(read)).all():
        raise ValueError(
            "reference has already learnt from some of these rows, and would flatter them. Pass "
            "the reference that fit gave."
        )
    usable = np.flatnonzero(read.judged)
    verdicts = verdicts[places][read.positions[usable]]
    _refuse_too_few(verdicts, len(read) - len(usable))
    read = replace(read, weights=weights[read.positions], unjudged=0 * read.unjudged).take(usable)
    return refitted(reference, suited, read, verdicts, groups)


def _measurements(reference: Reference, frame: pd.DataFrame) -> pd.DataFrame:
    """Return a table in which the features can be told from the verdicts and remarks."""
    schema = reference.schema
    wanted = [*schema.labels, *reference.given] if schema.named else schema.source_labels
    found = find_columns(frame, wanted, "rows", schema.source_labels, _RESTORE)
    # An array's columns are numbered, and a file gives the numbers back as text.
    return frame if schema.named else frame.iloc[:, found].set_axis(wanted, axis=1)


def _refuse_too_few(verdicts: Floats, unjudged: int) -> None:
    positives = (verdicts == 1).sum()
    if positives >= (FEWEST if 0 in verdicts else _FEWEST_ALONE):
        return
    needed = FEWEST if 0 in verdicts else f"{_FEWEST_ALONE}, or {FEWEST} if some verdicts are 'no'"
    remedy = (
        f"Left out, for conditions unlike the labelled positives': {counted(unjudged, 'row')}. "
        "Pass a reference that was fitted without given=."
        if unjudged
        else "Check more rows with audit_rows(..., after=rows), or audit a richer sample."
    )
    raise ValueError(
        f"rows has {counted(positives, 'positive')}, and refit needs at least {needed}. {remedy}"
    )
