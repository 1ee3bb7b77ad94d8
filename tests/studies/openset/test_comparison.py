import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ocq.studies.openset import compare, summarise

# Table 1 of dos Reis et al. (2018), with the better scorer for each method.
PAPER = pd.DataFrame(
    {
        "pat": [4.56, 2.22, 10.33, 3.69, 2.28, 1.82, 2.46, 7.6, 1.06],
        "odin": [3.84, 2.97, 7.36, 2.98, 2.42, 3.46, 2.37, 3.38, 1.61],
        "bft": [6.27, 5.02, 9.96, 7.99, 4.13, 2.07, 1.77, 10.24, 4.15],
        "dataset": list("IABCHLPRW"),
    }
).melt("dataset", var_name="method", value_name="mae")
R_P_VALUES = [0.342823879518174, 0.0153571762109166, 0.0229088868271067]


def equal_methods(rng, splits=8, samples=30):
    """Two methods that are as good as each other, though each has lucky splits."""
    split = np.repeat(np.arange(splits), samples)
    truth = rng.uniform(0, 0.5, len(split))
    tables = [
        pd.DataFrame({"method": name, "split": split, "truth": truth, "estimate": truth + error})
        for name in "ab"
        for error in [rng.normal(0.2, 0.03, splits)[split] + rng.normal(0, 0.01, len(split))]
    ]
    return pd.concat(tables)


def test_gives_the_p_values_of_r_with_holms_correction():
    table = compare(PAPER, over="dataset")
    assert table["method_a"].tolist() == ["pat", "pat", "odin"]
    assert table["method_b"].tolist() == ["odin", "bft", "bft"]
    np.testing.assert_allclose(table["p_value"], R_P_VALUES)
    # The smallest is tripled, and the next, doubled, may not fall below it.
    np.testing.assert_allclose(table["p_holm"], [R_P_VALUES[0], *[3 * R_P_VALUES[1]] * 2])
    assert table["better"].tolist() == ["neither", "pat", "odin"]
    assert set(compare(PAPER, over="dataset", conf_level=0.97)["better"]) == {"neither"}


def test_against_one_method_corrects_for_fewer_pairs():
    table = compare(PAPER, over="dataset", against="bft")
    np.testing.assert_allclose(table["p_holm"], 2 * R_P_VALUES[1])


def test_each_split_counts_once():
    trials = equal_methods(np.random.default_rng(0))
    errors = (trials["estimate"] - trials["truth"]).abs().to_numpy().reshape(2, 8, 30)
    expected, found = stats.ttest_rel(*errors.mean(axis=2)), compare(trials).iloc[0]
    assert (found["df"], found["p_value"]) == (7, pytest.approx(expected.pvalue))
    assert (found["conf_low"], found["conf_high"]) == pytest.approx(expected.confidence_interval())


def test_a_summary_by_split_gives_the_same_table():
    trials = equal_methods(np.random.default_rng(0))
    pd.testing.assert_frame_equal(compare(summarise(trials, by="split")), compare(trials))


def test_a_tie_spoils_no_other_pair():
    pat = PAPER.query("method == 'pat'")
    twin = pat.assign(method="twin", mae=pat["mae"] * 0.1 * 10)
    table = compare(
        pd.concat([PAPER, twin, pat.assign(method="worse", mae=pat["mae"] + 1)]), over="dataset"
    )
    table = table.set_index(["method_a", "method_b"])
    np.testing.assert_allclose(table["p_value"]["pat"], [*R_P_VALUES[:2], 1, 0])
    assert table.loc["pat"].loc[["twin", "worse"], "better"].tolist() == ["neither", "pat"]
    assert table.notna().all(axis=None)


def numbered(seed):
    trials = equal_methods(np.random.default_rng(seed))
    return trials.assign(sample=trials.index % 30, unknown=0)


def test_stacked_data_sets_are_not_paired_by_split_unasked():
    first, second = numbered(0), numbered(1)
    named = pd.concat([first.assign(dataset="x"), second.assign(dataset="y", unknown=3)])
    for table, message in (
        (named, "over='dataset'"),
        (summarise(named, by=["dataset", "split"]), "over='dataset'"),
        (pd.concat([first, second]), "the column that names them"),
    ):
        with pytest.raises(ValueError, match=message):
            compare(table)
    sweep = named.drop(columns="dataset")
    pd.testing.assert_frame_equal(compare(sweep), compare(named, over="split"))


def test_a_sample_that_one_method_failed_on_is_left_out_for_both():
    trials = numbered(0)
    lost = (trials["split"] == 2) & (trials["sample"] == 7)
    failed = trials.assign(estimate=trials["estimate"].mask(lost & (trials["method"] == "b")))
    with pytest.warns(UserWarning, match="of 'b' have no estimate"):
        pd.testing.assert_frame_equal(compare(failed), compare(trials[~lost]))


def test_refuses_what_cannot_be_paired():
    trials, other = (equal_methods(np.random.default_rng(seed)) for seed in (0, 1))
    first = trials.query("method == 'a'")
    for table, message in (
        (first, "one method"),
        (trials.query("split == 0"), "one value of 'split'"),
        (trials[1:], "same samples in split 0"),
        (trials.query("method == 'a' or split != 3"), "same samples in split 3"),
        (pd.concat([first, other.query("method == 'b'")]), "same samples"),
    ):
        with pytest.raises(ValueError, match=message):
            compare(table)
