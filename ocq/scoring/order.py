"""Putting a sample's rows in order for an audit. A poor order costs width, never validity."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ocq.rows.record import Rows
from ocq.scoring.scores import Scores
from ocq.types import Floats, Ints

# Rows beyond all the labelled ones would tie. Their ranks in the sample add up to this much.
_TIE_BREAK = 0.4


def rankings_of(rows: Rows, scores: Scores, focuses: list[int]) -> list[Ints]:
    """Return each group's rows, from the most to the least positive-looking.

    The learnt score alone fills a group's focus: it is the best at finding a few among many.
    """
    learnt, blended = (
        np.split(np.lexsort([-values, rows.groups]), rows.sizes.cumsum()[:-1])
        for values in (scores.sample, _likeness(scores))
    )
    return [
        np.append(first[:focus], rest[~np.isin(rest, first[:focus])])
        for first, rest, focus in zip(learnt, blended, focuses, strict=True)
    ]


def _likeness(scores: Scores) -> Floats:
    """Return a value for each row, higher for those more likely to be positive.

    The learnt score ranks best without drift and the others with it, and their sum does well in
    both cases. Each is first put on the scale on which the labelled rows are standard normal.
    """
    total = np.zeros(len(scores.sample))
    for own in list(scores.checks.values()) or [scores]:
        below = np.sort(own.labelled).searchsorted(own.sample)
        total += ndtri((below + 1) / (len(own.labelled) + 2))
        total += _TIE_BREAK * pd.Series(own.sample).rank(pct=True).to_numpy()
    return total
