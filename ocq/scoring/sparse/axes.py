"""Axes for sparse rows that owe nothing to which table a row is in, and the rows' near-copies."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, vstack

from ocq.rows.sparse import Sparse, plain_rows, sparse_hashes, unit_rows, with_cells
from ocq.scoring.folds.near_copies import clumps, near_copies
from ocq.types import Floats, Ints

# book/benchmarks/text.py weighs these two.
_AXES = 16
_RARITY = 0.3  # a column's weight is the number of rows that use it, to minus this power

_MOST_TEACHING = 5_000  # rows, and
_MOST_TEACHING_CELLS = 4e6  # stored cells, from which the axes are learnt
_SKETCH = 128  # random axes, which keep enough of the distances to show near-copies


def shared_axes(matrices: Sequence[Sparse]) -> tuple[Ints, Floats]:
    """Return the columns that several rows use, and the leading singular vectors in them."""
    from sklearn.utils.extmath import randomized_svd

    rows = _teachers(matrices)
    # Near-copies would pull the axes towards themselves, and so set their own table off.
    copies = sparse_near_copies(sketch(rows), np.arange(rows.shape[0]))
    rows = rows[np.unique(copies, return_index=True)[1]]
    columns, weights, rows = _by_rarity(rows, _RARITY, fewest_users=2)
    if not len(columns):
        return columns, np.empty((0, 0))
    _, values, axes = randomized_svd(rows, _AXES, n_iter=3, random_state=0)
    # An axis beyond the rows' rank holds only rounding.
    return columns, np.ascontiguousarray(axes[values > 1e-4 * values[0]].T * weights[:, None])


def _teachers(matrices: Sequence[Sparse]) -> Sparse:
    """Return the distinct rows with the lowest hashes, which favours no table and no order."""
    hashes = np.concatenate([sparse_hashes(one) for one in matrices])
    per_row = 1 + sum(one.nnz for one in matrices) / len(hashes)
    most = int(np.clip(_MOST_TEACHING_CELLS / per_row, _AXES, _MOST_TEACHING))
    chosen, parts, start = np.sort(np.unique(hashes, return_index=True)[1][:most]), [], 0
    for one in matrices:
        stop = start + one.shape[0]
        parts.append(plain_rows(one, chosen[(start <= chosen) & (chosen < stop)] - start))
        start = stop
    return vstack(parts, format="csr")[hashes[chosen].argsort()]


def _by_rarity(rows: Sparse, power: float, fewest_users: int) -> tuple[Ints, Floats, Sparse]:
    """Return the columns in use, their weights, and the weighted rows at length 1."""
    users = np.bincount(rows.indices, minlength=rows.shape[1])
    columns = np.flatnonzero(users >= fewest_users)
    weights, rows = (users[columns] ** -power).astype(np.float32), unit_rows(rows[:, columns])[0]
    return columns, weights, unit_rows(with_cells(rows, rows.data * weights[rows.indices]))[0]


def sketch(rows: Sparse) -> Floats:
    """Return dense points about as far apart as the plain rows, once rare columns count most."""
    columns, _, rows = _by_rarity(rows, 0.5, fewest_users=1)
    # Each column is added to one axis, with a random sign.
    draws = np.random.default_rng(0).integers(2 * _SKETCH, size=len(columns))
    signs, axes = np.divmod(draws, _SKETCH)
    hashing = csr_array((2.0 * signs - 1, axes, np.arange(len(axes) + 1)), (len(axes), _SKETCH))
    return (rows @ hashing).toarray()


def sparse_near_copies(points: Floats, duplicates: Ints) -> Ints:
    return near_copies(points, clumps(points, duplicates))
