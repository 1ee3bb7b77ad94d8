"""References that allow for covariates, tested on simulations with a known truth."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp

import ocq
from ocq.rows.record import Survey
from ocq.scoring.learnt.pooling import learnt_scores
from ocq.scoring.sample import prepared, read_sample


def weather(n, share=1.0, *, mix=(1, 2), within=(20, 32), seed=0):
    """Rows whose centre bends with the heat, and whose spread grows. Negatives come last."""
    rng = np.random.default_rng([seed, n, *mix])
    heat = within[0] + np.ptp(within) * rng.beta(*mix, n)
    noise = rng.normal(size=(n, 3)) + 4 * (np.arange(n) >= round(share * n))[:, None]
    cells = 6 * np.sin(heat / 2.5)[:, None] + noise * (0.5 + (heat[:, None] - 20) / 12)
    return pd.DataFrame(cells, columns=list("abc")).assign(heat=heat)


def machines(counts, share=1.0, *, width=6, seed=0):
    """Rows from machines that each have a centre of their own."""
    rng = np.random.default_rng([seed, *counts])
    machine = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    cells = 3 * np.random.default_rng(5).normal(size=(200, width))[machine]
    cells += rng.normal(size=cells.shape)
    cells[round(share * len(cells)) :] += 3
    return pd.DataFrame(cells).add_prefix("x").assign(machine=[f"m{at}" for at in machine])


def holds(result, truth, error=0.06):
    return result.conf_low <= truth <= result.conf_high and abs(result.estimate - truth) < error


@pytest.fixture(scope="module")
def reference():
    return ocq.fit(weather(600), given="heat")


@pytest.fixture(scope="module")
def warm():
    return weather(400, 0.6, mix=(3, 2))


@pytest.mark.parametrize("method", ["adaptive", "pat", "odin"])
def test_a_curved_trend_in_centre_and_spread_is_allowed_for(reference, warm, method):
    assert holds(ocq.quantify(reference, warm, method=method), 0.6)


def test_the_same_sample_defeats_a_reference_without_the_covariate(warm):
    assert not holds(ocq.quantify(weather(600), warm, drift=False), 0.6, 0.15)


def test_the_trend_is_the_one_simulated(reference):
    ax = ocq.plot_trend(reference, y="b")
    heat, centre = ax.lines[0].get_data()
    assert np.abs(centre - 6 * np.sin(heat / 2.5))[heat < 30].max() < 0.4
    band = ax.collections[1].get_paths()[0].vertices
    for at in (21, 28):
        near = band[np.abs(band[:, 0] - at) < 0.05, 1]
        assert np.ptp(near) == pytest.approx(2 * 1.96 * (0.5 + (at - 20) / 12), rel=0.25)


def test_positives_under_other_conditions_score_as_the_labelled_ones_do():
    # Ten rows to a machine, in 20 columns: a trend that had seen its own rows would show at once.
    labelled, new = (machines([10] * 40, width=20, seed=seed) for seed in (0, 1))
    reference = ocq.fit(labelled, given="machine")
    assert ks_2samp(reference.scores, reference.score(new)).pvalue > 0.01
    assert ocq.augment(reference, new)["p_value"].mean() == pytest.approx(0.5, abs=0.06)


def test_whole_numbers_do_not_betray_their_table():
    def counts(n, chance, seed):
        rng = np.random.default_rng(seed)
        male = rng.random(n) < chance
        return pd.DataFrame(rng.poisson(0.5 + 2 * male[:, None], (n, 8))).assign(male=male)

    assert (
        ocq.quantify(ocq.fit(counts(500, 0.5, 0), given="male"), counts(400, 0.6, 1)).estimate
        > 0.93
    )


@pytest.mark.parametrize("chance", [0.5, 0.85])
def test_one_categorys_negatives_may_be_just_like_the_others_positives(chance):
    def rows(n, share, chance, seed):
        rng = np.random.default_rng([n, seed])
        male, cells = rng.random(n) < chance, rng.normal(size=(n, 4))
        sign = np.where(male == (np.arange(n) < share * n), 1, -1)[:, None]
        cells[:, 2:] = sign * cells[:, :2] + 0.1 * cells[:, 2:]
        return pd.DataFrame(cells, columns=list("abcd")).assign(male=male)

    references = [ocq.fit(rows(500, 1, 1 - chance, seed), given="male") for seed in range(15)]
    results = [ocq.quantify(one, rows(400, 0.5, chance, at)) for at, one in enumerate(references)]
    assert (ocq.tidy(results)["estimate"] - 0.5).abs().mean() < 0.05


def test_two_covariates_may_interact():
    def rows(n, share, mix):
        rng = np.random.default_rng(n)
        size, male = rng.beta(*mix, n), rng.random(n) < mix[0] / sum(mix)
        centre = 10 * size * np.where(male, 1, -1) + 5 * (np.arange(n) >= share * n)
        cells = rng.normal(centre[:, None], size=(n, 2))
        return pd.DataFrame(cells, columns=["a", "b"]).assign(size=size, male=male)

    reference = ocq.fit(rows(600, 1, (1, 1.5)), given=["size", "male"])
    assert holds(ocq.quantify(reference, rows(400, 0.7, (2, 1))), 0.7)
    assert ocq.plot_trend(reference, x="male").get_xlabel() == "male"


def test_a_category_with_few_labelled_rows_borrows_from_the_others():
    rare, common = [], []
    for seed in range(5):
        reference = ocq.fit(machines([4] + [50] * 9, seed=seed), given="machine")
        rare.append(ocq.quantify(reference, machines([300], 0.5, seed=seed)))
        common.append(ocq.quantify(reference, machines([0, 300], 0.5, seed=seed)))
    assert all(holds(result, 0.5, 1) for result in rare)
    assert np.mean([abs(result.estimate - 0.5) for result in rare]) < 0.1
    widths = [ocq.tidy(results).eval("conf_high - conf_low").mean() for results in (common, rare)]
    assert widths[0] < widths[1] < 0.8


def test_ties_that_chance_makes_under_one_condition_are_not_taken_for_replicates():
    def rows(n, share, hours, seed):
        rng = np.random.default_rng(seed)
        pitch = rng.normal(np.where(np.arange(n) < share * n, 0, 8))
        return pd.DataFrame({"pitch": pitch, "hour": rng.integers(hours, size=n)})

    effects = []
    for seed in range(6):
        # The sample crowds into four of the hours, so its rows tie far more often.
        reference = ocq.fit(rows(900, 1, 24, seed).round(1), given="hour")
        read = read_sample([reference], rows(600, 0.5, 4, seed + 6).round(1), Survey(), None)
        _, sample = prepared(reference, read)
        scores = learnt_scores(reference, sample)
        effects.append([scores.labelled_effect, scores.sample_effect])
    assert np.mean(effects, axis=0).max() < 1.25


def test_the_interval_allows_for_the_error_that_rows_of_one_category_share():
    covered = []
    for seed in range(25):
        reference = ocq.fit(machines([12, 300, 300], width=3, seed=seed), given="machine")
        result = ocq.quantify(reference, machines([2000], 0.5, width=3, seed=seed), method="pat")
        covered.append(holds(result, 0.5, 1))
    assert np.mean(covered) >= 0.92


@pytest.mark.parametrize("method", ["adaptive", "pat", "odin"])
def test_rows_beyond_the_labelled_range_are_not_counted_as_negatives(method):
    reference = ocq.fit(weather(400, mix=(1, 1), within=(20, 25)), given="heat")
    beyond = weather(100, within=(26, 32))
    result = ocq.quantify(reference, beyond, method=method)
    assert (result.conf_low, result.estimate, result.conf_high) == (0, 0.5, 1)
    assert "Not judged: 100 of 100 rows" in repr(result)

    inside = weather(300, 0.8, mix=(1, 1), within=(20, 25))
    alone = ocq.quantify(reference, inside, method=method)
    both = ocq.quantify(reference, pd.concat([inside, beyond]), method=method)
    assert both.estimate == pytest.approx(alone.estimate, abs=0.005)
    assert both.conf_low == pytest.approx(0.75 * alone.conf_low, abs=0.01)
    assert both.conf_high == pytest.approx(0.75 * alone.conf_high + 0.25, abs=0.01)


def test_wingbeats_labelled_below_25_degrees_and_sampled_above(real_table):
    insects = real_table("wingbeats").query("label in (2, 3, 4)")
    cool = insects["temperature"] < 25
    positives = insects[cool & (insects["label"] == 3)].sample(1000, random_state=0)
    sample = insects[~cool].sample(1000, random_state=0)
    result = ocq.quantify(ocq.fit(positives, columns=["wbf"], given="temperature"), sample)
    assert holds(result, (sample["label"] == 3).mean(), 0.25)
    unjudged = int(re.search(r"Not judged: (\d+) of 1,000 rows", repr(result))[1])
    assert (sample["temperature"] > 25.5).sum() <= unjudged < 1000


def test_a_new_category_is_not_judged_in_any_verb():
    reference = ocq.fit(machines([150, 150]), given="machine")
    sample = machines([100, 100, 50], 0.5)
    new = sample["machine"] == "m2"
    table = ocq.quantify(reference, sample, by="machine")
    assert table["unjudged"].tolist() == [0, 0, 50]
    assert table.loc[2, ["conf_low", "conf_high"]].tolist() == [0, 1]
    assert np.isnan(reference.score(sample)).tolist() == new.tolist()
    verdicts = ocq.augment(reference, sample)
    assert verdicts["p_value"].isna().equals(new)
    assert verdicts["chance"].mean() == pytest.approx(ocq.quantify(reference, sample).estimate)
    assert ocq.share_test(reference, sample[new], 0.9).p_value == 1
    assert ocq.diagnose(reference, sample[new]).result.conf_high == 1
    assert ocq.audit_rows(reference, iter([sample]), 250)["machine"].eq("m2").sum() == 50


def test_a_covariate_that_does_not_matter_changes_next_to_nothing(frames):
    positives, sample = frames(0.5, shift=1.5)
    rng = np.random.default_rng(0)
    for known, seen in [
        (rng.random(400), rng.random(400) ** 0.5),
        rng.choice([*"abcde"], (2, 400)),
    ]:
        reference = ocq.fit(positives.assign(z=known), given="z")
        assert not reference.explained.any()
        result = ocq.quantify(reference, sample.assign(z=seen))
        assert result.estimate == pytest.approx(ocq.quantify(positives, sample).estimate, abs=0.01)


def test_empty_cells_in_covariates_and_features(warm):
    def holed(table):
        return table.mask(np.random.default_rng(0).random(table.shape) < 0.08)

    positives, sample = holed(weather(600)), holed(warm)
    reference = ocq.fit(positives, given="heat")
    assert f"left out:  {positives['heat'].isna().sum()} rows" in repr(reference)
    result = ocq.quantify(reference, sample)
    assert holds(result, 0.6)
    assert f"Not judged: {sample['heat'].isna().sum()} of 400 rows" in repr(result)


def test_stray_values_do_not_bend_the_trend(warm):
    positives = weather(600)
    positives.loc[[3, 4], "a"] = 1e12, 300
    reference = ocq.fit(positives, given="heat")
    heat, centre = ocq.plot_trend(reference, y="a").lines[0].get_data()
    assert np.abs(centre - 6 * np.sin(heat / 2.5))[heat < 30].max() < 0.5


def test_units_order_and_library_do_not_matter(reference, warm):
    import polars as pl

    expected = ocq.quantify(reference, warm).estimate
    shuffled = warm.sample(frac=1, random_state=0).iloc[:, ::-1]
    assert ocq.quantify(
        reference, pl.DataFrame(shuffled.to_dict("list"))
    ).estimate == pytest.approx(expected)
    assert ocq.quantify(pickle.loads(pickle.dumps(reference)), warm).estimate == expected
    known, seen = (table.to_numpy() * [1, 10, 1, 1.8] + 32 for table in (weather(600), warm))
    assert ocq.quantify(ocq.fit(known, given=3), seen).estimate == pytest.approx(
        expected, abs=0.005
    )


def test_chunks_and_dask_match_the_table(reference, monkeypatch):
    dask = pytest.importorskip("dask.dataframe")
    monkeypatch.setattr("ocq.scoring.draw.DRAWN_ROWS", 1000)
    sample = weather(3000, 0.6, mix=(1, 1), within=(20, 35)).sample(frac=1, random_state=0)
    sample["site"] = np.arange(3000) % 2
    expected = ocq.quantify(reference, sample, method="pat", by="site")
    for stream in (
        (sample.iloc[at : at + 700] for at in range(0, 3000, 700)),
        dask.from_pandas(sample, npartitions=3, sort=False),
    ):
        table = ocq.quantify(reference, stream, method="pat", by="site")
        pd.testing.assert_frame_equal(table, expected, atol=0.01)
        assert table["estimate"].tolist() == pytest.approx(expected["estimate"].tolist())
    assert holds(ocq.quantify(reference, iter([sample[:1500], sample[1500:]])), 0.6)


def test_evaluate_passes_the_covariates_on():
    table = weather(2400, 0.6, mix=(1, 1)).assign(label=np.arange(2400) < 1440)
    lab = np.random.default_rng(0).random(2400) < np.where(table["heat"] < 26, 0.85, 0.15)
    options = {"positive": True, "labelled": lab, "splits": 1, "samples": 5, "progress": False}
    given, plain = (
        ocq.evaluate(table, "label", methods=["pat"], sample_size=300, **options, **more)
        for more in ({"given": "heat"}, {})
    )
    errors = [(trials["estimate"] - trials["truth"]).abs().mean() for trials in (given, plain)]
    assert errors[0] < 0.05 < 0.1 < errors[1]


def test_the_reference_says_how_much_the_covariates_explain():
    rng = np.random.default_rng(0)
    heat, noise = rng.normal(size=2000), rng.normal(size=(2, 2000))
    table = pd.DataFrame({"pitch": 2 * heat + noise[0], "mass": noise[1], "heat": heat})
    reference = ocq.fit(table, given="heat")
    assert reference.explained.tolist() == pytest.approx([0.8, 0], abs=0.02)
    assert (reference.columns, reference.given) == (("pitch", "mass"), ("heat",))
    assert f"{reference.explained['pitch']:.0%}  pitch" in repr(reference)


def test_a_sample_without_the_covariate_is_refused(reference, warm):
    with pytest.raises(ValueError, match=r"'heat' is missing from sample.*given="):
        ocq.quantify(reference, warm.drop(columns="heat"))
    with pytest.raises(ValueError, match="must have the column 'heat'"):
        ocq.quantify(reference, warm.drop(columns="heat").to_numpy())
    with pytest.raises(TypeError, match="Pass given= to ocq"):
        ocq.quantify(warm, warm, given="heat")


@pytest.mark.parametrize(
    ("column", "options", "message"),
    [
        (1.0, {"given": "cold"}, "'cold' is missing from positives"),
        (1.0, {"given": ["heat", "heat"]}, "each column once"),
        (1.0, {"given": ["a", "b", "c", "heat", "z"]}, "leaves no feature"),
        (1.0, {"given": np.ones(50)}, "must be a column's name"),
        (1.0, {"given": "z"}, "'z' in given does not vary"),
        ("lab", {"given": "z"}, "'z' in given does not vary"),
        (np.nan, {"given": "z"}, "'z' in given is empty"),
        (pd.date_range("2020", periods=50), {"given": "z"}, "dates or times"),
        (["p", "q"] * 25, {"given": "z", "groups": "z"}, "both groups and given"),
    ],
)
def test_a_misused_covariate_is_refused(column, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ocq.fit(weather(50).assign(z=column), **options)


def test_a_table_sorted_by_its_covariate_is_not_taken_for_a_series_in_time():
    positives = machines([6] * 80).sort_values("machine")
    reference = ocq.fit(positives, given="machine")
    assert reference.explained.min() > 0.8
    assert holds(ocq.quantify(reference, machines([5] * 80, 0.5).sort_values("machine")), 0.5)


def test_categories_are_shown_as_they_were_spelt():
    positives = machines([30, 30]).replace({"m0": "Lathe $1$", "m1": "Mill"})
    reference = ocq.fit(positives, given="machine")
    assert "('Lathe $1$', 'Mill')" in repr(reference)
    ticks = ocq.plot_trend(reference).get_xticklabels()
    assert [tick.get_text() for tick in ticks] == [r"Lathe \$1\$", "Mill"]


def test_diagnose_suggests_the_condition_that_drags_the_other_columns_along():
    def rows(n, share, warmer, also=0.0):
        rng = np.random.default_rng(n)
        heat = rng.normal(warmer, size=n)
        cells = rng.normal(heat[:, None], size=(n, 5))
        cells[round(share * n) :, :2] += 7, -7
        cells[:, 2:] += also
        return pd.DataFrame(cells, columns=list("abcde")).assign(heat=heat)

    def advice(sample):
        diagnosis = ocq.diagnose(rows(600, 1, 0), sample)
        assert diagnosis.drifted
        return " ".join(diagnosis.notes)

    assert "given='heat'" in advice(rows(600, 0.7, 1.2))
    assert "Most of the change" not in advice(rows(600, 0.7, 0, also=[0.6, -0.6, 0.6]))


@pytest.mark.parametrize("slope", [0, 0.3])
def test_the_quirks_of_animals_measured_at_one_temperature_are_no_trend(slope):
    def animals(rng, count, shift=0.0):
        animal = np.repeat(np.arange(count), 10)
        heat, quirks = rng.uniform(15, 30, count)[animal], rng.normal(size=(count, 3))[animal]
        table = pd.DataFrame(rng.normal(quirks + shift, 0.6), columns=["x", "y", "z"])
        return table.assign(x=table["x"] + slope * heat, heat=heat, animal=animal + rng.random())

    errors, widths = [], []
    for rng in map(np.random.default_rng, range(8)):
        reference = ocq.fit(animals(rng, 30), given="heat", groups="animal")
        result = ocq.quantify(reference, pd.concat([animals(rng, 25), animals(rng, 25, 4.0)]))
        errors.append(abs(result.estimate - 0.5))
        widths.append(result.conf_high - result.conf_low)
    assert np.mean(errors) < 0.06 and np.mean(widths) < 0.45


def test_the_rows_of_a_precise_machine_are_not_its_near_copies():
    rng = np.random.default_rng(0)
    machine = rng.permutation(np.repeat(np.arange(40), 8))
    table = pd.DataFrame(rng.normal(rng.normal(size=(40, 6))[machine], 0.02)).add_prefix("x")
    reference = ocq.fit(table.assign(machine=pd.Categorical(machine)), given="machine")
    assert reference.explained.min() > 0.95


def test_one_record_in_both_tables_does_not_excuse_all_copies():
    labelled, sample = (weather(n).sample(frac=1, random_state=0) for n in (80, 150))
    labelled, sample = (table.loc[table.index.repeat(8)] for table in (labelled, sample))
    reference = ocq.fit(labelled.sample(frac=1, random_state=0), given="heat")
    rows = pd.concat([sample, labelled[:1]]).sample(frac=1, random_state=0)
    assert (
        learnt_scores(
            *prepared(reference, read_sample([reference], rows, Survey(), None))
        ).labelled_effect
        > 7
    )
