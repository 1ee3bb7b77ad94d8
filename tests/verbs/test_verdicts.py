"""augment, share_test and diagnose."""

from functools import partial

import numpy as np
import pytest
from scipy import stats

import ocq


@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_chances_average_to_the_estimate_and_rise_with_the_score(share, frames):
    positives, sample = frames(share, shift=1.5)
    sample = sample.set_axis(sample.index[::-1] * 2).assign(note="kept")
    rows = ocq.augment(positives, sample)
    assert rows.drop(columns=["score", "p_value", "chance"]).equals(sample)
    assert rows["chance"].mean() == pytest.approx(ocq.quantify(positives, sample).estimate)
    assert (rows.sort_values("score")["chance"].diff().dropna() >= -1e-12).all()
    assert rows["p_value"].between(1 / 401, 1).all()


def test_chances_are_close_to_bayes_rule(mixture):
    positives, sample = mixture(0.5, m=3000, n=3000, width=1, shift=3)
    exact = 1 / (1 + np.exp(3 * sample[:, 0] - 4.5))
    assert np.abs(ocq.augment(positives, sample)["chance"] - exact).mean() < 0.03


def test_augment_overwrites_no_column(frames):
    positives, sample = frames(0.5)
    sample["score"] = 1
    with pytest.raises(ValueError, match="already has a column 'score'"):
        ocq.augment(positives, sample)
    assert (ocq.augment(positives, sample, prefix="ocq_")["score"] == 1).all()


@pytest.mark.parametrize(("share", "shift"), [(1, 0), (0.5, 5), (0.5, 1)])
def test_share_test_keeps_its_level(share, shift, small_study):
    tables = (small_study(share, shift, seed) for seed in range(80))
    rejected = sum(ocq.share_test(*pair, share).p_value <= 0.1 for pair in tables)
    assert stats.binomtest(rejected, 80, 0.1, "greater").pvalue > 0.05


def test_share_test_finds_a_few_strangers_and_agrees_with_its_limit(mixture):
    positives, sample = mixture(0.97)
    assert ocq.share_test(positives, sample, 1).p_value < 0.01
    test = ocq.share_test(positives, sample, 0.99)
    for level, below in ((1 - 1.01 * test.p_value, True), (1 - 0.99 * test.p_value, False)):
        assert (ocq.share_test(positives, sample, 0.99, conf_level=level).conf_high < 0.99) is below
    assert "is below 0.99" in repr(test)
    assert ocq.tidy(test)["p_value"].item() == test.p_value
    with pytest.raises(ValueError, match="share must lie"):
        ocq.share_test(positives, sample, 95)


def test_diagnose_ranks_columns_by_their_distance(frames):
    positives, sample = frames(1)
    sample.loc[200:, "c"] -= 8
    diagnosis = ocq.diagnose(
        positives.assign(kind="x"), sample.assign(kind=["x"] * 360 + ["y"] * 40)
    )
    columns = diagnosis.columns.set_index("column")
    assert columns.index[0] == "c" and columns.loc["c", "direction"] == "lower"
    for name in "abcd":
        expected = stats.ks_2samp(positives[name], sample[name]).statistic
        assert columns.loc[name, "separation"] == pytest.approx(expected)
    assert columns.loc["kind", "separation"] == pytest.approx(0.1)
    assert diagnosis.levels_off
    # One curve's standard error reaches 0.05, so take the mean of three.
    curves = [ocq.tidy(diagnosis)]
    for seed in (1, 2):
        positives, sample = frames(1, seed=seed)
        sample.loc[200:, "c"] -= 8
        curves.append(ocq.tidy(ocq.diagnose(positives, sample)))
    assert np.allclose(
        np.mean([c.query("q <= 0.5")["estimate"] for c in curves], 0), 0.5, atol=0.08
    )


@pytest.mark.parametrize(("share", "shift"), [(0.3, 0.6), (0, 0.4)], ids=["overlap", "drift"])
def test_overlap_and_drift_look_alike_and_both_are_named(share, shift, mixture):
    diagnosis = ocq.diagnose(*mixture(share, m=1000, n=1000, shift=shift), drift=False)
    assert not diagnosis.levels_off
    printed = " ".join(repr(diagnosis).split())
    assert "overlap the positives, and every method reads high" in printed
    assert "drifted from the labelled ones, and it reads low" in printed


def test_augment_gives_each_class_a_chance(frames):
    positives, sample = frames(0.3)
    rows = ocq.augment({"near": positives, "far": positives + 4}, sample)
    assert rows["chance_near"].equals(ocq.augment(positives, sample)["chance"])
    assert (rows["chance_far"] > rows["chance_near"]).tolist() == [False] * 120 + [True] * 280


@pytest.mark.parametrize(
    "verb", [ocq.quantify, ocq.augment, ocq.diagnose, partial(ocq.share_test, share=0.9)]
)
def test_every_verb_passes_columns_scorer_and_rng_to_fit(verb, frames):
    positives, sample = frames(0.5, m=100, n=100, shift=1.5)
    options = {"columns": ["a", "b"], "scorer": ocq.neighbours, "rng": 4}

    def figures(*arguments, **options):
        return ocq.tidy(verb(*arguments, **options)).filter(["estimate", "chance"])

    found = figures(positives, sample, **options)
    assert found.equals(figures(ocq.fit(positives, **options), sample))
    for name in options:
        assert not found.equals(
            figures(positives, sample, **options | {name: {"rng": 0}.get(name)})
        )


def test_a_sample_beyond_the_labelled_conditions_is_not_said_to_level_off(frames):
    positives, sample = frames(0.5)
    positives["heat"] = np.random.default_rng(0).uniform(10, 20, 400)
    positives["a"] += positives["heat"]
    diagnosis = ocq.diagnose(ocq.fit(positives, given="heat"), sample.assign(heat=40))
    assert not diagnosis.levels_off and "levels off" not in repr(diagnosis)
    assert set(diagnosis.result.notes) <= set(diagnosis.notes) and diagnosis.notes


@pytest.mark.parametrize("drift", [True, False])
def test_a_diagnosis_holds_the_result_that_quantify_gives(drift, frames):
    options = {"drift": drift, "population": True}
    tables = frames(0.5, shift=1.5)
    assert repr(ocq.diagnose(*tables, **options).result) == repr(ocq.quantify(*tables, **options))
