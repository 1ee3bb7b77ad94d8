"""Sparse matrices, in every verb."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse, stats

import ocq

WIDTH = 3000


def texts(topics, *, seed=0, width=WIDTH, length=30):
    """Return word counts. Topic t draws a third of its words from 1000 + 50 t and the next 49."""
    rng, n = np.random.default_rng(seed), len(topics)
    common = (width ** rng.random((n, length))).astype(int) - 1
    own = 1000 + 50 * np.array(topics)[:, None] + rng.integers(50, size=(n, length))
    words = np.where(rng.random((n, length)) < 1 / 3, own, common).ravel()
    return sparse.csr_array((np.ones(len(words)), (np.arange(n).repeat(length), words)), (n, width))


TOPICS = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [160, 140, 100]))
POSITIVES, SAMPLE = texts([0] * 300), texts(TOPICS, seed=1)


@pytest.fixture(scope="module")
def reference():
    return ocq.fit(POSITIVES)


@pytest.mark.parametrize("method", ["adaptive", "pat", "odin"])
def test_the_share_of_a_topic_is_found(method, reference):
    result = ocq.quantify(reference, SAMPLE, method=method)
    assert result.conf_low <= 0.4 <= result.conf_high and abs(result.estimate - 0.4) < 0.05


def test_negatives_that_only_add_a_few_words_are_found():
    rng = np.random.default_rng(0)
    marks = (np.arange(200).repeat(4), rng.integers(2000, 2010, 800))
    sample = texts([0] * 400, seed=1) + sparse.csr_array((np.ones(800), marks), SAMPLE.shape)
    assert ocq.quantify(POSITIVES, sample).estimate == pytest.approx(0.5, abs=0.04)


def test_every_form_of_one_matrix_gives_one_result_and_stays_as_it_was(reference):
    halves = sparse.csr_array(
        (SAMPLE.data.repeat(2) / 2, SAMPLE.indices.repeat(2), 2 * SAMPLE.indptr), SAMPLE.shape
    )
    forms = [sparse.csc_matrix(SAMPLE), SAMPLE.tocoo().astype("uint8"), SAMPLE.toarray(), halves]
    expected = repr(ocq.quantify(reference, SAMPLE))
    assert [repr(ocq.quantify(reference, form)) for form in forms] == [expected] * 4
    assert halves.nnz == 2 * SAMPLE.nnz
    assert repr(ocq.quantify(pickle.loads(pickle.dumps(reference)), SAMPLE)) == expected
    assert "3,000 columns" in repr(reference)


def test_a_held_out_score_follows_the_formula_on_the_other_groups():
    rows = np.log1p(POSITIVES.toarray())
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    scores = ocq.fit(POSITIVES, groups=np.arange(300) // 60).scores
    assert np.allclose(scores[:60], rows[:60] @ rows[60:].mean(axis=0) ** 0.25, rtol=1e-4)


@pytest.mark.parametrize(("width", "centre"), [(1, 10), (3, 0), (3, 10)])
def test_a_narrow_table_of_measurements_may_be_sparse_too(width, centre, mixture):
    tables = [sparse.csr_array(rows + centre) for rows in mixture(0.5, width=width, shift=8)]
    assert ocq.quantify(*tables).estimate == pytest.approx(0.5, abs=0.04)


def test_labelled_and_new_positives_score_alike():
    p_values = [
        ocq.augment(texts([0] * 150, seed=seed), texts([0] * 150, seed=-seed + 99))[
            "p_value"
        ].mean()
        for seed in range(12)
    ]
    assert stats.ttest_1samp(p_values, 0.5).pvalue > 0.01 and abs(np.mean(p_values) - 0.5) < 0.03


@pytest.mark.parametrize("edits", [0, 2])
def test_repeated_texts_do_not_flatter_the_positives(edits):
    repeated = POSITIVES[np.random.default_rng(0).permutation(300) // 3]
    if edits:
        repeated = repeated + texts([0] * 300, seed=5, length=edits)
    sample = texts(TOPICS, seed=1, length=30 + edits)
    assert ocq.quantify(repeated, sample, drift=False).estimate == pytest.approx(0.4, abs=0.07)


def test_labelled_rows_within_the_sample_count():
    result = ocq.quantify(SAMPLE[np.flatnonzero(TOPICS == 0)[:100]], SAMPLE)
    assert result.estimate == pytest.approx(0.4, abs=0.04)
    assert "are rows of this sample" in " ".join(result.notes)


def test_rows_without_a_word_count_as_rows(reference):
    result = ocq.quantify(reference, sparse.vstack([SAMPLE, sparse.csr_array((100, WIDTH))]))
    assert result.n == 500 and result.estimate == pytest.approx(0.32, abs=0.04)
    assert ocq.quantify(reference, sparse.csr_array((50, WIDTH))).estimate < 0.05


def test_groups_weights_tests_and_plans(reference):
    side = np.where((TOPICS == 0) | (np.arange(400) % 3 == 0), "rich", "poor")
    assert np.allclose(ocq.quantify(reference, SAMPLE, by=side)["estimate"], [0, 2 / 3], atol=0.06)
    assert ocq.share_difference(reference, SAMPLE, by=side)["differs"].all()
    weighted = ocq.quantify(reference, SAMPLE, weights=np.where(TOPICS == 0, 6, 1))
    assert weighted.estimate == pytest.approx(0.8, abs=0.05)
    assert ocq.share_test(reference, SAMPLE, 0.6).p_value < 0.01
    assert (
        ocq.plan(share=0.4, n=400, n_positives=300, reference=reference, sample=SAMPLE).width < 0.3
    )


def test_exclusive_classes_leave_the_third_topic_as_the_rest(reference):
    classes = {"first": reference, "second": texts([1] * 200, seed=2)}
    found = ocq.quantify(classes, SAMPLE, exclusive=True)["estimate"]
    assert np.allclose(found, [0.4, 0.35, 0.25], atol=0.04)


def test_an_audit_picks_rows_by_number(reference):
    rows = ocq.audit_rows(reference, SAMPLE, 20)
    rows = ocq.audit_rows(reference, SAMPLE, 20, after=rows)
    result = ocq.audit(rows, TOPICS[rows["row"]] == 0)
    assert result.conf_low <= 0.4 <= result.conf_high < 0.65
    with pytest.raises(TypeError, match="refit cannot work on sparse"):
        ocq.refit(reference, rows, TOPICS[rows["row"]] == 0)


def test_kinds_reasons_and_diagnoses_name_the_matrix_s_own_columns(reference):
    found = ocq.kinds(reference, SAMPLE)
    assert np.allclose(found["share"], [0.35, 0.25], atol=0.03)
    assert [TOPICS[rows].tolist() for rows in found["typical"]] == [[1] * 3, [2] * 3]
    assert found["column"].between(1000, 1149).all()

    rows = ocq.augment(reference, SAMPLE, explain=True)
    assert (rows["kind"].fillna(0) == TOPICS).mean() > 0.97
    rows = rows[TOPICS > 0].dropna()
    column, value, usual = (
        rows["reason"].str.extract(r"(\d+) at (.+), .* (.+)").astype(float).T.values
    )
    assert np.array_equal(SAMPLE[rows["row"].to_numpy(), column.astype(int)], value)
    assert np.allclose(POSITIVES.mean(axis=0)[column.astype(int)], usual, rtol=0.05)
    assert ((column - 1000) // 50 == TOPICS[rows["row"]]).mean() > 0.9

    diagnosis = ocq.diagnose(reference, SAMPLE)
    assert diagnosis.columns["column"][:10].between(1000, 1149).all() and diagnosis.moved.empty
    assert ocq.plot_kinds(reference, SAMPLE, ax=Figure().subplots()).get_title().startswith("2")


def test_a_million_columns_are_never_made_dense():
    positives, sample = texts([0] * 300, width=10**6), texts(TOPICS, seed=1, width=10**6)
    tracemalloc.start()
    estimate = ocq.quantify(positives, sample).estimate
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert estimate == pytest.approx(0.4, abs=0.04) and peak < 100e6


HOLED = SAMPLE + sparse.csr_array(([np.nan], ([3], [17])), SAMPLE.shape)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ocq.fit(POSITIVES, scorer=ocq.neighbours), "scorer= cannot work on sparse"),
        (lambda: ocq.fit(POSITIVES, columns=[1, 2]), "columns= cannot work on sparse"),
        (lambda: ocq.fit(POSITIVES, given="heat"), "given= cannot work on sparse"),
        (lambda: ocq.fit(POSITIVES, groups="author"), "Give groups an array"),
        (lambda: ocq.fit(POSITIVES[:5]), "the least is 10"),
        (lambda: ocq.fit(sparse.csr_array((20, 2**20 + 1))), "1,048,576"),
        (lambda: ocq.quantify(POSITIVES, SAMPLE, by="day"), "no column 'day'"),
        (lambda: ocq.quantify(POSITIVES, SAMPLE, weights=3), "no column 3"),
        (lambda: ocq.quantify(POSITIVES, SAMPLE[:, 1:]), "one vocabulary"),
        (lambda: ocq.quantify(POSITIVES, SAMPLE[:0]), "sample is empty"),
        (lambda: ocq.quantify(POSITIVES, HOLED), "Column 17 of sample has an empty"),
        (lambda: ocq.quantify(POSITIVES, SAMPLE * 1j), "real numbers"),
        (lambda: ocq.quantify(POSITIVES, iter([SAMPLE])), "cannot be a stream"),
        (lambda: ocq.audit_rows(POSITIVES, iter([SAMPLE]), 5), "cannot be a stream"),
        (lambda: ocq.quantify(POSITIVES, SAMPLE, drift=0.5), "drift= cannot work on sparse"),
        (lambda: ocq.quantify(POSITIVES, pd.DataFrame({"text": ["a"]})), "not DataFrame"),
        (lambda: ocq.quantify({"a": POSITIVES, "b": np.eye(20)}, SAMPLE), "Some classes are"),
    ],
)
def test_what_cannot_work_says_so(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@pytest.fixture(scope="module")
def season():
    """Return 16 nights of texts, and their truth. The share rises at the twelfth."""
    rng, night = np.random.default_rng(0), np.arange(16).repeat(60)
    truth = rng.random(len(night)) < np.where(night < 11, 0.3, 0.7)
    data = pd.DataFrame({"night": night, "late": night >= 11, "truth": truth})
    return texts(np.where(truth, 0, rng.integers(1, 3, len(night))), seed=1), data


def test_a_regression_takes_its_terms_from_a_table_beside_the_matrix(reference, season):
    sample, data = season
    model = ocq.share_glm(reference, sample, "late", data=data, cluster="night")
    shares = model.predict({"late": [False, True]})["estimate"]
    assert np.allclose(shares, data.groupby("late")["truth"].mean(), atol=0.04)
    assert "16 clusters (night)" in ocq.report(model)
    with pytest.raises(TypeError, match="needs data="):
        ocq.share_glm(reference, sample, "late")
    with pytest.raises(ValueError, match="data has 959 rows, but sample has 960"):
        ocq.share_glm(reference, sample, "late", data=data[1:])


def test_a_chart_rings_after_the_change_and_keeps_its_earlier_rows(reference, season):
    sample, night = season[0], season[1]["night"]
    chart = ocq.share_chart(reference, sample.tocoo(), by=night, baseline=8)
    assert chart["alarm"].iloc[-1] and not chart["alarm"][:11].any() and not chart["moved"].any()
    assert np.allclose(chart["estimate"], season[1].groupby("night")["truth"].mean(), atol=0.1)
    assert chart[:10].equals(ocq.share_chart(reference, sample[:600], by=night[:600], baseline=8))
    with pytest.raises(TypeError, match="no column 'night'"):
        ocq.share_chart(reference, sample, by="night", baseline=8)
