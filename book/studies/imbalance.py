"""Reproduce Bellinger, Sharma and Japkowicz: python book/studies/imbalance.py [data set ...]

Each data set that is run replaces its own rows in book/results/imbalance_*.csv.
"""

import argparse
from functools import partial
from pathlib import Path

import joblib
import pandas as pd
from sklearn.svm import SVC

import ocq

RESULTS = Path(__file__).parents[1] / "results"
SIMULATORS = {"unimodal": ocq.datasets.simulate_unimodal, "bimodal": ocq.datasets.simulate_bimodal}
# The deterioration ratios of the paper's Table II.
PUBLISHED = {
    "diabetes": 3.73,
    "heart": 2.5,
    "hepatitis": 6.47,
    "ionosphere": 3.0,
    "thyroid": 37.0,
    "sonar": 2.92,
    "wbcd": 4.82,
}
NAMES = [*SIMULATORS, *PUBLISHED]
ONE_CLASS = ["autoassociator", "PDEN"]
BINARY = ["MLP", "decision tree", "SVM", "nearest neighbour"]


def run(name: str, thin: str, n_jobs: int) -> pd.DataFrame:
    if name in PUBLISHED:
        table = ocq.datasets.load(name)
        target = table.attrs["positive"]
        return ocq.imbalance_sweep(table, "label", target=target, thin=thin, n_jobs=n_jobs)
    classifiers = {each: each for each in ocq.DEFAULT_CLASSIFIERS} | {
        "autoassociator": ocq.OneClass(partial(ocq.autoassociator, hidden=4), use_outliers=True),
        # No straight line parts these classes, yet the paper's SVM does well on them.
        "Gaussian SVM": SVC(),
    }
    train, test = SIMULATORS[name](rng=0), SIMULATORS[name](rng=1)
    return ocq.imbalance_sweep(
        train,
        "label",
        target="target",
        test=(test, "label"),
        classifiers=classifiers,
        n_jobs=n_jobs,
    )


def level_means(sweep: pd.DataFrame) -> pd.DataFrame:
    """Average over the folds, which leaves every trend as it is."""
    means = sweep.groupby(["classifier", "kind", "level", "ratio"], sort=False)["gmean"].mean()
    return means.reset_index().assign(fold="mean")


def ratios(name: str, sweep: pd.DataFrame) -> pd.DataFrame:
    def among(names: list[str]) -> pd.DataFrame:
        return sweep[sweep["classifier"].isin(names)]

    points = {
        "deterioration": ocq.deterioration_ratio(sweep, classifiers=BINARY),
        "crossover": ocq.crossover(among([*ONE_CLASS, *BINARY])),
        "crossover with weights": ocq.crossover(among([*ocq.DEFAULT_CLASSIFIERS])),
    }
    if name in SIMULATORS:
        curved = [each.replace("SVM", "Gaussian SVM") for each in BINARY]
        points["deterioration, Gaussian SVM"] = ocq.deterioration_ratio(sweep, classifiers=curved)
    table = ocq.tidy(points).rename(columns={"name": "rule"})
    table["paper"] = table["rule"].map({"deterioration": PUBLISHED.get(name)}).astype(float)
    kept = ["rule", "first_ratio", "last_ratio", "paper", "estimate", "conf_low", "conf_high"]
    return table[[*kept, "binary", "one_class"]]


def ends(sweep: pd.DataFrame) -> pd.DataFrame:
    """Give each classifier's g-mean at the first and last level, from all folds' rows together.

    A mean of the folds' own g-means reads low when each fold tests on only an outlier or two.
    """
    pooled = (
        sweep.assign(caught=sweep["outlier_accuracy"] * sweep["test_outliers"])
        .groupby(["classifier", "level"], sort=False)[
            ["target_accuracy", "caught", "test_outliers"]
        ]
        .mean()
    )
    gmeans = (pooled["target_accuracy"] * pooled["caught"] / pooled["test_outliers"]) ** 0.5
    return gmeans.groupby("classifier", sort=False).agg(["first", "last"]).reset_index()


def replace_rows(file: str, name: str, tables: dict[str, pd.DataFrame]) -> None:
    path = RESULTS / f"imbalance_{file}.csv"
    new = pd.concat({(name, thin): table for thin, table in tables.items()}, names=["data", "thin"])
    parts = [new.reset_index(["data", "thin"]).round(4)]
    if path.exists():
        parts.append(pd.read_csv(path).query("data != @name"))
    rows = pd.concat(parts).sort_values("data", key=lambda s: s.map(NAMES.index), kind="stable")
    rows.to_csv(path, index=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES, help=f"any of {', '.join(NAMES)}")
    parser.add_argument("--jobs", type=int, default=1, help="how many folds to run at once")
    parser.add_argument("--cache", help="a folder in which to keep the sweeps, and reuse them")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"unknown data sets: {', '.join(sorted(unknown))}")
    cached_run = joblib.Memory(options.cache, verbose=0).cache(run, ignore=["n_jobs"])
    for name in options.names:
        # The paper tests the artificial data on a set that it does not thin, so both ways agree.
        ways = ["training", "all"] if name in PUBLISHED else ["training"]
        sweeps = {thin: cached_run(name, thin, options.jobs) for thin in ways}
        tables = {"levels": level_means, "ratios": partial(ratios, name), "ends": ends}
        for file, summary in tables.items():
            replace_rows(file, name, {thin: summary(sweep) for thin, sweep in sweeps.items()})


if __name__ == "__main__":
    main()
