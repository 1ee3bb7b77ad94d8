import numpy as np
import pandas as pd
import pytest

import ocq


def shares(**keys):
    estimate = np.linspace(0.2, 0.7, len(next(iter(keys.values()))))
    limits = {"conf_low": estimate - 0.1, "conf_high": estimate + 0.1}
    return pd.DataFrame({**keys, "n": 100, "estimate": estimate, **limits})


def test_the_trend_is_lowess_and_a_missing_time_is_counted():
    table = shares(day=[*pd.date_range("2024-01-01", periods=12), pd.NaT])
    table["estimate"] += 0.05 * np.sin(np.arange(13))
    ax = ocq.plot_share(table)
    points, trend = (line.get_ydata() for line in ax.lines)
    assert np.allclose(points, 100 * table["estimate"][:12])
    assert np.allclose(trend, ocq.lowess(np.arange(12), points, frac=0.5, iterations=0).fitted)
    assert ax.get_title("right") == "Not shown: 1 with no day"


def test_a_small_group_gets_a_small_dot_and_little_say_in_the_trend():
    table = shares(week=range(12))
    table.loc[11, ["n", "estimate", "conf_high"]] = 1, 1.0, 1.0
    ax = ocq.plot_share(table, frac=0.8)
    areas = ax.collections[-1].get_sizes()
    assert np.allclose(areas / areas[0], table["n"] / 100)
    assert ax.get_title("left") == "Dot area: 1 to 100 rows"
    # The full weeks lie on a line that ends at 70%.
    assert ax.lines[-1].get_ydata()[-1] == pytest.approx(70, abs=0.5)


def test_users_names_are_not_read_as_formulas():
    names = [r"$\nonsense$", "_<b>$5 to $9"]
    ax = ocq.plot_share(shares(**{"$a^$": np.repeat(names, 2), "$b^$": names * 2}))
    ax.figure.canvas.draw()
    shown = [text.get_text() for text in (*ax.get_xticklabels(), *ax.get_legend().get_texts())]
    assert [text.replace(r"\$", "$").strip("\u200b") for text in shown] == names * 2


def test_too_many_keys_are_refused():
    with pytest.raises(ValueError, match="several rows"):
        ocq.plot_share(shares(a=[1, 1, 2], b=[1, 1, 2]))


def test_the_diagnosis_plot_draws_the_curve(mixture):
    diagnosis = ocq.diagnose(*mixture(0.5))
    ax = ocq.plot_diagnosis(diagnosis)
    for line, name in zip(ax.lines, ["estimate", "steady", "near"], strict=False):
        assert np.allclose(line.get_xydata(), 100 * diagnosis.curve[["q", name]])
    assert np.allclose(ax.patches[0].get_bbox().intervalx, [25, 70])


def test_the_method_pictures_show_the_methods_own_figures():
    rng = np.random.default_rng(0)
    positives, sample = rng.normal(size=300), rng.normal(-1, 2, size=300)
    (cut,) = ocq.plot_threshold(positives, sample, q=0.3).lines
    assert cut.get_xdata()[0] == np.quantile(positives, 0.3)
    edges = [segment[0, 0] for segment in ocq.plot_bins(positives).collections[0].get_segments()]
    assert np.allclose(edges, ocq.percentile_edges(positives))
    ax = ocq.plot_overflow(positives, sample)
    inside = ax.patches[1].get_data().values.sum() - sum(
        bar.get_height() for bar in ax.containers[0]
    )
    assert inside / 100 == pytest.approx(ocq.odin(positives, sample).estimate)


def test_the_figures_of_a_test_or_an_audit_are_not_taken_for_keys(frames):
    positives, sample = frames(0.3)
    reference, sample = ocq.fit(positives), sample.assign(site=["n", "s"] * 200, verdict="yes")
    tested = ocq.share_test(reference, sample, 0.5, by="site")
    audited = ocq.audit(ocq.audit_rows(reference, sample, 5, by="site"), "verdict")
    assert [ocq.plot_share(table).get_xlabel() for table in (tested, audited)] == ["site", "site"]
    with pytest.raises(TypeError, match="plot_differences"):
        ocq.plot_share(ocq.share_difference(reference, sample, by="site"))
