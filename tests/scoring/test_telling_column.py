"""The column that may stand in for the learnt score."""

import numpy as np
import pytest
from scipy import stats

from ocq.scoring.learnt.ranking import telling_column


@pytest.mark.parametrize(("m", "n"), [(40, 400), (200, 1000), (300, 300)])
def test_luck_seldom_picks_a_column_however_uneven_the_tables(m, n):
    rng, units = np.random.default_rng(0), np.arange(m + n)
    picked = sum(telling_column(rng.normal(size=(20, m + n)), m, units).any() for _ in range(300))
    assert stats.binomtest(int(picked), 300, 0.01, "greater").pvalue > 0.01


def test_a_crowded_tail_is_picked_and_put_lowest():
    columns = np.random.default_rng(0).normal(size=(20, 1200))
    columns[7, -150:] += 5
    assert telling_column(columns, 200, np.arange(1200)).tolist() == (-1 * np.eye(20)[7]).tolist()
