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
from ocq.scoring.reference import Reference, fixed_scores
from ocq.scoring.scores import Scores
from ocq.types import Floats, Ints

_ASSUMPTION = (
    "The upper limit assumes that the sample's positives are like the audited ones, and the lower "
    "one that its negatives resemble them no more than the audited negatives did."
)
_UNIFORM_VARIANCE = 1 / 12  # of a share, before the sample is seen
_SUREST = 1e-3  # a clear vote is still no verdict


def count_after_audit(
    method: Method, verdicts: Verdicts, reference: Reference, rows: Rows, population: bool
) -> Counted:
    """Count a sample. The default method gives way to the verdicts, if the reference uses them."""
    calibration = verdicts.calibration if method.name == "adaptive" else None
    scores = fixed_scores(reference, rows) if calibration else method.score(reference, rows)

    def shares_of(part: Rows) -> Shares:
        cuts = method.cuts(scores.labelled)
        if calibration:
            return calibrated_shares(calibration, part, scores, cuts, population)
        return method.estimate(count(part, scores, cuts, population=population))

    return Counted(reference, rows, scores, _with_known(shares_of, rows, verdicts.of_rows(rows)))


def calibrated_shares(
    calibration: Calibration, rows: Rows, scores: Scores, cuts: Floats, population: bool
) -> Shares:
    """Place each group's mean vote between those of the two audited classes."""
    weights, vote = rows.weights * (rows.judged + 1e-12), votes(scores.sample)
    mean = rows.total(weights * vote) / rows.total(weights)
    gap = max(calibration.positive_vote - calibration.negative_vote, 0)
    halfway = (calibration.positive_vote + calibration.negative_vote) / 2
    # The least-squares line: it flattens towards 1/2 as the gap sinks into its own noise.
    slope = gap / (gap**2 + calibration.variance / _UNIFORM_VARIANCE + 1e-12)
    share = (0.5 + slope * (mean - halfway)).clip(0, 1)

    def passing(own: HeldOut, sign: int) -> Counts:
        # A stream is counted exactly at other cuts, so these rest on its draw, as learnt ones do.
        signed = replace(scores, labelled=sign * own.scores, sample=sign * scores.sample)
        signed = replace(signed, labelled_effect=own.effect, learnt=True)
        return count(rows, signed, np.array([sign * CUT]), population=population)

    positives, negatives = passing(calibration.positives, 1), passing(calibration.negatives, -1)
    counts = count(rows, scores, cuts, population=population)
    by_bin = partial(_by_bin, rows, np.sort(cuts).searchsorted(scores.sample, "right"), len(cuts))
    return Shares(
        replace(counts, sample_effect=positives.sample_effect, unseen=positives.unseen),
        share,
        partial(_margins, share, positives, negatives),
        flags={"levels_off": np.ones(len(share), bool), "drifted": np.zeros(len(share), bool)},
        chances=by_bin(weights * vote) / (by_bin(weights) + 1e-300),
        overlap=(1 - share) * calibration.negative_vote,
        assumption=_ASSUMPTION,
    )


def _by_bin(rows: Rows, bins: Ints, cuts: int, values: Floats) -> Floats:
    return replace(rows, weights=values).tabulate(bins, cuts + 1)


def _margins(
    share: Floats, positives: Counts, negatives: Counts, tail: Tail
) -> tuple[Floats, Floats, Floats]:
    def most(counts: Counts) -> Floats:
        if not counts.kept.any():
            return np.ones(len(share))
        return np.minimum(most_positives(counts, 0, tail) / counts.n, 1)

    return share, np.minimum(1 - most(negatives), share), np.maximum(most(positives), share)


def _with_known(shares_of: Callable[[Rows], Shares], rows: Rows, verdicts: Floats) -> Shares:
    """Estimate the share of the rows that were not audited, and add those that were."""
    whole, audited = shares_of(rows), ~np.isnan(verdicts)
    if not audited.any():
        return whole
    weights = np.maximum(rows.weights - rows.own_weights * audited, 1e-12)
    left, known = rows.total(weights), rows.total(rows.own_weights * (verdicts == 1))
    sizes = left.round().clip(min=1).astype(int)
    weights *= (sizes / left)[rows.groups]
    rest = shares_of(replace(rows, weights=weights, sizes=sizes, known=np.zeros(len(sizes))))

    # Margins are shares of the judged rows, which the audited ones all are.
    judged = np.maximum(rows.sizes * (1 - whole.counts.unjudged), 1e-12)
    open_part = 1 - (rows.sizes - left) / judged
    note = f"Counted by their verdicts, being audited rows: {audited.sum():,}."
    return replace(
        whole,
        counts=replace(whole.counts, known=np.maximum(known, whole.counts.known)),
        estimate=((known + left * rest.estimate) / rows.sizes).round(9),
        margins=partial(_of_whole, rest.margins, known / judged, open_part),
        notes=(*whole.notes, note),
    )


def _of_whole(
    margins: Margins, known: Floats, open_part: Floats, tail: Tail
) -> tuple[Floats, Floats, Floats]:
    centre, low, high = (known + open_part * np.clip(one, 0, 1) for one in margins(tail))
    return centre, low, high


def audited_log_odds(verdicts: Verdicts, rows: Rows, scores: Floats, otherwise: Floats) -> Floats:
    """Return the judged rows' log odds of being positive, but for a common shift."""
    if verdicts.calibration:
        otherwise = logit(votes(scores).clip(_SUREST, 1 - _SUREST))
    known = verdicts.of_rows(rows)[rows.judged]
    return np.where(np.isnan(known), otherwise, logit(known.clip(1e-16, 1 - 1e-16)))
