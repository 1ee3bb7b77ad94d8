import numpy as np
import pytest

from ocq.studies.openset import class_sweep, evaluate, summarise, threshold_sweep

QUICK = {"positive": "p", "splits": 3, "samples": 4, "progress": False}


def test_counting_loses_the_share_below_the_threshold_and_pat_restores_it(blobs):
    sweep = threshold_sweep(blobs, "label", quantiles=[0.2, 0.6], shares=[1], **QUICK)
    bias = summarise(sweep, by="quantile").set_index(["method", "quantile"])["bias"]
    np.testing.assert_allclose(bias["fixed threshold"], [-0.2, -0.6], atol=0.06)
    np.testing.assert_allclose(bias["pat"], 0, atol=0.1)


def test_sweep_passes_through_the_default_pat(blobs):
    sweep = threshold_sweep(blobs, "label", **QUICK).query("method == 'pat' and quantile == 0.25")
    plain = evaluate(blobs, "label", methods="pat", **QUICK)
    np.testing.assert_array_equal(sweep["estimate"], plain["estimate"])


def test_known_classes_grow_while_the_samples_stay_the_same(blobs):
    rng = np.random.default_rng(0)
    sweep = class_sweep(blobs, "label", vary="known", methods="pat", rng=rng, **QUICK)
    assert sweep.groupby("known")["unknown"].max().to_dict() == {1: 3, 2: 2, 3: 1, 4: 0}
    assert sweep.groupby(["split", "sample"])["estimate"].nunique().max() == 1


def test_unknown_classes_grow_at_one_sample_size(blobs):
    sweep = class_sweep(blobs, "label", counts=[3, 0], methods="pat", **QUICK)
    found = sweep[["known", "unknown", "size"]].drop_duplicates()
    assert found.to_numpy().tolist() == [[1, 0, 11], [1, 3, 11]]


def test_refuses_impossible_steps(blobs):
    with pytest.raises(ValueError, match="from 0 to 3"):
        class_sweep(blobs, "label", counts=[4], **QUICK)
    with pytest.raises(ValueError, match="quantiles must lie"):
        threshold_sweep(blobs, "label", quantiles=[1], **QUICK)
