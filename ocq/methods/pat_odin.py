"""The mean of PAT and ODIn, whose errors lean opposite ways at the extreme shares."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ocq.methods.limits import Design
from ocq.methods.odin import odin_rule
from ocq.methods.pat import pat_rule
from ocq.methods.rules import Reading, Rule, estimate_from_scores
from ocq.results import Estimate
from ocq.rows import read_positive_scores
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
) -> Estimate:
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
    positives = read_positive_scores(positive_scores)
    rule = pat_odin_rule(positives, q=q, h=h, d=d, limit=limit, rng=rng)
    return estimate_from_scores(rule, sample_scores, conf_level, population)


def pat_odin_rule(
    positives: Floats,
    *,
    q: Any = 0.25,
    h: float = 10,
    d: float = 3,
    limit: float | None = None,
    rng: Seed = 0,
) -> Rule:
    """Return the mean's rule for the sorted scores of the positives."""
    first, second = pat_rule(positives, q=q), odin_rule(positives, h=h, d=d, limit=limit, rng=rng)
    cuts = np.union1d(first.cuts, second.cuts)
    method = f"mean of {first.method} and {second.method}"
    return Rule(
        method, second.assumption, len(positives), cuts, partial(_read, first, second, cuts)
    )


def _read(first: Rule, second: Rule, cuts: Floats, passed: Any, n: Any, design: Design) -> Reading:
    by_pat, by_odin = (
        rule.read(passed[..., cuts.searchsorted(rule.cuts)], n, design) for rule in (first, second)
    )
    return Reading((by_pat.share + by_odin.share) / 2, by_odin.limits)
