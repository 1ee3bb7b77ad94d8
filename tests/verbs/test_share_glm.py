import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit

import ocq
from ocq.methods.season.logit import cluster_covariance, fit_logit, orthonormal

FEATURES = list("abc")


def season(seed=0, *, nights=30, rows=80, look_alike=6.0, shift=0.0, vary=0.0, intercept=-0.5):
    """Only heat matters. At site B, half the negatives lie at `look_alike`, and positives shift."""
    rng = np.random.default_rng(seed)
    night = np.repeat(np.arange(nights), rows)
    heat, own = rng.normal(size=(2, nights))[:, night]
    at_b = night % 2 == 1
    truth = rng.random(len(night)) < expit(intercept + 0.4 * heat + vary * own)
    values = rng.normal(size=(len(night), 3))
    values[:, 0] += ~truth * np.where(at_b & (rng.random(len(night)) < 0.5), look_alike, 6)
    values[:, 1] += truth * at_b * shift
    return pd.DataFrame(values, columns=FEATURES).assign(
        night=night, site=np.where(at_b, "B", "A"), heat=heat, truth=truth.astype(int)
    )


@pytest.fixture(scope="module")
def reference():
    return ocq.fit(pd.DataFrame(np.random.default_rng(99).normal(size=(400, 3)), columns=FEATURES))


@pytest.fixture(scope="module")
def model(reference):
    return ocq.share_glm(reference, season(), "site + heat", cluster="night")


def terms(model):
    return ocq.tidy(model).set_index("term")


@pytest.mark.parametrize("formula", ["site * heat", "bs(heat, df=4)", "0 + C(night % 3)"])
def test_distinct_classes_agree_with_statsmodels_on_the_true_ones(reference, formula):
    rows = season()
    known = smf.glm(f"truth ~ {formula}", rows, family=sm.families.Binomial()).fit(cov_type="HC0")
    model = ocq.share_glm(reference, rows, formula)
    assert [*model.coefficients.index] == [*known.params.index]
    assert (abs(model.coefficients - known.params) < 0.6 * known.bse).all()
    assert (terms(model)["std_error"] / known.bse).between(0.95, 1.25).all()
    assert np.allclose(model.predict(rows[::97])["estimate"], known.predict(rows[::97]), atol=0.03)


def test_the_sandwich_is_cr2_by_its_matrix_formula():
    rows = season(nights=8, rows=20)
    design, outcome = np.c_[np.ones(160), rows["heat"], rows["b"]], rows["truth"].to_numpy(float)
    fit = fit_logit(*orthonormal(design, [*"ihb"]), [*"ihb"], outcome, np.ones(160))
    assert np.allclose(fit.coefficients, sm.Logit(outcome, design).fit(disp=0).params)
    root = np.sqrt(fit.fitted * (1 - fit.fitted))
    x, residuals = design * root[:, None], (outcome - fit.fitted) / root
    bread, scores = np.linalg.inv(x.T @ x), []
    for own in np.split(np.arange(160), 8):
        values, axes = np.linalg.eigh(np.eye(20) - x[own] @ bread @ x[own].T)
        scores.append(bread @ x[own].T @ (axes / np.sqrt(values)) @ axes.T @ residuals[own])
    covariance, _ = cluster_covariance(fit, outcome, rows["night"].to_numpy())
    assert np.allclose(
        fit.to_terms @ covariance @ fit.to_terms.T, np.transpose(scores) @ scores, 1e-3
    )


@pytest.mark.parametrize("case", [{"look_alike": 2.5}, {"shift": 1.0}, {"vary": 0.6, "nights": 8}])
def test_what_goes_with_a_site_is_not_taken_for_its_effect(reference, case):
    tables = [
        terms(ocq.share_glm(reference, season(seed, **case), "site + heat", cluster="night"))
        for seed in range(8)
    ]
    covered = [
        (one["conf_low"] < [-0.5, 0, 0.4]) & (one["conf_high"] > [-0.5, 0, 0.4]) for one in tables
    ]
    assert np.sum(covered, axis=0).min() >= 7
    for one in tables:
        assert ((one["p_value"] < 0.05) == (one["conf_low"] * one["conf_high"] > 0)).all()


def test_a_look_alike_does_not_hide_a_real_effect(reference):
    model = ocq.share_glm(reference, season(look_alike=2.5), "site + heat", cluster="night")
    assert terms(model).loc["heat", "conf_low"] > 0
    assert "look-alikes" in repr(model)


def test_few_labelled_rows_widen_the_intercept(reference):
    rows = season(rows=300, intercept=1.5)
    few = pd.DataFrame(np.random.default_rng(1).normal(size=(40, 3)), columns=FEATURES)
    errors = [terms(ocq.share_glm(one, rows, "1"))["std_error"].item() for one in (few, reference)]
    assert errors[0] > 2 * errors[1]


def test_nights_that_vary_widen_the_errors_even_if_nobody_names_them(reference):
    rows = season(vary=0.8)
    named, unnamed = (ocq.share_glm(reference, rows, "heat", cluster=c) for c in ("night", None))
    assert terms(unnamed)["std_error"].tolist() == pytest.approx(terms(named)["std_error"], rel=0.3)
    assert "cluster=" in repr(unnamed)


def test_weights_count_across_the_whole_table(reference):
    rows = season()
    rows["w"] = np.where(rows["heat"] > 0, 6, 1)
    share = ocq.share_glm(reference, rows, "1", weights="w", cluster="night").predict(rows[:1])
    weighted = np.average(rows["truth"], weights=rows["w"])
    assert abs(weighted - rows["truth"].mean()) > 0.03
    assert share["estimate"].item() == pytest.approx(weighted, abs=0.015)


def test_a_covariate_that_moves_a_feature_is_refused_and_then_right_with_given():
    rng = np.random.default_rng(0)
    positives = pd.DataFrame(rng.normal(size=(600, 3)), columns=FEATURES)
    positives["heat"] = rng.uniform(-3, 3, 600)
    rows = season()
    rows.loc[:9, "heat"] = 9
    for table in (positives, rows):
        table["a"] += 2 * table["heat"]
    with pytest.raises(ValueError, match="given='heat'"):
        ocq.share_glm(positives, rows, "I(heat ** 2)")
    model = ocq.share_glm(ocq.fit(positives, given="heat"), rows, "heat", cluster="night")
    known = smf.logit("truth ~ heat", rows[10:]).fit(disp=0).params
    low, high = terms(model)["conf_low"], terms(model)["conf_high"]
    assert known.between(low, high).all()
    # The readings disagree by chance for one set of positives in six, which widens the interval.
    lows = [low["heat"]]
    for _ in range(4):
        positives[FEATURES] = rng.normal(size=(600, 3)) + np.outer(positives["heat"], [2, 0, 0])
        again = ocq.share_glm(ocq.fit(positives, given="heat"), rows, "heat", cluster="night")
        lows.append(terms(again)["conf_low"]["heat"])
    assert np.median(lows) > 0.3
    assert model.n == len(rows) - 10 and "Left out: 10 rows" in repr(model)


def test_a_stated_drift_covers_positives_that_no_threshold_finds(reference):
    rows = season()
    # The negatives are far off, and site B's positives lie between, 3 deviations away in all.
    rows["a"] += np.where(rows["truth"], 4 * (rows["site"] == "B"), 20)
    site = terms(ocq.share_glm(reference, rows, "site", drift=3.0)).loc["site[T.B]"]
    assert site["conf_low"] < 0 < site["conf_high"]


def test_chunks_give_the_tables_fit(reference, model):
    rows = season()
    chunks = (rows[at : at + 500] for at in range(0, len(rows), 500))
    streamed = ocq.share_glm(reference, chunks, "site + heat", cluster="night")
    pd.testing.assert_frame_equal(ocq.tidy(streamed), ocq.tidy(model))


def test_a_long_stream_keeps_its_rare_category_and_its_balance(reference):
    rows = season(nights=2, rows=30_000, intercept=-1)
    rows = pd.concat(
        [rows.assign(site="A"), season(1, nights=2, intercept=1.5).assign(site="rare")]
    )
    model = ocq.share_glm(reference, iter([rows[:30_000], rows[30_000:]]), "site")
    assert model.n < len(rows) and "60,160 rows" in repr(model)
    shares = model.predict({"site": ["A", "rare"]})["estimate"]
    assert np.allclose(shares, rows.groupby("site")["truth"].mean(), atol=0.03)
    assert model._rows.groupby(model._terms["site"])["weight"].mean().tolist()[0] == pytest.approx(
        2.4 * model._rows["weight"].iloc[-1]
    )


def test_a_table_as_people_save_it_gives_the_same_fit(reference, model):
    rows = season().rename(columns={"heat": "Air heat"}).set_index("site", drop=False)
    rows.iloc[:5, rows.columns.get_loc("site")] = "a "
    rows["Air heat"] = rows["Air heat"].map(repr)
    messy = ocq.share_glm(reference, rows, "~ site + Q('Air heat')", cluster="night")
    assert np.allclose(messy.coefficients, model.coefficients)


def test_the_record_carries_its_settings_and_pickles(model):
    again = pickle.loads(pickle.dumps(model))
    assert (again.formula, again.n, again.n_positives) == ("site + heat", 2400, 400)
    assert (again.n_clusters, again.conf_level) == (30, 0.95)
    assert np.allclose(np.diag(again.covariance), terms(model)["std_error"] ** 2)
    at_zero = again.predict({"site": ["A"], "heat": [0]})[["estimate", "conf_low", "conf_high"]]
    assert np.allclose(at_zero, expit(terms(model).loc["Intercept", at_zero.columns]))
    with pytest.raises(ValueError, match="'C', which the model has not seen"):
        model.predict({"site": ["C"], "heat": [0]})


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("heat + I(2 * heat)", {}, r"'I\(2 \* heat\)' is constant, or follows"),
        ("site", {"cluster": "site"}, "One cluster alone decides"),
        ("barren", {}, r"barren\[T.True\].*separation"),
        ("holed", {}, "'holed' of sample is empty in 1 of"),
        ("np.log(heat)", {}, "infinite or undefined"),
        ("day", {}, "holds dates"),
        ("comma", {}, "decimal=','"),
        ("wind", {}, "'wind' is missing"),
        ("truth ~ site", {}, "no outcome"),
        ("site +", {}, "formula cannot be used"),
        ("C(serial)", {}, "the limit is 200"),
    ],
)
def test_bad_input_is_named(reference, formula, options, message):
    rows = season(nights=6, rows=50)
    rows = rows.assign(
        barren=rows["a"] > 7,
        holed=rows["heat"].mask(rows.index == 3),
        day=pd.to_datetime(rows["night"], unit="D"),
        comma=rows["heat"].map(lambda heat: f"{heat:.2f}".replace(".", ",")),
        serial=rows.index,
    )
    with pytest.raises(ValueError, match=message):
        ocq.share_glm(reference, rows, formula, **options)
