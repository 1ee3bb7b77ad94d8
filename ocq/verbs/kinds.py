"""What the rest of a sample is."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ocq.methods.adaptive.method import adaptive_method
from ocq.methods.kinds.describing import kind_places, kind_reasons, row_reasons
from ocq.methods.kinds.rest import Rest, sort_rest
from ocq.methods.kinds.sparse import sparse_kind_reasons, sparse_row_reasons
from ocq.methods.shares import Counted
from ocq.rows import as_frame, find_column
from ocq.rows.frames import has_names
from ocq.rows.record import Survey
from ocq.scoring.reference import Reference, read_against
from ocq.types import Floats, Ints, Scorer, Seed, Table, is_stream
from ocq.verbs.arguments import Columns, survey_of
from ocq.verbs.chances import by_one_score, row_chances
from ocq.verbs.counting import count_classes
from ocq.verbs.tables import keyed

_NONE = "The sample cannot be told from one of positives alone, so no kinds were sought."
_AVERAGE = "Unless it gives an example, a reason shows values as under average conditions."


def kinds(
    reference: Reference | Table,
    sample: Table,
    *,
    by: Any = None,
    weights: Any = None,
    drift: bool | float = True,
    columns: Columns = None,
    scorer: Scorer | None = None,
    rng: Seed = 0,
) -> pd.DataFrame:
    """Sort the sample's negatives into kinds, and say what sets each off from the positives.

    The rows that are unlikely to be positive are clustered, and clusters that no gap parts are
    joined. So two species that shade into each other make one kind, and one with two distinct forms
    makes two. The shares have no limits: they describe the sample, and test nothing.

    Parameters
    ----------
    reference : Reference or table
        The result of `fit`, or the positives themselves.
    sample : table, iterator of tables, or Dask DataFrame or array
        The mixed rows.
    by : column name, pd.Grouper, array, or a list of them
        Give each kind's share within each group. The kinds are the same in all of them. A key
        that is named as a column of the result gets `by_` before its name.
    weights : column name or array, optional
        Sampling weights, as in `quantify`. Only the shares use them.
    drift : bool or float
        Allow for positives that differ somewhat from the labelled ones, as in `quantify`.
    columns, scorer : optional
        Passed to `fit`, when `reference` is a table.
    rng : int or Generator
        The random seed for the folds.

    Returns
    -------
    DataFrame
        A row for each `kind`, numbered from 1 with the largest first, as in `augment`. There is no
        row unless the sample holds negatives beyond chance, at the 5% level.

        The kinds' `share` of the sample adds up to 1 less the estimate of `quantify`. `distance`
        runs from the positives' medians to the kind's, in the positives' standard deviations.
        `reason` gives the kind's median in up to three columns, beside the range of the middle 95%
        of the positives, and `column` names the first of them. `typical` lists up to three rows, by
        the sample's index or, if it has none or is a stream, by their positions. For a sparse
        matrix, reasons compare means, and `distance` is measured in the few columns that sum it up.

    Examples
    --------
    >>> import numpy as np, pandas as pd, ocq
    >>> rng = np.random.default_rng(0)
    >>> good = pd.DataFrame(rng.normal(50, size=(1000, 2)), columns=["length", "width"])
    >>> batch = good[500:].copy()
    >>> batch["width"] += np.repeat([0, 8, -8], [250, 150, 100])
    >>> found = ocq.kinds(good[:500], batch)
    >>> found["share"].round(1).tolist()
    [0.3, 0.2]
    >>> found["reason"][0]
    'width 57.8, where positives have 48.2 to 52'
    """
    survey, method = survey_of(by, weights, None, False), adaptive_method(drift=drift)
    [found] = count_classes(method, [reference], sample, survey, columns, scorer, rng)
    return described(rest_of(found), sample, survey)


def rest_of(found: Counted) -> Rest:
    judge = by_one_score(found)
    return sort_rest(judge, row_chances(judge, found.shares.estimate))


def described(rest: Rest, sample: Table, survey: Survey) -> pd.DataFrame:
    """Return the table that `kinds` gives."""
    places = kind_places(rest)
    reasons: Sequence[tuple[Hashable, str]] = []
    if rest.reference.sparse:
        reasons = sparse_kind_reasons(rest, rest.reference.sparse.matrix, csr_array(sample))
    elif places:
        examples = np.array([typical[0] for _, typical in places])
        reasons = kind_reasons(rest, *_as_given(rest, sample, survey), examples)

    def labels(rows: Ints) -> list[Any]:
        at = rest.rows.positions[rows]
        return (sample.index[at] if isinstance(sample, pd.DataFrame | pd.Series) else at).tolist()

    records = [
        (1 + kind, distance, *reasons[kind], labels(typical))
        for kind, (distance, typical) in enumerate(places)
    ]
    table = pd.DataFrame(records, columns=["kind", "distance", "column", "reason", "typical"])
    table = table.astype({"kind": int, "distance": float})
    table = pd.concat([table] * len(rest.shares), ignore_index=True)
    table.insert(1, "share", rest.shares.ravel())
    notes = (_NONE,) if table.empty else (_AVERAGE,) * bool(rest.reference.given)
    keys = rest.rows.keys.rename(columns={name: f"by_{name}" for name in table})
    return keyed(keys, table, notes)


def explained_rows(rest: Rest, sample: Table) -> tuple[Any, Any]:
    """Return each row's kind and reason, which are missing unless it is unlikely."""
    unlikely, reasons = np.flatnonzero(rest.unlikely), np.full(len(rest.rows), None)
    if summary := rest.reference.sparse:
        reasons[unlikely] = sparse_row_reasons(rest, summary.matrix, csr_array(sample), unlikely)
    elif len(unlikely):
        reasons[unlikely] = row_reasons(rest, *_as_given(rest, sample, Survey()), unlikely)
    return pd.arrays.IntegerArray(rest.kinds, rest.kinds == 0), pd.array(reasons, "string")


def _as_given(rest: Rest, sample: Table, survey: Survey) -> tuple[Floats, pd.DataFrame]:
    """Return the rows' cells with the empty ones unfilled, and their categories as spelt."""
    schema, rows = rest.reference.schema, rest.rows
    cells, spellings = rows.cells, pd.DataFrame(index=range(len(rows)))
    if is_stream(sample):
        return cells, spellings
    if rows.n_empty.any():
        cells = read_against(rest.reference, sample, survey).cells
    if schema.named and not schema.all_numbers:
        frame = as_frame(sample, "sample", schema.labels)
        for at in np.flatnonzero(~schema.numeric & has_names(frame)).tolist():
            column = find_column(frame, schema.labels[at], "sample")
            spellings[at] = frame.iloc[rows.positions, column].to_numpy()
    return cells, spellings
