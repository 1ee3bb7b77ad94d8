"""Measure the default beside its rivals, on samples that its constants were not fitted to.

Run as: python book/benchmarks/accuracy.py
"""

from itertools import chain

import numpy as np
import pandas as pd
import rivals
import tasks
from timing import save

import ocq

SEED = 2
OPTIONS = {"default": {}, "drift=False": {"drift": False}, "PAT": {"method": "pat"}}


def trees(positives, sample):
    both = pd.get_dummies(pd.concat([positives, sample])).astype(float)
    known, seen = np.split(both.fillna(both.median()).fillna(0).to_numpy(), [len(positives)])
    return rivals.trees(known)(seen)


def trials():
    for case in chain(
        tasks.cases(SEED, 3, [tasks.chosen]),
        tasks.cases(SEED, 1, [tasks.every_class, tasks.drifting, tasks.far]),
    ):
        reference = ocq.fit(case.positives)
        for sample, truth in case.samples:
            for name, options in OPTIONS.items():
                one = ocq.quantify(reference, sample, **options)
                yield case.board, case.task, name, truth, one.estimate, one.conf_low, one.conf_high
            yield case.board, case.task, "trees", truth, *trees(case.positives, sample)


def main():
    keys = ["board", "task", "method"]
    runs = pd.DataFrame(trials(), columns=[*keys, "truth", "estimate", "low", "high"])
    runs = runs.assign(
        error=(runs["estimate"] - runs["truth"]).abs(),
        covered=runs["truth"].between(runs["low"], runs["high"]).where(runs["low"].notna()),
        width=runs["high"] - runs["low"],
    ).astype({"covered": float})
    table = 100 * runs.groupby(keys, sort=False)[["error", "covered", "width"]].mean()
    table = table.round(2).reset_index()
    save(table.to_numpy().tolist(), list(table.columns), "accuracy")


if __name__ == "__main__":
    main()
