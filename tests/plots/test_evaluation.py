import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from ocq.plots import evaluation as plots
from ocq.studies.openset import compare, summarise

AWKWARD = "_costs $5^ or $6"


@pytest.fixture(scope="module")
def trials():
    """Errors of 10% and 30% of the truth, plus 1 and 2 points for each later split."""
    steps = [["fine", AWKWARD], range(3), range(6)]
    table = pd.MultiIndex.from_product(steps, names=["method", "split", "known"]).to_frame(False)
    truth = table["known"] / 10
    error = truth * np.where(table["method"] == "fine", 0.1, 0.3)
    error += table["split"] / 100 * np.where(table["method"] == "fine", 1, 2)
    return table.assign(truth=truth, estimate=truth + error, quantile=truth, unknown=0)


def curve(ax, label="fine"):
    return next(line for line in ax.lines if line.get_label() == label).get_xydata()


@pytest.mark.parametrize("name", [name for name in vars(plots) if name.startswith("plot_")])
def test_draws_on_the_given_axes_and_leaves_settings_and_names_alone(name, trials):
    before, (figure, ax) = dict(plt.rcParams), plt.subplots()
    table = compare(trials) if name == "plot_differences" else trials
    assert getattr(plots, name)(table, ax=ax) is ax
    figure.canvas.draw()
    texts = ax.get_yticklabels() if name == "plot_differences" else ax.get_legend().get_texts()
    assert r"_costs \$5^ or \$6" in texts[-1].get_text()
    assert dict(plt.rcParams) == before
    assert plt.get_fignums() == [figure.number]


def test_a_method_keeps_its_colour_whatever_its_company():
    def colours(*names):
        table = pd.DataFrame({"method": names, "truth": 0.5, "estimate": 0.4})
        dots = plots.plot_diagonal(table).collections
        return {each.get_label(): tuple(each.get_facecolor()[0]) for each in dots}

    built_in = [
        "adaptive",
        "pat",
        "odin",
        "pat_odin",
        "ocsvm_cc",
        "cc",
        "acc",
        "hdy",
        "bft (oracle)",
    ]
    together = colours(*built_in)
    assert len(set(together.values())) == len(built_in)
    assert colours("odin", "cc", "pat").items() <= together.items()
    assert colours("mine", "pat")["mine"] == colours("odin", "mine")["mine"]
    assert len(set(colours(*"abcdefgh", "pat", "odin").values())) == 10


def test_diagonal_shows_each_trial_in_percent(trials):
    points = np.vstack([dots.get_offsets() for dots in plots.plot_diagonal(trials).collections])
    np.testing.assert_allclose(points, 100 * trials[["truth", "estimate"]])


def test_trend_follows_the_mean_error(trials):
    for table in (trials, summarise(trials, by="truth")):
        share, error = curve(plots.plot_error_by_share(table)).T
        np.testing.assert_allclose(error, 0.1 * share + 1)


def test_curves_show_the_mean_and_two_standard_errors(trials):
    for table in (trials, summarise(trials, by=["known", "unknown"])):
        ax = plots.plot_error_by_classes(table)
        np.testing.assert_allclose(curve(ax), [[k, k + 1] for k in range(6)])
        top = ax.collections[0].get_paths()[0].vertices[:, 1].max()
        assert top == pytest.approx(6 + 2 / np.sqrt(3))
        assert "known in training" in ax.get_xlabel()
    np.testing.assert_allclose(curve(plots.plot_error_by_threshold(trials))[-1], [0.5, 6])


def test_differences_show_their_intervals(trials):
    comparison = compare(trials)
    segment = plots.plot_differences(comparison).collections[0].get_segments()[0]
    np.testing.assert_allclose(
        segment[:, 0], 100 * comparison.loc[0, ["conf_low", "conf_high"]].astype(float)
    )


def test_only_pairs_that_differ_are_filled(trials):
    comparison = pd.concat([compare(trials)] * 3).assign(better=["fine", "neither", "fine"])
    fills = plots.plot_differences(comparison).collections[-1].get_facecolors()
    assert (fills == 1).all(axis=1).tolist() == [False, True, False]


def test_refuses_the_wrong_table(trials):
    with pytest.raises(ValueError, match="from compare"):
        plots.plot_differences(trials)
    with pytest.raises(ValueError, match="from threshold_sweep"):
        plots.plot_error_by_threshold(trials.drop(columns="quantile"))
    with pytest.raises(ValueError, match="several rows"):
        plots.plot_error_by_classes(summarise(trials, by=["known", "split"]))
    assert not plt.get_fignums()
