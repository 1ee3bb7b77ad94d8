"""Tests of a share, made by inverting its limits."""

import numpy as np

from ocq.methods.limits import Tail
from ocq.methods.shares import Shares
from ocq.types import Flags, Floats

ALTERNATIVES = {"less": "below", "greater": "above", "two-sided": "not"}
LEAST_P = 1e-12
_HALVINGS = 20  # of its logarithm, which gives a p-value to four digits


def limits_for(shares: Shares, alternative: str, error_rate: Tail) -> tuple[Floats, Floats]:
    """Return the range of shares that the test does not reject."""
    if alternative == "two-sided":
        return shares.limits(error_rate / 2)
    low, high = shares.limits(error_rate)
    return (np.zeros_like(low), high) if alternative == "less" else (low, np.ones_like(high))


def p_values(shares: Shares, share: float, alternative: str) -> Floats:
    """Return the least error rate at which each group's limits exclude `share`."""

    def rejects(error_rate: Floats) -> Flags:
        low, high = limits_for(shares, alternative, error_rate)
        return (share < low) | (high < share)

    most = 1.0 if alternative == "two-sided" else 0.5
    low, high = (np.full(len(shares.estimate), end) for end in (LEAST_P, most))
    always, never = rejects(low), ~rejects(high)
    for _ in range(0 if (always | never).all() else _HALVINGS):
        middle = np.sqrt(low * high)
        low, high = np.where(rejects(middle), (low, middle), (middle, high))
    return np.select([never, always], [1.0, LEAST_P], high)
