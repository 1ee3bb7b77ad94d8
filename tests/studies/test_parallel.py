"""Both studies on every backend. They share this file so that workers start only once."""

from functools import partial

import joblib
import pandas as pd
import pytest
from dask.distributed import Client
from sklearn.ensemble import ExtraTreesClassifier

import ocq

TABLE = ocq.datasets.simulate_unimodal(targets=90, outliers=60)
evaluation = partial(
    ocq.evaluate, TABLE, "label", positive="target", splits=3, samples=5, progress=False
)
STUDIES = [
    partial(
        evaluation,
        methods={"pat": "pat", "odin": "odin", "mine": lambda _, rows: (rows["x1"] < 20).mean()},
    ),
    partial(
        ocq.imbalance_sweep,
        TABLE,
        "label",
        target="target",
        classifiers=[ExtraTreesClassifier(3), ocq.mahalanobis, "MLP"],
        folds=3,
        levels=3,
        progress=False,
    ),
]
assert_same = partial(pd.testing.assert_frame_equal, check_exact=True)


@pytest.fixture(scope="module")
def expected():
    return [study() for study in STUDIES]


def test_the_multiprocessing_backend_gives_the_same_result(expected):
    with joblib.parallel_config(backend="multiprocessing"):
        # This backend cannot send a lambda.
        trials, sweep = evaluation(methods=["pat", "odin"], n_jobs=2), STUDIES[1](n_jobs=2)
    assert_same(trials, expected[0].query("method != 'mine'").reset_index(drop=True))
    assert_same(sweep, expected[1])


def test_the_default_backend_gives_the_same_result(expected):
    for study, table in zip(STUDIES, expected, strict=True):
        assert_same(study(n_jobs=2), table)


def test_dask_gives_the_same_result(expected):
    cluster = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None}
    with Client(host="127.0.0.1", **cluster) as client, joblib.parallel_config(backend="dask"):
        done = [0]
        for study, table in zip(STUDIES, expected, strict=True):
            assert_same(study(n_jobs=-1), table)
            done += client.run(lambda dask_worker: dask_worker.state.executed_count).values()
            assert done[-1] > done[-2]
