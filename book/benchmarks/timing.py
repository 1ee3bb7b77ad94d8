"""What the timing scripts share."""

import timeit
from pathlib import Path

import numpy as np
import pandas as pd

RESULTS = Path(__file__).parents[2] / "book" / "results"
WIDTH = 27


def milliseconds(*calls, budget=6):
    """Return each call's median time. They take turns, so a busy moment hurts them alike.

    After a round that does not count come as many as fit in `budget` seconds, from three to nine.
    """
    first = [timeit.timeit(call, number=1) for call in calls]
    numbers = [int(np.clip(budget / 120 / seconds, 1, 500)) for seconds in first]
    rounds = [
        [timeit.timeit(call, number=k) / k for call, k in zip(calls, numbers, strict=True)]
        for _ in range(int(np.clip(budget / sum(first), 3, 9)))
    ]
    return 1000 * np.median(rounds, axis=0)


def tables(m, n, *, seed=0, apart=1):
    """Return correlated positives, and a sample of which every other row is shifted."""
    mixing = np.eye(WIDTH) + np.random.default_rng(99).normal(size=(WIDTH, WIDTH)) / WIDTH
    rng = np.random.default_rng(seed)
    sample = rng.normal(size=(n, WIDTH))
    sample[::2] += apart
    return rng.normal(size=(m, WIDTH)) @ mixing, sample @ mixing


def frame(rows):
    return pd.DataFrame(rows).add_prefix("x")


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.2g}" if value < 10 else f"{value:.0f}"


def save(rows, columns, name):
    table = pd.DataFrame(rows, columns=columns)
    print(table.to_string(index=False), end="\n\n")
    table.to_csv(RESULTS / f"{name}.csv", index=False)
