"""What the timing scripts share."""

import timeit
from pathlib import Path

import numpy as np
import pandas as pd

RESULTS = Path(__file__).parents[2] / "book" / "results"
WIDTH = 27


def milliseconds(*calls):
    """Return each call's best time. They take turns, so a busy moment hurts them alike."""
    first = [timeit.timeit(call, number=1) for call in calls]
    best = np.array(first)
    for _ in range(int(np.clip(6 / sum(first), 1, 7))):
        for at, call in enumerate(calls):
            number = int(np.clip(0.05 / best[at], 1, 500))
            best[at] = min(best[at], timeit.timeit(call, number=number) / number)
    return 1000 * best


def tables(m, n, *, seed=0):
    """Return correlated positives, and a sample of which every other row is shifted."""
    mixing = np.eye(WIDTH) + np.random.default_rng(99).normal(size=(WIDTH, WIDTH)) / WIDTH
    rng = np.random.default_rng(seed)
    sample = rng.normal(size=(n, WIDTH))
    sample[::2] += 1
    return rng.normal(size=(m, WIDTH)) @ mixing, sample @ mixing


def frame(rows):
    return pd.DataFrame(rows).add_prefix("x")


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.2g}" if value < 10 else f"{value:.0f}"


def save(rows, columns, name):
    table = pd.DataFrame(rows, columns=columns)
    print(table.to_string(index=False), end="\n\n")
    table.to_csv(RESULTS / f"{name}.csv", index=False)
