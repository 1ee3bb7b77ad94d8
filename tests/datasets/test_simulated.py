import numpy as np
import pytest
from scipy import stats

from ocq.datasets.simulated import simulate_bimodal, simulate_unimodal

# The paper's centres, worked out by hand.
CENTRES = [
    (simulate_unimodal, "target", 2.5, [(20, 20)]),
    (simulate_unimodal, "outlier", 1.5, [(20, 26.875), (20, 13.125), (26.875, 20), (13.125, 20)]),
    (simulate_bimodal, "target", 2.5, [(15, 20), (26.25, 20)]),
    (
        simulate_bimodal,
        "outlier",
        1.5,
        [(20.625, 24.96), (20.625, 15.04), (8.125, 20), (33.125, 20)],
    ),
]


@pytest.mark.parametrize(("simulate", "label", "sd", "centres"), CENTRES)
@pytest.mark.parametrize("direction", [(1, 0), (0, 1), (0.6, 0.8)])
def test_each_class_follows_its_mixture(simulate, label, sd, centres, direction):
    table = simulate(targets=20_000, outliers=20_000)
    projected = table.loc[table["label"] == label, ["x1", "x2"]].to_numpy() @ direction

    def mixture(x):
        return stats.norm.cdf(x[:, None], np.array(centres) @ direction, sd).mean(axis=1)

    assert stats.kstest(projected, mixture).pvalue > 0.001


@pytest.mark.parametrize("simulate", [simulate_unimodal, simulate_bimodal])
def test_sizes_and_seeds(simulate):
    assert simulate()["label"].value_counts().to_dict() == {"target": 1000, "outlier": 1000}
    assert simulate().equals(simulate())
    assert not simulate().equals(simulate(rng=1))
    assert set(simulate(outliers=0)["label"]) == {"target"}
    with pytest.raises(ValueError, match="outliers must be at least 0"):
        simulate(outliers=-1)
