"""What PAT makes of the teaching rows' scores. The first `m` rows are labelled."""

import numpy as np
from scipy.special import betainc

from ocq.scoring.learnt import constants
from ocq.scoring.scores import copy_effect
from ocq.types import Floats, Ints


def marking_cut(scores: Floats, m: int) -> float:
    """Return the chance of "is labelled" below which negatives clearly outnumber positives."""
    positives = np.clip(2 * (scores[m:] >= np.sort(scores[:m])[m // 2]).sum(), 1, len(scores) - m)
    return float(m / (m + constants.ROWS_PER_POSITIVE * positives))


def share_bound(scores: Floats, m: int, effect: float, price: float) -> float:
    """Return the least of the cuts' upper bounds on the share, plus `price` deviations."""
    cuts, sample, n = np.sort(scores[:m]), np.sort(scores[m:]), len(scores) - m
    kept = (m - cuts.searchsorted(cuts)) / (m + 1)
    shares = (1 - sample.searchsorted(cuts) / n) / kept
    # One variance for all cuts: each cut's own would favour those that are low by chance.
    typical = np.clip(shares[m // 2], 1 / n, 1)
    noise = np.sqrt(effect * (typical / n + typical**2 / m))
    return float(np.min(shares + noise * (constants.CAUTION * np.sqrt(1 / kept - 1) + price)))


def telling_column(tamed: Floats, m: int, units: Ints) -> Floats:
    """Return weights that pick the column whose tail the sample most surely crowds, tail lowest.

    They are all 0 if luck could explain it.
    """
    total, signed = tamed.shape[1], np.vstack([tamed, -tamed])
    edges = np.sort(signed, axis=1)[:, (np.array(constants.TAILS) * total).astype(int)]
    tails = signed < edges.T[..., None]
    known, seen = (np.bitwise_count(np.packbits(t, -1)).sum(-1) for t in np.split(tails, [m], -1))
    both = known + seen
    # An exact tail, since approximate ones flatter a count of 0. The divisor is for a finite table.
    evidence = -np.log(betainc(seen + 1e-9, known + 1, 1 - m / total) + 1e-300) / (1 - both / total)
    size, tail = divmod(evidence.argmax(), len(signed))
    high, column = divmod(tail, len(tamed))
    weights, bar = np.zeros(len(tamed), np.float32), np.log(evidence.size / constants.LUCK)
    # Rows of one unit may all be in the tail for one reason.
    if evidence.max() > bar and evidence.max() > bar * copy_effect(units[tails[size, tail]]):
        weights[column] = (-1) ** high
    return weights
