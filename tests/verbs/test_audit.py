import io
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import ocq
from ocq.methods.audit.share import audited_share
from ocq.methods.audit.slices import pick_ranks
from ocq.rows import reservoir
from ocq.rows.audit_table import AuditDesign, Pick

STORED = Path(__file__).with_name("audit_table_v1.csv")


@pytest.fixture(scope="module")
def case(frames):
    positives, sample = frames(0.3)
    sample = sample.assign(truth=np.arange(400) < 120, site=np.tile(["n", "s", "s", None], 100))
    return ocq.fit(positives), sample.set_axis([f"r{at}" for at in range(400)])


@pytest.fixture(scope="module")
def rows(case):
    return ocq.audit_rows(*case, 40)


def figures(result):
    return result.estimate, result.conf_low, result.conf_high


def through_a_file(table, **options):
    return pd.read_csv(io.StringIO(table.to_csv(**options)))


def test_the_rows_are_the_samples_own_in_an_order_that_hints_at_nothing(case, rows):
    reference, sample = case
    pd.testing.assert_frame_equal(rows[sample.columns], sample.loc[rows.index])
    assert len(rows) == rows.index.nunique() == 40
    assert abs(np.corrcoef(rows["audit_id"], rows["truth"])[0, 1]) < 0.4
    pd.testing.assert_frame_equal(ocq.audit_rows(reference, sample, 40), rows)
    assert set(ocq.audit_rows(reference, sample, 40, rng=1).index) != set(rows.index)


def test_verdicts_that_agree_with_the_ranking_leave_room_but_less_than_a_plain_draw(rows):
    result = ocq.audit(rows, "truth")
    assert isinstance(result, ocq.Estimate) and (result.estimate, result.n) == (0.3, 400)
    assert 0.2 < result.conf_low < 0.25 and 0.35 < result.conf_high < 0.4
    assert result.agreement == "consistent" and "verdicts bear out" in repr(result)
    assert figures(pickle.loads(pickle.dumps(result))) == figures(result)
    assert ocq.audit(rows, "truth", conf_level=0.99).conf_high > result.conf_high


def test_it_says_in_which_direction_the_own_estimate_is_off(rows):
    assert ocq.audit(rows, np.ones(40)).agreement == "too low"
    result = ocq.audit(rows, np.zeros(40))
    assert result.agreement == "too high" and "it is too high" in " ".join(repr(result).split())


LAYOUTS = {
    "useless": lambda rng: rng.permutation(400) < 160,
    "inverted": lambda rng: np.arange(400) >= 240,
    "4% hidden": lambda rng: np.r_[np.ones(120), np.zeros(80), rng.permutation(200) < 16] > 0,
    "9% hidden": lambda rng: np.r_[np.ones(120), rng.permutation(280) < 36] > 0,
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_limit_keeps_its_rate_whatever_the_ranking_is_worth(name):
    rng, design = np.random.default_rng(0), AuditDesign(0, 400, 400, 0, 0, 0, 0, 0, 40, 0, 0)
    truth, found = LAYOUTS[name](rng), []
    for _ in range(100):
        ranks = pick_ranks(400, 0, 40, rng)
        picks = [Pick(0, 0, {1: rank + 1}, design) for rank in ranks]
        found.append(audited_share(picks, truth[ranks].astype(float), 0.025, False))
    estimate, low, high = np.array(found).T
    for missed in (low > truth.mean(), high < truth.mean()):
        assert binomtest(missed.sum(), 100, 0.025, alternative="greater").pvalue > 0.01
    assert estimate.mean() == pytest.approx(truth.mean(), abs=0.015)
    assert (high - low).mean() < 0.34


def test_auditing_every_row_gives_the_exact_share(case):
    rows = ocq.audit_rows(*case, 1000)
    verdicts = np.arange(400) % 7 == 0
    assert figures(ocq.audit(rows, verdicts)) == (58 / 400,) * 3
    wider = ocq.audit(rows, verdicts, population=True)
    assert figures(wider)[1:] == pytest.approx(tuple(binomtest(58, 400).proportion_ci()))


def test_the_population_has_a_wider_interval(rows):
    sample, population = (ocq.audit(rows, "truth", population=flag) for flag in (False, True))
    assert 0.15 < population.conf_low < sample.conf_low
    assert sample.conf_high < population.conf_high < 0.45


@pytest.mark.parametrize(
    "words", [("yes", "No"), ("Y", " n "), (1, 0), ("TRUE", "false"), ("1.00", "0,0"), ("YES", 0)]
)
def test_the_table_survives_a_spreadsheet(rows, words):
    typed = rows.assign(Seen=[words[not truth] for truth in rows["truth"]]).sort_values("b")
    typed = typed.astype({"audit_id": float}).iloc[:, ::-1].rename(columns=str.upper)
    text = typed.to_csv(float_format="%.1f") + "," * typed.shape[1] + "\n"
    for options in ({}, {"dtype": str, "keep_default_na": False}):
        saved = pd.read_csv(io.StringIO(text), **options)
        assert figures(ocq.audit(saved, "seen")) == figures(ocq.audit(rows, "truth"))


def test_verdicts_may_be_an_array_or_a_series_in_another_order(rows):
    expected = figures(ocq.audit(rows, "truth"))
    assert figures(ocq.audit(rows, rows["truth"].tolist())) == expected
    assert figures(ocq.audit(rows, rows["truth"].sort_index())) == expected


def test_a_blank_allows_for_both_answers(rows):
    for at in range(6):
        verdicts = rows["truth"].to_numpy(object)
        results = []
        for verdicts[at] in (" ", True, False):
            results.append(ocq.audit(rows, verdicts))
        blank, yes, no = results
        assert blank.conf_low == min(yes.conf_low, no.conf_low)
        assert blank.conf_high == max(yes.conf_high, no.conf_high)
        assert (yes.conf_low, yes.conf_high) != (no.conf_low, no.conf_high)
        assert "1 blank verdict" in blank.notes[-1]
    assert figures(ocq.audit(rows, [None] * 40))[1:] == (0, 1)


@pytest.mark.parametrize(("marked", "missing"), [(True, "no"), (False, "yes")])
def test_blanks_are_not_taken_to_be_like_the_marked_rows(rows, marked, missing):
    result = ocq.audit(rows, rows["truth"].where(rows["truth"] == marked))
    assert result.estimate == pytest.approx(0.3, abs=0.03)
    assert result.conf_low < 0.3 < result.conf_high
    assert result.agreement == "undecided" and "bear" not in repr(result)
    assert f'No verdict is "{missing}"' in result.notes[1]
    assert ocq.audit(rows, [None] * 40).agreement == "undecided"


@pytest.mark.parametrize("judged", [0, 5])
def test_an_unfinished_round_changes_nothing(case, rows, judged):
    first = rows.assign(seen="no")
    both = ocq.audit_rows(*case, 60, after=first)
    both.loc[both.index[40 : 40 + judged], "seen"] = "no"
    before, after = ocq.audit(first, "seen"), ocq.audit(through_a_file(both), "seen")
    assert figures(after) == figures(before) and after.agreement == before.agreement == "too high"
    assert f"{len(both) - 40} rows" in after.notes[-1]


@pytest.mark.parametrize(
    "levels",
    [
        ["NA", "None", "null", None],
        ["1.1", "1.10", "01", "1e3"],
        ["TRUE", "true", ' é,"', ""],
        pd.array([2**60, 2**60 + 1, 3, None]),
        [0.1 + 0.2, 0.3, 1.0, np.nan],
    ],
)
def test_keys_come_back_from_a_file_as_they_were(case, levels):
    reference, sample = case
    sample = sample.assign(site=pd.Series(levels).array.take(np.arange(400) % 4))
    rows = ocq.audit_rows(reference, sample, 3, by="site")
    direct, saved = (ocq.audit(table, "truth")["site"] for table in (rows, through_a_file(rows)))
    assert direct.dtype == sample["site"].dtype and direct.nunique(dropna=False) == 4
    assert saved.isna().equals(direct.isna()) and list(saved.dropna()) == list(direct.dropna())
    with pytest.raises(ValueError, match="'audit_group' of rows was changed"):
        ocq.audit(rows.assign(audit_group="north"), "truth")


@pytest.mark.filterwarnings("error")
def test_a_wide_table_from_a_file_raises_no_warning():
    table = through_a_file(
        pd.DataFrame(np.random.default_rng(0).normal(size=(90, 120))), index=False
    )
    rows = ocq.audit_rows(table[:40], table[40:], 5).assign(seen="yes")
    assert len(ocq.audit_rows(table[:40], table[40:], 45, after=through_a_file(rows))) == 50


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t[t["audit_id"] != 7], "missing audit_id 7:"),
        (lambda t: t.iloc[:-1], "missing audit_id 40:"),
        (lambda t: pd.concat([t, t.iloc[[4]]]), "audit_id 5 more than once"),
        (lambda t: t.iloc[[0, 0, *range(2, 40)]], "audit_id 1 more than once.*missing audit_id 2"),
        (lambda t: t.assign(truth=["y", "maybe"] + ["n"] * 38), "'maybe' at audit_id 2\\."),
        (lambda t: t.assign(truth=[0.5] + [0] * 39), "'0.5' at audit_id 1\\."),
        (lambda t: t.assign(audit_pick=t["audit_pick"].array[::-1]), "audit_id 1, has had"),
        (lambda t: t.replace("rows=400", "rows=500", regex=True), "audit_id 1, has had"),
        (lambda t: t.replace("^v1", "v2", regex=True), "Upgrade ocq"),
        (
            lambda t: pd.concat([t, pd.DataFrame({"truth": [1]}, ["new"])]),
            "index new .* not picked",
        ),
        (lambda t: t.drop(columns="audit_design"), "no column 'audit_design'"),
        (lambda t: t.drop(columns="truth"), "no column of verdicts named 'truth'"),
        (lambda t: t.iloc[:0], "empty"),
        (lambda t: through_a_file(t, sep=";"), "sep="),
    ],
)
def test_a_spoilt_table_gets_an_error_that_names_the_fault(rows, spoil, message):
    with pytest.raises(ValueError, match=message):
        ocq.audit(spoil(rows), "truth")


def test_two_rows_of_headers_become_one(frames):
    positives, sample = (pd.concat({"wing": table}, axis=1) for table in frames(0.3))
    rows = ocq.audit_rows(positives, sample, 10)
    assert ocq.audit(rows, rows.index < 120).estimate == pytest.approx(0.3)


def test_bad_arguments_are_refused(case, rows):
    reference, sample = case
    with pytest.raises(ValueError, match="size must be at least 1"):
        ocq.audit_rows(reference, sample, 0)
    with pytest.raises(ValueError, match="already has a column 'audit_id'"):
        ocq.audit_rows(reference, rows, 10)
    with pytest.raises(ValueError, match="verdict has 3 entries"):
        ocq.audit(rows, [1, 0, 1])
    with pytest.raises(ValueError, match="after comes from another sample"):
        ocq.audit_rows(reference, sample.iloc[::-1], 10, after=rows)
    with pytest.raises(ValueError, match="different tables"):
        ocq.audit(pd.concat([rows, ocq.audit_rows(reference, sample, 40, rng=1)]), "truth")


def test_a_table_of_the_first_format_still_opens():
    result = ocq.audit(pd.read_csv(STORED), "verdict")
    assert result[["site", "n", "verdicts", "blanks"]].to_numpy().tolist() == [
        ["north", 1000, 19, 1],
        ["south", 100, 19, 0],
    ]
    # North has 2 positives in 10 picks from a focus of 48. South has 8 in 20, one picked twice.
    assert result["estimate"].tolist() == pytest.approx([2 / 10 * 48 / 1000, 8 / 20])
    assert result["own_estimate"].tolist() == [0.01, 0.4]


def test_each_group_gets_its_own_interval(case):
    rows = ocq.audit_rows(*case, 20, by="site")
    result = ocq.audit(through_a_file(rows.drop(columns="site").sort_values("a")), "truth")
    assert result["site"].fillna("none").tolist() == ["n", "s", "none"]
    assert result["n"].tolist() == [100, 200, 100] and (result["verdicts"] == 20).all()
    assert result["estimate"].tolist() == pytest.approx([0.3] * 3)
    assert (result["conf_low"] < 0.3).all() and (result["conf_high"] > 0.3).all()
    one_site = ocq.audit(rows, rows["site"].eq("s"))
    assert one_site["estimate"].tolist() == [0, 1, 0]
    assert one_site["agreement"].tolist() == ["too high", "too low", "too high"]


def test_a_second_round_keeps_the_verdicts_and_narrows_the_interval(case, rows):
    reference, sample = case
    checked = through_a_file(rows.assign(seen=rows["truth"]).sort_values("c"))
    both = ocq.audit_rows(reference, sample, 60, after=checked)
    old = both["audit_round"] == 1
    assert both.index[old].equals(rows.index) and both.index.is_unique
    assert 45 < (~old).sum() <= 60 and "Unnamed: 0" not in both
    assert both["seen"][old].tolist() == rows["truth"].tolist() and both["seen"][~old].isna().all()
    first, second = ocq.audit(rows, "truth"), ocq.audit(through_a_file(both), "truth")
    assert second.conf_low < 0.3 < second.conf_high
    assert second.conf_high - second.conf_low < 0.55 * (first.conf_high - first.conf_low)
    everything = ocq.audit_rows(reference, sample, 400 - len(both), after=both)
    assert figures(ocq.audit(everything, "truth")) == (0.3, 0.3, 0.3)


def test_a_rare_class_gets_half_of_the_picks_at_the_top(mixture):
    positives, sample = mixture(0.01, n=8_000, shift=2.5)
    rows = ocq.audit_rows(positives, sample, 100)
    result = ocq.audit(rows, rows.index < 80)
    assert (rows.index < 80).sum() >= 8 and (rows.index >= 80).sum() >= 50
    assert result.estimate == pytest.approx(0.01, abs=0.002)
    assert result.conf_low < 0.01 < result.conf_high < 0.09
    others = (ocq.audit_rows(*mixture(0.01, n=8_000, shift=2.5, seed=k), 100) for k in range(1, 5))
    lows = [ocq.audit(one, one.index < 80).conf_low for one in others]
    assert np.mean([result.conf_low, *lows]) > 0.004
    more = ocq.audit_rows(positives, sample, 50, after=rows)
    assert 0.01 < ocq.audit(more, more.index < 80).conf_high < result.conf_high


def chunks(table, size):
    return (table[at : at + size] for at in range(0, len(table), size))


def test_a_short_stream_gives_the_table_of_the_whole(case):
    reference, sample = case
    sample = sample.astype({"truth": float})
    sample.iloc[:70] = np.nan
    whole = ocq.audit_rows(reference, sample, 10, by="site")
    streamed = ocq.audit_rows(reference, chunks(sample, 70), 10, by="site")
    pd.testing.assert_frame_equal(streamed, whole)
    assert ocq.audit(whole, "truth")["n"].sum() == 330


def test_a_long_stream_is_thinned_and_the_interval_allows_for_it(case, monkeypatch):
    monkeypatch.setattr(reservoir, "KEPT_ROWS", 100)
    monkeypatch.setattr(reservoir, "KEPT_PER_GROUP", 10)
    reference, sample = case
    rows = ocq.audit_rows(reference, chunks(sample, 70), 100)
    pd.testing.assert_frame_equal(rows, ocq.audit_rows(reference, chunks(sample, 33), 100))
    pd.testing.assert_frame_equal(rows[sample.columns], sample.loc[rows.index])
    result = ocq.audit(rows, "truth")
    assert result.n == 400 and result.conf_low < 0.3 < result.conf_high
    assert result.conf_high - result.conf_low == pytest.approx(0.16, abs=0.02)

    first = ocq.audit_rows(reference, chunks(sample, 70), 8, by="site", rng=3)
    both = ocq.audit_rows(reference, chunks(sample, 50), 8, by="site", after=first)
    assert ocq.audit(both, "truth")["n"].tolist() == [100, 200, 100]


def test_rows_outside_the_labelled_conditions_are_audited_too(frames):
    positives, sample = frames(0.3)
    reference = ocq.fit(positives.assign(trap=np.tile(["old", "new"], 200)), given="trap")
    sample = sample.assign(trap=np.tile(["old", "new", "other", "new"], 100))
    rows = ocq.audit_rows(reference, chunks(sample, 150), 40)
    result = ocq.audit(rows, rows.index < 120)
    assert result.n == 400 and (rows["trap"] == "other").sum() > 5
    assert result.conf_low < 0.3 < result.conf_high


def test_dask_keeps_the_index_or_numbers_the_rows(case):
    frames, arrays = pytest.importorskip("dask.dataframe"), pytest.importorskip("dask.array")
    reference, sample = case
    sample = sample[list("abcd")].set_axis(np.arange(400) + 1000)
    rows = ocq.audit_rows(reference, frames.from_pandas(sample, npartitions=9), 20)
    pd.testing.assert_frame_equal(rows, ocq.audit_rows(reference, sample, 20))
    matrix = sample.to_numpy()
    for stream in (arrays.from_array(matrix, chunks=(90, 2)), chunks(matrix, 90)):
        rows = ocq.audit_rows(reference, stream, 20)
        assert (rows.iloc[:, :4].to_numpy() == matrix[rows.index]).all()


def test_an_audit_judges_the_estimate_that_assumes_no_drift():
    rng = np.random.default_rng(0)
    reference = ocq.fit(rng.normal(size=(300, 6)))
    sample = np.r_[rng.normal([1.2, 0, 0, 0, 0, 0], size=(200, 6)), rng.normal(-6, size=(200, 6))]
    counts = [ocq.quantify(reference, sample, drift=drift).count for drift in (True, False)]
    assert counts[0] > counts[1] + 20
    rows = ocq.audit_rows(reference, sample, 20, drift=False)
    assert f" own={counts[1]:.0f} " in rows["audit_design"].iloc[0]
