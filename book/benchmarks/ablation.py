"""Take each part or step out of the learnt score, and measure what the error becomes.

Every variant gets the same samples, and is read with drift=False, which uses that score alone.

Run as: python book/benchmarks/ablation.py
"""

from unittest import mock

import numpy as np
import pandas as pd
from accuracy import TASKS
from timing import save

import ocq
from ocq.scoring.learnt import constants

SPLITS = 30
MOST_LABELLED = 1000


def without(name):
    def others(blends):
        kept = ({part: weight for part, weight in one.items() if part != name} for one in blends)
        return tuple(filter(None, kept))

    return {"FIRST_GUESSES": others(constants.FIRST_GUESSES), "BLENDS": others(constants.BLENDS)}


VARIANTS = {
    "nothing": {"ROUNDS": constants.ROUNDS},
    **{
        f"the part '{name}'": without(name)
        for name in ("ratio", "ridge", "laws", "density", "scorer", "column")
    },
    "the second round": {"ROUNDS": 1},
    "the choice of blends": {
        "FIRST_GUESSES": constants.FIRST_GUESSES[:1],
        "BLENDS": constants.BLENDS[:1],
    },
    "the price of switching": {"SWITCH": 0},
    "caution in marking": {"ROWS_PER_POSITIVE": 2},
    "the columns' normal scores": {"VALUE_WEIGHT": 1},
    "the columns' own values": {"VALUE_WEIGHT": 0},
    "whitening": {"WHITENING": 0},
    "the background density": {"BACKGROUND": 0},
    "the rule for far rows": {"FAR_OUT": np.inf},
}


def real(name, positive, size, rng):
    table = ocq.datasets.load(name)
    own = (table.pop("label") == positive).to_numpy()
    for _ in range(SPLITS):
        positives, negatives = (
            rng.permutation(table.to_numpy(float)[side]) for side in (own, ~own)
        )
        hits = rng.integers(size + 1)
        sample = np.r_[positives[:hits], negatives[: size - hits]]
        yield positives[size:][:MOST_LABELLED], sample, hits / len(sample)


def simulated(width, share, change, rng):
    for _ in range(SPLITS // 2):
        sample = rng.normal(size=(500, width))
        sample[round(500 * share) :] = change(sample[round(500 * share) :])
        yield rng.normal(size=(500, width)), sample, share


def skewed(rng):
    for positives, sample, share in simulated(6, 0.5, lambda rows: rows - [4, 0, 0, 0, 0, 0], rng):
        yield np.exp(2 * positives), np.exp(2 * sample), share


def cases():
    rng = np.random.default_rng(0)
    for kind in ("the paper's", "overlapping"):
        for task in TASKS[kind]:
            yield from ((kind, *case) for case in real(*task, rng))
    for kind, made in {
        "one column": simulated(50, 0.93, lambda rows: rows + 5 * np.eye(50)[0], rng),
        "three columns": simulated(100, 0.5, lambda rows: rows + 2.5 * (np.arange(100) < 3), rng),
        "inside": simulated(10, 0.4, lambda rows: 0.3 * rows, rng),
        "skewed": skewed(rng),
        "few and far": simulated(
            4, 0.99, lambda rows: rows + 30 * np.eye(4)[np.arange(len(rows)) % 4], rng
        ),
    }.items():
        yield from ((kind, *case) for case in made)


def main():
    errors = []
    for kind, positives, sample, truth in cases():
        reference = ocq.fit(positives)
        for name, changes in VARIANTS.items():
            with mock.patch.multiple(constants, **changes):
                estimate = ocq.quantify(reference, sample, drift=False).estimate
            errors.append((name, kind, 100 * abs(estimate - truth)))
    errors = pd.DataFrame(errors, columns=["left out", "kind", "error"])
    table = errors.pivot_table("error", "left out", "kind", sort=False).round(2).reset_index()
    save(table.to_numpy().tolist(), list(table.columns), "ablation")


if __name__ == "__main__":
    main()
