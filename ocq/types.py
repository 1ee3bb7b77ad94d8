"""Type names shared across the package, and how to tell a stream from a table."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]

# A pandas, Polars or Arrow table, a Series, an array or a list of rows.
Table: TypeAlias = Any
Seed: TypeAlias = int | np.random.Generator | None

MatrixScore: TypeAlias = Callable[[Floats], Floats]
ScoreFunction: TypeAlias = Callable[[Table], Floats]
Scorer: TypeAlias = Callable[[Table], ScoreFunction]


def is_stream(sample: Any) -> bool:
    """Whether the sample is an iterator of tables or a Dask collection."""
    return isinstance(sample, Iterator) or hasattr(type(sample), "to_delayed")
