"""Running a study's independent tasks through joblib, with a progress bar."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ocq.blocks import one_blas_thread, thread_pools

Result = TypeVar("Result")


def run_tasks(
    work: Callable[..., Result],
    tasks: Sequence[tuple[Any, ...]],
    *,
    n_jobs: int | None,
    progress: bool,
    unit: str,
) -> list[Result]:
    """Return `work(*task)` for each task, in order, on the active joblib backend."""
    from joblib import Parallel, delayed
    from joblib.parallel import get_active_backend
    from tqdm import tqdm

    # The multiprocessing backend gives its results only at the end, so its bar cannot move.
    one_by_one = get_active_backend()[0].supports_return_generator
    # Tasks in threads share one limit, and the first to finish would lift it for the others.
    with one_blas_thread():
        results = Parallel(n_jobs=n_jobs, return_as="generator" if one_by_one else "list")(
            delayed(_on_one_thread)(work, task) for task in tasks
        )
        return list(tqdm(results, total=len(tasks), unit=unit, disable=not progress, leave=False))


def _on_one_thread(work: Callable[..., Result], task: tuple[Any, ...]) -> Result:
    """BLAS rounds differently with the thread count, which would tie results to `n_jobs`."""
    with thread_pools().limit(limits=1):
        return work(*task)
