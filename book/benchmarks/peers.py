"""Time ocq beside its peers, in one run.

Run as: python book/benchmarks/peers.py
"""

import numpy as np
import rivals
from sklearn.covariance import EmpiricalCovariance
from sklearn.svm import OneClassSVM
from statsmodels.nonparametric.smoothers_lowess import lowess
from timing import figure, frame, milliseconds, save, tables

import ocq


def on_rows(convert):
    """Yield the work, the peer's name, the target speed-up, and the two calls."""
    positives, large = map(convert, tables(1000, 1_000_000))
    score, peer = ocq.mahalanobis(positives), EmpiricalCovariance().fit(positives)
    yield (
        "Mahalanobis, 1,000,000 rows",
        "scikit-learn",
        2,
        lambda: score(large),
        lambda: peer.mahalanobis(large),
    )

    medium, small = large[:100_000].copy(), large[:500].copy()
    svm, peer_svm = ocq.one_class_svm(positives), OneClassSVM().fit(positives)
    yield (
        "One-class SVM, 100,000 rows",
        "scikit-learn",
        4,
        lambda: svm(medium),
        lambda: peer_svm.decision_function(medium),
    )

    reference = ocq.fit(positives)
    sweep, trees = rivals.sweep(np.asarray(positives)), rivals.trees(np.asarray(positives))
    yield (
        "PAT with interval, 500 rows",
        "PAT sweep",
        0.3,
        lambda: ocq.quantify(reference, small, method="pat").conf_low,
        lambda: sweep(small),
    )
    yield (
        "Default with interval, 500 rows",
        "extra trees",
        9,
        lambda: ocq.quantify(reference, small).conf_low,
        lambda: trees(small),
    )
    touching = convert(tables(1000, 500, apart=0.5)[1])
    yield (
        "The same, classes that touch",
        "extra trees",
        9,
        lambda: ocq.quantify(reference, touching).conf_low,
        lambda: trees(touching),
    )


def on_scores():
    rng = np.random.default_rng(0)
    positives, batch = rng.normal(size=1000), rng.normal(-1, size=(10_000, 500))
    edges = ocq.percentile_edges(positives)
    yield (
        "ODIn, 10,000 samples of 500",
        "np.histogram",
        4,
        lambda: ocq.odin(positives, batch),
        lambda: [np.histogram(row, edges) for row in batch],
    )

    x = rng.random(5000)
    y = np.sin(6 * x) + rng.normal(size=5000)
    yield (
        "LOWESS, 5,000 points",
        "statsmodels",
        2,
        lambda: ocq.lowess(x, y),
        lambda: lowess(y, x, delta=0.01 * np.ptp(x)),
    )


def main():
    rows = []
    for suffix, cases in (
        ("", on_rows(np.asarray)),
        (" (DataFrame)", on_rows(frame)),
        ("", on_scores()),
    ):
        for work, peer, target, *calls in cases:
            ours, theirs = milliseconds(*calls)
            rows.append(
                (
                    work + suffix,
                    figure(ours),
                    peer,
                    figure(theirs),
                    figure(theirs / ours) if ours > theirs else f"{theirs / ours:.1f}",
                    target,
                )
            )
    save(rows, ["Work", "ocq, ms", "Peer", "Peer, ms", "Speed-up", "Target"], "speed_peers")


if __name__ == "__main__":
    main()
