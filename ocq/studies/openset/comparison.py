"""Whether one method's error is really lower than another's."""

from itertools import combinations

import pandas as pd

from ocq.checks import check_choice, check_conf_level
from ocq.stats import paired_t_test
from ocq.studies.openset.trials import absolute_errors, is_summary, require


def compare(
    trials: pd.DataFrame,
    *,
    over: str = "split",
    against: str | None = None,
    conf_level: float = 0.95,
) -> pd.DataFrame:
    """Compare methods by paired t-tests on their mean absolute errors.

    Parameters
    ----------
    trials : DataFrame
        The table from `evaluate`, or a `summarise` of it by the column `over`.
    over : str
        The column whose values make the pairs. To compare over data sets, stack their trials
        with a column that names each, and give that column.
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
    from statsmodels.stats.multitest import multipletests

    conf_level = check_conf_level(conf_level)
    means = _mean_errors(trials, over)
    names = list(means)
    if against is None:
        pairs = list(combinations(names, 2))
    else:
        check_choice("against", against, names)
        pairs = [(name, against) for name in names if name != against]

    table = pd.concat([_test(means, a, b, conf_level) for a, b in pairs], ignore_index=True)
    table = table.rename(
        columns={"x_name": "method_a", "y_name": "method_b", "estimate": "difference"}
    )
    table = table[
        [
            *("method_a", "method_b", "difference", "conf_low", "conf_high"),
            *("statistic", "df", "effect_size", "p_value"),
        ]
    ]
    p_holm = multipletests(table["p_value"].to_numpy(), method="holm")[1]
    lower = table["method_a"].where(table["difference"] < 0, table["method_b"])
    return table.assign(p_holm=p_holm, better=lower.where(p_holm <= 1 - conf_level, "neither"))


def _mean_errors(trials: pd.DataFrame, over: str) -> pd.DataFrame:
    """Return a row for each value of `over` and a column for each method."""
    require(trials, ["method", over])
    trials = trials.reset_index(drop=True)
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


def _test(means: pd.DataFrame, a: str, b: str, conf_level: float) -> pd.DataFrame:
    try:
        return paired_t_test(a, b, data=means, conf_level=conf_level).to_frame()
    except ValueError as error:
        raise ValueError(
            f"The errors of {a!r} and {b!r} differ by the same amount in every "
            f"{means.index.name}, so there is nothing to test. Leave one of them out."
        ) from error
