"""PAT: count the rows above a cautious threshold, and scale up."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ocq.checks import check_number
from ocq.methods.limits import Design
from ocq.methods.rules import (
    SAME_POSITIVES,
    Reading,
    Rule,
    estimate_from_scores,
    labelled_passing,
    one_cut_limits,
)
from ocq.results import Estimate
from ocq.rows import read_positive_scores
from ocq.types import Floats, Ints


def pat(
    positive_scores: ArrayLike,
    sample_scores: ArrayLike,
    *,
    q: float | Sequence[float] | Floats = 0.25,
    conf_level: float = 0.95,
    population: bool = False,
) -> Estimate:
    """Estimate the positives' share with the passive aggressive threshold.

    The cut is the `q` quantile of the positives' scores. The estimate is the sample's share at or
    above the cut, over the positives' own share there, capped at 1 (dos Reis et al. 2018).

    Parameters
    ----------
    positive_scores : array
        Scores of known positives, from a scorer that has not seen them. Higher is more positive.
    sample_scores : array
        Scores of one sample or, in two dimensions, of one sample per row.
    q : float or sequence of float
        The share of positives to leave below the cut. Several values give the median of their
        estimates, with the interval of the middle value.
    conf_level : float
        The level of the interval.
    population : bool
        Give the interval for the population that the sample was drawn from.

    Returns
    -------
    Estimate

    Examples
    --------
    >>> import numpy as np, ocq
    >>> rng = np.random.default_rng(0)
    >>> sample = np.r_[rng.normal(size=300), rng.normal(-5, size=700)]
    >>> round(ocq.pat(rng.normal(size=2000), sample).estimate, 1)
    0.3
    """
    rule = pat_rule(read_positive_scores(positive_scores), q=q)
    return estimate_from_scores(rule, sample_scores, conf_level, population)


def pat_rule(positives: Floats, *, q: Any = 0.25) -> Rule:
    """Return PAT's rule for the sorted scores of the positives."""
    given = np.ravel(q).tolist()
    levels = sorted(check_number("q", level, 0, 1, ends="[)") for level in given)
    if not levels:
        raise ValueError("q is empty. Give at least one quantile.")
    cuts = np.quantile(positives, levels)
    method = f"PAT (q = {levels[0]:g})"
    if len(levels) > 1:
        method = f"PAT (median over q = {levels[0]:g} to {levels[-1]:g})"
    read = partial(_read, labelled_passing(positives, cuts), len(positives))
    return Rule(method, clean_above(levels[len(levels) // 2]), len(positives), cuts, read)


def clean_above(q: float) -> str:
    return (
        f"{SAME_POSITIVES}, and the lower one also that no negative reaches the top "
        f"{100 * (1 - q):.0f}% of the positives' scores."
    )


def _read(kept: Ints, m: int, passed: Any, n: Any, design: Design) -> Reading:
    middle = len(kept) // 2
    at_middle = passed.T[middle]
    if len(kept) == 1:
        share = np.minimum(1.0, at_middle * m / (kept[0] * n))
    else:
        share = np.median(np.minimum(1.0, (passed * m / kept).T / n), axis=0)
    return Reading(share, partial(one_cut_limits, at_middle, n, int(kept[middle]), m, design))
