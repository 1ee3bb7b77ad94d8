"""When the share changed: a control chart."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ocq.blocks import evenly_spaced
from ocq.checks import check_count, check_number, seed_of
from ocq.methods.adaptive.method import adaptive_method
from ocq.methods.season.chart import Settings, chart
from ocq.methods.shares import Counted
from ocq.results import counted
from ocq.rows.dates import as_times
from ocq.rows.frames import as_frame
from ocq.rows.keys import key_columns
from ocq.rows.record import Rows, Survey
from ocq.rows.reservoir import keep_rows
from ocq.rows.sparse import as_sparse, refuse_named_columns
from ocq.rows.weights import averaging_one
from ocq.scoring.frozen import completed_by_group
from ocq.scoring.reference import Reference, read_against
from ocq.scoring.suspects import with_suspects_settled
from ocq.types import Scorer, Seed, Table, is_stream
from ocq.verbs.arguments import Columns, as_reference, key_specs
from ocq.verbs.counting import count_classes
from ocq.verbs.season import features_of, refuse_arrays, remarks_on, stated
from ocq.verbs.tables import keyed

_SHORTEST_BASELINE = 5  # fewer levels say next to nothing of how levels vary
_KEPT_PER_LEVEL = 2_000  # of a stream, however many levels follow. They give a share to a point
_MOST_TAUGHT = 30_000  # of the baseline's rows. More would not sharpen its share
_VAGUE = 0.2  # the width of the baseline's interval from which to say so


def share_chart(
    reference: Reference | Table,
    sample: Table,
    *,
    by: Any,
    baseline: int,
    false_alarm_every: float = 500,
    weights: Any = None,
    drift: bool | float = True,
    columns: Columns = None,
    scorer: Scorer | None = None,
    rng: Seed = 0,
) -> pd.DataFrame:
    """Watch the positives' share from night to night, or batch to batch, and ring when it changes.

    The first levels of `by` show what is usual, and how much it varies. Each later one adds to the
    evidence for a rise or a fall, as in a CUSUM chart. A later level never changes an earlier row,
    so the chart can be run each morning on the growing table.

    Parameters
    ----------
    reference : Reference or table
        The result of `fit`, or the positives themselves.
    sample : table, sparse matrix, iterator of tables, or Dask DataFrame
        The mixed rows of all the levels, in any order. Of a stream, up to 2,000 rows of each
        level are drawn at random.
    by : column name, pd.Grouper or array
        One key that puts the rows in order: dates, numbers or ordered categories. Text will do if
        it holds ISO dates, or if it is sorted and so is the table.
    baseline : int
        How many of the first levels were usual, and at least 5. The score is learnt from them.
    false_alarm_every : float
        While nothing changes, expect at most about one false alarm in this many levels. At 500, a
        quiet stretch of 25 nights has one about 5% of the time. A smaller number rings sooner.
    weights : column name or array, optional
        Sampling weights, as in `quantify`.
    drift : bool or float
        How the baseline's positives may differ from the labelled ones, as in `quantify`. With a
        number, a fall does not ring if positives that moved by up to that much would explain it.
    columns, scorer : optional
        Passed to `fit`, when `reference` is a table.
    rng : int or Generator
        The random seed for the folds.

    Returns
    -------
    DataFrame
        A row for each level, in order: the key; `n`; the `estimate`; the `usual` share, from the
        earlier levels; whether it is in the `baseline`; and the `evidence` of a rise or, if
        negative, a fall. `alarm` is true while that is 1 or more in size, and then `direction` is
        "up" or "down", and `since` is the level at which the change seems to have begun.
        `moved` is true while the rows that look positive differ from the earlier ones, and
        `moved_in` says how: a column's name, "spread", "scores", "unfamiliar rows" or "stated
        drift". An alarm that such a movement would explain is held back. ``attrs["notes"]`` sums
        the chart up.

    Examples
    --------
    >>> import numpy as np, ocq
    >>> rng = np.random.default_rng(0)
    >>> night = np.repeat(np.arange(20), 200)
    >>> is_other = rng.random(4000) > np.where(night < 15, 0.3, 0.6)
    >>> sample = rng.normal(6 * is_other[:, None], size=(4000, 2))
    >>> table = ocq.share_chart(rng.normal(size=(400, 2)), sample, by=night, baseline=10)
    >>> table.loc[table["alarm"], ["group", "direction"]].head(1)
        group direction
    16     16        up
    """
    method, seed = adaptive_method(drift=drift), seed_of(rng)
    baseline = check_count("baseline", baseline, _SHORTEST_BASELINE)
    every = check_number("false_alarm_every", false_alarm_every, 10, 1e9)
    survey = Survey(key_specs(by), weights)
    if len(survey.by) != 1:
        raise ValueError("by must be one key, such as by='night'. Make a chart for each site.")
    fitted, totals = as_reference(reference, survey.columns, columns, scorer, seed), None
    refuse_named_columns(sample, "by or weights", survey.columns)
    if fitted.sparse:
        # Its cells hold no axes, which would be learnt from the baseline and fit later rows worse.
        sample = as_sparse(sample, "sample", fitted.width)
    elif is_stream(sample):
        refuse_arrays(survey)
        read = partial(read_against, fitted, survey=survey)
        sample, totals, _ = keep_rows(sample, read, survey.by, _KEPT_PER_LEVEL, seed, total=0)
    rows = _in_time(read_against(fitted, sample, survey), baseline)
    rows = with_suspects_settled(fitted, averaging_one(rows))

    taught = np.flatnonzero(rows.groups < baseline)
    taught = taught[np.lexsort([rows.hashes[taught], rows.groups[taught]])]
    if not rows.judged[taught].any():
        raise ValueError("No row of the baseline has given= columns like the labelled rows'.")
    taught = np.sort(evenly_spaced(taught[rows.judged[taught]], _MOST_TAUGHT))
    if fitted.sparse:
        early = sample[rows.positions[taught]]
    else:
        early = as_frame(sample, "sample").take(rows.positions[taught])
        early = features_of(fitted, early, key_columns(survey.columns))
    [found] = count_classes(method, [fitted], early, Survey(weights=rows.weights[taught]))
    settings = Settings(baseline, every, stated(drift))
    result = chart(fitted, completed_by_group(fitted, rows, taught), taught, found, settings)

    sizes, key = rows.sizes.copy(), rows.keys.iloc[:, 0]
    if totals is not None:
        sizes[rows.groups] = totals[rows.positions]
    table = pd.DataFrame(
        {
            "n": sizes,
            "estimate": result.estimate,
            "usual": result.usual,
            "baseline": np.arange(len(sizes)) < baseline,
            "evidence": result.evidence,
            "alarm": result.alarm,
            "direction": np.where(result.alarm, np.where(result.evidence > 0, "up", "down"), ""),
            "since": pd.array(key).take(np.where(result.alarm, result.since, -1), allow_fill=True),
            "moved": [bool(cause) for cause in result.moved_in],
            "moved_in": result.moved_in,
        }
    )
    notes = [*_findings(key, table), _about_baseline(found), *remarks_on(found)]
    if rows.unjudged.any():
        notes.append(
            f"Left out: {counted(rows.unjudged.sum(), 'row')} whose given= columns are empty, or "
            "unlike any labelled row's."
        )
    if sizes.sum() > len(rows):
        notes.append(f"Each level was judged from at most {_KEPT_PER_LEVEL:,} rows of the stream.")
    return keyed(rows.keys, table, tuple(notes))


def _in_time(rows: Rows, baseline: int) -> Rows:
    """Put the groups in order of time, or refuse a key whose order is not plain."""
    key = rows.keys.iloc[:, 0]
    times = as_times(key)
    if missing := rows.sizes[key.isna()].sum():
        raise ValueError(
            f"Key {key.name!r} is empty in {counted(missing, 'row')}, which have no place in a "
            f"chart. Fill it, or leave them out with .dropna(subset={key.name!r})."
        )
    if len(key) < baseline:
        raise ValueError(f"baseline is {baseline}, but by makes only {counted(len(key), 'level')}.")
    is_text = pd.api.types.infer_dtype(times.astype(object)) == "string"
    if is_text and not getattr(key.dtype, "ordered", False):
        if (np.diff(pd.unique(rows.groups)) < 0).any():
            raise ValueError(
                f"Key {key.name!r} holds text, and its order is not plain. For dates, use "
                "pd.to_datetime, with dayfirst=True if the day comes first. Otherwise use numbers, "
                "or pd.Categorical(..., categories=[...], ordered=True)."
            )
        return rows
    if times.duplicated().any():
        raise ValueError(f"Key {key.name!r} spells one time in two ways. Use pd.to_datetime.")
    order = times.argsort().to_numpy()
    return replace(
        rows,
        groups=order.argsort()[rows.groups],
        keys=rows.keys.take(order).reset_index(drop=True),
        **{
            name: getattr(rows, name)[order]
            for name in ("sizes", "empty_cells", "unjudged", "known")
        },
    )


def _about_baseline(found: Counted) -> str:
    share, (low, high) = found.shares.estimate.item(), found.shares.limits(0.025)
    note = f"The baseline's share is {share:.2f} (95% interval {low[0]:.2f} to {high[0]:.2f})."
    if high[0] - low[0] > _VAGUE:
        note += (
            " Drift or overlap makes it vague, so all the estimates may be off together, and "
            "positives that have drifted far go unwatched. See ocq.diagnose."
        )
    return note


def _findings(key: pd.Series, table: pd.DataFrame) -> list[str]:
    names, findings = key.astype(str), []
    if table["alarm"].any():
        first = table["alarm"].idxmax()
        began = names[key == table["since"][first]].iloc[0]
        findings.append(
            f"The first alarm is at {key.name} {names[first]}: the share has gone "
            f"{table['direction'][first]} from {table['usual'][first]:.2f}, since about {began}."
        )
    if table["moved"].any():
        first = table["moved"].idxmax()
        findings.append(
            f"The positives seem to have moved, first at {key.name} {names[first]} "
            f"({table['moved_in'][first]}). Check the instrument, and look for a new look-alike. "
            "Estimates may be wrong from then on, and an alarm that this explains is held back."
        )
    return findings or ["No alarm, and no sign that the positives have moved."]
