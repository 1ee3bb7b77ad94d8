"""Check the printed assumption: how often the interval holds when normal positives have moved.

Run as: python book/benchmarks/shifts.py
"""

from itertools import product

import numpy as np
import pandas as pd
from timing import save

import ocq

SIZES = (0.25, 0.5, 0.75, 1, 1.5, 2)  # the length of the move, in standard deviations
# rows in each table, columns, and the distance to the negatives
DESIGNS = list(product((120, 500, 3000), (2, 6, 30), (4, 8, 20)))
REPEATS = 6


def cases(seed):
    rng = np.random.default_rng(seed)
    for size, (m, width, gap) in product(SIZES, DESIGNS * REPEATS):
        sample, hits = rng.normal(size=(m, width)), rng.integers(m // 10, m * 9 // 10)
        direction = rng.normal(size=width)
        sample[:hits] += size * direction / np.linalg.norm(direction)
        sample[hits:] += gap / np.sqrt(width)
        yield size, rng.normal(size=(m, width)), sample, hits / m


def main():
    rows = []
    for size, positives, sample, truth in cases(0):
        found = ocq.quantify(positives, sample)
        covered, width = (
            found.conf_low <= truth <= found.conf_high,
            found.conf_high - found.conf_low,
        )
        rows.append((size, abs(found.estimate - truth), covered, width))
    runs = pd.DataFrame(rows, columns=["move", "error", "covered", "width"])
    table = (100 * runs.groupby("move").mean()).round(1)
    save(list(table.itertuples()), ["move", *table.columns], "shifts")


if __name__ == "__main__":
    main()
