"""Measure share_glm's coverage and width, share_chart's alarms, and the speed of both.

Run as: python book/benchmarks/season.py [glm | chart | speed] [seasons]
"""

import sys
import time
from functools import partial

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from scipy.special import expit, logit
from timing import frame, save, tables

import ocq

TRUTH = pd.Series({"Intercept": -0.5, "site[T.B]": 0.0, "heat": 0.4})
ROWS, LABELLED, SEED = 100, 400, 2024


def normal(look_alike=6.0, shift=0.0):
    """Return a source of rows. At site B, half the negatives lie nearer, or the positives shift."""

    def draw(rng, positive, at_b):
        rows = rng.normal(size=(len(positive), 5))
        rows[:, 0] += ~positive * np.where(at_b & (rng.random(len(rows)) < 0.5), look_alike, 6)
        rows[:, 1] += positive * at_b * shift
        return rows

    return draw


def resampled(name):
    """Return a source of a data set's rows, with a little noise so that none is a duplicate."""
    table = ocq.datasets.load(name)
    own = table["label"].astype(str) == str(table.attrs["positive"])
    ours, others = (table[which].drop(columns="label").to_numpy(float) for which in (own, ~own))

    def draw(rng, positive, _):
        one, other = (rng.choice(pool, len(positive)) for pool in (ours, others))
        rows = np.where(positive[:, None], one, other)
        return rows + rng.normal(scale=0.15 * ours.std(axis=0), size=rows.shape)

    return draw


def season(rng, draw, log_odds, vary):
    """Return labelled positives and a survey. The second half of the nights are at site B."""
    night = np.repeat(np.arange(len(log_odds)), ROWS)
    chances = expit(log_odds + vary * rng.normal(size=len(log_odds)))
    truth, at_b = rng.random(len(night)) < chances[night], night >= len(log_odds) / 2
    survey = frame(draw(rng, truth, at_b))
    positives = frame(draw(rng, np.ones(LABELLED, bool), False))
    return positives, survey.assign(night=night, site=np.where(at_b, "B", "A"), truth=1 * truth)


def regressions(seasons):
    def once(rng, draw, vary):
        heat = rng.normal(size=40)
        positives, survey = season(rng, draw, TRUTH["Intercept"] + TRUTH["heat"] * heat, vary)
        survey["heat"] = heat[survey["night"]]
        terms = ocq.tidy(ocq.share_glm(positives, survey, "site + heat", cluster="night"))
        low, high = (terms[end].to_numpy() for end in ("conf_low", "conf_high"))
        known = smf.logit("truth ~ site + heat", survey).fit(
            disp=0, cov_type="cluster", cov_kwds={"groups": survey["night"]}
        )
        width = (high - low)[2] / np.ptp(known.conf_int().loc["heat"])
        return *TRUTH.between(low, high), low[2] > 0, width

    rows = []
    for name, draw, vary in [
        ("distinct classes", normal(), 0),
        ("nights that vary", normal(), 0.4),
        ("a look-alike at one site", normal(look_alike=2.5), 0),
        ("a very close one", normal(look_alike=1.2), 0),
        ("drift at one site", normal(shift=0.7), 0),
        ("strong drift at one site", normal(shift=2), 0),
        ("pulsars", resampled("htru2"), 0),
        ("digits", resampled("pendigits"), 0),
    ]:
        runs = [once(np.random.default_rng([SEED, at]), draw, vary) for at in range(seasons)]
        rates = (100 * np.mean(runs, axis=0)[:4]).round().astype(int)
        rows.append([name, *rates, np.median(runs, axis=0)[4].round(2)])
    save(rows, ["case", "intercept", "site", "heat", "heat found", "width"], "season_glm")


def charts(seasons):
    def once(rng, draw, vary):
        positives, quiet = season(rng, draw, np.full(30, logit(0.3)), vary)
        _, rising = season(rng, draw, logit(np.repeat([0.3, 0.4], [20, 10])), vary)
        moved, way = quiet.copy(), rng.normal(size=positives.shape[1])
        moved.loc[moved["night"] >= 20, positives.columns] += (
            positives.std() * way / np.sqrt(np.mean(way**2))
        )
        run = partial(ocq.share_chart, ocq.fit(positives), by="night", baseline=10)
        late = run(moved)[20:]
        alarms = run(quiet)["alarm"], run(rising)["alarm"][20:], late["moved"], late["alarm"]
        return [flags.any() for flags in alarms]

    rows = []
    for name, draw, vary in [
        ("distinct classes", normal(), 0),
        ("nights that vary", normal(), 0.4),
        ("pulsars", resampled("htru2"), 0),
        ("digits", resampled("pendigits"), 0),
    ]:
        runs = [once(np.random.default_rng([SEED, at]), draw, vary) for at in range(seasons)]
        rows.append([name, *(100 * np.mean(runs, axis=0)).round().astype(int)])
    columns = ["case", "false alarm", "rise caught", "move flagged", "move rang"]
    save(rows, columns, "season_chart")


def speed(repeats):
    positives, rows = map(frame, tables(1000, 1_000_000))
    night, reference = np.arange(len(rows)) * 60 // len(rows), ocq.fit(positives)
    rows = rows.assign(night=night, site=np.where(night % 2, "A", "B"), heat=np.sin(night))
    calls = {
        "quantify": partial(ocq.quantify, by="night"),
        "share_glm": partial(ocq.share_glm, formula="site + heat", cluster="night"),
        "share_chart": partial(ocq.share_chart, by="night", baseline=10),
    }
    samples = {
        "6,000 rows": lambda: rows[::167],
        "1,000,000 rows": lambda: rows,
        "the same in chunks": lambda: (rows[at : at + 50_000] for at in range(0, 10**6, 50_000)),
    }

    def seconds(call, sample):
        start = time.process_time()
        call(reference, sample())
        return time.process_time() - start

    times = [
        [[seconds(call, sample) for call in calls.values()] for sample in samples.values()]
        for _ in range(repeats)
    ]
    medians = np.median(times, axis=0).round(2)
    save(
        [[name, *row] for name, row in zip(samples, medians, strict=True)],
        ["", *calls],
        "season_speed",
    )


if __name__ == "__main__":
    boards = {"glm": (regressions, 100), "chart": (charts, 100), "speed": (speed, 3)}
    for name in sys.argv[1:2] or boards:
        board, runs = boards[name]
        board(int(sys.argv[2]) if sys.argv[2:] else runs)
