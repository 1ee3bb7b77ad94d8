"""The adaptive quantifier: every threshold at once, and limits that allow for the choice."""

from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ocq.checks import check_number
from ocq.methods.adaptive.drift import allow_for_drift
from ocq.methods.adaptive.remarks import NO_FLOOR, WIDE, assumption
from ocq.methods.adaptive.sharp import sharp_reading, spaced_cuts
from ocq.methods.adaptive.shift import REACH
from ocq.methods.counts import Counts
from ocq.methods.estimates import estimate_from_scores
from ocq.methods.shares import Method, Shares
from ocq.results import Estimate
from ocq.rows.record import Rows
from ocq.rows.sparse import refuse_dense_options
from ocq.scoring.learnt.pooling import learnt_scores
from ocq.scoring.reference import Reference
from ocq.scoring.scores import Scores


def adaptive(
    positive_scores: ArrayLike,
    sample_scores: ArrayLike,
    *,
    conf_level: float = 0.95,
    population: bool = False,
) -> Estimate[Any]:
    """Estimate the positives' share from scores, with no threshold to choose.

    The estimate is the posterior median under a model in which negatives fade out as the score
    rises. The upper limit needs no model and holds whatever the negatives are. The lower limit
    widens, down to 0, as negatives reach into the positives' scores. One score cannot show drift,
    so this is the reading that `quantify` takes with ``drift=False``.

    Parameters
    ----------
    positive_scores : array
        Scores of known positives, from a scorer that has not seen them. Higher is more positive.
    sample_scores : array
        Scores of one sample or, in two dimensions, of one sample per row.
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
    >>> result = ocq.adaptive(rng.normal(size=2000), sample)
    >>> round(result.estimate, 2), result.levels_off
    (0.3, True)
    """
    method = adaptive_method(drift=False)
    return estimate_from_scores(method, positive_scores, sample_scores, conf_level, population)


def adaptive_method(*, drift: bool | float = True) -> Method:
    drift = check_drift(drift)
    stated = not isinstance(drift, bool)
    allowed = drift if stated else REACH * drift
    score, estimate = partial(_score, allowed, stated), partial(_estimate, stated)
    return Method("adaptive", assumption(allowed, stated), score, spaced_cuts, estimate, not stated)


def check_drift(drift: Any) -> bool | float:
    """Return True or False, or else a drift above 0."""
    if isinstance(drift, bool | np.bool_):
        return bool(drift)
    if not isinstance(drift, Real):
        raise TypeError(f"drift must be True, False or a number of deviations, not {drift!r}.")
    return check_number("drift", drift, 0, np.inf, ends="[)") or False


def _score(allowed: float, stated: bool, reference: Reference, rows: Rows) -> Scores:
    if stated and reference.sparse:
        refuse_dense_options(drift=allowed)
    return learnt_scores(reference, rows, drift=allowed)


def _estimate(stated: bool, counts: Counts) -> Shares:
    shares = sharp_reading(counts)
    if counts.drift:
        shares = allow_for_drift(shares, counts.drift, stated)
    # With no row judged there is no curve, level or not.
    flags = shares.flags | {"levels_off": shares.flags["levels_off"] & (counts.unjudged < 1)}
    no_floor = (shares.overlap >= shares.estimate) & (counts.known == 0) & (shares.estimate > WIDE)
    return replace(shares, flags=flags, remarks=shares.remarks | {NO_FLOOR: no_floor})
