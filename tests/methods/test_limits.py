import numpy as np
import pytest
from scipy.stats import betabinom

from ocq.methods.counts import Counts
from ocq.methods.limits import fewest_positives, most_positives


def every_outcome(positives, kept, m):
    """Counts with a group for each number of the positives that could pass the cut."""
    passed = np.arange(positives + 1)
    return passed, Counts(
        m=m,
        kept=np.array([kept]),
        n=np.full(len(passed), positives),
        passed=passed[:, None],
        known=0 * passed,
        labelled_effect=1,
        sample_effect=np.ones(len(passed)),
        unseen=0 * passed,
    )


@pytest.mark.parametrize("m", [10, 100, 5000])
@pytest.mark.parametrize("keep", [1, 0.9, 0.75, 0.3])
@pytest.mark.parametrize("tail", [0.025, 0.025 / 6])
def test_exact_error_rates_stay_under_the_stated_ones(m, keep, tail):
    kept = int(keep * m)
    for positives in (1, 3, 10, 30, 100, 500, 5000):
        passed, counts = every_outcome(positives, kept, m)
        too_low = most_positives(counts, 0, tail) < positives
        assert betabinom.pmf(passed, positives, kept, m + 1 - kept)[too_low].sum() <= tail
        too_high = fewest_positives(counts, 0, tail) > positives
        assert betabinom.pmf(passed, positives, kept + 1, m - kept + 1e-9)[too_high].sum() <= tail


def test_the_limits_are_not_needlessly_wide():
    passed, counts = every_outcome(2000, 750, 1000)
    chances = betabinom.pmf(passed, 2000, 750, 251)
    assert chances[most_positives(counts, 0, 0.025) < 2000].sum() > 0.02
    assert chances[fewest_positives(counts, 0, 0.025) > 2000].sum() > 0.018
