"""Measure exclusive=True beside separate counts and, where every class is known, beside QuaPy.

Run as: python book/benchmarks/classes.py

QuaPy is for this benchmark only, and ocq does not depend on it: pip install quapy==0.2.3
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from quapy.method.aggregative import EMQ, PACC, DMy, KDEyML
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from timing import save

import ocq


class Task(NamedTuple):
    data: str
    classes: int  # drawn at random from the data's
    known: int
    splits: int
    samples: int  # in each split
    offset: float = 0.0  # the sample's columns move by up to this many standard deviations


LABELLED, SIZE = 300, 1000
TASKS = [
    Task("wingbeats", 5, 5, 5, 6),
    Task("pendigits", 10, 10, 3, 5),
    Task("letter", 10, 10, 3, 5),
    Task("wingbeats", 5, 4, 15, 2),
    Task("pendigits", 10, 5, 12, 2),
    Task("letter", 26, 8, 8, 2),
    Task("pendigits", 10, 5, 12, 1, offset=0.2),
    Task("letter", 10, 5, 12, 1, offset=0.2),
]
CLASSIFIERS = {
    "logistic": LogisticRegression(max_iter=1000),
    "SVM": CalibratedClassifierCV(SVC(C=10), cv=3, ensemble=False),
    "extra trees": ExtraTreesClassifier(100, random_state=0),
}


def split(task, table, rng):
    """Return the known classes' labelled rows, and samples with their classes' true shares."""
    names = rng.choice(table["label"].unique(), task.classes, replace=False)
    rows = [rng.permutation(table[table["label"] == name].drop(columns="label")) for name in names]
    labelled, pools = [own[:LABELLED] for own in rows], [own[LABELLED:] for own in rows]
    spread = np.mean([own.std(axis=0) for own in labelled], axis=0)
    offset = rng.uniform(0, task.offset) * rng.choice([-1, 1], len(spread)) * spread
    samples = []
    for shares in rng.dirichlet(np.ones(task.classes), task.samples):
        parts = [
            rng.choice(pool, min(size, len(pool)), replace=False)
            for pool, size in zip(pools, rng.multinomial(SIZE, shares), strict=True)
        ]
        sizes = np.array([len(part) for part in parts])
        truth = np.append(sizes[: task.known], sizes[task.known :].sum()) / sizes.sum()
        samples.append((rng.permutation(np.vstack(parts)) + offset, truth))
    return labelled[: task.known], samples


def ours(labelled, samples):
    classes = dict(enumerate(map(ocq.fit, labelled)))
    for sample, truth in samples:
        table = ocq.quantify(classes, sample, exclusive=True)
        covered = (table["conf_low"] <= truth) & (truth <= table["conf_high"])
        yield {
            "exclusive": (table["estimate"] - truth)[:-1].abs().mean(),
            "separate": (ocq.quantify(classes, sample)["estimate"] - truth[:-1]).abs().mean(),
            "covered": covered[:-1].mean(),
            "width": (table["conf_high"] - table["conf_low"])[:-1].mean(),
            "rest covered": covered.iloc[-1],
        }


def quapy_errors(labelled, samples):
    """Return the mean error of each quantifier on each classifier, which is fitted once for all."""
    x, y = np.vstack(labelled), np.repeat(range(len(labelled)), LABELLED)
    errors = {}
    for name, classifier in CLASSIFIERS.items():
        shared = PACC(make_pipeline(StandardScaler(), clone(classifier)))
        held_out = shared.classifier_fit_predict(x, y)
        posteriors = [(shared.classify(sample), truth[:-1]) for sample, truth in samples]
        for kind in (EMQ, PACC, DMy, KDEyML):
            quantifier = kind(shared.classifier, fit_classifier=False, val_split=None).fit(x, y)
            quantifier.aggregation_fit(*held_out)
            misses = [quantifier.aggregate(rows) - truth for rows, truth in posteriors]
            errors[f"{kind.__name__}, {name}"] = np.abs(misses).mean()
    return errors


def main():
    ocq_rows, quapy_rows = [], []
    for task in TASKS:
        table = ocq.datasets.load(task.data)
        splits = [split(task, table, np.random.default_rng(seed)) for seed in range(task.splits)]
        means = 100 * pd.DataFrame([row for one in splits for row in ours(*one)]).mean()
        name = f"{task.data}, {task.known} of {task.classes}{', drifted' * bool(task.offset)}"
        ocq_rows.append((name, *means.iloc[:2].round(2), *means.iloc[2:].round().astype(int)))
        if task.known == task.classes:
            errors = 100 * pd.DataFrame([quapy_errors(*one) for one in splits]).mean()
            figures = means["exclusive"], errors.min(), errors["KDEyML, logistic"]
            quapy_rows.append((task.data, *np.round(figures, 3), errors.idxmin()))
    save(ocq_rows, ["classes known", *means.index], "classes")
    save(quapy_rows, ["data", "ocq", "QuaPy's best", "KDEyML, logistic", "best"], "classes_quapy")


if __name__ == "__main__":
    main()
