"""Measure how time and memory grow: ten times the rows, many groups or columns, and a cluster.

Run as: python book/benchmarks/scale.py
"""

import tempfile
import time
import tracemalloc
from functools import partial

import dask.dataframe as dd
import numpy as np
from dask.distributed import Client, LocalCluster
from timing import figure, frame, milliseconds, save, tables

import ocq

METHODS = ("adaptive", "pat")


def in_memory(reference, sample):
    tenth, groups = (
        sample[:100_000].copy(),
        np.random.default_rng(0).integers(20_000, size=len(sample)),
    )
    for method in METHODS:
        count = partial(ocq.quantify, reference, method=method)
        times = milliseconds(
            partial(count, tenth), partial(count, sample), partial(count, sample, by=groups)
        )
        yield method, *map(figure, times), figure(megabytes(partial(count, sample)))
    score = reference.score
    yield (
        "scoring alone",
        *map(figure, milliseconds(partial(score, tenth), partial(score, sample))),
        "",
        "",
    )


def wide():
    """Time fitting and counting together, on 1,000 rows in each table."""
    rng = np.random.default_rng(0)
    for width in (500, 5000):
        positives, sample = rng.normal(size=(2, 1000, width))
        sample[::2] += 20 / np.sqrt(width)
        count = partial(ocq.quantify, positives, sample)
        yield f"{width:,}", figure(milliseconds(count)[0] / 1000), figure(megabytes(count))


def megabytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def on_a_cluster(positives):
    reference = ocq.fit(frame(positives))
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(n_workers=2, **options) as cluster,
        Client(cluster),
    ):
        for part in range(40):
            rows = tables(1, 250_000, seed=part + 1)[1]
            frame(rows).assign(day=part).to_parquet(f"{folder}/{part}.parquet")
        survey = dd.read_parquet(folder)
        ocq.quantify(reference, survey.partitions[:2])  # so that no timing pays for the imports
        for method in METHODS:
            seconds = []
            for by in (None, "day"):
                start = time.perf_counter()
                result = ocq.quantify(reference, survey, method=method, by=by)
                seconds.append(figure(time.perf_counter() - start))
            yield method, *seconds, f"{result['count'].sum() / result['n'].sum():.3f}"


def main():
    positives, sample = tables(50_000, 1_000_000)
    columns = [
        "Method",
        "100,000 rows, ms",
        "1,000,000 rows, ms",
        "In 20,000 groups, ms",
        "Memory, MB",
    ]
    save(in_memory(ocq.fit(positives), sample), columns, "speed_scale")
    save(wide(), ["Columns", "Time, s", "Memory, MB"], "speed_wide")
    save(
        on_a_cluster(positives),
        ["Method", "Whole, s", "By day, s", "Share (truth 0.5)"],
        "speed_dask",
    )


if __name__ == "__main__":
    main()
