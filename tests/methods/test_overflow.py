import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ocq

# What the program of dos Reis et al. gives for fixed histograms.
AUTHORS = json.loads(Path(__file__).with_name("odin_results.json").read_text())

histograms = (
    st.lists(st.integers(0, 20), min_size=6, max_size=6)
    .filter(any)
    .map(lambda counts: np.array(counts) / sum(counts))
)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)


@pytest.mark.parametrize("case", AUTHORS)
def test_the_authors_values(case):
    outer, inner = case["sample_histogram"], case["positive_histogram"]
    assert ocq.overflow(1, outer, inner) == pytest.approx(case["overflow_at_1"], abs=1e-9)
    assert ocq.overflow(0.5, outer, inner) == pytest.approx(case["overflow_at_half"], abs=1e-9)
    scale = ocq.max_scale(outer, inner, case["limit"])
    assert scale - ocq.overflow(scale, outer, inner) == pytest.approx(case["estimate"], abs=1e-4)


@seeded
@given(histograms, histograms, st.integers(0, 100))
def test_the_closed_form_is_what_a_search_finds(outer, inner, percent):
    limit, grid = percent / 100, np.linspace(0, 1, 2001)
    spilt = np.maximum(0, grid[:, None] * inner - outer).sum(axis=1)
    searched = grid[spilt <= grid * limit + 1e-12].max()
    assert searched - 1e-9 <= ocq.max_scale(outer, inner, limit) <= searched + 1 / 2000 + 1e-9


@seeded
@given(st.lists(st.integers(0, 4), min_size=1), st.lists(st.integers(-1, 5), min_size=1))
def test_tied_edges_lose_no_mass(positives, sample):
    edges = ocq.percentile_edges(positives)
    own, other = (ocq.percentile_histogram(scores, edges) for scores in (positives, sample))
    assert own.sum() == pytest.approx(1) and other.sum() == pytest.approx(1)
    assert own[0] == own[-1] == 0
    assert other[0] == pytest.approx(np.mean(np.array(sample) < min(positives)))
    assert other[-1] == pytest.approx(np.mean(np.array(sample) > max(positives)))


def test_histograms_of_a_batch_match_numpy():
    rng = np.random.default_rng(0)
    edges, batch = ocq.percentile_edges(rng.normal(size=50)), rng.normal(size=(700, 203))
    expected = [np.histogram(row, [-np.inf, *edges, np.inf])[0] / 203 for row in batch]
    assert np.allclose(ocq.percentile_histogram(batch, edges), expected)


def test_each_part_takes_a_batch():
    rng = np.random.default_rng(1)
    outer, inner = rng.dirichlet(np.ones(12), 5), rng.dirichlet(np.ones(12))
    scales = ocq.max_scale(outer, inner, 0.1)
    assert scales.tolist() == [ocq.max_scale(row, inner, 0.1) for row in outer]
    singly = [ocq.overflow(scale, row, inner) for scale, row in zip(scales, outer, strict=True)]
    assert ocq.overflow(scales, outer, inner).tolist() == singly
    scores = rng.normal(size=(3, 60))
    assert ocq.overflow_limit(scores).tolist() == [ocq.overflow_limit(row) for row in scores]
    own = ocq.percentile_histogram(scores, ocq.percentile_edges(scores))
    assert np.allclose(own[:, 1:-1], 0.1)


def test_the_limit_matches_real_shuffles():
    rng = np.random.default_rng(2)
    scores = rng.normal(size=600)
    edges, spills = ocq.percentile_edges(scores), []
    for _ in range(1000):
        parts = np.split(rng.permutation(scores), [200])
        first, second = (np.histogram(part, edges)[0] / len(part) for part in parts)
        spills.append(np.abs(first - second).sum() / 2)
    expected = np.mean(spills) + 3 * np.std(spills)
    assert ocq.overflow_limit(scores, shuffles=1000) == pytest.approx(expected, rel=0.06)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ocq.overflow(-1, [1], [1]), "alpha must not be negative"),
        (lambda: ocq.overflow(1, [0.5, 0.5], [1]), "2 bins"),
        (lambda: ocq.max_scale([np.nan], [1], 0.1), "outer contains NaN"),
        (lambda: ocq.percentile_edges([1, 2], h=0), "h must lie"),
        (lambda: ocq.percentile_histogram([1], [2, 1]), "increasing"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
