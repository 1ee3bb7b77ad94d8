"""Reading scipy's sparse matrices, a block of rows at a time."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse

from ocq.rows.frames import as_frame
from ocq.types import Floats, Ints, Table, is_stream

Sparse: TypeAlias = Any  # a csr_array

MAX_SPARSE_COLUMNS = 2**20  # what scikit-learn's hashing gives
_BLOCK_CELLS = 2**20
_LARGEST = 1e38  # about the largest number in single precision
_INSTEAD = {
    "scorer": "Leave it out, or pass dense embeddings.",
    "columns": "Choose the columns yourself in both tables, as in matrix[:, kept].",
    "drift": "Their columns have no useful standard deviations, so give True or False.",
    "given": "Count each condition by itself, or pass dense embeddings.",
}


def as_sparse(table: Table, name: str, width: int | None = None) -> Sparse:
    """Return the matrix by rows, which may share its memory. `width` is the positives'."""
    if is_stream(table):
        raise TypeError(
            f"The positives are sparse, so {name} cannot be a stream. Join the chunks with "
            "scipy.sparse.vstack."
        )
    if not (issparse(table) or isinstance(table, np.ndarray)):
        raise TypeError(
            f"The positives are sparse, so {name} must be a sparse matrix or an array, not "
            f"{type(table).__name__}. Transform it as you did the positives."
        )
    if table.ndim != 2 or table.dtype.kind not in "fiub":
        raise ValueError(f"{name} must hold real numbers, in rows and columns.")
    if not 0 < table.shape[1] <= MAX_SPARSE_COLUMNS:
        raise ValueError(
            f"{name} has {table.shape[1]:,} columns; a sparse matrix may have 1 to "
            f"{MAX_SPARSE_COLUMNS:,}."
        )
    if width not in (None, table.shape[1]):
        raise ValueError(
            f"{name} has {table.shape[1]:,} columns, but the positives have {width:,}. Make both "
            "with one vocabulary: fit it to the two tables together."
        )
    if not table.shape[0]:
        raise ValueError(f"{name} is empty: it has no rows.")
    matrix = csr_array(table)
    if not -_LARGEST < matrix.data.min(initial=0) * 1.0 <= matrix.data.max(initial=0) < _LARGEST:
        column = matrix.indices[(~(np.abs(matrix.data) < _LARGEST)).argmax()]
        raise ValueError(
            f"Column {column} of {name} has an empty or infinite cell, or one beyond "
            f"{_LARGEST:g}. A sparse matrix cannot have any: correct it, or make it 0."
        )
    return matrix


def refuse_dense_options(**options: Any) -> None:
    for option in (option for option, value in options.items() if value is not None):
        raise TypeError(f"{option}= cannot work on sparse positives. {_INSTEAD[option]}")


def refuse_named_columns(table: Table, option: str, specs: list[Any]) -> None:
    """Raise if the table is sparse, and an option names a column of it."""
    for spec in specs if issparse(table) else ():
        if not (spec is None or pd.api.types.is_list_like(spec)):
            raise TypeError(
                f"A sparse matrix has no column {spec!r}. Give {option} an array with a value for "
                "each row."
            )


def frame_of(sample: Table) -> pd.DataFrame:
    """Return the sample as a DataFrame. A sparse one gives only the number of each row."""
    if issparse(sample):
        return pd.DataFrame({"row": np.arange(sample.shape[0])})
    return as_frame(sample, "sample")


def plain_rows(matrix: Sparse, rows: Ints | slice) -> Sparse:
    """Return a copy of some rows in one form, whatever their dtype, order of cells and zeros."""
    block = matrix[rows].astype(np.float32)
    block.sum_duplicates()
    block.eliminate_zeros()
    return block


def blocks_of(matrix: Sparse) -> Iterator[Sparse]:
    """Yield the plain rows, about a million stored cells at a time."""
    load = matrix.indptr[:-1] + 32 * np.arange(matrix.shape[0])
    starts = np.unique(load // _BLOCK_CELLS, return_index=True)[1].tolist()
    for start, stop in zip(starts, [*starts[1:], None], strict=True):
        yield plain_rows(matrix, slice(start, stop))


def with_cells(block: Sparse, values: Any) -> Sparse:
    """Return the block with other values in its stored cells."""
    return csr_array((values, block.indices, block.indptr), block.shape)


def owners(block: Sparse) -> Ints:
    """Return the row of each stored cell."""
    return np.repeat(np.arange(block.shape[0]), np.diff(block.indptr))


def sparse_hashes(matrix: Sparse) -> Ints:
    """Return 64 bits for each row, which only its duplicates share."""

    def hashed(block: Sparse) -> Ints:
        cells = block.indices.astype(np.uint64) << np.uint64(32) | block.data.view(np.uint32)
        sums = np.append(np.uint64(0), pd.util.hash_array(cells).cumsum())
        return np.diff(sums[block.indptr])

    return np.concatenate([hashed(block) for block in blocks_of(matrix)])


def unit_rows(block: Sparse) -> tuple[Sparse, Floats]:
    """Return the rows at length 1, and their lengths, once logarithms have tamed large counts."""
    values = np.copysign(np.log1p(np.abs(block.data)), block.data)
    lengths = np.sqrt(with_cells(block, np.square(values, dtype=float)).sum(axis=1))
    values /= lengths.astype(np.float32).repeat(np.diff(block.indptr))
    return with_cells(block, values), lengths
