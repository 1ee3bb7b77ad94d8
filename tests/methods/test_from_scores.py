import pickle

import numpy as np
import pytest
from scipy import stats

import ocq
from ocq.methods import pat

METHODS = [ocq.pat, ocq.odin, ocq.pat_odin, ocq.adaptive]


def samples(rng, share, count, *, n=500, shift=6):
    batch = rng.normal(size=(count, n))
    batch[:, round(share * n) :] -= shift
    return batch


def repeated(method, share, *, shift=6, m=500, n=500, draws=150, **options):
    """Results over fresh positives and samples."""
    rng = np.random.default_rng(5)
    results = [
        method(rng.normal(size=m), samples(rng, share, 2, n=n, shift=shift), **options)
        for _ in range(draws)
    ]
    return ocq.tidy(results)


def test_pat_is_the_formula():
    rng = np.random.default_rng(0)
    positives, sample = rng.normal(size=301), samples(rng, 0.4, 1, shift=2)[0]

    def by_hand(q):
        cut = np.quantile(positives, q)
        return min(1, np.mean(sample >= cut) / np.mean(positives >= cut))

    assert ocq.pat(positives, sample).estimate == pytest.approx(by_hand(0.25))
    sweep = np.linspace(0.25, 0.75, 51)
    expected = np.median([by_hand(q) for q in sweep])
    assert ocq.pat(positives, sample, q=sweep).estimate == pytest.approx(expected)


def test_odin_and_the_mean_are_their_parts():
    rng = np.random.default_rng(0)
    positives, sample = rng.normal(size=300), samples(rng, 0.4, 1, shift=2)[0]
    edges = ocq.percentile_edges(positives)
    outer, inner = (ocq.percentile_histogram(scores, edges) for scores in (sample, positives))
    scale = ocq.max_scale(outer, inner, ocq.overflow_limit(positives))
    expected = scale - ocq.overflow(scale, outer, inner)
    assert ocq.odin(positives, sample).estimate == pytest.approx(expected)
    mean = (expected + ocq.pat(positives, sample).estimate) / 2
    assert ocq.pat_odin(positives, sample).estimate == pytest.approx(mean)


@pytest.mark.parametrize("method", METHODS)
def test_a_batch_gives_each_sample_its_own_answer(method):
    rng = np.random.default_rng(1)
    positives = rng.normal(size=200)
    batch = np.vstack([samples(rng, share, 4, shift=2) for share in (0, 0.5, 1)])
    columns = ["estimate", "conf_low", "conf_high"]
    together = ocq.tidy(pickle.loads(pickle.dumps(method(positives, batch))))[columns]
    assert np.allclose(together, ocq.tidy([method(positives, row) for row in batch])[columns])


def test_a_batch_finds_its_limits_only_when_asked(monkeypatch):
    calls, real = [], pat.most_positives
    monkeypatch.setattr(pat, "most_positives", lambda *args: calls.append(1) or real(*args))
    result = ocq.pat(np.arange(50), np.arange(60).reshape(2, 30))
    repr(result)
    assert not calls
    assert (result.conf_low <= result.conf_high).all()
    assert len(calls) == 1


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("share", "shift"), [(0.5, 6), (1, 6), (0.5, 1), (0.9, -1)])
def test_the_upper_limit_holds_whatever_the_negatives(method, share, shift):
    # One sample for each set of positives, so that the misses are independent.
    missed = repeated(method, share, shift=shift, draws=200)["conf_high"][::2] < share
    assert stats.binomtest(missed.sum(), len(missed), 0.025, "greater").pvalue > 0.01


@pytest.mark.parametrize("method", METHODS)
def test_distinct_classes_get_limits_that_hold_and_are_no_wider_than_need_be(method):
    table = repeated(method, 0.5, draws=200)[::2]
    missed = table["conf_low"] > 0.5
    assert stats.binomtest(missed.sum(), len(missed), 0.025, "greater").pvalue > 0.01
    # The 95% width from a cut that keeps half of the positives, by the delta method.
    assert (table["conf_high"] - table["conf_low"]).mean() < 1.1 * 3.92 * np.sqrt(0.75 / 500)


@pytest.mark.parametrize("method", METHODS)
def test_the_population_interval_covers_the_population(method):
    rng = np.random.default_rng(2)
    covered = {False: [], True: []}
    for _ in range(150):
        positives, sample = rng.normal(size=2000), rng.normal(-9 * (rng.random(200) > 0.3))
        for population, hits in covered.items():
            result = method(positives, sample, population=population)
            hits.append(result.conf_low <= 0.3 <= result.conf_high)
    assert np.mean(covered[True]) >= 0.93
    assert np.mean(covered[True]) > np.mean(covered[False])


@pytest.mark.parametrize("method", [ocq.pat, ocq.adaptive])
def test_five_distinct_scores_bring_no_bias(method):
    rng = np.random.default_rng(3)
    errors = []
    for _ in range(100):
        sample = np.r_[rng.integers(1, 6, 200), np.zeros(200)]
        errors.append(method(rng.integers(1, 6, 400), sample).estimate - 0.5)
    assert abs(np.mean(errors)) < 0.01


@pytest.mark.parametrize("method", METHODS)
def test_one_score_for_all_positives(method):
    assert method(np.ones(200), np.repeat([1, 0], [30, 70])).estimate == pytest.approx(
        0.3, abs=0.01
    )


def test_adaptive_beats_pat_both_apart_and_overlapping():
    for shift in (6, 1.5):
        errors = [
            (repeated(method, 0.4, shift=shift, draws=40)["estimate"] - 0.4).abs().mean()
            for method in (ocq.adaptive, ocq.pat)
        ]
        assert errors[0] < 0.5 * errors[1]


def test_overlap_widens_the_lower_limit_and_says_so():
    apart, close = (repeated(ocq.adaptive, 0.3, shift=shift, m=1000, draws=50) for shift in (6, 1))
    assert apart["levels_off"].mean() > 0.95 and close["levels_off"].mean() < 0.1
    assert (close["conf_low"] <= 0.3).mean() >= 0.95
    assert apart["conf_low"].mean() > 0.25 and close["conf_low"].mean() < 0.15
    rng = np.random.default_rng(0)
    printed = repr(ocq.adaptive(rng.normal(size=1000), samples(rng, 0.3, 1, shift=1)[0]))
    assert "did not level off" in printed and "overlap" in printed and "drifted" in printed


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("positives", "sample", "options", "message"),
    [
        (range(20), [], {}, "sample_scores is empty"),
        (range(3), [1], {}, "Too few positives"),
        (range(20), [1, np.nan], {}, "sample_scores contains NaN"),
        ([*range(20), np.inf], [1], {}, "positive_scores contains an infinite"),
        (range(20), np.ones((2, 2, 2)), {}, "shape"),
        (range(20), [1], {"conf_level": 95}, "conf_level"),
    ],
)
def test_bad_scores_are_named(method, positives, sample, options, message):
    with pytest.raises(ValueError, match=message):
        method(positives, sample, **options)


@pytest.mark.parametrize("option", [{"q": 1}, {"q": []}, {"h": 0}, {"d": -1}, {"limit": 2}])
def test_options_out_of_range_are_named(option):
    with pytest.raises(ValueError, match=f"^{next(iter(option))} "):
        ocq.pat_odin(range(20), [1], **option)


def test_pats_interval_covers_when_negatives_pass_its_cut():
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(40):
        # A sixth of these negatives pass the cut, and hardly any pass the median.
        sample = np.r_[rng.normal(size=30), rng.normal(-1.05, 0.4, size=470)]
        result = ocq.pat(rng.normal(size=800), sample)
        assert result.estimate > 0.12
        covered.append(result.conf_low <= 0.06 <= result.conf_high)
    assert np.mean(covered) >= 0.93
