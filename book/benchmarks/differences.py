"""Measure share_difference's error rate and power, and what a group's own score gains and costs.

Run as: python book/benchmarks/differences.py [runs]
"""

import sys
import time
from functools import partial

import numpy as np
from timing import save, tables

import ocq

NEAR, FAR = "QD", "AILTVWXYZ"


def letters(rng, letter, near_days, n=100):
    """Return 400 Os, and 20 days of 30% O. The first days' negatives are Q and D."""
    features = letter.drop(columns="label").to_numpy(float)
    os, near, far = (np.flatnonzero(letter["label"].isin([*names])) for names in ("O", NEAR, FAR))
    labelled, others = np.split(rng.permutation(os), [400])
    rows = [
        rng.choice(pool, round(share * n), replace=False)
        for day in range(20)
        for pool, share in ((others, 0.3), (near if day < near_days else far, 0.7))
    ]
    return features[labelled], features[np.concatenate(rows)], np.repeat(np.arange(20), n)


def letter_sites(rng, letter, drift=0.0):
    positives, sample, days = letters(rng, letter, near_days=10)
    offset = drift * rng.uniform(-1, 1, sample.shape[1]) * positives.std(axis=0)
    return positives, sample + offset, days // 10


def normal_sites(rng, shares, distances, m=400, n=400, drift=0.0):
    """Return two sites in four columns. The drift is at right angles to the negatives."""
    sample = (
        rng.normal(size=(2, n, 4)) + np.reshape(drift, (-1, 1, 1)) * np.array([1, -1, 1, -1]) / 2
    )
    for rows, share, distance in zip(sample, shares, distances, strict=True):
        rows[round(share * n) :] += distance / 2
    return rng.normal(size=(m, 4)), sample.reshape(-1, 4), np.repeat([0, 1], n)


def other_writers(rng, digits, shares, n=300):
    """Label 5s of one panel of writers. Each site has the other panel's, among other digits."""
    features = digits.drop(columns=["label", *digits.attrs["origin"]]).to_numpy(float)
    label, first = digits["label"].astype(int), digits["panel"] == 1
    rows = []
    fives = np.array_split(rng.permutation(np.flatnonzero((label == 5) & ~first)), 2)
    for own, share, others in zip(fives, shares, ([3, 8, 9], [0, 1, 2, 4]), strict=True):
        count = round(share * n)
        rest = np.flatnonzero(label.isin(others) & ~first)
        rows += [own[:count], rng.choice(rest, n - count, replace=False)]
    labelled = rng.choice(np.flatnonzero((label == 5) & first), 400, replace=False)
    return features[labelled], features[np.concatenate(rows)], np.repeat([0, 1], n)


def cases(letter):
    digits = ocq.datasets.load("pendigits", origin=True)

    def normal(shares, distances, **options):
        make = partial(normal_sites, shares=shares, distances=distances, **options)
        return shares[0] - shares[1], make

    yield "letters, other negatives at each site", 0, partial(letter_sites, letter=letter)
    yield "the same, recalibrated", 0, partial(letter_sites, letter=letter, drift=0.4)
    yield "digits, other writers", 0, partial(other_writers, digits=digits, shares=(0.3, 0.3))
    yield "normal, common drift", *normal((0.3, 0.3), (4, 8), drift=1)
    yield "normal, unequal drift", *normal((0.3, 0.3), (8, 8), drift=(0.8, 1.4))
    yield "normal, overlap at one site", *normal((0.3, 0.3), (2, 8))
    yield "the same, 80% share, 100 labelled", *normal((0.8, 0.8), (2, 8), m=100)
    yield "normal, overlap at both sites", *normal((0.3, 0.3), (2, 3))
    yield "distinct, 45% and 30%", *normal((0.45, 0.3), (8, 8))
    yield "the same, with common drift", *normal((0.45, 0.3), (8, 8), drift=1)
    yield "some overlap, 45% and 30%", *normal((0.45, 0.3), (4, 4))
    yield (
        "digits, other writers, 55% and 20%",
        0.35,
        partial(other_writers, digits=digits, shares=(0.55, 0.2)),
    )


def rejections(letter, runs):
    for name, truth, make in cases(letter):
        draws = (make(np.random.default_rng(seed)) for seed in range(runs))
        found = ocq.tidy([ocq.share_difference(*pair, by=sites) for *pair, sites in draws])
        covered = (found["conf_low"] <= truth) & (truth <= found["conf_high"])
        width = (found["conf_high"] - found["conf_low"]).mean()
        yield name, round(truth, 2), runs, found["differs"].sum(), covered.sum(), round(width, 2)


def odd_day(letter, runs):
    found = []
    for seed in range(runs):
        positives, sample, days = letters(np.random.default_rng(seed), letter, near_days=1, n=200)
        reference = ocq.fit(positives)
        grouped = ocq.quantify(reference, sample, by=days)["estimate"][0]
        found.append((grouped, ocq.quantify(reference, sample[days == 0]).estimate))
    grouped, alone = np.array(found).T
    print(f"A day of Q and D reads {grouped.mean():.3f} among 20, and {alone.mean():.3f} alone.")
    print(f"The two are within 2 points in {(abs(grouped - alone) <= 0.02).sum()} of {runs} runs.")


def many_groups():
    positives, sample = tables(1000, 1_000_000)
    reference, seconds = ocq.fit(positives), []
    for by in (None, np.random.default_rng(0).integers(20_000, size=len(sample))):
        start = time.process_time()
        ocq.quantify(reference, sample, by=by)
        seconds.append(time.process_time() - start)
    print("A million rows take {:.1f} s whole, and {:.1f} s in 20,000 groups.".format(*seconds))


def main(runs=60):
    letter = ocq.datasets.load("letter")
    columns = ["case", "true difference", "runs", "found to differ", "covered", "mean width"]
    save(rejections(letter, runs), columns, "differences")
    odd_day(letter, runs // 5)
    many_groups()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
