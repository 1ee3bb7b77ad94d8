"""Blanks, rare categories, rounding and codes: the clean table's answer, or a named error."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ocq
from ocq.rows import learn_schema, read_cells
from ocq.rows.categories import category_of


def pat(positives, sample):
    return ocq.quantify(positives, sample, method="pat")


def sharp(positives, sample):
    return ocq.quantify(positives, sample, drift=False)


def streamed(positives, sample):
    return pat(positives, (sample[at : at + 150] for at in range(0, len(sample), 150)))


def covers(result, truth):
    return result.conf_low <= truth <= result.conf_high


def names(rng, n, count, skew=0):
    weights = 1 / np.arange(1, count + 1) ** skew
    return [f"town {at}" for at in rng.choice(count, n, p=weights / weights.sum())]


def seldom(rng, values, rate):
    return pd.Series(values).where(rng.random(len(values)) < rate)


UNRELATED = {
    "1,000 categories": lambda rng, n: names(rng, n, 1000),
    "200 uneven categories": lambda rng, n: names(rng, n, 200, skew=1),
    "30 even categories": lambda rng, n: names(rng, n, 30),
    "a rare flag": lambda rng, n: rng.random(n) < 0.01,
    "a count": lambda rng, n: rng.poisson(2, n),
    "a few remarks": lambda rng, n: seldom(rng, rng.choice(["redo", "wet", "?"], n), 0.01),
    "a tick": lambda rng, n: seldom(rng, ["x"] * n, 0.3),
    "merged cells": lambda rng, n: pd.Series(names(rng, n, 3)).where(np.arange(n) % 100 == 0),
    "a rare measurement": lambda rng, n: seldom(rng, rng.normal(size=n), 0.05),
    "a patchy measurement": lambda rng, n: seldom(rng, rng.normal(size=n), 0.5),
}


@pytest.mark.parametrize("kind", UNRELATED)
def test_an_unrelated_column_changes_nothing(kind, frames):
    rng = np.random.default_rng(0)
    tables = frames(0.6, n=600, shift=3)
    wider = [table.assign(e=UNRELATED[kind](rng, len(table))) for table in tables]
    reference = ocq.fit(wider[0])
    for count in (sharp, pat, streamed):
        # Twice the standard error of PAT's estimate.
        assert count(reference, wider[1]).estimate == pytest.approx(0.6, abs=0.05)
    # The rows of one sample teach one another, so pool thirds of three samples.
    p_values = []
    for seed in range(3):
        known, pure = (
            t.assign(e=UNRELATED[kind](rng, len(t))) for t in frames(1, n=360, seed=seed)
        )
        p_values += ocq.augment(known, pure, drift=False)["p_value"][:120].tolist()
    assert stats.ks_2samp(p_values, np.linspace(0, 1, 400)).pvalue > 0.005


@pytest.fixture
def awkward(frames):
    """With a constant, a detection limit, a total and a column of few values."""
    rng = np.random.default_rng(1)
    return [
        table.assign(
            gain=1 / 3,
            lead=np.where(rng.random(400) < 0.85, 0.125, rng.random(400)),
            total=table.sum(axis=1),
            shade=rng.integers(5, size=400) / 255,
        )
        for table in frames(0.6, shift=3)
    ]


STORED = {
    "single precision": lambda table: table.astype("float32"),
    "nullable": lambda table: table.convert_dtypes(),
    "text": lambda table: table.astype(str),
    "six digits": lambda table: pd.read_csv(
        io.StringIO(table.to_csv(float_format="%g")), index_col=0
    ),
    "arithmetic": lambda table: (table + 0.1) - 0.1,
    "two decimals": lambda table: table.round(2),
    "whole numbers": lambda table: table.round(),
}


@pytest.mark.parametrize("side", [0, 1], ids=["positives", "sample"])
@pytest.mark.parametrize("way", STORED)
def test_how_numbers_are_stored_changes_nothing(way, side, awkward):
    awkward[side] = STORED[way](awkward[side])
    reference, sample = ocq.fit(awkward[0]), awkward[1]
    for count in (sharp, streamed):
        assert count(reference, sample).estimate == pytest.approx(0.6, abs=0.05)
    assert stats.ks_2samp(reference.score(sample[:240]), reference.scores).pvalue > 0.005


@pytest.mark.parametrize("side", [0, 1], ids=["positives", "sample"])
def test_parts_of_a_whole_rounded_hard(side):
    tables = list(np.random.default_rng(2).dirichlet([8, 4, 3, 2, 2], (2, 500)))
    tables[side] = tables[side].round(1)
    assert pat(*tables).estimate > 0.93


@pytest.mark.parametrize(("usual", "other"), [(0.3, 0.3001), (0, 1e-6), (1.5, 1.51), (2024, 2025)])
@pytest.mark.parametrize("share", [0, 0.5])
def test_a_real_difference_in_a_constant_column_counts(usual, other, share, frames):
    positives, sample = frames(1)
    sample["gain"] = np.where(sample.index < 400 * share, usual, other)
    # Whole numbers that part the tables could be years, unless the column is named.
    columns = sample.columns if other % 1 == 0 else None
    found = pat(ocq.fit(positives.assign(gain=usual), columns=columns), sample).estimate
    assert found == pytest.approx(share, abs=0.05)


def blanked(table, rate, rng):
    return table.mask(rng.random(table.shape) < rate)


@pytest.mark.parametrize("rates", [(0.4, 0), (0, 0.3), (0.3, 0.3)])
def test_many_empty_cells(rates):
    errors, covered = [], 0
    for seed in range(4):
        rng = np.random.default_rng(seed)
        mixing = rng.normal(size=(3, 8))
        # Curved and nearly flat, so that a badly filled row is plainly not a real one.
        rows = np.tanh(rng.normal(size=(800, 3)) @ mixing / 2) + rng.normal(0, 0.1, (800, 8))
        rows[700:] += 1.5
        tables = pd.DataFrame(rows[:400]), pd.DataFrame(rows[400:])
        result = sharp(*map(blanked, tables, rates, [rng, rng]))
        errors.append(result.estimate - 0.75)
        covered += covers(result, 0.75)
    assert abs(np.mean(errors)) < 0.03 and covered == 4


def one_telling_column(frames, labelled, positive, negative):
    """The shares of labelled rows, and of the sample's classes, that lack the telling cell."""
    rng = np.random.default_rng(3)
    positives, sample = frames(1, m=1000, n=1000)
    sample.loc[400:, "a"] += 6
    positives.loc[rng.random(1000) < labelled, "a"] = np.nan
    sample.loc[rng.random(1000) < np.where(sample.index < 400, positive, negative), "a"] = np.nan
    return ocq.fit(positives), sample


@pytest.mark.parametrize("rates", [(0.5, 0.5, 0), (0.5, 0.5, 0.5), (0.5, 0.1, 0.1), (0, 0.4, 0.4)])
def test_blanks_that_go_with_the_class_or_with_the_table(rates, frames):
    tables = one_telling_column(frames, *rates)
    for count in (sharp, streamed):
        assert count(*tables).estimate == pytest.approx(0.4, abs=0.05)


@pytest.mark.parametrize("rates", [(0, 0, 0.5), (0, 0.5, 0), (0, 0.98, 0.98)])
def test_limits_cover_where_blanks_hide_the_class(rates, frames):
    result = sharp(*one_telling_column(frames, *rates))
    assert covers(result, 0.4) and "could decide the class" in " ".join(result.notes)


def test_a_few_entries_are_heeded_if_nothing_else_tells_the_classes_apart(frames):
    # About 25 entries, so two standard errors are 20 points.
    result = sharp(*one_telling_column(frames, 0, 0.975, 0.975))
    assert result.estimate == pytest.approx(0.4, abs=0.2)


@pytest.mark.parametrize("rate", [0.5, 0.85, 0.99])
def test_blanks_in_a_needless_column_cost_little(rate, frames):
    positives, sample = frames(0.4)
    positives["e"], noise = np.random.default_rng(4).normal(size=(2, 400))
    result = sharp(positives, sample.assign(e=seldom(np.random.default_rng(5), noise, rate)))
    assert result.estimate == pytest.approx(0.4, abs=0.02)
    assert result.conf_high - result.conf_low < 0.2


def test_a_nearly_empty_column_is_left_out_and_named(frames):
    positives, sample = frames(0.4)
    result = pat(positives.assign(remarks=pd.Series({3: "wet", 9: "12 kg"})), sample)
    assert result.estimate == pat(positives, sample).estimate
    assert "nearly empty among the positives: 'remarks'" in " ".join(result.notes)


@pytest.fixture
def ticked(frames):
    def make(marks, among_positives, among_negatives):
        rng = np.random.default_rng(6)
        positives, sample = frames(1)
        rates = among_positives, np.where(sample.index < 160, among_positives, among_negatives)
        return [
            table.assign(dent=seldom(rng, rng.choice(marks, 400), rate))
            for table, rate in zip((positives, sample), rates, strict=True)
        ]

    return make


@pytest.mark.parametrize(
    ("marks", "rates"),
    [
        (["x"], (0.02, 1)),
        (["x"], (0, 1)),
        (["x"], (0.95, 0)),
        ([1], (0.3, 1)),
        (["a", "b"], (0.1, 1)),
    ],
)
def test_blanks_that_may_mean_no_are_refused_and_the_cure_works(marks, rates, ticked):
    tables = ticked(marks, *rates)
    for count in (pat, streamed):
        with pytest.raises(ValueError, match=r"'dent' is blank in.*fillna"):
            count(*tables)
    cured = [table.fillna({"dent": 0 if marks == [1] else "no"}) for table in tables]
    assert sharp(*cured).estimate == pytest.approx(0.4, abs=0.07)


@pytest.mark.parametrize("rates", [(0, 0.3), (0.3, 0), (0.1, 0.35)])
def test_chance_blanks_in_a_constant_column_are_not_ticks(rates, frames):
    rng = np.random.default_rng(7)
    tables = [table.assign(site="fen") for table in frames(0.4)]
    assert covers(pat(*map(blanked, tables, rates, [rng, rng])), 0.4)


def test_rare_categories_still_count_where_the_positives_show_them_all(frames):
    rng = np.random.default_rng(8)
    positives, sample = frames(1, m=1000)
    positives["town"] = names(rng, 1000, 60)
    sample["town"] = names(rng, 200, 60) + ["elsewhere"] * 200
    assert sharp(positives, sample).estimate == pytest.approx(0.5, abs=0.03)


def test_spellings():
    same = ["Old Mill", "Old_Mill", "old-mill", "OldMill", "Old.Mill", "\u00d3ld  Mill"]
    assert len(set(map(category_of, same))) == 1
    assert category_of("18-25") == category_of("18 \u2013 25")
    different = ["A", "A+", "A-", "1", "-1", "<1", "1.5", "15", "1-5", "1/5"]
    assert len(set(map(category_of, different))) == len(different)


def test_a_category_that_seems_renamed_is_noted(frames):
    positives, sample = frames(1)
    result = pat(positives.assign(sex=["F", "M"] * 200), sample.assign(sex=["F", "male"] * 200))
    assert "No row has 'm' in 'sex'" in " ".join(result.notes)


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("code", [-999, 9999, -99, 999.9, -32768, -1])
def test_a_code_for_an_empty_cell_is_refused_and_both_cures_work(code, side, frames):
    tables = [(table + 10).round(2) for table in frames(0.4)]
    tables[side].loc[::40, "c"] = code
    with pytest.raises(ValueError, match=rf"'c'.*na_values=\[{code}\].*table\['c'\] / 7"):
        streamed(*tables)
    assert covers(pat(*(table.replace(code, np.nan) for table in tables)), 0.4)
    assert pat(*(table.assign(c=table["c"] / 7) for table in tables)).n == 400


def with_subtotals(table, size, *, above=False):
    blocks = [table[at : at + size] for at in range(0, len(table), size)]
    parts = [[block, block.sum().to_frame().T][:: -1 if above else 1] for block in blocks]
    return pd.concat([part for pair in parts for part in pair], ignore_index=True).round(3)


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize(
    ("size", "above", "offset"), [(5, False, 9), (70, True, 9), (30, False, 0)]
)
def test_subtotals_are_refused(size, above, offset, side, frames):
    tables = [(table + offset).round(3) for table in frames(0.4)]
    tables[side] = with_subtotals(tables[side], size, above=above)
    with pytest.raises(ValueError, match="rows of subtotals"):
        (pat if above else streamed)(*tables)


HONEST = {
    "small whole numbers": lambda rng: rng.normal(size=(400, 3)).round(),
    "one column thrice": lambda rng: rng.normal(size=(400, 1)).round() * [1, 1, -1],
    "counts with a long tail": lambda rng: rng.lognormal(0, 2, (400, 2)).round(),
    "percentages": lambda rng: rng.integers(100, size=(60, 3)),
    "signs": lambda rng: rng.choice([-1, 1], (60, 3)),
}


@pytest.mark.parametrize("kind", HONEST)
def test_honest_numbers_are_read_as_they_are(kind):
    rng = np.random.default_rng(9)
    schema = learn_schema(HONEST[kind](rng))
    for _ in range(50):
        table = pd.DataFrame(HONEST[kind](rng))
        assert np.array_equal(read_cells(schema, table, "sample")[0], table)


@pytest.mark.parametrize("name", ["thyroid", "hepatitis", "pendigits", "ionosphere", "diabetes"])
def test_no_class_of_a_published_table_is_refused(name, real_table):
    table = real_table(name)
    for _, own in table.groupby(table.pop("label")):
        assert len(read_cells(learn_schema(own), table, "sample")[0]) == len(table)


def study(name, table, labels):
    if name == "evaluate":
        options = {"methods": ["pat"], "splits": 2, "samples": 3, "progress": False}
        return ocq.evaluate(table, labels, positive=True, **options)
    options = {"classifiers": [ocq.mahalanobis], "levels": 2, "folds": 3, "progress": False}
    return ocq.imbalance_sweep(table, labels, target=True, **options)


@pytest.mark.parametrize("name", ["evaluate", "imbalance_sweep"])
def test_the_studies_refuse_the_same_tables(name, frames):
    table = frames(0.6)[1] + 10
    spoilt = {
        "'a'.*na_values": table.assign(a=table["a"].mask(table.index % 9 == 0, -999)),
        "subtotals": with_subtotals(table, 50)[:400],
        "'dent' is blank": table.assign(dent=np.where(table.index > 235, "x", None)),
    }
    for message, features in spoilt.items():
        with pytest.raises(ValueError, match=message):
            study(name, features, table.index < 240)


@pytest.mark.parametrize(
    ("name", "figure"), [("evaluate", "estimate"), ("imbalance_sweep", "gmean")]
)
def test_the_studies_overlook_unrelated_columns(name, figure, frames):
    rng = np.random.default_rng(10)
    table = frames(0.6, n=1000)[1]
    wider = table.assign(town=names(rng, 1000, 500), note=UNRELATED["a few remarks"](rng, 1000))
    clean, found = (study(name, one, table.index < 600)[figure] for one in (table, wider))
    assert np.allclose(found, clean, atol=0.02)


def test_filling_follows_the_seed(frames):
    positives, sample = (blanked(table, 0.2, np.random.default_rng(11)) for table in frames(0.4))
    first, again, other = (ocq.fit(positives, rng=seed).rows.cells for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    # One reference, so that only the sample's filling can differ.
    reference = ocq.fit(frames(1)[0])
    first, again, other = (
        replace(reference, seed=seed).score(sample.dropna(how="all")) for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_a_wild_cell_does_not_make_the_other_table_look_rounded(mixture):
    positives, sample = mixture(0.7)
    positives[0, 0] = -1.3004980234567891e17
    reference = ocq.fit(positives)
    assert reference.score(sample) == pytest.approx(reference.model(sample), rel=1e-12)
    assert ocq.quantify(reference, sample).estimate == pytest.approx(0.7, abs=0.02)
