import pickle

import numpy as np
import pandas as pd
import pytest

import ocq


def normal(count, centre=0, columns=3, seed=0):
    return np.random.default_rng(seed).normal(centre, size=(count, columns))


@pytest.mark.parametrize("scorer", [ocq.mahalanobis, ocq.pden, ocq.autoassociator])
def test_new_targets_are_rejected_at_the_stated_rate(scorer):
    # With this many columns, a threshold from the training scores would reject far more.
    new = normal(2000, columns=30, seed=99)
    classifiers = [
        ocq.one_class_classifier(normal(150, columns=30, seed=seed), scorer=scorer, reject=0.2)
        for seed in range(4)
    ]
    assert np.mean([~each.predict(new) for each in classifiers]) == pytest.approx(0.2, abs=0.05)


def test_outliers_put_the_threshold_where_the_densities_cross():
    def first_column(positives):
        return lambda rows: rows[:, 0]

    classifier = ocq.one_class_classifier(
        normal(20_000, 3), scorer=first_column, outliers=normal(5000, seed=1)
    )
    assert classifier.threshold == pytest.approx(1.5, abs=0.15)
    assert ocq.tidy(classifier).loc[0, ["targets", "outliers"]].tolist() == [20_000, 5000]
    assert "5,000 outliers to set the threshold" in repr(classifier)


def test_outliers_choose_among_scorers():
    def blind(positives):
        return lambda rows: np.zeros(len(rows))

    classifier = ocq.one_class_classifier(
        normal(100), scorer=[blind, ocq.mahalanobis], outliers=normal(5, 4)
    )
    assert classifier.reference.scorer_name == "mahalanobis"


def test_an_empty_table_of_outliers_leaves_the_rejection_rate():
    none = ocq.one_class_classifier(normal(99), outliers=normal(0))
    assert none.threshold == ocq.one_class_classifier(normal(99)).threshold
    assert none.rejected == pytest.approx(9 / 99)


def test_each_row_of_a_table_with_gaps_is_judged_alone():
    table = pd.DataFrame(normal(100), columns=[*"abc"]).assign(colour=["red", "blue"] * 50)
    table.loc[::7, "a"] = np.nan
    classifier = pickle.loads(pickle.dumps(ocq.one_class_classifier(table)))
    rows = pd.DataFrame({"colour": ["red", "green", None], "a": np.nan, "b": 0, "c": [0, 0, 9]})
    assert classifier.predict(rows).tolist() == [True, False, False]
    assert classifier.predict(rows[:1]).tolist() == [True]
    assert classifier.predict(rows[:0]).tolist() == []


def test_bad_input():
    with pytest.raises(ValueError, match="reject must lie in"):
        ocq.one_class_classifier(normal(50), reject=1)
    with pytest.raises(ValueError, match="choosing among them takes outliers"):
        ocq.one_class_classifier(normal(50), scorer=[ocq.pden, ocq.mahalanobis])
    with pytest.raises(ValueError, match="Row 1 of rows is empty"):
        ocq.one_class_classifier(normal(50)).predict([[0, 0, 0], [np.nan] * 3])
