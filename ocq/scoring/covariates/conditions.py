"""What a reference knows of its covariates, and the step from Rows to Rows that allows for them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ocq.blocks import in_blocks
from ocq.results import counted
from ocq.rows import Schema
from ocq.rows.cells import take_three_values
from ocq.rows.covariates import Covariates
from ocq.rows.duplicates import Distinct
from ocq.rows.empty import fill_positives
from ocq.rows.frames import listed
from ocq.rows.record import UNJUDGED, Rows
from ocq.scoring.covariates.basis import Basis, Design, learn_basis
from ocq.scoring.covariates.shapes import shape_contrast
from ocq.scoring.covariates.smoother import (
    Smoother,
    in_units,
    learn_smoother,
    leverages,
    spread_out,
)
from ocq.scoring.covariates.trends import Trends, learn_trends
from ocq.scoring.scores import Scores, are_typical
from ocq.types import Flags, Floats, Ints

# Where the trend's own variance is this many times the rows', it says too little to judge them by.
_MOST_LEVERAGE = 2.0
_MOST_SHOWN = 4


@dataclass(frozen=True, eq=False)
class Conditions:
    """The covariates, and the trends that the labelled rows follow over them."""

    covariates: Covariates
    basis: Basis
    smoother: Smoother
    measured: Rows  # the labelled rows, as they were read
    features: Trends
    scores: Trends  # what is left of the covariates in the fixed score
    shapes: Floats  # heights whose sign parts conditions that differ in shape, if any do
    # After a refit, audited rows stand in for those that the smoother was fitted to.
    inherited: bool = False

    def removed(self, trends: Trends, values: Floats, rows: Rows) -> Floats:
        """Take the trends out of a matrix that has a row for each of `rows`."""
        return self._moved(trends.removed, values, rows) if len(trends.columns) else values

    def restored(self, rows: Rows) -> Floats:
        """Return adjusted rows' cells as they were measured, with any empty ones filled."""
        return self._moved(self.features.restored, rows.cells, rows)

    def _moved(
        self, move: Callable[[Floats, Design, Ints], Floats], values: Floats, rows: Rows
    ) -> Floats:
        def move_block(block: Ints) -> Floats:
            part = slice(block[0], block[-1] + 1)
            design = self.basis.design(rows.covariates[part])
            return move(values[part], design, rows.trend_folds[part])

        width = values.shape[1] + 4
        return in_blocks(move_block, np.arange(len(rows)), width, cost=4 * width)

    def level(self, scores: Floats, rows: Rows) -> Floats:
        """Return fixed scores that mean the same under all conditions."""
        return self.removed(self.scores, scores[:, None], rows)[:, 0]

    def commoner(self, design: Design, weights: Floats) -> Floats:
        """Return heights for how much commoner each condition is in these rows than if labelled."""
        covariance = self.features.covariances[-1]
        mean = spread_out(design, 0, 1, len(covariance)).T @ weights / (weights.sum() or 1)
        return len(self.measured) * covariance @ mean

    def with_effect(self, scores: Scores, rows: Rows) -> Scores:
        """Return the scores with each group's design effect of the trend's error.

        Rows under the same conditions lean on the same few labelled rows, and err together. Their
        correlation is the mean covariance of two rows' trends, less the 1 / m of any two rows.
        """
        chosen = np.flatnonzero(typical(rows, scores))
        covariance, groups = self.features.covariances[-1:], rows.groups[chosen]
        design, weights = self.basis.design(rows.covariates[chosen]), rows.weights[chosen]
        total = partial(np.bincount, groups, minlength=len(rows.sizes))
        sums = spread_out(design, groups, len(rows.sizes), covariance.shape[1]).T @ weights
        sums = sums.reshape(len(rows.sizes), -1)
        own = total(weights**2 * leverages(covariance, design, 0))
        pairs = total(weights) ** 2 - total(weights**2)
        between = np.einsum("gi,gi->g", sums @ covariance[0], sums) - own
        mean = np.divide(between, pairs, out=np.zeros(len(pairs)), where=pairs > 1e-9)
        shared = ((mean - 1 / len(self.measured)) * scores.labelled_effect).clip(0, 1)
        added = np.maximum(total(weights) - 1, 0) * shared
        return replace(scores, trend_effect=1 + added / scores.sample_effect)


def typical(rows: Rows, scores: Scores) -> Flags:
    """Flag the sample's rows that stand for its positives."""
    return rows.judged & are_typical(scores.labelled, scores.sample)


def learn_conditions(
    covariates: Covariates, features: Schema, rows: Rows, units: Ints, folds: Ints
) -> Conditions:
    """Fit the trends of the numeric features, each fold's without that fold's rows."""
    basis = learn_basis(rows.covariates, [bool(names) for names in covariates.categories])
    smoother = learn_smoother(basis.design(rows.covariates), folds, basis.prior_root())
    smoother = in_units(smoother, units, rows.covariates)
    # A category or a yes-or-no column has no centre to move. The score's own trend allows for it.
    numbers = np.flatnonzero(take_three_values(rows.cells) & features.numeric)
    trends = learn_trends(smoother, rows.cells, numbers)
    none = replace(trends, columns=numbers[:0])
    return Conditions(covariates, basis, smoother, rows, trends, none, np.zeros(0))


def adjusted_positives(
    conditions: Conditions, features: Schema, originals: Ints, seed: int
) -> Rows:
    """Return the labelled rows, each measured from the trend that was fitted without it."""
    rows = replace(conditions.measured, trend_folds=conditions.smoother.folds[originals])
    rows = replace(rows, cells=conditions.removed(conditions.features, rows.cells, rows))
    rows = fill_positives(features.indicators, rows, seed)
    donors = np.where(rows.n_empty > 0, rows.donors[originals], rows.donors)
    return replace(rows, cells=rows.cells[originals], donors=donors)


def with_level_scores(
    conditions: Conditions, rows: Rows, matrix: Floats, scores: Floats
) -> tuple[Conditions, Floats]:
    """Learn what is left of the covariates in the adjusted positives, and level their scores."""
    conditions = replace(
        conditions,
        scores=learn_trends(conditions.smoother, scores[:, None], np.arange(1)),
        shapes=shape_contrast(conditions.smoother, matrix),
    )
    return conditions, conditions.level(scores, rows)


def adjusted(conditions: Conditions, rows: Rows, labelled: Rows, distinct: Distinct) -> Rows:
    """Return a sample's rows as they would be under average conditions, as `labelled` are.

    A row that cannot be judged takes a labelled row's cells, so that later steps need no care.
    """
    if not len(rows):
        return rows
    judged = conditions.basis.covers(rows.covariates)
    covariates = np.where(judged[:, None], rows.covariates, labelled.covariates[0])
    folds = _trend_folds(conditions, rows.cells, covariates)
    duplicates, places = distinct.find(rows.hashes)
    folds[duplicates] = labelled.trend_folds[distinct.first[places]]
    rows = replace(rows, covariates=covariates, trend_folds=folds)
    cells = conditions.removed(conditions.features, rows.cells, rows)

    def leverage(part: Floats) -> Floats:
        return leverages(conditions.features.covariances, conditions.basis.design(part), -1)

    judged &= in_blocks(leverage, covariates, 8 * covariates.shape[1] ** 2) <= _MOST_LEVERAGE
    if judged.all():
        return replace(rows, cells=cells)
    return replace(
        rows,
        cells=np.where(judged[:, None], cells, labelled.cells[0]),
        n_empty=rows.n_empty * judged,
        trend_folds=np.where(judged, folds, UNJUDGED),
        empty_cells=rows.total(rows.n_empty * judged).astype(int),
        unjudged=rows.total(~judged).astype(int),
    )


def _trend_folds(conditions: Conditions, cells: Floats, covariates: Floats) -> Ints:
    """Deal rows among the folds' trends, so that they are measured just as labelled rows were.

    One trend for all would leave the sample's tied values tied and the labelled ones not. The fold
    is a late digit of the row's scaled values' sum, which no order of rows or columns alters.
    """

    def scaled_sum(values: Floats, like: Floats) -> Floats:
        low, high = np.fmin.reduce(like), np.fmax.reduce(like)
        scale = 1 / np.where(high > low, high - low, np.inf)
        total = values @ scale - low @ scale
        holed = np.isnan(total)
        total[holed] = np.nan_to_num(values[holed] - low) @ scale
        return total

    known = conditions.measured
    total = scaled_sum(cells, known.cells) + scaled_sum(covariates, known.covariates)
    # An irrational factor keeps whole-numbered cells out of step with the folds.
    digits = (1e4 * np.pi * total + 0.5) % (conditions.smoother.folds.max() + 1)
    return np.minimum(digits.astype(int), conditions.smoother.folds.max())


def explained(conditions: Conditions | None, features: Schema) -> pd.Series:
    shares = np.zeros(len(features.labels))
    if conditions:
        shares[conditions.features.columns] = conditions.features.explained
    return pd.Series(shares, list(features.labels), name="explained")


def labelled_ranges(conditions: Conditions) -> str:
    """Say which conditions the labelled rows cover."""
    known = conditions.covariates
    return ", ".join(
        f"{label!r} ({listed(names, _MOST_SHOWN)})"
        if names
        else f"{label!r} ({values.min():.4g} to {values.max():.4g})"
        for label, names, values in zip(
            known.schema.labels, known.categories, known.values.T, strict=True
        )
    )


def summary_lines(conditions: Conditions, features: Schema) -> list[str]:
    """Return what a reference prints about its covariates."""
    shares = explained(conditions, features).sort_values(ascending=False, kind="stable")
    lines = [f"given:  {labelled_ranges(conditions)}"]
    if left_out := (~conditions.covariates.usable).sum():
        lines.append(f"left out:  {counted(left_out, 'row')} with empty covariates or features")
    lines.append("share of each column's variance that this explains:")
    shown = shares if len(shares) <= 3 * _MOST_SHOWN else shares.iloc[: 2 * _MOST_SHOWN]
    lines += [f" {share:4.0%}  {label}" for label, share in shown.items()]
    if len(shown) < len(shares):
        lines.append(f" and {len(shares) - len(shown):,} more, which .explained lists")
    return lines


def unjudged_note(conditions: Conditions, rows: Rows) -> str:
    count, n = rows.unjudged.sum(), rows.sizes.sum()
    taken = (
        "The estimate gives them the share of the other rows"
        if count < n
        else "With no other row to go by, the estimate is a mere guess"
    )
    return (
        f"Not judged: {count:,} of {counted(n, 'row')}, whose conditions are unknown or unlike "
        f"those of the positives: {labelled_ranges(conditions)}. {taken}, and the interval allows "
        "for all or none of them being positive."
    )
