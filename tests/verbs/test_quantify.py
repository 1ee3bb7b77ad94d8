import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest

import ocq

METHODS = ["adaptive", "pat", "odin", "pat_odin"]
each_method = pytest.mark.parametrize("method", METHODS)


@each_method
@pytest.mark.parametrize("share", [0, 0.03, 0.5, 1])
def test_the_estimate_follows_the_share(method, share, mixture):
    result = ocq.quantify(*mixture(share, m=2000, n=2000), method=method)
    # Three deviations of PAT. ODIn also subtracts an overflow that is noise, of 3 to 4 points.
    noise = 3 * np.sqrt((share + share**2) / 2000 / 3)
    slack = {"adaptive": noise / 5, "pat": noise}.get(method, noise + 0.04 * share)
    assert float(result) == pytest.approx(share, abs=slack + 1 / 2000)
    assert result.count == pytest.approx(2000 * result.estimate)
    # ODIn's cut is the widest: it keeps half of the positives, so its variance is 3 times PAT's.
    # Where it finds none, the default also counts the few negatives that a drift could explain.
    reach = 10 / 2000 * (method == "adaptive" and not share)
    assert result.conf_high - result.conf_low < 3 * noise + 10 / 2000 + reach


@each_method
def test_inputs_stay_as_they_were_and_calls_repeat(method, frames):
    positives, sample = frames(0.5, shift=1)
    sample.iloc[::9, 0] = np.nan
    copies = positives.copy(), sample.copy()
    reference = ocq.fit(positives)
    first = ocq.quantify(reference, sample, method=method)
    for again in (positives, pickle.loads(pickle.dumps(reference))):
        assert repr(ocq.quantify(again, sample, method=method)) == repr(first)
    assert positives.equals(copies[0]) and sample.equals(copies[1])


def test_a_reference_is_immutable_and_owns_its_rows(mixture):
    positives, sample = mixture(0.5)
    reference = ocq.fit(positives)
    before = ocq.quantify(reference, sample).estimate
    positives += 100
    assert ocq.quantify(reference, sample).estimate == before
    with pytest.raises(dataclasses.FrozenInstanceError):
        reference.scores = None
    with pytest.raises(ValueError, match="read-only"):
        reference.scores[0] = 0


def test_no_call_leaves_a_trace_in_the_reference(frames):
    positives, sample = frames(0.5)
    reference = pickle.loads(pickle.dumps(ocq.fit(positives.mask(positives > 2))))
    before = pickle.dumps(reference)
    for method in METHODS:
        ocq.quantify(reference, sample.mask(sample > 5), method=method, rng=3)
    assert pickle.dumps(reference) == before
    for array in (reference.scores, reference.folds, reference.rows.cells):
        assert not array.flags.writeable


def test_no_positive_is_scored_by_a_model_that_saw_it(mixture):
    def remembers(positives):
        return lambda rows: np.isin(rows[:, 0], positives[:, 0]).astype(float)

    positives = mixture(1)[0]
    assert not ocq.fit(positives, scorer=remembers).scores.any()
    assert not ocq.fit(np.repeat(positives, 3, axis=0), scorer=remembers).scores.any()


@pytest.mark.parametrize("method", ["pat", "adaptive"])
def test_rows_with_five_distinct_values_bring_no_bias(method):
    rng = np.random.default_rng(0)
    errors = []
    for _ in range(40):
        sample = np.r_[rng.integers(5, size=200), np.full(200, 9)]
        errors.append(ocq.quantify(rng.integers(5, size=400), sample, method=method).estimate - 0.5)
    assert abs(np.mean(errors)) < 0.012 and np.std(errors) < 0.03


def test_many_columns_do_not_favour_the_sample(mixture):
    tables = [mixture(0.5, m=60, n=200, width=200, seed=seed) for seed in range(30)]
    estimates = [ocq.quantify(*pair, method="pat").estimate for pair in tables]
    assert np.mean(estimates) == pytest.approx(0.5, abs=0.025)


def animals(rng, count, first=0):
    """Ten near-identical measurements of each animal."""
    rows = np.repeat(rng.normal(size=(count, 4)), 10, axis=0) + rng.normal(0, 0.1, (10 * count, 4))
    return pd.DataFrame(rows, columns=list("abcd")).assign(
        animal=first + np.arange(10 * count) // 10
    )


@pytest.fixture(scope="module")
def herds():
    """Forty studies: the labelled animals' rows, their reference, and a sample of other animals."""
    rng = np.random.default_rng(1)
    tables = [(animals(rng, 40), animals(rng, 30, first=100)) for _ in range(40)]
    return [
        (positives, ocq.fit(positives, scorer=ocq.neighbours, groups="animal"), sample)
        for positives, sample in tables
    ]


def test_repeated_measurements_flatter_the_labelled_rows(herds):
    plain = []
    for positives, _, sample in herds:
        # Declaring each row a group of its own turns off the search for near-copies.
        apart = ocq.fit(positives[list("abcd")], scorer=ocq.neighbours, groups=range(400))
        plain.append(ocq.quantify(apart, sample, method="pat"))
    assert ocq.tidy(plain)["estimate"].mean() < 0.2


@pytest.mark.parametrize(("method", "keep"), [("pat", 4), ("adaptive", 4), ("adaptive", 5)])
def test_groups_stop_repeated_measurements_from_flattering(method, keep, herds):
    grouped = [
        ocq.quantify(reference, sample.iloc[:, :keep], method=method)
        for _, reference, sample in herds
    ]
    assert ocq.tidy(grouped)["estimate"].mean() > 0.9
    assert (ocq.tidy(grouped)["conf_high"] == 1).sum() >= 38


def test_a_few_animals_still_give_a_lower_limit_where_the_classes_are_distinct():
    rng, lows = np.random.default_rng(3), []
    for _ in range(12):
        reference, sample = ocq.fit(animals(rng, 8), groups="animal"), animals(rng, 20, first=100)
        sample.loc[140:, list("abcd")] += 8
        lows.append(ocq.quantify(reference, sample).conf_low)
    assert np.mean(lows) > 0.15
    assert max(lows) <= 0.7


def test_groups_may_be_an_array_or_a_series_in_another_order():
    table = animals(np.random.default_rng(2), 20)
    features, expected = table[list("abcd")], ocq.fit(table, groups="animal").scores
    for groups in (table["animal"].to_numpy(), table["animal"].sample(frac=1, random_state=0)):
        assert np.array_equal(ocq.fit(features, groups=groups).scores, expected)
    folds = ocq.tidy(ocq.fit(table, groups="animal"))["fold"]
    assert folds.groupby(table["animal"]).nunique().max() == 1


def test_the_printout_gives_sizes_interval_and_assumption(mixture):
    result = ocq.quantify(*mixture(0.5, m=300), population=True, conf_level=0.9)
    printed = " ".join(repr(result).split())
    assert "400 sample rows, 300 labelled positives" in printed
    assert "90 percent interval for the share in the population" in printed
    assert f"{result.conf_low:.3f} {result.conf_high:.3f}" in printed
    assert "assume" in printed and "np." not in printed


def test_several_classes_give_a_row_each(mixture):
    first, sample = mixture(0.3)
    table = ocq.quantify({"near": first, "far": ocq.fit(first + 4)}, sample)
    assert table["class"].tolist() == ["near", "far"]
    assert np.allclose(table["estimate"], [0.3, 0.7], atol=0.02)


@pytest.mark.parametrize("lengths", [(300, 300), (300, 200)])
@pytest.mark.parametrize("name", [None, "hz"])
def test_each_class_may_be_one_series(lengths, name, mixture):
    first, sample = (pd.Series(x[:, 0], name=name) for x in mixture(0.3, width=1, shift=9))
    classes = {"near": first[: lengths[0]], "far": first[: lengths[1]] + 9}
    assert np.allclose(ocq.quantify(classes, sample)["estimate"], [0.3, 0.7], atol=0.02)


def test_a_mapping_of_series_may_still_be_one_table(frames):
    positives, sample = frames(0.3)
    assert repr(ocq.quantify(dict(positives), sample)) == repr(ocq.quantify(positives, sample))


def test_a_key_named_class_needs_one_class(frames):
    positives, sample = frames(0.3)
    sample["class"] = 1
    assert len(ocq.quantify(positives, sample, by="class", method="pat")) == 1
    with pytest.raises(ValueError, match=r"two columns named 'class'. Rename"):
        ocq.quantify({"a": positives, "b": positives + 4}, sample, by="class", method="pat")


@pytest.mark.parametrize("dtype", ["int64", "uint64", "Int64", "category", object, str])
def test_units_keep_their_identity_in_any_dtype(dtype):
    ids = pd.Series(10**17 + np.arange(600) // 10)
    table = animals(np.random.default_rng(3), 60).assign(animal=ids.astype(dtype))
    units = ocq.fit(table, groups="animal").rows.units
    assert len(set(units)) == 60
    assert np.array_equal(units, ocq.fit(table.assign(animal=ids), groups="animal").rows.units)


ROWS = np.random.default_rng(0).normal(size=(50, 3))


@pytest.mark.parametrize(
    ("positives", "sample", "options", "message"),
    [
        (ROWS, ROWS[:0], {}, "sample is empty"),
        (ROWS, [], {}, "sample is empty"),
        (ROWS, np.full((2, 3), np.nan), {}, "sample is empty"),
        (ROWS[:5], ROWS, {}, "Too few positives"),
        (ROWS, [[1, np.inf, 1]], {}, "Column 1 of sample has an infinite"),
        (np.r_[ROWS, [[-np.inf, 0, 0]]], ROWS, {}, "Column 0 of positives has an infinite"),
        (ROWS, ROWS[:, :2], {}, "2 columns, but the positives have 3"),
        (ROWS, [[1, 2, 3], [1, 2]], {}, "differ in length"),
        (
            ROWS,
            ROWS,
            {"scorer": lambda _: lambda rows: rows[:, 0] * np.nan},
            "scorer's result contains NaN",
        ),
        (ROWS, ROWS, {"method": "PAT"}, "method must be one of 'adaptive'"),
        (ROWS, ROWS, {"method": "pat", "q": 25}, "q must lie"),
        (ROWS, ROWS, {"q": 0.3}, "does not take q="),
        (ROWS, ROWS, {"conf_level": 1}, "conf_level"),
        (ROWS, "sample.csv", {}, "pd.read_csv"),
        (ocq.fit(ROWS), ROWS, {"columns": [0]}, "already fitted"),
    ],
)
def test_bad_input_is_named(positives, sample, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ocq.quantify(positives, sample, **options)


def test_with_a_fixed_scorer_the_seed_does_not_move_the_default(mixture):
    def fixed(_):
        return lambda rows: -np.abs(rows).sum(axis=1)

    positives, sample = mixture(0.5, shift=1)
    first, second = (ocq.quantify(ocq.fit(positives, scorer=fixed, rng=k), sample) for k in (1, 2))
    assert first.estimate == second.estimate == pytest.approx(0.5, abs=0.08)
