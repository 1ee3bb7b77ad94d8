"""How the proved upper limit rises with the drift that is allowed for."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ocq.methods.adaptive.shift import reach_limit
from ocq.methods.counts import DRIFT_CUTS, Counts, count, cuts_at
from ocq.methods.limits import Tail
from ocq.methods.shares import Shares
from ocq.rows.record import Rows
from ocq.scoring.radius import scale_margin
from ocq.scoring.scores import Scores
from ocq.types import Floats

DRIFTS = np.r_[np.arange(30) / 10, np.arange(6, 20) / 2, np.arange(10, 31, 2)]
_ROUND_SHARES = np.array([0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95])


def limits_by_drift(rows: Rows, radii: Scores, tail: float, population: bool) -> pd.DataFrame:
    """Return the upper limit at each drift, group after group."""
    cuts = cuts_at(radii.labelled, DRIFT_CUTS)
    counts = count(
        rows, radii, np.ravel(cuts - scale_margin(radii) * DRIFTS[:, None]), population=population
    )
    highs = []
    for passed in np.split(counts.passed, len(DRIFTS), axis=1):
        own = replace(counts, kept=counts.kept[: len(cuts)], passed=passed)
        centre = own.passed[:, 0] / own.n
        highs.append(Shares(own, 0 * centre, partial(_margins, own, centre)).limits(tail)[1])
    return pd.DataFrame(
        {"drift": np.tile(DRIFTS, len(rows.sizes)), "conf_high": np.transpose(highs).ravel()}
    )


def _margins(reach: Counts, centre: Floats, tail: Tail) -> tuple[Floats, Floats, Floats]:
    return centre, centre, reach_limit(reach, tail)


def tipping_point(highs: Floats, share: float | None, estimate: float) -> tuple[float, float]:
    """Return a share, and the greatest drift that keeps the limit within it, or NaN for none.

    By default the share is the first round one above both the estimate and the limit at no drift.
    """
    if share is None:
        above = _ROUND_SHARES[max(estimate, highs[0]) < _ROUND_SHARES]
        share = float(above[0] if len(above) else _ROUND_SHARES[-1])
    return share, float(DRIFTS[highs <= share].max()) if highs[0] <= share else np.nan
