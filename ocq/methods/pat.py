"""PAT: count the rows above a cautious threshold, and scale up."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ocq.checks import check_number
from ocq.methods.counts import Counts
from ocq.methods.estimates import estimate_from_scores
from ocq.methods.limits import Tail, fewest_positives, most_positives
from ocq.methods.shares import SAME_POSITIVES, Method, Shares, bounded
from ocq.results import Estimate
from ocq.scoring.reference import fixed_scores
from ocq.types import Floats

# Negatives often pass the paper's cut, so the lower limit also looks above this quantile. For each
# negative that lies between the two cuts, it allows for half of one above both.
_DEEP_CUT = 0.55
_HIDDEN_PER_SEEN = 0.5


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
    Negatives often pass that cut, so the lower limit also rests on a stricter one.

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
    return _method_at(*levels)


@lru_cache(maxsize=16)
def _method_at(*levels: float) -> Method:
    name = f"PAT (q = {levels[0]:g})"
    if len(levels) > 1:
        name = f"PAT (median over q = {levels[0]:g} to {levels[-1]:g})"
    deep = max(_DEEP_CUT, levels[len(levels) // 2])
    cuts = partial(_quantiles, np.array([*levels, deep]))
    return Method(name, clean_above(deep), fixed_scores, cuts, _estimate)


def clean_above(q: float) -> str:
    return (
        f"{SAME_POSITIVES}, and the lower one also that no negative reaches the top "
        f"{100 * (1 - q):.0f}% of the positives' scores."
    )


def _quantiles(levels: Floats, labelled: Floats) -> Floats:
    """Return what np.quantile does, without the checks that take ten times as long."""
    m = len(labelled)
    return np.interp(levels * (m - 1), np.arange(m, dtype=float), np.sort(labelled))


def _estimate(counts: Counts) -> Shares:
    by_cut = counts.passed * counts.m / (counts.kept * counts.n[:, None])
    own = np.minimum(by_cut[:, :-1], 1.0)
    own.sort()
    middle = own.shape[1] // 2
    median = (own[:, middle] + own[:, -1 - middle]) / 2
    return Shares(counts, bounded(counts, median), partial(_margins, counts, middle, by_cut))


def _margins(counts: Counts, cut: int, by_cut: Floats, tail: Tail) -> tuple[Floats, Floats, Floats]:
    """Return the cut's own limits, with the lower one no higher than the deep cut bears out."""
    share, n = by_cut[:, cut], counts.n.astype(float)
    still_hidden = _HIDDEN_PER_SEEN * np.maximum(share - by_cut[:, -1], 0.0)
    low, deep_low = fewest_positives(counts, cut, tail) / n, fewest_positives(counts, -1, tail) / n
    return share, np.minimum(low, deep_low - still_hidden), most_positives(counts, cut, tail) / n
