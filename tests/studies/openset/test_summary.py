import numpy as np
import pandas as pd
import pytest

from ocq.studies.openset import summarise

TRIALS = pd.DataFrame(
    {
        "method": ["z", "z", "z", "z", "a"],
        "split": [0, 0, 1, 1, 0],
        "truth": [0.0, 0.5, 0.2, 0.8, 0.5],
        "estimate": [0.1, 0.4, 0.5, 0.9, 0.5],
        "conf_low": [0.0, 0.3, 0.3, 0.7, np.nan],
        "conf_high": [0.2, 0.6, 0.6, 0.9, np.nan],
    },
    index=[0, 1, 0, 1, 0],
)


def test_figures_worked_out_on_paper():
    summary = summarise(TRIALS)
    assert summary["method"].tolist() == ["z", "a"]
    expected = {
        "mae": 0.15,
        "sd": 0.1,
        "se": 0.05,
        "bias": 0.1,
        "relative_error": (0.2 + 1.5 + 0.125) / 3,
        "coverage": 0.75,
        "width": 0.25,
        "trials": 4,
    }
    assert summary.drop(columns="method").iloc[0].to_dict() == pytest.approx(expected)


def test_no_interval_is_not_counted_as_a_miss():
    assert summarise(TRIALS).loc[1, ["coverage", "width"]].isna().all()


def test_a_trial_with_no_estimate_is_counted_apart():
    summary = summarise(pd.concat([TRIALS, TRIALS[:1].assign(estimate=np.nan)]))
    assert summary.pop("failed").tolist() == [1, 0]
    pd.testing.assert_frame_equal(summary, summarise(TRIALS))


def test_groups_by_further_columns():
    summary = summarise(TRIALS, by="split").set_index(["split", "method"])
    assert summary["mae"].to_dict() == pytest.approx({(0, "z"): 0.1, (1, "z"): 0.2, (0, "a"): 0})


@pytest.mark.parametrize(
    ("trials", "message"),
    [
        (TRIALS.assign(truth=[0.1, np.nan, 0.5, 0.9, 0.5]), "missing values in 'truth'"),
        (TRIALS.drop(columns="truth"), "no column 'truth'"),
        (TRIALS[:0], "no rows"),
    ],
)
def test_refuses_incomplete_trials(trials, message):
    with pytest.raises(ValueError, match=message):
        summarise(trials)
