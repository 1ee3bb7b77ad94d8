"""The alternatives of share_test."""

import numpy as np
import pytest
from scipy import stats

import ocq


def printed(result):
    return " ".join(repr(result).split())


@pytest.mark.parametrize(("share", "shift"), [(0.9, 5), (0.5, 1.5), (0, 2)])
def test_a_batch_on_the_limit_is_seldom_accepted(share, shift, small_study):
    # Nearer defects break the assumption. book/benchmarks/acceptance.py measures by how much.
    tables = (small_study(share, shift, seed) for seed in range(40))
    accepted = sum(
        ocq.share_test(*pair, share, alternative="greater").p_value <= 0.1 for pair in tables
    )
    assert stats.binomtest(accepted, 40, 0.1, "greater").pvalue > 0.05


def test_a_clean_batch_is_accepted_and_a_spoilt_one_is_not(mixture):
    positives, sample = mixture(0.9, m=2000, n=4000)
    options = {"by": np.repeat(["clean", "spoilt"], 2000), "alternative": "greater"}
    table = ocq.share_test(positives, sample, 0.9, **options)
    assert table["p_value"][0] < 0.01 and table["p_value"][1] == 1
    assert table["conf_high"].tolist() == [1, 1]


@pytest.mark.parametrize(("stated", "side"), [(0.43, "greater"), (0.51, "less")])
def test_two_sides_double_the_p_value_and_give_the_interval_of_quantify(stated, side, mixture):
    tables = mixture(0.5 if side == "greater" else 0.49)
    one, two = (ocq.share_test(*tables, stated, alternative=name) for name in (side, "two-sided"))
    assert 1e-9 < one.p_value < 0.4
    assert two.p_value == pytest.approx(2 * one.p_value, rel=1e-3)
    result = ocq.quantify(*tables)
    assert (two.conf_low, two.conf_high) == (result.conf_low, result.conf_high)


def test_the_lower_limit_crosses_the_share_at_the_p_value(mixture):
    tables = mixture(0.5)
    p_value = ocq.share_test(*tables, 0.43, alternative="greater").p_value
    for factor, above in ((1.01, True), (0.99, False)):
        test = ocq.share_test(*tables, 0.43, alternative="greater", conf_level=1 - factor * p_value)
        assert (test.conf_low > 0.43) is above


def test_each_alternative_says_what_it_assumes(mixture):
    less, greater, both = (
        printed(ocq.share_test(*mixture(1), 0.98, alternative=name))
        for name in ("less", "greater", "two-sided")
    )
    assert "thin out" not in less and "does not show that the share reaches 0.98" in less
    assert "is above 0.98" in greater and "lower limit" in greater and "thin out" in greater
    assert "is not 0.98" in both and "higher also assumes" in both


@pytest.mark.parametrize(
    ("share", "alternative", "message"),
    [(1, "greater", "share must lie"), (0, "less", "share must lie"), (0.5, "more", "'two-sided'")],
)
def test_an_impossible_alternative_is_refused(share, alternative, message, mixture):
    with pytest.raises(ValueError, match=message):
        ocq.share_test(*mixture(0.5), share, alternative=alternative)


def test_a_large_batch_that_is_nearly_pure_is_accepted():
    rng = np.random.default_rng(0)
    reference = ocq.fit(rng.normal(size=(30_000, 4)))
    for _ in range(6):
        batch = rng.normal(size=(20_000, 4))
        batch[:40] += 4
        assert ocq.share_test(reference, batch, 0.98, alternative="greater").p_value < 0.05
