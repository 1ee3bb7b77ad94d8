import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import ocq

FIGURES = ["n", "estimate", "conf_low", "conf_high", "count"]


@pytest.fixture(scope="module")
def survey(frames):
    positives, sample = frames(0.5, n=1200)
    rng = np.random.default_rng(0)
    sample["site"] = np.where(sample.index < 300, "bog", rng.choice(["fen", "moor"], 1200))
    sample["when"] = pd.Timestamp("2024-03-01") + pd.to_timedelta(rng.random(1200) * 20, "D")
    sample["truth"] = sample.index < 600
    return ocq.fit(positives), sample.sample(frac=1, random_state=0)


@pytest.mark.parametrize("method", ["pat", "odin", "pat_odin"])
def test_each_group_gets_what_it_would_alone(method, survey):
    reference, sample = survey
    table = ocq.quantify(reference, sample, by="site", method=method)
    alone = {
        site: ocq.quantify(reference, rows, method=method) for site, rows in sample.groupby("site")
    }
    assert table.columns.tolist() == ["site", *FIGURES]
    assert table["site"].tolist() == [*alone]
    assert np.allclose(table[FIGURES], ocq.tidy(alone)[FIGURES])


@pytest.mark.parametrize("freq", ["D", "W", "3D", "MS", "7h"])
def test_periods_are_those_of_pandas(freq, survey):
    reference, sample = survey
    by = ["site", pd.Grouper(key="when", freq=freq)]
    table = ocq.quantify(reference, sample, by=by, method="pat")
    assert table.set_index(["site", "when"])["n"].to_dict() == sample.groupby(by).size().to_dict()


def test_keys_may_be_an_index_an_array_or_a_series(survey):
    reference, sample = survey
    expected = ocq.quantify(reference, sample, by="site")
    assert np.allclose(expected["estimate"], sample.groupby("site")["truth"].mean(), atol=0.02)
    for table, by in [
        (sample.set_index("site"), "site"),
        (sample, " SITE"),
        (sample, sample["site"].sort_index()),
        (sample[list("abcd")].to_numpy(), sample["site"].to_numpy()),
    ]:
        assert ocq.quantify(reference, table, by=by)[FIGURES].equals(expected[FIGURES])
    weekly = ocq.quantify(reference, sample.set_index("when"), by=pd.Grouper(freq="W"))
    assert weekly["n"].tolist() == sample.resample("W", on="when").size().tolist()


def test_a_missing_key_is_a_group_and_a_tiny_group_is_unsure(survey):
    reference, sample = survey
    sample = sample.sort_index()
    sample.loc[:2, ["site", "when"]] = None
    for by in ("site", pd.Grouper(key="when", freq="W")):
        table = ocq.quantify(reference, sample, by=by)
        last = table.iloc[-1]
        assert table["n"].sum() == 1200 and last["n"] == 3 and pd.isna(last.iloc[0])
        assert last["conf_high"] - last["conf_low"] > 0.3


def test_the_rows_are_scored_once(frames):
    positives, sample = frames(0.5)
    scored = []

    def counting(rows):
        score = ocq.mahalanobis(rows)
        return lambda table: scored.append(len(table)) or score(table)

    reference = ocq.fit(positives, scorer=counting)
    scored.clear()
    ocq.quantify(reference, sample, by=np.arange(400) % 40)
    assert scored == [400]


def test_limits_hold_in_groups_with_different_negatives():
    rng = np.random.default_rng(1)
    held = []
    for _ in range(24):
        positives = rng.integers(0, 101, 20)
        sample = rng.normal(size=(20, 100, 6))
        for rows, count in zip(sample, positives, strict=True):
            direction = rng.normal(size=6)
            rows[count:] += rng.uniform(2, 6) * direction / np.linalg.norm(direction)
        table = ocq.quantify(
            rng.normal(size=(600, 6)), sample.reshape(-1, 6), by=np.arange(2000) // 100
        )
        held.append([table["conf_low"] <= positives / 100, table["conf_high"] >= positives / 100])
    for missed in np.sum(~np.array(held), axis=(0, 2)):
        assert stats.binomtest(missed, 24 * 20, 0.025, "greater").pvalue > 0.05


def test_a_key_is_never_a_feature(survey):
    _, sample = survey
    table = sample[[*"abcd", "site"]]
    positives = table[sample["truth"] & (table["site"] == "fen")]
    assert ocq.quantify(positives, table, by="site")["estimate"][0] > 0.9
    with pytest.raises(ValueError, match="'site' is both a feature and a key"):
        ocq.quantify(ocq.fit(positives), table, by="site")


def test_bad_keys_are_named(survey):
    reference, sample = survey
    with pytest.raises(ValueError, match="'night' is missing"):
        ocq.quantify(reference, sample, by="night")
    with pytest.raises(TypeError, match="add it to the sample as a column"):
        ocq.quantify(reference, pl.from_pandas(sample), by=pl.col("site"))
    with pytest.raises(TypeError, match="parse_dates"):
        ocq.quantify(reference, sample.astype({"when": str}), by=pd.Grouper(key="when", freq="D"))
    with pytest.raises(ValueError, match="two columns named 'n'"):
        ocq.quantify(reference, sample.assign(n=1), by="n")


def test_a_grouped_result_keeps_its_notes(survey):
    reference, sample = survey
    sample = sample.assign(a=sample["a"].mask(sample.index < 7))
    notes = ocq.quantify(reference, sample, method="pat").notes
    assert "7 empty cells" in notes[0]
    assert ocq.quantify(reference, sample, by="site", method="pat").attrs["notes"] == notes
    both = ocq.quantify({"x": reference, "y": reference}, sample, method="pat")
    assert both.attrs["notes"] == (f"x: {notes[0]}", f"y: {notes[0]}")


def test_share_test_and_diagnose_work_by_group(survey):
    reference, sample = survey
    shares = ocq.quantify(reference, sample, by="site", conf_level=0.9)
    tests = ocq.share_test(reference, sample, 0.6, by="site")
    assert (
        tests[["site", "estimate", "conf_high"]]
        .round(9)
        .equals(shares[["site", "estimate", "conf_high"]].round(9))
    )
    assert (tests["p_value"] < 0.001).tolist() == [False, True, True]

    diagnosis = ocq.diagnose(reference, sample, by="site", conf_level=0.9)
    assert diagnosis.result.equals(shares) and "moor" in repr(diagnosis)
    separations = diagnosis.columns.groupby("site")["separation"].max()
    assert np.allclose(separations, 1 - sample.groupby("site")["truth"].mean(), atol=0.12)
    assert ocq.tidy(diagnosis)["site"].unique().tolist() == ["bog", "fen", "moor"]


@pytest.mark.parametrize(
    "convert", [lambda when: when.astype("category"), lambda when: when.dt.to_period("h")]
)
def test_times_may_be_categories_or_periods(convert, survey):
    reference, sample = survey
    options = {"by": pd.Grouper(key="when", freq="D"), "method": "pat"}
    found = ocq.quantify(reference, sample.assign(when=convert(sample["when"])), **options)
    assert found[FIGURES].equals(ocq.quantify(reference, sample, **options)[FIGURES])


def test_keys_that_cannot_group_are_named(survey):
    reference, sample = survey
    with pytest.raises(TypeError, match="must be one column"):
        ocq.quantify(reference, sample, by=sample[["site", "truth"]])
    with pytest.raises(TypeError, match="'site' cannot be ordered"):
        ocq.quantify(reference, sample.assign(site=[[1], [2]] * 600), by="site")
    with pytest.raises(TypeError, match=r"index of sample.*key="):
        ocq.quantify(reference, sample, by=pd.Grouper(freq="D"))
    zones = [pd.Timestamp(f"2024-03-31 12:00+0{hour}:00") for hour in (1, 2)] * 600
    with pytest.raises(ValueError, match="'when' must hold times of one zone"):
        ocq.quantify(reference, sample.assign(when=zones), by=pd.Grouper(key="when", freq="D"))


@pytest.mark.parametrize("dtype", ["datetime64[us, UTC]", "timestamp[us, tz=UTC][pyarrow]"])
def test_a_thousand_days_give_what_their_numbers_do(dtype, frames):
    positives, sample = frames(0.5, n=30_000)
    seconds = np.random.default_rng(0).integers(1000 * 86_400, size=len(sample))
    when = pd.Series(pd.to_datetime(seconds, unit="s", utc=True)).astype(dtype)
    reference, sample = ocq.fit(positives), sample.assign(when=when, site=seconds // 86_400)

    daily = ocq.quantify(reference, sample, by=pd.Grouper(key="when", freq="D"), method="pat")
    numbered = ocq.quantify(reference, sample, by="site", method="pat")
    assert len(daily) == 1000 and daily[FIGURES].equals(numbered[FIGURES])


def test_a_class_without_empty_cells_counts_none():
    rng = np.random.default_rng(0)
    classes = {name: {name: rng.normal(size=50)} for name in "xy"}
    sample = pd.DataFrame(rng.normal(size=(40, 2)), columns=["x", "y"]).assign(z=rng.random(40))
    for columns in classes.values():
        columns["z"] = rng.random(50)
    sample.loc[:2, "x"] = np.nan
    assert ocq.quantify(classes, sample)["empty_cells"].tolist() == [3, 0]


def test_tidy_names_a_key_that_is_taken():
    with pytest.raises(ValueError, match="column 'name'"):
        ocq.tidy({"first": pd.DataFrame({"name": ["north"]})})
