import warnings
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import ocq
from ocq.datasets import simulate_bimodal, simulate_unimodal
from ocq.studies.imbalance.preparation import standardised_pair
from ocq.studies.imbalance.splits import level_shares

TABLE = simulate_unimodal(targets=90, outliers=60)
PAPERS_BINARY = ["MLP", "decision tree", "SVM", "nearest neighbour"]
QUICK = [ocq.mahalanobis, "decision tree"]


def sweep(table=TABLE, labels="label", **options):
    defaults = {"target": "target", "classifiers": QUICK, "folds": 3, "progress": False}
    return ocq.imbalance_sweep(table, labels, **defaults | options)


def spy():
    """Return a classifier that notes the rows it is given, and the list of its notes."""
    seen = []

    class Spy(ClassifierMixin, BaseEstimator):
        def fit(self, rows, is_outlier):
            seen.append({"train": rows, "is_outlier": is_outlier})
            return self

        def predict(self, rows):
            seen[-1]["test"] = rows
            return np.zeros(len(rows))

    return Spy(), seen


@pytest.mark.parametrize("simulate", [simulate_unimodal, simulate_bimodal])
def test_the_papers_binary_classifiers_fall_and_end_below_pden(simulate, monkeypatch):
    # Only the first and last of the 20 levels are read, so only those are fitted.
    monkeypatch.setattr(
        "ocq.studies.imbalance.sweep.level_shares", lambda *given: level_shares(*given)[[0, -1]]
    )
    test = (simulate(rng=1), "label")
    result = sweep(simulate(), test=test, classifiers=["PDEN", *PAPERS_BINARY], folds=2)
    means = result.pivot_table("gmean", "level", "classifier")
    assert means["PDEN"].nunique() == 1
    for name in PAPERS_BINARY:
        assert means.loc[1, name] < means.loc[0, name] - 0.05
        assert means.loc[1, name] < means.loc[1, "PDEN"]


def test_the_table_has_a_row_for_each_fit():
    result = sweep()
    assert len(result) == len(result.drop_duplicates(["classifier", "level", "fold"])) == 120
    assert result.groupby("classifier")["kind"].first().to_dict() == {
        "decision tree": "binary",
        "mahalanobis": "one-class",
    }
    r = 60 / 90
    assert result["ratio"].to_numpy() == pytest.approx(1 / (r - (r - 0.001) / 20 * result["level"]))


def test_agrees_with_fitting_by_hand():
    test = simulate_unimodal(rng=1)
    result = sweep(test=(test, "label"), classifiers="nearest neighbour", levels=2)
    model = make_pipeline(MinMaxScaler(), KNeighborsClassifier(1))
    model.fit(TABLE[["x1", "x2"]], TABLE["label"])
    by_hand = ocq.gmean(test["label"], model.predict(test[["x1", "x2"]]))
    assert result.query("level == 0")["gmean"].tolist() == pytest.approx([by_hand] * 3)


def test_a_scorer_is_cross_validated_once_per_fold_on_targets_alone():
    seen = []

    def scorer(positives):
        seen.append(positives)
        return ocq.mahalanobis(positives)

    result = sweep(classifiers=ocq.OneClass(scorer, use_outliers=True))
    assert len(seen) == 3 * 10
    assert set(np.vstack(seen)[:, 0]) == set(TABLE.query("label == 'target'")["x1"])
    assert result.groupby("fold")["target_accuracy"].nunique().max() > 1


def test_each_level_is_prepared_from_its_own_training_rows():
    table = TABLE.assign(x1=TABLE["x1"].mask(TABLE.index % 5 == 0))
    (raw_spy, raw), (matrix_spy, matrices) = spy(), spy()
    sweep(table, classifiers=raw_spy, raw=True, levels=4)
    sweep(table, classifiers=matrix_spy, levels=4)
    assert len(raw) == len(matrices) == 12
    for frames, given in zip(raw, matrices, strict=True):
        assert frames["train"].index.intersection(frames["test"].index).empty
        is_outlier = table.loc[frames["train"].index, "label"] == "outlier"
        assert given["is_outlier"].tolist() == is_outlier.tolist()
        by_hand = make_pipeline(SimpleImputer(), StandardScaler()).fit(frames["train"])
        for part in ("train", "test"):
            assert given[part] == pytest.approx(by_hand.transform(frames[part]))


def test_columns_that_teach_nothing_are_silenced():
    train = np.tile([[0.1, np.nan], [np.nan, np.nan], [0.1, np.nan]], (1000, 1))
    assert not np.vstack(standardised_pair(train, np.array([[7.0, 7.0]]))).any()


@pytest.mark.parametrize("thin", ["training", "all"])
@pytest.mark.parametrize("outliers", [1, 4])
def test_one_outlier_or_none_has_a_defined_result(thin, outliers):
    tuned = ocq.OneClass([ocq.mahalanobis, ocq.neighbours], use_outliers=True)
    rivals = {"tuned": tuned, "plain": ocq.mahalanobis}
    rivals |= {name: name for name in [*PAPERS_BINARY, "weighted SVM"]}
    with warnings.catch_warnings(action="error"):
        result = sweep(TABLE[: 90 + outliers], classifiers=rivals, thin=thin)
    assert {0, 1} <= set(result["training_outliers"])
    assert result["gmean"].between(0, 1).all()
    none = result.query("training_outliers == 0").set_index("classifier")
    assert (none.query("kind == 'binary'")["gmean"] == 0).all()
    assert none.loc[["tuned"], "gmean"].tolist() == none.loc[["plain"], "gmean"].tolist()


def test_a_fold_without_test_outliers_borrows_the_others_accuracy():
    last = sweep(thin="all", folds=10, classifiers=ocq.mahalanobis).query("level == 19")
    tested, untested = last.query("test_outliers > 0"), last.query("test_outliers == 0")
    assert (len(tested), len(untested)) == (3, 7)
    assert (untested["outlier_accuracy"] == tested["outlier_accuracy"].mean()).all()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # older scikit-learn warns of the rank
def test_a_classifier_that_needs_more_outliers_scores_zero_with_a_warning():
    with pytest.warns(UserWarning, match="'QuadraticDiscriminantAnalysis' could not be trained"):
        result = sweep(TABLE[:120], classifiers=QuadraticDiscriminantAnalysis())
    assert result.query("training_outliers == 1")["gmean"].tolist() == [0, 0, 0]
    assert result.query("level == 0")["gmean"].min() > 0.5


def test_a_classifier_that_never_works_raises():
    with pytest.raises(ValueError, match="'C' parameter"):
        sweep(classifiers=LogisticRegression(C=-1))


def test_takes_pipelines_detectors_and_scorers_with_options():
    by_name = make_column_transformer(("passthrough", ["x1", "x2"]))
    rivals = [
        make_pipeline(by_name, KNeighborsClassifier()),
        LocalOutlierFactor(novelty=True),
        partial(ocq.pden, rounds=2),
    ]
    first = sweep(classifiers=rivals, raw=True, folds=2, levels=2).query("level == 0")
    assert first.groupby("classifier")["kind"].first().to_dict() == {
        "Pipeline": "binary",
        "LocalOutlierFactor": "one-class",
        "pden": "one-class",
    }
    assert first.groupby("classifier")["gmean"].mean().min() > 0.6


def test_any_table_and_any_units_give_the_same_result():
    run = partial(sweep, classifiers=[ocq.mahalanobis, "weighted SVM"], levels=3)
    features, labels, expected = TABLE[["x1", "x2"]], TABLE["label"], run()
    for result in [
        run(features.to_numpy(), labels.tolist()),
        run(features, labels[::-1]),
        run(features, labels.eq("target").astype(int), target=1),
        run(pl.DataFrame(TABLE.to_dict("list"))),
        run(features * [1000, 1] + [0, 1e9], labels),
        run(TABLE.assign(id=range(150), kind=labels), columns=["x1", "x2"]),
    ]:
        pd.testing.assert_frame_equal(result, expected)


def test_the_seed_decides_the_result_and_the_classifier_is_left_unseeded():
    forest = ExtraTreesClassifier(3)
    run = partial(sweep, classifiers=forest, levels=2)
    assert run().equals(run()) and not run().equals(run(rng=1))
    assert forest.random_state is None


def test_the_progress_bar_counts_folds(capsys):
    sweep(levels=2, progress=True)
    assert "0/3" in capsys.readouterr().err


@pytest.mark.parametrize(("name", "target"), [("hepatitis", "LIVE"), ("thyroid", "negative")])
def test_default_classifiers_take_text_and_gaps(real_table, name, target, monkeypatch):
    # Eighty networks are trained, and two passes meet the same cells as fifty do.
    brief = partial(ocq.autoassociator, epochs=2)
    monkeypatch.setattr("ocq.studies.imbalance.lineup.autoassociator", brief)
    table = real_table(name).head(600)
    with warnings.catch_warnings(action="error"):
        result = sweep(table, target=target, classifiers=ocq.DEFAULT_CLASSIFIERS, folds=2, levels=2)
    assert tuple(result["classifier"].unique()) == ocq.DEFAULT_CLASSIFIERS
    assert result["gmean"].between(0, 1).all()
    assert result.groupby("classifier")["gmean"].mean().max() > 0.7


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"target": "Target"}, ValueError, "target must be one of the labels"),
        ({"labels": "class"}, ValueError, "name one column of features"),
        ({"labels": TABLE["label"]}, ValueError, "still holds the labels"),
        ({"labels": ["target"] * 3}, ValueError, "150 values and labels has 3"),
        ({"labels": ["target"] * 149 + [None]}, ValueError, "labels has 1 missing"),
        ({"table": TABLE[:90]}, ValueError, "only the target"),
        ({"table": TABLE[80:]}, ValueError, "only 10 rows of the target"),
        ({"table": TABLE.assign(id=range(150))}, ValueError, "row counter"),
        ({"folds": 91}, ValueError, "each of the 91 folds"),
        ({"towards": 0.9}, ValueError, "smaller towards"),
        ({"thin": "test"}, ValueError, "thin must be one of"),
        ({"test": TABLE}, TypeError, "test must be a pair"),
        ({"test": (TABLE[:90], "label")}, ValueError, "test labels holds only"),
        ({"test": (TABLE[["x1", "label"]], "label")}, ValueError, "'x2' is missing from test"),
        ({"test": (TABLE, "label"), "thin": "all"}, ValueError, "applies to cross-validation"),
        ({"classifiers": []}, ValueError, "classifiers is empty"),
        ({"classifiers": ["svm"]}, ValueError, "must be one of 'autoassociator'"),
        ({"classifiers": ["SVM", "SVM"]}, ValueError, "repeats a name"),
        ({"classifiers": [LogisticRegression]}, TypeError, "no classifier"),
        ({"classifiers": [LinearRegression()]}, TypeError, "no classifier"),
    ],
)
def test_bad_input(options, error, message):
    with pytest.raises(error, match=message):
        sweep(**options)
