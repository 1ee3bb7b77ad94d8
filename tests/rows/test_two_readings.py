"""Columns that can be read in two ways: refused where the readings differ, and only there."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer

import ocq


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def share(positives, sample, **options):
    return ocq.quantify(positives, sample, method="pat", **options).estimate


def near(truth):
    return pytest.approx(truth, abs=0.05)  # twice the standard error of PAT's estimate


def refusal(match, call, *tables, **options):
    with pytest.raises(ValueError, match=match) as caught:
        call(*tables, **options)
    return str(caught.value)


def pasted(message, positives):
    return eval(
        re.search(r"ocq\.fit\(positives, columns=.*?\]\)+", message)[0], globals(), locals()
    )


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize(
    "values",
    [
        ["None", "None", "mild", "bad"],
        ["None"] * 18 + ["mild", "bad"],
        ["None"],
        ["sound", "mild", "bad"],
        [0, 0, 1, 2, 5],
    ],
)
def test_a_category_that_one_table_leaves_empty(values, side, frames, rng):
    tables = [table.assign(harm=rng.choice(values, 400)) for table in frames(0.4)]
    expected = share(*tables)
    tables[side]["harm"] = tables[side]["harm"].mask(tables[side]["harm"] == values[0])
    message = refusal(f"'harm' has {values[0]!r}", share, *tables)
    tables[side] = eval(
        "table" + re.search(r"\.fillna\(.*?\)", message)[0], {"table": tables[side]}
    )
    assert share(*tables) == expected == near(0.4)


def test_none_is_found_when_most_columns_lose_it(rng):
    table = pd.DataFrame(rng.choice(["None", "mild", "bad"], (400, 3)), columns=list("abc"))
    reread = pd.read_csv(io.StringIO(table[:200].to_csv(index=False)))
    refusal("'a' has 'None'.*keep_default_na", share, reread, table[200:])


def test_the_negatives_own_category_is_not_lost_among_chance_empty_cells(frames, rng):
    positives, sample = (table.assign(hue=["red", "blue"] * 200) for table in frames(0.4))
    sample.loc[160:, "hue"] = "green"
    assert share(positives.mask(rng.random(positives.shape) < 0.1), sample) == near(0.4)


def messages(rng, topic, n):
    words = [f"{topic}{letter}" for letter in "abcdefghijklmnop"]
    return [" ".join(rng.choice(words, 6)) if at % 4 else f"{topic}a please" for at in range(n)]


def test_free_text_is_refused_and_the_recipe_works(rng):
    positives = pd.DataFrame({"note": messages(rng, "pay", 300)})
    texts = messages(rng, "pay", 160) + messages(rng, "fly", 120) + messages(rng, "eat", 60)
    sample = pd.DataFrame({"note": texts + messages(rng, "run", 60)})
    refusal("'note' looks like free text", ocq.fit, positives.assign(x=rng.random(300)))
    message = refusal("'note' looks like free text", share, positives, sample, columns=["note"])
    steps, call = re.search(r"(texts = .*); (ocq\.quantify.*\))\. Both", message).groups()
    names = {"ocq": ocq, "TruncatedSVD": TruncatedSVD, "TfidfVectorizer": TfidfVectorizer}
    exec(steps, names := names | {"positives": positives, "sample": sample})
    assert eval(call, names).estimate == near(0.4)


def test_long_names_that_recur_are_categories(frames, rng):
    places = [f"Saint {letter} by the Sea" for letter in "ABCDEFGHIJKLMNOPQRST"]
    assert share(*(one.assign(at=rng.choice(places, 400)) for one in frames(0.4))) == near(0.4)


TAGS = {
    "names": {"trap": (["lab"], ["pond", "wood"])},
    "numbers": {"trap": ([1, 2], [11, 12, 13])},
    "numbers in turn": {"trap": (range(1, 40, 2), range(2, 40, 2))},
    "a year": {"year": ([2019], [2024])},
    "a place and a year": {"site": (["lab"], ["fen"]), "year": ([2018, 2019], [2024])},
    "coordinates": {"north": ([51.75], [52.2, 52.4]), "east": ([-1.25], [0.12, 0.26])},
}


def tagged(tables, tags, rng):
    return [
        table.assign(**{name: rng.choice(both[side], len(table)) for name, both in tags.items()})
        for side, table in enumerate(tables)
    ]


@pytest.mark.parametrize("kind", TAGS)
def test_where_and_when_are_refused_unless_named(kind, frames, rng):
    positives, sample = tagged(frames(0.4), TAGS[kind], rng)
    message = refusal(", ".join(map(repr, TAGS[kind])), share, positives, sample)
    assert share(pasted(message, positives), sample) == share(*frames(0.4))
    named = ocq.quantify(positives, sample, method="pat", columns=positives.columns)
    assert "where or when" in " ".join(named.notes)


def test_a_tag_is_found_by_every_way_in(frames, rng):
    positives, sample = tagged(frames(0.4), TAGS["numbers"], rng)
    refusal("'trap'", ocq.quantify, positives, sample.assign(night=[1, 2] * 200), by="night")
    refusal("'trap'", share, positives, iter([sample[:100], sample[100:]]))
    refusal("'trap'", share, positives, sample.mask(rng.random(sample.shape) < 0.1))
    refusal("column 4,", share, positives.to_numpy(), sample.to_numpy())
    heat = [one.assign(heat=rng.random(400)) for one in (positives, sample)]
    refusal("'trap'", share, ocq.fit(heat[0], given="heat"), heat[1])


@pytest.mark.parametrize("truth", [0, 0.02, 0.4])
@pytest.mark.parametrize("decimals", [0, 6])
def test_one_measurement_may_part_the_classes(decimals, truth, frames):
    positives, sample = frames(1)
    sample.loc[400 * truth :, "a"] += 12
    tables = [(3 * table).round(decimals) for table in (positives, sample)]
    assert share(*tables) == near(truth)


def test_a_category_may_part_the_tables_if_the_class_is_absent(frames, rng):
    assert share(*tagged(frames(0), TAGS["names"], rng)) == 0


def test_a_chunk_of_negatives_is_not_judged_alone(frames):
    positives, sample = frames(1)
    positives["legs"], sample["legs"] = 6, [6] * 200 + [8] * 200
    assert share(positives, iter([sample[:200], sample[200:]])) == near(0.5)


def test_names_that_every_few_rows_have_to_themselves_do_no_harm(frames):
    tables = frames(0.4)
    for table, place in zip(tables, ["lab", "fen"], strict=True):
        table["moth"] = [f"{place}-{at % 200}" for at in range(400)]
    assert share(*tables) == near(0.4)


def prices(rng, n):
    return rng.choice([5, 9, 19, 29, 49, 99, 999], n, p=[0.2, 0.2, 0.2, 0.15, 0.1, 0.1, 0.05])


MEASUREMENTS = {
    "NO": lambda rng, n: rng.normal(50, 9, n).round(),
    "index": lambda rng, n: rng.integers(100, size=n),
    "length": lambda rng, n: np.sort(rng.choice(100_000, n, replace=False)),
    "lifetime": lambda rng, n: np.sort(rng.random(n)),
    "price": prices,
    "hours": lambda rng, n: np.where(rng.random(n) < 0.02, 99, rng.normal(40, 5, n).round()),
}


@pytest.mark.parametrize("name", MEASUREMENTS)
def test_real_measurements_are_accepted(name, frames, rng):
    positives, sample = frames(0.4, m=1000)
    reference = ocq.fit(positives.assign(**{name: MEASUREMENTS[name](rng, 1000)}))
    assert name in reference.columns
    for _ in range(5):
        rows = sample.sample(frac=1, random_state=rng)
        assert share(reference, rows.assign(**{name: MEASUREMENTS[name](rng, 400)})) == near(0.4)


def test_they_may_differ_between_the_classes(frames, rng):
    positives, sample = (one.assign(NO=MEASUREMENTS["NO"](rng, 400)) for one in frames(1))
    sample.loc[160:, "NO"] += 80
    assert share(positives, sample) == near(0.4)
    positives, sample = (one.assign(price=rng.choice([5, 9, 19], 400)) for one in frames(0.4))
    sample.loc[300:, "price"] = 999
    assert share(positives, sample) == near(0.4)


def test_a_counter_with_holes_is_refused_where_it_sets_the_tables_apart(frames, rng):
    positives, sample = (one.assign(ring=MEASUREMENTS["length"](rng, 400)) for one in frames(0.4))
    sample["ring"] += 50_000
    message = refusal("'ring' may be a row counter", share, positives, sample)
    assert share(pasted(message, positives), sample) == share(*frames(0.4))


@pytest.mark.parametrize(("shift", "rates"), [(6, (0.1, 0.1)), (6, (0, 0.01)), (0, (0.03, 0.12))])
def test_a_code_that_hides_the_class_or_parts_the_tables_is_refused(shift, rates, frames, rng):
    tables = frames(1)
    tables[1].loc[160:, "a"] += shift
    for table, rate in zip(tables, rates, strict=True):
        table.loc[rng.random(400) < rate, "a"] = 999
    refusal(r"'a'.*na_values=\[999\]", share, *tables)


@pytest.mark.parametrize("side", [0, 1])
def test_a_code_survives_the_matching_of_precision(side, frames, rng):
    tables = [3 * table for table in frames(0.4)]
    tables[1].loc[::10, "a"] = 999.9 if side == 0 else 999
    tables[side] = tables[side].round()
    refusal(r"'a'.*na_values=\[999", share, *tables)


def test_the_first_remedy_is_the_last(frames):
    positives, sample = frames(0.4)
    expected = share(positives, sample)
    positives = positives.assign(site=["lab", "shed"] * 200, species="aegypti", trap=[1, 2] * 200)
    sample = sample.assign(site=["fen", "wood"] * 200, trap=7)
    for message in (
        refusal(
            "'id' looks like.*'site', 'species', 'trap'", ocq.fit, positives.assign(id=range(400))
        ),
        refusal("'species' is missing", share, positives, sample),
        refusal("'site', 'trap', no row", share, positives, sample.assign(species=None)),
        refusal("'species' is wholly empty", share, positives, positives.assign(species=None)[::2]),
        refusal("'site' is both", ocq.quantify, ocq.fit(positives), sample, by="site"),
    ):
        reference = pasted(message, positives)
        assert share(reference, sample) == expected
        assert len(ocq.quantify(reference, sample, by="site", method="pat")) == 2


def test_recalibrated_grades_and_rounded_measurements_are_no_tags(frames, rng):
    tables = [
        table.assign(
            grade=rng.integers(5, size=len(table)),
            proof=rng.uniform(9, 14, len(table)).round(1),
            sugar=rng.uniform(1, 5, len(table)).round(1),
        )
        for table in frames(0.4)
    ]
    assert share(tables[0], tables[1] + 0.013) == pytest.approx(0.4, abs=0.05)
