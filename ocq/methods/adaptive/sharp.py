"""The sharp reading: the share if nothing has drifted, and limits that allow for the cuts tried."""

from functools import partial

import numpy as np
from scipy.special import ndtr, ndtri

from ocq.blocks import in_threads
from ocq.methods.adaptive.fading import build_chain, posterior
from ocq.methods.adaptive.remarks import NOT_LEVEL, WIDE
from ocq.methods.counts import Counts, bins_from_passing
from ocq.methods.limits import Tail, fewest_positives, most_positives
from ocq.methods.shares import Shares, bounded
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


def spaced_cuts(labelled: Floats) -> Floats:
    """Return the least score, and cuts 0.4 normal deviates apart.

    The top bin keeps about a fifth of the positives: a smaller one is too often low by chance.
    """
    m = len(labelled)
    ranks = (m * ndtr(np.arange(0.9, ndtri(1 / (m + 1)), -0.4))).astype(int)
    return np.unique(np.sort(labelled)[np.append(ranks, 0)])


def labelled_bins(counts: Counts) -> Floats:
    """Count the labelled rows by bin, with one below them all, where a new positive may fall."""
    return bins_from_passing(counts.kept, counts.m + 1)


def sharp_reading(counts: Counts) -> Shares:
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
    # Rows teach one another, so their errors go together a little: spend only half the rate.
    each = tail / len(cuts) / (2 if counts.learnt else 1)
    high = np.min([most_positives(counts, cut, each) for cut in cuts], axis=0)
    cut = counts.nearest_cut(_DEEP_CUT if _shares_a_score(counts) else _LOWER_CUT)
    low = np.minimum(
        fewest_positives(counts, cut, tail) / counts.n, _quantile(weights, shares, tail)
    )
    return share, np.minimum(low, share - hidden), high / counts.n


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
