"""Calls that overlap leave BLAS as they found it."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from threadpoolctl import ThreadpoolController

from ocq.blocks import in_threads
from ocq.studies.parallel import run_tasks


def large_job(work):
    in_threads(lambda _: work(), [0], 2**30)


def study(work):
    run_tasks(work, [()], n_jobs=1, progress=False, unit="task")


@pytest.mark.parametrize("run", [large_job, study])
def test_the_first_call_ends_before_the_second(run):
    blas = ThreadpoolController().select(user_api="blas")
    first_in, second_in, first_out = Event(), Event(), Event()
    with blas.limit(limits=2), ThreadPoolExecutor(2) as pool:
        before = blas.info()
        first = pool.submit(run, lambda: (first_in.set(), second_in.wait(10)))
        first_in.wait(10)
        second = pool.submit(run, lambda: (second_in.set(), first_out.wait(10)))
        first.result()
        first_out.set()
        second.result()
        assert blas.info() == before
