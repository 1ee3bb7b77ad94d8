"""Learning from the positives, once."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ocq.methods.limits import Design, copy_effect
from ocq.methods.rules import Rule
from ocq.results import counted, report
from ocq.rows import Schema, as_frame, expand, fill_gaps, find_column, learn_schema, read_cells
from ocq.rows.frames import listed, row_values
from ocq.rows.scores import refuse_too_few
from ocq.scorers.mahalanobis import mahalanobis
from ocq.scorers.probes import probe_rows, refuse_batch_dependence
from ocq.scorers.standardise import TableScore
from ocq.types import Flags, Floats, Ints, ScoreFunction, Scorer, Seed, Table
from ocq.verbs.folds import assign_folds, cross_validate, group_effect, unit_numbers
from ocq.verbs.twins import Twins, are_repeats, index_twins


@dataclass(frozen=True, eq=False, repr=False)
class Reference:
    """The labelled positives and their fitted scorer, as `fit` returns them.

    It never changes, serves any number of samples, and pickles if its scorer does. A pickle is
    for passing between processes, not for keeping.

    Attributes
    ----------
    scores : array
        Each positive's score, from a model that had not seen it.

    Examples
    --------
    >>> import numpy as np, ocq
    >>> reference = ocq.fit(np.random.default_rng(0).normal(size=(200, 3)))
    >>> reference.scores.shape, reference.columns
    ((200,), (0, 1, 2))
    """

    scores: Floats
    scorer_name: str
    model: ScoreFunction
    schema: Schema
    cells: Floats
    twins: Twins
    lenders: Ints
    folds: Ints
    design: Design
    groups: Ints | None
    group_column: Hashable | None
    empty_cells: int
    seed: int
    rules: dict[str, Rule | None] = field(
        default_factory=dict
    )  # each method's default rule, once built

    @property
    def columns(self) -> tuple[Hashable, ...]:
        """The names of the feature columns."""
        return self.schema.labels

    def score(self, rows: Table) -> Floats:
        """Return scores that compare with `scores`, one for each row that is not wholly empty."""
        from ocq.verbs.samples import read_sample, score_sample

        return score_sample(self, read_sample(self, rows)).scores

    def to_frame(self) -> pd.DataFrame:
        """Return each positive's fold and held-out score."""
        return pd.DataFrame({"fold": self.folds, "score": self.scores})

    def __repr__(self) -> str:
        lines = [
            f"data:  {counted(len(self.scores), 'labelled positive')}, "
            f"{counted(len(self.columns), 'column')}",
            f"scorer:  {self.scorer_name}, cross-validated in {self.folds.max() + 1} folds",
        ]
        if self.schema.named:
            lines.insert(1, f"columns:  {listed(self.columns, 4)}")
        if self.empty_cells:
            lines.append(f"empty cells:  {self.empty_cells:,}, filled from similar rows")
        return report("Reference for one-class quantification", lines)


def fit(
    positives: Table,
    *,
    scorer: Scorer = mahalanobis,
    columns: Iterable[Hashable] | None = None,
    groups: Any = None,
    rng: Seed = 0,
) -> Reference:
    """Learn what the class looks like from its examples alone.

    Parameters
    ----------
    positives : table or array
        At least 10 rows of the class. Columns may hold numbers, booleans or categories, and cells
        may be empty. The limits are 5,000 columns, counting one for each category, and 1,000
        categories in a column.
    scorer : callable
        Takes a matrix of positives and returns a function from rows to scores, higher for more
        positive rows. Use a built-in one, `as_scorer`, or your own.
    columns : list, optional
        The feature columns; by default, all of them.
    groups : column name or array, optional
        The animal, part or site of each row, where one was measured several times. Its rows stay
        in one fold, and the interval allows for their likeness.
    rng : int or Generator
        The source of the folds, here and in the default method.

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
    if hasattr(scorer, "fit") or not callable(scorer):
        raise TypeError(
            "scorer must be a function such as ocq.mahalanobis. Wrap a scikit-learn or PyOD "
            "detector with ocq.as_scorer."
        )
    frame = as_frame(positives, "positives")
    named = groups is not None and not pd.api.types.is_list_like(groups)
    group_column = frame.columns[find_column(frame, groups, "positives")] if named else None
    schema = learn_schema(frame, columns, without=[group_column] if named else [])
    cells, _ = read_cells(schema, frame, "positives")
    # A labelled row without any feature says nothing of the class.
    usable = ~np.asarray(np.isnan(cells).all(axis=1))
    cells = np.ascontiguousarray(cells[usable])
    refuse_too_few(len(cells), "positives")

    twins = index_twins(cells)
    originals = twins.first[twins.places]
    empty_cells = int(np.isnan(cells).sum())
    lenders: Ints = np.arange(len(cells))
    if empty_cells:
        cells, lenders = fill_gaps(schema, cells)
        cells, lenders = cells[originals], lenders[originals]
    if groups is None:
        repeated = are_repeats(twins.copies, len(cells))[twins.places]
        units = np.where(repeated, originals, np.arange(len(cells)))
    else:
        units = _group_codes(frame[group_column] if named else groups, positives, usable)
    together = units[lenders] if groups is None else units
    folds = assign_folds(pd.factorize(together)[0], np.random.default_rng(rng))

    matrix = expand(schema, cells)
    scores, model = cross_validate(scorer, matrix, folds)
    name = getattr(scorer, "__name__", None) or getattr(getattr(scorer, "func", 0), "__name__", "")
    refuse_batch_dependence(model, np.vstack(probe_rows(matrix)), f"The scorer {name}")
    scores = scores[originals]
    for array in (scores, cells, folds):
        array.setflags(write=False)
    effect = copy_effect(units) if groups is None else group_effect(scores, units)
    return Reference(
        scores=scores,
        scorer_name=name or type(scorer).__name__,
        model=model.of_cells if isinstance(model, TableScore) else model,
        schema=schema,
        cells=cells,
        twins=twins,
        lenders=lenders,
        folds=folds,
        design=Design(effect, effect),
        groups=None if groups is None else units,
        group_column=group_column,
        empty_cells=empty_cells,
        seed=rng if isinstance(rng, int) else int(np.random.default_rng(rng).integers(2**32)),
    )


def as_reference(
    reference: Any,
    columns: Iterable[Hashable] | None = None,
    scorer: Scorer | None = None,
    keys: Sequence[Hashable] = (),
) -> Reference:
    """Return a `Reference`, fitting raw positives on `columns`, or on all columns but `keys`."""
    if isinstance(reference, Reference):
        if columns is not None or scorer is not None:
            raise TypeError(
                "The reference is already fitted. Pass columns= and scorer= to ocq.fit."
            )
        return reference
    if keys and columns is None:
        schema = learn_schema(reference, without=keys)
        columns = schema.labels if schema.named else None
    return fit(reference, columns=columns, scorer=mahalanobis if scorer is None else scorer)


def _group_codes(groups: Any, positives: Table, usable: Flags) -> Ints:
    if len(groups) != len(usable):
        raise ValueError(f"groups has {len(groups)} entries, but positives has {len(usable)} rows.")
    names = row_values(groups, positives)[usable]
    if names.isna().any():
        raise ValueError("groups has an empty entry. Give each row its group.")
    if names.nunique() < 2:
        raise ValueError("groups must hold at least 2 groups, so that one can be held out.")
    return unit_numbers(names)
