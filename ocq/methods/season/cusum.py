"""Self-starting CUSUM charts of proportions, for levels that differ in size and vary by nature.

A level's proportion has the variance p (1 - p) (rho + (1 - rho) / n), where rho says how much
levels vary. Earlier levels predict the next one, averaged over what they leave open about rho. Its
place in that prediction, as a normal deviate, is then standard normal while nothing changes.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, ndtri, rel_entr, softmax

from ocq.rows.record import Rows
from ocq.types import Flags, Floats, Ints

# The usual choice, which suits a shift of one standard deviation and is good for larger ones.
_SLACK = 0.5
# An evenly spaced prior for the logarithm of sqrt(rho), with a half-Cauchy's weights. Its scale, at
# a share of a half, is a variation of 2.5 points from level to level.
_SPREADS = np.geomspace(0.001, 0.9, 24)
_USUAL_SPREAD = 0.05
_LEAST_P = 1e-15
_MOST_CARRIED = 1.5  # limits' worth of evidence, so that an alarm ends soon after the change does


@dataclass(frozen=True, eq=False)
class Cusum:
    """By level and proportion. Evidence of 1 or more is a signal."""

    usual: Floats  # what the earlier levels led one to expect
    up: Floats
    down: Floats


def decision_limit(every: float) -> float:
    """Return the limit that one side reaches once in so many quiet levels (Siegmund's formula)."""
    from scipy.optimize import brentq

    def excess(limit: float) -> float:
        reach = 2 * _SLACK * (limit + 1.166)
        return (np.expm1(reach) - reach) / (2 * _SLACK**2) - every

    return brentq(excess, 0, 100)


def cusum(shares: Floats, sizes: Floats, baseline: int, limit: float) -> Cusum:
    """Chart each column. The `baseline` levels only teach, and a signalling level does not."""
    usual, up, down = np.zeros((3, *shares.shape))
    rho = _SPREADS[:, None] ** 2
    log_weights = np.tile(np.log(np.sqrt(rho) / (_USUAL_SPREAD**2 + rho)), shares.shape[1])
    seen, hits = np.zeros((2, *log_weights.shape))
    carried = np.zeros((2, shares.shape[1]))
    for at, (x, n) in enumerate(zip(shares, sizes, strict=True)):
        # The independent rows that the level is worth: as it is, and beside its forecast.
        worth = n / (1 + (np.maximum(n, 1) - 1) * rho)
        apart = worth * seen / (worth + seen + 1e-300) + 1e-12
        mean, weights = (hits + 0.01) / (seen + 0.02), softmax(log_weights, axis=0)
        usual[at] = (weights * mean).sum(axis=0)
        if at >= baseline:
            deviate = _deviate(x, mean, apart, weights)
            added = np.array([deviate, -deviate]) - _SLACK * (n > 0)
            carried = (carried + added / limit).clip(0, _MOST_CARRIED)
            up[at], down[at] = carried
        learning = (carried.max(axis=0) < 1) & (n > 0)
        # Efron's double binomial likelihood.
        fit = np.log(apart) / 2 - apart * (rel_entr(x, mean) + rel_entr(1 - x, 1 - mean))
        log_weights += fit * (learning & (seen[0] > 0))
        seen, hits = seen + worth * learning, hits + worth * x * learning
    return Cusum(usual, up, down)


def _deviate(x: Floats, mean: Floats, n: Floats, weights: Floats) -> Floats:
    """Return the normal deviate of a binomial mid-p-value, averaged over the rows."""
    k, tiny = x * n, 1e-12
    above = betainc(k + tiny, n - k + 1, mean) + betainc(k + 1, n - k + tiny, mean)
    return -ndtri((weights * above / 2).sum(axis=0).clip(_LEAST_P, 1 - _LEAST_P))


def run_starts(evidence: Floats) -> Ints:
    """Return, for each level, the first one of the run in which its evidence has built up."""
    places = np.arange(len(evidence))
    return np.minimum(np.maximum.accumulate(np.where(evidence > 0, 0, places + 1)), places)


def proportions(rows: Rows, marks: Flags, weights: Floats) -> tuple[Floats, Floats]:
    """Return each group's weighted mean of each column, and the equal rows that it is worth."""
    total, squares = rows.total(weights) + 1e-300, rows.total(weights**2)
    means = np.column_stack([rows.total(weights * column) for column in marks.T]) / total[:, None]
    return means.clip(0, 1), np.outer(total**2 / (squares + 1e-300), np.ones(marks.shape[1]))
