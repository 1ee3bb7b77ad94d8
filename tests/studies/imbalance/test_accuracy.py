import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import recall_score

from ocq import gmean


def test_known_values():
    assert gmean([1, 1, 0, 0, 0], [1, 1, 0, 1, 1]) == pytest.approx(0.577, abs=5e-4)
    assert gmean(["a", "a", "b"], ["a", "a", "a"]) == 0
    assert gmean([True, False], [1, 0]) == 1


@pytest.mark.parametrize("classes", [2, 3, 7])
def test_is_the_geometric_mean_of_the_recalls(classes):
    truth, predicted = np.random.default_rng(classes).integers(classes, size=(2, 400))
    recalls = recall_score(truth, predicted, average=None)
    assert gmean(truth, predicted) == pytest.approx(stats.gmean(recalls))


def test_series_pair_by_index_whatever_their_categories():
    truth = pd.Series(["a", "a", "b"], dtype="category")
    assert gmean(truth, truth[::-1].cat.add_categories("c")) == 1


@pytest.mark.parametrize(
    ("truth", "predicted", "message"),
    [
        ([1, 1], [1, 0], "at least two classes"),
        ([], [], "at least two classes"),
        ([1, 0], [1], "truth has 2 values and predicted has 1"),
        ([1, 0, None], [1, 0, 0], "truth has missing"),
        ([1, 0], [1, np.nan], "predicted has missing"),
        (["a", "b"], [True, False], "none of truth's classes"),
    ],
)
def test_bad_input(truth, predicted, message):
    with pytest.raises(ValueError, match=message):
        gmean(truth, predicted)
