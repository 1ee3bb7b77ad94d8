import numpy as np
import pandas as pd
import pytest

import ocq
from ocq.methods.exclusive.mix import estimate_mix
from ocq.rows.record import Survey
from ocq.scoring import draw
from ocq.scoring.classes.classifier import Likelihoods, class_likelihoods
from ocq.scoring.classes.joining import join
from ocq.scoring.reference import fixed_scores
from ocq.scoring.sample import prepared, read_sample

COLUMNS = ["x", "y", "z"]
# a and b overlap, c stands apart, and the last two are never labelled.
CENTRES = {"a": (0, 0, 0), "b": (2, 0, 0), "c": (0, 7, 0), "far": (8, 8, 8), "near": (-2, 0, 0)}
KNOWN = ["a", "b", "c"]
LIMITS = ["estimate", "conf_low", "conf_high"]


def rows_of(rng, **sizes):
    kinds = rng.permutation(np.repeat(list(sizes), list(sizes.values())))
    cells = np.array([CENTRES[kind] for kind in kinds]) + rng.normal(size=(len(kinds), 3))
    return pd.DataFrame(cells, columns=COLUMNS).assign(kind=kinds)


def labelled(rng, m=250):
    return {name: rows_of(rng, **{name: m})[COLUMNS] for name in KNOWN}


def truth(sample, names=KNOWN, weights=None):
    shares = [np.average(sample["kind"] == name, weights=weights) for name in names]
    return np.append(shares, max(0, 1 - sum(shares)))


def covers(table, shares):
    return ((table["conf_low"] <= shares + 1e-9) & (shares <= table["conf_high"])).to_numpy()


@pytest.fixture(scope="module")
def classes():
    return {name: ocq.fit(rows) for name, rows in labelled(np.random.default_rng(0)).items()}


@pytest.fixture(scope="module")
def sample():
    return rows_of(np.random.default_rng(1), a=80, b=240, c=160, far=120)


@pytest.fixture(scope="module")
def result(classes, sample):
    return ocq.quantify(classes, sample, exclusive=True)


def test_the_shares_add_up_to_1_with_the_rest_last(classes, sample, result):
    separate = ocq.quantify(classes, sample)
    assert result["class"].tolist() == [*KNOWN, "rest"]
    assert result.columns.tolist() == separate.columns.tolist()
    assert result["estimate"].sum() == pytest.approx(1)
    assert result["estimate"].to_numpy() == pytest.approx(truth(sample), abs=0.03)
    assert covers(result, truth(sample)).all()
    assert (result["conf_high"] - result["conf_low"])[2] < 0.08
    assert result["conf_low"][3] > 0.12
    assert [note[:2] for note in result.attrs["notes"]] == ["a:", "b:"]


def test_no_rest_is_found_where_there_is_none_but_a_small_one_is(classes):
    rng = np.random.default_rng(5)
    days = [rows_of(rng, a=100, b=100, c=100, far=10 * (day == 0)) for day in range(10)]
    whole = pd.concat(days, keys=range(10), names=["day", None])
    rest = ocq.quantify(classes, whole, by="day", exclusive=True)["estimate"].to_numpy()[-10:]
    assert rest[0] == pytest.approx(10 / 310, abs=0.015)
    assert (rest[1:] < 1e-9).sum() >= 7


def test_one_telling_column_among_many_leaves_no_rest():
    rng = np.random.default_rng(0)
    shift = 3 * np.eye(60)[0]
    tables = {"a": rng.normal(size=(300, 60)), "b": rng.normal(shift, size=(300, 60))}
    rows = np.vstack([rng.normal(size=(150, 60)), rng.normal(shift, size=(450, 60))])
    table = ocq.quantify(tables, rows, exclusive=True)
    assert table["estimate"].to_numpy() == pytest.approx([0.25, 0.75, 0], abs=0.03)
    assert table["conf_low"][2] == 0


def test_the_order_of_classes_and_columns_does_not_matter(sample, result):
    tables = labelled(np.random.default_rng(0))
    shuffled = {"c": tables["c"][COLUMNS[::-1]], "a": tables["a"], "b": tables["b"]}
    again = ocq.quantify(shuffled, sample, exclusive=True).set_index("class").loc[result["class"]]
    assert again[LIMITS].to_numpy() == pytest.approx(result[LIMITS].to_numpy(), abs=0.002)


def test_the_correction_mends_a_classifier_that_is_not_calibrated():
    rng = np.random.default_rng(0)

    def wrong_likelihoods(kinds):
        x = rng.normal(1.5 * kinds)
        return np.column_stack([np.ones(len(x)), np.exp(0.5 * x)])

    kinds = np.repeat([0, 1], 1000)
    found = []
    for _ in range(60):
        known = Likelihoods(wrong_likelihoods(kinds), kinds, None, None, None)
        rows = wrong_likelihoods(np.repeat([0, 1], [700, 300]))
        found.append(estimate_mix(known, np.ones(2000), np.ones(2), rows, np.ones(1000), 1000))
    mixes, deviations = np.array(found)[..., 1].T
    assert mixes.mean() == pytest.approx(0.3, abs=0.01)
    assert mixes.std() == pytest.approx(deviations.mean(), rel=0.25)


@pytest.mark.parametrize(("rest", "shift"), [("far", 0), ("near", 0), ("far", 0.3)])
def test_the_intervals_cover_in_each_group(rest, shift):
    covered, errors = [], []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        sizes = rng.multinomial(250, rng.dirichlet([2] * 4, size=8))
        days = [rows_of(rng, **dict(zip([*KNOWN, rest], day, strict=True))) for day in sizes]
        whole = pd.concat(days, keys=range(len(days)), names=["day", None])
        whole[COLUMNS] += shift
        table = ocq.quantify(labelled(rng), whole, by="day", exclusive=True)
        assert table.groupby("day")["estimate"].sum().to_numpy() == pytest.approx(1)
        shares = np.transpose([truth(day) for day in days]).ravel()
        covered.append(covers(table, shares))
        errors.append((table["estimate"] - shares).abs())
    assert np.mean(covered) >= 0.95
    assert np.mean(errors) < (0.02 if (rest, shift) == ("far", 0) else 0.07)


def test_drift_in_one_class_leaves_room_for_another_that_has_moved_too_far():
    rng = np.random.default_rng(0)
    centres = 12 * np.eye(8)[:3]
    tables = {name: rng.normal(centres[at], size=(300, 8)) for at, name in enumerate("ab")}
    moved = centres + np.outer([1.5, 7, 0], np.eye(8)[7])
    table = ocq.quantify(tables, rng.normal(moved.repeat(200, axis=0)), exclusive=True)
    assert table["drifted"].tolist() == [True, False, True]
    assert covers(table, np.full(3, 1 / 3)).all()


def test_classes_that_look_alike_leave_each_other_all_the_room():
    rng = np.random.default_rng(0)
    twins = {name: rng.normal(size=(200, 3)) for name in "ab"}
    table = ocq.quantify(twins, rng.normal(size=(400, 3)), exclusive=True)
    assert (table["conf_low"] < 0.02).all()
    assert (table["conf_high"][:2] > 0.98).all()
    assert table["estimate"][2] < 0.05


def test_weights_and_population(classes, sample, result):
    weights = np.where(sample["kind"] == "a", 6.0, 1.0)
    weighted = ocq.quantify(classes, sample, exclusive=True, weights=weights)
    assert weighted["estimate"].to_numpy() == pytest.approx(truth(sample, KNOWN, weights), abs=0.05)
    assert covers(weighted, truth(sample, KNOWN, weights)).all()

    wider = ocq.quantify(classes, sample, exclusive=True, population=True)
    assert wider["estimate"].equals(result["estimate"])
    assert (wider["conf_high"] > result["conf_high"]).all()
    binomial = 1.96 * np.sqrt(0.267 * 0.733 / 600)
    assert wider["conf_high"][2] - wider["estimate"][2] > binomial


def test_a_stream_agrees_with_its_table(classes, sample, result, monkeypatch):
    whole = ocq.quantify(classes, iter([sample[:250], sample[250:]]), exclusive=True)
    pd.testing.assert_frame_equal(whole, result)

    monkeypatch.setattr(draw, "DRAWN_ROWS", 1_000)
    rng = np.random.default_rng(2)
    long = rows_of(rng, a=1_000, b=3_000, c=4_000, far=2_000)
    long = long.assign(site=np.arange(len(long)) % 2, w=rng.uniform(1, 3, len(long)))
    chunks = (long[at : at + 2_500] for at in range(0, len(long), 2_500))
    drawn = ocq.quantify(classes, chunks, exclusive=True, by="site", weights="w")
    shares = np.transpose([truth(site, KNOWN, site["w"]) for _, site in long.groupby("site")])
    assert drawn["estimate"].to_numpy() == pytest.approx(shares.ravel(), abs=0.04)
    assert covers(drawn, shares.ravel()).all()


def test_categories_tell_classes_apart_though_each_codes_them_in_its_own_way():
    rng = np.random.default_rng(0)

    def rows(colours, n):
        return pd.DataFrame({"x": rng.normal(size=n), "colour": rng.choice(colours, n)})

    tables = {"warm": rows(["red", "tan"], 300), "cool": rows(["blue", "tan"], 300)}
    mixed = pd.concat([rows(["red", "tan"], 120), rows(["blue", "tan"], 360), rows(["grey"], 120)])
    table = ocq.quantify(tables, mixed, exclusive=True)
    assert table["estimate"].to_numpy() == pytest.approx([0.2, 0.6, 0.2], abs=0.05)


def test_empty_cells_favour_no_class(classes, sample):
    holed = sample.copy()
    holed.loc[::3, "y"] = np.nan
    for order in (KNOWN, KNOWN[::-1]):
        table = ocq.quantify({name: classes[name] for name in order}, holed, exclusive=True)
        assert covers(table, truth(sample, order)).all()
        assert table["estimate"].to_numpy() == pytest.approx(truth(sample, order), abs=0.06)


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_repeated_labelled_rows_do_not_flatter_the_classifier(sample, jitter):
    rng = np.random.default_rng(3)
    references = []
    for name in "ab":
        rows = pd.concat([rows_of(rng, **{name: 150})[COLUMNS]] * 4)
        rows += rng.normal(0, jitter, rows.shape)
        references.append(ocq.fit(rows, groups=rows.index if jitter else None))
    read = read_sample(references, sample, Survey(), np.sort)
    samples = [prepared(reference, read)[1] for reference in references]
    joined = join(references, samples, list(map(fixed_scores, references, samples)))
    found = class_likelihoods(references, joined)
    # No rule does better than 84% on two normal laws that lie two deviations apart.
    assert (found.labelled.argmax(axis=1) == found.classes).mean() == pytest.approx(0.84, abs=0.05)


@pytest.mark.parametrize("sizes", [{"c": 1}, {"far": 30}, {"c": 40}])
def test_samples_of_one_kind(classes, sizes):
    rows = rows_of(np.random.default_rng(0), **sizes)
    table = ocq.quantify(classes, rows, exclusive=True)
    assert table["estimate"].sum() == pytest.approx(1)
    assert covers(table, truth(rows)).all()


def test_what_exclusive_refuses(classes, sample):
    rows = sample[COLUMNS]
    with pytest.raises(TypeError, match="needs a mapping"):
        ocq.quantify(classes["a"], rows, exclusive=True)
    with pytest.raises(ValueError, match="default method"):
        ocq.quantify(classes, rows, exclusive=True, method="pat")
    with pytest.raises(ValueError, match="named 'rest'"):
        ocq.quantify({"a": classes["a"], "rest": classes["b"]}, rows, exclusive=True)
    with pytest.raises(ValueError, match="'a' and 'b' differ in given="):
        ocq.quantify({"a": classes["a"], "b": ocq.fit(rows, given="z")}, rows, exclusive=True)
    with pytest.raises(ValueError, match="same columns"):
        ocq.quantify({"a": rows[["x"]][:99], "b": rows[["y"]][99:300]}, rows[300:], exclusive=True)


@pytest.mark.parametrize(
    ("name", "known", "most"),
    [
        ("wingbeats", [1, 2, 3, 4, 5], 0.6),
        ("pendigits", [1, 2, 3, 7, 9], 1),
        ("letter", "OQDGC", 1),
    ],
)
def test_real_classes_gain_from_one_another(real_table, name, known, most):
    table = real_table(name).rename(columns={"label": "kind"}).sample(frac=1, random_state=0)
    is_labelled = table.groupby("kind").cumcount() < 250
    tables = {one: table[is_labelled & (table["kind"] == one)] for one in known}
    tables = {one: ocq.fit(rows.drop(columns="kind")) for one, rows in tables.items()}
    errors = []
    for seed in range(2):
        rows = table[~is_labelled].sample(800, random_state=seed)
        shares = truth(rows, known)
        together = ocq.quantify(tables, rows, exclusive=True)
        assert covers(together, shares).all()
        estimates = together["estimate"][:-1], ocq.quantify(tables, rows)["estimate"]
        errors.append(np.abs(np.array(estimates) - shares[:-1]).mean(axis=1))
    exclusive, separate = np.mean(errors, axis=0)
    assert exclusive <= most * separate
