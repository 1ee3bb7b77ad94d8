"""ODIn: the largest copy of the positives' histogram that fits inside the sample's."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ocq.blocks import in_blocks
from ocq.checks import check_number
from ocq.methods.counts import Counts
from ocq.methods.estimates import estimate_from_scores
from ocq.methods.histograms import edge_cuts, percentile_edges, percentile_levels
from ocq.methods.limits import one_cut_limits
from ocq.methods.overflow import chance_overflow, largest_scale, spill
from ocq.methods.pat import clean_above
from ocq.methods.shares import Method, Shares, bounded
from ocq.results import Estimate
from ocq.scoring.reference import fixed_scores
from ocq.types import Floats, Seed


def odin(
    positive_scores: ArrayLike,
    sample_scores: ArrayLike,
    *,
    h: float = 10,
    d: float = 3,
    limit: float | None = None,
    conf_level: float = 0.95,
    population: bool = False,
    rng: Seed = 0,
) -> Estimate[Any]:
    """Estimate the positives' share with "one distribution inside".

    The estimate is `max_scale` of the two percentile histograms, less the `overflow` at that
    scale (dos Reis et al. 2018). It reads a few points low on a sample of positives alone, where
    the overflow is mere noise. The interval comes from the rows above the middle edge.

    Parameters
    ----------
    positive_scores : array
        Scores of known positives, from a scorer that has not seen them. Higher is more positive.
    sample_scores : array
        Scores of one sample or, in two dimensions, of one sample per row.
    h : float
        The width of the bins, in percent of the positives.
    d : float
        The number of standard deviations in `overflow_limit`.
    limit : float, optional
        The overflow to allow, in place of `overflow_limit`.
    conf_level : float
        The level of the interval.
    population : bool
        Give the interval for the population that the sample was drawn from.
    rng : int or Generator
        The source of the splits in `overflow_limit`.

    Returns
    -------
    Estimate

    Examples
    --------
    >>> import numpy as np, ocq
    >>> rng = np.random.default_rng(0)
    >>> sample = np.r_[rng.normal(size=300), rng.normal(-5, size=700)]
    >>> round(ocq.odin(rng.normal(size=2000), sample).estimate, 1)
    0.3
    """
    method = odin_method(h=h, d=d, limit=limit, rng=rng)
    return estimate_from_scores(
        method, positive_scores, sample_scores, conf_level, population, odin=rng
    )


def odin_method(
    *, h: float = 10, d: float = 3, limit: float | None = None, rng: Seed = 0
) -> Method:
    middle = (len(percentile_levels(h)) - 1) // 2
    d = check_number("d", d, 0, np.inf, ends="[)")
    name = f"ODIn (h = {h:g}, d = {d:g})"
    if limit is not None:
        limit = check_number("limit", limit, 0, 1)
        name = f"ODIn (h = {h:g}, limit = {limit:g})"
    estimate = partial(_estimate, middle, d, limit, rng)
    return Method(name, clean_above(middle * h / 100), fixed_scores, partial(_cuts, h), estimate)


def _cuts(h: float, labelled: Floats) -> Floats:
    return edge_cuts(percentile_edges(labelled, h=h))


def _estimate(middle: int, d: float, limit: float | None, rng: Seed, counts: Counts) -> Shares:
    labelled = counts.labelled_bins()
    inner = labelled / counts.m
    allowed = chance_overflow(labelled, d, rng) if limit is None else limit

    def fitting(outer: Floats) -> Floats:
        scale = largest_scale(outer, inner, allowed)
        return scale - spill(scale, outer, inner)

    histograms = counts.sample_bins() / counts.n[:, None]
    share = bounded(counts, in_blocks(fitting, histograms, 8 * len(inner), least=8))
    return Shares(counts, share, partial(one_cut_limits, counts, middle))
