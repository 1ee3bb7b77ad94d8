import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import ocq
from ocq.methods.season.cusum import cusum, decision_limit

FEATURES = list("abc")


def season(later=0.3, *, before=0.3, seed=0, rows=100):
    """Return 25 nights, whose share is `later` from the sixteenth."""
    rng = np.random.default_rng(seed)
    night = np.repeat(np.arange(25), rows)
    truth = rng.random(len(night)) < np.where(night < 15, before, later)
    values = rng.normal(size=(len(night), 3)) + np.outer(~truth, [6, 0, 0])
    return pd.DataFrame(values, columns=FEATURES).assign(night=night, truth=truth)


@pytest.fixture(scope="module")
def reference():
    return ocq.fit(pd.DataFrame(np.random.default_rng(99).normal(size=(400, 3)), columns=FEATURES))


def chart(reference, rows, **options):
    return ocq.share_chart(reference, rows, **{"by": "night", "baseline": 10} | options)


@pytest.mark.parametrize(
    ("before", "later", "direction"),
    [(0.3, 0.5, "up"), (0.3, 0.15, "down"), (0.3, 0, "down"), (0, 0.05, "up"), (1, 0.8, "down")],
)
def test_a_change_is_seen_with_its_start_and_direction(reference, before, later, direction):
    starts = []
    for seed in range(5):
        rows = season(later, before=before, seed=seed)
        table = chart(reference, rows)
        first = table[table["alarm"]].iloc[0]
        starts.append(first["since"])
        assert 15 <= first["night"] <= 20
        assert first["direction"] == direction and direction in table.attrs["notes"][0]
        assert np.abs(table["estimate"] - rows.groupby("night")["truth"].mean()).mean() < 0.025
    # By chance, one run of evidence in five has begun some nights before the change.
    assert 12 <= np.median(starts) <= 16


def test_a_new_kind_of_negative_is_not_counted(reference):
    rows = season(0.5, before=0.5)
    rows.loc[(rows["night"] >= 15) & (rows.index % 3 == 0), FEATURES] = np.random.default_rng(
        1
    ).normal([-1, 0, 7], size=(334, 3))
    table = chart(reference, rows)
    assert table["estimate"][15:].mean() == pytest.approx(1 / 3, abs=0.04)
    assert table["direction"].iloc[-1] == "down"


def test_an_alarm_ends_after_the_change_does(reference):
    rows = pd.concat([season(0.6), season(seed=1).assign(night=lambda rows: rows["night"] + 25)])
    alarm = chart(reference, rows)["alarm"]
    assert alarm[18:25].all() and not alarm[35:].any()


def test_a_later_night_never_changes_an_earlier_row(reference):
    rows = season(0.5)
    rows["b"] = rows["b"].mask((rows.index % 17 == 0) | (rows["night"] == 12))
    rows["w"] = 1 + rows.index % 3
    whole = chart(reference, rows, weights="w")
    for nights in (10, 18):
        sooner = chart(reference, rows[rows["night"] < nights], weights="w")
        pd.testing.assert_frame_equal(sooner, whole[:nights])


def test_shuffled_chunks_give_the_tables_chart(reference):
    rows = season(0.5)
    mixed = rows.sample(frac=1, random_state=0)
    streamed = chart(reference, (mixed[at : at + 700] for at in range(0, len(rows), 700)))
    pd.testing.assert_frame_equal(streamed, chart(reference, rows), atol=0.02)


@pytest.mark.parametrize(
    ("column", "shift", "cause"), [("a", 1.5, "a"), ("b", 1.0, "b"), ("a", 14, "unfamiliar rows")]
)
def test_a_changed_instrument_does_not_pass_for_a_changed_share(reference, column, shift, cause):
    rows = season()
    rows.loc[rows["night"] >= 15, column] += shift
    table = chart(reference, rows)
    assert not table["alarm"].any() and not table["moved"][:15].any()
    assert table["moved"][20:].all() and cause in {*table["moved_in"]}


def test_a_harmless_movement_does_not_hide_a_real_change(reference):
    rows = season(0.6)
    rows.loc[rows["night"] >= 12, "b"] += 0.6
    assert chart(reference, rows).iloc[-1][["alarm", "moved"]].all()


def test_a_field_unlike_the_laboratory_is_compared_with_itself(reference):
    rows = season(0.5)
    rows["b"] += 1.5
    table = chart(reference, rows)
    assert not table["moved"].any() and not table["alarm"][:15].any() and table["alarm"].iloc[-1]
    counted = ocq.quantify(reference, rows[rows["night"] < 10])
    assert table["estimate"][:10].mean() == pytest.approx(counted.estimate, abs=0.01)


@pytest.mark.parametrize(
    ("share", "vary", "uneven"), [(0.3, 0.5, 0), (0.3, 0.3, 1.2), (0.02, 0.5, 1)]
)
def test_false_alarms_keep_to_the_rate_asked_for(share, vary, uneven):
    rng, shape = np.random.default_rng(0), (30, 300)
    sizes = np.ceil(100 * np.exp(uneven * rng.normal(size=shape)))
    passed = rng.binomial(sizes.astype(int), expit(logit(share) + vary * rng.normal(size=shape)))
    found = cusum(passed / sizes, sizes, 10, decision_limit(2 * 200))
    # Twenty levels at one in 200.
    assert 0.02 < (np.maximum(found.up, found.down) >= 1).any(axis=0).mean() < 0.13


def test_the_limit_is_the_textbooks():
    # With a slack of 0.5, limits of 4 and 5 give two-sided run lengths of 168 and 465.
    assert [decision_limit(2 * every) for every in (168, 465)] == pytest.approx([4, 5], abs=0.02)


def test_dates_as_text_are_put_in_order_or_refused(reference):
    rows = season(0.5)
    days = pd.Timestamp("2024-06-20") + pd.to_timedelta(rows["night"], "D")
    unpadded = days.map(lambda day: f"{day.year}-{day.month}-{day.day}")
    expected = chart(reference, rows)["alarm"]
    assert chart(reference, rows.assign(night=unpadded))["alarm"].equals(expected)
    for text in (days.dt.strftime("%d/%m/%Y"), "night " + rows["night"].astype(str)):
        with pytest.raises(ValueError, match="order is not plain"):
            chart(reference, rows.assign(night=text))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baseline": 3}, "baseline must be at least 5"),
        ({"baseline": 30}, "only 25 levels"),
        ({"by": ["night", "truth"]}, "one key"),
        ({"by": "holed"}, "'holed' is empty in 1 row"),
        ({"false_alarm_every": 0.05}, "false_alarm_every must lie"),
    ],
)
def test_bad_input_is_named(reference, options, message):
    rows = season(rows=10)
    with pytest.raises(ValueError, match=message):
        chart(reference, rows.assign(holed=rows["night"].mask(rows.index == 3)), **options)


def test_a_stated_drift_holds_back_a_fall_that_it_could_explain(reference):
    rows = season(0.1)
    near, far = (chart(reference, rows, drift=drift).iloc[-1] for drift in (0.5, 4.0))
    assert near["alarm"] and not far["alarm"] and far["moved_in"] == "stated drift"


def test_twenty_labelled_rows_still_give_the_share():
    survey = ocq.datasets.simulate_trap(2400, nights=24, share=0.3, rng=2)
    draws = (ocq.datasets.simulate_trap(400, share=1, rng=k).iloc[:20, :4] for k in range(1, 6))
    means = [chart(positives, survey, baseline=8)["estimate"].mean() for positives in draws]
    assert np.mean(means) == pytest.approx(0.3, abs=0.06)
