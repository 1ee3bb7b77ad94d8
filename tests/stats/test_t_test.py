import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from ocq.stats import paired_t_test

R_CASES = json.loads(Path(__file__).with_name("r_results.json").read_text())["paired_t_test"]
SLEEP = {"first": R_CASES[0]["x"], "second": R_CASES[0]["y"]}


@pytest.mark.parametrize("case", R_CASES, ids=lambda case: case["name"])
def test_gives_the_values_of_r(case):
    test = paired_t_test(
        case["x"], case["y"], alternative=case["alternative"], conf_level=case["conf_level"]
    )
    for field in ("estimate", "statistic", "df", "p_value", "conf_low", "conf_high"):
        expected = -np.inf if case[field] is None else case[field]
        assert test.to_frame()[field].item() == pytest.approx(expected, abs=1e-10)
    assert test.effect_size == pytest.approx(case["statistic"] / np.sqrt(len(case["x"])))


def test_greater_mirrors_less():
    test = paired_t_test("second", "first", data=SLEEP, alternative="greater", conf_level=0.9)
    assert test.p_value == pytest.approx(R_CASES[1]["p_value"])
    assert "data:  second and first" in repr(test)
    assert "greater than 0\n90 percent confidence interval:\n 1.042059 Inf\n" in repr(test)


def test_series_are_paired_by_index():
    table = pd.DataFrame(SLEEP, index=list("abcdefghij"))
    test = paired_t_test(table["first"], table["second"].sort_values())
    assert test.statistic == pytest.approx(R_CASES[0]["statistic"])


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame])
def test_takes_column_names(table):
    test = paired_t_test("first", "second", data=table(SLEEP))
    assert test.statistic == pytest.approx(R_CASES[0]["statistic"])
    with pytest.raises(ValueError, match="'third', which data lacks"):
        paired_t_test("first", "third", data=table(SLEEP))


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_do_not_matter(unit):
    test = paired_t_test(*(unit * np.array(values) for values in SLEEP.values()))
    assert test.statistic == pytest.approx(R_CASES[0]["statistic"])


@pytest.mark.parametrize(
    ("base", "dtype"), [(18 * 10**17, "int64"), (10**19, "uint64"), (1e14, float), (1e5, "float32")]
)
def test_small_differences_of_large_values_are_kept(base, dtype):
    x = np.array([base] * 4, dtype)
    test = paired_t_test(x, x + np.array([1, 4, 7, 11], dtype))
    assert (test.estimate, test.statistic) == pytest.approx((-5.75, -5.75 / np.sqrt(18.25 / 4)))


@pytest.mark.parametrize(
    ("unit", "interval", "estimate"),
    [
        (-45567853, "31902703 112091713", "71997208"),
        (1e-4, "-2.459886e-04 -7.001142e-05", "-0.000158"),
        (1e12, "-2.459886e+12 -7.001142e+11", "-1.58e+12"),
    ],
)
def test_prints_large_and_small_numbers_as_r_does(unit, interval, estimate):
    lines = repr(paired_t_test(*(unit * np.array(x) for x in SLEEP.values()))).splitlines()
    assert (lines[6].strip(), lines[9].strip()) == (interval, estimate)


@pytest.mark.parametrize(
    ("x", "y", "error", "message"),
    [
        ([1, 2, 3], [1, 2], ValueError, "x has 3 values and y has 2"),
        ([1, 2, 3], [1, None, 5], ValueError, "y has 1 missing or infinite value.*at 1"),
        ([1, np.inf], [1, 2], ValueError, "x has 1 missing or infinite"),
        (pd.Series([1, None], dtype="Int64"), [1, 2], ValueError, "x has 1 missing"),
        (np.ma.array([1.0, 5.0], mask=[0, 1]), [1, 2], ValueError, "x has 1 missing"),
        ([1.1, 2.1, 1000.1], [1, 2, 1000], ValueError, "0.1 in every pair"),
        (np.float32([1.3, 27.1, 3.9]) + 0.5, np.float32([1.3, 27.1, 3.9]), ValueError, "every"),
        (pd.Series([1.1, 2.1, 9.1], dtype="Float32"), [1, 2, 9], ValueError, "0.1 in every pair"),
        ([0, 0], [0, 0], ValueError, "0 in every pair"),
        ([1], [2], ValueError, "at least two"),
        ([], [], ValueError, "x is empty"),
        ([[1, 2], [3, 4]], [1, 2], ValueError, "one column"),
        (pd.Series([1, 2], ["a", "b"]), pd.Series([1, 3], ["a", "c"]), ValueError, "lacks 'b'"),
        (pd.Series([1, 2, 4], [0, 0, 1]), pd.Series([1, 3, 9], [0, 1, 0]), ValueError, "repeat"),
        (["1", "2"], [1, 3], TypeError, "x must hold numbers"),
        ("first", "second", TypeError, "data="),
    ],
)
def test_refuses_bad_input(x, y, error, message):
    with pytest.raises(error, match=message):
        paired_t_test(x, y)
