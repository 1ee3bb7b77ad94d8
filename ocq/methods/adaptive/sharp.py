"""The sharp reading: the share if nothing has drifted, and limits that allow for the cuts tried."""

from functools import partial

import numpy as np
from scipy.special import ndtr, ndtri

from ocq.blocks import in_threads
from ocq.methods.adaptive.fading import build_chain, posterior
from ocq.methods.adaptive.overlap import Overlap, read_overlap
from ocq.methods.adaptive.remarks import NOT_LEVEL, WIDE
from ocq.methods.adaptive.rule import RULE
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
_DEEP_CUT = 0.45

# Rows teach one another, so a learnt score's counts vary more than binomial ones. In pure samples,
# the excess is about the labelled rows that a cut loses, plus this many, over all labelled rows.
_SWAYING = 15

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
    share, chances, negatives = fit_fading(counts)
    overlap, n = read_overlap(counts, share, negatives), counts.n
    above_cut = negatives[:, 1 + counts.nearest_cut(_LOWER_CUT) :].sum(axis=1)
    variance = share * counts.sample_effect / n + share**2 * counts.labelled_effect / counts.m
    # The floor keeps a huge sample from raising the alarm over a trifle.
    levels_off = above_cut <= np.maximum(np.sqrt(variance + 4 / n**2), 0.005)
    hidden = overlap.hidden(RULE)
    return Shares(
        counts,
        bounded(counts, share),
        partial(_margins, counts, overlap),
        flags={"levels_off": levels_off},
        remarks={NOT_LEVEL: ~levels_off & (hidden > WIDE)},
        chances=chances,
        overlap=hidden,
    )


def fit_fading(counts: Counts) -> tuple[Floats, Floats, Floats]:
    """Return each group's share, and by bin the chance of a positive and the share of negatives."""
    chain = build_chain(labelled_bins(counts))
    bins, n = counts.sample_bins().clip(min=0), counts.n

    def summarise(block: Floats) -> Floats:
        return _mixed(posterior(chain, counts.labelled_effect, block))

    independent = bins / counts.sample_effect[:, None]
    blocks = np.split(independent, range(_GROUPS_AT_ONCE, len(n), _GROUPS_AT_ONCE))
    found = np.concatenate(in_threads(summarise, blocks, len(n) * chain.moves.size))
    weights, fractions = found[..., 0], bins / n[:, None]
    share = _median(weights, np.einsum("grb,gb->gr", found[..., 1:], fractions)).clip(0, 1)
    chances = np.einsum("gr,grb->gb", weights, found[..., 1:])
    return share, chances, fractions * (1 - chances)


def plain_limits(counts: Counts, tail: Tail) -> tuple[Floats, Floats]:
    """Return the limits if nothing has drifted, and no negative reaches the higher scores."""
    cuts = {counts.nearest_cut(cut) for cut in (_LENIENT_CUTS if counts.drift else _UPPER_CUTS)}
    errors, highs = ndtri(tail / len(cuts)), []
    for cut in cuts:
        dispersion = 1 + counts.learnt * (counts.m - counts.kept[cut] + _SWAYING) / counts.m
        highs.append(most_positives(counts, cut, ndtr(errors * np.sqrt(dispersion))))
    cut = counts.nearest_cut(_DEEP_CUT if _shares_a_score(counts) else _LOWER_CUT)
    return fewest_positives(counts, cut, tail) / counts.n, np.min(highs, axis=0) / counts.n


def _margins(counts: Counts, overlap: Overlap, tail: Tail) -> tuple[Floats, Floats, Floats]:
    share, (low, high) = overlap.positives, plain_limits(counts, tail)
    return share, np.minimum(low, share - overlap.hidden(RULE, tail)), high


def _shares_a_score(counts: Counts) -> bool:
    """Whether one score was learnt for several groups, and so fits each less well."""
    return counts.learnt and len(counts.n) > 1 and not counts.separate


def _mixed(found: Floats) -> Floats:
    """Sum the slopes out of the posterior, leaving weights that add up to 1."""
    weights = found[..., :1] * _PRIOR[:, None, None] + 1e-300
    total = weights.sum(axis=1)
    chances = (weights * found[..., 1:]).sum(axis=1) / total
    return np.concatenate([total / total.sum(axis=1, keepdims=True), chances], axis=-1)


def _median(weights: Floats, shares: Floats) -> Floats:
    """Return the median of each row of falling shares."""
    above = weights.cumsum(axis=1) - weights / 2
    # Lifting each row clear of the last lets one interpolation serve them all.
    lifts = 2.0 * np.arange(len(above))
    return np.interp(lifts + 0.5, (above + lifts[:, None]).ravel(), shares.ravel())
