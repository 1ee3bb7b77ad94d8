import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from scipy.spatial.distance import pdist

import ocq


@pytest.fixture(scope="module")
def sweep():
    table = ocq.datasets.simulate_bimodal(targets=200, outliers=200)
    rivals = {r"_costs $\oops$": ocq.mahalanobis, "tree": "decision tree"}
    return ocq.imbalance_sweep(
        table, "label", target="target", classifiers=rivals, folds=4, progress=False
    )


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_draws_the_points_their_trend_and_the_crossover(sweep):
    _, given = plt.subplots()
    ax = ocq.plot_imbalance(sweep, ax=given)
    assert ax is given
    tree = sweep[sweep["classifier"] == "tree"]
    means = tree.groupby("ratio")["gmean"].mean()
    trend = ocq.lowess(np.log(means.index), means.to_numpy(), frac=0.4, iterations=0, delta=0)
    one_class, binary, marker = ax.lines
    assert binary.get_ydata() == pytest.approx(trend.fitted)
    assert (one_class.get_linestyle(), binary.get_linestyle()) == ("--", "-")
    assert np.array_equal(ax.collections[1].get_offsets(), tree[["ratio", "gmean"]])
    assert marker.get_xdata()[0] == ocq.crossover(sweep).estimate
    assert legend(ax)[-1] == "95% interval"


def test_the_default_classifiers_have_colours_that_can_be_told_apart(sweep):
    tree = sweep[sweep["classifier"] == "tree"]
    seven = pd.concat(tree.assign(classifier=name) for name in ocq.DEFAULT_CLASSIFIERS)
    colours = [to_rgb(line.get_color()) for line in ocq.plot_imbalance(seven).lines]
    assert len(colours) == 7 and pdist(colours).min() > 0.3


def test_names_are_shown_as_typed(sweep):
    ax = ocq.plot_imbalance(sweep)
    ax.figure.canvas.draw()
    assert legend(ax)[0].endswith(r"_costs \$\oops\$")


def test_marks_only_what_the_sweep_can_tell(sweep):
    assert legend(ocq.plot_imbalance(sweep[sweep["kind"] == "binary"])) == ["tree"]
    assert not ocq.plot_imbalance(sweep[sweep["fold"] == 0]).patches
    hopeless = sweep.assign(gmean=sweep["gmean"].where(sweep["kind"] == "binary", 0))
    assert "no crossover" in legend(ocq.plot_imbalance(hopeless))
