import tracemalloc

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import load_digits

import ocq
from ocq.scoring.learnt import constants


def continuous(rng, count):
    return rng.lognormal(size=(count, 6))


def tied(rng, count):
    return rng.integers(3, size=(count, 2)).astype(float)


def lumpy(rng, count):
    return rng.integers(3, size=(count, 5)).astype(float)


def copied(rng, count):
    return np.repeat(rng.normal(size=(count // 3, 4)), 3, axis=0)


def wide(rng, count):
    return rng.normal(size=(count, 150))


def assert_no_leak(make, m, n, draws, copies=1):
    rng = np.random.default_rng(7)
    p_values, reaches_one = [], []
    for _ in range(draws):
        reference, sample = ocq.fit(make(rng, m)), make(rng, n)
        p_values.append(ocq.augment(reference, sample, rng=rng)["p_value"].to_numpy())
        reaches_one.append(ocq.quantify(reference, sample).conf_high == 1)
    # Rows of one sample share their positives, so each sample counts as one observation.
    possible = np.arange(1, m + 2, copies) / (m + 1)
    for cut in (0.05, 0.5, 0.9):
        shares = (np.array(p_values) <= cut).mean(axis=1)
        assert stats.ttest_1samp(shares, np.mean(possible <= cut)).pvalue > 0.001
    assert stats.binomtest(draws - sum(reaches_one), draws, 0.025, "greater").pvalue > 0.005


@pytest.mark.parametrize("make", [continuous, tied, lumpy, copied, wide])
def test_pure_samples_get_uniform_p_values_and_a_limit_of_one(make):
    assert_no_leak(make, 99, 90, 100, copies=3 if make is copied else 1)


@pytest.mark.parametrize(("m", "n"), [(59, 400), (399, 50)])
def test_nor_is_there_a_leak_when_one_table_is_thinned_to_training_rows(monkeypatch, m, n):
    for name, most in {"MOST_LABELLED": 60, "MOST_SAMPLE": 60}.items():
        monkeypatch.setattr(constants, name, most)
    assert_no_leak(wide, m, n, 100)


def test_positives_among_negatives_keep_uniform_p_values(mixture):
    means = []
    for seed in range(60):
        rows = ocq.augment(*mixture(0.5, m=199, n=200, shift=1, seed=seed))
        means.append((rows["p_value"][:100] <= 0.25).mean())
    assert stats.ttest_1samp(means, 0.25).pvalue > 0.001


def test_a_users_scorer_takes_part():
    """The classes differ only in the first decimal, which no distance can see."""
    rng = np.random.default_rng(0)

    def rows(count, decimal):
        return rng.integers(1000, size=(count, 3)) + decimal + rng.random((count, 3)) / 10

    def reads_decimals(positives):
        return lambda table: -(table % 1).sum(axis=1)

    positives, sample = rows(400, 0), np.r_[rows(120, 0), rows(280, 0.5)]
    assert ocq.quantify(positives, sample).estimate > 0.8
    informed = ocq.quantify(positives, sample, scorer=reads_decimals)
    assert informed.estimate == pytest.approx(0.3, abs=0.02)


def test_negatives_inside_the_positives_cloud_are_found(mixture):
    positives, sample = mixture(1, width=10)
    sample[160:] *= 0.3
    assert ocq.quantify(positives, sample, method="pat").estimate > 0.9
    result = ocq.quantify(positives, sample)
    assert result.estimate == pytest.approx(0.4, abs=0.04)
    assert result.conf_low <= 0.4 <= result.conf_high


@pytest.mark.parametrize("counted", ["benign", "malignant"])
def test_either_class_of_tumour_can_be_counted(counted):
    table, errors = ocq.datasets.load("wbcd"), []
    for seed in range(8):
        rows = table.sample(frac=1, random_state=seed)
        own = rows.pop("label") == counted
        known = rows[own].head(150)
        result = ocq.quantify(known, rows.drop(known.index))
        errors.append(result.estimate - (truth := own.drop(known.index).mean()))
        assert result.conf_low <= truth <= result.conf_high
    assert np.abs(errors).mean() < 0.03


def test_the_estimate_rises_steadily_and_one_row_hardly_moves_it():
    rng = np.random.default_rng(0)
    reference = ocq.fit(rng.normal(size=(300, 6)))
    own, others = rng.normal(size=(400, 6)), rng.normal(1.2, size=(400, 6))
    samples = [np.r_[own[:hits], others[hits:]] for hits in range(0, 401, 40)]
    whole, short = (
        np.array([ocq.quantify(reference, sample[cut:]).estimate for sample in samples])
        for cut in (0, 1)
    )
    assert np.diff(whole) == pytest.approx(0.1, abs=0.05)
    assert np.abs(whole - short).mean() < 0.015


def test_few_labelled_rows_give_much_the_same_width_from_draw_to_draw(mixture):
    found = ocq.tidy([ocq.quantify(*mixture(0.5, m=110, shift=3, seed=k)) for k in range(30)])
    narrow, wide = np.quantile(found["conf_high"] - found["conf_low"], [0.1, 0.9])
    assert wide < 2.5 * narrow


def test_a_wild_cell_does_not_hide_its_column(mixture):
    positives, sample = mixture(1, width=8)
    sample[160:, 0] += 6
    sample[-1, 0] = 1e7
    assert ocq.quantify(positives, sample).estimate == pytest.approx(0.4, abs=0.02)


def test_one_telling_column_among_many(mixture):
    positives, sample = mixture(1, width=50)
    sample[200:, 7] += 5
    assert ocq.quantify(positives, sample).estimate == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(
    ("sizes", "slack"),
    [
        ({"m": 30, "n": 10}, 0.08),
        ({"width": 1, "shift": 8}, 0.02),
        ({"m": 200, "width": 768, "shift": 0.4}, 0.02),
        ({"m": 5000, "n": 20_000}, 0.002),
    ],
)
def test_small_wide_and_large_tables(sizes, slack, mixture):
    result = ocq.quantify(*mixture(0.5, **sizes))
    assert result.estimate == pytest.approx(0.5, abs=slack)
    assert result.conf_low <= 0.5 <= result.conf_high


def test_the_fewest_positives_give_an_honest_interval(mixture):
    results = ocq.tidy([ocq.quantify(*mixture(0.2, m=10, n=50, seed=seed)) for seed in range(60)])
    assert results["conf_high"].median() < 0.7
    for missed in (results["conf_low"] > 0.2, results["conf_high"] < 0.2):
        assert stats.binomtest(missed.sum(), 60, 0.025, "greater").pvalue > 0.01


def test_a_single_row(mixture):
    positives, sample = mixture(0.5, n=2)
    assert ocq.quantify(positives, sample[:1]).estimate > 0.9
    assert ocq.quantify(positives, sample[1:]).estimate < 0.1


def test_the_order_of_rows_and_columns_does_not_matter(mixture):
    positives, sample = mixture(0.5, shift=1.2)
    expected = ocq.quantify(positives, sample).estimate
    assert ocq.quantify(positives, sample[::-1]).estimate == expected
    # Sums in another order round differently, which can move a row across a cut.
    reordered = ocq.quantify(positives[:, ::-1], sample[:, ::-1])
    assert reordered.estimate == pytest.approx(expected, abs=1 / len(sample))


def test_memory_beyond_the_input_is_a_few_numbers_a_row(mixture):
    peaks = []
    for n in (100_000, 200_000):
        positives, sample = mixture(0.5, n=n, width=27)
        reference = ocq.fit(positives)
        tracemalloc.start()
        ocq.quantify(reference, sample)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert (peaks[1] - peaks[0]) / 100_000 < 200


@pytest.mark.parametrize(
    ("name", "positive"), [("pendigits", 2), ("anuran_calls", "Leptodactylidae")]
)
def test_half_the_error_of_pat_on_real_tables(name, positive, real_table):
    table = real_table(name)
    options = {"methods": ["adaptive", "pat"], "splits": 8, "samples": 5, "progress": False}
    trials = ocq.evaluate(table, "label", positive=positive, sample_size=400, **options)
    errors = ocq.summarise(trials).set_index("method")["mae"]
    assert errors["adaptive"] < 0.5 * errors["pat"]


def test_a_hundred_digits_are_enough_and_no_column_wins_by_luck():
    images, digits = load_digits(return_X_y=True)
    rng, errors = np.random.default_rng(0), []
    for digit in np.arange(60) % 10:
        known, unseen = np.split(rng.permutation(images[digits == digit]), [100])
        reference, others = ocq.fit(known), images[digits != digit]
        for count in (20, 40, 60):
            sample = np.vstack([unseen[:count], rng.choice(others, 80 - count, replace=False)])
            errors.append(ocq.quantify(reference, sample).estimate - count / 80)
    assert np.abs(errors).mean() < 0.04 and abs(np.mean(errors)) < 0.01
