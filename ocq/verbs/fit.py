"""Learning from the positives, once."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from ocq.checks import seed_of
from ocq.rows import as_frame, find_column, learn_schema, read_cells
from ocq.rows.covariates import covariate_names, learn_covariates, refuse_misused
from ocq.rows.frames import fold_text, has_names, row_values
from ocq.rows.missing_codes import far_codes
from ocq.rows.reading import rows_of
from ocq.rows.record import NO_UNIT
from ocq.rows.roles import unit_numbers
from ocq.rows.scores import refuse_too_few
from ocq.rows.sparse import as_sparse, refuse_dense_options, refuse_named_columns
from ocq.scorers.mahalanobis import mahalanobis
from ocq.scoring.learning import learn_reference
from ocq.scoring.reference import Reference
from ocq.scoring.sparse.references import sparse_reference
from ocq.types import Flags, Ints, Scorer, Seed, Table


def fit(
    positives: Table,
    *,
    scorer: Scorer = mahalanobis,
    columns: Iterable[Hashable] | None = None,
    groups: Any = None,
    given: Any = None,
    rng: Seed = 0,
) -> Reference:
    """Learn what the class looks like from its examples alone.

    Parameters
    ----------
    positives : table or array
        At least 10 rows of the class. Columns may hold numbers, booleans or categories, and cells
        may be empty. The limits are 5,000 columns, counting one for each category, and 1,000
        categories in a column. A scipy sparse matrix may have 1,048,576 columns and no empty cell,
        and takes no `scorer`, `columns` or `given`.
    scorer : callable
        Takes a matrix of positives and returns a function from rows to scores, higher for more
        positive rows. Use a built-in one, `as_scorer`, or your own.
    columns : list, optional
        The feature columns; by default, all of them. Naming a column vouches that it describes
        the rows themselves, so it is not refused as a row counter, a place or a time.
    groups : column name or array, optional
        The animal, part or site of each row, where one was measured several times. Its rows stay
        in one fold, and the interval allows for their likeness. Without it, tight clusters of
        rows are taken for such groups, unless a sample shares them.
    given : column name or list of them, optional
        Up to 10 covariates: known conditions, such as temperature or sex, with which the features
        change. Rows are then judged against positives under the same conditions, so the two tables
        may differ in their mix of conditions. Covariates are not features, and every sample must
        have them. Numbers get a smooth trend, so give the dtype 'category' to codes. Labelled rows
        with an empty covariate are left out.
    rng : int or Generator
        The random seed for the folds.

    Returns
    -------
    Reference

    Examples
    --------
    >>> import numpy as np, ocq
    >>> ocq.fit(np.random.default_rng(0).normal(size=(200, 3)))
        Reference for one-class quantification
    <BLANKLINE>
    data:  200 labelled positives, 3 columns
    scorer:  mahalanobis, cross-validated in 10 folds
    """
    return fit_without([], positives, scorer, columns, groups, given, rng)


def fit_without(
    keys: Sequence[Hashable],
    positives: Table,
    scorer: Scorer,
    columns: Iterable[Hashable] | None,
    groups: Any = None,
    given: Any = None,
    rng: Seed = 0,
) -> Reference:
    """Fit as `fit` does, but by default on all the named columns except a sample's `keys`."""
    if hasattr(scorer, "fit") or not callable(scorer):
        raise TypeError(
            "scorer must be a function such as ocq.mahalanobis. Wrap a scikit-learn or PyOD "
            "detector with ocq.as_scorer."
        )
    if issparse(positives):
        refuse_dense_options(scorer=scorer is not mahalanobis or None, columns=columns, given=given)
        matrix = as_sparse(positives, "positives")
        refuse_too_few(matrix.shape[0], "positives")
        refuse_named_columns(matrix, "groups", [groups])
        units = None if groups is None else _units(groups, matrix, np.ones(matrix.shape[0], bool))
        return sparse_reference(matrix, units, seed_of(rng))
    named = groups is not None and not pd.api.types.is_list_like(groups)
    given = covariate_names(given)
    wanted: list[Any] | None = None
    if columns is not None:
        wanted = list(columns) if pd.api.types.is_list_like(columns) else [columns]
        wanted = [label for label in wanted if fold_text(label) not in map(fold_text, given)]
    frame = as_frame(positives, "positives", wanted and [*wanted, *[groups] * named, *given])
    unit_column = frame.columns[find_column(frame, groups, "positives")] if named else None
    refuse_misused(frame, given, unit_column)
    without = [*[unit_column] * named, *given, *(keys if has_names(frame) else ())]
    schema = learn_schema(frame, wanted, without=without, awaits_sample=True)
    cells, _ = read_cells(schema, frame, "positives")
    if schema.precision:
        codes = far_codes(cells, schema.numeric, schema.precision.examples)
        schema = replace(schema, codes=tuple(codes))
    n_empty = np.isnan(cells).sum(axis=1)
    # A labelled row without any feature says nothing of the class.
    usable = n_empty < cells.shape[1]
    covariates = learn_covariates(frame, given, usable) if given else None
    usable, values = (covariates.usable, covariates.values) if covariates else (usable, None)
    refuse_too_few(usable.sum(), "positives")
    groups = frame[unit_column] if named else groups
    units = None if groups is None else _units(groups, positives, usable)
    cells = np.ascontiguousarray(cells[usable])
    rows = rows_of(cells, units=units, n_empty=n_empty[usable], covariates=values)
    return learn_reference(schema, rows, covariates, scorer, unit_column, seed_of(rng))


def _units(groups: Any, positives: Table, usable: Flags) -> Ints:
    if len(groups) != len(usable):
        raise ValueError(f"groups has {len(groups)} entries, but positives has {len(usable)} rows.")
    units = unit_numbers(row_values(groups, positives))[usable]
    if (units == NO_UNIT).any():
        raise ValueError("groups has an empty entry. Give each row its group.")
    if (units == units[0]).all():
        raise ValueError("groups must hold at least 2 groups, so that one can be held out.")
    return units
