"""The drift that the upper limit allows for: by default, and where the user states it."""

import numpy as np
import pandas as pd
import pytest

import ocq


def tables(rng, *, share=0.4, move=0.0, apart=8.0, m=400, n=500, width=6):
    positives, sample = rng.normal(size=(m, width)), rng.normal(size=(n, width))
    sample[: round(share * n)] += move
    sample[round(share * n) :] += apart
    return positives, sample


def draws(count):
    return np.random.default_rng(0).spawn(count)


def printed(result):
    return " ".join(
        " ".join([repr(result), *getattr(result, "attrs", {}).get("notes", ())]).split()
    )


@pytest.mark.parametrize("share", [0.2, 0.8])
@pytest.mark.parametrize(
    "move",
    [[1.5, 1.5, 0, 0, 0, 0], [1.5] * 6, [1.5 * 6**0.5, 0, 0, 0, 0, 0], [0.3] * 6],
    ids=["two columns", "the edge, in all", "the edge, in one", "a little"],
)
def test_the_default_covers_the_drift_that_it_says_it_does(move, share):
    pairs = (tables(rng, share=share, move=move, apart=-20) for rng in draws(10))
    results = [ocq.quantify(*pair) for pair in pairs]
    assert "by at most 1.5 standard deviations" in printed(results[0])
    assert sum(one.conf_low <= share <= one.conf_high for one in results) >= 9


def test_finding_none_does_not_show_that_there_are_none():
    pair = tables(draws(1)[0], move=1.4, width=12)
    result, sharp = ocq.quantify(*pair), ocq.quantify(*pair, drift=False)
    assert sharp.conf_high < 0.02 and result.conf_high >= 0.4
    absent = tables(draws(1)[0], share=0, apart=1.4, width=12)
    result = ocq.quantify(*absent)
    without = float(printed(result).split("Without drift it would be ")[1][:5])
    assert result.conf_high > 0.5 and without < 0.02


def test_distant_negatives_still_get_a_tight_limit():
    assert ocq.quantify(*tables(draws(1)[0], share=0)).conf_high < 0.01


def test_a_class_of_one_in_a_thousand_counts_as_found():
    result = ocq.quantify(*tables(draws(1)[0], share=0.001, apart=1.8, n=100_000, width=12))
    assert 0 < result.conf_low <= 0.001 <= result.conf_high < 0.003
    assert "Hardly any" not in printed(result)


def test_positives_in_other_groups_vouch_for_an_empty_one():
    positives, sample = tables(draws(1)[0], share=0.3, apart=1.6, n=1000, width=12)
    table = ocq.quantify(positives, sample, by=np.repeat(["June", "May"], 500))
    assert table["conf_high"][1] < 0.02 < 0.5 < ocq.quantify(positives, sample[500:]).conf_high
    assert "Hardly any" not in printed(table) and "wide" not in printed(table)


@pytest.mark.parametrize("exclusive", [False, True])
def test_other_classes_vouch_for_an_absent_one(exclusive):
    rng = draws(1)[0]
    classes = {name: rng.normal(at, size=(400, 12)) for name, at in {"cod": 0, "ling": 1.6}.items()}
    table = ocq.quantify(classes, rng.normal(size=(500, 12)), exclusive=exclusive)
    assert table["conf_high"][1] < 0.02 and "wide" not in printed(table)


@pytest.mark.parametrize("move", [1.5, 2, 2.5])
def test_one_site_does_not_vouch_for_another_that_shows_a_shift(move):
    positives, sample = tables(draws(1)[0], share=0.4, n=4000, width=5)
    site = np.arange(4000) % 2
    sample[:1600, 1] -= move * site[:1600]
    assert (ocq.quantify(positives, sample, by=site)["conf_high"] >= 0.4).all()


def test_a_site_that_shows_a_shift_is_named_and_keeps_the_limit_that_it_has_alone():
    site, seen = pd.Series(np.repeat(["warm", "same", "warm", "same"], 250), name="site"), 0
    for rng in draws(10):
        positives, sample = tables(rng, share=0.5, apart=8, n=1000)
        sample[:250, 5] += 1.3
        table = ocq.quantify(positives, sample, by=site).set_index("site")
        alone = ocq.quantify(positives, sample[site == "warm"]).conf_high
        assert table.loc["warm", "conf_high"] > min(alone, 0.5) - 0.07
        remark = "For site warm: The positives seem to have drifted"
        named = any(note.startswith(remark) for note in table.attrs["notes"])
        assert named == (table.index[table["drifted"]].tolist() == ["warm"])
        seen += table.loc["warm", "drifted"]
    assert seen >= 9


@pytest.mark.parametrize("drift", [0.1, 0.5, 2])
def test_a_stated_drift_holds_against_the_worst_one(drift):
    """Every positive moves straight away from the centre, by the whole amount."""
    missed = 0
    for rng in draws(25):
        positives, sample = tables(rng, m=150, n=300, apart=12)
        sample[:120] *= 1 + drift / np.sqrt((sample[:120] ** 2).mean(axis=1, keepdims=True))
        scale = rng.lognormal(0, 3, 6)
        missed += ocq.quantify(positives * scale, sample * scale, drift=drift).conf_high < 0.4
    assert missed <= 1


def test_a_drift_beyond_the_stated_one_is_not_covered_and_distant_negatives_stay_out():
    assert 0.4 <= ocq.quantify(*tables(draws(1)[0]), drift=2).conf_high < 0.45
    assert ocq.quantify(*tables(draws(1)[0], move=-4), drift=2).conf_high < 0.1


def test_every_verb_takes_a_stated_drift():
    pair, halves = tables(draws(1)[0], apart=2.5), np.arange(500) % 2
    high = ocq.quantify(*pair, drift=1).conf_high
    assert high > ocq.quantify(*pair, drift=True).conf_high + 0.1
    assert ocq.diagnose(*pair, drift=1).result.conf_high == high
    assert ocq.share_test(*pair, 0.5, drift=1, conf_level=0.975).conf_high == pytest.approx(high)
    assert ocq.augment(*pair, drift=1)["chance"].mean() == pytest.approx(0.4, abs=0.02)
    assert len(ocq.audit_rows(*pair, 10, drift=1)) == 10
    stated, usual = (ocq.share_difference(*pair, by=halves, drift=x).iloc[0] for x in (1, True))
    assert stated["conf_high"] > usual["conf_high"] + 0.1


@pytest.mark.parametrize(
    ("drift", "error"), [(-1, ValueError), (np.nan, ValueError), ("1", TypeError)]
)
def test_a_bad_drift_is_refused(drift, error):
    with pytest.raises(error, match="drift must"):
        ocq.quantify(*tables(draws(1)[0]), drift=drift)


def test_the_tipping_point_is_where_quantify_crosses_the_share():
    pair = tables(draws(1)[0], share=0, apart=4)
    found = ocq.diagnose(*pair)
    below, above = (ocq.quantify(*pair, drift=found.tipping_point + x).conf_high for x in (0, 0.1))
    assert below <= found.share == 0.05 < above
    assert (
        f"exceed 5% only if the positives had moved by more than {found.tipping_point:g}"
        in printed(found)
    )
    assert ocq.diagnose(*pair, share=0.5).tipping_point > found.tipping_point
    curve, _, dot = ocq.plot_sensitivity(found).lines
    assert curve.get_ydata()[-1] == 100
    assert dot.get_xydata()[0] == pytest.approx([found.tipping_point, 100 * below])


def test_the_curve_reaches_a_tipping_point_beyond_where_it_stops_rising(mixture):
    found = ocq.diagnose(*mixture(0.93, m=2000, n=1000, shift=1000), share=0.99)
    curve, _, dot = ocq.plot_sensitivity(found).lines
    assert dot.get_xdata()[0] == curve.get_xdata()[-1] == found.tipping_point > 10


def test_diagnose_says_how_far_the_units_lie_apart():
    rng = draws(1)[0]
    positives, sample = tables(rng, m=2000)
    units = np.arange(2000) % 100
    positives += rng.normal(size=(100, 6))[units]
    # Two centres differ by the root of 2, and so does a row from the mean.
    found = ocq.diagnose(ocq.fit(positives, groups=units), sample)
    assert found.between_units == pytest.approx(1, abs=0.1)
    assert "units lie about" in printed(found)
