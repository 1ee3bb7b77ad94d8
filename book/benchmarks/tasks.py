"""Labelled positives and samples of known share, on which the default is fitted and judged.

Beside ocq's own data sets, it takes every table in the folder `more` under OCQ_DATA: a gzipped CSV
with a column `label`, and perhaps a column `domain` for each row's batch, person or period.
"""

import os
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import ocq

SIZE, LEAST_IN_CLASS, MOST_CLASSES = 400, 110, 4
ORIGINS = {
    "pendigits": "panel",
    "handwritten_qg": "writer",
    "arabic_digit": "sex",
    "anuran_calls": "recording",
}
OWN = [*ORIGINS, "letter", "htru2", "wine_quality", "diabetes", "ionosphere", "thyroid", "heart"]
# data set, positive class, sample size
PAPER = [
    ("arabic_digit", 0, 400),
    ("anuran_calls", "Hylidae", 500),
    ("handwritten_qg", "q", 400),
    ("letter", "W", 200),
    ("pendigits", 5, 500),
    ("htru2", 1, 500),
    ("wine_quality", "red", 500),
]
OVERLAPPING = [
    ("arabic_digit", 7, 400),
    ("letter", "O", 200),
    ("htru2", 0, 500),
    ("diabetes", "tested_negative", 120),
    ("wingbeats", 3, 500),
    ("wingbeats", 5, 500),
]
NEW_UNITS = [
    ("handwritten_qg", "q"),
    ("anuran_calls", "Hylidae"),
    ("anuran_calls", "Leptodactylidae"),
]


@dataclass(frozen=True)
class Table:
    name: str
    features: pd.DataFrame
    labels: np.ndarray
    domains: np.ndarray | None


@dataclass(frozen=True)
class Case:
    board: str
    table: str
    task: str
    positives: pd.DataFrame
    samples: list[tuple[pd.DataFrame, float]]
    units: str | None = None  # the column that names the animal or person of each row


@cache
def table(name):
    if isinstance(name, Path):
        rows, name = pd.read_csv(name).copy(), name.name.split(".")[0]
        domains = rows.pop("domain") if "domain" in rows else None
    else:
        rows = ocq.datasets.load(name).copy()
        domains = ocq.datasets.load(name, origin=True)[ORIGINS[name]] if name in ORIGINS else None
    labels = rows.pop("label").to_numpy()
    return Table(name, rows, labels, None if domains is None else domains.to_numpy())


def tables():
    more = sorted(Path(os.environ.get("OCQ_DATA", "."), "more").glob("*.csv.gz"))
    return [one for one in map(table, [*OWN, "wbcd", *more]) if "text" not in one.features]


def classes(one):
    counts = pd.Series(one.labels).value_counts().sort_index()
    names = counts.index[counts >= LEAST_IN_CLASS].tolist()
    return names[:: -(-len(names) // MOST_CLASSES)]


def case(board, one, positive, pool, shares, rng, *, task=None, size=SIZE, most=1000, offset=0):
    """Label positives from the `pool`, and draw a sample of each share from the other rows."""
    own = one.labels == positive
    positives = one.features.iloc[rng.permutation(np.flatnonzero(pool & own))[:most]]
    hits, others = (np.flatnonzero(~pool & side) for side in (own, ~own))
    kinds, samples = pd.factorize(one.labels[others])[0], []
    for share in shares:
        n = int(min(size, len(hits) / max(share, 1e-9), len(others) / max(1 - share, 1e-9)))
        chances = (rng.random(kinds.max() + 1) / np.bincount(kinds))[kinds]
        count = round(share * n)
        rest = rng.choice(others, n - count, replace=False, p=chances / chances.sum())
        rows = one.features.iloc[rng.permutation(np.r_[rng.permutation(hits)[:count], rest])]
        if offset:
            signs = rng.choice([-1, 1], rows.shape[1])
            rows = rows + rng.uniform(0, offset) * signs * positives.std()
        samples.append((rows.reset_index(drop=True), count / n))
    return Case(board, one.name, task or one.name, positives.reset_index(drop=True), samples)


def halved(one, rng):
    return rng.random(len(one.labels)) < 0.5


def another_mix(one, rng):
    units, names = pd.factorize(one.domains)
    return rng.random(len(units)) < rng.uniform(0.2, 0.8, len(names))[units]


def mostly(flag, chance=0.8):
    return lambda one, rng: rng.random(len(one.labels)) < np.where(flag(one), chance, 1 - chance)


def the_higher(one, rng):
    ranks = one.features.iloc[:, 2].groupby(one.labels).rank(pct=True).to_numpy()
    return rng.random(len(ranks)) < 0.25 + 0.5 * ranks


first_panel = mostly(lambda one: one.domains == 1, 1)
men, women = (mostly(lambda one, sex=sex: one.domains == sex) for sex in ("male", "female"))
cool = mostly(lambda one: one.features["temperature"] < 25)
# task: data set, positive class, the rows that may be labelled, the most that columns are moved
DRIFT = {
    **{f"pendigits {d}, other writers": ("pendigits", d, first_panel, 0) for d in (2, 3, 5, 7, 8)},
    "q, another mix of writers": ("handwritten_qg", "q", another_mix, 0),
    "frogs, another mix of recordings": ("anuran_calls", "Hylidae", another_mix, 0),
    "other frogs, another mix": ("anuran_calls", "Leptodactylidae", another_mix, 0),
    "spoken 0, more women": ("arabic_digit", 0, men, 0),
    "spoken 6, more men": ("arabic_digit", 6, women, 0),
    "wingbeats 3, warmer": ("wingbeats", 3, cool, 0),
    "pulsars, the clearer ones known": ("htru2", 1, the_higher, 0),
    "pulsars, recalibrated": ("htru2", 1, halved, 0.2),
    "letter M, the wider ones known": ("letter", "M", the_higher, 0),
    "letter W, recalibrated": ("letter", "W", halved, 0.2),
    "letter A, recalibrated": ("letter", "A", halved, 0.3),
    "red wine, recalibrated": ("wine_quality", "red", halved, 0.2),
    "white wine, recalibrated": ("wine_quality", "white", halved, 0.3),
}
# From standard normal rows to the sample's negatives, and its positives, given the axes.
NEGATIVES = {
    **{f"{far} away": lambda rows, axes, far=far: rows + far * axes[0] for far in (1.5, 2, 3, 4.5)},
    "on both sides": lambda rows, axes: rows + np.resize([-6, 6], (len(rows), 1)) * axes[0],
    "inside": lambda rows, axes: 0.3 * rows,
    "of two kinds": lambda rows, axes: rows + np.resize([2.5, 7], (len(rows), 1)) * axes[0],
}
POSITIVES = {
    "moved": lambda rows, axes: rows + axes[-1],
    "moved far": lambda rows, axes: rows + 2 * axes[-1],
    "moved towards the negatives": lambda rows, axes: rows + 0.8 * axes[0],
    "narrower": lambda rows, axes: rows * (1 - 0.7 * axes[-1]),
}
LENGTHS = (0.25, 0.5, 0.75, 1, 1.5, 2)
# The negatives' distances from the positives, in standard deviations.
CLOSE = {"all very close": (0.5, 0.75, 1), "some very close": (1,), "some close": (1.5, 2)}


def every_class(rng, repeats):
    for one in tables():
        for positive in classes(one) * repeats:
            yield case("alike", one, positive, halved(one, rng), rng.random(3), rng, most=600)
            yield case("rare", one, positive, halved(one, rng), (0, 0.02, 0.05, 0.1), rng, most=600)


def chosen(rng, repeats):
    for board, tasks in {"paper": PAPER, "overlapping": OVERLAPPING}.items():
        for name, positive, size in tasks * 5 * repeats:
            one, task = table(name), f"{name}: {positive}"
            yield case(
                board, one, positive, halved(one, rng), rng.random(3), rng, task=task, size=size
            )


def drifting(rng, repeats):
    for task, (name, positive, pool, offset) in list(DRIFT.items()) * 8 * repeats:
        one = table(name)
        yield case(
            "drift", one, positive, pool(one, rng), rng.random(3), rng, task=task, offset=offset
        )


def far(rng, repeats):
    """The samples come from a third of the domains, and the labelled rows from the others."""
    for one in tables():
        if one.domains is None or one.name == "anuran_calls":
            continue
        names = np.unique(one.domains)
        for positive in classes(one) * 3 * repeats:
            pool = ~np.isin(one.domains, rng.permutation(names)[: max(1, len(names) // 3)])
            own = one.labels == positive
            if min((pool & own).sum(), (~pool & own).sum(), (~pool & ~own).sum()) >= 55:
                yield case("far", one, positive, pool, rng.random(2), rng, most=600)


def new_units(rng, repeats):
    """Half of the writers or recordings are labelled, and the tables name them."""
    for name, positive in NEW_UNITS * 6 * repeats:
        one = table(name)
        names = np.unique(one.domains)
        pool = np.isin(one.domains, rng.permutation(names)[: len(names) // 2])
        named = replace(one, features=one.features.assign(unit=one.domains))
        found = case("new units", named, positive, pool, rng.random(2), rng, task=positive)
        yield replace(found, units="unit")


def simulated(rng, repeats):
    designs = [
        *(("normal", name, lambda rows, _: rows, one) for name, one in NEGATIVES.items()),
        *(
            ("normal, drift", name, one, lambda x, axes: x + 6 * axes[0])
            for name, one in POSITIVES.items()
        ),
    ]
    for board, task, of_positives, of_negatives in designs * repeats:
        for (m, n), width in product([(110, 500), (500, 500), (3000, 3000)], (2, 5, 12, 30)):
            axes, hits = np.eye(width), rng.integers(n // 10, n * 9 // 10)
            own, others = np.split(rng.normal(size=(n, width)), [hits])
            sample = np.vstack([of_positives(own, axes), of_negatives(others, axes)])
            yield Case(board, "normal", task, rng.normal(size=(m, width)), [(sample, hits / n)])
    for m, width in product((300, 500, 1000) * repeats, (16, 24, 30, 50)):
        sample, hits = rng.normal(size=(600, width)), rng.integers(100, 500)
        sample[hits:, 0] += np.resize([-6, 6], 600 - hits)
        yield Case(
            "one column",
            "normal",
            "both sides",
            rng.normal(size=(m, width)),
            [(sample, hits / 600)],
        )


def shifted(rng, repeats):
    """Normal positives move together, by a length in standard deviations."""
    designs = product((120, 500, 3000), (2, 6, 30), (4, 8, 20))
    for (m, width, gap), length in product(list(designs) * repeats, LENGTHS):
        sample, hits = rng.normal(size=(m, width)), rng.integers(m // 10, m * 9 // 10)
        direction = rng.normal(size=width)
        sample[:hits] += length * direction / np.linalg.norm(direction)
        sample[hits:] += gap / np.sqrt(width)
        board = "slight shift" if length <= 1 else "large shift"
        yield normal_case(board, length, m, sample, hits, rng)


def lurking(rng, repeats):
    """All the negatives lie close to normal positives, or some of them do."""
    designs = product([(110, 500), (500, 500), (5000, 10_000)], (2, 5, 12, 30))
    for (m, n), width in list(designs) * repeats:
        for board, distances in CLOSE.items():
            for distance in distances:
                sample, hits = rng.normal(size=(n, width)), rng.integers(n // 10, n * 9 // 10)
                near = rng.random(n - hits) < (rng.uniform(0.2, 0.8) if "some" in board else 1)
                sample[hits:, 0] += np.where(near, distance, 7)
                yield normal_case(board, distance, m, sample, hits, rng)


def normal_case(board, task, m, sample, hits, rng):
    positives = rng.normal(size=(m, sample.shape[1]))
    return Case(board, f"normal {positives.shape}", task, positives, [(sample, hits / len(sample))])


def cases(seed, repeats=2, boards=(every_class, chosen, drifting, far, simulated)):
    for at, board in enumerate(boards):
        yield from board(np.random.default_rng([seed, at]), repeats)
