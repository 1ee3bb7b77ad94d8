import numpy as np
import pytest

from ocq.methods.baselines import acc, bft, classify_and_count, hdy


def mixtures(shares, size, rng):
    """Unit normals, 1.5 higher for the positives."""
    return rng.normal(size=(len(shares), size)) + 1.5 * (np.arange(size) < np.c_[shares] * size)


def test_count_includes_the_threshold_and_takes_batches():
    assert classify_and_count([0.2, 0.5, 0.7, 0.1], threshold=0.5) == 0.5
    np.testing.assert_array_equal(classify_and_count([[-1, 1], [0, 1]]), [0.5, 1])


def test_adjusting_removes_the_bias_of_counting():
    rng, shares = np.random.default_rng(0), [0.1, 0.5, 0.9]
    positives, negatives, *samples = mixtures([1, 0, *shares], 50_000, rng)
    np.testing.assert_allclose(acc(positives, negatives, samples), shares, atol=0.02)
    np.testing.assert_allclose(hdy(positives, negatives, samples), shares, atol=0.02)
    assert classify_and_count(samples[0]) > 0.5


def test_acc_is_clipped_at_both_ends():
    np.testing.assert_array_equal(acc([1, 1, -1], [1, -1, -1], [[-1, -1], [1, 1]]), [0, 1])


@pytest.mark.parametrize("baseline", [acc, hdy])
def test_classes_that_look_the_same_are_refused(baseline):
    scores = np.linspace(-1, 1, 50)
    with pytest.raises(ValueError, match="undefined"):
        baseline(scores, scores, [0.5])


@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_hdy_finds_the_smallest_hellinger_distance(share):
    rng = np.random.default_rng(1)
    positives, negatives, sample = mixtures([1, 0, share], 150, rng)
    edges = np.percentile(positives, range(0, 101, 10))
    bins = [-np.inf, *edges[:-1], edges[-1] + 1e-12, np.inf]
    p, n, t = (np.histogram(scores, bins)[0] / 150 for scores in (positives, negatives, sample))
    grid = np.linspace(0, 1, 10_001)[:, None]
    distances = np.linalg.norm(np.sqrt(grid * p + (1 - grid) * n) - np.sqrt(t), axis=1)
    assert hdy(positives, negatives, sample) == pytest.approx(distances.argmin() / 1e4, abs=1e-4)


def test_no_percentile_beats_the_oracle():
    rng, shares = np.random.default_rng(2), np.linspace(0, 1, 11)
    positives, samples = rng.normal(1.5, size=300), mixtures(shares, 200, rng)
    errors = [
        np.abs((samples >= cut).mean(axis=1) - shares).mean()
        for cut in np.percentile(positives, np.linspace(0, 100, 401))
    ]
    assert np.abs(bft(positives, samples, shares) - shares).mean() == pytest.approx(min(errors))


@pytest.mark.parametrize("truth", [[0.5], [50, 75]])
def test_oracle_needs_a_share_for_each_sample(truth):
    with pytest.raises(ValueError, match="truth must hold"):
        bft(range(10), [[1, 2], [3, 4]], truth)
