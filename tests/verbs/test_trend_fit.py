import numpy as np
from sklearn.linear_model import Ridge

from ocq.rows.record import UNJUDGED
from ocq.scoring.covariates.basis import learn_basis
from ocq.scoring.covariates.smoother import learn_smoother, spread_out, trend_at


def test_each_folds_trend_is_scikit_learns_ridge_fit_to_the_other_folds():
    rng = np.random.default_rng(0)
    covariates = np.column_stack([rng.random(200), rng.integers(3, size=200)])
    values, folds = rng.normal(covariates**2), np.arange(200) % 4
    basis, penalties = learn_basis(covariates, [False, True]), np.array([0.01, 3.0])
    design, root = basis.design(covariates), basis.prior_root()
    smoother = learn_smoother(design, folds, root)
    found = trend_at(smoother.heights(values, penalties), design, folds)

    matrix = spread_out(design, 0, 1, len(root)) @ root
    for fold in range(4):
        own = folds == fold
        ridge = Ridge(penalties, fit_intercept=False).fit(matrix[~own], values[~own])
        np.testing.assert_allclose(found[own], ridge.predict(matrix[own]), atol=1e-7)


def test_an_unjudged_row_takes_the_last_fit():
    covariates = np.linspace(0, 1, 50)[:, None]
    basis = learn_basis(covariates, [False])
    heights = np.arange(1.0, 4)[:, None, None] * np.ones((len(basis.prior_root()), 1))
    np.testing.assert_allclose(
        trend_at(heights, basis.design(covariates), np.full(50, UNJUDGED)), 3
    )
