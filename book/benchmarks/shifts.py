"""Check the printed assumptions: move normal positives, or put negatives close to them.

Run as: python book/benchmarks/shifts.py
"""

import pandas as pd
import tasks
from timing import save

import ocq

SEED = 2


def main():
    rows = []
    for case in tasks.cases(SEED, 8, [tasks.shifted, tasks.lurking]):
        [(sample, truth)] = case.samples
        found = ocq.quantify(case.positives, sample)
        low, high, error = found.conf_low, found.conf_high, abs(found.estimate - truth)
        rows.append((case.board, case.task, error, low <= truth <= high, high - low))
    runs = pd.DataFrame(rows, columns=["case", "distance", "error", "covered", "width"])
    table = (100 * runs.groupby(["case", "distance"], sort=False).mean()).round(1).reset_index()
    save(table.to_numpy().tolist(), list(table), "shifts")


if __name__ == "__main__":
    main()
