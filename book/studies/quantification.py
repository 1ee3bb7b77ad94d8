"""Reproduce Table 1 and Figures 6 to 8 of dos Reis et al. (2018), "One-class quantification".

    python book/studies/quantification.py                 # everything
    python book/studies/quantification.py table shares    # only these parts
    python book/studies/quantification.py --jobs 4

Each part writes book/results/quantification_<part>.csv. Errors are shares, not points.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.svm import OneClassSVM

import ocq
from ocq.types import Floats, ScoreFunction

RESULTS = Path(__file__).parents[1] / "results"

PAPER_METHODS = (
    "ocsvm_cc",
    *(
        f"{name} + {scorer}"
        for name in ("pat", "odin", "bft (oracle)")
        for scorer in ("svm", "mahalanobis")
    ),
)
# Table 1 as printed: mean absolute error in points, in the order of PAPER_METHODS.
PAPER = {
    "insects": (23.57, 4.56, 10.97, 3.84, 8.83, 6.27, 9.82),
    "arabic_digit": (23.72, 12.13, 2.22, 12.46, 2.97, 11.65, 5.02),
    "japanese_vowels": (22.53, 11.79, 10.33, 8.96, 7.36, 11.46, 9.96),
    "anuran_calls": (24.02, 6.15, 3.69, 2.98, 3.53, 9.58, 7.99),
    "handwritten_qg": (23.51, 2.28, 3.15, 2.76, 2.42, 5.36, 4.13),
    "letter": (27.46, 1.82, 2.92, 3.46, 3.78, 2.07, 2.34),
    "pendigits": (49.75, 40.38, 2.46, 49.46, 2.37, 37.25, 1.77),
    "htru2": (50.35, 15.91, 7.60, 41.24, 3.38, 20.34, 10.24),
    "wine_quality": (28.74, 2.13, 1.06, 2.82, 1.61, 6.13, 4.15),
}
AVAILABLE = [name for name in PAPER if name in ocq.datasets.catalogue().index]
# The data sets with many negative classes stand in for Insects: the numbers of classes to try.
CLASS_COUNTS = {
    "pendigits": (1, 2, 3, 5, 7, 9),
    "arabic_digit": (1, 2, 3, 5, 7, 9),
    "letter": (1, 2, 4, 8, 16, 25),
}
SCORERS = {"svm": ocq.one_class_svm, "mahalanobis": ocq.mahalanobis}
TABLE_SAMPLES = 40


def run(study: Callable[..., pd.DataFrame], name: str, **options: Any) -> pd.DataFrame:
    """Return the trials on one data set, with the paper's positive class and sample size."""
    data = ocq.datasets.load(name)
    setup = {key: data.attrs[key] for key in ("positive", "sample_size")}
    return study(data, "label", **setup, **options).assign(dataset=name)


def summary(trials: list[pd.DataFrame], *by: str) -> pd.DataFrame:
    return ocq.summarise(pd.concat(trials), by=["dataset", *by])


def with_scorer_apart(rows: pd.DataFrame) -> pd.DataFrame:
    names = rows["method"].replace({"ocsvm_cc": "ocsvm_cc + svm", "adaptive": "adaptive + default"})
    parts = names.str.split(" + ", regex=False, expand=True)
    return rows.assign(method=parts[0], scorer=parts[1])


def paper() -> pd.DataFrame:
    """Table 1 as printed."""
    printed = pd.DataFrame(PAPER, index=pd.Index(PAPER_METHODS, name="method")) / 100
    rows = printed.unstack().rename_axis(["dataset", "method"]).reset_index(name="mae")
    return with_scorer_apart(rows)


def table(jobs: int) -> pd.DataFrame:
    """Table 1, with the default method as a further column."""
    same = {"samples": TABLE_SAMPLES, "n_jobs": jobs}
    trials = []
    for name in AVAILABLE:
        methods = ["ocsvm_cc", "pat", "odin", "bft"]
        trials.append(run(ocq.evaluate, name, methods=methods, scorer=SCORERS, **same))
        trials.append(run(ocq.evaluate, name, methods=["adaptive"], **same))
    return beside_paper(trials)


def unscaled_svm(positives: Floats) -> ScoreFunction:
    """A one-class SVM with scikit-learn's defaults of 2018, on the columns as they come."""
    return OneClassSVM(gamma="auto").fit(positives).decision_function


def unscaled(jobs: int) -> pd.DataFrame:
    """The SVM columns of Table 1 again, on the same samples, without standardising."""
    methods = {
        "ocsvm_cc": ocq.on_scores(lambda _, scores: ocq.classify_and_count(scores)),
        **{f"{name} + svm": name for name in ("pat", "odin")},
        "bft (oracle) + svm": "bft",
    }
    options = {"methods": methods, "scorer": unscaled_svm, "samples": TABLE_SAMPLES, "n_jobs": jobs}
    return beside_paper([run(ocq.evaluate, name, **options) for name in AVAILABLE])


def beside_paper(trials: list[pd.DataFrame]) -> pd.DataFrame:
    """Summarise, adding the errors of the best and the worst split and the paper's figure."""
    by_split = summary(trials, "split").groupby(["dataset", "method"])["mae"]
    extremes = by_split.agg(best_split="min", worst_split="max").reset_index()
    ours = with_scorer_apart(summary(trials).merge(extremes))
    return ours.merge(paper().rename(columns={"mae": "paper"}), how="left")


def classes(jobs: int) -> pd.DataFrame:
    """Figure 6: error against the number of known classes, then of unknown ones."""
    trials = []
    for name, counts in CLASS_COUNTS.items():
        for vary, steps in (("known", counts), ("unknown", np.subtract(counts, 1))):
            options = {"vary": vary, "counts": steps, "splits": 20, "samples": 25, "n_jobs": jobs}
            trials.append(run(ocq.class_sweep, name, **options).assign(vary=vary))
    columns = ["dataset", "vary", "known", "unknown", "method", "mae", "se"]
    return summary(trials, "vary", "known", "unknown")[columns]


def thresholds(jobs: int) -> pd.DataFrame:
    """Figure 7: error against the threshold."""
    options = {"scorer": ocq.one_class_svm, "samples": 100, "n_jobs": jobs}
    trials = [run(ocq.threshold_sweep, "anuran_calls", **options)]
    return summary(trials, "quantile")[["dataset", "quantile", "method", "mae", "sd", "se"]]


def shares(jobs: int) -> pd.DataFrame:
    """Figure 8: error against the true share."""
    grid = np.linspace(0, 1, 26)
    methods = ["ocsvm_cc", "bft", "pat", "odin", "pat_odin"]
    trials = []
    for name in CLASS_COUNTS:
        same = {"shares": grid, "samples": 2, "n_jobs": jobs}
        trials.append(run(ocq.evaluate, name, methods=methods, scorer=ocq.one_class_svm, **same))
        trials.append(run(ocq.evaluate, name, methods=["adaptive"], **same))
    return summary(trials, "truth")[["dataset", "truth", "method", "mae", "bias"]]


PARTS: dict[str, Callable[[int], pd.DataFrame]] = {
    "paper": lambda _: paper(),
    **{part.__name__: part for part in (table, unscaled, classes, thresholds, shares)},
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default, all")
    parser.add_argument("--jobs", type=int, default=1, help="splits to run at once")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part is called {min(unknown)}; choose from {', '.join(PARTS)}")
    RESULTS.mkdir(exist_ok=True)
    for part in arguments.parts or PARTS:
        path = RESULTS / f"quantification_{part}.csv"
        PARTS[part](arguments.jobs).to_csv(path, index=False, float_format="%.5g")
        print(f"wrote {path.name}")
