import io
import pickle

import numpy as np
import pandas as pd
import pytest

import ocq

COLUMNS = list("abcd")
# The field's positives lie further from the laboratory's than its negatives do.
POSITIVES, NEGATIVES = np.array([7, 7, 0, 0]), np.array([0, 0, 5, 0])


def night(share, seed, n=400, positives=POSITIVES, negatives=NEGATIVES):
    truth = np.arange(n) < round(share * n)
    cells = np.random.default_rng(seed).normal(
        np.where(truth[:, None], positives, negatives), size=(n, 4)
    )
    return pd.DataFrame(cells, columns=COLUMNS).assign(truth=truth)


def figures(result):
    return result.estimate, result.conf_low, result.conf_high


def through_a_file(table, **options):
    return pd.read_csv(io.StringIO(table.to_csv(**options)))


@pytest.fixture(scope="module")
def known():
    return night(1, 0, 200, positives=0)[COLUMNS]


@pytest.fixture(scope="module")
def laboratory(known):
    return ocq.fit(known)


@pytest.fixture(scope="module")
def checked(laboratory):
    return ocq.audit_rows(laboratory, night(0.5, 1), 40)


@pytest.fixture(scope="module")
def field(laboratory, checked):
    return ocq.refit(laboratory, checked, "truth")


@pytest.fixture(scope="module")
def season():
    nights = [night(share, 10 + at).assign(night=at) for at, share in enumerate([0, 0.3, 0.8, 1])]
    return pd.concat(nights, ignore_index=True)


def test_a_season_is_counted_where_the_laboratory_finds_nothing(laboratory, field, season):
    assert ocq.quantify(laboratory, season, drift=False).estimate < 0.02
    counts, truth = ocq.quantify(field, season, by="night"), np.array([0, 0.3, 0.8, 1])
    assert counts["estimate"].tolist() == pytest.approx(truth, abs=0.02)
    assert ((counts["conf_low"] <= truth) & (truth <= counts["conf_high"])).all()
    assert isinstance(field, ocq.Reference) and "positives differ" in " ".join(repr(field).split())
    again = ocq.quantify(pickle.loads(pickle.dumps(field)), season, by="night")
    pd.testing.assert_frame_equal(again, counts)


def test_the_limits_allow_for_twenty_verdicts_of_each_kind(field):
    result, rate = ocq.quantify(field, night(0.5, 2, 20_000)), 0.025 ** (1 / 20)
    assert figures(result) == pytest.approx((0.5, 1 - 0.5 / rate, 0.5 / rate), abs=0.01)
    assert "audited" in result.assumption


def test_the_interval_covers_where_the_classes_overlap(laboratory):
    close, errors, covered = {"negatives": np.array([7, 7, 2.5, 0])}, [], []
    for seed in range(20):
        rows = ocq.audit_rows(laboratory, night(0.5, seed, 80, **close), 40, drift=False)
        share = [0.1, 0.9][seed % 2]
        result = ocq.quantify(
            ocq.refit(laboratory, rows, "truth"), night(share, 99 + seed, **close)
        )
        errors.append(abs(result.estimate - share))
        covered.append(result.conf_low <= share <= result.conf_high)
    assert sum(covered) >= 19 and np.mean(errors) < 0.08


def test_a_new_kind_of_negative_is_not_taken_for_positive(field):
    result = ocq.quantify(field, night(0.3, 3, negatives=3 * POSITIVES))
    assert result.estimate == pytest.approx(0.3, abs=0.02)


def test_without_drift_the_reference_counts_as_it_did():
    alike = {"positives": 0, "negatives": 5}
    reference = ocq.fit(night(1, 0, 600, **alike)[COLUMNS])
    rows = ocq.audit_rows(reference, night(0.5, 1, **alike), 40)
    field, later = ocq.refit(reference, rows, "truth"), night(0.2, 2, **alike)
    assert figures(ocq.quantify(field, later)) == figures(ocq.quantify(reference, later))
    assert figures(ocq.quantify(field, rows)) == pytest.approx((0.5, 0.475, 0.525))


def test_audited_rows_count_by_their_verdicts(laboratory):
    sample = night(
        0.5, 1, 100, negatives=POSITIVES
    )  # nothing but a verdict tells the classes apart
    rows = ocq.audit_rows(laboratory, sample, 80)
    field = ocq.refit(laboratory, through_a_file(rows, float_format="%.15g"), "truth")
    result, yes = ocq.quantify(field, sample), rows["truth"].sum() / 100
    assert yes <= result.conf_low < 0.5 < result.conf_high <= yes + 0.2 + 1e-9
    chances = ocq.augment(field, sample)["chance"][rows.index]
    assert chances.tolist() == pytest.approx(rows["truth"].astype(float).tolist(), abs=1e-6)


def test_rows_that_only_tie_with_audited_ones_are_not_known(known):
    laboratory, first, later = (
        (table[COLUMNS] / 2).round() for table in (known, night(0.5, 1), night(0.3, 2))
    )
    rows = ocq.audit_rows(laboratory, first, 40)
    result = ocq.quantify(ocq.refit(laboratory, rows, rows.index < 200), later)
    assert not any("audited rows" in note for note in result.notes)


def test_each_verdict_weighs_as_the_rows_that_it_stands_for(laboratory):
    """A tenth of the positives look like negatives, but they are half of those checked."""

    def sites(seed):
        large = night(0.5, seed, 1800).assign(site="large")
        small = night(0.5, seed + 1, 200, positives=NEGATIVES).assign(site="small")
        return pd.concat([large, small], ignore_index=True)

    field = ocq.refit(laboratory, ocq.audit_rows(laboratory, sites(1), 60, by="site"), "truth")
    for method in ("adaptive", "pat"):
        result = ocq.quantify(field, sites(3), method=method)
        assert result.estimate == pytest.approx(0.5, abs=0.03 if method == "adaptive" else 0.08)


def test_a_table_of_two_rounds_comes_back_from_a_spreadsheet(laboratory, checked, field):
    later, both = night(0.3, 2), ocq.audit_rows(laboratory, night(0.5, 1), 80, after=checked)
    saved = through_a_file(both.sort_values("b").iloc[:, ::-1].rename(columns=str.upper))
    before, after = (
        ocq.quantify(one, later) for one in (field, ocq.refit(laboratory, saved, "truth"))
    )
    assert after.estimate == pytest.approx(0.3, abs=0.01)
    assert after.conf_high - after.conf_low < 0.6 * (before.conf_high - before.conf_low)
    unfinished = both["truth"].where(both["audit_round"] == 1)
    assert figures(ocq.quantify(ocq.refit(laboratory, both, unfinished), later)) == figures(before)


def test_blanks_widen_the_interval(laboratory, checked):
    later, verdicts = night(0.5, 2), checked["truth"].astype(object)
    hard = checked.copy()
    hard.loc[hard.index[:4], COLUMNS] = [*(POSITIVES + NEGATIVES) / 2 + np.eye(4)]
    verdicts.iloc[:4] = None
    easy, unsure = (
        ocq.quantify(ocq.refit(laboratory, t, verdicts), later) for t in (checked, hard)
    )
    sure = ocq.quantify(ocq.refit(laboratory, checked, "truth"), later)
    for result in (easy, unsure):
        assert result.conf_high - result.conf_low > sure.conf_high - sure.conf_low + 0.05
        assert result.estimate == pytest.approx(0.5, abs=0.02)


def test_with_no_negative_the_audited_positives_serve_alone(laboratory, checked):
    field = ocq.refit(laboratory, checked, checked["truth"].where(checked["truth"]))
    result = ocq.quantify(field, night(0.3, 2))
    assert result.conf_low < 0.3 < result.conf_high and abs(result.estimate - 0.3) < 0.06


def test_every_verb_takes_the_result(field, season):
    later = night(0.3, 2)
    whole = ocq.quantify(field, season, by="night")
    chunks = (season[at : at + 300] for at in range(0, len(season), 300))
    pd.testing.assert_frame_equal(ocq.quantify(field, chunks, by="night"), whole)
    assert ocq.quantify(field, later, method="pat").estimate == pytest.approx(0.3, abs=0.08)
    assert ((ocq.augment(field, later)["chance"] > 0.5) == later["truth"]).mean() > 0.98
    assert ocq.diagnose(field, later).result.estimate == pytest.approx(0.3, abs=0.02)
    assert ocq.share_test(field, later, 0.5).p_value < 0.01
    assert ocq.share_test(field, later, 0.3, alternative="two-sided").p_value > 0.5
    pairs = ocq.share_difference(field, season, by="night", against=1)
    assert pairs["differs"].all() and (pairs["conf_low"] < [-0.3, 0.5, 0.7]).all()
    assert (pairs["conf_high"] >= [-0.3, 0.5, 0.7]).all()
    assert not ocq.share_difference(field, later, by=later.index % 2)["differs"].item()
    rows = ocq.audit_rows(field, later, 40)
    assert ocq.audit(rows, "truth").agreement == "consistent"
    classes = {"target": field, "other": night(0, 5)[COLUMNS]}
    shares = ocq.quantify(classes, later, exclusive=True)["estimate"]
    assert shares.tolist() == pytest.approx([0.3, 0.7, 0], abs=0.04)


def test_arrays_come_back_from_a_file_too(known):
    reference = ocq.fit(known.to_numpy())
    rows = ocq.audit_rows(reference, night(0.5, 1)[COLUMNS].to_numpy(), 40)
    field = ocq.refit(reference, through_a_file(rows.assign(seen=rows.index < 200)), "seen")
    result = ocq.quantify(field, night(0.3, 2)[COLUMNS].to_numpy())
    assert result.estimate == pytest.approx(0.3, abs=0.02)


def test_covariates_units_categories_and_empty_cells_carry_over(known):
    def dressed(table, seed):
        rng = np.random.default_rng(seed)
        heat, n = rng.uniform(0, 10, len(table)), len(table)
        return table.assign(
            a=table["a"] + heat,
            d=table["d"].mask(rng.random(n) < 0.05),
            heat=heat,
            colour=rng.choice(["red", "blue"], n),
            animal=1000 * seed + np.arange(n) // 4,
        )

    reference = ocq.fit(dressed(known, 0), given="heat", groups="animal")
    field = ocq.refit(reference, ocq.audit_rows(reference, dressed(night(0.5, 1), 1), 40), "truth")
    later = dressed(night(0.3, 2), 2)
    for result in (ocq.quantify(field, later), ocq.diagnose(field, later).result):
        assert result.estimate == pytest.approx(0.3, abs=0.03)
        assert result.conf_low < 0.3 < result.conf_high


@pytest.mark.parametrize("positives", [POSITIVES, -POSITIVES])
def test_a_later_audit_can_refit_the_result_again(field, positives):
    rows = ocq.audit_rows(field, night(0.5, 4, positives=positives), 30)
    result = ocq.quantify(ocq.refit(field, rows, "truth"), night(0.3, 2, positives=positives))
    assert result.estimate == pytest.approx(0.3, abs=0.02) and "audited" in result.assumption


def test_a_column_of_few_values_may_differ_from_the_laboratory(known):
    def dialled(table, first):
        return table.assign(dial=first + np.arange(len(table)) % 3)

    reference = ocq.fit(dialled(known, 0))
    rows = ocq.audit_rows(reference, dialled(night(0.5, 1), 5), 40)
    result = ocq.quantify(ocq.refit(reference, rows, "truth"), dialled(night(0.3, 2), 5))
    assert result.estimate == pytest.approx(0.3, abs=0.02)


def test_what_cannot_be_learnt_from_gets_an_error_that_says_what_to_do(laboratory, checked, field):
    with pytest.raises(ValueError, match=r"4 positives.*at least 5.*after=rows"):
        ocq.refit(laboratory, checked, np.arange(40) < 4)
    with pytest.raises(ValueError, match="7 positives, and refit needs at least 10, or 5 if"):
        ocq.refit(laboratory, checked, ["yes"] * 7 + [""] * 33)
    with pytest.raises(ValueError, match=r"'b' is missing from rows.*restore it"):
        ocq.refit(laboratory, checked.drop(columns="b"), "truth")
    with pytest.raises(ValueError, match="missing audit_id"):
        ocq.refit(laboratory, checked[checked["truth"]], "truth")
    with pytest.raises(ValueError, match="already learnt from some of these rows"):
        ocq.refit(field, checked, "truth")


def heated(table, seed):
    heat = np.random.default_rng(seed).uniform(-1, 1, len(table))
    return table.assign(heat=heat, d=table["d"] + 3 * heat)


def refitted_given_heat(audited_share):
    laboratory = ocq.fit(heated(night(1, 0, 200, positives=0), 0), columns=COLUMNS, given="heat")
    rows = ocq.audit_rows(laboratory, heated(night(audited_share, 1), 1), 100)
    return ocq.refit(laboratory, rows, "truth")


def test_a_group_that_cannot_be_judged_is_not_read_as_all_positive():
    sample = heated(night(0.3, 2), 2)
    sample.loc[300:, "heat"] = 9
    table = ocq.quantify(refitted_given_heat(0.5), sample, by=sample["heat"] > 5)
    assert table.loc[1, ["estimate", "conf_low", "conf_high"]].tolist() == [0.5, 0, 1]


@pytest.mark.parametrize(("audited_share", "drift"), [(0.5, 0.5), (1, True)])
def test_a_score_is_learnt_on_top_of_a_refit_with_known_conditions(audited_share, drift):
    result = ocq.quantify(refitted_given_heat(audited_share), heated(night(0.3, 2), 2), drift=drift)
    assert result.conf_low <= 0.3 <= result.conf_high and abs(result.estimate - 0.3) < 0.06
