"""ODIn: the largest copy of the positives' histogram that fits inside the sample's."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ocq.checks import check_number
from ocq.methods.histograms import edge_cuts, percentile_edges
from ocq.methods.limits import Design
from ocq.methods.overflow import largest_scale, overflow_limit, spill
from ocq.methods.pat import clean_above
from ocq.methods.rules import (
    Reading,
    Rule,
    bins_from_passing,
    estimate_from_scores,
    labelled_passing,
    one_cut_limits,
)
from ocq.results import Estimate
from ocq.rows import read_positive_scores
from ocq.types import Floats, Ints, Seed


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
) -> Estimate:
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
    rule = odin_rule(read_positive_scores(positive_scores), h=h, d=d, limit=limit, rng=rng)
    return estimate_from_scores(rule, sample_scores, conf_level, population)


def odin_rule(
    positives: Floats, *, h: float = 10, d: float = 3, limit: float | None = None, rng: Seed = 0
) -> Rule:
    """Return ODIn's rule for the sorted scores of the positives."""
    cuts = edge_cuts(percentile_edges(positives, h=h))
    d = check_number("d", d, 0, np.inf, ends="[)")
    if limit is None:
        method = f"ODIn (h = {h:g}, d = {d:g})"
        allowed = overflow_limit(positives, h=h, d=d, rng=rng)
    else:
        allowed = check_number("limit", limit, 0, 1)
        method = f"ODIn (h = {h:g}, limit = {allowed:g})"
    middle = (len(cuts) - 1) // 2
    read = partial(_read, labelled_passing(positives, cuts), len(positives), middle, allowed)
    return Rule(method, clean_above(middle * h / 100), len(positives), cuts, read)


def _read(
    kept: Ints, m: int, middle: int, limit: float, passed: Any, n: Any, design: Design
) -> Reading:
    inner = bins_from_passing(kept, m) / m
    outer = (bins_from_passing(passed, n).T / n).T
    scale = largest_scale(outer, inner, limit)
    share = np.clip(scale - spill(scale, outer, inner), 0, 1)
    limits = partial(one_cut_limits, passed.T[middle], n, int(kept[middle]), m, design)
    return Reading(share, limits)
