import numpy as np
from statsmodels.stats.multitest import multipletests

from ocq.stats.holm import holm


def test_agrees_with_statsmodels_with_ties_too():
    p_values = (np.random.default_rng(0).random(40) ** 6).round(4)
    np.testing.assert_allclose(holm(p_values), multipletests(p_values, method="holm")[1])
