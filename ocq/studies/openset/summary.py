"""How well each method did."""

from collections.abc import Sequence

import pandas as pd

from ocq.studies.openset.trials import answered, errors, require


def summarise(trials: pd.DataFrame, *, by: str | Sequence[str] = ()) -> pd.DataFrame:
    """Summarise the errors and the intervals of each method.

    Parameters
    ----------
    trials : DataFrame
        The table from `evaluate`, or any with the columns `method`, `truth` and `estimate`.
    by : str or list of str, optional
        Further columns to group by, such as "split", or "dataset" in stacked tables.

    Returns
    -------
    DataFrame
        A row per method, in shares (0.01 is one percentage point):

        - `mae`, `sd`: the mean absolute error, and its standard deviation between samples;
        - `se`: the standard error of `mae`, from how it varies between splits;
        - `bias`: the mean of estimate minus truth;
        - `relative_error`: the mean of absolute error over truth, where the truth is not 0;
        - `coverage`, `width`: how often the interval held the truth, and its mean width;
        - `trials`: the number of samples that the figures rest on;
        - `failed`: the number of further samples that got no estimate, if any method has some.

        A cell is empty where it does not apply: `coverage` and `width` for a method that gives no
        interval, `se` for a single split, `sd` for a single sample, and `relative_error` where
        every truth is 0.

    Examples
    --------
    >>> import ocq, pandas as pd
    >>> trials = pd.DataFrame({"method": "mine", "truth": [0.2, 0.5], "estimate": [0.3, 0.45]})
    >>> ocq.summarise(trials)[["method", "mae", "bias", "relative_error"]].round(3)
      method    mae   bias  relative_error
    0   mine  0.075  0.025             0.3
    """
    keys = list(dict.fromkeys([*([by] if isinstance(by, str) else by), "method"]))
    require(trials, keys)
    trials = trials.reset_index(drop=True)
    error, truth = errors(answered(trials)).reindex(trials.index), trials["truth"]
    optional = trials.reindex(columns=["conf_low", "conf_high", "split"])
    low, high = optional["conf_low"].where(error.notna()), optional["conf_high"]
    measures = pd.DataFrame(
        {
            "error": error,
            "absolute": error.abs(),
            "relative": error.abs() / truth.where(truth > 0),
            "covered": truth.between(low, high).astype(float).where((high - low).notna()),
            "width": high - low,
        }
    )
    groups = [trials[key] for key in keys]
    summary = measures.groupby(groups, sort=False, observed=True).agg(
        mae=("absolute", "mean"),
        sd=("absolute", "std"),
        bias=("error", "mean"),
        relative_error=("relative", "mean"),
        coverage=("covered", "mean"),
        width=("width", "mean"),
        trials=("error", "count"),
    )
    if error.isna().any():
        summary["failed"] = error.isna().groupby(groups, sort=False, observed=True).sum()
    splits = optional["split"].fillna(0).rename(None)
    by_split = measures["absolute"].groupby([*groups, splits], sort=False, observed=True).mean()
    summary.insert(2, "se", by_split.groupby(keys, sort=False, observed=True).sem())
    return summary.reset_index()
