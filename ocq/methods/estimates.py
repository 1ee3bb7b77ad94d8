"""From Shares to the result that users see."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ocq.checks import check_conf_level, check_flag
from ocq.methods.batches import count_batch
from ocq.methods.shares import Method, Shares
from ocq.results import Estimate, Procedure
from ocq.rows import read_positive_scores, read_scores
from ocq.types import Floats, Seed


def batch_estimate(procedure: Procedure, shares: Shares) -> Estimate[Floats]:
    """Return a result with an entry for each group."""
    limits = partial(shares.limits, (1 - procedure.conf_level) / 2)
    return _estimate(procedure, shares, np.asarray, limits)


def single_estimate(procedure: Procedure, shares: Shares) -> Estimate[float]:
    """Return the result for a sample with one group. Only here do arrays become numbers."""
    limits = partial(_items, *shares.limits((1 - procedure.conf_level) / 2))
    return _estimate(procedure, shares, np.ndarray.item, limits)


def _estimate(
    procedure: Procedure, shares: Shares, shown: Callable[[NDArray], Any], limits: Callable[[], Any]
) -> Estimate[Any]:
    return Estimate(
        method=procedure.method,
        estimate=shown(shares.estimate),
        n=shown(shares.counts.n),
        n_positives=shares.counts.m,
        conf_level=procedure.conf_level,
        population=procedure.population,
        assumption=procedure.assumption,
        _find_limits=limits,
        _procedure=procedure,
        notes=shares.notes(),
        **{name: shown(flags) for name, flags in shares.flags.items()},
    )


def estimate_from_scores(
    method: Method,
    positive_scores: ArrayLike,
    sample_scores: ArrayLike,
    conf_level: float,
    population: bool,
    **rngs: Seed,
) -> Estimate[Any]:
    """Apply a method to ready scores: one sample, or a matrix with one to a row.

    `rngs` holds the seed of a method that has one, under its function's name.
    """
    labelled = read_positive_scores(positive_scores)
    scores = read_scores(sample_scores, "sample_scores", batch=True)
    conf_level, population = check_conf_level(conf_level), check_flag("population", population)
    counts = count_batch(
        labelled, np.atleast_2d(scores), method.cuts(labelled), population=population
    )
    shares = method.estimate(counts)
    procedure = Procedure(
        method.name,
        method.assumption,
        conf_level,
        population,
        n=scores.size,
        n_positives=len(labelled),
        seeds=stated_seeds(**rngs),
        n_groups=len(counts.n),
    )
    if scores.ndim == 1:
        return single_estimate(procedure, shares)
    return replace(batch_estimate(procedure, shares), n=scores.shape[1])


def stated_seeds(**rngs: Seed) -> dict[str, int | None]:
    """Return each seed that a reader could type again, and None for a Generator."""
    return {name: int(rng) if isinstance(rng, Integral) else None for name, rng in rngs.items()}


def _items(low: NDArray, high: NDArray) -> tuple[float, float]:
    return low.item(), high.item()
