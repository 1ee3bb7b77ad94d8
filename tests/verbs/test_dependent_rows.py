"""Replicates, series in time and unnamed units must not teach a score to know its own table."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.signal import lfilter

import ocq
from ocq.scoring.folds.near_copies import clumps, near_copies
from ocq.scoring.folds.runs import likely_runs
from ocq.scoring.folds.varieties import learn_frame, tight_clusters


def remeasured(rows, times, rng):
    return rng.permutation(
        np.repeat(rows, times, axis=0) + rng.normal(0, 0.04, (times * len(rows), 6))
    )


def series(count, memory, rng):
    return lfilter(
        [np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=(count + 50, 6)), axis=0
    )[50:]


def labelled_twice(rng):
    return remeasured(rng.normal(size=(150, 6)), 2, rng), rng.normal(size=(300, 6))


def sample_four_times(rng):
    return rng.normal(size=(300, 6)), remeasured(rng.normal(size=(80, 6)), 4, rng)


def both_in_time_order(rng):
    return series(400, 0.85, rng), series(400, 0.85, rng)


@pytest.mark.parametrize("make", [labelled_twice, sample_four_times, both_in_time_order])
def test_a_pure_sample_stays_pure_even_with_no_allowance_for_drift(make):
    rng = np.random.default_rng(0)
    results = ocq.tidy([ocq.quantify(*make(rng), drift=False) for _ in range(25)])
    assert results["estimate"].mean() > 0.93
    missed = (results["conf_high"] < 1).sum()
    assert stats.binomtest(missed, 25, 0.025, "greater").pvalue > 0.01


def test_near_copies_do_not_flatter_a_scorer_that_remembers():
    rng = np.random.default_rng(1)
    options = {"method": "pat", "scorer": ocq.neighbours}
    assert (
        np.mean([ocq.quantify(*labelled_twice(rng), **options).estimate for _ in range(8)]) > 0.93
    )


@pytest.mark.parametrize(("times", "width"), [(2, 6), (7, 6), (20, 6), (3, 300)])
def test_the_near_copies_found_are_the_true_replicates(times, width):
    rng = np.random.default_rng(2)
    truth = rng.permutation(700) // times
    cells = rng.normal(size=(700, width))[truth] + rng.normal(0, 0.04, (700, width))
    found = near_copies(cells, np.arange(700))
    same, meant = (numbers[:, None] == numbers for numbers in (found, truth))
    assert (same != meant).sum() < 0.05 * (meant.sum() - 700)


@pytest.mark.parametrize("width", [1, 2, 5, 40])
@pytest.mark.parametrize("law", ["normal", "lognormal", "uniform"])
def test_independent_rows_are_neither_copies_nor_a_series_however_they_are_sorted(width, law):
    cells = getattr(np.random.default_rng(3), law)(size=(600, width))
    cells[400:] += 4
    assert near_copies(cells, np.arange(600)).max() > 560
    for table in (cells, cells[cells[:, 0].argsort()], cells.round()[np.lexsort(cells.round().T)]):
        assert not likely_runs(table, np.ones(width, bool)).any()


@pytest.mark.parametrize("memory", [0.6, 0.8, 0.95])
def test_runs_outlast_the_memory_of_a_series(memory):
    runs = likely_runs(series(3000, memory, np.random.default_rng(4)), np.ones(6, bool))
    assert 1e-4 < memory ** (3000 / runs.max()) < 0.1


@pytest.mark.parametrize(("drift", "said"), [(True, "allowed for as drift"), (False, "used alone")])
def test_a_sample_that_does_not_name_its_units_is_told_what_was_done(drift, said):
    rng = np.random.default_rng(5)

    def animals(count):
        rows = np.repeat(rng.normal(0, 0.6, (count, 4)), 10, axis=0) + rng.normal(
            0, 0.8, (10 * count, 4)
        )
        return pd.DataFrame(rows, columns=list("abcd")).assign(animal=np.arange(10 * count) // 10)

    sample = pd.concat([animals(20), animals(20) + 4]).drop(columns="animal")
    result = ocq.quantify(ocq.fit(animals(50), groups="animal"), sample, drift=drift)
    assert result.estimate == pytest.approx(0.5, abs=0.05)
    assert said in " ".join(repr(result).split())


@pytest.mark.parametrize(("columns", "noise"), [(3, 0.05), (10, 0.25)])
def test_five_loose_replicates_of_each_labelled_part_need_no_groups(columns, noise):
    errors = []
    for rng in map(np.random.default_rng, range(5)):
        parts = np.repeat(rng.normal(size=(60, columns)), 5, axis=0)
        sample = rng.normal(np.repeat([0, 4], 200)[:, None], np.hypot(1, noise), (400, columns))
        errors.append(
            ocq.quantify(rng.permutation(rng.normal(parts, noise)), sample).estimate - 0.5
        )
    assert np.abs(errors).mean() < 0.06


def test_neither_chance_nor_a_lattice_makes_clumps():
    rng = np.random.default_rng(0)
    for cells in (rng.normal(size=(300, 3)), np.unique(rng.poisson(4.0, (400, 3)), axis=0) * 1.0):
        assert clumps(cells, np.arange(len(cells))).max() == len(cells) - 1


def around(centres, times, rng, noise=0.2):
    return rng.permutation(rng.normal(np.repeat(centres, times, axis=0), noise))


@pytest.mark.parametrize("times", [1, 25])
def test_many_replicates_of_a_few_parts_do_not_make_new_parts_negative(times):
    results = []
    for rng in map(np.random.default_rng, range(6)):
        new = rng.normal(np.repeat([0, 3], 250 // times)[:, None], size=(500 // times, 10))
        results.append(
            ocq.quantify(around(rng.normal(size=(20, 10)), 25, rng), around(new, times, rng))
        )
    table = ocq.tidy(results)
    assert (table["conf_low"] <= 0.5).all() and (table["conf_high"] >= 0.5).all()
    assert (table["estimate"] - 0.5).abs().mean() < 0.12
    assert "20 tight clusters" in " ".join(results[0].notes)


@pytest.mark.parametrize(("labelled", "times"), [(5, 1), (5, 10), (25, 1), (25, 10)])
def test_varieties_that_the_sample_shares_are_not_taken_for_parts(labelled, times):
    rng = np.random.default_rng(0)
    varieties, others = rng.normal(size=(2, 20, 10))
    sample = np.r_[around(varieties, times, rng), around(others, 15, rng)]
    reference = ocq.fit(around(varieties, labelled, rng))
    for rows in (sample, iter(np.array_split(sample, 3))):
        assert ocq.quantify(reference, rows).count == pytest.approx(20 * times, rel=0.1)


def test_where_clusters_could_be_either_the_interval_holds_both_readings():
    rng = np.random.default_rng(0)
    centres, others = rng.normal(size=(2, 20, 10))
    reference = ocq.fit(around(centres, 25, rng))
    none = ocq.quantify(reference, around(others, 15, rng))
    assert (none.conf_low, none.conf_high) == (0, 1) and "groups=" in " ".join(none.notes)
    half = ocq.quantify(reference, around(np.r_[centres[:10], others[:10]], 15, rng))
    assert half.conf_low < 0.5 and half.conf_high > 0.95 and "sample shares" in " ".join(half.notes)


@pytest.mark.parametrize("width", [1, 2, 3, 8])
@pytest.mark.parametrize("law", ["normal", "lognormal", "uniform"])
def test_one_cloud_has_no_tight_clusters(width, law):
    cells = getattr(np.random.default_rng(0), law)(size=(400, width))
    frame = learn_frame(cells, np.ones(width, bool), np.arange(400))
    assert tight_clusters(frame, cells) is None


def test_a_coarse_measurement_beside_a_category_is_not_a_set_of_varieties():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"pitch": rng.normal(0, 6, 600).round(), "trap": rng.integers(20, size=600)}
    )
    assert ocq.fit(table.astype({"trap": "category"})).varieties is None


@pytest.mark.parametrize("law", [lambda z: np.exp(2 * z), lambda z: z * 1e12 ** (abs(z) > 2.7)])
def test_a_bulk_and_its_outliers_are_no_clusters(law):
    for rng in map(np.random.default_rng, range(4)):
        assert ocq.fit(law(rng.normal(size=(500, 5)))).varieties is None


@pytest.mark.parametrize(("parts", "times", "again"), [(150, 3, 20), (60, 5, 55)])
def test_labelled_parts_that_are_measured_again_do_not_rule_out_new_ones(parts, times, again):
    rng = np.random.default_rng(0)
    known, new = rng.normal(size=(parts, 10)), rng.normal(size=(600 - again, 10))
    new[-300:] += 3
    sample = around(np.r_[known[:again], new], 1, rng, 0.1)
    result = ocq.quantify(around(known, times, rng, 0.1), sample)
    assert result.conf_low < 0.5 < result.conf_high


def test_replicates_within_shared_varieties_are_still_held_out_together():
    rng = np.random.default_rng(0)
    varieties = 3 * rng.normal(size=(12, 10))
    known, new = (around(varieties, count, rng, 0.5) for count in (10, 6))
    sample = around(np.r_[new, rng.normal(9, 3, (72, 10))], 4, rng, 0.02)
    result = ocq.quantify(around(known, 4, rng, 0.02), sample)
    assert result.estimate == pytest.approx(0.5, abs=0.1)


def test_replicates_are_found_beside_a_covariate_and_its_own_clusters_are_not():
    def table(rows, rng):
        return pd.DataFrame(rows).add_prefix("x").assign(heat=rng.random(len(rows)))

    for rng in map(np.random.default_rng, range(4)):
        known, new = rng.normal(size=(2, 20, 10))
        new[10:] += 3
        reference = ocq.fit(table(around(known, 25, rng), rng), given="heat")
        result = ocq.quantify(reference, table(around(new, 25, rng), rng))
        assert result.conf_low < 0.5 < result.conf_high
    machine = rng.integers(20, size=500)
    rows = pd.DataFrame(rng.normal(known[machine], 0.2)).add_prefix("x")
    assert ocq.fit(rows.assign(machine=pd.Categorical(machine)), given="machine").varieties is None
