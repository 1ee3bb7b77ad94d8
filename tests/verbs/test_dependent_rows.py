"""Replicates, series in time and unnamed units must not teach a score to know its own table."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.signal import lfilter

import ocq
from ocq.scoring.near_copies import clumps, near_copies
from ocq.scoring.runs import likely_runs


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
