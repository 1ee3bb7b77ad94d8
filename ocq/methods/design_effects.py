"""What it costs that a sample's rows are weighted, drawn, clustered, filled or unjudged.

A design effect is the number of rows that it takes to match one of a simple random draw.
"""

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from ocq.results import Remarks
from ocq.rows.record import NO_UNIT, Rows
from ocq.scoring.scores import Scores
from ocq.types import Floats, Ints

PerGroup: TypeAlias = Floats | float  # a number holds for every group

# The rows above each of these quantiles of the labelled scores might be the sample's positives.
_LIKELY_POSITIVES = (0, 0.05, 0.25, 0.5)
# A cluster's mix is judged at a cut that hardly any positive fails.
_MIX_CUT = 0.02
_ONE_CLUSTER = (
    "The rows come from one cluster, so the interval is for that cluster alone, not for others "
    "like it."
)


@dataclass(frozen=True, eq=False)
class Allowances:
    """What each group's count must allow for. `Counts` explains the fields that it shares."""

    rows: Rows  # weighted so that the judged ones stand for all
    effect: PerGroup  # the design effect of that, of uneven weights and of undrawn rows
    unseen: PerGroup
    unjudged: PerGroup
    doubtful_positives: PerGroup
    doubtful_negatives: PerGroup
    remarks: Remarks


def allowances(rows: Rows, scores: Scores, *, population: bool) -> Allowances:
    """`population` adds the noise of having drawn the sample."""
    uneven, uneven_in_draw = _weight_effects(rows, scores)
    undrawn = _undrawn(rows, scores)
    thinning = uneven + undrawn * scores.learnt
    unseen, remarks = undrawn / thinning + _borrowed(rows), {}
    if population:
        clustered, clusters = _cluster_effects(rows, scores)
        unseen += np.maximum(uneven_in_draw / uneven, clustered / scores.sample_effect / thinning)
        remarks[_ONE_CLUSTER] = (clusters == 1) & (rows.sizes > 1)
    judged, unjudged, standing = _judged_for_all(rows)
    return Allowances(
        judged,
        thinning * standing,
        unseen / standing / scores.trend_effect,
        unjudged,
        *_doubtful(rows),
        remarks,
    )


def _undrawn(rows: Rows, scores: Scores) -> PerGroup:
    """Return the variance that a stream's undrawn rows add, as a multiple of a binomial draw's."""
    if not np.count_nonzero(rows.weights > rows.own_weights):
        return 0.0
    stood_for = np.maximum(rows.weights - rows.own_weights, 0)
    # A stream counts the fixed scores of complete rows exactly. The rest come from its draw.
    return rows.total(rows.weights * stood_for * ((rows.n_empty > 0) | scores.learnt)) / rows.sizes


def _borrowed(rows: Rows) -> PerGroup:
    """Return the same for filled rows, each of which is to some degree a draw from the others."""
    if not np.count_nonzero(rows.n_empty):
        return 0.0
    filled = rows.total(rows.weights * (rows.n_empty > 0))
    return np.minimum(1, filled / np.maximum(1, rows.sizes - filled))


def _judged_for_all(rows: Rows) -> tuple[Rows, PerGroup, PerGroup]:
    """Return the reweighted rows, the share unjudged, and how many each judged one stands for."""
    if np.count_nonzero(judged := rows.judged) == len(judged):
        return rows, 0.0, 1.0
    unjudged = rows.total(rows.weights * ~judged) / rows.total(rows.weights)
    standing = 1 / np.where(unjudged < 1, 1 - unjudged, 1)
    return replace(rows, weights=rows.weights * judged * standing[rows.groups]), unjudged, standing


def _doubtful(rows: Rows) -> tuple[PerGroup, PerGroup]:
    """Return the shares of the rows that could as well have looked negative, and positive."""
    if not np.count_nonzero(rows.doubts):
        return 0.0, 0.0
    return (
        rows.total(rows.weights * (rows.doubts < 0)) / rows.sizes,
        rows.total(rows.weights * (rows.doubts > 0)) / rows.sizes,
    )


def _weight_effects(rows: Rows, scores: Scores) -> tuple[PerGroup, PerGroup]:
    """Return each group's design effect of uneven weights: on its count, and on its being drawn.

    Kish's effect, over all rows, is too small where one class holds the heavy rows. A count's noise
    comes from the positives, and that of drawing the sample from both classes. Which rows those are
    is not known, so each effect is the greatest over several guesses.
    """
    if not rows.weighted:
        return 1.0, 1.0
    edges = np.quantile(scores.labelled, _LIKELY_POSITIVES, method="lower")
    bins, width = edges.searchsorted(scores.sample, side="right"), len(edges) + 1
    squares = replace(rows, weights=rows.weights * rows.own_weights).tabulate(bins, width)
    sums = rows.tabulate(bins, width) + 1e-300
    from_top, from_bottom = (
        (squares[:, ::way].cumsum(axis=1) / sums[:, ::way].cumsum(axis=1)).max(axis=1)
        for way in (-1, 1)
    )
    return from_top, np.maximum(from_top, from_bottom)


def _cluster_effects(rows: Rows, scores: Scores) -> tuple[Floats, Ints]:
    """Return each group's design effect of being drawn in clusters, and its number of them.

    It is the cluster-robust variance of the share of rows that look positive, over the binomial
    one. Few clusters measure it poorly, so it is stretched as Student's t stretches a 95% interval.
    """
    if not rows.clusters.any():
        return np.ones(len(rows.sizes)), rows.sizes
    guide = scores.smooth or scores
    passes = guide.sample >= np.quantile(guide.labelled, _MIX_CUT)
    weights = rows.weights * rows.judged
    totals = rows.total(weights) + 1e-9
    share = rows.total(weights * passes) / totals
    # A row without a unit is a cluster by itself.
    names = np.where(rows.clusters == NO_UNIT, np.arange(len(rows), dtype="u8"), rows.clusters)
    by_cluster = pd.DataFrame({"size": weights, "excess": weights * (passes - share[rows.groups])})
    squares = (by_cluster.groupby([rows.groups, names]).sum() ** 2).groupby(level=0)
    (sizes, excesses), count = squares.sum().to_numpy().T, squares.size().to_numpy()
    # One made-up row from wholly alike clusters decides where the rows are all of one kind.
    effect = (excesses + sizes / totals) / (totals * share * (1 - share) + 1)
    freedom = np.maximum(count - 1, 1)
    stretch = count / freedom * (stdtrit(freedom, 0.975) / ndtri(0.975)) ** 2
    return np.where(count > 1, effect * stretch, 1), count
