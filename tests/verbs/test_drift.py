"""The default method, where the sample's positives are not quite the labelled ones."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ocq


def tables(seed=0, *, share=0.6, moved=1.0, spread=1.0, apart=4.0, m=500, n=500):
    """Negatives lie apart in columns a and b. The sample's positives have changed in column e."""
    rng = np.random.default_rng(seed)
    positives, sample = (
        pd.DataFrame(rng.normal(size=(rows, 5)), columns=list("abcde")) for rows in (m, n)
    )
    hits = round(share * n)
    sample.iloc[hits:, :2] += apart
    sample.iloc[:hits, 4] = spread * sample.iloc[:hits, 4] + moved
    return positives, sample


def results(runs, drift=True, **options):
    found = [ocq.quantify(*tables(seed, **options), drift=drift) for seed in range(runs)]
    return ocq.tidy(found)


def printed(result):
    return " ".join(repr(result).split())


@pytest.mark.parametrize("change", [{"moved": 1}, {"moved": 0, "spread": 0.3}], ids=str)
def test_changed_positives_are_still_counted(change):
    allowed, assumed_away = results(8, **change), results(8, drift=False, **change)
    assert (allowed["estimate"] - 0.6).abs().mean() < 0.05
    assert assumed_away["estimate"].mean() < 0.45
    assert (allowed["conf_high"] >= 0.6).all()
    assert (allowed["conf_low"] <= assumed_away["estimate"]).all()
    assert "drifted" not in assumed_away


def test_without_drift_the_allowance_costs_next_to_nothing():
    allowed, assumed_away = results(12, moved=0), results(12, drift=False, moved=0)
    assert (allowed["estimate"] - assumed_away["estimate"]).abs().mean() < 0.005
    assert (allowed["conf_high"] - assumed_away["conf_high"]).mean() < 0.01


@pytest.mark.parametrize("size", [500, 4000])
def test_overlap_is_not_taken_for_drift(size):
    found = results(4, share=0.4, moved=0, apart=1.5, m=size, n=size)
    assert not found["drifted"].any() and not found["levels_off"].any()
    assert (found["estimate"] - 0.4).abs().mean() < 0.07


def test_the_interval_covers_drift_towards_the_negatives():
    covered = []
    for seed in range(10):
        positives, sample = tables(seed, moved=0)
        sample.iloc[:300, :2] += 0.6
        result = ocq.quantify(positives, sample)
        covered.append(result.conf_low <= 0.6 <= result.conf_high)
    assert sum(covered) >= 9


def test_one_mislabelled_positive_does_not_hide_drift():
    positives, sample = tables(moved=1.3, share=0.3)
    positives.loc[0, ["a", "b"]] = 8
    assert ocq.quantify(positives, sample).estimate == pytest.approx(0.3, abs=0.05)


def test_a_small_offset_that_ruins_mahalanobis_is_allowed_for(real_table):
    """Every 4 ends at the bottom of the tablet, so one of its columns never varies."""
    rows = real_table("pendigits").sample(frac=1, random_state=0)
    fours = rows.pop("label") == 4
    positives, sample = rows[:6000][fours[:6000]][:300], rows[6000:6600] + 3
    assert ocq.quantify(positives, sample, method="pat").estimate < 0.01
    result = ocq.quantify(positives, sample)
    assert result.estimate == pytest.approx(fours[6000:6600].mean(), abs=0.03)


def test_the_interval_covers_a_look_alike_that_is_taken_for_drift():
    positives = ocq.datasets.simulate_trap(1000, share=1, rng=1)
    sample = ocq.datasets.simulate_trap(2000, share=0.3, distance=1, rng=2)
    result = ocq.quantify(positives, sample, columns=positives.attrs["features"])
    assert result.conf_low <= 0.3 <= result.conf_high


def test_the_printout_names_its_reading_and_the_remedies():
    pair = tables()
    text = printed(ocq.quantify(*pair))
    assert "seem to have drifted" in text
    assert f"the share is {ocq.quantify(*pair, drift=False).estimate:.3f}" in text
    assert all(remedy in text for remedy in ("given=", "audit_rows", "drift=False"))
    assert "negatives that overlap" in printed(ocq.quantify(*tables(moved=0, apart=1.5)))


def test_a_curve_that_is_level_at_zero_does_not_reassure():
    positives, sample = tables(moved=30)
    diagnosis = ocq.diagnose(positives, sample)
    assert diagnosis.result.estimate < 0.001 and not diagnosis.levels_off
    assert "changed beyond recognition" in printed(diagnosis)


def test_every_verb_takes_the_same_reading():
    positives, sample = tables()
    reference = ocq.fit(positives)
    for drift in (True, False):
        share = ocq.quantify(reference, sample, drift=drift).estimate
        assert ocq.diagnose(reference, sample, drift=drift).result.estimate == share
        assert ocq.augment(reference, sample, drift=drift)["chance"].mean() == pytest.approx(share)
        test = ocq.share_test(reference, sample, 0.59, drift=drift)
        assert test.estimate == share and (test.p_value > 0.05) == drift
    chunks = (sample[at : at + 70] for at in range(0, 500, 70))
    assert ocq.quantify(reference, chunks).estimate == ocq.quantify(reference, sample).estimate


def test_augment_finds_the_drifted_positives():
    called = ocq.augment(*tables(moved=1.3))["chance"] > 0.5
    assert called[:300].mean() > 0.93 and called[300:].mean() < 0.03


def test_small_groups_borrow_the_whole_samples_evidence():
    positives, sample = tables(n=2000)
    by_day = ocq.quantify(positives, sample, by=np.arange(2000) % 100)
    assert by_day["drifted"].mean() > 0.8
    assert by_day["estimate"].mean() == pytest.approx(0.6, abs=0.05)


def test_a_large_group_is_judged_on_its_own():
    positives, changed = tables(moved=1.5, n=1500)
    sample = pd.concat([tables(1, moved=0)[1], changed])
    by_site = ocq.quantify(positives, sample, by=np.repeat(["same", "warm"], [500, 1500]))
    assert by_site["drifted"].tolist() == [False, True]


@pytest.mark.parametrize("name", ["smooth", "reach"])
def test_the_scores_for_drift_favour_neither_table(name):
    from ocq.methods.adaptive.method import adaptive_method
    from ocq.rows.record import Survey
    from ocq.scoring.sample import prepared, read_sample

    method, rng, ranks = adaptive_method(drift=1e-9), np.random.default_rng(0), []
    for _ in range(6):
        reference = ocq.fit(rng.normal(size=(200, 40)))
        sample = np.r_[rng.normal(size=(200, 40)), rng.normal(1, size=(100, 40))]
        scores = method.score(
            *prepared(reference, read_sample([reference], sample, Survey(), method.cuts))
        )
        check = getattr(scores, name)
        ranks.append(stats.mannwhitneyu(check.labelled, check.sample[:200]).statistic / 200**2)
    assert np.mean(ranks) == pytest.approx(0.5, abs=0.035)


def test_diagnose_tells_the_positives_move_from_the_negatives_distance():
    positives, sample = tables()
    diagnosis = ocq.diagnose(positives, sample)
    columns = diagnosis.columns.set_index("column")
    assert diagnosis.drifted and diagnosis.moved["column"].tolist() == ["e"]
    assert columns.loc["e", "moved"] == pytest.approx(1, abs=0.25)
    assert diagnosis.kinds["distance"].tolist() == pytest.approx([4 * 2**0.5], abs=0.8)
    assert "given='e'" in printed(diagnosis)
    judged = diagnosis.curve.query("judged")
    assert (judged["steady"] - judged["estimate"]).mean() > 0.03
    assert ocq.diagnose(*tables(moved=0)).moved.empty


def test_diagnose_sees_another_mix_of_categories():
    positives, sample = tables(moved=0)
    positives["sex"] = np.where(np.arange(500) % 5 == 0, "f", "m")
    sample["sex"] = np.where(np.arange(500) % 5 == 0, "m", "f")
    (row,) = ocq.diagnose(positives, sample).moved.itertuples()
    assert row.column == "sex" and row.moved == pytest.approx(0.6, abs=0.1)


def test_digits_by_other_writers(real_table):
    rows = real_table("pendigits")
    first, second = rows[:7494], rows[7494:]
    sample = pd.concat([second.query("label == 5")[:240], second.query("label != 5")[:160]])
    result = ocq.quantify(first.query("label == 5").drop(columns="label"), sample)
    assert result.drifted and result.estimate == pytest.approx(0.6, abs=0.05)


def test_drift_is_a_flag_of_the_default_method_alone():
    with pytest.raises(TypeError, match="drift"):
        ocq.quantify(*tables(), drift="no")
    with pytest.raises(TypeError, match="does not take drift="):
        ocq.quantify(*tables(), method="pat", drift=False)
