"""Type names shared across the package."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]

# A pandas, Polars or Arrow table, a Series, an array or a list of rows.
Table: TypeAlias = Any
Seed: TypeAlias = int | np.random.Generator | None

ScoreFunction: TypeAlias = Callable[[Table], Floats]
Scorer: TypeAlias = Callable[[Table], ScoreFunction]
