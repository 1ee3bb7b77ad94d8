"""PAT: count the rows above a cautious threshold, and scale up."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ocq.checks import check_number
from ocq.methods.counts import Counts
from ocq.methods.estimates import estimate_from_scores
from ocq.methods.limits import one_cut_limits
from ocq.methods.shares import SAME_POSITIVES, Method, Shares, bounded
from ocq.results import Estimate
from ocq.scoring.reference import fixed_scores
from ocq.types import Floats


def pat(
    positive_scores: ArrayLike,
    sample_scores: ArrayLike,
    *,
    q: float | Sequence[float] | Floats = 0.25,
    conf_level: float = 0.95,
    population: bool = False,
) -> Estimate[Any]:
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
    method = pat_method(q=q)
    return estimate_from_scores(method, positive_scores, sample_scores, conf_level, population)


def pat_method(*, q: Any = 0.25) -> Method:
    levels = sorted(check_number("q", level, 0, 1, ends="[)") for level in np.ravel(q).tolist())
    if not levels:
        raise ValueError("q is empty. Give at least one quantile.")
    name = f"PAT (q = {levels[0]:g})"
    if len(levels) > 1:
        name = f"PAT (median over q = {levels[0]:g} to {levels[-1]:g})"
    assumption = clean_above(levels[len(levels) // 2])
    return Method(name, assumption, fixed_scores, partial(np.quantile, q=levels), _estimate)


def clean_above(q: float) -> str:
    return (
        f"{SAME_POSITIVES}, and the lower one also that no negative reaches the top "
        f"{100 * (1 - q):.0f}% of the positives' scores."
    )


def _estimate(counts: Counts) -> Shares:
    by_cut = np.sort(np.minimum(1, counts.passed * counts.m / (counts.kept * counts.n[:, None])))
    middle = len(counts.kept) // 2
    median = (by_cut[:, middle] + by_cut[:, -1 - middle]) / 2
    return Shares(counts, bounded(counts, median), partial(one_cut_limits, counts, middle))
