"""How well kinds match the negatives' true classes: python book/benchmarks/kinds.py [constants]

A sample holds 300 positives and up to 200 rows of each of three other classes, all picked at
random. The figure is the adjusted Rand index among the true negatives. The rival is k-means on the
same unlikely rows, with the number of clusters that has the best silhouette. With `constants`, each
constant of the clustering is halved and doubled in turn, on the tables that were used to set them.
"""

import sys
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.preprocessing import scale
from timing import save

import ocq
from ocq.methods.kinds import sorting

USED = ("pendigits", "letter", "arabic_digit")
HELD_BACK = ("digits", "wingbeats")
CONSTANTS = ("_AXES", "_PIECES", "_LEAST_SPREAD", "_TELLING")
CONSTANTS += ("_NEAREST", "_LINKED", "_TOUCHING", "_THIN")


def tasks(name, count):
    if name == "digits":
        table, labels = load_digits(return_X_y=True, as_frame=True)
    else:
        table = ocq.datasets.load(name)
        labels = table.pop("label")
    rng, places = np.random.default_rng(0), labels.groupby(labels).indices
    for _ in range(count):
        own, *others = (rng.permutation(places[one]) for one in rng.permutation([*places])[:4])
        known, rest = np.array_split(own, 2)
        rows = rng.permutation(np.concatenate([rest[:300], *(other[:200] for other in others)]))
        yield table.iloc[known[:500]], table.iloc[rows], labels.iloc[rows], ~np.isin(rows, own)


def best_k_means(points):
    tried = (KMeans(k, n_init=3, random_state=0).fit_predict(points) for k in range(2, 9))
    return max(tried, key=lambda clusters: silhouette_score(points, clusters))


def measure(name, count, rival=True):
    records = []
    for positives, sample, truth, negative in tasks(name, count):
        kinds = ocq.augment(positives, sample, explain=True)["kind"].fillna(0).to_numpy(int)
        theirs = kinds.copy()
        if rival and kinds.any():
            theirs[kinds > 0] = 1 + best_k_means(scale(sample[kinds > 0]))
        ours, other = (adjusted_rand_score(truth[negative], x[negative]) for x in (kinds, theirs))
        records.append((ours, other, kinds.max()))
    return pd.DataFrame(records, columns=["ocq", "k-means", "kinds"])


def main():
    rows = []
    for name in USED + HELD_BACK:
        found = measure(name, 40)
        rows.append(
            (name, name in HELD_BACK, *found.mean().round(2), found["ocq"].min().round(2) + 0)
        )
    save(rows, ["table", "held back", "ocq", "k-means", "kinds found", "ocq's worst"], "kinds")


def weigh_constants():
    for constant in CONSTANTS:
        usual = getattr(sorting, constant)
        for value in (type(usual)(usual / 2), usual, 2 * usual):
            with patch.object(sorting, constant, value):
                means = [measure(name, 20, rival=False)["ocq"].mean() for name in USED]
            print(constant, value, *np.round(means, 2), flush=True)


if __name__ == "__main__":
    weigh_constants() if "constants" in sys.argv else main()
