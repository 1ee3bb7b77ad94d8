import numpy as np
import pytest

import ocq


def near_a_plane(count, noise, seed):
    loadings = np.array([[1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1]])
    rng = np.random.default_rng(seed)
    return rng.normal(size=(count, 2)) @ loadings + rng.normal(scale=noise, size=(count, 6))


def test_the_score_is_minus_the_distance_from_the_positives_plane():
    score = ocq.autoassociator(near_a_plane(2000, 0.05, 0), epochs=300)
    across = np.array([1, -1, 0, 0, 0, 0]) / np.sqrt(2)
    assert score(np.outer([1, 2, 3], across)) == pytest.approx([-1, -2, -3], rel=0.1)


def test_too_few_units_copy_worse():
    train, new = near_a_plane(500, 0.05, 0), near_a_plane(500, 0.05, 1)
    one, two = (-ocq.autoassociator(train, hidden=units)(new).mean() for units in (1, 2))
    assert two < one / 2


def test_the_default_has_a_unit_for_each_factor():
    train = near_a_plane(200, 0.3, 0)
    default, two = ocq.autoassociator(train), ocq.autoassociator(train, hidden=2)
    assert np.array_equal(default(train), two(train))


@pytest.mark.parametrize("option", ["hidden", "epochs"])
def test_bad_options(option):
    with pytest.raises(ValueError, match=f"{option} must be at least 1"):
        ocq.autoassociator(np.eye(3), **{option: 0})
