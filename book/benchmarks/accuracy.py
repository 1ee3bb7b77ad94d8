"""Measure the default method's limits, and its error beside best-bin estimation on extra trees.

Run as: python book/benchmarks/accuracy.py
"""

import rivals
from timing import save

import ocq

# data set, positive class, sample size
TASKS = {
    "the paper's": [
        ("arabic_digit", 0, 400),
        ("anuran_calls", "Hylidae", 500),
        ("handwritten_qg", "q", 400),
        ("letter", "W", 200),
        ("pendigits", 5, 500),
        ("htru2", 1, 500),
        ("wine_quality", "red", 500),
    ],
    "overlapping": [
        ("arabic_digit", 7, 400),
        ("letter", "O", 200),
        ("htru2", 0, 500),
        ("diabetes", "tested_negative", 120),
        ("wingbeats", 3, 500),
        ("wingbeats", 5, 500),
    ],
    "held back": [
        ("arabic_digit", 5, 400),
        ("letter", "K", 200),
        ("letter", "R", 200),
        ("pendigits", 3, 500),
        ("pendigits", 7, 500),
        ("wingbeats", 4, 500),
        ("letter", "G", 200),
    ],
}
MOST_POSITIVES = 2200  # half of them are for training


def trees(positives, sample):
    return rivals.trees(positives.to_numpy(float))(sample.to_numpy(float))[0]


def assuming_none(positives, sample):
    return ocq.quantify(positives, sample, drift=False)


def measure(name, positive, size):
    table = ocq.datasets.load(name).sample(frac=1, random_state=0)
    table = table[
        (table["label"] != positive) | ((table["label"] == positive).cumsum() <= MOST_POSITIVES)
    ]
    trials = ocq.evaluate(
        table,
        "label",
        positive=positive,
        methods=["adaptive", assuming_none, trees],
        sample_size=size,
        samples=5,
        progress=False,
    )
    errors = (trials["estimate"] - trials["truth"]).abs().groupby(trials["method"]).mean()
    ours = trials[trials["method"] == "adaptive"]
    return (
        *(100 * errors[["adaptive", "assuming_none", "trees"]]),
        100 * (ours["truth"] <= ours["conf_high"]).mean(),
        100 * ours["truth"].between(ours["conf_low"], ours["conf_high"]).mean(),
        100 * (ours["conf_high"] - ours["conf_low"]).mean(),
    )


def main():
    rows = [
        (kind, f"{name}: {positive}", *(round(value, 2) for value in measure(name, positive, size)))
        for kind, tasks in TASKS.items()
        for name, positive, size in tasks
    ]
    save(
        rows,
        ["kind", "task", "default", "drift=False", "trees", "under", "covered", "width"],
        "accuracy",
    )


if __name__ == "__main__":
    main()
