import json
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ocq.stats import lowess

R_CASES = json.loads(Path(__file__).with_name("r_results.json").read_text())["lowess"]


def noisy_wave(count, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 6, count)
    return x, np.sin(x) + 0.3 * rng.standard_t(3, count)


@pytest.mark.parametrize("case", R_CASES, ids=lambda case: case["name"])
def test_gives_the_values_of_r(case):
    settings = {name: case[name] for name in ("frac", "iterations", "delta")}
    trend = lowess(case["x"], case["y"], **settings)
    np.testing.assert_allclose(trend.fitted, case["fitted_at_sorted_x"], rtol=0, atol=1e-8)


def test_defaults_are_those_of_r_and_order_does_not_matter():
    cars = pd.DataFrame({"speed": R_CASES[0]["x"], "distance": R_CASES[0]["y"]})
    trend = lowess("speed", "distance", data=cars.sample(frac=1, random_state=0))
    assert trend.delta == pytest.approx(0.21)
    np.testing.assert_array_equal(trend.x, cars["speed"])
    np.testing.assert_allclose(trend.fitted, R_CASES[0]["fitted_at_sorted_x"], rtol=0, atol=1e-8)


@pytest.mark.parametrize(
    ("count", "frac", "delta"), [(800, 2 / 3, 0), (3000, 0.05, 0), (100_000, 0.9, 0.5)]
)
def test_agrees_with_statsmodels_where_no_x_ties(count, frac, delta):
    from statsmodels.nonparametric.smoothers_lowess import lowess as peer

    x, y = noisy_wave(count)
    expected = peer(y, x, frac=frac, it=3, delta=delta)[:, 1]
    # statsmodels lacks R's rounding of weights near 0 and 1, which is worth about 1e-6.
    np.testing.assert_allclose(lowess(x, y, frac=frac, delta=delta).fitted, expected, atol=1e-5)


def test_follows_a_change_of_origin_and_units():
    x, y = noisy_wave(300)
    moved = lowess(1.7e9 + 86_400 * x, 1e6 + 5 * y, frac=0.3)
    np.testing.assert_allclose((moved.fitted - 1e6) / 5, lowess(x, y, frac=0.3).fitted, atol=1e-8)


def test_memory_is_a_small_multiple_of_the_input():
    x, y = noisy_wave(1_000_000)
    tracemalloc.start()
    lowess(x, y, iterations=1, delta=0.1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 25 * x.nbytes


def test_a_three_point_window_runs_through_every_point():
    x = [0.6095843110121303, -0.3639995593022946, -0.06225559470870442]
    np.testing.assert_allclose(lowess(x, [0, 0, 1], frac=1).fitted, [0, 1, 0], atol=1e-8)
    # The farthest of the three has no weight, so there are no outliers for a refit to find.
    rng = np.random.default_rng(0)
    for count in rng.integers(3, 12, 100):
        x, y = np.cumsum(0.1 + rng.random(count)), rng.random(count)
        first_fit = lowess(x, y, frac=3 / count, iterations=0).fitted
        np.testing.assert_array_equal(lowess(x, y, frac=3 / count).fitted, first_fit)


def test_weights_give_weighted_least_squares_in_each_window():
    x, y = noisy_wave(30)
    weights = np.random.default_rng(1).integers(1, 50, 30)
    expected = []
    for at in np.sort(x):
        kernel = (1 - np.minimum(abs(x - at) / np.sort(abs(x - at))[14], 1) ** 3) ** 3
        expected.append(np.polyfit(x - at, y, 1, w=np.sqrt(kernel * weights))[1])
    options = {"frac": 0.5, "delta": 0, "weights": weights}
    np.testing.assert_allclose(lowess(x, y, iterations=0, **options).fitted, expected, atol=1e-5)
    # Refitting keeps the weights, so points that hardly count cannot pull the curve.
    light = np.arange(30) % 3 == 0
    trend = lowess(x, x + light + 0.5 * y, weights=np.where(light, 1e-9, 1), frac=1, iterations=1)
    assert np.mean(trend.fitted - lowess(x, x + 0.5 * y, frac=1).fitted) == pytest.approx(
        0, abs=0.1
    )


def test_constant_x_gives_the_mean():
    np.testing.assert_allclose(lowess([2, 2, 2], [1, 2, 6], iterations=0).fitted, 3)


def test_predicts_between_the_points_and_not_beyond():
    trend = lowess(np.arange(10), 3 * np.arange(10) + 1)
    assert trend.predict(2.5) == pytest.approx(8.5)
    np.testing.assert_allclose(trend.predict([8.25, 0]), [25.75, 1])
    with pytest.raises(ValueError, match="only from 0 to 9"):
        trend.predict([3, 9.5])


def test_band_covers_a_straight_truth_about_as_often_as_it_claims():
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(40):
        x = rng.random(80)
        y = 2 * x + rng.normal(size=80)
        trend = lowess(x, y, iterations=0, delta=0.1, conf_level=0.8, resamples=100)
        covered.append((trend.conf_low <= 2 * trend.x) & (2 * trend.x <= trend.conf_high))
    assert 0.7 < np.mean(covered) < 0.88


def test_band_widens_when_points_move_together_in_groups():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(10), 50)
    x, y = rng.random(500), rng.normal(size=10)[groups]
    by_point = lowess(x, y, iterations=0, conf_level=0.95)
    by_group = lowess(x, y, iterations=0, conf_level=0.95, groups=groups)
    widths = [np.median(trend.conf_high - trend.conf_low) for trend in (by_point, by_group)]
    assert widths[1] > 3 * widths[0]
    assert widths[1] == pytest.approx(2 * 1.96 * y.std() / np.sqrt(10), rel=0.25)


def test_table_has_the_band_only_on_request():
    x, y = noisy_wave(30)
    assert list(lowess(x, y).to_frame()) == ["x", "y", "fitted"]
    first, again = (lowess(x, y, conf_level=0.9, resamples=20).to_frame() for _ in range(2))
    assert list(first) == ["x", "y", "fitted", "conf_low", "conf_high"]
    pd.testing.assert_frame_equal(first, again)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        ([1, 2], {}, "x has 2 values and y has 3"),
        ([1, np.nan, 3], {}, "x has 1 missing"),
        ([1, 2, 3], {"frac": 0}, "frac must lie"),
        ([1, 2, 3], {"weights": [1, 0, 1]}, "weights must be above 0"),
        ([1, 2, 3], {"delta": -1}, "delta must lie"),
        ([1, 2, 3], {"iterations": -1}, "iterations must be at least 0"),
        ([1, 2, 3], {"conf_level": 0.9, "groups": [1, 1, 1]}, "one group"),
        ([1, 2, 3], {"conf_level": 0.9, "groups": ["a", None, "b"]}, "groups has missing"),
    ],
)
def test_refuses_bad_input(x, options, message):
    with pytest.raises(ValueError, match=message):
        lowess(x, [1, 4, 9], **options)
