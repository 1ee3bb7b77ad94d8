import io
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ocq
from ocq.verbs.writing.words import percent

ROOT = Path(__file__).parents[2]
FEATURES = ["wingbeat_hz", "harmonic_db", "flight_ms", "shadow_mm"]


@pytest.fixture(scope="module")
def positives():
    return ocq.datasets.simulate_trap(300, share=1, nights=20, rng=1)


@pytest.fixture(scope="module")
def reference(positives):
    return ocq.fit(positives, columns=FEATURES)


@pytest.fixture(scope="module")
def sample():
    return ocq.datasets.simulate_trap(1100, nights=9, rng=2)


@pytest.fixture(scope="module")
def nightly(reference, sample):
    return ocq.quantify(reference, sample, by="night", conf_level=0.9, population=True)


def figures(text):
    """Read each estimate and its limits back from the prose."""
    found = re.findall(r"([\d.]+)% \([\d.]+% CI ([\d.]+)% to ([\d.]+)%", text)
    return np.array(found, float) / 100


def reads_out(text, table):
    wanted = ocq.tidy(table)[["estimate", "conf_low", "conf_high"]].to_numpy()
    return figures(text) == pytest.approx(wanted, abs=0.00051)


def test_an_estimate_states_its_methods_and_its_figures(reference, sample):
    result = ocq.quantify(reference, sample)
    text = ocq.report(result)
    assert reads_out(text, result)
    stated = ["1,100 rows", "300 labelled positives", "shadow_mm", "adaptive", "this sample"]
    stated += [result.assumption, "was allowed for", f"ocq {ocq.__version__}, with random seed 0."]
    assert [part for part in stated if part not in text] == []
    assert not re.search("weight|cluster|adjusted|audit", text)
    assert ocq.report(pickle.loads(pickle.dumps(result))) == text
    assert ocq.report(ocq.diagnose(reference, sample)) == text


@pytest.mark.parametrize(
    ("options", "stated"),
    [
        ({"drift": False}, "was not allowed for. The limits assume no drift"),
        ({"drift": 0.5}, "no positive has moved by more than 0.5 standard deviations"),
        ({"method": "pat", "q": 0.4}, "(mahalanobis), by PAT (q = 0.4)"),
        ({"method": "odin"}, "was not allowed for"),
        ({"population": True}, "the population, from which the rows are"),
        ({"population": True, "cluster": "night"}, "drawn in 9 clusters (night)"),
        ({"population": True, "cluster": np.arange(1100) % 7}, "drawn in 7 clusters."),
        ({"weights": np.arange(1100) % 3 + 1}, "weighted by their sampling weights"),
        ({"rng": 5}, "random seed 0 for fit and random seed 5 for quantify"),
        ({"rng": np.random.default_rng(0)}, "an unrecorded random seed for quantify"),
    ],
)
def test_each_option_shows(reference, sample, options, stated):
    assert stated in ocq.report(ocq.quantify(reference, sample, **options))


def test_clusters_are_claimed_only_where_the_limits_used_them(positives, sample):
    reference = ocq.fit(positives, columns=FEATURES, groups="night", given="site", rng=3)
    own, wider = (
        ocq.report(ocq.quantify(reference, sample, method="pat", population=flag))
        for flag in (False, True)
    )
    assert "cluster" not in own and "9 clusters (night)" in wider
    assert all(part in own for part in ("from 20 individuals", "with site", "seed 3 for fit"))


def test_a_stream_states_all_its_rows(reference, sample):
    text = ocq.report(ocq.quantify(reference, (sample for _ in range(3)), method="pat"))
    assert "3,300 rows" in text


def test_ready_scores_state_a_seed_only_if_they_use_one():
    labelled, scores = np.linspace(0, 1, 200), np.linspace(-1, 1, 400)
    assert "no random numbers" in ocq.report(ocq.pat(labelled, scores))
    for method in (ocq.odin, ocq.pat_odin):
        assert "random seed 7" in ocq.report(method(labelled, scores, rng=7))
    batch = ocq.pat(labelled, scores.reshape(2, 200))
    assert "2 samples of 200 rows" in ocq.report(batch) and reads_out(ocq.report(batch), batch)


def test_a_long_table_is_given_by_its_range_and_chosen_rows_in_full(nightly):
    text = ocq.report(nightly)
    assert "9 groups by night" in text and "90% confidence limits concern the population" in text
    assert reads_out(text, nightly.loc[nightly["estimate"].agg(["idxmin", "idxmax"])])
    chosen = ocq.report(nightly.iloc[[1, 4]])
    assert reads_out(chosen, nightly.iloc[[1, 4]]) and "for night 2024-06-05." in chosen


def test_a_table_still_saves_as_parquet_and_keeps_its_methods(nightly):
    assert ocq.report(pd.read_parquet(io.BytesIO(nightly.to_parquet()))) == ocq.report(nightly)


def test_keys_may_be_numbered_or_empty(reference, sample):
    keys = pd.Series(["a", None] * 550, name=0)
    text = ocq.report(ocq.quantify(reference, sample, by=keys, method="pat"))
    assert "for 0 a and" in text and "for 0 unknown." in text


@pytest.mark.parametrize("exclusive", [False, True])
def test_classes_share_what_is_common_and_are_named_where_they_differ(reference, sample, exclusive):
    others = ocq.datasets.simulate_trap(1000, share=0, rng=3)
    flies = others.loc[others["species"] == "fly", FEATURES].head(150)
    table = ocq.quantify({"target": reference, "fly": flies}, sample, exclusive=exclusive)
    text = ocq.report(table)
    assert reads_out(text, table) and text.count("adaptive") == 1
    assert "For target, our examples were 300" in text and "For fly, our examples were 150" in text
    assert ("exclude one another" in text) == ("share of the rest" in text) == exclusive


def test_a_remark_is_kept_without_its_advice(reference, sample):
    result = ocq.quantify(reference, sample[sample["species"] == "cousin"])
    assert "ocq.audit_rows" in repr(result)
    text = ocq.report(result)
    assert "Hardly any row resembles" in text and "ocq.audit_rows" not in text


def test_a_test_claims_only_what_it_showed(reference, sample):
    below = ocq.share_test(reference, sample, 0.6)
    assert f"95% upper limit {100 * below.conf_high:.1f}%" in ocq.report(below)
    assert "showed that the share is below 60% (p <" in ocq.report(below)
    above = ocq.report(ocq.share_test(reference, sample, 0.6, alternative="greater"))
    assert "did not show that the share is above 60% (p = 1)" in above
    table = ocq.share_test(reference, sample, 0.4, by="night", alternative="two-sided")
    assert f"other than 40% in {(table['p_value'] < 0.05).sum()} of 9 groups" in ocq.report(table)


def test_a_difference_names_its_direction_and_its_correction(reference, sample):
    peak = sample.assign(peak=sample["night"].dt.day.between(4, 6))
    pair = ocq.share_difference(reference, peak, by="peak")
    text = ocq.report(pair)
    assert f"was {100 * pair['estimate'][0]:.1f} percentage points" in text
    assert re.search(r"was -.* for peak False \(.*\) minus peak True .* showed a difference", text)
    pairs = ocq.share_difference(reference, sample, by="site", within="night")
    text = ocq.report(pairs.head(1))
    assert "within night 2024-06-01" in text and "9 comparisons by Holm's" in text


def test_an_audit_and_its_refit_say_what_was_checked(reference, sample):
    far = sample.assign(wingbeat_hz=sample["wingbeat_hz"] + 150)
    rows = ocq.audit_rows(reference, far, 50, rng=4)
    verdicts = rows["species"] == "target"
    result = ocq.audit(rows, verdicts)
    text = ocq.report(result)
    assert reads_out(text, result)
    assert all(part in text for part in ("1,100 rows", "50 rows picked", "seed 4", "cannot bias"))
    later = ocq.report(ocq.quantify(ocq.refit(reference, rows, verdicts), far))
    assert f"found {verdicts.sum()} positives and {(~verdicts).sum()} negatives" in later
    assert "like the audited ones" in later and "adaptive" not in later
    stated = ocq.report(ocq.quantify(ocq.refit(reference, rows, verdicts), far, drift=0.5))
    assert "audited positives alone" in stated and "audited positives alone" not in later


def test_an_audit_by_group_counts_its_blanks(reference, sample):
    rows = ocq.audit_rows(reference, sample, 20, by="site")
    verdicts = (rows["species"] == "target").astype(float)
    verdicts.iloc[:3] = np.nan
    table = ocq.audit(rows, verdicts)
    text = ocq.report(table)
    assert reads_out(text, table) and "40 rows picked" in text and "3 blank verdicts" in text


def test_a_model_states_its_formula_its_clusters_and_each_term(reference, sample):
    model = ocq.share_glm(reference, sample, "site", cluster="night", drift=0.2, rng=2)
    text, site = ocq.report(model), ocq.tidy(model).iloc[1]
    stated = ["logistic regression", "on site", "1,100 rows", "9 clusters (night)", "population"]
    stated += ["more than 0.2 standard", "seed 2 for share_glm"]
    assert [part for part in stated if part not in text] == []
    [read] = re.findall(r"and (\S+) \(95% CI (\S+) to (\S+), p = (\S+)\) for site\[T.village", text)
    wanted = site[["estimate", "conf_low", "conf_high", "p_value"]].tolist()
    assert [*map(float, read)] == pytest.approx(wanted, rel=0.05)


def test_what_cannot_be_reported_is_refused_with_the_remedy(nightly):
    with pytest.raises(TypeError, match="result of quantify"):
        ocq.report(0.3)
    with pytest.raises(ValueError, match="save it as CSV"):
        ocq.report(pd.read_csv(io.StringIO(nightly.to_csv())))
    with pytest.raises(ValueError, match="lost its column 'conf_low'"):
        ocq.report(nightly.drop(columns="conf_low"))
    with pytest.raises(ValueError, match="no rows"):
        ocq.report(nightly.head(0))


def test_no_share_is_rounded_to_none_or_all():
    shares = [0, 0.00004, 0.3126, 0.99997, 1]
    assert [*map(percent, shares)] == ["0%", "0.004%", "31.3%", "99.997%", "100%"]


def test_the_citations_agree_with_the_book(nightly):
    book, citation = ((ROOT / name).read_text() for name in ("book/references.md", "CITATION.cff"))
    dois = re.findall(r"10\.\d{4}/\S+", f"{ocq.report(nightly)} {citation}")
    assert len(dois) == 3 and all(f"https://doi.org/{doi})" in book for doi in dois)
    assert f"\nversion: {ocq.__version__}\n" in citation
