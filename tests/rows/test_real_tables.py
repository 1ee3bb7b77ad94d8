"""Tables as people save them: the clean table's answer, or an error that names the cause."""

import io
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import ocq

each_method = pytest.mark.parametrize("method", ["adaptive", "pat", "odin"])


@pytest.fixture
def tables(frames):
    return [table.round(3) for table in frames(0.4, shift=2)]


@pytest.fixture
def mixed_kinds(tables):
    rng = np.random.default_rng(1)
    return [
        table.assign(
            colour=rng.choice(["red", "blue"], 400),
            wet=rng.random(400) < 0.5,
            legs=rng.integers(2, 9, 400),
        )
        for table in tables
    ]


def answer(positives, sample, **options):
    result = ocq.quantify(positives, sample, **options)
    return pytest.approx((result.n, result.estimate, result.conf_low, result.conf_high), abs=1e-6)


def same(first, second):
    return first.expected == second


def reread(table, **options):
    return pd.read_csv(io.StringIO(table.to_csv(**{"index": False, **options})))


@each_method
def test_order_case_padding_and_extra_columns(method, tables):
    positives, sample = tables
    messy = sample[list("dcba")].set_axis([" D", "c ", "B", "A\u00a0"], axis=1)
    messy = messy.assign(id=range(400), note="seen", when=pd.Timestamp("2024-01-01"))
    assert same(answer(positives, messy, method=method), answer(*tables, method=method))


def test_missing_and_ambiguous_columns(tables):
    positives, sample = tables
    with pytest.raises(ValueError, match="'c' is missing from sample"):
        ocq.quantify(positives, sample.drop(columns="c"))
    for twin in (sample.assign(A=0), sample[list("aabcd")], reread(sample[list("aabcd")])):
        with pytest.raises(ValueError, match="'a' is ambiguous"):
            ocq.quantify(positives, twin)
    with pytest.raises(ValueError, match="'a' is ambiguous"):
        ocq.fit(positives[list("aabcd")])


def test_names_that_differ_only_in_case_are_distinct_features(tables):
    positives, sample = (table.rename(columns={"b": "A"}) for table in tables)
    assert same(answer(positives, sample.iloc[:, ::-1]), answer(*tables))


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: table.convert_dtypes(),
        lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
        lambda table: table.astype({"colour": "category"}),
        lambda table: table.astype(object),
        lambda table: table.astype(str),
        lambda table: table.assign(colour=" " + table["colour"].str.upper()),
        lambda table: table.to_dict("list"),
        lambda table: table.to_dict("records"),
        lambda table: table.to_numpy().tolist(),
        pl.from_pandas,
        pa.Table.from_pandas,
    ],
)
def test_every_kind_of_table(convert, mixed_kinds):
    positives, sample = mixed_kinds
    expected = answer(positives, sample)
    assert expected.expected[1] == pytest.approx(0.4, abs=0.04)
    assert same(answer(positives, convert(sample)), expected)
    assert same(answer(convert(positives), convert(sample)), expected)


@pytest.mark.parametrize("convert", [pd.Series, list, np.array, pl.Series])
def test_one_column(convert, tables):
    columns = [convert(table["a"].to_numpy()) for table in tables]
    assert same(answer(*columns), answer(*(table[["a"]] for table in tables)))


@each_method
def test_an_unseen_category_counts_against_the_row(method, frames):
    positives, sample = frames(1, m=1000, n=1000)
    positives["colour"] = ["red", "blue"] * 500
    sample["colour"] = ["red", "blue"] * 300 + ["green"] * 400
    assert ocq.quantify(positives, sample, method=method).estimate == pytest.approx(0.6, abs=0.04)
    absent = ocq.quantify(positives, sample[600:], columns=positives.columns)
    assert absent.estimate < 0.001 and "spell it differently" in " ".join(absent.notes)


def with_gaps(table, rng, columns=None):
    rows = np.flatnonzero(rng.random(len(table)) < 0.1)
    mask = np.zeros(table.shape, bool)
    mask[rows, rng.choice(columns or table.shape[1], len(rows))] = True
    return table.mask(mask)


@each_method
@pytest.mark.parametrize("both", [False, True])
@pytest.mark.parametrize("share", [0.05, 0.9])
def test_empty_cells_in_the_only_telling_column(method, both, share, frames):
    rng = np.random.default_rng(2)
    positives, sample = frames(1, m=1000, n=1000)
    sample.loc[round(share * 1000) :, "a"] += 8
    clean = ocq.quantify(positives, sample, method=method).estimate
    sample = with_gaps(sample, rng, [0])
    result = ocq.quantify(with_gaps(positives, rng) if both else positives, sample, method=method)
    assert result.n == 1000 and result.estimate == pytest.approx(clean, abs=0.03)
    assert f"{sample.isna().sum().sum()} empty cells in the sample" in " ".join(
        repr(result).split()
    )


@each_method
@pytest.mark.parametrize(
    ("name", "positive"), [("wine_quality", "red"), ("htru2", 1), ("letter", "W")]
)
def test_empty_cells_in_real_tables(method, name, positive, real_table):
    table, rng = real_table(name).sample(frac=1, random_state=0), np.random.default_rng(3)
    own, other = (
        table[(table["label"] == positive) == side].iloc[:, :-1] for side in (True, False)
    )
    positives, sample = own[350:], pd.concat([own[:350], other[:150]])
    clean = ocq.quantify(positives, sample, method=method).estimate
    for known in (positives, with_gaps(positives, rng)):
        found = ocq.quantify(known, with_gaps(sample, rng), method=method).estimate
        assert found == pytest.approx(clean, abs=0.03)


@pytest.mark.parametrize("rows", [slice(0, 99), slice(300, 399)], ids=["positives", "negatives"])
def test_empty_cells_that_go_with_the_class(rows, frames):
    positives, sample = frames(0.5)
    sample.loc[rows, "a"] = np.nan
    assert ocq.quantify(positives, sample).estimate == pytest.approx(0.5, abs=0.03)


def test_empty_cells_in_text_and_in_every_row(mixed_kinds):
    rng = np.random.default_rng(4)
    positives, sample = (
        table.mask(np.eye(7, dtype=bool)[rng.integers(7, size=400)]) for table in mixed_kinds
    )
    result = ocq.quantify(positives, sample)
    assert result.n == 400 and result.estimate == pytest.approx(0.4, abs=0.06)


@each_method
def test_wholly_empty_rows_and_columns(method, mixed_kinds):
    def padded(table):
        lines = [line + ",," for line in table.to_csv(index=False).splitlines()]
        return pd.read_csv(io.StringIO("\n".join([*lines[:9], "," * 8, *lines[9:], "," * 8])))

    assert same(
        answer(*map(padded, mixed_kinds), method=method), answer(*mixed_kinds, method=method)
    )


def test_a_column_that_only_the_sample_lacks_values_for(tables):
    with pytest.raises(ValueError, match="'b' is wholly empty in sample"):
        ocq.quantify(tables[0], tables[1].assign(b=np.nan))


def titled(table, title):
    return pd.read_csv(io.StringIO(f"{title}\n{table.to_csv(index=False)}"))


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: reread(t, decimal=","), "'a'.*decimal=','"),
        (lambda t: t.assign(b=t["b"].astype(str) + " kg"), "'b'.*kg.*converters="),
        (lambda t: t.assign(b="$" + t["b"].astype(str)), "'b'.*converters="),
        (
            lambda t: t.assign(b=[f"{1000 + 37 * (x % 50):,}" for x in t.index]),
            "'b'.*thousands=','",
        ),
        (
            lambda t: t.assign(c=t["c"].astype(str).mask(t.index == 7, "?")),
            r"'c'.*na_values=\['\?'\]",
        ),
        (lambda t: reread(t, sep=";"), "sep=';'"),
        (lambda t: reread(t, sep="\t"), r"sep='\\t'"),
        (lambda t: titled(t, "Trap survey"), "title.*skiprows"),
        (lambda t: titled(t, "Trap survey,,,"), "title.*skiprows"),
    ],
)
def test_misread_files_name_the_cure(spoil, message, side, tables):
    tables[side] = spoil(tables[side])
    with pytest.raises(ValueError, match=message):
        ocq.quantify(*tables)


@pytest.mark.parametrize(
    "names", [["1st", "2nd", "3rd"], ["A1", "A2", "A3"], ["18-25", "26-40", "41+"]]
)
def test_categories_with_digits_are_categories(names, tables):
    reference = ocq.fit(tables[0].assign(band=np.resize(names, 400)))
    assert len(reference.schema.categories[-1]) == 3


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("id", np.arange(400), "row counter"),
        ("Unnamed: 0", np.arange(0, 4000, 10), "row counter"),
        ("serial", np.random.default_rng(0).permutation(2000)[:400], "row counter"),
        ("key", [f"trap-{at:x}" for at in range(400)], "unique text key"),
        ("when", pd.date_range("2024-01-01", periods=400, freq="h"), "timestamp"),
        ("when", np.repeat(["2024-01-01", "2024-01-02"], 200), "timestamp"),
        ("when", pd.date_range("2024-01-01", periods=400).date, "timestamp"),
        ("time", 1.7e9 + np.random.default_rng(0).random(400) * 1e5, "timestamp"),
    ],
)
def test_identifiers_are_refused_and_can_be_left_out(name, values, kind, tables):
    positives, sample = (table.assign(**{name: values}) for table in tables)
    with pytest.raises(
        ValueError, match=rf"'{name}' looks like a {kind}.*columns=\['a', 'b', 'c', 'd'\]"
    ):
        ocq.quantify(positives, sample)
    assert same(answer(positives, sample, columns=list("abcd")), answer(*tables))


def test_measurements_are_not_taken_for_identifiers(tables):
    rng = np.random.default_rng(5)
    table = tables[0].assign(grams=rng.integers(10**7, size=400), reaction_time=rng.random(400))
    assert len(ocq.fit(table.sort_values("a")).columns) == 6


@each_method
@pytest.mark.parametrize("labelled", [300, 900])
def test_labelled_rows_within_the_sample_count(method, labelled, frames):
    _, table = frames(0.5, n=2000)
    result = ocq.quantify(table[:labelled], table, method=method)
    assert result.estimate == pytest.approx(0.5, abs=0.03)
    assert result.n == 2000 and result.conf_low >= labelled / 2000
    assert "rows of this sample" in repr(result)


def test_a_sample_of_just_the_labelled_rows_is_pure(tables):
    assert ocq.quantify(tables[0], tables[0]).estimate == 1


def test_honest_ties_are_not_taken_for_labelled_rows():
    rng = np.random.default_rng(6)
    sample = np.r_[rng.integers(4, size=(500, 2)), rng.integers(6, 9, size=(500, 2))]
    result = ocq.quantify(rng.integers(4, size=(300, 2)), sample)
    assert "rows of this sample" not in repr(result)
    assert result.estimate == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(("name", "positive"), [("wine_quality", "red"), ("wingbeats", 4)])
def test_labelled_rows_among_honest_duplicates(name, positive, real_table):
    table = real_table(name).sample(6000, random_state=0)
    own = table.pop("label") == positive
    result = ocq.quantify(table[own][:500], table)
    assert "rows of this sample" in repr(result)
    assert result.conf_low <= own.mean() <= result.conf_high
    assert "rows of this sample" not in repr(
        ocq.quantify(table[own][:500], table.drop(table[own].index[:500]))
    )


@pytest.mark.parametrize(("yes", "no"), [(True, False), (1, 0), ("yes", "no"), ("checked", None)])
def test_the_flag_column_is_named(yes, no, tables):
    table = tables[1].assign(confirmed=[yes] * 80 + [no] * 320)
    with pytest.raises(ValueError, match=r"'confirmed' singles out.*columns="):
        ocq.quantify(table[:80], table)


def test_too_many_columns_or_categories_are_refused_before_memory_is_spent():
    wide = np.broadcast_to(0.0, (20_000, 5_001))
    coded = pd.DataFrame({"code": [f"k{at % 1500}" for at in range(30_000)]})
    tracemalloc.start()
    with pytest.raises(ValueError, match=r"5,001 columns.*limit is 5,000"):
        ocq.fit(wide)
    with pytest.raises(ValueError, match=r"'code'.*1,500 categories; the limit is 1,000"):
        ocq.fit(coded)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


@pytest.mark.parametrize(("method", "scorer"), [("adaptive", None), ("pat", ocq.neighbours)])
def test_a_filled_row_is_not_flattered_by_its_donor(method, scorer, frames):
    rng = np.random.default_rng(7)
    errors = []
    for seed in range(40):
        positives, sample = frames(0.9, m=1000, seed=seed)
        clean = ocq.quantify(positives, sample, method=method, scorer=scorer).estimate
        positives = with_gaps(positives, rng)
        errors.append(
            ocq.quantify(positives, sample, method=method, scorer=scorer).estimate - clean
        )
    assert abs(np.mean(errors)) < 0.015


def test_the_advice_for_a_wide_table_can_be_pasted(mixture):
    positives = pd.DataFrame(mixture(1, width=30)[0]).add_prefix("x").assign(id=range(400))
    with pytest.raises(ValueError, match=r"columns=positives\.columns\.drop\(\['id'\]\)\)"):
        ocq.fit(positives)
    assert len(ocq.fit(positives, columns=positives.columns.drop(["id"])).columns) == 30
