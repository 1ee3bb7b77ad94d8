"""The ways to part each class into training rows and test rows."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import pandas as pd

from ocq.types import Flags, Ints

# Each class's training rows and test rows, in random order. The positives come first.
Halves: TypeAlias = list[tuple[Ints, Ints]]
Halving: TypeAlias = Callable[[list[Ints], np.random.Generator], Halves]


def at_random(classes: list[Ints], rng: np.random.Generator) -> Halves:
    """Halve each class row by row. An odd row goes to the test half."""
    parts = (np.array_split(rng.permutation(rows), 2) for rows in classes)
    return [(training, test) for test, training in parts]


def by_flags(is_training: Flags, classes: list[Ints], rng: np.random.Generator) -> Halves:
    shuffled = map(rng.permutation, classes)
    return [(rows[is_training[rows]], rows[~is_training[rows]]) for rows in shuffled]


def by_groups(groups: Ints, classes: list[Ints], rng: np.random.Generator) -> Halves:
    """Deal whole groups in random order, each to the half with fewer rows of the class in hand.

    scikit-learn's StratifiedGroupKFold deals in order of size, so every split would be alike.
    """
    is_training = np.zeros(groups.max() + 1, dtype=bool)
    dealt = np.zeros_like(is_training)
    for rows in classes:
        sizes = np.bincount(groups[rows], minlength=len(dealt))
        lead = sizes[is_training].sum() - sizes[dealt & ~is_training].sum()
        for group in rng.permutation(pd.unique(groups[rows])):
            if not dealt[group]:
                dealt[group], is_training[group] = True, lead < 0
                lead += sizes[group] if lead < 0 else -sizes[group]
    return by_flags(is_training[groups], classes, rng)
