import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ocq

RATIOS = 1 / np.linspace(1, 0.001, 20, endpoint=False)


def sweep_of(noise=0.0, seed=0, folds=10, **curves):
    """Classifiers whose names start with "one" are one-class."""
    rng = np.random.default_rng(seed)
    return pd.concat(
        pd.DataFrame(
            {
                "classifier": name,
                "kind": "one-class" if name.startswith("one") else "binary",
                "level": np.tile(np.arange(20), folds),
                "ratio": np.tile(RATIOS, folds),
                "fold": np.repeat(np.arange(folds), 20),
                # A fold is lucky or unlucky at every level, as well as noisy at each.
                "gmean": (
                    curve + noise * (rng.normal(size=(folds, 1)) + rng.normal(size=(folds, 20)))
                ).ravel(),
            }
        )
        for name, curve in curves.items()
    )


FALLING = 0.9 - 0.1 * np.log(RATIOS)


def test_straight_lines_give_the_ratios_that_algebra_does():
    sweep = sweep_of(one=0.75, tree=FALLING)
    assert float(ocq.crossover(sweep)) == pytest.approx(math.exp(1.5))
    assert float(ocq.deterioration_ratio(sweep)) == pytest.approx(math.exp(0.45))
    assert ocq.deterioration_ratio(sweep, drop=0.2).estimate == pytest.approx(math.exp(1.8))
    assert "Above 4.48 targets per outlier, prefer a one-class" in repr(ocq.crossover(sweep))


def test_the_best_of_each_kind_are_compared():
    sweep = sweep_of(one_poor=0.3, one_good=0.75, poor=0.2, good=FALLING)
    point = ocq.crossover(sweep.sample(frac=1, random_state=0))
    assert (point.one_class, point.binary) == ("one_good", "good")
    assert point.estimate == pytest.approx(math.exp(1.5))


def test_deterioration_averages_the_chosen_classifiers():
    sweep = sweep_of(one=0.1, steady=0.9, falling=FALLING)
    assert ocq.deterioration_ratio(sweep).estimate == pytest.approx(math.exp(0.9))
    steady = ocq.deterioration_ratio(sweep, classifiers="steady")
    assert steady.estimate == math.inf
    assert "estimate:  none in this range" in repr(steady)


@pytest.mark.parametrize("one_class", [0.2, FALLING])
def test_no_crossover_when_behind_or_tied(one_class):
    point = ocq.crossover(sweep_of(one=one_class, tree=FALLING))
    assert point.estimate == point.conf_low == point.conf_high == math.inf
    assert "none in this range" in repr(point)
    assert point.advice.startswith("Prefer a binary classifier (tree)")


def test_a_lead_from_the_start():
    point = ocq.crossover(sweep_of(one=0.95, tree=FALLING))
    assert point.estimate == 1
    assert point.advice == "Prefer a one-class classifier (one) over this whole range."


def test_a_lead_that_does_not_last_is_no_crossover():
    assert ocq.crossover(sweep_of(one=FALLING, tree=0.75)).estimate == math.inf


def test_a_collapse_at_the_last_level_is_not_smoothed_away():
    sweep = sweep_of(noise=0.005, one=0.7, tree=np.r_[np.full(19, 0.9), 0])
    assert RATIOS[-3] < ocq.crossover(sweep).estimate < RATIOS[-1]


def test_the_limits_follow_the_stated_band():
    sweep = sweep_of(one=0.75, tree=FALLING)
    luck = np.linspace(-0.03, 0.03, 10)
    sweep["gmean"] += np.where(sweep["kind"] == "binary", luck[sweep["fold"]], 0)
    margin = stats.t.ppf(0.95, 9) * luck.std(ddof=1) * math.sqrt(1 / 10 + 1 / 9)
    point = ocq.crossover(sweep, conf_level=0.9)
    assert np.log([point.conf_low, point.conf_high]) == pytest.approx(
        [1.5 - 10 * margin, 1.5 + 10 * margin]
    )


def test_the_intervals_cover_the_truth():
    covered = []
    for seed in range(40):
        sweep = sweep_of(noise=0.02, seed=seed, one=0.75, tree=FALLING)
        crossing, fall = ocq.crossover(sweep), ocq.deterioration_ratio(sweep)
        assert crossing.conf_high < 4 * crossing.conf_low
        covered.append(
            [
                crossing.conf_low <= math.exp(1.5) <= crossing.conf_high,
                fall.conf_low <= math.exp(0.45) <= fall.conf_high,
            ]
        )
    assert (np.mean(covered, axis=0) >= 0.95).all()


def test_one_fold_gives_the_whole_range():
    point = ocq.crossover(sweep_of(folds=1, one=0.75, tree=FALLING))
    assert (point.conf_low, point.conf_high) == (1, math.inf)
    assert "The evidence is weak" in point.advice


def test_results_tidy_into_rows():
    sweep = sweep_of(one=0.75, tree=FALLING)
    table = ocq.tidy([ocq.deterioration_ratio(sweep), ocq.crossover(sweep)])
    assert np.log(table["estimate"]).tolist() == pytest.approx([0.45, 1.5])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda s: s.drop(columns="fold"), "lacks the column 'fold'"),
        (lambda s: s.assign(gmean=np.nan), "missing values in the column 'gmean'"),
        (lambda s: s.assign(kind="other"), "kind must be"),
        (lambda s: s.assign(ratio=0), "ratio must be positive"),
        (lambda s: pd.concat([s, s]), "one sweep at a time"),
        (lambda s: s.iloc[1:], "199 of the 200 rows"),
        (lambda s: s[s["level"] == 0], "two or more levels"),
        (lambda s: s[s["kind"] == "one-class"], "no binary classifier"),
        (lambda s: s.iloc[:0], "empty"),
    ],
)
@pytest.mark.parametrize("rule", [ocq.crossover, ocq.deterioration_ratio])
def test_bad_sweeps(rule, spoil, message):
    with pytest.raises(ValueError, match=message):
        rule(spoil(sweep_of(one=0.75, tree=FALLING)))


def test_an_unknown_classifier_is_named():
    with pytest.raises(ValueError, match="not 'forest'"):
        ocq.deterioration_ratio(sweep_of(tree=FALLING), classifiers="forest")
