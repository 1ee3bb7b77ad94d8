"""Fit the constants of the default's drift rule, and judge them on tables left out of the fit.

The log odds are fitted to the estimate's error, and then the upper limit's constants to its width
and its misses. Put the printed rule in ocq/methods/adaptive/signs.py.

Run as: python book/benchmarks/drift_rule.py
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import tasks
from scipy.optimize import minimize
from scipy.special import expit
from timing import save

import ocq
from ocq.methods.adaptive.drift import upper_limit
from ocq.methods.adaptive.method import adaptive_method
from ocq.methods.adaptive.sharp import sharp_reading
from ocq.methods.adaptive.shift import Bounds, read_bounds
from ocq.methods.adaptive.signs import Rule, Signs, read_signs
from ocq.methods.limits import USUAL_TAIL
from ocq.rows.record import Survey
from ocq.verbs.counting import count_classes

SEED, TABLE_FOLDS = 1, 5
# What a point of error on each board counts for. Under far drift no estimate is right.
WEIGHTS = {
    "alike": 1,
    "rare": 0.7,
    "paper": 2,
    "overlapping": 2.5,
    "drift": 4,
    "normal": 5,
    "one column": 0.25,
    "normal, drift": 0.3,
}
WIDTH_WEIGHTS = WEIGHTS | {"alike": 0.5, "rare": 0.1, "drift": 1.5, "normal": 1, "far": 0.1}
# The printout promises to cover these shifts.
WIDTH_WEIGHTS["normal, drift"] = 1
# A miss costs as much as this many whole widths, and a steep rule this much for each squared slope.
MISS, STEEPNESS = 1.2, 5e-5
ODDS, LIMIT = (
    ["won", "fall", "beyond", "valley", "size", "bar"],
    ["caution", "benefit", "too_far"],
)


@dataclass(frozen=True)
class Trials:
    table: pd.DataFrame
    signs: Signs
    bounds: Bounds


def counted():
    for case in tasks.cases(SEED):
        reference = ocq.fit(case.positives)
        for sample, truth in case.samples:
            [found] = count_classes(adaptive_method(), [reference], sample, Survey())
            yield case.board, case.table, case.task, truth, found.shares.counts


def gather(found):
    """Keep all that the rule does not change."""
    rows, signs, bounds = [], [], []
    for *names, counts in found:
        sharp = sharp_reading(counts)
        signs.append(read_signs(counts, counts.drift.smooth, sharp.estimate))
        bounds.append(read_bounds(counts, counts.drift, counts, USUAL_TAIL))
        rows.append([*names, *np.ravel([*sharp.limits(USUAL_TAIL)])])
    names = ["board", "table", "task", "truth", "low", "high"]
    return Trials(pd.DataFrame(rows, columns=names), stacked(signs), stacked(bounds))


def stacked(records):
    fields = {name: np.ravel([vars(one)[name] for one in records]) for name in vars(records[0])}
    return replace(records[0], **fields)


def answers(trials, rule):
    signs, log_odds = trials.signs, trials.signs.log_odds(rule)
    low, high = trials.table[["low", "high"]].to_numpy().T
    estimate = signs.sharp + expit(log_odds) * (signs.lenient - signs.sharp)
    high = upper_limit(rule, signs, log_odds, high, trials.bounds)
    return estimate, low, np.clip(high, estimate, 1)


def shares_of(table, by_board):
    """Weigh the tasks of a board alike."""
    samples = table.groupby(["board", "task"])["truth"].transform("size")
    count = table.groupby("board")["task"].transform("nunique")
    return (table["board"].map(by_board).fillna(0) / samples / count).to_numpy()


def fitted(trials, used):
    truth = trials.table["truth"].to_numpy()
    of_error, of_width = (used * shares_of(trials.table, by) for by in (WEIGHTS, WIDTH_WEIGHTS))

    def error(rule):
        misses = np.hypot(answers(trials, rule)[0] - truth, 0.01)
        return of_error @ misses + STEEPNESS * (sum(getattr(rule, name) ** 2 for name in ODDS[:-1]))

    def width(rule):
        high = answers(trials, rule)[2]
        misses = MISS * expit((truth - high) / 0.01)
        return of_width @ (high + misses) + 5 * STEEPNESS * rule.caution**2

    def best(rule, names, loss):
        def changed(values):
            return replace(rule, **dict(zip(names, values.tolist(), strict=True)))

        start = [getattr(rule, name) for name in names]
        return changed(minimize(lambda x: loss(changed(x)), start, method="BFGS").x.round(2))

    start = Rule(
        won=1,
        fall=0,
        beyond=0,
        valley=0,
        size=0,
        bar=5,
        caution=1,
        benefit=0,
        too_far=0.2,
    )
    return best(best(start, ODDS, error), LIMIT, width)


def figures(trials, estimate, low, high):
    table = trials.table
    found = pd.DataFrame(
        {
            "error": (estimate - table["truth"]).abs(),
            "covered": table["truth"].between(low, high),
            "width": high - low,
        }
    )
    by_task = found.groupby([table["board"], table["task"]], sort=False).mean()
    return (100 * by_task.groupby("board", sort=False).mean()).round(1)


def main():
    trials = gather(counted())
    rule = fitted(trials, np.ones(len(trials.table)))
    print(rule)
    folds = pd.factorize(trials.table["table"])[0] % TABLE_FOLDS
    by_fold = np.array([answers(trials, fitted(trials, folds != k)) for k in range(TABLE_FOLDS)])
    left_out = figures(trials, *by_fold[folds, :, np.arange(len(folds))].T)
    table = figures(trials, *answers(trials, rule)).join(left_out.add_suffix(", left out"))
    save(list(table.itertuples()), ["board", *table.columns], "drift_rule")


if __name__ == "__main__":
    main()
