"""Time each public function on a small and a large input, as arrays and as pandas objects.

Run as: python book/benchmarks/functions.py
"""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.covariance import EmpiricalCovariance
from timing import figure, frame, milliseconds, save, tables

import ocq

SIZES = (500, 100_000)


def calls(n, table, column):
    """Return a call for each function, on `n` rows made by `table` or values made by `column`."""
    positives, sample = map(table, tables(1000, n))
    many = table(tables(n, 1)[0])
    reference = ocq.fit(positives)
    known, scores = column(reference.scores), column(reference.score(sample))
    other, halves = column(np.random.default_rng(0).normal(size=n)), column(np.arange(n) % 2)
    edges = ocq.percentile_edges(known)
    found = {"fit": partial(ocq.fit, many)}
    for method in ("adaptive", "pat", "odin"):
        found[f"quantify, {method}"] = partial(ocq.quantify, reference, sample, method=method)
    for function in (ocq.augment, ocq.diagnose):
        found[function.__name__] = partial(function, reference, sample)
    found["share_test"] = partial(ocq.share_test, reference, sample, 0.51)
    found["quantify, weights"] = partial(ocq.quantify, reference, sample, weights=halves + 1)
    found["quantify, two exclusive classes"] = partial(
        ocq.quantify, {"a": reference, "b": ocq.fit(positives + 1)}, sample, exclusive=True
    )
    found["share_difference"] = partial(
        ocq.share_difference, reference, sample, by=column(np.arange(n) // 2 % 2)
    )
    found["audit_rows"] = partial(ocq.audit_rows, reference, sample, 100)
    rows = found["audit_rows"]()
    found["refit"] = partial(ocq.refit, reference, rows, rows.index % 2)
    found["quantify, refitted"] = partial(ocq.quantify, found["refit"](), sample)
    found["quantify, stated drift"] = partial(ocq.quantify, reference, sample, drift=0.5)
    nights = np.arange(n) * 20 // n
    found["quantify, clusters"] = partial(
        ocq.quantify, reference, sample, cluster=column(nights), population=True
    )
    found["kinds"] = partial(ocq.kinds, reference, sample)
    found["augment, explained"] = partial(ocq.augment, reference, sample, explain=True)
    named, season = ocq.fit(frame(np.asarray(positives))), frame(np.asarray(sample))
    season = season.assign(night=nights, heat=np.sin(nights))
    found["share_glm (always pandas)"] = partial(
        ocq.share_glm, named, season, "heat", cluster="night"
    )
    found["share_chart"] = partial(
        ocq.share_chart, reference, sample, by=column(nights), baseline=10
    )
    found["report"] = partial(ocq.report, found["quantify, adaptive"]())
    found["audit"] = partial(ocq.audit, rows, rows.index % 2)
    found["plan, from a pilot"] = partial(
        ocq.plan, share=0.5, width=0.2, n_positives=1000, reference=reference, sample=sample
    )
    scorers = (ocq.mahalanobis, ocq.one_class_svm, ocq.neighbours, ocq.pden, ocq.autoassociator)
    for scorer in scorers:
        found[f"{scorer.__name__}, scoring"] = partial(scorer(positives), sample)
    found["as_scorer, scoring"] = partial(ocq.as_scorer(Covariance())(positives), sample)
    for function in (ocq.adaptive, ocq.pat, ocq.odin, ocq.pat_odin):
        found[function.__name__] = partial(function, known, scores)
    for function in (ocq.percentile_edges, ocq.overflow_limit, ocq.classify_and_count):
        found[function.__name__] = partial(function, scores)
    found["percentile_histogram"] = partial(ocq.percentile_histogram, scores, edges)
    for function in (ocq.acc, ocq.hdy):
        found[function.__name__] = partial(function, known + 6, known - 6, scores + 6)
    for function in (ocq.lowess, ocq.paired_t_test):
        found[function.__name__] = partial(function, scores, other)
    found["gmean"] = partial(ocq.gmean, halves, halves)
    found["evaluate, PAT and ODIn"] = partial(
        ocq.evaluate, sample, halves, positive=1, methods=["pat", "odin"], progress=False
    )
    return found


class Covariance(EmpiricalCovariance):
    def score_samples(self, rows):
        return self.mahalanobis(rows)


def main():
    times = {}
    for n in SIZES:
        arrays, frames = calls(n, np.asarray, np.asarray), calls(n, frame, pd.Series)
        for name in arrays:
            pair = milliseconds(arrays[name], frames[name], budget=1.2)
            times.setdefault(name, []).extend(map(figure, pair))
    columns = [f"{n:,} rows, {kind}" for n in SIZES for kind in ("array", "pandas")]
    save([(name, *row) for name, row in times.items()], ["Call", *columns], "speed_functions")


if __name__ == "__main__":
    main()
