"""Measure error and coverage where the sample's positives are not a random draw of the labelled.

Run as: python book/benchmarks/drift.py
"""

import numpy as np
import pandas as pd
from accuracy import assuming_none, trees
from timing import save

import ocq

SPLITS, SAMPLES, SAMPLE_SIZE, MOST_LABELLED = 8, 6, 400, 1000
METHODS = {"default": "adaptive", "drift=False": assuming_none, "PAT": "pat", "trees": trees}

# Each kind of drift takes a table and the positive class, and flags the rows that may be labelled.


def first_panel(table, positive, rng):
    return table["panel"] == 1


def another_mix(column):
    def flag(table, positive, rng):
        units, names = pd.factorize(table[column])
        return rng.random(len(table)) < rng.uniform(0.2, 0.8, len(names))[units]

    return flag


def mostly(condition):
    return lambda table, positive, rng: (
        rng.random(len(table)) < np.where(table.eval(condition), 0.8, 0.2)
    )


def higher_in(place):
    def flag(table, positive, rng):
        ranks = table.iloc[:, place].groupby(table["label"]).rank(pct=True)
        return rng.random(len(table)) < 0.25 + 0.5 * ranks

    return flag


def recalibrated(most):
    """Halve at random, and move the other half's columns by up to `most` standard deviations."""

    def flag(table, positive, rng):
        labelled, columns = rng.random(len(table)) < 0.5, table.columns.drop("label")
        spreads = table.loc[table["label"] == positive, columns].std()
        offsets = rng.uniform(0, most) * rng.choice([-1, 1], len(columns)) * spreads
        table[columns] = table[columns] + np.outer(~labelled, offsets)
        return labelled

    return flag


TASKS = {
    "tuned on": {
        "pendigits 3, other writers": ("pendigits", 3, first_panel),
        "pendigits 5, other writers": ("pendigits", 5, first_panel),
        "pendigits 7, other writers": ("pendigits", 7, first_panel),
        "q, another mix of writers": ("handwritten_qg", "q", another_mix("writer")),
        "frogs, another mix of recordings": ("anuran_calls", "Hylidae", another_mix("recording")),
        "spoken 0, more women": ("arabic_digit", 0, mostly("sex == 'male'")),
        "wingbeats 3, warmer": ("wingbeats", 3, mostly("temperature < 25")),
        "pulsars, the clearer ones known": ("htru2", 1, higher_in(2)),
        "red wine, recalibrated": ("wine_quality", "red", recalibrated(0.2)),
        "letter W, recalibrated": ("letter", "W", recalibrated(0.2)),
    },
    "held back": {
        "pendigits 2, other writers": ("pendigits", 2, first_panel),
        "pendigits 8, other writers": ("pendigits", 8, first_panel),
        "other frogs, another mix": ("anuran_calls", "Leptodactylidae", another_mix("recording")),
        "spoken 6, more men": ("arabic_digit", 6, mostly("sex == 'female'")),
        "letter M, the wider ones known": ("letter", "M", higher_in(2)),
        "letter A, recalibrated": ("letter", "A", recalibrated(0.3)),
        "white wine, recalibrated": ("wine_quality", "white", recalibrated(0.3)),
        "pulsars, recalibrated": ("htru2", 1, recalibrated(0.2)),
    },
}
WITH_ORIGIN = {"pendigits", "handwritten_qg", "anuran_calls", "arabic_digit"}


def one_split(whole, positive, flag, seed):
    table = whole.copy()
    labelled = np.asarray(flag(table, positive, np.random.default_rng(seed)))
    return ocq.evaluate(
        table,
        "label",
        positive=positive,
        methods=METHODS,
        labelled=labelled,
        n_positives=min(MOST_LABELLED, int((table["label"][labelled] == positive).sum())),
        sample_size=min(SAMPLE_SIZE, int((table["label"][~labelled] == positive).sum())),
        splits=1,
        samples=SAMPLES,
        rng=seed,
        progress=False,
    )


def measure(name, positive, flag):
    whole = ocq.datasets.load(name, origin=name in WITH_ORIGIN)
    trials = pd.concat([one_split(whole, positive, flag, seed) for seed in range(SPLITS)])
    figures = pd.DataFrame(
        {
            "error": (trials["estimate"] - trials["truth"]).abs(),
            "covered": trials["truth"].between(trials["conf_low"], trials["conf_high"]),
            "width": trials["conf_high"] - trials["conf_low"],
        }
    )
    means = 100 * figures.groupby(trials["method"].to_numpy(), sort=False).mean()
    return means.assign(covered=means["covered"].where(means["width"].notna())).round(2)


def main():
    rows = [
        (kind, task, *row)
        for kind, tasks in TASKS.items()
        for task, design in tasks.items()
        for row in measure(*design).itertuples()
    ]
    save(rows, ["kind", "task", "method", "error", "covered", "width"], "drift")


if __name__ == "__main__":
    main()
