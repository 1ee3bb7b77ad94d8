"""Take each part or step out of the learnt score, and measure what the error becomes.

Every variant gets the same samples, and is read with drift=False, which uses that score alone.

Run as: python book/benchmarks/ablation.py
"""

from unittest import mock

import numpy as np
import pandas as pd
import tasks
from timing import save

import ocq
from ocq.scoring.learnt import constants


def without(name):
    return {"BLEND": {part: weight for part, weight in constants.BLEND.items() if part != name}}


VARIANTS = {
    "nothing": {"BLEND": constants.BLEND},
    **{f"the part '{name}'": without(name) for name in constants.BLEND},
    "the caps": {"ONE_SIDED": ()},
    "the steps": {"STEP_HEIGHT": 0},
    "the scorer alone": {"PRICES": {"column": constants.PRICES["column"]}},
    "the column alone": {"PRICES": {"scorer": constants.PRICES["scorer"]}},
    "caution in marking": {"ROWS_PER_POSITIVE": 2},
}


def simulated(width, share, change, rng):
    for _ in range(15):
        sample = rng.normal(size=(500, width))
        sample[round(500 * share) :] = change(sample[round(500 * share) :])
        yield rng.normal(size=(500, width)), [(sample, share)]


def skewed(rng):
    for positives, [(sample, share)] in simulated(6, 0.5, lambda x: x - 4 * np.eye(6)[0], rng):
        yield np.exp(2 * positives), [(np.exp(2 * sample), share)]


def both_sides(rows):
    return rows + np.resize([-6, 6], (len(rows), 1)) * np.eye(rows.shape[1])[0]


def cases():
    for case in tasks.cases(0, 1, (tasks.every_class, tasks.chosen)):
        yield case.board, case.task, case.positives, case.samples
    rng = np.random.default_rng(0)
    for board, made in {
        "both sides": simulated(30, 0.5, both_sides, rng),
        "one column": simulated(50, 0.93, lambda rows: rows + 5 * np.eye(50)[0], rng),
        "inside": simulated(10, 0.4, lambda rows: 0.3 * rows, rng),
        "skewed": skewed(rng),
    }.items():
        yield from ((board, board, *case) for case in made)


def main():
    errors = []
    for board, task, positives, samples in cases():
        reference = ocq.fit(positives)
        for name, changes in VARIANTS.items():
            with mock.patch.multiple(constants, **changes):
                for sample, truth in samples[1:3] or samples:
                    estimate = ocq.quantify(reference, sample, drift=False).estimate
                    errors.append((name, board, task, 100 * abs(estimate - truth)))
    errors = pd.DataFrame(errors, columns=["left out", "board", "task", "error"])
    by_task = errors.groupby(["left out", "board", "task"], sort=False).mean()
    table = by_task.pivot_table("error", "left out", "board", sort=False).round(2).reset_index()
    save(table.to_numpy().tolist(), list(table.columns), "ablation")


if __name__ == "__main__":
    main()
