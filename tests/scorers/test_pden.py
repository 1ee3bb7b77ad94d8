"""PDEN, and the promises that it shares with the autoassociator."""

import pickle

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import ocq

both = pytest.mark.parametrize("scorer", [ocq.pden, ocq.autoassociator])


def auc(score, positives, negatives):
    truth = np.repeat([1, 0], [len(positives), len(negatives)])
    return roc_auc_score(truth, score(np.vstack([positives, negatives])))


def test_gaussian_positives_get_their_log_density():
    rows = np.random.default_rng(0).normal([5, -3], [2, 0.1], size=(5000, 2))
    truth = stats.norm.logpdf(rows[4000:], [5, -3], [2, 0.1]).sum(axis=1)
    fitted = stats.linregress(truth, ocq.pden(rows[:4000])(rows[4000:]))
    assert fitted.slope == pytest.approx(1, abs=0.1)
    assert fitted.rvalue > 0.99


def test_boosting_recovers_a_step_in_the_density():
    # The density is ten times as high on [0, 1] as on [1, 2], which no Gaussian can follow.
    rng = np.random.default_rng(0)
    rows = rng.random(11_000) + (np.arange(11_000) < 1000)
    at = np.linspace(0.1, 1.9, 10)
    truth = np.log(np.where(at < 1, 10, 1))
    rough, fine = (np.std(ocq.pden(rows, rounds=rounds)(at) - truth) for rounds in (1, 1000))
    assert fine < 0.3 < rough / 3


def test_the_valley_between_two_modes_scores_low_despite_a_constant_column():
    rng = np.random.default_rng(0)
    rows = np.column_stack([rng.normal(rng.choice([-4, 4], 1000)), np.ones(1000)])
    left, valley, right = ocq.pden(rows)([[-4, 1], [0, 1], [4, 1]])
    assert valley < min(left, right)


@both
@pytest.mark.parametrize(("factor", "offset"), [(1000, 0), (1, 1e9)])
def test_units_do_not_change_the_estimate(scorer, factor, offset):
    rng = np.random.default_rng(0)
    positives = rng.normal(size=(150, 4))
    sample = np.vstack([rng.normal(size=(100, 4)), rng.normal(3, size=(100, 4))])

    def estimate(factor, offset):
        first, second = (t * [factor, 1, 1, 1] + [offset, 0, 0, 0] for t in (positives, sample))
        return float(ocq.quantify(ocq.fit(first, scorer=scorer), second, method="pat"))

    assert estimate(factor, offset) == estimate(1, 0) == pytest.approx(0.5, abs=0.1)


@both
@pytest.mark.parametrize(("rows", "columns", "copies"), [(200, 3, 4), (40, 200, 1), (100, 1, 1)])
def test_awkward_shapes_separate(scorer, rows, columns, copies):
    rng = np.random.default_rng(0)
    train, new, far = (np.tile(rng.normal(m, size=(rows, columns)), copies) for m in (0, 0, 6))
    assert auc(scorer(train), new, far) > 0.95


@both
@pytest.mark.parametrize("spread", [1, 0])
def test_a_change_in_a_constant_column_scores_lowest(scorer, spread):
    rows = np.random.default_rng(0).normal(size=(100, 3)) * [spread, spread, 0]
    score = scorer(rows)
    assert score([[0, 0, 0.001]])[0] < score(rows).min()


@both
def test_scores_are_seeded_pickled_and_blind_to_other_rows(scorer):
    positives, rows = np.random.default_rng(0).exponential(size=(2, 100, 3))
    score = scorer(positives)
    assert np.array_equal(score(rows), scorer(positives)(rows))
    assert not np.allclose(score(rows), scorer(positives, rng=1)(rows))
    assert np.array_equal(score(rows), pickle.loads(pickle.dumps(score))(rows))
    with_a_huge_row = score(np.vstack([rows[:3], [1e90, 0, 0]]))
    assert with_a_huge_row[:3] == pytest.approx(score(rows)[:3])
    assert -np.inf < with_a_huge_row[3] < score(rows).min()


def test_bad_rounds():
    with pytest.raises(ValueError, match="rounds must be at least 1"):
        ocq.pden(np.eye(3), rounds=0)
