import numpy as np
import pytest
from scipy.stats import betabinom

from ocq.methods.limits import Design, fewest_positives, most_positives


@pytest.mark.parametrize("m", [10, 100, 5000])
@pytest.mark.parametrize("keep", [1, 0.9, 0.75, 0.3])
@pytest.mark.parametrize("tail", [0.025, 0.025 / 6])
def test_exact_error_rates_stay_under_the_stated_ones(m, keep, tail):
    kept = int(keep * m)
    for positives in (1, 3, 10, 30, 100, 500, 5000):
        passed = np.arange(positives + 1)
        too_low = most_positives(passed, kept, m, tail, Design()) < positives
        assert betabinom.pmf(passed, positives, kept, m + 1 - kept)[too_low].sum() <= tail
        too_high = fewest_positives(passed, kept, m, tail, Design()) > positives
        assert betabinom.pmf(passed, positives, kept + 1, m - kept + 1e-9)[too_high].sum() <= tail


def test_the_limits_are_not_needlessly_wide():
    passed = np.arange(2001)
    chances = betabinom.pmf(passed, 2000, 750, 251)
    assert chances[most_positives(passed, 750, 1000, 0.025, Design()) < 2000].sum() > 0.02
    assert chances[fewest_positives(passed, 750, 1000, 0.025, Design()) > 2000].sum() > 0.018
