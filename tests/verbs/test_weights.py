import numpy as np
import pandas as pd
import pytest

import ocq
from ocq.scoring import draw

COLUMNS = ["x", "y"]
# From the rows' classes to their weights.
DESIGNS = {
    "uneven": lambda positive, rng: rng.lognormal(0, 1.2, len(positive)),
    "heavy positives": lambda positive, rng: np.where(positive, 15.0, 1.0),
    "heavy negatives": lambda positive, rng: np.where(positive, 1.0, 15.0),
    "one heavy positive": lambda positive, rng: 1 + 25.0 * (positive.cumsum() == 1) * positive,
}


def mixed(rng, n, share, design="uneven"):
    positive = rng.random(n) < share
    table = pd.DataFrame(rng.normal(size=(n, 2)) + 6 * ~positive[:, None], columns=COLUMNS)
    return table.assign(w=DESIGNS[design](positive, rng), positive=positive)


def truth(sample):
    return np.average(sample["positive"], weights=sample["w"])


def chunks(table, size):
    return (table.iloc[at : at + size] for at in range(0, len(table), size))


@pytest.fixture(scope="module")
def positives():
    return mixed(np.random.default_rng(0), 600, 1)[COLUMNS]


@pytest.fixture(scope="module")
def reference(positives):
    return ocq.fit(positives)


@pytest.fixture(scope="module")
def sample():
    table = mixed(np.random.default_rng(1), 400, 0.2, "heavy positives")
    return table.assign(site=np.tile(["a", "b"], 200))


@pytest.mark.parametrize("method", ["adaptive", "pat", "odin"])
def test_equal_weights_change_nothing(reference, sample, method):
    even = sample.assign(w=np.where(sample["site"] == "a", 0.1, 7e9))
    plain = ocq.quantify(reference, even, by="site", method=method)
    for given in (even, chunks(even, 150)):
        weighted = ocq.quantify(reference, given, by="site", weights="w", method=method)
        pd.testing.assert_frame_equal(weighted, plain)
        assert weighted.attrs == plain.attrs


def test_pat_is_the_weighted_share_above_its_cut(reference, sample):
    cut = np.quantile(reference.scores, 0.25)
    passed = np.average(reference.score(sample) >= cut, weights=sample["w"])
    result = ocq.quantify(reference, sample, weights="w", method="pat")
    assert result.estimate == pytest.approx(passed / (reference.scores >= cut).mean())
    assert "weighted" in repr(result)


def test_weights_come_as_a_name_an_array_or_a_series_in_another_order(reference, sample):
    expected = ocq.quantify(reference, sample, weights="w")
    assert expected.estimate == pytest.approx(truth(sample), abs=0.02)
    for weights in (sample["w"].to_numpy() * 3, sample["w"].tolist(), sample["w"][::-1]):
        result = ocq.quantify(reference, sample, weights=weights)
        pd.testing.assert_frame_equal(result.to_frame(), expected.to_frame())


def test_the_other_verbs_take_weights(reference, sample):
    expected = ocq.quantify(reference, sample, weights="w").estimate
    assert ocq.diagnose(reference, sample, weights="w").result.estimate == expected
    test = ocq.share_test(reference, sample, 0.5, weights="w")
    assert test.estimate == expected
    assert test.p_value > 0.5 > 0.001 > ocq.share_test(reference, sample, 0.5).p_value


def test_a_row_of_weight_0_and_a_blank_line_are_left_out(reference, sample):
    padded = sample.assign(w=sample["w"] * (sample.index >= 50)).reindex(range(402))
    pd.testing.assert_frame_equal(
        ocq.quantify(reference, padded, weights="w").to_frame(),
        ocq.quantify(reference, sample[50:], weights="w").to_frame(),
    )
    for given in (sample.assign(w=0), chunks(sample.assign(w=0), 100)):
        with pytest.raises(ValueError, match="weight 0"):
            ocq.quantify(reference, given, weights="w")


def test_the_weight_column_is_never_a_feature(positives, reference, sample):
    expected = ocq.quantify(reference, sample, weights="w").estimate
    with_column = positives.assign(w=1.0)
    assert ocq.quantify(with_column, sample, weights="w").estimate == expected
    matrix = sample[["w", *COLUMNS]].to_numpy()
    assert ocq.quantify(positives.to_numpy(), matrix, weights=0).estimate == expected
    for weights in ("w", sample["w"]):
        with pytest.raises(ValueError, match=r"'w' is both a feature and the weights.*columns="):
            ocq.quantify(ocq.fit(with_column), sample, weights=weights)


@pytest.mark.parametrize(
    ("value", "fault"),
    [(-1, "negative"), (np.nan, "empty"), (np.inf, "infinite"), (" ", "empty"), ("big", "big")],
)
def test_a_bad_weight_is_refused(reference, sample, value, fault):
    bad = sample.assign(w=[*sample["w"][:-1], value])
    for given in (bad, chunks(bad, 150)):
        with pytest.raises(ValueError, match=f"'w'.*{fault}"):
            ocq.quantify(reference, given, weights="w")


def test_weights_of_the_wrong_shape_are_refused(reference, sample):
    with pytest.raises(ValueError, match="weights has 3 entries"):
        ocq.quantify(reference, sample, weights=[1, 2, 3])
    with pytest.raises(TypeError, match="weights must be one column"):
        ocq.quantify(reference, sample, weights=sample[["w", "w"]])
    with pytest.raises(TypeError, match="weights must name a column"):
        ocq.quantify(reference, chunks(sample, 100), weights=sample["w"])


def test_labelled_rows_within_the_sample_count_by_their_weight(positives, reference):
    others = mixed(np.random.default_rng(2), 200, 0)
    whole = pd.concat([positives.assign(w=0.01, positive=True), others])
    result = ocq.quantify(reference, whole, weights="w")
    assert result.estimate == pytest.approx(truth(whole), abs=0.005)


@pytest.mark.parametrize("method", ["adaptive", "pat"])
@pytest.mark.parametrize(
    ("design", "share"),
    [
        ("uneven", 0.4),
        ("heavy positives", 0.04),
        ("heavy negatives", 0.96),
        ("one heavy positive", 0.3),
    ],
)
def test_the_intervals_cover(reference, method, design, share):
    rng = np.random.default_rng(3)
    samples = [mixed(rng, 300, share, design).assign(run=run) for run in range(100)]
    truths, together = [truth(one) for one in samples], pd.concat(samples)
    for population, target in ((False, truths), (True, truth(together))):
        table = ocq.quantify(
            reference, together, by="run", weights="w", method=method, population=population
        )
        assert ((table["conf_low"] <= target) & (target <= table["conf_high"])).mean() >= 0.95
        assert (table["conf_high"] - table["conf_low"]).median() < 0.75


def test_a_stream_keeps_its_heavy_rows(reference, monkeypatch):
    monkeypatch.setattr(draw, "DRAWN_ROWS", 1_000)
    stream = mixed(np.random.default_rng(4), 20_000, 0.3)
    stream.loc[stream.index[stream["positive"]][:100], "w"] = 300
    in_memory = ocq.quantify(reference, stream, weights="w", method="pat")
    for size in (3_000, 7_000):
        exact = ocq.quantify(reference, chunks(stream, size), weights="w", method="pat")
        assert exact.estimate == pytest.approx(in_memory.estimate)
        assert exact.conf_high == pytest.approx(in_memory.conf_high, abs=0.005)
    learnt = ocq.quantify(reference, chunks(stream, 3_000), weights="w")
    assert learnt.conf_low < truth(stream) < learnt.conf_high < learnt.conf_low + 0.25
    assert learnt.estimate == pytest.approx(truth(stream), abs=0.02)


def by_mass(rng):
    """The weight is a trait, so the labelled rows are like the positives before weighting."""
    table = mixed(rng, 800, 0.4)
    return table.assign(w=np.exp(table["x"] - 6 * ~table["positive"]))


def thinned(rng):
    """The weight undoes an uneven draw, so they are like the positives after it."""
    table = mixed(rng, 6000, 0.4)
    chance = np.where(table["x"] - 6 * ~table["positive"] > 0.5, 0.3, 0.03)
    return table.assign(w=1 / chance)[rng.random(6000) < chance]


@pytest.mark.parametrize("draw_sample", [by_mass, thinned])
def test_weights_may_depend_on_a_feature(draw_sample):
    errors, missed = [], 0
    for rng in np.random.default_rng(5).spawn(40):
        known, rows = mixed(rng, 500, 1)[COLUMNS], draw_sample(rng)
        result = ocq.quantify(known, rows, weights="w", drift=False)
        errors.append(result.estimate - truth(rows))
        missed += not result.conf_low <= truth(rows) <= result.conf_high
    assert abs(np.mean(errors)) < 0.02 and missed <= 1
