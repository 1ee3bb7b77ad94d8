import numpy as np
import pandas as pd
import pytest

import ocq


@pytest.fixture(scope="module")
def trap():
    survey = ocq.datasets.simulate_trap(2000, nights=20, rng=2)
    survey["day"] = survey["night"].dt.day
    return ocq.fit(ocq.datasets.simulate_trap(300, share=1).iloc[:, :4]), survey


def test_the_regression_is_drawn_over_each_nights_estimate(trap):
    reference, survey = trap
    model = ocq.share_glm(reference, survey, "site + bs(day, df=4)", cluster="night")
    ax = ocq.plot_glm(model)
    days, curve = ax.lines[0].get_data()
    assert np.allclose(curve, 100 * model.predict({"site": "marsh", "day": days})["estimate"])
    truth = (
        survey.query("site == 'marsh'")
        .groupby("day")["species"]
        .agg(lambda s: s.eq("target").mean())
    )
    dots = ax.collections[1].get_offsets()
    assert np.array_equal(dots[:, 0], truth.index) and np.allclose(dots[:, 1], 100 * truth, atol=10)
    assert ax.get_legend().get_title().get_text() == "site (band: 95% interval)"
    assert ocq.plot_glm(model, x="site").get_title("left").startswith("Fitted at day = 1")
    with pytest.raises(ValueError, match="x must be one of 'site', 'day'"):
        ocq.plot_glm(model, x="wind")


def test_the_chart_marks_its_alarms(trap):
    chart = ocq.share_chart(*trap, by="day", baseline=5)
    rising = chart.query("direction == 'up'")
    assert len(rising)
    [marks] = [one for one in ocq.plot_chart(chart).collections if one.get_label() == "alarm: up"]
    assert np.allclose(marks.get_offsets(), np.c_[rising["day"], 100 * rising["estimate"]])


def nightly(keys):
    estimate = np.linspace(0.2, 0.7, len(keys))
    limits = {"conf_low": estimate - 0.1, "conf_high": estimate + 0.1}
    return pd.DataFrame({"night": keys, "n": 100, "estimate": estimate, **limits})


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M+00:00"])
def test_iso_dates_as_text_are_drawn_as_dates(form):
    days = pd.date_range("2024-06-01", periods=60)
    as_text, as_dates = (ocq.plot_share(nightly(keys)) for keys in (days.strftime(form), days))
    assert len(as_text.lines) == 2
    for one, other in zip(as_text.lines, as_dates.lines, strict=True):
        assert np.allclose(one.get_xydata(), other.get_xydata())


def test_other_dates_as_text_get_legible_labels_and_the_remedy():
    ax = ocq.plot_share(nightly(pd.date_range("2024-06-01", periods=60).strftime("%d/%m/%Y")))
    assert "pd.to_datetime" in ax.get_xlabel()
    assert [label.get_rotation() for label in ax.get_xticklabels()] == [90] * 30


def test_several_sites_get_bars_side_by_side_and_their_level(trap):
    ax = ocq.plot_share(ocq.quantify(*trap, by=["site", "day"], conf_level=0.9))
    marsh, village = (bars.lines[0].get_xdata().astype(float) for bars in ax.containers)
    assert np.allclose(village - marsh, 0.25)
    assert ax.get_legend().get_title().get_text() == "site (bars: 90% interval)"
