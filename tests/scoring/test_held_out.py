"""The learnt score's closed forms, against fitting again without the rows."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import ocq
from ocq.scoring.learnt import constants
from ocq.scoring.learnt.kernels import lifted, log_density, neighbour_terms, neighbourhood
from ocq.scoring.learnt.ridge import fit_ridge


def units_of_many_sizes(rng):
    return rng.permutation(np.repeat(np.arange(9), [1, 1, 1, 2, 2, 5, 5, 13, 30]))


def test_the_ridge_without_a_unit_is_the_ridge_of_the_others():
    rng = np.random.default_rng(0)
    units, new = units_of_many_sizes(rng), rng.normal(size=(3, 8)).astype("f4")
    features, targets = rng.normal(size=(60, 8)).astype("f4"), rng.normal(size=60).astype("f4")
    weights = rng.choice([0, 0.3, 1], 60).astype("f4")
    ridge = fit_ridge(features, targets, weights, units, 0.4)
    for unit in range(-1, 9):
        own = units == unit
        other = Ridge(0.4, fit_intercept=False).fit(features[~own], targets[~own], weights[~own])
        assert ridge.held_out(units)[own] == pytest.approx(features[own] @ other.coef_, abs=1e-4)
        fitted = ridge.at(new, np.eye(8), np.array([unit]))
        assert fitted == pytest.approx(other.predict(new), abs=1e-4)


def test_a_density_leaves_out_the_rows_own_unit():
    rng = np.random.default_rng(1)
    units, rows = units_of_many_sizes(rng), rng.normal(size=(60, 3)).astype("f4")
    weights, points = rng.random((60, 60)).astype("f4"), lifted(rows)
    squared = ((rows[:, None] - rows) ** 2).sum(axis=2) / neighbourhood(points, constants.REACH)
    sums = (weights * (squared + constants.CORE) ** -8 * (units[:, None] != units)).sum(axis=1)
    found = log_density(points, units, neighbour_terms(points), units, weights)
    assert found == pytest.approx(np.log(sums), abs=1e-3)


def test_no_pure_sample_is_split_from_the_labelled_rows():
    """Where the score is flat or the marks are faint, a row's own label could decide its rank."""
    pairs = np.random.default_rng(0).normal(size=(70, 2, 700, 1))
    assert min(ocq.quantify(*pair, drift=False).estimate for pair in pairs) > 0.85
