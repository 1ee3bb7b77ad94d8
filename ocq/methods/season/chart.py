"""A chart of the share, beside charts that say whether the positives themselves have moved.

All are charts of proportions: of the rows that pass a lenient cut; of those, the ones that pass a
strict cut, that lie above the baseline's centre in each column, and that lie far from it; and of
the rows that are unlike any in the baseline. A changed share moves the first alone.
"""

from dataclasses import dataclass, replace

import numpy as np

from ocq.methods.counts import cuts_at
from ocq.methods.season.cusum import cusum, decision_limit, run_starts
from ocq.methods.shares import Counted
from ocq.rows import expand
from ocq.rows.record import Rows
from ocq.scoring.frozen import frozen_scores, strangeness
from ocq.scoring.reference import Reference
from ocq.scoring.scores import Scores
from ocq.types import Flags, Floats, Ints

# The shares of the labelled positives that the lenient cut may lose. The strict one loses half of
# what that keeps.
_LOSSES = np.array([0.05, 0.1, 0.15, 0.2, 0.3])
_ROUNDING = 1e-3  # of the scores, which must not part rows that tie at a cut
_ROWS_WATCHED = 2_000  # of a level, for movement. They show a shift of a tenth of a deviation
_FEWEST_PASSING = 30  # in the baseline, to give the columns' centres
_STRANGE = 0.95  # the quantile of the baseline's own distances from which a row is unfamiliar
_SUSPICION = 1 / 3  # of a signal's evidence: enough to hold back an alarm that it would explain
_MUCH = 1 / 3  # of the lost rows turn up as unfamiliar, and less of the positives stay, in a jump
# Calibrating on the baseline: the least share of negatives that can show how often they pass, and
# the most that they are believed to, beside the positives.
_FEWEST_NEGATIVES, _MOST_PASSING = 0.2, 0.8
_FEW_ROWS = 5  # added to counts, so that a baseline with hardly a positive still gives rates
WITHIN_DRIFT, SPREAD, UNFAMILIAR, SCORES = -4, -3, -2, -1  # what moved, if not a column


@dataclass(frozen=True, eq=False)
class Chart:
    """An entry for each level."""

    estimate: Floats
    usual: Floats
    evidence: Floats  # for a rise or, if negative, a fall. A signal is 1 or more in size
    alarm: Flags
    since: Ints  # the level from which that evidence has built up
    moved: Flags
    moved_in: Ints  # a feature, or one of the negative codes above


def chart(
    reference: Reference,
    rows: Rows,
    taught: Ints,
    counted: Counted,
    baseline: int,
    every: float,
    drift: float,
) -> Chart:
    """Chart the groups of `rows`. `counted` is the default's count of the baseline's `taught`.

    A `drift` other than 0 is one that the user has stated.
    """
    scores = frozen_scores(reference, rows, taught[_teaching(counted)])
    effect, weights = float(np.mean(counted.scores.sample_effect)), rows.weights * rows.judged
    early = replace(scores, sample=scores.sample[taught])
    cuts, floor, span = _calibrated_cuts(early, weights[taught], counted.shares.estimate.item())
    passing = scores.sample[:, None] >= cuts
    passed, sizes = _proportions(rows, passing, weights)
    share = cusum(passed[:, :1], sizes[:, :1] / effect, baseline, decision_limit(2 * every))
    evidence = np.where(share.up >= share.down, share.up, -share.down)[:, 0]
    since = np.where(evidence >= 0, run_starts(share.up[:, 0]), run_starts(share.down[:, 0]))

    marks, among, reached = _signs_of_movement(reference, rows, passing, baseline, drift)
    watch = cusum(marks, among / effect, baseline, decision_limit(2 * every * marks.shape[1]))
    movement = np.maximum(watch.up, watch.down)
    # Positives that slip away, and look-alikes that come, part the strict reading from the lenient.
    readings = ((passed - floor) / span).clip(min=0)
    before, now = _before_and_since(
        np.c_[readings, marks[:, UNFAMILIAR], reached], sizes[:, 0], since
    )
    spare = before[:, :1] / 10 + 1 / (1 + sizes[:, :1])
    lenient, strict = np.log((now[:, :2] + spare) / (before[:, :2] + spare)).T
    parted = (watch.down[:, SCORES] > _SUSPICION) & (lenient - strict > np.abs(lenient) / 2)
    # Positives that jump clear of the cuts turn up as unfamiliar rows. So does a new kind of
    # negative, but that leaves the other positives where they were.
    lost, strange = (before - now)[:, 0] * span[0], (now - before)[:, 2]
    jumped = (watch.up[:, UNFAMILIAR] > _SUSPICION) & (evidence < 0) & (strange > lost * _MUCH)
    gone = np.minimum(now[:, 0], readings[:, 0]) < before[:, 0] * _MUCH
    jumped &= gone | (movement[:, :UNFAMILIAR].max(axis=1) >= 1)

    within = (drift > 0) & (evidence < 0) & ((now - before)[:, 3] > lost * _MUCH)

    signal = np.abs(evidence) >= 1
    movement[:, UNFAMILIAR] = signal & jumped
    movement[:, SCORES] = np.maximum(movement[:, SCORES], signal & parted)
    places = np.append(reference.schema.owners, [SPREAD, UNFAMILIAR, SCORES, WITHIN_DRIFT])
    movement = np.c_[movement, signal & within]
    usual = (share.usual[:, 0] - floor[0]) / span[0]
    usual[:baseline] = np.average(readings[:baseline, 0], weights=sizes[:baseline, 0])
    return Chart(
        estimate=np.where(sizes[:, 0] > 0, readings[:, 0].clip(max=1), np.nan),
        usual=usual.clip(0, 1),
        evidence=evidence,
        alarm=signal & ~(parted | jumped | within),
        since=since,
        moved=movement.max(axis=1) >= 1,
        moved_in=places[movement.argmax(axis=1)],
    )


def _teaching(counted: Counted) -> Flags:
    """Flag the rows to contrast with the labelled ones: all but any drifted positives."""
    smooth = counted.scores.smooth
    if smooth is None or not np.any(counted.shares.flags.get("drifted", False)):
        return counted.rows.judged
    return counted.rows.judged & (smooth.sample < cuts_at(smooth.labelled, _LOSSES[:1]))


def _proportions(rows: Rows, marks: Flags, weights: Floats) -> tuple[Floats, Floats]:
    """Return each group's weighted mean of each column, and the equal rows that it is worth."""
    total, squares = rows.total(weights) + 1e-300, rows.total(weights**2)
    means = np.column_stack([rows.total(weights * column) for column in marks.T]) / total[:, None]
    return means.clip(0, 1), np.outer(total**2 / (squares + 1e-300), np.ones(marks.shape[1]))


def _calibrated_cuts(early: Scores, weights: Floats, share: float) -> tuple[Floats, Floats, Floats]:
    """Return the two cuts, the negatives' pass rates, and how far the positives' exceed those.

    The rates give the baseline its `share`: rows that pass beyond its positives are negatives, and
    positives that are lacking have drifted. The lenient cut is the one that best shows a change.
    """
    cuts = cuts_at(early.labelled, np.array([_LOSSES, (1 + _LOSSES) / 2])) - _ROUNDING
    kept = (early.labelled >= cuts[..., None]).mean(axis=-1)
    passed = np.average(early.sample >= cuts[..., None], axis=-1, weights=weights)
    few = _FEW_ROWS / len(weights)
    positives = kept * np.minimum(1, (passed + few) / (kept * share + few))
    negatives = (passed - kept * share) / max(1 - share, _FEWEST_NEGATIVES)
    negatives = negatives.clip(0, _MOST_PASSING * positives)
    span = positives - negatives
    best = (span[0] ** 2 / (passed[0] * (1 - passed[0]) + few)).argmax()
    return cuts[:, best], negatives[:, best], span[:, best]


def _signs_of_movement(
    reference: Reference, rows: Rows, passing: Flags, baseline: int, drift: float
) -> tuple[Floats, Floats, Floats]:
    """Return proportions and their sizes: for each column, SPREAD, UNFAMILIAR and SCORES.

    Last comes the proportion of rows that fail, yet may be positives that moved by `drift`.
    """
    scores = _proportions(rows, passing[:, 1:], rows.weights * rows.judged * passing[:, 0])
    tickets = rows.hashes / 2.0**64 * rows.sizes[rows.groups]
    drawn = np.flatnonzero((tickets < _ROWS_WATCHED) & rows.judged)
    drawn = drawn[np.lexsort([rows.hashes[drawn], rows.groups[drawn]])]
    rows, passes = rows.take(drawn), passing[drawn, 0]
    matrix, early = expand(reference.schema, rows.cells), rows.groups < baseline

    usual = matrix[early & passes]
    if len(usual) < _FEWEST_PASSING:
        usual = expand(reference.schema, reference.rows.cells)
    centres = np.quantile(usual, np.linspace(0.01, 0.99, 50), axis=0).mean(axis=0)
    precision = 1 / np.where(np.ptp(usual, axis=0) > 0, usual.std(axis=0), np.inf)
    outlying, usually = (
        np.sqrt((((part - centres) * precision) ** 2).mean(axis=1)) for part in (matrix, usual)
    )
    above = np.c_[matrix > centres, outlying > np.median(usually)]
    columns = _proportions(rows, above, rows.weights * passes)
    distances = strangeness(matrix, rows.groups, np.flatnonzero(early))
    strange = ~passes & (distances > np.quantile(distances[early], _STRANGE) + 1e-9)
    unfamiliar = _proportions(rows, strange[:, None], rows.weights)
    marks, sizes = map(np.hstack, zip(columns, unfamiliar, scores, strict=True))
    reached = ~passes & (outlying <= np.quantile(usually, _STRANGE) + drift)
    return marks, sizes, _proportions(rows, reached[:, None], rows.weights)[0]


def _before_and_since(values: Floats, sizes: Floats, since: Ints) -> tuple[Floats, Floats]:
    """Return each column's mean before each level's `since`, and from then up to that level."""
    sums = np.pad((np.c_[values, np.ones(len(sizes))] * sizes[:, None]).cumsum(0), ((1, 0), (0, 0)))
    before, now = (
        part[:, :-1] / (part[:, -1:] + 1e-9) for part in (sums[since], sums[1:] - sums[since])
    )
    return before, now
