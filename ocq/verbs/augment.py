"""A verdict on each row of a sample."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

from ocq.methods.fading import bin_middles
from ocq.methods.rules import bins_from_passing, labelled_passing
from ocq.rows import as_frame
from ocq.types import Floats, Seed, Table
from ocq.verbs.reference import Reference, as_reference
from ocq.verbs.samples import read_sample
from ocq.verbs.tally import reading_of, tally


def augment(
    reference: Reference | Table, sample: Table, *, prefix: str = "", rng: Seed = 0
) -> pd.DataFrame:
    """Return the sample with each row's score, p-value and chance of being positive.

    Parameters
    ----------
    reference : Reference or table
        The result of `fit`, or the positives themselves.
    sample : table
        The mixed rows, in memory. Wholly empty rows are left out.
    prefix : str
        Put before the new columns' names, if the sample already uses them.
    rng : int or Generator
        Breaks ties between scores, which keeps the p-values uniform.

    Returns
    -------
    DataFrame
        A copy of the sample with three more columns. `score` is the default method's score; it is
        learnt from this sample, and compares only within it. `p_value` is the conformal p-value,
        about the share of positives that score as low: uniform for positives, small for the rest.
        `chance` is the chance that the row is positive, and averages to the estimated share.

    Examples
    --------
    >>> import numpy as np, ocq
    >>> rng = np.random.default_rng(0)
    >>> sample = np.r_[rng.normal(size=(60, 2)), rng.normal(6, size=(40, 2))]
    >>> rows = ocq.augment(rng.normal(size=(300, 2)), sample)
    >>> rows["chance"].round(1).iloc[[0, -1]].tolist()
    [1.0, 0.0]
    """
    fitted = as_reference(reference)
    frame = as_frame(sample, "sample")
    names = [f"{prefix}{name}" for name in ("score", "p_value", "chance")]
    for name in names:
        if name in frame.columns:
            raise ValueError(
                f"sample already has a column {name!r}. Pass a prefix, such as 'ocq_'."
            )
    rows = read_sample(fitted, frame)
    counts = tally(fitted, None, rows)
    assert counts.pooled is not None
    positives, scores = np.sort(counts.pooled.positives), counts.pooled.sample
    m = len(positives)
    below, up_to = positives.searchsorted(scores), positives.searchsorted(scores, side="right")
    p_values = (1 + np.random.default_rng(rng).integers(below, up_to + 1)) / (m + 1)

    reading = reading_of(counts)
    middles = bin_middles(bins_from_passing(labelled_passing(positives, counts.rule.cuts), m + 1))
    ranks = ndtri(((below + up_to) / 2 + 0.5) / (m + 1))
    log_odds = np.interp(ranks, middles, logit(reading.chances.clip(1e-12, 1 - 1e-12)))
    chances = _averaging_to(float(reading.share), log_odds)

    result = frame.copy() if rows.positions is None else frame.iloc[rows.positions].copy()
    result[names] = np.column_stack([scores, p_values, chances])
    return result


def _averaging_to(share: float, log_odds: Floats) -> Floats:
    """Shift all the odds by one factor, so that the chances have this mean."""
    from scipy.optimize import brentq

    values, copies = np.unique(log_odds, return_counts=True)
    share = min(max(share, 1e-14), 1 - 1e-14)
    shift = brentq(lambda by: np.average(expit(values + by), weights=copies) - share, -100, 100)
    return expit(log_odds + shift)
