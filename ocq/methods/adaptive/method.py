"""The adaptive quantifier: every threshold at once, and limits that allow for the choice."""

from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from ocq.blocks import in_threads
from ocq.checks import check_number
from ocq.methods.adaptive.drift import allow_for_drift
from ocq.methods.adaptive.fading import build_chain, posterior
from ocq.methods.adaptive.remarks import NO_FLOOR, NOT_LEVEL, WIDE, assumption
from ocq.methods.adaptive.shift import REACH
from ocq.methods.counts import Counts, bins_from_passing
from ocq.methods.estimates import estimate_from_scores
from ocq.methods.limits import Tail, fewest_positives, most_positives
from ocq.methods.shares import Method, Shares, bounded
from ocq.results import Estimate
from ocq.rows.record import Rows
from ocq.rows.sparse import refuse_dense_options
from ocq.scoring.learnt.pooling import learnt_scores
from ocq.scoring.reference import Reference
from ocq.scoring.scores import Scores
from ocq.types import Floats

# The prior chances of overlapping and distinct classes.
_PRIOR = np.array([0.2, 0.8])

# Thresholds are named by the share of the positives that they keep.
_LENIENT_CUTS = (1.0, 0.97, 0.87)  # drift too slight to be seen hardly moves these
_UPPER_CUTS = (*_LENIENT_CUTS, 0.6, 0.3)
_LOWER_CUT = 0.75
_INSIDE_CUT = 0.87
_DEEP_CUT = 0.6

# Negatives inferred among the positives' scores hint at others that cannot be seen. The lower limit
# allows for the root of their share, times the root of a factor: the first of these, plus the
# second times sqrt(1/n + 1/m), since small tables show less of their overlap.
_HIDDEN = (0.8, 8)
# Below this share the allowance falls in proportion, or it would swallow any rare class.
_TRACE = 0.0015

_GROUPS_AT_ONCE = 64  # whose posteriors stay in cache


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
    return Method("adaptive", assumption(allowed, stated), score, _cuts, estimate, not stated)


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
    shares = without_drift(counts)
    if counts.drift:
        shares = allow_for_drift(shares, counts.drift, without_drift, stated)
    # With no row judged there is no curve, level or not.
    levels_off = shares.flags["levels_off"] & (counts.unjudged < 1)
    no_floor = (shares.overlap >= shares.estimate) & (shares.estimate > WIDE)
    remarks = shares.remarks | {NO_FLOOR: no_floor}
    return replace(shares, flags=shares.flags | {"levels_off": levels_off}, remarks=remarks)


def _cuts(labelled: Floats) -> Floats:
    """Return the least score, and cuts 0.4 normal deviates apart.

    The top bin keeps about a fifth of the positives: a smaller one is too often low by chance.
    """
    m = len(labelled)
    ranks = (m * ndtr(np.arange(0.9, ndtri(1 / (m + 1)), -0.4))).astype(int)
    return np.unique(np.sort(labelled)[np.append(ranks, 0)])


def labelled_bins(counts: Counts) -> Floats:
    """Count the labelled rows by bin, with one below them all, where a new positive may fall."""
    return bins_from_passing(counts.kept, counts.m + 1)


def without_drift(counts: Counts) -> Shares:
    chain = build_chain(labelled_bins(counts))
    bins, n = counts.sample_bins().clip(min=0), counts.n

    def summarise(block: Floats) -> Floats:
        return _mixed(posterior(chain, counts.labelled_effect, block))

    independent = bins / counts.sample_effect[:, None]
    blocks = np.split(independent, range(_GROUPS_AT_ONCE, len(n), _GROUPS_AT_ONCE))
    found = np.concatenate(in_threads(summarise, blocks, len(n) * chain.moves.size))
    weights, fractions = found[..., 0], bins / n[:, None]
    by_rate = np.einsum("grb,gb->gr", found[..., 1:], fractions)
    share = _quantile(weights, by_rate, 0.5).clip(0, 1)

    chances = np.einsum("gr,grb->gb", weights, found[..., 1:])
    negatives = fractions * (1 - chances)
    inside, above_cut = (
        negatives[:, 1 + counts.nearest_cut(cut) :].sum(axis=1) for cut in (_INSIDE_CUT, _LOWER_CUT)
    )
    variance = share * counts.sample_effect / n + share**2 * counts.labelled_effect / counts.m
    # The floor keeps a huge sample from raising the alarm over a trifle.
    levels_off = above_cut <= np.maximum(np.sqrt(variance + 4 / n**2), 0.005)
    factor = _HIDDEN[0] + _HIDDEN[1] * np.sqrt(
        counts.sample_effect / n + counts.labelled_effect / counts.m
    )
    hidden = inside * np.sqrt(factor / (inside + _TRACE))

    return Shares(
        counts,
        bounded(counts, share),
        partial(_margins, counts, share, hidden, weights, by_rate),
        flags={"levels_off": levels_off},
        remarks={NOT_LEVEL: ~levels_off & (hidden > WIDE)},
        chances=chances,
        overlap=hidden,
    )


def _margins(
    counts: Counts, share: Floats, hidden: Floats, weights: Floats, shares: Floats, tail: Tail
) -> tuple[Floats, Floats, Floats]:
    cuts = {counts.nearest_cut(cut) for cut in (_LENIENT_CUTS if counts.drift else _UPPER_CUTS)}
    # Folds train one another, so their errors go together a little: spend only half the rate.
    each = tail / len(cuts) / (2 if counts.learnt else 1)
    high = np.min([most_positives(counts, cut, each) for cut in cuts], axis=0)
    cut = counts.nearest_cut(_DEEP_CUT if _shares_a_score(counts) else _LOWER_CUT)
    lows = [
        fewest_positives(counts, cut, tail) / counts.n,
        _quantile(weights, shares, tail),
        share - hidden,
    ]
    return share, np.min(lows, axis=0), high / counts.n


def _shares_a_score(counts: Counts) -> bool:
    """Whether one score was learnt for several groups, and so fits each less well."""
    return counts.learnt and len(counts.n) > 1 and not counts.separate


def _mixed(found: Floats) -> Floats:
    """Sum the slopes out of the posterior, leaving weights that add up to 1."""
    weights = found[..., :1] * _PRIOR[:, None, None] + 1e-300
    total = weights.sum(axis=1)
    chances = (weights * found[..., 1:]).sum(axis=1) / total
    return np.concatenate([total / total.sum(axis=1, keepdims=True), chances], axis=-1)


def _quantile(weights: Floats, shares: Floats, level: Tail) -> Floats:
    """Return a quantile of each row of falling shares."""
    above = weights.cumsum(axis=1) - weights / 2
    # Lifting each row clear of the last lets one interpolation serve them all.
    lifts = 2.0 * np.arange(len(above))
    wanted = np.clip(1 - level, above[:, 0], above[:, -1]) + lifts
    return np.interp(wanted, (above + lifts[:, None]).ravel(), shares.ravel())
