"""Time the sweep beside a loop that refits every model at every level, both on one core.

Run as: python book/benchmarks/imbalance.py
"""

import time

import numpy as np
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import ocq
from ocq.studies.imbalance.binary import trained
from ocq.studies.imbalance.lineup import line_up

# Both costs grow in proportion to the folds, so two stand for the default ten.
FOLDS = 2


def plain_loop(rows, is_outlier):
    """Return the g-means of the sweep's default classifiers, each fitted afresh at each level."""
    entries = line_up(ocq.DEFAULT_CLASSIFIERS, rows.shape[1], raw=False)
    rng, gmeans = np.random.default_rng(0), []
    for train, test in StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(rows, is_outlier):
        targets = rows[train[~is_outlier[train]]]
        outliers = rng.permutation(rows[train[is_outlier[train]]])
        for share in np.linspace(len(outliers) / len(targets), 0.001, 20, endpoint=False):
            kept = outliers[: round(share * len(targets))]
            scaler = StandardScaler()
            scaled = scaler.fit_transform(np.vstack([targets, kept]))
            labels = np.repeat([0, 1], [len(targets), len(kept)])
            for entry in entries.values():
                if isinstance(entry, ocq.OneClass):
                    model = ocq.one_class_classifier(
                        targets, scorer=entry.scorer, outliers=kept if entry.use_outliers else None
                    )
                    predicted = ~model.predict(rows[test])
                else:
                    predicted = trained(entry, scaled, labels, 0)(scaler.transform(rows[test]))
                gmeans.append(ocq.gmean(is_outlier[test], predicted))
    return gmeans


def sweep(rows, is_outlier):
    return ocq.imbalance_sweep(rows, is_outlier, target=False, folds=FOLDS, progress=False)["gmean"]


def main():
    table = ocq.datasets.load("wbcd")
    is_outlier = (table.pop("label") != table.attrs["positive"]).to_numpy()
    rows = table.to_numpy()
    sweep(rows[::8], is_outlier[::8])  # so that neither pays for the imports
    seconds = {}
    print(f"WBCD, {len(ocq.DEFAULT_CLASSIFIERS)} classifiers, 20 levels, {FOLDS} folds, one core")
    for run in (sweep, plain_loop):
        with threadpool_limits(1):
            start = time.process_time()
            gmeans = run(rows, is_outlier)
            seconds[run] = time.process_time() - start
        print(
            f"{run.__name__:<11}{seconds[run]:6.1f} s of CPU, "
            f"{len(gmeans)} g-means that average {np.mean(gmeans):.3f}"
        )
    print(f"The sweep is {seconds[plain_loop] / seconds[sweep]:.1f} times as fast (target: 2).")


if __name__ == "__main__":
    main()
