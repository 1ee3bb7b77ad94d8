"""The adaptive quantifier: every threshold at once, and limits that allow for the choice."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from ocq.blocks import in_blocks
from ocq.methods.fading import Chain, build_chain, posterior
from ocq.methods.limits import Design, fewest_positives, most_positives
from ocq.methods.rules import (
    SAME_POSITIVES,
    Reading,
    Rule,
    bins_from_passing,
    estimate_from_scores,
    labelled_passing,
)
from ocq.results import Estimate
from ocq.rows import read_positive_scores
from ocq.types import Floats, Ints

# The prior chances of overlapping and distinct classes, for the estimate and for the lower limit.
_USUAL = np.array([0.15, 0.85])
_WARY = np.array([1 / 3, 2 / 3])

# Thresholds are named by the share of the positives that they keep.
_UPPER_CUTS = np.array([1.0, 0.97, 0.87, 0.6, 0.3])
_LOWER_CUT = 0.75
_INSIDE_CUT = 0.97
_DEEP_CUT = 0.6

# Negatives seen among the positives' scores hint at others that cannot be seen. The lower limit
# allows for 4 to each one inside, up to a third of all negatives, or for 8 to each one deep inside.
_HIDDEN_PER_INSIDE = 4
_HIDDEN_PER_DEEP = 8
_MOST_HIDDEN = 1 / 3

_ASSUMPTION = (
    f"{SAME_POSITIVES}, and the lower one also that negatives thin out among the highest scores."
)
TWO_CAUSES = (
    "Either negatives overlap the positives, and every method reads high, or the positives have "
    "drifted from the labelled ones, and it reads low."
)
_NOT_LEVEL = (
    "The estimate did not level off as the threshold rose, so the lower limit is wide. "
    f"{TWO_CAUSES} See ocq.diagnose."
)


def adaptive(
    positive_scores: ArrayLike,
    sample_scores: ArrayLike,
    *,
    conf_level: float = 0.95,
    population: bool = False,
) -> Estimate:
    """Estimate the positives' share from scores, with no threshold to choose.

    The estimate is the posterior median under a model in which negatives fade out as the score
    rises. The upper limit needs no model and holds whatever the negatives are. The lower limit
    widens, down to 0, as negatives reach into the positives' scores.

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
    rule = adaptive_rule(read_positive_scores(positive_scores))
    return estimate_from_scores(rule, sample_scores, conf_level, population)


def adaptive_cuts(positives: Floats) -> Floats:
    """Return the least score, and cuts 0.4 normal deviates apart.

    The top bin keeps about a fifth of the positives: a smaller one is too often low by chance.
    """
    m = len(positives)
    ranks = (m * ndtr(np.arange(0.9, ndtri(1 / (m + 1)), -0.4))).astype(int)
    return np.unique(positives[np.append(ranks, 0)])


def adaptive_rule(positives: Floats) -> Rule:
    """Return the adaptive rule for the sorted scores of the positives."""
    m = len(positives)
    cuts = adaptive_cuts(positives)
    kept = labelled_passing(positives, cuts)
    chain = build_chain(bins_from_passing(kept, m + 1).astype(float))
    return Rule("adaptive", _ASSUMPTION, m, cuts, partial(_read, chain, kept))


@dataclass(frozen=True, eq=False)
class _Evidence:
    """For each sample: its counts, and what the posterior says of them."""

    passed: Any
    n: Any
    wary_weights: Floats
    wary_shares: Floats
    hidden: Floats


def _read(chain: Chain, kept: Ints, passed: Any, n: Any, design: Design) -> Reading:
    single = passed.ndim == 1
    passed = np.atleast_2d(passed)
    counts = bins_from_passing(passed, n).clip(min=0)
    n = counts.sum(axis=1)
    m = int(kept[0])

    def summarise(block: Floats) -> Floats:
        found = posterior(chain, design.labelled_effect, block / design.sample_effect)
        return np.stack([_mixed(found, prior) for prior in (_USUAL, _WARY)], axis=1)

    usual, wary = in_blocks(summarise, counts, 2**14, least=1).swapaxes(0, 1)
    fractions = counts / n[:, None]
    share = _quantile(usual[..., 0], np.einsum("srb,sb->sr", usual[..., 1:], fractions), 0.5)
    share = share.clip(0, 1)

    negatives = fractions * (1 - np.einsum("sr,srb->sb", wary[..., 0], wary[..., 1:]))
    inside, above_cut, deep = (
        negatives[:, 1 + _nearest(kept, cut) :].sum(axis=1)
        for cut in (_INSIDE_CUT, _LOWER_CUT, _DEEP_CUT)
    )
    variance = share * design.sample_effect / n + share**2 * design.labelled_effect / m
    # The floor keeps a huge sample from raising the alarm over a trifle.
    levels_off = above_cut <= np.maximum(np.sqrt(variance + 4 / n**2), 0.005)
    most = 1 if design.shared else _MOST_HIDDEN
    shallow = np.minimum(_HIDDEN_PER_INSIDE * inside, most * (1 - share))
    hidden = np.maximum(shallow, _HIDDEN_PER_DEEP * deep)

    wary_shares = np.einsum("srb,sb->sr", wary[..., 1:], fractions)
    evidence = _Evidence(passed, n, wary[..., 0], wary_shares, hidden)
    limits = partial(_limits, evidence, share, kept, design, single)
    chances = np.einsum("sr,srb->sb", usual[..., 0], usual[..., 1:])
    if not single:
        return Reading(share, limits, levels_off, chances=chances)
    level = bool(levels_off[0])
    return Reading(float(share[0]), limits, level, () if level else (_NOT_LEVEL,), chances[0])


def _mixed(found: Floats, prior: Floats) -> Floats:
    """Sum the slopes out of the posterior, leaving weights that add up to 1."""
    weights = found[..., :1] * prior[:, None, None] + 1e-300
    total = weights.sum(axis=1)
    chances = (weights * found[..., 1:]).sum(axis=1) / total
    return np.concatenate([total / total.sum(axis=1, keepdims=True), chances], axis=-1)


def _quantile(weights: Floats, shares: Floats, level: float) -> Floats:
    """Return a quantile of each row of falling shares."""
    above = weights.cumsum(axis=1) - weights / 2
    return np.array([np.interp(1 - level, *pair) for pair in zip(above, shares, strict=True)])


def _nearest(kept: Ints, share: float) -> int:
    return int(np.abs(kept / kept[0] - share).argmin())


def _limits(
    evidence: _Evidence, share: Floats, kept: Ints, design: Design, single: bool, tail: float
) -> tuple[Any, Any, Any]:
    passed, n, m = evidence.passed, evidence.n, int(kept[0])
    cuts = np.unique([_nearest(kept, cut) for cut in _UPPER_CUTS])
    # Folds train one another, so their errors go together a little: spend only half the rate.
    each = tail / len(cuts) / (2 if design.learnt else 1)
    high = most_positives(passed[:, cuts], kept[cuts], m, each, design).min(axis=1) / n
    cut = _nearest(kept, _DEEP_CUT if design.shared else _LOWER_CUT)
    low = np.minimum.reduce(
        [
            fewest_positives(passed[:, cut], kept[cut], m, tail, design) / n,
            _quantile(evidence.wary_weights, evidence.wary_shares, tail),
            share - evidence.hidden,
        ]
    )
    return (share[0], low[0], high[0]) if single else (share, low, high)
