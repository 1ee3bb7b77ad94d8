"""A verdict on each row of a sample."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

from ocq.methods.adaptive.fading import bin_middles
from ocq.methods.adaptive.method import adaptive_method, labelled_bins
from ocq.methods.audit.later_samples import audited_log_odds
from ocq.methods.counts import count
from ocq.methods.shares import Shares
from ocq.rows import as_frame
from ocq.rows.record import Survey
from ocq.scoring.reference import Reference
from ocq.scoring.scores import Scores
from ocq.types import Floats, Scorer, Seed, Table
from ocq.verbs.arguments import Columns, holds_classes
from ocq.verbs.counting import count_classes

_VERDICTS = ("score", "p_value", "chance")


def augment(
    reference: Reference | Table | Mapping[Hashable, Reference | Table],
    sample: Table,
    *,
    prefix: str = "",
    drift: bool | float = True,
    columns: Columns = None,
    scorer: Scorer | None = None,
    rng: Seed = 0,
) -> pd.DataFrame:
    """Return the sample with each row's score, p-value and chance of being positive.

    Parameters
    ----------
    reference : Reference, table or mapping
        The result of `fit`, or the positives themselves. A mapping from names to either gives
        each class its own three columns, such as `chance_benign`.
    sample : table
        The mixed rows, in memory. Wholly empty rows are left out.
    prefix : str
        Put before the new columns' names, if the sample already uses them.
    drift : bool or float
        Allow for positives that differ somewhat from the labelled ones, as in `quantify`.
    columns, scorer : optional
        Passed to `fit`, when `reference` is a table.
    rng : int or Generator
        The random seed for the folds. It also breaks ties, which keeps the p-values uniform.

    Returns
    -------
    DataFrame
        A copy of the sample with three more columns. `score` is the default method's score; it is
        learnt from this sample, and compares only within it. `p_value` is the conformal p-value,
        about the share of positives that score as low: uniform for positives, small for the rest.
        `chance` is the chance that the row is positive, and averages to the estimated share.
        Where the positives seem to have drifted, all three come from a score that overlooks most
        of the drift, and the positives' p-values are only roughly uniform.
        A row whose covariates keep it from being judged has no score or p-value, and that share.

    Examples
    --------
    >>> import numpy as np, ocq
    >>> rng = np.random.default_rng(0)
    >>> sample = np.r_[rng.normal(size=(60, 2)), rng.normal(6, size=(40, 2))]
    >>> rows = ocq.augment(rng.normal(size=(300, 2)), sample)
    >>> rows["chance"].round(1).iloc[[0, -1]].tolist()
    [1.0, 0.0]
    """
    method, frame = adaptive_method(drift=drift), as_frame(sample, "sample")
    classes: Any = {"": reference}
    if isinstance(reference, Mapping) and holds_classes(reference, frame):
        classes = {f"_{name}": one for name, one in reference.items()}
    names = [f"{prefix}{verdict}{suffix}" for suffix in classes for verdict in _VERDICTS]
    for name in frame.columns.intersection(names):
        raise ValueError(f"sample already has a column {name!r}. Pass a prefix, such as 'ocq_'.")

    verdicts = []
    for found in count_classes(method, classes.values(), frame, Survey(), columns, scorer, rng):
        rows, scores, shares = found.rows, found.scores, found.shares
        share = shares.estimate.item()
        if scores.smooth and shares.flags["drifted"]:
            # The learnt score would call the drifted positives negative.
            scores = scores.smooth
            shares = method.estimate(count(rows, scores, method.cuts(scores.labelled)))
        own = np.tile([[np.nan], [np.nan], [share]], len(rows))
        if rows.judged.any():
            scores = replace(scores, sample=scores.sample[rows.judged])
            own[:, rows.judged] = [
                scores.sample,
                *_p_values_and_chances(scores, shares, share, rng),
            ]
            if audited := found.reference.verdicts:
                odds = audited_log_odds(audited, rows, scores.sample, own[2, rows.judged])
                own[2, rows.judged] = _averaging_to(share, odds)
        verdicts += list(own)
    result = frame.take(rows.positions).copy()
    result[names] = np.column_stack(verdicts)
    return result


def _p_values_and_chances(
    scores: Scores, shares: Shares, share: float, rng: Seed
) -> tuple[Floats, Floats]:
    labelled = np.sort(scores.labelled)
    below, up_to = (
        labelled.searchsorted(scores.sample),
        labelled.searchsorted(scores.sample, "right"),
    )
    p_values = (1 + np.random.default_rng(rng).integers(below, up_to + 1)) / (len(labelled) + 1)

    ranks = ndtri(((below + up_to) / 2 + 0.5) / (len(labelled) + 1))
    by_bin = logit(shares.chances[0].clip(1e-12, 1 - 1e-12))
    log_odds = np.interp(ranks, bin_middles(labelled_bins(shares.counts)), by_bin)
    return p_values, _averaging_to(share, log_odds)


def _averaging_to(share: float, log_odds: Floats) -> Floats:
    """Shift all the odds by one factor, so that the chances have this mean."""
    from scipy.optimize import brentq

    values, copies = np.unique(log_odds, return_counts=True)
    share = min(max(share, 1e-14), 1 - 1e-14)
    shift = brentq(lambda by: np.average(expit(values + by), weights=copies) - share, -100, 100)
    return expit(log_odds + shift)
