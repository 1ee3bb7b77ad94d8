"""The mean of PAT and ODIn, whose errors lean opposite ways at the extreme shares."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ocq.methods.counts import Counts
from ocq.methods.estimates import estimate_from_scores
from ocq.methods.odin import odin_method
from ocq.methods.pat import pat_method
from ocq.methods.shares import Method, Shares
from ocq.results import Estimate
from ocq.scoring.reference import fixed_scores
from ocq.types import Floats, Seed


def pat_odin(
    positive_scores: ArrayLike,
    sample_scores: ArrayLike,
    *,
    q: float | Sequence[float] | Floats = 0.25,
    h: float = 10,
    d: float = 3,
    limit: float | None = None,
    conf_level: float = 0.95,
    population: bool = False,
    rng: Seed = 0,
) -> Estimate[Any]:
    """Estimate the positives' share as the mean of `pat` and `odin`, with ODIn's interval.

    The arguments are those of the two functions.

    Returns
    -------
    Estimate

    Examples
    --------
    >>> import numpy as np, ocq
    >>> round(ocq.pat_odin(np.linspace(0, 1, 200), np.linspace(-1, 1, 400)).estimate, 2)
    0.5
    """
    method = pat_odin_method(q=q, h=h, d=d, limit=limit, rng=rng)
    return estimate_from_scores(
        method, positive_scores, sample_scores, conf_level, population, pat_odin=rng
    )


def pat_odin_method(
    *, q: Any = 0.25, h: float = 10, d: float = 3, limit: float | None = None, rng: Seed = 0
) -> Method:
    first, second = pat_method(q=q), odin_method(h=h, d=d, limit=limit, rng=rng)

    def cuts(labelled: Floats) -> Floats:
        return np.append(first.cuts(labelled), second.cuts(labelled))

    def estimate(counts: Counts) -> Shares:
        pat_cuts = np.size(q) + 1
        by_pat = first.estimate(counts.at(slice(pat_cuts)))
        by_odin = second.estimate(counts.at(slice(pat_cuts, None)))
        return replace(by_odin, estimate=(by_pat.estimate + by_odin.estimate) / 2)

    name = f"mean of {first.name} and {second.name}"
    return Method(name, second.assumption, fixed_scores, cuts, estimate)
