"""A verdict on each row of a sample."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ocq.checks import check_flag
from ocq.methods.adaptive.method import adaptive_method
from ocq.methods.kinds.rest import sort_rest
from ocq.rows.record import Survey
from ocq.rows.sparse import frame_of
from ocq.scoring.reference import Reference
from ocq.types import Scorer, Seed, Table
from ocq.verbs.arguments import Columns, holds_classes
from ocq.verbs.chances import by_one_score, labelled_below, row_chances
from ocq.verbs.counting import count_classes
from ocq.verbs.kinds import explained_rows

_VERDICTS = ("score", "p_value", "chance")
_EXPLANATIONS = ("kind", "reason")


def augment(
    reference: Reference | Table | Mapping[Hashable, Reference | Table],
    sample: Table,
    *,
    explain: bool = False,
    prefix: str = "",
    drift: bool | float = True,
    columns: Columns = None,
    scorer: Scorer | None = None,
    rng: Seed = 0,
) -> pd.DataFrame:
    """Return the sample with each row's score, p-value and chance of being positive.

    Parameters
    ----------
    reference : Reference, table or mapping
        The result of `fit`, or the positives themselves. A mapping from names to either gives
        each class its own three columns, such as `chance_benign`.
    sample : table
        The mixed rows, in memory. Wholly empty rows are left out. In place of a sparse matrix's
        columns, the result has the number of each `row`.
    explain : bool
        Add each unlikely row's `kind`, as `kinds` numbers them, and the `reason` that it is odd.
    prefix : str
        Put before the new columns' names, if the sample already uses them.
    drift : bool or float
        Allow for positives that differ somewhat from the labelled ones, as in `quantify`.
    columns, scorer : optional
        Passed to `fit`, when `reference` is a table.
    rng : int or Generator
        The random seed for the folds. It also breaks ties, which keeps the p-values uniform.

    Returns
    -------
    DataFrame
        A copy of the sample with three more columns. `score` is the default method's score; it is
        learnt from this sample, and compares only within it. `p_value` is the conformal p-value,
        about the share of positives that score as low: uniform for positives, small for the rest.
        `chance` is the chance that the row is positive, and averages to the estimated share.
        Where the positives seem to have drifted, all three come from a score that overlooks most
        of the drift, and the positives' p-values are only roughly uniform.
        A row whose covariates keep it from being judged has no score or p-value, and that share.

        A row is unlikely if its chance is under a half or, where overlap leaves few such rows, if
        it is among the lowest. Other rows have no `kind` or `reason`, and a stray one that may
        only be an odd positive has no `kind`. A reason names one column if one will do, and
        otherwise a combination. Its range holds the middle 95% of the positives.

    Examples
    --------
    >>> import numpy as np, ocq
    >>> rng = np.random.default_rng(0)
    >>> sample = np.r_[rng.normal(size=(60, 2)), rng.normal(6, size=(40, 2))]
    >>> rows = ocq.augment(rng.normal(size=(300, 2)), sample)
    >>> rows["chance"].round(1).iloc[[0, -1]].tolist()
    [1.0, 0.0]
    """
    method, frame = adaptive_method(drift=drift), frame_of(sample)
    classes: Any = {"": reference}
    if isinstance(reference, Mapping) and holds_classes(reference, frame):
        classes = {f"_{name}": one for name, one in reference.items()}
    wanted = _VERDICTS + _EXPLANATIONS * check_flag("explain", explain)
    names = [f"{prefix}{verdict}{suffix}" for suffix in classes for verdict in wanted]
    for name in frame.columns.intersection(names):
        raise ValueError(f"sample already has a column {name!r}. Pass a prefix, such as 'ocq_'.")

    verdicts: list[Any] = []
    for found in count_classes(method, classes.values(), sample, Survey(), columns, scorer, rng):
        judge, rows = by_one_score(found), found.rows
        below, up_to = labelled_below(judge)
        ranks = 1 + np.random.default_rng(rng).integers(below, up_to + 1)
        p_values = ranks / (len(judge.scores.labelled) + 1)
        chances = row_chances(judge, found.shares.estimate)
        verdicts += [*np.where(rows.judged, [judge.scores.sample, p_values], np.nan), chances]
        if explain:
            verdicts += explained_rows(sort_rest(judge, chances), sample)
    return frame.take(rows.positions).assign(**dict(zip(names, verdicts, strict=True)))
