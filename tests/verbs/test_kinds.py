"""Kinds of negative, and the reasons for unlikely rows."""

import re

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score

import ocq
from ocq.methods.kinds.oddness import neighbour_distances

NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?"


def numbers(text):
    return [float(found) for found in re.findall(rf"(?<= ){NUMBER}", text)]


def parts(rows, *, width=3, seed=0):
    values = np.random.default_rng(seed).normal(100, 10, (rows, width))
    return pd.DataFrame(values, columns=["size", *(f"x{at}" for at in range(1, width))])


def defects(counts=(300, 150, 100), width=3, seed=0):
    """Return positives, and a sample in which two kinds lie 6 standard deviations to each side."""
    sample = parts(sum(counts), width=width, seed=2 * seed + 1)
    sample["size"] += np.repeat([0, 60, -60], counts)
    return parts(400, width=width, seed=2 * seed), sample.set_axis(1000 + sample.index)


@pytest.mark.parametrize(
    ("counts", "width"), [((300, 150, 100), 1), ((300, 150, 100), 3), ((300, 150, 100), 30)]
)
def test_opposite_defects_are_two_kinds_with_their_own_figures(counts, width):
    positives, sample = defects(counts, width)
    found = ocq.kinds(positives, sample)
    assert found["kind"].tolist() == [1, 2] and found["column"].tolist() == ["size", "size"]
    shares = [ocq.kinds(*defects(counts, width, seed))["share"] for seed in range(1, 4)]
    errors = np.abs([found["share"], *shares] - np.divide(counts[1:], sum(counts)))
    assert (errors.mean(axis=0) < 0.03).all()
    assert found["share"].sum() == pytest.approx(1 - ocq.quantify(positives, sample).estimate)
    assert np.allclose(found["distance"], 6, atol=0.8)
    for kind, size in zip(found.itertuples(), (160, 40), strict=True):
        assert np.allclose(numbers(kind.reason), [size, 80.4, 119.6], atol=5)
        assert len(kind.typical) == 3
        assert np.allclose(sample.loc[kind.typical, "size"], size, atol=20)


def test_positives_that_score_low_by_chance_make_no_third_kind():
    counts = []
    for seed in range(10):
        sample = parts(600, width=16, seed=100 + seed)
        sample["size"] += np.repeat([0, 60, -60], [300, 150, 150])
        counts.append(len(ocq.kinds(parts(400, width=16, seed=seed), sample)))
    assert counts.count(2) >= 9


def test_a_few_far_rows_are_a_kind_beside_a_large_one():
    _, small = ocq.kinds(*defects((300, 150, 8))).itertuples()
    assert small.share == pytest.approx(8 / 458, abs=0.005) and min(small.typical) >= 1450


def test_one_skewed_and_stretched_kind_stays_whole():
    positives, sample = defects((300, 300, 0))
    sample.loc[1300:, "size"] += np.random.default_rng(0).exponential(40, 300)
    assert len(ocq.kinds(np.exp(positives / 50), np.exp(sample / 50))) == 1


def test_a_pure_sample_seldom_has_kinds():
    reference = ocq.fit(np.exp(parts(200) / 10))
    found = [ocq.kinds(reference, np.exp(parts(200, seed=seed) / 10)) for seed in range(1, 31)]
    assert sum(len(table) > 0 for table in found) <= 3
    empty = next(table for table in found if table.empty)
    assert [*empty] == ["kind", "share", "distance", "column", "reason", "typical"]
    assert "no kinds" in empty.attrs["notes"][0]


def test_negatives_hidden_among_the_positives_count_in_their_kind(mixture):
    positives, sample = mixture(0.7, m=1000, n=1000, width=1, shift=1.5)
    found = ocq.kinds(positives, sample, drift=False)
    rest = 1 - ocq.quantify(positives, sample, drift=False).estimate
    assert found["share"].tolist() == pytest.approx([rest])


def test_kinds_of_digits_match_the_digits():
    pixels, digits = load_digits(return_X_y=True)
    matches = []
    for own in range(5):
        known = np.flatnonzero(digits == own)[::2]
        rows = np.setdiff1d(np.flatnonzero((digits - own) % 10 < 4), known)
        kinds = ocq.augment(pixels[known], pixels[rows], explain=True)["kind"].fillna(0)
        others = digits[rows] != own
        matches.append(adjusted_rand_score(digits[rows][others], kinds[others]))
    assert np.mean(matches) >= 0.7


def test_shares_by_group_and_weight_add_up_to_each_group_s_rest():
    positives, sample = defects()
    options = {"by": "kind", "weights": np.where(sample["size"] < 70, 3, 1)}
    sample["kind"] = np.where((sample["size"] > 130) | (sample.index < 1150), "a", "b")
    found = ocq.kinds(positives, sample, **options).set_index(["by_kind", "kind"])["share"]
    rests = 1 - ocq.quantify(positives, sample, **options)["estimate"]
    assert np.allclose(found.groupby("by_kind").sum(), rests)
    assert np.allclose(found, [0, 1 / 2, 2 / 3, 0], atol=0.03)


def test_a_stream_gives_the_same_kinds_and_positions_for_rows():
    positives, sample = defects()
    whole = ocq.kinds(positives, sample)
    streamed = ocq.kinds(positives, iter([sample[:200], sample[200:]]))
    assert streamed["reason"].equals(whole["reason"])
    assert sample.index[streamed["typical"][0]].tolist() == whole["typical"][0]


def test_explain_adds_a_kind_and_a_true_reason_to_unlikely_rows_only():
    positives, sample = defects()
    rows = ocq.augment(positives, sample, explain=True)
    assert rows.iloc[:, :-2].equals(ocq.augment(positives, sample))
    assert rows["reason"].notna().equals(rows["chance"] < 0.5)
    others = [ocq.augment(*defects(seed=seed), explain=True) for seed in (1, 2)]
    kinds = np.array([one["kind"].fillna(0) for one in (rows, *others)])
    assert (kinds == np.repeat([0, 1, 2], [300, 150, 100])).mean() > 0.98
    for size, reason in rows.loc[1300:, ["size", "reason"]].dropna().to_numpy():
        value, low, high = numbers(reason)
        assert reason.startswith("size ") and abs(value - size) <= 0.5
        assert positives["size"].between(low, high).mean() == pytest.approx(0.95, abs=0.015)
    with pytest.raises(ValueError, match="already has a column 'kind'"):
        ocq.augment(positives, sample.assign(kind=1), explain=True)
    both = ocq.augment({"a": positives, "b": positives}, sample, explain=True, prefix="o_")
    assert both["o_reason_b"].equals(rows["reason"])


def line(rng, odd):
    x = rng.uniform(-1.5, 1.5, len(odd))
    x = np.where(odd, rng.choice([-1, 1], len(odd)) * rng.uniform(0.6, 1.2, len(odd)), x)
    return {"x": x, "y": np.where(odd, -x, x) + rng.normal(0, 0.1, len(odd))}


def ring(rng, odd):
    angle = rng.uniform(0, 2 * np.pi, len(odd))
    radius = np.where(odd, 0.1, 1) + rng.normal(0, 0.03, len(odd))
    return {"x": radius * np.cos(angle), "y": radius * np.sin(angle)}


def by_category(rng, odd):
    large = rng.random(len(odd)) < 0.5
    return {"x": np.where(large, "F", "M"), "y": rng.normal(8 * (large ^ odd))}


def total(rng, odd):
    x, y, z = rng.normal(size=(3, len(odd)))
    off = odd * rng.choice([-1.5, 1.5], len(odd))
    return {"x": x, "y": y, "z": z, "total": x + y + z + off + rng.normal(0, 0.03, len(odd))}


@pytest.mark.parametrize("make", [line, ring, by_category, total])
def test_a_row_that_is_odd_only_in_a_combination_is_told_so(make):
    rng, odd = np.random.default_rng(0), np.arange(900) >= 780
    table = pd.DataFrame(make(rng, odd) | {"noise": rng.normal(size=900)})
    reasons = ocq.augment(table[:500], table[500:], explain=True)["reason"].loc[780:].dropna()
    combined = reasons[reasons.str.contains("positives with such")]
    assert len(combined) > 100 and not combined.str.match("noise|.* with noise").any()
    for row, reason in combined.items():
        own, ends = numbers(reason)[0], numbers(reason.split("have")[1])
        assert own == pytest.approx(table.loc[row, reason.split()[0]], abs=0.06)
        assert np.searchsorted(ends, own) % 2 == 0 or len(ends) % 2  # outside each range
        if make is line:
            assert np.allclose(ends, -own, atol=0.6)
    assert ocq.kinds(table[:500], table[500:])["reason"].str.contains("with such").all()


def test_reasons_show_categories_as_spelt_and_a_gap_between_two_ranges():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(rng.choice([-8, 8], 800)), "Colour": "Dark Red"})
    table.loc[600:719, "Colour"] = "Sky-Blue"
    table.loc[720:, "x"] = rng.normal(size=80)
    first, second = ocq.kinds(table[:400], table[400:]).groupby("column")["reason"].first()
    assert first == "Colour 'Sky-Blue', which 0 of 400 positives have"
    assert np.allclose(numbers(second), [0, -10, -6, 6, 10], atol=1)


def test_a_reason_never_quotes_a_cell_that_was_empty():
    positives, sample = defects((300, 200, 0))
    sample.loc[1300:, "x1"] += 45
    sample.loc[1450:, "size"] = np.nan
    reasons = ocq.augment(positives, sample, explain=True)["reason"].loc[1450:].dropna()
    assert len(reasons) > 40 and not reasons.str.contains("size").any()


def test_with_a_covariate_a_reason_gives_the_range_under_the_row_s_conditions():
    rng, tables = np.random.default_rng(0), defects((300, 150, 0))
    for table in tables:
        table["heat"] = rng.uniform(10, 30, len(table))
        table["size"] += 20 * table["heat"]
    rows = ocq.augment(ocq.fit(tables[0], given="heat"), tables[1], explain=True)
    rows = rows.loc[1300:].dropna()
    assert len(rows) > 140
    found = np.array([numbers(reason) for reason in rows["reason"]])
    assert np.allclose(found[:, 0], rows["size"], atol=0.5)
    assert np.allclose(found[:, 1:], 20 * rows[["heat"]].to_numpy() + [80, 120], atol=7)


def test_drifted_positives_seldom_get_a_kind(mixture):
    positives, sample = mixture(0.6, m=600, n=600, shift=6)
    sample[:360] += [0.5, -0.5, 0.5, -0.5]
    named = ocq.augment(positives, sample, explain=True)["kind"].notna()
    assert named[360:].all() and named[:360].mean() < 0.15
    assert ocq.kinds(positives, sample, drift=False)["share"].sum() > 0.55


@pytest.mark.parametrize("width", [1, 3])
def test_the_plot_puts_the_kinds_on_either_side_of_the_positives(width):
    tables = [table.rename(columns={"size": "$a$"}) for table in defects(width=width)]
    ax = ocq.plot_kinds(*tables, ax=Figure().subplots())
    middles = [np.median(dots.get_xdata()) for dots in ax.lines]
    assert np.allclose(middles, [0, 6, -6], atol=0.6)
    assert ax.get_xlabel() == r"Mostly \$a\$ (SD)"
    share = ocq.kinds(*tables)["share"][0]
    assert ax.get_legend().texts[1].get_text().startswith(rf"1: {share:.0%}, \$a\$ 1")
    pure = ocq.plot_kinds(
        *(parts(400, width=width, seed=k) for k in (2, 3)), ax=Figure().subplots()
    )
    assert pure.get_title() == "No kinds of negative" and len(pure.lines) == 2


@pytest.mark.parametrize("values", [["male", "female"], [1, 2, 3]])
def test_a_column_of_few_values_that_positives_share_alike_splits_no_kind(values):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(850, 3)), columns=list("abc"))
    table[500:] += 7
    table["other"] = rng.choice(values, len(table))
    assert ocq.kinds(table[:250], table[250:])["share"].round(1).tolist() == [0.6]


def test_typical_rows_are_numbered_through_all_of_dask_s_partitions():
    table = np.random.default_rng(0).normal(size=(600, 2))
    table[500:] += 8
    found = ocq.kinds(table[:200], da.from_array(table[200:], chunks=(150, 2)))
    assert found["typical"].tolist() == ocq.kinds(table[:200], table[200:])["typical"].tolist()


@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize("k", [1, 2, 11, 40])
def test_distances_to_the_kth_neighbour_match_a_full_search(width, k):
    rng = np.random.default_rng(0)
    known = rng.normal(size=(40, width)).round(1)
    points = np.vstack([known, rng.normal(0, 3, (200, width))])
    every = np.sort(np.linalg.norm(points[:, None] - known, axis=2))
    assert np.allclose(neighbour_distances(known)(points, k), every[:, k - 1])
