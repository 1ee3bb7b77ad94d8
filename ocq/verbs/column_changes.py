"""In which columns a sample differs from the labelled positives, and which of its rows do."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from scipy.special import chdtri

from ocq.blocks import evenly_spaced
from ocq.rows.record import Rows
from ocq.scoring.covariates.basis import learn_basis
from ocq.scoring.covariates.smoother import learn_smoother
from ocq.scoring.covariates.trends import learn_trends
from ocq.scoring.folds import FOLDS
from ocq.scoring.reference import Reference
from ocq.scoring.scores import Scores
from ocq.types import Flags, Floats

_MOST_COMPARED = 50_000
# Cut at this quantile, likely positives pass the smooth score.
_LIKELY = 0.05
_FEWEST_ROWS = 5
_FALSE_ALARMS = 0.01  # the chance of calling any column moved, when none has
_LEAST_CHANGE = 0.1  # in standard deviations; huge tables would show smaller ones

# A column accounts for the drift if it leaves at most this share of the evidence of change.
_MOST_LEFT = 0.5
_BY_CHANCE = 2  # the mean evidence in a column that has not changed
_MOST_TRIED = 5
_MOST_FITTED = 2_000


def column_changes(reference: Reference, rows: Rows, scores: Scores) -> pd.DataFrame:
    """Return the table of columns that `Diagnosis` describes, group after group."""
    m, likely = len(scores.labelled), _likely(rows, scores)
    compared = evenly_spaced(np.arange(m), _MOST_COMPARED)
    effects = np.broadcast_to(scores.sample_effect, len(rows.sizes))

    table = []
    for group, every in pd.Series(rows.groups).groupby(rows.groups).indices.items():
        judged = every[rows.judged[every]]
        members = evenly_spaced(judged if len(judged) else every, _MOST_COMPARED)
        flags = likely[compared], likely[m + members]
        found = [
            (label, *_compare(known, seen, indicators, flags))
            for label, indicators, known, seen in zip(
                reference.columns,
                reference.schema.indicators,
                reference.rows.cells[compared].T,
                rows.cells[members].T,
                strict=True,
            )
        ]
        effect = max(scores.labelled_effect, effects[group])
        table += [(*row[:-1], row[-1] / effect) for row in sorted(found, key=lambda row: -row[1])]
    names = ["column", "separation", "direction", "moved", "spread", "evidence"]
    return pd.DataFrame(table, columns=names)


def moved_columns(columns: pd.DataFrame, width: int) -> pd.DataFrame:
    """Return the rows of that table in which the positives have clearly changed, the most first."""
    size = np.maximum(columns["moved"].abs(), (columns["spread"] - 1).abs().fillna(0))
    clear = (columns["evidence"] > chdtri(2, _FALSE_ALARMS / width)) & (size > _LEAST_CHANGE)
    return columns[clear].sort_values("evidence", ascending=False, kind="stable")


def likely_condition(
    reference: Reference, rows: Rows, scores: Scores, moved: pd.DataFrame
) -> Hashable | None:
    """Return the moved column that accounts for most of the positives' change, if one does.

    A condition drags other columns along, so its own share of the evidence may be small. What
    counts is how little change is left in the others, once their trend over it is taken out.
    """
    m, likely = len(scores.labelled), _likely(rows, scores)
    before, after = (
        cells[evenly_spaced(np.flatnonzero(flags), _MOST_FITTED)]
        for cells, flags in ((reference.rows.cells, likely[:m]), (rows.cells, likely[m:]))
    )
    schema = reference.schema
    changed = [reference.columns.index(label) for label in moved["column"].unique()]
    if len(reference.columns) < 2 or min(len(before), len(after)) < FOLDS:
        return None

    def change(known: Floats, seen: Floats, columns: list[int]) -> float:
        every = np.ones(len(known), bool), np.ones(len(seen), bool)
        found = [
            _compare(known[:, at], seen[:, at], schema.indicators[at], every) for at in columns
        ]
        return sum(max(0, row[-1] - _BY_CHANCE) for row in found)

    left = {}
    for at in changed[:_MOST_TRIED]:
        if np.ptp(before[:, at]):
            others = [other for other in changed if other != at]
            left[at] = change(*_given(before, after, at, schema.numeric), others)
    best = min(left, key=left.__getitem__, default=None)
    if best is None or left[best] > _MOST_LEFT * change(before, after, changed):
        return None
    return reference.columns[best]


def _given(before: Floats, after: Floats, column: int, numeric: Flags) -> tuple[Floats, Floats]:
    """Return both tables without the trend that the first one has over a column."""
    basis = learn_basis(before[:, [column]], [not numeric[column]])
    known, seen = (
        (cells, basis.design(cells[:, [column]]), np.arange(len(cells)) % FOLDS)
        for cells in (before, after)
    )
    smoother = learn_smoother(*known[1:], basis.prior_root())
    trends = learn_trends(smoother, before, np.flatnonzero(numeric))
    return trends.removed(*known), trends.removed(*seen)


def _likely(rows: Rows, scores: Scores) -> Flags:
    """Flag the pooled rows that are likely positives."""
    smooth = scores.smooth or scores
    passes = np.r_[smooth.labelled, smooth.sample] >= np.quantile(smooth.labelled, _LIKELY)
    judged = np.r_[np.ones(len(scores.labelled), bool), rows.judged]
    return passes & judged


def _compare(
    known: Floats, seen: Floats, indicators: tuple[int, ...], flags: tuple[Flags, Flags]
) -> tuple[float, str, float, float, float]:
    if indicators:
        # Taken one by one, rare categories would differ by chance alone.
        known, seen = (np.take(indicators, codes.astype(int)) for codes in (known, seen))
    categories = len(indicators)
    return *_separation(known, seen, categories), *_changes(known, seen, categories, *flags)


def _separation(known: Floats, seen: Floats, categories: int) -> tuple[float, str]:
    from scipy.stats import ks_2samp

    if categories:
        return _variation(known, seen, categories), "other categories"
    # One side at a time, because the two-sided p-value, which is not needed, takes far longer.
    higher, lower = (
        ks_2samp(known, seen, side, method="asymp").statistic for side in ("greater", "less")
    )
    direction = "higher" if higher > lower else "lower" if lower else "the same"
    return float(max(higher, lower)), direction


def _changes(
    known: Floats, seen: Floats, categories: int, kept: Flags, likely: Flags
) -> tuple[float, float, float]:
    """Return the positives' shift, spread and evidence of change.

    The likely positives are compared with labelled rows that passed the same cuts, so that the
    cutting is not taken for a change.
    """
    before, after = known[kept], seen[likely]
    if len(after) < _FEWEST_ROWS:
        return np.nan, np.nan, 0.0
    if categories:
        moved = _variation(before, after, categories)
        return moved, np.nan, _category_evidence(before, after, categories)
    moved = float((after.mean() - before.mean()) / (known.std() or seen.std() or 1.0))
    spread = after.std() / before.std() if before.std() else np.nan
    return moved, float(spread), _rank_evidence(before, after)


def _tally(codes: Floats, categories: int) -> Floats:
    return np.bincount(codes.astype(int), minlength=categories).astype(float)


def _variation(first: Floats, second: Floats, categories: int) -> float:
    shares = [_tally(codes, categories) / len(codes) for codes in (first, second)]
    return float(np.abs(shares[0] - shares[1]).sum() / 2)


def _category_evidence(before: Floats, after: Floats, categories: int) -> float:
    """Return the chi-square on two degrees of freedom that has the p-value of Pearson's test."""
    from scipy.stats import chi2_contingency

    counts = np.array([_tally(before, categories), _tally(after, categories)])
    p_value = chi2_contingency(counts[:, counts.any(axis=0)]).pvalue
    return float(-2 * np.log(max(p_value, 1e-300)))


def _rank_evidence(before: Floats, after: Floats) -> float:
    """Return a chi-square for a change in centre or spread, from the ranks and their squares."""
    ranks = pd.Series(np.r_[before, after]).rank(pct=True).to_numpy()
    terms = np.column_stack([ranks, (ranks - 0.5) ** 2])
    gap = terms[len(before) :].mean(axis=0) - terms[: len(before)].mean(axis=0)
    covariance = np.cov(terms.T) * (1 / len(before) + 1 / len(after))
    return float(gap @ np.linalg.pinv(covariance, rcond=1e-9) @ gap)
