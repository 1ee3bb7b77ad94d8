"""Measure audits beside a plain random draw and ppi-python, with the same number of verdicts.

Also measure `refit` beside other ways to use the same verdicts. The data sets' published
labels stand in for the verdicts.

Run as: pip install ppi-python && python book/benchmarks/audits.py
"""

from functools import cache, partial
from itertools import groupby

import numpy as np
import pandas as pd
from ppi_py import ppi_mean_ci, ppi_mean_pointestimate
from scipy.stats import hypergeom
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from timing import save

import ocq
from ocq.methods.audit.share import audited_share
from ocq.methods.audit.slices import pick_ranks
from ocq.rows.audit_table import AuditDesign, Pick

VERDICTS, ROWS = 40, 400
SPLITS, SAMPLES = 8, 8
DRAWS = 12  # of picks from each sample
RARE_SAMPLES = 20  # the error of a rare class varies several times over from sample to sample


def half(table, rng):
    return rng.random(len(table)) < 0.5


def brighter(table, rng):
    return table.groupby("label")["exk-prof"].rank(pct=True) > rng.uniform(0.25, 0.75, len(table))


# data set, positive class, and which rows may be labelled
TASKS = {
    "pen digits": ("pendigits", 5, half),
    "wine": ("wine_quality", "red", half),
    "frogs": ("anuran_calls", "Hylidae", half),
    "pulsars": ("htru2", 1, half),
    "diabetes": ("diabetes", "tested_negative", half),
    "pen digits, new writers": ("pendigits", 7, lambda table, rng: table["panel"] == 1),
    "pulsars, brighter ones labelled": ("htru2", 1, brighter),
    "spoken 0, men labelled": ("arabic_digit", 0, lambda table, rng: table["sex"] == "male"),
}
REFIT_TASKS = {
    "handwritten q, new writers": (
        "handwritten_qg",
        "q",
        lambda table, rng: table["writer"].isin(1 + rng.permutation(10)[:7]),
    ),
    **TASKS,
}


def load(name):
    table = ocq.datasets.load(name, origin=name in ("pendigits", "arabic_digit", "handwritten_qg"))
    return table, table.columns.difference(["label", *table.attrs.get("origin", [])], sort=False)


def samples(name, positive, may_label):
    """Yield a reference, a sample with any share of positives, and each of its rows' truth."""
    table, features = load(name)
    truth = (table["label"] == positive).to_numpy()
    for split in range(SPLITS):
        rng = np.random.default_rng(split)
        labelled = np.asarray(may_label(table, rng))
        known = rng.permutation(np.flatnonzero(labelled & truth))[:1000]
        reference = ocq.fit(table[features].iloc[known])
        kinds = [np.flatnonzero(~labelled & (truth == kind)) for kind in (True, False)]
        size = min(ROWS, *map(len, kinds))
        for count in rng.integers(size + 1, size=SAMPLES):
            parts = zip(kinds, (count, size - count), strict=True)
            rows = np.concatenate([rng.permutation(kind)[:many] for kind, many in parts])
            rows = rng.permutation(rows)
            yield reference, table[features].iloc[rows].reset_index(drop=True), truth[rows]


def ranks_of(reference, sample, after=None):
    """Return each row's rank from 0, as an audit of every row records it."""
    picks = ocq.audit_rows(reference, sample, len(sample), after=after)["audit_pick"].sort_index()
    return picks.str.extract(r"(\d+) check")[0].astype(int).to_numpy() - 1


def by_ocq(reference, sample, truth, size, rng):
    rows = ocq.audit_rows(reference, sample, size, rng=rng)
    return limits(ocq.audit(rows, truth[rows.index]))


def by_slices(in_order, rng):
    """Audit rows that are already ranked. Samples this small never get a focus."""
    design = AuditDesign(0, len(in_order), len(in_order), 0, 0, 0, 0, 0, VERDICTS, 0, 0)
    ranks = pick_ranks(len(in_order), 0, VERDICTS, rng)
    picks = [Pick(0, 0, {1: rank + 1}, design) for rank in ranks]
    return audited_share(picks, in_order[ranks].astype(float), 0.025, population=False)


@cache
def exact_interval(found, size, rows):
    law = hypergeom(rows, np.arange(rows + 1), size)
    possible = np.flatnonzero(np.minimum(law.cdf(found), law.sf(found - 1)) > 0.025)
    return possible[0] / rows, possible[-1] / rows


def at_random(truth, size, rng):
    found = rng.choice(truth, size, replace=False).sum()
    return found / size, *exact_interval(found, size, len(truth))


def by_ppi(predictions, truth, size, rng):
    seen, unseen = np.split(rng.permutation(len(truth)), [size])
    given = truth[seen].astype(float), predictions[seen], predictions[unseen]
    # Its tuning gives NaN if all the predictions are equal. It then does best to ignore them.
    lam = None if np.ptp(predictions) else 0
    figures = [ppi_mean_pointestimate(*given, lam=lam), *ppi_mean_ci(*given, alpha=0.05, lam=lam)]
    return np.ravel(figures).clip(0, 1)


def summary(trials):
    """Return the mean error, the coverage and the mean width, in percent."""
    truth, estimate, low, high = np.array(trials).T
    figures = abs(estimate - truth), (low <= truth) & (truth <= high), high - low
    return [round(100 * figure.mean(), 2) for figure in figures]


def compare():
    records, rng = [], np.random.default_rng(0)
    for task, given in TASKS.items():
        trials = {name: [] for name in ("ocq", "random", "ppi, ranks", "ppi, chances")}
        for reference, sample, truth in samples(*given):
            ranks = ranks_of(reference, sample)
            scores = {
                "ppi, ranks": 1 - ranks / len(sample),
                "ppi, chances": ocq.augment(reference, sample)["chance"].to_numpy(),
            }
            for _ in range(DRAWS):
                trials["ocq"].append((truth.mean(), *by_slices(truth[ranks.argsort()], rng)))
                trials["random"].append((truth.mean(), *at_random(truth, VERDICTS, rng)))
                for name, values in scores.items():
                    trials[name].append((truth.mean(), *by_ppi(values, truth, VERDICTS, rng)))
        records += [(task, name, *summary(own)) for name, own in trials.items()]
    save(records, ["task", "method", "error", "covered", "width"], "audit_peers")


def normal_case(rows, share, apart, rng):
    sample, truth = rng.normal(size=(rows, 5)), np.arange(rows) < share * rows
    sample[~truth, 0] += apart
    return ocq.fit(rng.normal(size=(500, 5))), sample, truth


def real_rare_case(name, positive, rng):
    """Use every negative, and as many positives as make 1% of the sample."""
    table, features = load(name)
    positives = table[table["label"] == positive].sample(frac=1, random_state=rng)
    negatives = table[table["label"] != positive]
    count = len(negatives) // 99
    sample = pd.concat([positives[:count], negatives], ignore_index=True)
    return ocq.fit(positives[features][count:][:500]), sample[features], sample.index < count


RARE_CASES = {
    "letter W": partial(real_rare_case, "letter", "W"),
    "pulsars": partial(real_rare_case, "htru2", 1),
    "normal, 4 apart": partial(normal_case, 20_000, 0.01, 4),
    "normal, 3 apart": partial(normal_case, 20_000, 0.01, 3),
}


def rare_trials(make, seed, size=100):
    """A stray pick moves the estimate far and seldom, so the error needs many sets of picks."""
    rng = np.random.default_rng(seed)
    reference, sample, truth = make(rng)
    table = ocq.audit_rows(reference, sample, size, rng=rng)
    rows, in_order = len(truth), truth[ranks_of(reference, sample, table).argsort()]
    result = ocq.audit(table, truth[table.index])
    focus = int(table["audit_design"].str.extract(r"focus=(\d+)").iloc[0, 0])
    ours, plain = [], []
    for _ in range(300):
        picks = pick_ranks(rows, focus, size, rng)
        parts = (picks[picks < focus], focus), (picks[picks >= focus], rows - focus)
        count = sum(in_order[own].mean() * length for own, length in parts if length)
        ours.append((truth.mean(), count / rows, result.conf_low, result.conf_high))
        plain.append((truth.mean(), *at_random(truth, size, rng)))
    return ours, plain


def rare():
    records = []
    for task, make in RARE_CASES.items():
        both = np.hstack([rare_trials(make, seed) for seed in range(RARE_SAMPLES)])
        for name, trials in zip(("ocq", "random"), both, strict=True):
            limits = (100 * np.median(trials, axis=0)[2:]).round(2)
            records.append((task, name, summary(trials)[0], *limits))
    save(records, ["task", "method", "error", "low", "high"], "audit_rare")


def widths():
    """Set real audits beside what `plan` says of them."""
    records, rng = [], np.random.default_rng(0)
    for ranking, apart in {"clean": 6, "some overlap": 2.5, "useless": 0}.items():
        reference, sample, truth = normal_case(2000, 0.31, apart, rng)
        for size in (20, 40, 80, 160):
            ours = [(0.31, *by_ocq(reference, sample, truth, size, rng)) for _ in range(10)]
            plain = [(0.31, *at_random(truth, size, rng)) for _ in range(50)]
            plan = ocq.plan(share=0.31, n=2000, verdicts=size)
            planned = f"{100 * plan.width_if_clean:.1f} to {100 * plan.width:.1f}"
            records.append((ranking, size, summary(ours)[2], planned, summary(plain)[2]))
    save(records, ["ranking", "verdicts", "ocq", "planned", "random"], "audit_widths")


def limits(result):
    return result.estimate, result.conf_low, result.conf_high


def by_logistic(checked, verdicts, later):
    """Correct a classifier's mean chance by its cross-validated ones. It gives no interval."""
    model = make_pipeline(StandardScaler(), LogisticRegression())
    held_out = cross_val_predict(model, checked, verdicts, method="predict_proba")[:, 1]
    mean = model.fit(checked, verdicts).predict_proba(later)[:, 1].mean()
    low, high = held_out[~verdicts].mean(), held_out[verdicts].mean()
    return np.clip((mean - low) / (high - low), 0, 1), np.nan, np.nan


def refits():
    """Audit a split's most even sample, and count the unaudited rows of its next three."""
    records = []
    for task, given in REFIT_TASKS.items():
        trials = {name: [] for name in ("before", "refit", "audited positives", "logistic")}
        for reference, split in groupby(samples(*given), key=lambda one: one[0]):
            split = [one[1:] for one in split]
            first, truth = split.pop(np.argmin([abs(truth.mean() - 0.5) for _, truth in split]))
            rows = ocq.audit_rows(reference, first, VERDICTS)
            checked, verdicts = rows[first.columns], truth[rows.index]
            references = {
                "before": reference,
                "refit": ocq.refit(reference, rows, verdicts),
                "audited positives": ocq.fit(checked[verdicts], columns=first.columns),
            }
            for later, truth in split[:3]:
                new = ~pd.MultiIndex.from_frame(later).isin(pd.MultiIndex.from_frame(checked))
                later, share = later[new], truth[new].mean()
                for name, one in references.items():
                    trials[name].append((share, *limits(ocq.quantify(one, later))))
                trials["logistic"].append((share, *by_logistic(checked, verdicts, later)))
        cells = [
            "{:.1f} ({:.0f}%,\N{NO-BREAK SPACE}{:.0f})".format(*summary(own))
            for own in trials.values()
        ]
        records.append((task, *cells[:-1], cells[-1].split()[0]))
    save(records, ["task", *trials], "audit_refit")


if __name__ == "__main__":
    for measure in (widths, refits, rare, compare):
        measure()
