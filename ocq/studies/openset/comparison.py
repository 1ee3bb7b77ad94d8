"""Whether one method's error is really lower than another's."""

import warnings
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ocq.checks import check_choice, check_conf_level
from ocq.rows.frames import listed
from ocq.stats import paired_t_test
from ocq.stats.holm import holm
from ocq.studies.openset.trials import absolute_errors, is_summary, require

# Mean errors, which are shares, that differ by less than this differ by rounding alone.
_ROUNDING = 1e-12
# The columns along which one study repeats its samples.
_SWEPT = ("unknown", "quantile", "n_positives")
_OWN = (*_SWEPT, "method", "split", "sample", "known")


def compare(
    trials: pd.DataFrame,
    *,
    over: str | None = None,
    against: str | None = None,
    conf_level: float = 0.95,
) -> pd.DataFrame:
    """Compare methods by paired t-tests on their mean absolute errors.

    Parameters
    ----------
    trials : DataFrame
        The table from `evaluate`, or a `summarise` of it by the column `over`.
    over : str, optional
        The column whose values make the pairs; by default `split`. To compare over data sets,
        stack their trials with a column that names each, and give that column.
    against : str, optional
        Compare every other method with this one alone, which leaves fewer tests to correct for.
    conf_level : float
        The level of the intervals; `better` is decided at 1 - `conf_level`.

    Returns
    -------
    DataFrame
        A row per pair: `method_a`, `method_b`, the `difference` in mean absolute error (a minus
        b, as a share) with `conf_low` and `conf_high`, `statistic`, `df`, `effect_size`,
        `p_value`, `p_holm` (corrected for the number of pairs by Holm's method) and `better`,
        the method with the lower error, or "neither" if `p_holm` does not tell them apart. The
        intervals are not corrected.

    Notes
    -----
    Samples from one split share rows and a fitted scorer, so each split counts once. A test over
    splits speaks of this table alone; for a claim about data in general, compare over data sets.

    Two methods that tie in every pair get a p-value of 1. If one leads by the same amount in every
    pair, t is infinite and the p-value is 0. A sample to which a method gave no estimate is left
    out for all the methods, with a warning.

    Examples
    --------
    >>> import ocq, pandas as pd
    >>> errors = pd.DataFrame({
    ...     "method": ["old"] * 4 + ["new"] * 4,
    ...     "dataset": ["a", "b", "c", "d"] * 2,
    ...     "mae": [0.050, 0.031, 0.080, 0.044, 0.038, 0.022, 0.061, 0.035],
    ... })
    >>> ocq.compare(errors, over="dataset")[["difference", "p_holm", "better"]].round(3)
       difference  p_holm better
    0       0.012   0.014    new
    """
    conf_level = check_conf_level(conf_level)
    require(trials, ["method", "split" if over is None else over])
    if over is None:
        _refuse_stacked_studies(trials)
        over = "split"
    means = _mean_errors(trials.reset_index(drop=True), over)
    names = list(means)
    if against is None:
        pairs = list(combinations(names, 2))
    else:
        check_choice("against", against, names)
        pairs = [(name, against) for name in names if name != against]

    table = pd.DataFrame(
        {"method_a": a, "method_b": b, **_test(means[a] - means[b], conf_level)} for a, b in pairs
    )
    p_holm = holm(table["p_value"].to_numpy())
    lower = table["method_a"].where(table["difference"] < 0, table["method_b"])
    return table.assign(p_holm=p_holm, better=lower.where(p_holm <= 1 - conf_level, "neither"))


def _refuse_stacked_studies(trials: pd.DataFrame) -> None:
    """Split 3 of one data set has nothing to do with split 3 of another."""
    if "sample" not in trials and not is_summary(trials):
        return
    keys = [key for key in ("method", "split", "sample") if key in trials]
    if not trials.duplicated(keys).any():
        return
    others = trials.drop(columns=list(_OWN), errors="ignore").select_dtypes(
        exclude=["number", bool]
    )
    names = [name for name in others if others[name].nunique() > 1]
    if names or trials.duplicated([*keys, *trials.columns.intersection(_SWEPT)]).any():
        remedy = f"Pass over={names[0]!r}" if names else "Pass the column that names them as over="
        raise ValueError(
            f"trials stacks several studies, so pairing by split would mix them. {remedy} to "
            "compare over the studies, or over='split' to pool them within each split."
        )


def _answered_by_all(trials: pd.DataFrame, over: str) -> pd.DataFrame:
    """Drop a sample that one method failed on for the others too, so that pairs stay fair."""
    if not {"estimate", "sample"} <= {*trials} or trials["estimate"].notna().all():
        return trials
    keys = trials.columns.intersection([over, "split", "sample", *_SWEPT]).tolist()
    failed = trials["estimate"].isna()
    warnings.warn(
        f"{failed.sum()} trial(s) of {listed(trials['method'][failed].unique().tolist())} have no "
        "estimate, so those samples are left out for every method.",
        stacklevel=4,
    )
    return trials[~failed.groupby([trials[key] for key in keys], observed=True).transform("any")]


def _mean_errors(trials: pd.DataFrame, over: str) -> pd.DataFrame:
    """Return a row for each value of `over` and a column for each method."""
    trials = _answered_by_all(trials, over)
    groups = [trials[over], trials["method"].astype(str)]
    means = absolute_errors(trials).groupby(groups, observed=True).mean().unstack()
    means = means[groups[1].unique()]
    if len(means.columns) < 2:
        raise ValueError("trials holds one method. Evaluate at least two to compare them.")
    if len(means) < 2:
        raise ValueError(f"trials holds one value of {over!r}, and a t-test needs at least two.")
    # Equal counts and equal mean truths are the trace that shared samples leave.
    truth = pd.Series(0.0, trials.index) if is_summary(trials) else trials["truth"]
    traces = truth.groupby(groups, observed=True).agg(["size", "mean"]).unstack()
    for trace in (traces["size"], traces["mean"]):
        uneven = trace.isna().any(axis=1) | (trace.max(axis=1) - trace.min(axis=1) > 1e-9)
        if uneven.any():
            raise ValueError(
                f"The methods did not all get the same samples in {over} {uneven.idxmax()}, so "
                "they cannot be paired. Evaluate them in one call, or with the same options."
            )
    return means


def _test(differences: pd.Series, conf_level: float) -> dict[str, Any]:
    if np.ptp(differences) > _ROUNDING:
        test = paired_t_test(differences, 0 * differences, conf_level=conf_level)
        mean, low, high = test.estimate, test.conf_low, test.conf_high
        statistic, p_value = test.statistic, test.p_value
    elif abs(differences.mean()) > _ROUNDING:
        mean = low = high = differences.mean()
        statistic, p_value = np.copysign(np.inf, mean), 0.0
    else:
        mean = low = high = statistic = 0.0
        p_value = 1.0
    return {
        "difference": mean,
        "conf_low": low,
        "conf_high": high,
        "statistic": statistic,
        "df": len(differences) - 1,
        "effect_size": statistic / np.sqrt(len(differences)),
        "p_value": p_value,
    }
