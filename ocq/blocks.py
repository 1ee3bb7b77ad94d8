"""Working through many rows a block at a time, so that scratch arrays stay in cache."""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from threading import Lock
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

BLOCK_CELLS = 2**17
_CELLS_FOR_THREADS = 2**24
_LIMITING = Lock()
_holders: list[None] = []  # one for each call that is within `one_blas_thread`
_limit = ExitStack()

Task = TypeVar("Task")
Result = TypeVar("Result")


def in_blocks(
    work: Callable[[NDArray], NDArray],
    rows: NDArray,
    width: int,
    *,
    least: int = 256,
    cost: int = 0,
) -> NDArray:
    """Return `work(rows)`, where each row needs about `width` numbers of scratch space.

    Give `cost`, the steps that a row takes, only if the work is safe to run in threads.
    """
    step = max(least, BLOCK_CELLS // width)
    if len(rows) <= step:
        return work(rows)
    blocks = [rows[at : at + step] for at in range(0, len(rows), step)]
    return np.concatenate(in_threads(work, blocks, len(rows) * cost))


def evenly_spaced(rows: NDArray, most: int) -> NDArray:
    """Return at most `most` of the rows, spread over the whole array."""
    if len(rows) <= most:
        return rows
    return rows[(2 * np.arange(most) + 1) * len(rows) // (2 * most)]


def scattered(rows: NDArray, most: int) -> NDArray:
    """Like `evenly_spaced`, but out of step with any pattern that repeats every so many rows."""
    if len(rows) <= most:
        return rows
    return rows[scattered_places(len(rows), most)]


@lru_cache(maxsize=16)
def scattered_places(length: int, most: int) -> NDArray:
    """Return the places of the rows that `scattered` takes. Callers share the array."""
    most = min(most, length)
    edges = np.arange(most + 1) * length // most
    within = np.arange(most) * (5**0.5 - 1) / 2 % 1
    return edges[:-1] + (within * np.diff(edges)).astype(int)


def in_threads(work: Callable[[Task], Result], tasks: Sequence[Task], cells: int) -> list[Result]:
    """Return `work(task)` for each task, on the threads that BLAS would otherwise have used.

    Much of numpy runs on one core, and BLAS gains little on small blocks. `cells` is the size of
    the whole job: a small one is not worth the threads' start, and one that overlaps another
    finds them taken.
    """
    if cells < _CELLS_FOR_THREADS:
        return list(map(work, tasks))
    with one_blas_thread() as threads, ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, tasks))


def thread_pools() -> Any:
    """Return threadpoolctl's controller of the libraries that are loaded."""
    return _pools_among(len(sys.modules))


@lru_cache(maxsize=1)
def _pools_among(n_modules: int) -> Any:
    """The search outlasts a small task, and only a new module brings a new library."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[int]:
    """Keep BLAS on one thread, and yield how many it had.

    The limit holds for the whole process, so overlapping calls share one, and the last lifts it.
    A limit each would end by restoring another's.
    """
    blas = thread_pools().select(user_api="blas")
    with _LIMITING:
        threads = min((library["num_threads"] for library in blas.info()), default=1)
        if not _holders:
            _limit.enter_context(blas.limit(limits=1))
        _holders.append(None)
    try:
        yield threads
    finally:
        with _LIMITING:
            _holders.pop()
            if not _holders:
                _limit.close()
