"""From an R-style formula and a table to a design matrix, by statsmodels' parser, patsy."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd

from ocq.rows.categories import category_of
from ocq.rows.frames import listed
from ocq.rows.identifiers import holds_times
from ocq.rows.lookup import find_columns
from ocq.rows.text_numbers import explain_text_numbers
from ocq.rows.values import count_texts, is_numeric, numbers_of, texts_of
from ocq.types import Floats

MAX_TERMS = 200
_NOT_COLUMNS = ("np", "Treatment", "Sum", "Diff", "Helmert", "Poly")
_REMEDY = "The formula names it. Write a name that has spaces or signs as Q('wind speed')."


def formula_columns(formula: str) -> dict[str, bool]:
    """Return the columns that a formula names, and whether it wraps each in C()."""
    from patsy import ModelDesc

    if not isinstance(formula, str):
        raise TypeError(f"formula must be text, such as 'site + heat', not {formula!r}.")
    columns: dict[str, bool] = {}
    with _explained():
        parsed = ModelDesc.from_formula(formula)
        for factor in (factor for term in parsed.rhs_termlist for factor in term.factors):
            for name in _names(ast.parse(factor.code)):
                columns[name] = columns.get(name, False) or factor.code.startswith("C(")
    if parsed.lhs_termlist:
        terms = formula.partition("~")[2].strip()
        raise ValueError(f"formula needs no outcome, since that is the class. Write {terms!r}.")
    if not parsed.rhs_termlist:
        raise ValueError("formula has no term. Write '1' for an intercept alone.")
    return columns


def _names(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Call(func=ast.Name(id="Q"), args=[ast.Constant(value=str(name))]):
            yield name
        case ast.Name(id=name) if name not in _NOT_COLUMNS:
            yield name
        case _:
            for child in ast.iter_child_nodes(node):
                if not (isinstance(child, ast.Name) and child is getattr(node, "func", None)):
                    yield from _names(child)


def named_columns(frame: pd.DataFrame, names: list[str], table: str) -> pd.DataFrame:
    """Return the formula's columns, under its names for them. Some may be levels of the index."""
    if levels := [name for name in names if name in frame.index.names and name not in frame]:
        frame = frame.reset_index(levels)
    return frame.iloc[:, find_columns(frame, names, table, remedy=_REMEDY)].set_axis(names, axis=1)


def read_terms(columns: pd.DataFrame, table: str) -> pd.DataFrame:
    """Return each column as numbers or as categories, with no empty cell."""
    columns = columns.reset_index(drop=True)
    read = {name: _read_term(column, table) for name, column in columns.items()}
    return pd.DataFrame(read, columns.index)


def _read_term(column: pd.Series, table: str) -> pd.Series:
    name = column.name
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.remove_unused_categories()
    elif not is_numeric(column) and column.notna().any():
        if holds_times(column):
            raise ValueError(
                f"Column {name!r} of {table} holds dates or times. Give the formula a number, such "
                f"as pd.to_datetime({table}[{name!r}]).dt.dayofyear, or use .astype('category')."
            )
        column = _from_text(column, table)
    if empty := int(column.isna().sum()):
        raise ValueError(
            f"Column {name!r} of {table} is empty in {empty:,} of {len(column):,} rows. Fill "
            f"them, or leave them out with .dropna(subset={name!r})."
        )
    # Nullable and Arrow numbers become plain ones.
    return pd.Series(column.to_numpy()) if is_numeric(column) else column


def _from_text(column: pd.Series, table: str) -> pd.Series:
    codes, texts = texts_of(column)
    counts = count_texts(codes, texts)
    if not pd.to_numeric(counts.index, errors="coerce").hasnans:
        return pd.Series(numbers_of(column, column.name, table))
    if cause := explain_text_numbers(counts, column.name, table):
        raise ValueError(f"{cause} If the values are categories, use .astype('category').")
    # A category goes by its commonest spelling.
    usual = {category_of(text): text for text in counts.sort_values(kind="stable").index}
    spelt = pd.Categorical([usual.get(category_of(text)) for text in texts])
    return pd.Series(spelt.take(codes, allow_fill=True))


def read_like(fitted: pd.DataFrame, columns: pd.DataFrame, table: str) -> pd.DataFrame:
    """Read new rows' terms as those of the `fitted` rows were read."""
    read = {}
    for name, column in columns.reset_index(drop=True).items():
        if is_numeric(fitted[name]):
            read[name] = column if is_numeric(column) else numbers_of(column, name, table)
            continue
        levels = fitted[name].cat.categories
        known = {category_of(str(level)): at for at, level in enumerate(levels)}
        places = levels.get_indexer(column)
        for value in column[(places < 0) & column.notna()].unique():
            if (place := known.get(category_of(str(value)))) is None:
                raise ValueError(
                    f"Column {name!r} of {table} has {value!r}, which the model has not seen. "
                    f"It knows {listed(levels.tolist())}."
                )
            places[(column == value).to_numpy(bool, na_value=False)] = place
        read[name] = pd.Categorical.from_codes(places, dtype=fitted[name].dtype)
    terms = pd.DataFrame(read, pd.RangeIndex(len(columns)))
    return read_terms(terms, table).astype(fitted.select_dtypes("category").dtypes)


def design_matrix(
    formula: str, fitted: pd.DataFrame, terms: pd.DataFrame
) -> tuple[Floats, list[str]]:
    """Return the matrix for `terms` and its columns' names. `fitted` sets the levels and knots."""
    from patsy import EvalEnvironment, NAAction, build_design_matrices, incr_dbuilder

    with _explained(), np.errstate(all="ignore"):
        layout = incr_dbuilder(formula, lambda: iter([fitted]), EvalEnvironment([{"np": np}]))
        if len(names := layout.column_names) > MAX_TERMS:
            raise ValueError(
                f"formula makes {len(names):,} coefficients; the limit is {MAX_TERMS}. A column "
                "that names each night or animal belongs in cluster=."
            )
        [matrix] = build_design_matrices([layout], terms, NAAction(NA_types=[]))
    for at in np.flatnonzero(~np.isfinite(matrix).all(axis=0)):
        raise ValueError(f"Term {names[at]!r} is infinite or undefined in some rows. Mend those.")
    return np.asarray(matrix), names


@contextmanager
def _explained() -> Iterator[None]:
    from patsy import PatsyError

    try:
        yield
    except (PatsyError, SyntaxError) as error:
        if "outside the outermost knots" in str(error):
            raise ValueError(
                "A spline has no value beyond the range that it was fitted to."
            ) from error
        raise ValueError(f"formula cannot be used: {error}") from error
