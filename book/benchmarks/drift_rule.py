"""Fit the constants of the default's rule, and judge them on tables left out of the fit.

The log odds of drift are fitted to the estimate's error. Then each limit is made as tight as it
can be, while it holds on every board as often as HOLDS asks. Put the printed rule in
ocq/methods/adaptive/rule.py.

Run as: python book/benchmarks/drift_rule.py
"""

from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd
import tasks
from scipy.optimize import differential_evolution, minimize
from scipy.special import expit
from timing import save

import ocq
from ocq.methods.adaptive.drift import upper_limit
from ocq.methods.adaptive.method import adaptive_method
from ocq.methods.adaptive.overlap import Overlap, read_overlap
from ocq.methods.adaptive.rule import Rule
from ocq.methods.adaptive.sharp import fit_fading, plain_limits
from ocq.methods.adaptive.shift import Room, how_found, read_room
from ocq.methods.adaptive.signs import Signs, read_signs
from ocq.methods.limits import USUAL_TAIL
from ocq.rows.record import Survey
from ocq.verbs.counting import count_classes

SEED, TABLE_FOLDS = 1, 5
REPEATS = {
    2: [tasks.every_class],
    4: [tasks.far, tasks.new_units],
    6: [tasks.shifted, tasks.drifting],
    8: [tasks.simulated],
    10: [tasks.chosen, tasks.lurking],
}
# What a point of error on each board counts for. Under far drift no estimate is right.
ERROR_WEIGHTS = {
    "alike": 1,
    "rare": 0.7,
    "paper": 2,
    "overlapping": 2.5,
    "drift": 4,
    "normal": 6,
    "one column": 0.25,
    "normal, drift": 0.3,
}
WIDTH_WEIGHTS = {"drift": 1, "paper": 4, "alike": 0.2}
STEEPNESS = 5e-5  # what a steep rule costs, for each squared slope
# How often the lower and the upper limit must hold. Negatives within a standard deviation of the
# positives break the lower limit's assumption, so less is asked there.
HOLDS = {
    "low": {
        "alike": 0.96,
        "rare": 0.97,
        "overlapping": 0.93,
        "new units": 0.96,
        "normal": 0.96,
        "some close": 0.94,
        "some very close": 0.7,
        "all very close": 0.58,
    },
    "high": {
        "drift": 0.968,
        "far": 0.94,
        "normal, drift": 0.92,
        "slight shift": 0.96,
        "large shift": 0.97,
    },
}
SHORTFALL = 10  # a point less than that costs this many points of width
ODDS = {"won": 1, "beyond": 0, "valley": 0, "trail": 0, "size": 0, "bar": 5}  # to start from
RANGES = {
    "low": {"blur": (0, 0.15), "errors": (0, 12), "trace": (0.05, 0.5), "mingled": (0, 3)},
    "high": {"caution": (0.5, 2), "benefit": (-3, 5), "too_far": (0, 0.5), "stretch": (0.8, 2)},
}


@dataclass(frozen=True)
class Trials:
    table: pd.DataFrame
    overlap: Overlap
    signs: Signs
    room: Room


def counted():
    for case in chain(*(tasks.cases(SEED, *some) for some in REPEATS.items())):
        reference = ocq.fit(case.positives, groups=case.units)
        for sample, truth in case.samples:
            [found] = count_classes(adaptive_method(), [reference], sample, Survey())
            yield case.board, case.table, case.task, truth, found.shares.counts


def gather(found):
    """Keep all that the rule does not change."""
    rows, records = [], []
    for *names, counts in found:
        drift, (share, _, negatives) = counts.drift, fit_fading(counts)
        overlap, signs = read_overlap(counts, share, negatives), read_signs(drift.smooth, share)
        records.append((overlap, signs, read_room(counts, drift, counts, USUAL_TAIL)))
        figures = *plain_limits(counts, USUAL_TAIL), how_found(counts, drift), 1 / counts.n
        rows.append([*names, *np.ravel(figures)])
    names = ["board", "table", "task", "truth", "low", "high", "found", "row"]
    return Trials(pd.DataFrame(rows, columns=names), *map(stacked, zip(*records, strict=True)))


def stacked(records):
    fields = {name: np.hstack([vars(one)[name] for one in records]) for name in vars(records[0])}
    return replace(records[0], **fields)


def estimates(trials, rule):
    signs = trials.signs
    return signs.sharp + expit(signs.log_odds(rule)) * (signs.lenient - signs.sharp)


def limits(trials, rule, side):
    table, signs = trials.table, trials.signs
    plain, estimate, row = table[side].to_numpy(), estimates(trials, rule), table["row"].to_numpy()
    if side == "low":
        return np.min([plain, signs.sharp - trials.overlap.hidden(rule), estimate - row], 0).clip(0)
    high = upper_limit(rule, signs, signs.log_odds(rule), plain, trials.room, table["found"].values)
    return np.maximum(high, estimate + row).clip(max=1)


def answers(trials, rule):
    return estimates(trials, rule), limits(trials, rule, "low"), limits(trials, rule, "high")


def shares_of(table, by_board):
    """Weigh the tasks of a board alike."""
    samples = table.groupby(["board", "task"])["truth"].transform("size")
    count = table.groupby("board")["task"].transform("nunique")
    return (table["board"].map(by_board).fillna(0) / samples / count).to_numpy()


def changed(rule, names, values):
    return replace(rule, **dict(zip(names, values.tolist(), strict=True)))


def fitted_odds(trials, used):
    truth, weights = trials.table["truth"].to_numpy(), used * shares_of(trials.table, ERROR_WEIGHTS)

    def error(values):
        misses = np.hypot(estimates(trials, changed(Rule(), ODDS, values)) - truth, 0.01)
        return weights @ misses + STEEPNESS * values[:-1] @ values[:-1]

    return changed(Rule(), ODDS, minimize(error, list(ODDS.values())).x.round(2))


def fitted_limit(trials, used, rule, side):
    table, ranges, outwards = trials.table, RANGES[side], 1 if side == "high" else -1
    truth, weights = table["truth"].to_numpy(), used * shares_of(table, WIDTH_WEIGHTS)
    boards = used * np.array([shares_of(table, {board: 1}) for board in HOLDS[side]])
    allowed = boards.sum(axis=1) * (1 - np.array(list(HOLDS[side].values())))

    def cost(values):
        margin = outwards * (limits(trials, changed(rule, ranges, values), side) - truth)
        return weights @ margin + SHORTFALL * (boards @ (margin < 0) - allowed).clip(min=0).sum()

    best = differential_evolution(cost, list(ranges.values()), popsize=8, tol=1e-4, rng=0)
    return changed(rule, ranges, best.x.round(3))


def fitted(trials, used):
    rule = fitted_limit(trials, used, fitted_odds(trials, used), "low")
    return fitted_limit(trials, used, rule, "high")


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
