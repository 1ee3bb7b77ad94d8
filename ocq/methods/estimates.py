"""From Shares to the result that users see."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ocq.checks import check_conf_level, check_flag
from ocq.methods.counts import count_batch
from ocq.methods.shares import Method, Shares
from ocq.results import Estimate
from ocq.rows import read_positive_scores, read_scores
from ocq.types import Floats


def batch_estimate(
    method: Method, shares: Shares, conf_level: float, population: bool
) -> Estimate[Floats]:
    """Return a result with an entry for each group."""
    return Estimate(
        method=method.name,
        estimate=shares.estimate,
        n=shares.counts.n,
        n_positives=shares.counts.m,
        conf_level=conf_level,
        population=population,
        assumption=shares.assumption or method.assumption,
        _find_limits=partial(shares.limits, (1 - conf_level) / 2),
        notes=shares.notes(),
        **shares.flags,
    )


def single_estimate(
    method: Method, shares: Shares, conf_level: float, population: bool
) -> Estimate[float]:
    """Return the result for a sample with one group. Only here do arrays become numbers."""
    fields = vars(batch_estimate(method, shares, conf_level, population))
    fields["_find_limits"] = partial(_items, *fields["_find_limits"]())
    arrays = {name: value.item() for name, value in fields.items() if isinstance(value, np.ndarray)}
    return Estimate(**(fields | arrays))


def estimate_from_scores(
    method: Method,
    positive_scores: ArrayLike,
    sample_scores: ArrayLike,
    conf_level: float,
    population: bool,
) -> Estimate[Any]:
    """Apply a method to ready scores: one sample, or a matrix with one to a row."""
    labelled = read_positive_scores(positive_scores)
    scores = read_scores(sample_scores, "sample_scores", batch=True)
    conf_level, population = check_conf_level(conf_level), check_flag("population", population)
    counts = count_batch(
        labelled, np.atleast_2d(scores), method.cuts(labelled), population=population
    )
    shares = method.estimate(counts)
    if scores.ndim == 1:
        return single_estimate(method, shares, conf_level, population)
    return replace(batch_estimate(method, shares, conf_level, population), n=scores.shape[1])


def _items(low: NDArray, high: NDArray) -> tuple[float, float]:
    return low.item(), high.item()
