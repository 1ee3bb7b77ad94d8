"""Counting a topic among short texts: python book/benchmarks/text.py TEXTS.csv EMBEDDINGS.npy

The table has the columns text, label and intent, and the embeddings a row for each text. The saved
results are for 2,402 requests from CLINC150 (Larson et al. 2019, CC BY 3.0): 600 from each of three
topics and 86 from each of seven more, embedded by all-MiniLM-L6-v2. The rival is PAT on a logistic
regression's held-out scores. Add `constants` to halve and double those of the sparse axes instead.
"""

import sys
import time
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from timing import save

import ocq
from ocq.scoring.sparse import axes

ROWS = 300
SHARES = np.linspace(0.05, 0.95, 10)
SEED = 7  # not one of those on which the constants were chosen


def draws(table, whole):
    """Yield labelled rows, a sample and its share. Unless `whole`, label half the intents."""
    rng = np.random.default_rng(SEED)
    for topic in table["label"].value_counts().index[:3]:
        own = (table["label"] == topic).to_numpy()
        for share in np.tile(SHARES, 3):
            known, spare = np.array_split(rng.permutation(np.flatnonzero(own)), 2)
            if not whole:
                intents = rng.permutation(table["intent"][own].unique())[::2]
                known = known[table["intent"].iloc[known].isin(intents)]
            count = round(share * ROWS)
            others = rng.choice(np.flatnonzero(~own), ROWS - count, replace=False)
            yield known, rng.permutation(np.r_[spare[:count], others]), count / ROWS


def logistic(matrix, known, sample):
    labelled = np.arange(len(known) + len(sample)) < len(known)
    folds, rows = StratifiedKFold(5, shuffle=True, random_state=0), matrix[np.r_[known, sample]]
    scores = cross_val_predict(
        LogisticRegression(), rows, labelled, cv=folds, method="decision_function"
    )
    return ocq.pat(scores[labelled], scores[~labelled]).estimate


def measure(matrix, table, whole=True):
    records = []
    for known, sample, truth in draws(table, whole):
        reference, start = ocq.fit(matrix[known]), time.process_time()
        ours, middle = ocq.quantify(reference, matrix[sample]), time.process_time()
        rival = logistic(matrix, known, sample)
        records.append(
            {
                "error": 100 * abs(ours.estimate - truth),
                "bias": 100 * (ours.estimate - truth),
                "covered": 100 * (ours.conf_low <= truth <= ours.conf_high),
                "width": 100 * (ours.conf_high - ours.conf_low),
                "ms": 1000 * (middle - start),
                "logistic error": 100 * abs(rival - truth),
                "logistic ms": 1000 * (time.process_time() - middle),
            }
        )
    return pd.DataFrame(records).mean().round(1)


def main(texts, embeddings, task=None):
    table = pd.read_csv(texts)
    words = sparse.csr_array(TfidfVectorizer(ngram_range=(1, 2)).fit_transform(table["text"]))
    if task == "constants":
        for name in ("_AXES", "_RARITY"):
            usual = getattr(axes, name)
            for value in (type(usual)(usual / 2), usual, 2 * usual):
                with patch.object(axes, name, value):
                    print(name, value, measure(words, table)["error"], flush=True)
        return
    found = {
        (name, "all" if whole else "half"): measure(matrix, table, whole)
        for name, matrix in {"TF-IDF": words, "embeddings": np.load(embeddings)}.items()
        for whole in (True, False)
    }
    figures = pd.DataFrame(found).T.reset_index(names=["features", "intents labelled"])
    save(figures, figures.columns, "text")


if __name__ == "__main__":
    main(*sys.argv[1:])
