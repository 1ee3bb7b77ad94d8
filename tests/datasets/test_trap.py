import numpy as np
import pytest

import ocq


@pytest.mark.parametrize("distance", [0, 3])
def test_the_cousin_lies_at_the_stated_distance(distance):
    table = ocq.datasets.simulate_trap(20_000, share=0.5, distance=distance)
    species = table.groupby("species")[table.attrs["features"]]
    gap = (species.mean().loc["cousin"] - species.mean().loc["target"]) / species.std().loc[
        "target"
    ]
    assert np.linalg.norm(gap) == pytest.approx(distance, abs=0.1)


def test_the_season_peaks_in_its_middle():
    table = ocq.datasets.simulate_trap(30_000, nights=15)
    shares = (table["species"] == "target").groupby(table["night"]).mean().to_numpy()
    assert shares[[0, 7, 14]] == pytest.approx([0.1, 0.7, 0.1], abs=0.03)
