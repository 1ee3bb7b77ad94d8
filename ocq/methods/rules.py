"""The form that every quantifier takes: some cuts, and what to make of the counts that pass them.

Counts add up, so one rule serves a sample, a batch, groups and a stream alike.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from ocq.blocks import in_blocks
from ocq.checks import check_conf_level, check_flag
from ocq.methods.limits import Design, fewest_positives, most_positives, widen
from ocq.results import Estimate
from ocq.rows import read_scores
from ocq.types import Floats, Ints

# From the chance that each limit may err, to a centre and the two limits around it.
Limits: TypeAlias = Callable[[float], tuple[Any, Any, Any]]

SAME_POSITIVES = "The limits assume that the sample's positives are like the labelled ones"


@dataclass(frozen=True, eq=False)
class Reading:
    """What a rule makes of the counts."""

    share: Any
    limits: Limits
    levels_off: Any = None
    notes: tuple[str, ...] = ()
    chances: Any = None  # that a row in each bin is positive


@dataclass(frozen=True, eq=False)
class Rule:
    """A quantifier fitted to the positives' scores.

    `read` takes the rows at or above each cut (on the last axis), the sample sizes and the design.
    """

    method: str
    assumption: str
    n_positives: int
    cuts: Floats
    read: Callable[[Any, Any, Design], Reading]


def count_passing(scores: Floats, cuts: Floats) -> Ints:
    """Count the scores at or above each cut, for one sample or for each row of a batch."""
    if scores.ndim == 1:
        return np.array([np.count_nonzero(scores >= cut) for cut in cuts])

    n = scores.shape[1]
    words = -(-n // 64)

    def count(block: Floats) -> Ints:
        # Rows padded to whole 64-bit words can be packed and counted without a loop over them.
        padded = np.full((len(block), 64 * words), -np.inf)
        padded[:, :n] = block
        bits = np.array([np.packbits(padded >= cut) for cut in cuts]).view(np.uint64)
        ones = np.bitwise_count(bits).reshape(len(cuts), len(block), words)
        return np.einsum("ijk->ji", ones, dtype=np.int64)

    return in_blocks(count, scores, 128 * words, least=1)


def passing_from_bins(counts: Any) -> Any:
    """Turn counts in the bins between cuts, lowest first, into counts at or above each cut."""
    return counts[..., :0:-1].cumsum(axis=-1)[..., ::-1]


def bins_from_passing(passed: Any, n: Any) -> Any:
    return -np.diff(passed, prepend=np.broadcast_to(n, passed.shape[:-1])[..., None], append=0)


def labelled_passing(positives: Floats, cuts: Floats) -> Ints:
    """Count the sorted scores of the positives that are at or above each cut."""
    return len(positives) - positives.searchsorted(cuts)


def one_cut_limits(
    passed: Any, n: Any, kept: Any, m: int, design: Design, tail: float
) -> tuple[Any, Any, Any]:
    low = fewest_positives(passed, kept, m, tail, design) / n
    high = most_positives(passed, kept, m, tail, design) / n
    return passed * m / (kept * n), low, high


def interval(reading: Reading, n: Any, design: Design, tail: float) -> tuple[Any, Any]:
    """Return limits within [0, 1] that leave at least a row to each side of the estimate.

    The spare row matters in tiny samples, which hold too little to check any assumption.
    """
    centre, low, high = reading.limits(tail)
    if design.population or design.unseen is not None:
        low, high = widen(np.minimum(centre, 1), np.minimum(low, 1), high, n, tail, design)
    share = reading.share
    if isinstance(share, np.ndarray):
        return np.minimum(low, share - 1 / n).clip(min=0), np.clip(high, share + 1 / n, 1)
    return float(max(min(low, share - 1 / n), 0)), float(min(max(high, share + 1 / n), 1))


def as_estimate(
    rule: Rule, reading: Reading, n: Any, conf_level: float, design: Design
) -> Estimate:
    tail = (1 - check_conf_level(conf_level)) / 2
    return Estimate(
        rule.method,
        reading.share if isinstance(reading.share, np.ndarray) else float(reading.share),
        n,
        rule.n_positives,
        conf_level,
        design.population,
        rule.assumption,
        partial(interval, reading, n, design, tail),
        reading.levels_off,
        reading.notes,
    )


def estimate_from_counts(
    rule: Rule, passed: Any, n: Any, conf_level: float, design: Design
) -> Estimate:
    return as_estimate(rule, rule.read(passed, n, design), n, conf_level, design)


def estimate_from_scores(
    rule: Rule, sample_scores: Any, conf_level: float, population: bool
) -> Estimate:
    scores = read_scores(sample_scores, "sample_scores", batch=True)
    design = Design(population=check_flag("population", population))
    passed = count_passing(scores, rule.cuts)
    return estimate_from_counts(rule, passed, scores.shape[-1], conf_level, design)
