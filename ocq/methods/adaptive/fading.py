"""The posterior of the share, when the negatives fade out as the score rises.

In each bin of scores, the sample holds `rate + ratio` rows for every positive that a pure sample
would put there. `rate` is the positives' part, the same in all bins. `ratio` is the negatives'
part, and from bin to bin its logarithm falls by a gamma-distributed step. On grids of both, that
is a hidden Markov chain, which one pass forward and one back sum out.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import gammainc, ndtri, xlogy

from ocq.types import Floats

# The mean fall of the log ratio for each normal deviate of the positives' rank. For two normal
# classes it is their distance in standard deviations: the first overlap, the second do not.
SLOPES = np.array([1.75, 4.25])
_STEP_SHAPE = 3.0
_LOG_SPACING = 0.6
_LOG_LEAST_RATIO = -7.0
_RATES = 20
_PURE_ODDS = 0.1  # that the sample holds no negative at all
# Counts from a learnt score vary about this much more than binomial ones.
DISPERSION = 1.4
_WORST_FIT = -90  # of one bin's log likelihood, so that no single bin rules a rate out
_TINY = 1e-15  # keeps products of weights within the range of float32


@dataclass(frozen=True, eq=False)
class Chain:
    """The prior, for bins that hold `labelled` positives each (the lowest counts as one)."""

    labelled: Floats
    ratios: Floats
    start: Floats  # the prior weight of each ratio in the lowest bin
    moves: Floats  # step, slope, from, to


def bin_middles(labelled: Floats) -> Floats:
    """Return the normal deviate of the middle rank in each bin."""
    return ndtri((labelled.cumsum() - labelled / 2) / labelled.sum())


def build_chain(labelled: Floats) -> Chain:
    return _chain(tuple(labelled.tolist()))


@lru_cache(maxsize=32)
def _chain(counts: tuple[float, ...]) -> Chain:
    labelled = np.array(counts)
    logs = np.arange(_LOG_LEAST_RATIO, np.log(labelled.sum()) + 1.5, _LOG_SPACING)
    middles = bin_middles(labelled)
    falls = np.arange(len(logs))
    reach = (falls + 0.5) * _LOG_SPACING * _STEP_SHAPE / SLOPES[:, None]
    chances = np.diff(gammainc(_STEP_SHAPE * np.diff(middles)[:, None, None], reach), prepend=0)
    drop = falls[:, None] - falls
    moves = np.where(drop >= 0, chances[..., drop], 0)
    # The lowest state is "no negatives", and takes every fall that leaves the grid.
    moves[..., 0] += (1 - moves.sum(axis=-1)).clip(min=0)
    moves = (moves * (moves > _TINY)).astype(np.float32)
    start = np.exp(logs / 2).astype(np.float32)
    start[0] = _PURE_ODDS * start.sum()
    return Chain(labelled, np.append(0, np.exp(logs[1:])), start, moves)


def posterior(chain: Chain, labelled_effect: float, counts: Floats) -> Floats:
    """Return, for each sample, slope and rate, a weight and then each bin's chance of a positive.

    `counts` has a row of bin counts for each sample. The rates fall along their axis.
    """
    labelled = chain.labelled / labelled_effect
    rates, widths = _rate_grid(labelled, counts)
    density = (rates + chain.ratios[:, None, None]).astype(np.float32)
    positive_part = rates.astype(np.float32) / density
    likelihood, log_scale = _likelihood(labelled, counts, density, positive_part)

    # Axes from here on: slope, ratio, and the samples' rates, which are many and so come last.
    positive_part = positive_part.reshape(len(chain.ratios), -1)
    forward, log_weights = [], (np.log(widths) + log_scale).ravel()
    state = np.tile(chain.start[:, None], (len(SLOPES), 1, 1))
    for at, seen in enumerate(likelihood):
        if at:
            state = chain.moves[at - 1].swapaxes(1, 2) @ state
        state = state * seen
        log_weights = log_weights + np.log(_normalise(state))
        forward.append(state)

    result = np.empty((1 + len(labelled), len(SLOPES), *rates.shape))
    log_weights = log_weights.reshape(result.shape[1:])
    result[0] = np.exp(log_weights - log_weights.max(axis=(0, 2), keepdims=True))
    backward = np.ones_like(state)
    for at in reversed(range(len(labelled))):
        joint = forward[at] * backward
        chances = np.einsum("srx,rx->sx", joint, positive_part) / joint.sum(axis=1)
        result[1 + at] = chances.reshape(result.shape[1:])
        if at:
            backward *= likelihood[at]
            _normalise(backward)
            backward = chain.moves[at - 1] @ backward
    return result.transpose(2, 1, 3, 0)


def _normalise(weights: Floats) -> Floats:
    """Make the ratios' weights add up to 1, in place, and return what they added up to."""
    total = weights.sum(axis=1)
    weights /= total[:, None]
    weights += _TINY
    return total


def _rate_grid(labelled: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Return rates from just above the highest plausible one down to 0, finest at the top."""
    kept = labelled[::-1].cumsum()
    passed = counts[:, ::-1].cumsum(axis=1) + 1
    shares = passed / counts.sum(axis=1, keepdims=True) * kept[-1] / kept
    deviations = shares * np.sqrt(1 / passed + 1 / kept)
    best = (shares + 4 * deviations).argmin(axis=1)[:, None]
    deviation = np.take_along_axis(deviations, best, 1)
    top = np.take_along_axis(shares, best, 1) + 4 * deviation
    growth = np.log1p(top / (6 * deviation))
    steps = growth * (np.arange(_RATES) + 0.5) / _RATES
    return top * (1 - np.expm1(steps) / np.expm1(growth)), np.exp(steps)


def _likelihood(
    labelled: Floats, counts: Floats, density: Floats, positive_part: Floats
) -> tuple[Floats, Floats]:
    """Return the binomial likelihood of each bin's mix of sample rows and labelled rows.

    It is scaled to 1 at the best ratio, and comes with the logarithm of all bins' scales.
    """
    odds = density * (counts.sum(axis=1) / labelled.sum()).astype(np.float32)[:, None]
    rows, known = counts.T[:, None, :, None], labelled[:, None, None, None]
    both = rows + known
    best = xlogy(rows, rows / both) + xlogy(known, known / both)
    # Whole rows of rates multiply much faster than short ones.
    rows, best, information = (
        np.repeat(x.astype(np.float32), _RATES, axis=-1) for x in (rows, best, rows * known / both)
    )
    # With many groups these arrays outgrow the cache, so they are changed in place.
    misfit = rows * np.log1p(1 / odds)
    misfit += known.astype(np.float32) * np.log1p(odds)
    misfit += best
    # A grid value stands for a range of ratios, which large counts could otherwise tell apart.
    blur = information * ((1 - positive_part) ** 2 * _LOG_SPACING**2 / 12)
    blur += 1
    misfit /= blur
    misfit += np.log(blur, out=blur) / 2
    misfit.clip(max=-_WORST_FIT, out=misfit)
    misfit /= DISPERSION
    least = misfit.min(axis=1, keepdims=True)
    likelihood = np.exp(np.subtract(least, misfit, out=misfit), out=misfit)
    likelihood += _TINY
    return likelihood.reshape(*misfit.shape[:2], -1), -least.sum(axis=(0, 1))
