"""share_difference, and the score of a group with negatives of its own."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ocq


def sites(seed, shares, shifts, *, m=400, n=400, drawn=False, drift=0):
    """Return normal positives, and a site for each share with its negatives shifted so far."""
    rng = np.random.default_rng(seed)
    sample = rng.normal(size=(len(shares), n, 4))
    sample += drift * np.array([1, -1, 1, -1])
    for rows, share, shift in zip(sample, shares, shifts, strict=True):
        rows[rng.binomial(n, share) if drawn else round(share * n) :] += shift
    table = pd.DataFrame(sample.reshape(-1, 4), columns=[*"abcd"])
    table["site"] = np.repeat(["bog", "fen", "moor", "wood"][: len(shares)], n)
    return pd.DataFrame(rng.normal(size=(m, 4)), columns=[*"abcd"]), table


def repeated(runs, *design, population=False, **sizes):
    tables = (sites(seed, *design, drawn=population, **sizes) for seed in range(runs))
    return ocq.tidy(
        [ocq.share_difference(*pair, by="site", population=population) for pair in tables]
    )


def letter_days(letter, seed, near_days, n=100):
    """Return 400 Os, and 20 days of 30% O. The first days' negatives are Q and D."""
    rng = np.random.default_rng(seed)
    features = letter.drop(columns="label")
    os, near, far = (
        np.flatnonzero(letter["label"].isin([*names])) for names in ("O", "QD", "AILTVWXYZ")
    )
    labelled, others = np.split(rng.permutation(os), [400])
    rows = [
        rng.choice(pool, round(share * n), replace=False)
        for day in range(20)
        for pool, share in ((others, 0.3), (near if day < near_days else far, 0.7))
    ]
    sample = features.iloc[np.concatenate(rows)].assign(day=np.repeat(np.arange(20), n))
    return ocq.fit(features.iloc[labelled]), sample.reset_index(drop=True)


@pytest.fixture(scope="module")
def survey():
    positives, sample = sites(0, [0.6, 0.3, 0.3], [4, 4, -4], n=300)
    return ocq.fit(positives), sample


def test_it_finds_30_against_45_percent_nine_times_in_ten():
    found = repeated(20, [0.45, 0.3], [4, -4])
    assert found["differs"].mean() >= 0.9
    assert ((found["conf_low"] <= 0.15) & (found["conf_high"] >= 0.15)).all()


def test_negatives_that_overlap_at_one_site_are_no_difference():
    found = repeated(12, [0.3, 0.3], [1, 4])
    assert stats.ttest_1samp(found["estimate"], 0).pvalue < 0.01
    assert not found["differs"].any()


def test_drift_common_to_both_sites_is_no_difference_and_hides_no_large_one():
    assert not repeated(8, [0.3, 0.3], [2, 4], drift=0.4)["differs"].any()
    assert repeated(8, [0.6, 0.3], [4, 4], drift=0.4)["differs"].mean() >= 0.5


def test_the_noise_of_drawing_rows_counts_for_the_population():
    found = repeated(6, [0.3] * 4, [4] * 4, population=True, n=200)
    assert (found["p_value"] <= 0.05).mean() <= 0.05
    margin = stats.norm.ppf(0.975) * np.sqrt(2 * 0.3 * 0.7 / 200)
    assert margin < (found["conf_high"] - found["conf_low"]).median() / 2 < 1.75 * margin


def test_the_error_of_few_labelled_positives_cancels():
    pairs, apart = [], []
    for seed in range(6):
        tables = sites(seed, [0.35, 0.3], [4, 4], m=50, n=2000)
        pairs.append(ocq.share_difference(*tables, by="site")["differs"].item())
        shares = ocq.quantify(*tables, by="site")
        apart.append(shares["conf_low"][0] > shares["conf_high"][1])
    assert sum(pairs) >= 3 and not any(apart)


def test_an_overlap_that_few_labelled_positives_hide_is_seldom_a_difference():
    pairs = (sites(seed, [0.8, 0.8], [1, 4], m=100) for seed in range(60))
    found = sum(ocq.share_difference(*pair, by="site")["differs"].item() for pair in pairs)
    assert stats.binomtest(found, 60, 0.05, "greater").pvalue > 0.05


def test_sites_with_other_letters_do_not_differ(real_table):
    letter = real_table("letter")
    for seed in range(4):
        reference, sample = letter_days(letter, seed, near_days=10)
        assert not ocq.share_difference(reference, sample, by=sample["day"] < 10)["differs"].item()


def test_a_day_with_letters_of_its_own_reads_as_it_does_alone(real_table):
    letter = real_table("letter")
    for seed in range(3):
        reference, sample = letter_days(letter, seed, near_days=1, n=200)
        days = ocq.quantify(reference, sample, by="day")
        alone = ocq.quantify(reference, sample.query("day == 0"))
        assert days["estimate"][0] == pytest.approx(alone.estimate, abs=0.02)
        assert any(note.startswith("Scored alone") for note in days.attrs["notes"])


def test_groups_with_the_same_negatives_keep_one_score():
    notes = ocq.quantify(*sites(0, [0.4] * 4, [1.2] * 4), by="site").attrs["notes"]
    assert not any("alone" in note for note in notes)


def test_each_pair_has_a_row_with_holms_correction(survey):
    table = ocq.share_difference(*survey, by="site")
    assert (table["site_a"] + " " + table["site_b"]).tolist() == ["bog fen", "bog moor", "fen moor"]
    assert table["differs"].tolist() == [True, True, False]
    shares = ocq.quantify(*survey, by="site")["estimate"].to_numpy()
    assert np.allclose(table["estimate"], shares[[0, 0, 1]] - shares[[1, 2, 2]])
    by_hand = np.maximum.accumulate(np.sort(table["p_value"]) * [3, 2, 1]).clip(max=1)
    assert np.allclose(np.sort(table["p_holm"]), by_hand, atol=0)


def test_the_interval_reaches_zero_at_the_p_value():
    tables = sites(1, [0.4, 0.3], [4, 4])
    p_value = ocq.share_difference(*tables, by="site")["p_value"].item()
    row = ocq.share_difference(*tables, by="site", conf_level=1 - p_value).iloc[0]
    assert 1e-6 < p_value < 0.5 and row["conf_low"] == pytest.approx(0, abs=1e-6)


def test_a_baseline_mirrors_its_pairs(survey):
    every = ocq.share_difference(*survey, by="site").iloc[:2]
    table = ocq.share_difference(*survey, by="site", against="bog")
    assert table["site_a"].tolist() == ["fen", "moor"] and set(table["site_b"]) == {"bog"}
    assert np.allclose(table[["conf_low", "conf_high"]], -every[["conf_high", "conf_low"]])


def test_groups_pair_within_further_keys_and_plot_by_name(survey):
    reference, sample = survey
    sample = sample.assign(night=pd.to_datetime(["2024-06-01", "2024-06-02"] * 450))
    table = ocq.share_difference(reference, sample, by="site", within="night", against="moor")
    ax = ocq.plot_differences(table)
    assert [label.get_text() for label in ax.get_yticklabels()] == [
        f"2024-06-0{day}: {site} vs moor" for day in (1, 2) for site in ("bog", "fen")
    ]
    dots = ax.collections[-1]
    assert np.allclose(dots.get_offsets()[:, 0], 100 * table["estimate"])
    assert (dots.get_facecolors()[:, 0] < 1).tolist() == [True, False, True, False]
    both = ocq.share_difference(
        reference, sample, by=["site", "night"], against=("fen", "2024-06-02")
    )
    assert len(both) == 5 and (both["night_b"] == "2024-06-02").all()


def test_chunks_and_weights_are_read_as_in_quantify(survey):
    reference, sample = survey
    chunks = (sample.iloc[at : at + 200] for at in range(0, 900, 200))
    whole = ocq.share_difference(reference, sample, by="site")
    pd.testing.assert_frame_equal(ocq.share_difference(reference, chunks, by="site"), whole)
    # Tripling the bog's 180 positives makes them 540 of 660.
    weighted = sample.assign(weight=np.where(sample.index < 180, 3, 1))
    row = ocq.share_difference(reference, weighted, by="site", weights="weight").iloc[0]
    assert row["estimate"] == pytest.approx(540 / 660 - 0.3, abs=0.03)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": None}, "by must name"),
        ({"by": np.zeros(900)}, "nothing to compare"),
        ({"by": np.arange(900)}, "404,550 pairs.*against="),
        ({"by": "site", "against": "heath"}, "'site' has 'bog'"),
        ({"by": "site", "against": ("bog", "fen")}, "one value for each key"),
    ],
)
def test_groups_that_cannot_be_compared_are_named(options, message, survey):
    with pytest.raises((TypeError, ValueError), match=message):
        ocq.share_difference(*survey, **options)


def test_the_group_with_a_missing_key_can_be_the_baseline(survey):
    reference, sample = survey
    sample = sample.assign(site=sample["site"].mask(sample["site"] == "bog"))
    table = ocq.share_difference(reference, sample, by="site", against=np.nan)
    assert table["site_a"].tolist() == ["fen", "moor"] and table["site_b"].isna().all()
