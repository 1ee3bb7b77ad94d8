"""Working through many rows a block at a time, so that scratch arrays stay in cache."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

BLOCK_CELLS = 2**17


def in_blocks(
    work: Callable[[NDArray], NDArray], rows: NDArray, width: int, *, least: int = 256
) -> NDArray:
    """Return `work(rows)`, where each row needs about `width` numbers of scratch space."""
    step = max(least, BLOCK_CELLS // width)
    if len(rows) <= step:
        return work(rows)
    return np.concatenate([work(rows[at : at + step]) for at in range(0, len(rows), step)])


def evenly_spaced(rows: NDArray, most: int) -> NDArray:
    """Return at most `most` of the rows, spread over the whole array."""
    if len(rows) <= most:
        return rows
    return rows[(2 * np.arange(most) + 1) * len(rows) // (2 * most)]


def scattered(rows: NDArray, most: int) -> NDArray:
    """Like `evenly_spaced`, but out of step with any pattern that repeats every so many rows."""
    if len(rows) <= most:
        return rows
    edges = np.arange(most + 1) * len(rows) // most
    within = np.arange(most) * (5**0.5 - 1) / 2 % 1
    return rows[edges[:-1] + (within * np.diff(edges)).astype(int)]
