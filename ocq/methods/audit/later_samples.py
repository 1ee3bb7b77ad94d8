"""The shares of later samples, by a reference that has learnt from an audit.

The verdicts show how often the verdict score is right about each class. The upper limit is PAT's on
the positives, and the lower one is 1 less PAT's upper limit on the negatives.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import logit

from ocq.methods.counts import Counts, count
from ocq.methods.limits import Tail, most_positives
from ocq.methods.shares import Counted, Margins, Method, Shares
from ocq.rows.record import Rows
from ocq.scoring.audited.record import CUT, Calibration, HeldOut, Verdicts, votes
from ocq.scoring.scores import Scores
from ocq.types import Floats

_ASSUMPTION = (
    "The limits assume that the positives are like the audited ones and, for the lower one, that "
    "the negatives resemble them no more than the audited negatives did."
)
_UNIFORM_VARIANCE = 1 / 12  # of a share, before the sample is seen
_SUREST = 1e-3  # a clear vote is still no verdict


def with_verdicts(
    verdicts: Verdicts, method: Method, counted: Counted, population: bool
) -> Counted:
    """Bring in what the reference has learnt from an audit."""
    scores = counted.scores
    calibration, cuts = method.gives_way_to(counted.reference), method.cuts(scores.labelled)

    def shares_of(rows: Rows) -> Shares:
        if calibration:
            return calibrated_shares(calibration, rows, scores, cuts, population)
        return method.estimate(count(rows, scores, cuts, population=population))

    whole = counted.shares
    if calibration:
        whole = replace(shares_of(counted.rows), flags=whole.flags)
    known = verdicts.of_rows(counted.rows)
    return replace(counted, shares=_with_known(whole, shares_of, counted.rows, known))


def calibrated_shares(
    calibration: Calibration, rows: Rows, scores: Scores, cuts: Floats, population: bool
) -> Shares:
    """Place each group's mean vote between those of the two audited classes."""
    weights, vote = rows.weights * (rows.judged + 1e-12), votes(scores.sample)
    gap = max(calibration.positive_vote - calibration.negative_vote, 0)
    halfway = (calibration.positive_vote + calibration.negative_vote) / 2
    # An unjudged row holds a labelled row's cells, whose vote must not speak for its group.
    mean = rows.total(weights * np.where(rows.judged, vote, halfway)) / rows.total(weights)
    # The least-squares line: it flattens towards 1/2 as the gap sinks into its own noise.
    slope = gap / (gap**2 + calibration.variance / _UNIFORM_VARIANCE + 1e-12)
    share = (0.5 + slope * (mean - halfway)).clip(0, 1)

    def passing(own: HeldOut, sign: int) -> Counts:
        # A stream is counted exactly at other cuts, so these rest on its draw, as learnt ones do.
        signed = replace(scores, labelled=sign * own.scores, sample=sign * scores.sample)
        signed = replace(signed, labelled_effect=own.effect, learnt=True)
        return count(rows, signed, np.array([sign * CUT]), population=population)

    # The scores' own positives lack the blanks, but allow for the sample's weights.
    weighted = HeldOut(scores.labelled, scores.labelled_effect)
    positives = [passing(calibration.positives, 1), passing(weighted, 1)]
    negatives = passing(calibration.negatives, -1)
    counts = count(rows, scores, cuts, population=population)
    bins = np.sort(cuts).searchsorted(scores.sample, "right")
    voted, held = (
        replace(rows, weights=own).tabulate(bins, len(cuts) + 1)
        for own in (weights * vote, weights)
    )
    return Shares(
        replace(counts, sample_effect=negatives.sample_effect, unseen=negatives.unseen),
        share,
        partial(_margins, share, positives, negatives),
        chances=voted / (held + 1e-300),
        overlap=(1 - share) * calibration.negative_vote,
        assumption=_ASSUMPTION,
    )


def _margins(
    share: Floats, positives: list[Counts], negatives: Counts, tail: Tail
) -> tuple[Floats, Floats, Floats]:
    def most(counts: Counts) -> Floats:
        if not counts.kept.any():
            return np.ones(len(share))
        return np.minimum(most_positives(counts, 0, tail) / counts.n, 1)

    return (
        share,
        np.minimum(1 - most(negatives), share),
        np.max([*map(most, positives), share], axis=0),
    )


def _with_known(
    whole: Shares, shares_of: Callable[[Rows], Shares], rows: Rows, verdicts: Floats
) -> Shares:
    """Estimate the share of the rows that were not audited, and add those that were."""
    audited = ~np.isnan(verdicts)
    if not audited.any():
        return whole
    weights = np.maximum(rows.weights - rows.own_weights * audited, 1e-12)
    left, known = rows.total(weights), rows.total(rows.own_weights * (verdicts == 1))
    sizes = left.round().clip(min=1).astype(int)
    weights *= (sizes / left)[rows.groups]
    rest = shares_of(replace(rows, weights=weights, sizes=sizes, known=np.zeros(len(sizes))))

    # Margins are shares of the judged rows, which the audited ones all are.
    counts = whole.counts
    judged = np.maximum(rows.sizes * (1 - counts.unjudged), 1e-12)
    open_part = 1 - (rows.sizes - left) / judged
    note = f"Counted by their verdicts, being audited rows: {audited.sum():,}."
    return replace(
        whole,
        counts=replace(counts, known=np.maximum(known, counts.known), notes=(*counts.notes, note)),
        estimate=((known + left * rest.estimate) / rows.sizes).round(9),
        margins=partial(_of_whole, rest.margins, known / judged, open_part),
    )


def _of_whole(
    margins: Margins, known: Floats, open_part: Floats, tail: Tail
) -> tuple[Floats, Floats, Floats]:
    centre, low, high = (known + open_part * np.clip(one, 0, 1) for one in margins(tail))
    return centre, low, high


def audited_log_odds(verdicts: Verdicts, rows: Rows, scores: Floats, chances: Floats) -> Floats:
    """Return the judged rows' log odds of being positive, but for a common shift.

    `chances` are those that take no notice of the verdicts.
    """
    if verdicts.calibration:
        chances = votes(scores).clip(_SUREST, 1 - _SUREST)
    known = verdicts.of_rows(rows)[rows.judged]
    return logit(np.where(np.isnan(known), chances, known).clip(1e-16, 1 - 1e-16))
