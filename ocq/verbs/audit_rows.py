"""Which rows of a sample to check by eye."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ocq.checks import check_count, seed_of
from ocq.methods.adaptive.method import adaptive_method
from ocq.methods.audit.rounds import first_plan, later_plan, with_round
from ocq.rows import as_frame
from ocq.rows.audit_table import (
    is_design_column,
    read_audit_table,
    with_design,
)
from ocq.rows.record import Survey
from ocq.rows.reservoir import keep_rows
from ocq.rows.sparse import as_sparse, frame_of
from ocq.scoring.reference import Reference, read_against
from ocq.types import Scorer, Seed, Table, is_stream
from ocq.verbs.arguments import Columns, as_reference, key_specs
from ocq.verbs.counting import count_classes


def audit_rows(
    reference: Reference | Table,
    sample: Table,
    size: int,
    *,
    by: Any = None,
    after: Table | None = None,
    drift: bool = True,
    columns: Columns = None,
    scorer: Scorer | None = None,
    rng: Seed = 0,
) -> pd.DataFrame:
    """Pick the rows of a sample to check by eye, for `audit`.

    The sample is ranked from the most to the least positive-looking row, and cut into `size` equal
    slices. One row is picked at random from each. If the class seems rare, up to half of the slices
    are cut from the top of the ranking. Every row has some chance of being picked. An audit counts
    rows, and takes no sampling weights: audit each stratum of a weighted survey with `by`.

    Parameters
    ----------
    reference : Reference or table
        The result of `fit`, or the positives themselves.
    sample : table, iterator of tables, or Dask DataFrame or array
        The mixed rows. Wholly empty rows are left out. Chunks and partitions are read once, in
        bounded memory: about 50,000 rows are kept at random and ranked, and `audit` allows for it.
    size : int
        How many rows to pick from each group. A smaller group is picked whole.
    by : column name, pd.Grouper, array, or a list of them
        Give each group picks of its own, and so an interval of its own.
    after : table, optional
        The table of an earlier round on the same sample, with any verdicts. The result holds its
        rows and then up to `size` more: a row that is picked again is listed only once.
    drift : bool
        Allow for drift, as in `quantify`, in the ranking and in the estimate that `audit` judges.
        The audit's own limits hold either way.
    columns, scorer : optional
        Passed to `fit`, when `reference` is a table.
    rng : int or Generator
        The source of the picks. Do not try several and choose among the results.

    Returns
    -------
    DataFrame
        The picked rows in random order, with the sample's index and columns. `audit_id` numbers
        them, and `audit_round` says which round added each. `audit_pick` and `audit_design` record
        how they were picked. Each key of `by` has a column that begins with `audit_by_`, and
        `audit_group` holds them all in a form that no spreadsheet changes.

    Examples
    --------
    >>> import numpy as np, pandas as pd, ocq
    >>> rng = np.random.default_rng(0)
    >>> reference = ocq.fit(pd.DataFrame(rng.normal(size=(300, 2)), columns=["x", "y"]))
    >>> sample = pd.DataFrame(rng.normal(size=(400, 2)), columns=["x", "y"])
    >>> sample.loc[100:] += 6
    >>> rows = ocq.audit_rows(reference, sample, 40)
    >>> len(rows), list(rows.columns)
    (40, ['x', 'y', 'audit_id', 'audit_round', 'audit_pick', 'audit_design'])
    >>> ocq.audit_rows(reference, sample, 360, after=rows)["audit_round"].value_counts().to_dict()
    {2: 360, 1: 40}
    """
    size, keys, seed = check_count("size", size, 1), key_specs(by), seed_of(rng)
    method = adaptive_method(drift=drift)
    fitted = as_reference(reference, keys, columns, scorer, 0)
    checked = None if after is None else as_frame(after, "after")
    earlier = None if checked is None else read_audit_table(checked, "after")
    picks = earlier.picks if earlier else []
    first_seed = picks[0].design.seed if picks else seed

    totals, thinned = None, False
    sample = as_sparse(sample, "sample") if fitted.sparse else sample
    if is_stream(sample):
        read = partial(read_against, fitted, survey=Survey(keys))
        sample, totals, thinned = keep_rows(sample, read, keys, size, first_seed)
    frame = frame_of(sample)
    for label in filter(is_design_column, frame.columns):
        raise ValueError(f"sample already has a column {label!r}. Rename or drop it.")
    [found] = count_classes(method, [fitted], sample, Survey(keys, population=thinned))
    fitted, rows, scores = found.reference, found.rows, found.scores
    sizes = rows.sizes.copy()
    if totals is not None:
        sizes[rows.groups] = totals[rows.positions]

    if picks:
        designs, rankings = later_plan(fitted.schema, rows, sizes, scores, picks)
    else:
        designs, rankings = first_plan(fitted.schema, rows, sizes, scores, found.shares, size, seed)
    picks = with_round(picks, designs, rankings, size, seed)

    places = np.array([pick.row for pick in picks])
    table = frame.take(rows.positions[places])
    if checked is not None and earlier is not None:
        table = _carried_over(checked.take(earlier.positions), table)
    return with_design(table, picks, rows.keys.iloc[rows.groups[places]])


def _carried_over(checked: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Put the earlier rows, with whatever was typed into them, in place of the table's first."""
    # A file gives every label back as text, and the index as columns.
    checked = checked.rename(columns={str(label): label for label in table.columns})
    index = {
        f"Unnamed: {level}" if name is None else name
        for level, name in enumerate(table.index.names)
    }
    stale = [
        is_design_column(label) or (label in index and label not in table.columns)
        for label in checked.columns
    ]
    old = checked.loc[:, ~np.array(stale)].set_axis(table.index[: len(checked)])
    return pd.concat([old, table.iloc[len(checked) :]]) if len(table) > len(old) else old
