"""Whether the share differs between groups."""

from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from ocq.checks import check_conf_level
from ocq.methods.adaptive.method import adaptive_method
from ocq.methods.differences import differences
from ocq.rows.frames import listed, plain_value
from ocq.rows.keys import number_groups
from ocq.scoring.reference import Reference
from ocq.stats.holm import holm
from ocq.types import Ints, Scorer, Seed, Table
from ocq.verbs.arguments import Columns, key_specs, survey_of
from ocq.verbs.counting import count_classes
from ocq.verbs.procedure import procedure_of
from ocq.verbs.tables import keyed, reportable

_MOST_PAIRS = 200_000


def share_difference(
    reference: Reference | Table,
    sample: Table,
    *,
    by: Any,
    against: Any = None,
    within: Any = None,
    weights: Any = None,
    cluster: Any = None,
    conf_level: float = 0.95,
    population: bool = False,
    drift: bool | float = True,
    columns: Columns = None,
    scorer: Scorer | None = None,
    rng: Seed = 0,
) -> pd.DataFrame:
    """Compare the positives' share between groups, with an interval and a test for each pair.

    Each group may have negatives of its own, and the interval allows for those that overlap the
    positives. The error that the groups share through the labelled positives cancels.

    Parameters
    ----------
    reference : Reference or table
        The result of `fit`, or the positives themselves.
    sample : table, iterator of tables, or Dask DataFrame or array
        The mixed rows of all the groups.
    by : column name, pd.Grouper, array, or a list of them
        The groups to compare, as in `quantify`. The limit is 200,000 pairs.
    against : optional
        The baseline: compare every other group with this one alone, which leaves fewer tests to
        correct for. With several keys in `by`, give a tuple of their values.
    within : column name, pd.Grouper, array, or a list of them
        Compare only groups that agree in these further keys, such as sites within each week.
    weights : column name or array, optional
        Sampling weights, as in `quantify`.
    cluster : column name or array, optional
        The clusters in which the sample's rows were drawn, as in `quantify`.
    conf_level : float
        The level of the intervals; `differs` is decided at 1 - `conf_level`.
    population : bool
        Compare the populations that the groups' rows were drawn from, not the rows themselves.
        A claim about sites or treatments needs this.
    drift : bool or float
        Allow for positives that differ somewhat from the labelled ones, as in `quantify`.
    columns, scorer : optional
        Passed to `fit`, when `reference` is a table.
    rng : int or Generator
        The random seed for the folds.

    Returns
    -------
    DataFrame
        A row for each pair: the keys of `within`; those of `by`, such as `site_a` and `site_b`;
        `n_a`, `n_b`, `share_a` and `share_b`; the `estimate` of a minus b, with `conf_low` and
        `conf_high`; the two-sided `p_value`; `p_holm`, corrected for the number of pairs by Holm's
        method; and `differs`, the verdict of `p_holm`. The intervals are not corrected. Remarks
        are in ``attrs["notes"]``.

    Notes
    -----
    Negatives that look just like positives count as positives, here as everywhere. If only one
    group has them, that group seems to have the higher share.

    Examples
    --------
    >>> import numpy as np, ocq
    >>> rng = np.random.default_rng(0)
    >>> site = np.repeat(["marsh", "village"], 500)
    >>> is_other = np.r_[np.arange(500) >= 300, np.arange(500) >= 150]
    >>> sample = rng.normal(6 * is_other[:, None], size=(1000, 2))
    >>> pairs = ocq.share_difference(rng.normal(size=(400, 2)), sample, by=site)
    >>> pairs[["group_a", "group_b", "estimate", "differs"]].round(1)
      group_a  group_b  estimate  differs
    0   marsh  village       0.3     True
    """
    if by is None:
        raise TypeError("by must name the groups to compare, such as by='site'.")
    conf_level, strata = check_conf_level(conf_level), key_specs(within)
    survey = survey_of(strata + key_specs(by), weights, cluster, population)
    method = adaptive_method(drift=drift)
    [counted] = count_classes(method, [reference], sample, survey, columns, scorer, rng)
    keys, scores, shares = counted.rows.keys, counted.scores, counted.shares
    common, compared, counts = (
        keys.iloc[:, : len(strata)],
        keys.iloc[:, len(strata) :],
        shares.counts,
    )
    a, b = _pairs(common, compared, against)
    found = differences(shares, a, b, np.isin(np.arange(len(counts.n)), scores.alone))

    low, high = found.limits((1 - conf_level) / 2)
    p_values = found.p_values()
    p_holm = holm(p_values)
    table = pd.DataFrame(
        {
            "n_a": counts.n[a],
            "n_b": counts.n[b],
            "share_a": shares.estimate[a],
            "share_b": shares.estimate[b],
            "estimate": found.estimate,
            "conf_low": low,
            "conf_high": high,
            "p_value": p_values,
            "p_holm": p_holm,
            "differs": p_holm <= 1 - conf_level,
        }
    )
    names = [common.iloc[a], compared.iloc[a].add_suffix("_a"), compared.iloc[b].add_suffix("_b")]
    pairs = pd.concat([part.reset_index(drop=True) for part in names], axis=1)
    how = procedure_of("share_difference", method, reference, counted, survey, conf_level, rng)
    how = replace(how, n_pairs=len(table), within=len(strata))
    return reportable(keyed(pairs, table, counted.notes), how)


def _pairs(common: pd.DataFrame, compared: pd.DataFrame, against: Any) -> tuple[Ints, Ints]:
    """Return the numbers of the first and of the second group in each pair."""
    strata = number_groups(common)[0]
    groups = pd.DataFrame({"stratum": strata, "group": np.arange(len(strata))})
    if against is None:
        sizes = np.bincount(strata)
        if (wanted := (sizes * (sizes - 1) // 2).sum()) > _MOST_PAIRS:
            raise ValueError(
                f"by makes {wanted:,} pairs, and the limit is {_MOST_PAIRS:,}. Name a baseline "
                "with against=, or compare fewer groups with within=."
            )
        pairs = groups.merge(groups, on="stratum").query("group_x < group_y")
    else:
        baseline = _baseline(compared, against)
        pairs = groups[~baseline].merge(groups[baseline], on="stratum")
    if pairs.empty:
        where = " for any one value of within" if common.shape[1] else ""
        raise ValueError(f"There is nothing to compare: by does not make two groups{where}.")
    return pairs["group_x"].to_numpy(), pairs["group_y"].to_numpy()


def _baseline(compared: pd.DataFrame, against: Any) -> np.ndarray:
    """Flag the groups whose keys have the given values."""
    values = list(against) if isinstance(against, tuple | list) else [against]
    values = list(map(plain_value, values))
    if len(values) != compared.shape[1] or any(map(pd.api.types.is_list_like, values)):
        raise ValueError(f"against must give one value for each key of by: {listed([*compared])}.")
    found = np.ones(len(compared), bool)
    for (name, key), value in zip(compared.items(), values, strict=True):
        found &= _equal(key, value).to_numpy(bool, na_value=False)
        if not found.any():
            raise ValueError(
                f"against={against!r} is not a group of the sample. Key {name!r} has "
                f"{listed(key.drop_duplicates().tolist())}."
            )
    return found


def _equal(key: pd.Series, value: Any) -> pd.Series:
    """Compare a key with a value. A day is the same as a date, a timestamp or text."""
    if pd.isna(value):
        return key.isna()
    dated = any(isinstance(one, date) for one in key.dropna()[:1])
    if dated and isinstance(value, date | str | np.datetime64):
        key, value = pd.to_datetime(key.astype(object)), pd.to_datetime(value, errors="coerce")
        if value.tzinfo is None:
            key = key.dt.tz_localize(None)
    return key == value
