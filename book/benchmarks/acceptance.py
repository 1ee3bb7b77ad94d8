"""Hold plans against simulated studies, and count how often a batch on the limit is accepted.

Run as: python book/benchmarks/acceptance.py [runs]
"""

import sys

import numpy as np
from timing import save

import ocq

DISTINCT = 8


def studies(runs, share, n, n_positives, distance=DISTINCT, first_seed=0):
    """Yield normal positives and a sample, whose negatives lie so many deviations away."""
    for seed in range(first_seed, first_seed + runs):
        rng = np.random.default_rng(seed)
        sample = rng.normal(size=(n, 4))
        sample[round(share * n) :] += distance / 2
        yield rng.normal(size=(n_positives, 4)), sample


def mean_width(tables):
    results = ocq.tidy([ocq.quantify(*pair) for pair in tables])
    return (results["conf_high"] - results["conf_low"]).mean()


def rejections(tables, stated, alternative):
    tests = (ocq.share_test(*pair, stated, alternative=alternative) for pair in tables)
    return sum(test.p_value <= 0.05 for test in tests)


def piloted(reference, sample):
    """Return the planned width, or None if the pilot is refused for seeming to have drifted."""
    try:
        return ocq.plan(share=0.4, n=800, n_positives=600, reference=reference, sample=sample).width
    except ValueError as error:
        print(error)
        return None


def plans(runs):
    for sizes in [
        (0.05, 1000, 200),
        (0.3, 400, 400),
        (0.5, 50, 100),
        (0.5, 2000, 50),
        (0.9, 200, 1000),
    ]:
        study = ocq.plan(**dict(zip(("share", "n", "n_positives"), sizes, strict=True)))
        yield "width", "distinct", *sizes, study.width, mean_width(studies(runs, *sizes))
    for distance in (2, 3, 4):
        pilots = studies(9, 0.4, 300, 300, distance, first_seed=runs)
        widths = [width for pilot in pilots if (width := piloted(*pilot))]
        print(f"Pilots at distance {distance} plan widths of {np.sort(widths).round(2)}")
        real = mean_width(studies(runs, 0.4, 800, 600, distance))
        yield "width", f"{distance} apart, median pilot", 0.4, 800, 600, np.median(widths), real
    for share, stated in [(0.9, 0.8), (0.3, 0.32), (1, 0.85)]:
        study = ocq.plan(share=share, against=stated, power=0.8, n_positives=400)
        real = rejections(studies(runs, share, study.n, 400), stated, study.alternative) / runs
        yield f"power against {stated}", "distinct", share, study.n, 400, study.power, real


def main(runs=60):
    rows = [(*row[:-2], round(row[-2], 3), round(row[-1], 3)) for row in plans(runs)]
    save(rows, ["figure", "classes", "share", "n", "labelled", "planned", "found"], "plans")
    rows = [
        (distance, runs, rejections(studies(runs, 0.9, 400, 400, distance), 0.9, "greater"))
        for distance in (DISTINCT, 4, 3, 2, 1)
    ]
    save(rows, ["distance", "batches", "accepted"], "acceptance")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
