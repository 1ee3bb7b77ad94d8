import numpy as np

from ocq.methods.adaptive import fading


def test_the_two_passes_equal_a_sum_over_every_path():
    labelled, counts = np.array([1.0, 6, 14]), np.array([[9.0, 5, 6]])
    chain = fading.build_chain(labelled)
    rates, widths = fading._rate_grid(labelled, counts)
    density = rates + chain.ratios[:, None, None]
    part = rates / density
    seen, log_scale = fading._likelihood(labelled, counts, density, part)
    seen, part = seen.swapaxes(1, 2), part[:, 0].T
    paths = np.einsum(
        "r,ri,sij,rj,sjk,rk->srijk",
        widths[0] * np.exp(log_scale[0]),
        seen[0] * chain.start,
        chain.moves[0],
        seen[1],
        chain.moves[1],
        seen[2],
    )
    weights = paths.sum(axis=(2, 3, 4))

    (found,) = fading.posterior(chain, 1.0, counts)
    assert np.allclose(found[..., 0], weights / weights.max())
    for at, axis in enumerate("ijk"):
        assert np.allclose(
            found[..., 1 + at], np.einsum(f"srijk,r{axis}->sr", paths, part) / weights
        )


def test_the_ratio_only_falls_and_at_the_stated_slope():
    chain = fading.build_chain(np.array([159.0, 341, 341, 159]))
    assert np.allclose(chain.moves.sum(axis=-1), 1)
    assert not np.triu(chain.moves, 1).any()
    # The middle bins' centres are the normal quantiles at 33% and 67%.
    fall = np.log(chain.ratios[-1]) - chain.moves[1, :, -1, 1:] @ np.log(chain.ratios[1:])
    assert np.allclose(fall, 2 * 0.4413 * fading.SLOPES, rtol=0.03)
