import numpy as np
import pytest

import ocq


def mean_width(tables, **options):
    results = ocq.tidy([ocq.quantify(*pair, **options) for pair in tables])
    return (results["conf_high"] - results["conf_low"]).mean()


@pytest.mark.parametrize(
    "given",
    [
        {"share": 0.3, "width": 0.06, "n_positives": 300},
        {"share": 0.9, "width": 0.12, "n": 300},
        {"share": 0.5, "n": 200, "n_positives": 200, "population": True},
    ],
)
def test_planned_widths_come_true_within_a_fifth(given, mixture):
    study = ocq.plan(**given)
    tables = (mixture(study.share, m=study.n_positives, n=study.n, seed=s) for s in range(80))
    width = mean_width(tables, population=study.population)
    assert width == pytest.approx(given.get("width", study.width), rel=0.2)
    assert "assumes distinct classes" in repr(study)


def test_a_pilot_allows_for_overlap(mixture):
    sizes = {"share": 0.4, "n": 600, "n_positives": 500}
    pilots = (mixture(0.4, m=300, n=300, shift=1.5, seed=seed) for seed in range(95, 105))
    studies = [ocq.plan(**sizes, reference=known, sample=rows) for known, rows in pilots]
    study = studies[0]
    width = mean_width(mixture(0.4, m=500, n=600, shift=1.5, seed=seed) for seed in range(10))
    assert width == pytest.approx(np.mean([one.width for one in studies]), rel=0.2)
    assert study.width > 3 * ocq.plan(**sizes).width and "as they did in the pilot" in repr(study)


def test_planned_power_comes_true(mixture):
    study = ocq.plan(share=0.9, against=0.8, power=0.6, n_positives=300)
    tables = (mixture(0.9, m=300, n=study.n, seed=seed) for seed in range(30))
    tests = [ocq.share_test(*pair, 0.8, alternative=study.alternative) for pair in tables]
    assert np.mean([test.p_value <= 0.05 for test in tests]) == pytest.approx(0.6, abs=0.2)
    # Counts are whole, so the power rises in jumps.
    fewer = ocq.plan(share=0.9, against=0.8, n=study.n - 10, n_positives=300)
    assert fewer.power < 0.6 <= ocq.tidy(study)["power"].item()


def test_plans_hold_for_few_labelled_rows_and_for_a_pure_batch(mixture):
    width = mean_width(mixture(0.5, m=110, n=500, seed=seed) for seed in range(120))
    assert width <= ocq.plan(share=0.5, n=500, n_positives=110).width < 1.3 * width
    study = ocq.plan(share=1, against=0.9, power=0.8, n_positives=500)
    tables = (mixture(1, m=500, n=study.n, seed=seed) for seed in range(50))
    tests = [ocq.share_test(*pair, 0.9, alternative="greater") for pair in tables]
    assert np.mean([test.p_value <= 0.05 for test in tests]) > 0.7


def test_it_says_when_no_sample_is_large_enough():
    with pytest.raises(ValueError, match=r"No number of sample rows.*only 30 labelled.*at least"):
        ocq.plan(share=0.5, width=0.1, n_positives=30)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "Give two of width, n and n_positives"),
        ({"n_positives": 100, "width": 0.1}, "Give two of"),
        ({"width": 10}, "width must lie"),
        ({"n_positives": 5}, "n_positives must be at least 10"),
        ({"n_positives": 10**7}, "n_positives must be at most"),
        ({"power": 0.8}, "give against="),
        ({"width": 0.1, "against": 0.4}, "not both"),
        ({"power": 0.8, "against": 0.4, "alternative": "less"}, "no test can show"),
        ({"width": 0.1, "sample": np.zeros((5, 2))}, "both reference= and sample="),
    ],
)
def test_a_plan_that_makes_no_sense_is_refused(given, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ocq.plan(share=0.5, n=100, **given)


def test_a_pilot_that_has_drifted_is_refused(mixture):
    reference, sample = mixture(0.5, m=800, n=800)
    with pytest.raises(ValueError, match="drifted from the labelled ones"):
        ocq.plan(
            share=0.5,
            n=99,
            n_positives=99,
            reference=reference,
            sample=sample + np.array([0.4, -0.4, 0.4, -0.4]),
        )


def test_a_pilot_without_negatives_is_refused(mixture):
    reference, sample = mixture(1)
    with pytest.raises(ValueError, match="too few to show"):
        ocq.plan(share=0.5, n=100, n_positives=100, reference=reference, sample=sample)


@pytest.mark.parametrize("options", [{"given": "heat"}, {"weights": "weight"}])
def test_a_plan_of_the_pilots_size_has_the_pilots_width(options, frames):
    positives, sample = frames(0.3)
    rng = np.random.default_rng(0)
    positives = positives.assign(heat=rng.random(len(positives)))
    sample = sample.assign(heat=1.5 * rng.random(400), weight=rng.lognormal(size=400))
    reference = ocq.fit(positives, columns=positives.columns[:-1], given=options.get("given"))
    pilot = {"sample": sample, "weights": options.get("weights"), "population": True}
    found = ocq.quantify(reference, **pilot)
    study = ocq.plan(share=0.3, n=400, n_positives=len(positives), reference=reference, **pilot)
    assert study.width == pytest.approx(found.conf_high - found.conf_low, rel=0.2)


def test_a_pilot_beyond_the_labelled_conditions_is_refused(frames):
    positives, sample = frames(0.3)
    reference = ocq.fit(positives.assign(heat=np.arange(len(positives)) % 7), given="heat")
    with pytest.raises(ValueError, match="0 negatives within the labelled conditions"):
        ocq.plan(
            share=0.3, n=400, n_positives=300, reference=reference, sample=sample.assign(heat=9)
        )
