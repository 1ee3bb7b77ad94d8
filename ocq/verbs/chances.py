"""Each row's chance of being positive, from a sample that has been counted."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

from ocq.methods.adaptive.fading import bin_middles
from ocq.methods.adaptive.method import adaptive_method
from ocq.methods.adaptive.sharp import labelled_bins
from ocq.methods.audit.later_samples import audited_log_odds
from ocq.methods.counts import count
from ocq.methods.shares import Counted
from ocq.types import Floats, Ints


def by_one_score(found: Counted) -> Counted:
    """Count again by the score that should judge single rows, with no allowance for drift."""
    method, scores = adaptive_method(drift=False), found.scores
    # The learnt score would call drifted positives negative.
    drifted = np.any(found.shares.flags.get("drifted", False))
    scores = (
        scores.smooth if scores.smooth and drifted else replace(scores, smooth=None, reach=None)
    )
    counts = count(found.rows, scores, method.cuts(scores.labelled))
    return replace(found, scores=scores, shares=method.estimate(counts))


def labelled_below(judge: Counted) -> tuple[Ints, Ints]:
    """Return how many labelled rows score below each row, and how many score no higher."""
    labelled, sample = np.sort(judge.scores.labelled), judge.scores.sample
    return labelled.searchsorted(sample), labelled.searchsorted(sample, "right")


def row_chances(judge: Counted, shares: Floats) -> Floats:
    """Return chances that average to each group's share. An unjudged row takes that share."""
    rows, middles = judge.rows, bin_middles(labelled_bins(judge.shares.counts))
    ranks = ndtri((np.mean(labelled_below(judge), axis=0) + 0.5) / (len(judge.scores.labelled) + 1))
    chances, judged = shares[rows.groups], np.flatnonzero(rows.judged)
    places = pd.Series(judged).groupby(rows.groups[judged]).indices
    groups = [(group, judged[own]) for group, own in places.items()]
    log_odds = np.zeros(len(rows))
    for group, own in groups:
        by_bin = logit(judge.shares.chances[group].clip(1e-12, 1 - 1e-12))
        log_odds[own] = np.interp(ranks[own], middles, by_bin)
    if verdicts := judge.reference.verdicts:
        scores = judge.scores.sample[judged]
        log_odds[judged] = audited_log_odds(verdicts, rows, scores, expit(log_odds[judged]))
    for group, own in groups:
        chances[own] = _averaging_to(shares[group], log_odds[own], rows.weights[own])
    return chances


def _averaging_to(share: float, log_odds: Floats, weights: Floats) -> Floats:
    """Shift all the odds by one factor, so that the chances have this mean."""
    from scipy.optimize import brentq

    values, places = np.unique(log_odds, return_inverse=True)
    share, totals = min(max(share, 1e-14), 1 - 1e-14), np.bincount(places, weights)
    shift = brentq(lambda by: np.average(expit(values + by), weights=totals) - share, -100, 100)
    return expit(log_odds + shift)
