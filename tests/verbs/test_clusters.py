"""Samples drawn in clusters that differ in their mix."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

import ocq

COLUMNS = ["x", "y"]


def traps(rng, count=20, rows=40):
    trap = np.repeat(np.arange(count), rows)
    positive = rng.random(len(trap)) < expit(rng.normal(0, 1.2, count))[trap]
    table = pd.DataFrame(rng.normal(size=(len(trap), 2)) + 7 * ~positive[:, None], columns=COLUMNS)
    return table.assign(trap=trap, positive=positive)


@pytest.fixture(scope="module")
def known():
    rows = np.random.default_rng(0).normal(size=(1000, 2))
    return pd.DataFrame(rows, columns=COLUMNS).assign(trap=-1 - np.arange(1000) // 10)


@pytest.fixture(scope="module")
def reference(known):
    return ocq.fit(known[COLUMNS])


@pytest.fixture(scope="module")
def surveys():
    return pd.concat(
        map(traps, np.random.default_rng(1).spawn(120)), keys=range(120), names=["run"]
    )


def test_the_interval_is_as_wide_as_statsmodels_makes_it_from_the_true_classes(reference):
    rows = traps(np.random.default_rng(2), 60)
    model = sm.OLS(rows["positive"].astype(float), np.ones(len(rows)))
    robust = model.fit(cov_type="cluster", cov_kwds={"groups": rows["trap"]}, use_t=True)
    result = ocq.quantify(reference, rows, cluster="trap", population=True)
    expected = robust.conf_int().iloc[0].tolist()
    assert [result.conf_low, result.conf_high] == pytest.approx(expected, abs=0.015)


def test_the_population_is_covered(reference, surveys):
    def covered(**options):
        table = ocq.quantify(reference, surveys, by="run", population=True, **options)
        return ((table["conf_low"] <= 0.5) & (table["conf_high"] >= 0.5)).mean()

    assert covered() < 0.85 and covered(cluster="trap") >= 0.93


def test_differences_keep_their_level(reference, surveys):
    run = surveys.index.get_level_values("run").to_numpy()
    pairs = ocq.share_difference(
        reference,
        surveys,
        by=pd.Series(run % 2, surveys.index, name="side"),
        within=run // 2,
        cluster="trap",
        population=True,
    )
    assert (pairs["p_value"] < 0.05).sum() <= 6


def test_named_units_are_the_default_and_every_form_agrees(known):
    reference, rows = ocq.fit(known, groups="trap"), traps(np.random.default_rng(3))
    expected = ocq.quantify(reference, rows, population=True)
    assert expected.conf_high - expected.conf_low > 0.18
    for sample, cluster in (
        (rows, rows["trap"].to_numpy()),
        (iter([rows[:333], rows[333:]]), "trap"),
    ):
        result = ocq.quantify(reference, sample, cluster=cluster, population=True)
        assert result.conf_high == pytest.approx(expected.conf_high)
    assert ocq.diagnose(reference, rows, population=True).result.conf_high == expected.conf_high


def test_clusters_do_not_touch_the_share_in_the_sample(reference):
    rows = traps(np.random.default_rng(4))
    plain, clustered = (ocq.quantify(reference, rows, cluster=one) for one in (None, "trap"))
    pd.testing.assert_frame_equal(plain.to_frame(), clustered.to_frame())


def test_one_cluster_stands_for_itself_alone(reference):
    rows = traps(np.random.default_rng(5), 1, 200)
    assert "one cluster" in repr(ocq.quantify(reference, rows, cluster="trap", population=True))


def test_bad_clusters_are_refused(known, reference):
    rows = traps(np.random.default_rng(6))
    with pytest.raises(ValueError, match="cluster has an empty entry"):
        ocq.quantify(reference, rows.assign(trap=rows["trap"].shift()), cluster="trap")
    with pytest.raises(ValueError, match="both a feature and the cluster"):
        ocq.quantify(reference, rows, cluster="x")
    with pytest.raises(TypeError, match="cluster must name a column"):
        ocq.quantify(reference, iter([rows]), cluster=rows["trap"])
