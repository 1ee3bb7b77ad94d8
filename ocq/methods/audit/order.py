"""Putting a sample's rows in order for an audit. A poor order costs width, never validity."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ocq.methods.audit.alike_rows import alike_rows
from ocq.rows import Schema
from ocq.rows.record import Rows
from ocq.scoring.scores import Scores
from ocq.types import Floats, Ints

# Rows beyond all the labelled ones would tie. Their ranks in the sample add up to this much.
_TIE_BREAK = 0.4
# Few negatives pass this quantile of the labelled scores. Under drift, the learnt score passes far
# fewer of the sample's rows there than the smooth score does.
_STRICT = 0.4
# Over this range of that ratio, the learnt score's part in the order rises from none to most.
_AGREEING = (0.5, 0.9)
_MOST_LEARNT = 0.8
_WITHOUT_DRIFT = 3  # the score's weight in the clusters, where it needs little help from them
# A kind of row this rare gets no cluster, so the rows at each end of the order go by their score.
_EXTREME = 0.01


def rankings_of(schema: Schema, rows: Rows, scores: Scores, focuses: list[int]) -> list[Ints]:
    """Return each group's rows, from the most to the least positive-looking.

    Rows that are alike stay together, so that a slice holds one kind even where the scores are
    wrong about it. The learnt score alone fills a focus: it is best at finding a few among many.
    """
    likeness = _likeness(scores)
    weight = 1 if scores.smooth else _WITHOUT_DRIFT
    by_cluster = [
        -pd.Series(likeness).groupby(clusters).transform("mean").to_numpy()
        for clusters in alike_rows(schema, rows.cells, likeness, weight)
    ]
    extremes = likeness.clip(*np.quantile(likeness, [_EXTREME, 1 - _EXTREME])) - likeness
    learnt, blended = (
        np.split(np.lexsort([*keys, rows.groups]), rows.sizes.cumsum()[:-1])
        for keys in ([-scores.sample], [-likeness, *by_cluster, extremes])
    )
    return [
        np.append(first[:focus], rest[~np.isin(rest, first[:focus])])
        for first, rest, focus in zip(learnt, blended, focuses, strict=True)
    ]


def _likeness(scores: Scores) -> Floats:
    """Return a value for each row, higher for those more likely to be positive.

    The learnt score ranks best without drift, and the smooth one with it.
    """
    if not scores.smooth:
        return _deviates(scores)
    weight = np.interp(_passing(scores) / _passing(scores.smooth), _AGREEING, (0, _MOST_LEARNT))
    return weight * _deviates(scores) + (1 - weight) * _deviates(scores.smooth)


def _passing(scores: Scores) -> float:
    return 1.0 + (scores.sample >= np.quantile(scores.labelled, _STRICT)).sum()


def _deviates(scores: Scores) -> Floats:
    """Return the sample's scores on the scale on which the labelled rows are standard normal."""
    below = np.sort(scores.labelled).searchsorted(scores.sample)
    in_sample = pd.Series(scores.sample).rank(pct=True).to_numpy()
    return ndtri((below + 1) / (len(scores.labelled) + 2)) + _TIE_BREAK * in_sample
