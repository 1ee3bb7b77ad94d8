"""Rows and columns that resemble something else: the true ones are refused, and only those."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

import ocq


@pytest.fixture
def tables(frames):
    return [(table + 10).round(3) for table in frames(0.4)]


def read(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


def share(positives, sample, **options):
    return ocq.quantify(positives, sample, method="pat", **options).estimate


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("after", ["", ",,,\n"])
def test_a_row_of_totals(side, after, tables):
    totals = ",".join(tables[side].sum().round(1).astype(str))
    tables[side] = read(f"{tables[side].to_csv(index=False)}{totals}\n{after}")
    with pytest.raises(ValueError, match=r"last row.*totals.*skipfooter"):
        share(*tables)


def test_an_extreme_last_row_is_data(tables):
    positives, sample = tables
    sample.iloc[-1] = 1.1 * sample.sum()
    assert ocq.quantify(positives, sample).n == 400
    assert ocq.quantify(positives["a"], pd.Series([3, -2, 4, -1, 2, -3, 1, -2, 3, 5])).n == 10


@pytest.mark.parametrize("side", [0, 1])
def test_a_row_read_as_the_header(side, tables):
    given = [table.to_numpy() for table in tables]
    given[side] = read(tables[side].to_csv(index=False, header=False))
    with pytest.raises(ValueError, match=r"row of data.*header=None"):
        share(*given)


@pytest.mark.parametrize(
    "names", [["400.5", "410.5", "405.5", "420.5"], ["9.5", "10", "10.5", "11"]]
)
def test_numbers_may_name_columns(names, tables):
    assert share(*(table.set_axis(names, axis=1) for table in tables)) == share(*tables)


@pytest.fixture
def words():
    return pd.DataFrame({"kind": ["a|b", "c"] * 30, "size": ["s", "m", "l"] * 20})


def test_a_header_read_as_a_row(words):
    with pytest.raises(ValueError, match="header=0"):
        share(words, read(words.to_csv(index=False), header=None))


def test_layouts_that_are_meant(words, tables):
    assert ocq.fit(pd.concat({"may": words, "june": words})).columns == ("kind", "size")
    assert len(ocq.fit(words["kind"].tolist()).scores) == 60
    assert ocq.fit(tables[0]["a"].rename("mass; kg")).columns == ("mass; kg",)


@pytest.mark.parametrize("options", [{"sep": ";"}, {"sep": ";", "decimal": ","}])
def test_a_misread_file_is_blamed_for_any_missing_column(options, tables):
    joined = read(tables[1].assign(site="fen").to_csv(index=False, **options))
    with pytest.raises(ValueError, match="sep=';'"):
        ocq.quantify(tables[0], joined, by="site")
    for named in ({"groups": "site"}, {"columns": ["a"]}):
        with pytest.raises(ValueError, match="sep=';'"):
            ocq.fit(joined, **named)


@pytest.mark.parametrize(
    ("known", "found"),
    [
        (["caf\u00e9", "th\u00e9"], ["cafe\u0301", "the\u0301"]),
        (["01", "02", "A", "B", "C"], [1, 2]),
        (["A", "B"], ["\uff21", "\uff22"]),
    ],
)
def test_one_category_in_two_spellings(known, found, tables):
    positives, sample = tables[0].assign(code=np.resize(known, 400)), tables[1]
    expected = share(positives, sample.assign(code=known[:2] * 200))
    assert share(positives, sample.assign(code=found * 200)) == expected > 0.3


def test_a_typographic_minus(tables):
    positives, sample = (table - 10 for table in tables)
    typeset = sample.astype(str).replace("-", "\u2212", regex=True)
    assert share(positives, typeset) == share(positives, sample)


@pytest.mark.parametrize(
    ("known", "found", "cure"),
    [
        (["x", "y"], ["x", "?"], r"na_values=\['\?'\]"),
        ([True, False], ["Yes", "No"], r"true_values=\['Yes'\], false_values=\['No'\]"),
        ([1.0, 2.0], ["1,216.5", "1,300.0"], r"thousands=','\)\.$"),
        (["USD 1.50", "USD 2.25"], [1, 2], "converters="),
        (["R$1.50", "R$2.25"], [1, 2], "converters="),
    ],
)
def test_odd_text_names_its_cure(known, found, cure, tables):
    with pytest.raises(ValueError, match=f"'e'.*{cure}"):
        share(tables[0].assign(e=known * 200), tables[1].assign(e=found * 200))


@pytest.mark.parametrize("names", [["2WD", "4WD", "FWD"], ["3G", "4G", "5G"], ["1", "2", "3+"]])
def test_a_few_codes_are_categories(names, tables):
    assert len(ocq.fit(tables[0].assign(e=np.resize(names, 400))).schema.categories[-1]) == 3


def test_declared_and_named_categories_are_trusted(tables):
    table = tables[0].assign(dilution=pd.Categorical(["1:10", "1:20"] * 200))
    with pytest.raises(ValueError, match="'dilution' looks like a timestamp"):
        ocq.fit(table)
    assert ocq.fit(table, columns=["a", "dilution"]).schema.categories[1] == ("1:10", "1:20")


SKEWED = np.sort(np.random.default_rng(0).lognormal(size=400))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("price", (1e7 * SKEWED).round()),
        ("reaction_time", SKEWED),
        ("lifetime", np.random.default_rng(0).permutation(1e9 * SKEWED)),
    ],
)
def test_sorted_or_large_measurements(name, values, tables):
    assert name in ocq.fit(tables[0].assign(**{name: values})).columns


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("line", np.arange(400) % 200, "row counter"),
        ("seen", 1.7e9 + 1e4 * SKEWED, "timestamp"),
        ("date", 45362 + np.arange(400) % 7, "timestamp"),
        ("day", np.arange(400) // 50, "timestamp"),
        ("when", ["Mon, 11 Mar 2024", "Tue, 12 Mar 2024"] * 200, "timestamp"),
        ("when", ["20240311T1000", "20240311T1100"] * 200, "timestamp"),
    ],
)
def test_counters_and_clocks_that_repeat(name, values, kind, tables):
    with pytest.raises(ValueError, match=f"'{name}' looks like a {kind}"):
        ocq.fit(tables[0].assign(**{name: values}))


def test_the_flag_is_found_when_a_labelled_row_recurs(tables):
    table = tables[1].assign(confirmed=tables[1].index < 80)
    with pytest.raises(ValueError, match="'confirmed' singles out"):
        share(table[:80], pd.concat([table, table[:3]]))


def test_polars_columns_keep_their_meaning(tables):
    extra = pd.DataFrame(
        {
            "when": pd.date_range("2024-03-30", periods=400, freq="h", tz="Asia/Tokyo"),
            "tag": pd.array([2**60, 2**60 + 1, None, 0] * 100, "Int64"),
            "level": pd.Categorical(["low", "high"] * 200, ["low", "high"]),
        }
    )
    sample = tables[1].join(extra)
    polar = pl.from_pandas(sample).with_columns(pl.col("level").cast(pl.Enum(["low", "high"])))
    for by in (pd.Grouper(key="when", freq="D"), "tag", "level"):
        found, expected = (
            ocq.quantify(tables[0], one, by=by, method="pat") for one in (polar, sample)
        )
        pd.testing.assert_frame_equal(found, expected)


def test_the_flag_is_found_when_the_positives_lost_their_gaps(tables):
    table = tables[1].assign(confirmed=tables[1].index < 80)
    table.loc[::10, "b"] = np.nan
    with pytest.raises(ValueError, match="'confirmed' singles out"):
        share(table[table["confirmed"]].dropna(), table)
