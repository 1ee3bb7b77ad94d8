"""The arguments that the verbs share: the reference, and how the sample was gathered."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ocq.checks import check_flag, seed_of
from ocq.rows.keys import key_columns
from ocq.rows.record import Survey
from ocq.scorers.mahalanobis import mahalanobis
from ocq.scoring.reference import Reference
from ocq.types import Scorer, Seed, Table
from ocq.verbs.fit import fit_without

Columns: TypeAlias = Iterable[Hashable] | None


def as_reference(
    reference: Reference | Table, by: list[Any], columns: Columns, scorer: Scorer | None, rng: Seed
) -> Reference:
    """Return a `Reference`, fitting raw positives on `columns`, or on all columns but the keys."""
    if isinstance(reference, Reference):
        if columns is not None or scorer is not None:
            raise TypeError(
                "The reference is already fitted. Pass columns= and scorer= to ocq.fit."
            )
        seed = seed_of(rng)
        return replace(reference, seed=reference.seed + seed) if seed else reference
    if holds_classes(reference, None):
        raise TypeError("reference holds several classes. Make one call for each.")
    scorer = mahalanobis if scorer is None else scorer
    return fit_without(key_columns(by), reference, scorer, columns, rng=rng)


def survey_of(by: Any, weights: Any, cluster: Any, population: bool) -> Survey:
    return Survey(key_specs(by), weights, cluster, check_flag("population", population))


def key_specs(by: Any) -> list[Any]:
    """Return `by` as a list of column names, groupers and arrays."""
    if by is None:
        return []
    specs = list(by) if isinstance(by, list | tuple) else [by]
    if not specs:
        raise ValueError("by is empty. Name a column, or leave it out.")
    for spec in specs:
        types = pd.api.types
        if not (isinstance(spec, pd.Grouper) or types.is_scalar(spec) or types.is_list_like(spec)):
            raise TypeError(
                f"by cannot use a {type(spec).__name__}. Give a column's name, a pd.Grouper or an "
                "array. To group by an expression, add it to the sample as a column first."
            )
    return specs


def holds_classes(reference: Any, sample: Table) -> bool:
    """Tell a mapping of classes from a table given as a mapping of columns."""
    if not isinstance(reference, Mapping):
        return False
    if not reference:
        raise ValueError("reference is an empty mapping. Give at least one class.")
    parts = list(reference.values())
    if any(isinstance(part, Reference | Mapping) or np.ndim(part) == 2 for part in parts):
        return True
    # One column of each class: they differ in length, share a name, or outnumber the sample's.
    names = {getattr(part, "name", None) or None for part in parts}
    one_feature = len(names) == 1 and names.isdisjoint([None, *reference])
    flat = isinstance(sample, list | tuple) and all(map(np.isscalar, sample[:1]))
    narrow = flat or getattr(sample, "shape", (0, 0))[1:] in ((), (1,))
    return len(parts) > 1 and (len(set(map(np.size, parts))) > 1 or one_feature or narrow)
