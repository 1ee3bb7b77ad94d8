"""One limit from two independent sources of chance, without adding their margins in full."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.special import ndtr

from ocq.types import Floats

# From the rate at which it may err, to an upper limit.
Limit: TypeAlias = Callable[[float], float]

_CORNERS = 7  # more would narrow the limit by under 3%


def joined(first: Limit, then: Callable[[float, float], float], angle: float) -> Limit:
    """Return a limit for `then(a limit on the first quantity, its own rate)`.

    The limit is the greatest over several ways to share the rate, so it errs only if each of them
    has a part that errs. `angle` is the arctangent of the second noise's size over the first's. It
    must not depend on the verdicts, and a poor guess costs width alone.
    """

    def limit(tail: float) -> float:
        first_tails, second_tails = corners(tail, angle)
        # The count of errors needs limits that rise as their rate falls.
        firsts = np.maximum.accumulate([first(float(rate)) for rate in first_tails])
        return max(
            then(float(one), float(rate)) for one, rate in zip(firsts, second_tails, strict=True)
        )

    return limit


def corners(tail: float, angle: float) -> tuple[Floats, Floats]:
    """Return falling and rising rates, such that every pair has an error `tail` of the time."""
    from scipy.optimize import brentq

    cos, sin = np.cos(angle), np.sin(angle)

    def at(distance: float) -> tuple[Floats, Floats]:
        # Normal deviates along a straight edge, as far as both are positive and either matters.
        reach = distance + 1
        along = np.linspace(
            -min(reach, distance * cos / sin), min(reach, distance * sin / cos), _CORNERS
        )
        return ndtr(-distance * cos - along * sin), ndtr(along * cos - distance * sin)

    def all_err(distance: float) -> float:
        first, second = at(distance)
        # The second limit first errs at some corner; the first must err at the one before.
        return float(np.diff(second, prepend=0, append=1) @ np.append(1, first))

    return at(brentq(lambda distance: all_err(distance) - tail, 0, 20))
