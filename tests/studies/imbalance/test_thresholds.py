import numpy as np
import pytest

from ocq.studies.imbalance.thresholds import best_threshold, choose, rejection_threshold


@pytest.mark.parametrize("reject", [0.05, 0.1, 0.5])
def test_new_targets_are_rejected_at_the_stated_rate(reject):
    # A uniform score falls below a threshold t with chance t.
    samples = np.random.default_rng(0).random((4000, 19))
    rates = [rejection_threshold(scores, reject) for scores in samples]
    assert np.mean(rates) == pytest.approx(reject, abs=0.005)


def test_tied_scores_are_kept_and_no_rejection_keeps_all():
    assert rejection_threshold(np.ones(50), 0.1) == 1
    assert rejection_threshold(np.arange(50.0), 0) == 0


@pytest.mark.parametrize("seed", range(20))
def test_no_threshold_beats_the_best(seed):
    rng = np.random.default_rng(seed)
    targets, outliers = rng.integers(3, 12, 30) * 1.0, rng.integers(0, 8, seed + 1) * 1.0

    def gmean(cut):
        return np.sqrt(np.mean(targets >= cut) * np.mean(outliers < cut))

    threshold, claimed = best_threshold(targets, outliers)
    assert claimed == pytest.approx(gmean(threshold))
    assert claimed == pytest.approx(max(map(gmean, np.arange(-1, 13, 0.25))))


def test_the_threshold_lies_midway_in_a_gap_however_narrow():
    assert best_threshold(np.array([4.0, 9.0]), np.array([2.0])) == (3, 1)
    assert best_threshold(np.array([np.nextafter(1, 2)]), np.array([1.0]))[0] > 1


def test_outliers_choose_the_scorer_and_without_them_the_first_serves():
    targets = [np.arange(19.0)] * 2
    assert choose(targets, [np.array([9.0]), np.array([-2.0])], 0.1) == (1, -1)
    assert choose(targets, [np.empty(0)] * 2, 0.1) == (0, 1)
