"""Limits on the number of positives in a sample, from the number of rows that pass a cut.

If `kept` of m labelled positives pass the cut, a new positive passes with a chance that is
Beta(kept, m + 1 - kept). The positives that failed before `passed` of them got through are then
beta-negative-binomial. Its quantiles come from the beta-prime law with the same mean, variance
and tail, which has a closed form at any size.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaincinv

from ocq.types import Ints


@dataclass(frozen=True)
class Design:
    """How far the rows fall short of independent draws that were all seen.

    The two effects are the number of rows that carry the information of one. `unseen` is the
    variance that unexamined rows and cells add, as a multiple of a binomial draw's.
    """

    labelled_effect: float = 1.0
    sample_effect: float = 1.0
    unseen: Any = None
    population: bool = False
    learnt: bool = False  # the scores were learnt from these rows, in folds
    shared: bool = False  # and from several groups at once, so they fit each one less well


def copy_effect(units: Ints) -> float:
    """Return the design effect of units whose rows are all alike."""
    _, sizes = np.unique(units, return_counts=True)
    return float((sizes**2).sum() / len(units))


def _failures(passed: Any, kept: Any, lost: Any, level: float) -> Any:
    scale = passed + lost + kept - 1
    fraction = betaincinv(passed * lost / scale, kept, level)
    return scale * fraction / (1 - fraction + 1e-15)


def most_positives(passed: Any, kept: Any, m: int, tail: float, design: Design) -> Any:
    """Return the upper limit. Negatives can only add to `passed`, so it holds whatever they are."""
    rows, labelled = design.sample_effect, design.labelled_effect
    failed = _failures(passed / rows + 1, kept / labelled, (m - kept) / labelled + 1, 1 - tail)
    # Rounded up, because the smooth law is too light-tailed where counts are small.
    return passed + np.floor(rows * failed + 0.8 * rows)


def fewest_positives(passed: Any, kept: Any, m: int, tail: float, design: Design) -> Any:
    """Return the lower limit, which holds if no negative passes the cut."""
    rows, labelled = design.sample_effect, design.labelled_effect
    # The small terms keep the shape positive when nothing passed or nothing was lost.
    failed = _failures(
        passed / rows + 1e-9, kept / labelled + 1, (m - kept) / labelled + 1e-9, tail
    )
    return passed + np.floor(rows * np.maximum(failed - 0.5, 0))


def widen(centre: Any, low: Any, high: Any, n: Any, tail: float, design: Design) -> tuple[Any, Any]:
    """Add the noise of drawing rows, where the share sought is that of more rows than were seen.

    The Clopper-Pearson margins of the draw join the others in quadrature.
    """
    unseen = design.population + (0 if design.unseen is None else design.unseen)
    draws = n / design.sample_effect
    hits = centre * draws
    below = centre - betaincinv(hits + 1e-9, draws - hits + 1, tail)
    above = betaincinv(hits + 1, draws - hits + 1e-9, 1 - tail) - centre
    return (
        centre - np.sqrt((centre - low) ** 2 + unseen * below**2),
        centre + np.sqrt((high - centre) ** 2 + unseen * above**2),
    )
