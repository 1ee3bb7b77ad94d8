"""Measure audits beside a plain random draw and ppi-python, with the same number of verdicts.

The data sets' published labels stand in for the verdicts.

Run as: pip install ppi-python && python book/benchmarks/audits.py
"""

from functools import cache

import numpy as np
import pandas as pd
from ppi_py import ppi_mean_ci, ppi_mean_pointestimate
from scipy.stats import hypergeom
from timing import RESULTS, save

import ocq
from ocq.methods.audit.share import audited_share
from ocq.methods.audit.slices import pick_ranks
from ocq.rows.audit_table import AuditDesign, Pick

VERDICTS, ROWS = 40, 400
SPLITS, SAMPLES = 8, 8
DRAWS = 12  # of picks from each sample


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


def load(name):
    table = ocq.datasets.load(name, origin=name in ("pendigits", "arabic_digit"))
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
    result = ocq.audit(rows, truth[rows.index])
    return result.estimate, result.conf_low, result.conf_high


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


def rare():
    """A stray pick moves the estimate far and seldom, so the error needs many sets of picks."""
    size, records, rng = 100, [], np.random.default_rng(0)
    cases = {
        "letter W": lambda: real_rare_case("letter", "W", rng),
        "pulsars": lambda: real_rare_case("htru2", 1, rng),
        "normal, 4 apart": lambda: normal_case(20_000, 0.01, 4, rng),
        "normal, 3 apart": lambda: normal_case(20_000, 0.01, 3, rng),
    }
    for task, make in cases.items():
        ours, plain = [], []
        for _ in range(4):
            reference, sample, truth = make()
            table = ocq.audit_rows(reference, sample, size, rng=rng)
            rows, in_order = len(truth), truth[ranks_of(reference, sample, table).argsort()]
            result = ocq.audit(table, truth[table.index])
            focus = int(table["audit_design"].str.extract(r"focus=(\d+)").iloc[0, 0])
            for _ in range(500):
                picks = pick_ranks(rows, focus, size, rng)
                parts = (picks[picks < focus], focus), (picks[picks >= focus], rows - focus)
                count = sum(in_order[own].mean() * length for own, length in parts if length)
                ours.append((truth.mean(), count / rows, result.conf_low, result.conf_high))
                plain.append((truth.mean(), *at_random(truth, size, rng)))
        for name, trials in (("ocq", ours), ("random", plain)):
            limits = (100 * np.median(trials, axis=0)[2:]).round(2)
            records.append((task, name, summary(trials)[0], *limits))
    save(records, ["task", "method", "error", "low", "high"], "audit_rare")


def widths():
    records, rng = [], np.random.default_rng(0)
    for apart in (6, 2.5, 0):
        reference, sample, truth = normal_case(2000, 0.3, apart, rng)
        for size in (20, 40, 80, 160, 320):
            ours = [(0.3, *by_ocq(reference, sample, truth, size, rng)) for _ in range(10)]
            plain = [(0.3, *at_random(truth, size, rng)) for _ in range(50)]
            records.append((apart, size, summary(ours)[2], summary(plain)[2]))
    save(records, ["apart", "verdicts", "ocq", "random"], "audit_widths")


def pulsars():
    """Label 600 pulsars of the brighter half, and audit all the other candidates."""
    table, features = load("htru2")
    known = table[table["label"] == 1].nlargest(820, "exk-prof").sample(600, random_state=0)
    reference, candidates = ocq.fit(known[features]), table.drop(known.index)
    rows = None
    for name, size in (("audit_pulsars", 40), ("audit_pulsars_later", 160)):
        rows = ocq.audit_rows(reference, candidates[features], size, after=rows)
        verdicts = np.where(candidates["label"][rows.index], "yes", "no")
        print(ocq.audit(rows, verdicts), end="\n\n")
        rows.drop(columns=features).assign(is_pulsar=verdicts).to_csv(RESULTS / f"{name}.csv")


if __name__ == "__main__":
    for measure in (pulsars, widths, rare, compare):
        measure()
