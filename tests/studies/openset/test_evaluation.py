from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest

import ocq
from ocq.studies.openset import evaluate, on_scores, summarise, with_negatives

run = partial(evaluate, positive="p", methods=["pat"], splits=2, samples=5, progress=False)


def watched(blobs, **options):
    """Return the trials, and the labelled rows behind each: positives, negatives and sample."""
    seen = []

    def learn(positives, negatives):
        def count(sample):
            seen.append([blobs.loc[rows["row"]] for rows in (positives, negatives, sample)])
            return 0.5

        return count

    features = pd.DataFrame({"row": blobs.index})
    return run(features, blobs["label"], methods=[with_negatives(learn)], **options), seen


def test_samples_follow_the_protocol(blobs):
    trials, seen = watched(blobs, sample_size=200, samples=100)
    for truth, (positives, negatives, sample) in zip(trials["truth"], seen, strict=True):
        assert len(sample) == 200
        assert sample.index.is_unique
        assert (sample["label"] == "p").mean() == truth
        assert not sample.index.isin([*positives.index, *negatives.index]).any()
    assert positives["label"].value_counts().to_dict() == {"p": 200}
    halves = {"near": 150, "east": 150, "west": 150, "north": 10}
    assert negatives["label"].value_counts().to_dict() == halves
    assert set(seen[0][0].index) != set(seen[-1][0].index)
    np.testing.assert_allclose(trials["truth"].quantile([0.25, 0.75]), [0.25, 0.75], atol=0.08)


def test_negative_mix_varies_between_samples(blobs):
    _, seen = watched(blobs, sample_size=100, shares=[0], samples=50, present=["east", "west"])
    east = [(sample["label"] == "east").mean() for *_, sample in seen]
    # u / (u + v) for uniform weights has sd 0.24; a fixed even mix would give 0.05.
    assert np.std(east) == pytest.approx(0.24, abs=0.05)


def test_grid_records_the_share_drawn(blobs):
    trials, seen = watched(blobs, sample_size=30, shares=[0, 0.11, 1], samples=1, splits=1)
    assert trials["truth"].tolist() == [0, 0.1, 1]
    assert [(sample["label"] == "p").sum() for *_, sample in seen] == [0, 3, 30]


def test_named_classes_are_the_only_ones_used(blobs):
    trials, seen = watched(blobs, known=["near"], present=["east", "west"], shares=[0.2])
    assert {label for _, rows, _ in seen for label in rows["label"]} == {"near"}
    assert {label for *_, rows in seen for label in rows["label"]} == {"p", "east", "west"}
    assert trials[["known", "unknown"]].drop_duplicates().to_numpy().tolist() == [[1, 2]]


def test_counted_classes_change_by_split_and_known_ones_come_first(blobs):
    _, seen = watched(blobs, known=1, present=1, splits=12, samples=1, shares=[0])
    assert all(set(known["label"]) == set(sample["label"]) for _, known, sample in seen)
    assert len({known["label"].iloc[0] for _, known, _ in seen}) > 2


@pytest.mark.parametrize("nested", [False, True], ids=["writers", "recordings"])
def test_a_group_falls_wholly_in_one_half(blobs, nested):
    writer = pd.Series(np.random.default_rng(0).choice(8, len(blobs), p=np.arange(1, 9) / 36))
    groups = blobs["label"] + writer.astype(str) if nested else writer
    _, seen = watched(blobs, groups=groups, splits=10, samples=1)
    halves = set()
    for positives, negatives, sample in seen:
        training = set(groups[[*positives.index, *negatives.index]])
        assert training.isdisjoint(groups[sample.index])
        assert len(positives) == (groups.isin(training) & (blobs["label"] == "p")).sum()
        assert 150 < len(positives) < 250
        assert {"near", "east", "west"} <= set(negatives["label"])
        halves.add(frozenset(training))
    assert len(halves) >= 8


def test_only_the_rows_named_are_labelled_and_only_the_rest_are_sampled(blobs):
    early = (blobs.index < 500) & (blobs["label"] != "east")
    trials, seen = watched(blobs, labelled=early)
    for positives, negatives, sample in seen:
        assert {*positives.index, *negatives.index} == set(blobs.index[early])
        assert not early[sample.index].any()
    assert trials[["known", "unknown"]].drop_duplicates().to_numpy().tolist() == [[3, 1]]


def test_fewer_positives_are_a_subset_and_meet_the_same_samples(blobs):
    trials, seen = watched(blobs, n_positives=[80, 20], samples=1)
    assert trials["n_positives"].tolist() == [len(rows) for rows, *_ in seen] == [20, 80] * 2
    assert set(seen[0][0].index) < set(seen[1][0].index)
    assert seen[0][2].index.equals(seen[1][2].index)
    assert set(seen[0][0].index) != set(seen[2][0].index)


def test_columns_that_describe_the_design_are_not_features(blobs):
    def columns_seen(table, **options):
        seen = set()
        run(table, "label", methods=[lambda rows, _: seen.update(rows) or 0.5], **options)
        return seen

    table = blobs.assign(site=blobs.index % 2 == 0)
    assert columns_seen(table, groups="site") == columns_seen(table, labelled="site") == {"x", "y"}
    for option in ("groups", "labelled"):
        with pytest.raises(ValueError, match=f"'site' of features only restates {option}"):
            columns_seen(table, **{option: ~table["site"]})
    table.attrs["origin"] = ["site"]
    assert columns_seen(table) == columns_seen(table, labelled=table["site"]) == {"x", "y"}


def test_samples_depend_only_on_the_seed(blobs):
    alone = run(blobs, "label")
    among = run(blobs, "label", methods=["odin", "cc", "pat"], known=["east"])
    columns = ["truth", "estimate", "conf_low", "conf_high"]
    np.testing.assert_array_equal(among.query("method == 'pat'")[columns], alone[columns])
    assert not run(blobs, "label", rng=1)["truth"].equals(alone["truth"])


@pytest.mark.parametrize("flaw", ["none", "gaps", "repeats"])
@pytest.mark.parametrize("name", ["adaptive", "pat", "odin", "pat_odin"])
def test_built_in_methods_equal_quantify_on_each_sample(blobs, name, flaw):
    table = {
        "none": blobs,
        "gaps": blobs.assign(x=blobs["x"].mask(blobs.index % 17 == 0)),
        "repeats": pd.concat([blobs[:400]] * 3),
    }[flaw]
    methods = [name, partial(ocq.quantify, method=name, conf_level=0.8)]
    trials = run(table, "label", methods=methods, conf_level=0.8, splits=1, samples=3)
    built_in, direct = np.split(trials[["estimate", "conf_low", "conf_high"]].to_numpy(), 2)
    np.testing.assert_allclose(built_in, direct, atol=1e-12)


def test_test_half_is_scored_once_for_all_methods_and_samples(blobs):
    def rows_scored(**options):
        sizes = []

        def scorer(_):
            return lambda rows: sizes.append(len(rows)) or -np.hypot(*np.asarray(rows).T)

        run(blobs, "label", scorer=scorer, splits=1, **options)
        return sum(sizes)

    many = rows_scored(methods=["pat", "odin", "bft"], samples=200)
    assert many - rows_scored(samples=1) < len(blobs) / 2


def test_each_method_meets_each_scorer_and_the_oracle_is_labelled(blobs):
    methods = {"pat": "pat", "best": "bft", "cc": "cc"}
    trials = run(blobs, "label", methods=methods, scorer=[ocq.mahalanobis, ocq.one_class_svm])
    assert trials["method"].unique().tolist() == [
        "pat + mahalanobis",
        "pat + one_class_svm",
        "best (oracle) + mahalanobis",
        "best (oracle) + one_class_svm",
        "cc",
    ]
    np.testing.assert_array_equal(
        trials.query("method == 'pat + one_class_svm'")["estimate"],
        run(blobs, "label", scorer=ocq.one_class_svm)["estimate"],
    )


def test_a_function_of_scores_cannot_disturb_the_other_methods(blobs):
    def careless(positives, sample):
        result = ocq.pat(positives, sample)
        sample[:] = 0
        return result.estimate, result.conf_low, result.conf_high

    trials = run(blobs, "label", methods=[on_scores(careless), "pat"], splits=1)
    np.testing.assert_allclose(*np.split(trials[["estimate", "conf_low"]].to_numpy(), 2))


def test_baselines_behave_as_theory_says(blobs):
    def bias(methods, **options):
        trials = run(blobs, "label", methods=methods, sample_size=100, splits=6, **options)
        return summarise(trials).set_index("method")["bias"]

    closed = bias(["cc", "acc", "hdy"], known=["near"], present=["near"], shares=[0.2])
    # The best boundary lies one sd from each centre, so it errs on about 16% of each class.
    assert closed["cc"] > 0.07
    assert abs(closed["acc"]) < 0.04
    assert abs(closed["hdy"]) < 0.08
    assert bias(["acc"], known=["east"], present=["near"], shares=[0])["acc"] > 0.8
    assert bias(["ocsvm_cc"], shares=[1])["ocsvm_cc"] == pytest.approx(-0.5, abs=0.05)


def test_baselines_take_text_columns_and_empty_cells(blobs):
    table = blobs.assign(
        x=blobs["x"].mask(blobs.index % 19 == 0), side=np.where(blobs["x"] > 4, "a", "b")
    )
    options = {"known": ["east"], "present": ["east"]}
    trials = run(table, "label", methods=["cc", "acc", "hdy", "bft"], **options)
    assert summarise(trials)["mae"].max() < 0.05


def test_any_kind_of_table_gives_the_same_trials(blobs):
    expected, features = run(blobs, "label"), blobs[["x", "y"]]
    for arguments in (
        (features.to_numpy(), blobs["label"].tolist()),
        (features, blobs["label"].sort_values()),
        (pl.DataFrame(blobs.to_dict("list")), "label"),
    ):
        pd.testing.assert_frame_equal(run(*arguments), expected)


def test_a_nan_costs_one_trial_and_the_trial_is_named(blobs):
    def odd_one_out(answer):
        answers = iter([0.5] * 7 + [answer] + [0.5] * 2)
        return {"pat": "pat", "mine": lambda *_: next(answers)}

    with pytest.warns(UserWarning, match=r"'mine' gave NaN for 1 sample.*sample 2 of split 1"):
        trials = run(blobs, "label", methods=odd_one_out(np.nan))
    assert summarise(trials)[["trials", "failed"]].to_numpy().tolist() == [[10, 0], [9, 1]]
    assert len(ocq.plot_diagonal(trials).collections[1].get_offsets()) == 9
    assert len(ocq.plot_error_by_share(trials).collections[1].get_offsets()) == 9
    with pytest.raises(ValueError, match=r"(?s)counting sample 2.*'mine', on split 1"):
        run(blobs, "label", methods=odd_one_out(37))


def test_progress_bar_counts_splits(blobs, capsys):
    run(blobs, "label", progress=True)
    assert "0/2" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"sample_size": 201}, ValueError, "201 positives.*only 200"),
        ({"sample_size": 12, "present": 1}, ValueError, "12 negatives.*only 11"),
        ({"positive": "q"}, ValueError, "positive must be one of the labels"),
        ({"methods": ["pta"]}, ValueError, "methods must be one of"),
        ({"methods": []}, ValueError, "methods is empty"),
        ({"methods": ["pat", "pat"]}, ValueError, "two named 'pat'"),
        ({"methods": [ocq.pat]}, TypeError, "ocq.on_scores"),
        ({"methods": [lambda *_: np.nan]}, ValueError, "share from 0 to 1"),
        ({"methods": [lambda *_: 37]}, ValueError, "share from 0 to 1"),
        ({"methods": [lambda *_: None]}, TypeError, "must return a share"),
        ({"methods": [lambda *_: (0.5, 0.6, 0.4)]}, ValueError, "low, then high"),
        ({"methods": ["acc"], "known": 0}, ValueError, "learns from negatives"),
        ({"scorer": "mahalanobis"}, TypeError, "scorer must be a function"),
        ({"known": 5}, ValueError, "labels holds 4"),
        ({"known": "east"}, TypeError, "list of labels"),
        ({"present": ["p"]}, ValueError, "not a negative class"),
        ({"present": []}, ValueError, "present is empty"),
        ({"shares": [10, 20]}, ValueError, "shares must lie"),
        ({"n_positives": [50, 201]}, ValueError, "201 labelled positives.*only 200"),
        ({"n_positives": 5}, ValueError, "n_positives must be at least 10"),
        ({"groups": "site"}, ValueError, "groups must be a value for each row"),
        ({"groups": [1] * 1321}, ValueError, "all the positives in one group"),
        ({"groups": [None] + [1, 2] * 660}, ValueError, "groups has 1 missing"),
        ({"groups": "x", "labelled": "y"}, ValueError, "Give one"),
        ({"labelled": np.arange(1321) % 2 + 1}, TypeError, "True or False"),
        ({"labelled": np.arange(1321) < 9}, ValueError, "positives to learn from"),
        ({"labelled": np.arange(1321) >= 0}, ValueError, "0 positives to sample"),
        ({"splits": 0}, ValueError, "splits must be at least 1"),
    ],
)
def test_refuses_bad_options(blobs, options, error, message):
    with pytest.raises(error, match=message):
        run(blobs, "label", **options)


def test_a_narrow_grid_allows_a_larger_sample(blobs):
    assert set(run(blobs, "label", sample_size=400, shares=[0.1, 0.5])["size"]) == {400}


def test_refuses_bad_labels(blobs):
    features, labels = blobs[["x", "y"]], blobs["label"]
    for arguments, message in (
        ((blobs, labels), "gives the answer away"),
        ((blobs, labels.to_numpy()), "'label', which gives the answer away"),
        ((blobs.assign(code=pd.factorize(labels)[0]), "label"), "'code', which gives"),
        ((blobs.assign(is_p=labels == "p"), "label"), "'is_p', which gives"),
        ((blobs.assign(kind=labels + (blobs["y"] > 0).astype(str)), "label"), "'kind', which"),
        ((np.c_[features, labels == "p"], labels), "column 2, which gives"),
        ((blobs, "class"), "name one column of features"),
        ((features, labels[1:]), "features has 1321 values and labels has 1320"),
        ((features, labels.mask(labels == "north")), "21 missing"),
        ((features, ["p"] * len(blobs)), "only the positive class"),
        ((features.mask(labels == "north"), labels), "21 wholly empty"),
        ((blobs[:30], "label"), "halving needs at least 20"),
    ):
        with pytest.raises(ValueError, match=message):
            run(*arguments)


@pytest.mark.parametrize("name", ocq.datasets.catalogue().dropna().index)
def test_the_papers_sample_sizes_fit(name, real_table):
    real_table(name)
    table = ocq.datasets.load(name)
    positive, size = table.attrs["positive"], table.attrs["sample_size"]
    trials = run(table, "label", positive=positive, sample_size=size, shares=[0, 1], splits=1)
    assert trials["truth"].tolist() == [0] * 5 + [1] * 5
