"""A chart of the share: the proportion of each level's rows that pass a cut of a frozen score."""

from dataclasses import dataclass, replace

import numpy as np

from ocq.methods.counts import cuts_at
from ocq.methods.season.cusum import cusum, decision_limit, proportions, run_starts
from ocq.methods.season.movement import explanations, watch
from ocq.methods.shares import Counted
from ocq.rows.record import Rows
from ocq.scoring.frozen import frozen_scores
from ocq.scoring.reference import Reference
from ocq.scoring.scores import Scores
from ocq.types import Flags, Floats, Ints

# The shares of the labelled positives that the lenient cut may lose. The strict one loses half of
# what that keeps.
_LOSSES = np.array([0.05, 0.1, 0.15, 0.2, 0.3])
_ROUNDING = 1e-3  # of the scores, which must not part rows that tie at a cut
# Calibrating on the baseline: the least share of negatives that can show how often they pass, and
# the most that they are believed to, beside the positives.
_FEWEST_NEGATIVES, _MOST_PASSING = 0.2, 0.8
_FEW_ROWS = 5  # added to counts, so that a baseline with hardly a positive still gives rates


@dataclass(frozen=True)
class Settings:
    baseline: int  # levels
    every: float  # quiet levels to a false alarm
    drift: float  # as the user stated it, or 0


@dataclass(frozen=True, eq=False)
class Chart:
    """An entry for each level."""

    estimate: Floats
    usual: Floats
    evidence: Floats  # for a rise or, if negative, a fall. A signal is 1 or more in size
    alarm: Flags
    since: Ints  # the level from which that evidence has built up
    moved_in: list[str]  # empty while the positives stay where they were


def chart(
    reference: Reference, rows: Rows, taught: Ints, counted: Counted, settings: Settings
) -> Chart:
    """Chart the groups of `rows`. `counted` is the default's count of the baseline's `taught`."""
    scores, baseline = frozen_scores(reference, rows, taught, _teaching(counted)), settings.baseline
    effect, weights = float(np.mean(counted.scores.sample_effect)), rows.weights * rows.judged
    early = replace(scores, sample=scores.sample[taught])
    cuts, floor, span = _calibrated_cuts(early, weights[taught], counted.shares.estimate.item())
    passing = scores.sample[:, None] >= cuts
    passed, sizes = proportions(rows, passing, weights)
    readings, size = ((passed - floor) / span).clip(min=0), sizes[:, 0]

    share = cusum(
        passed[:, :1], sizes[:, :1] / effect, baseline, decision_limit(2 * settings.every)
    )
    up, down = share.up[:, 0], share.down[:, 0]
    evidence = np.where(up >= down, up, -down)
    since = np.where(up >= down, run_starts(up), run_starts(down))
    usual = (share.usual[:, 0] - floor[0]) / span[0]
    usual[:baseline] = np.average(readings[:baseline, 0], weights=size[:baseline])

    signs = watch(reference, rows, passing, effect, baseline, settings.every, settings.drift)
    signal = np.abs(evidence) >= 1
    excuse = np.where(signal, explanations(signs, readings, span[0], size, since), "")
    return Chart(
        estimate=np.where(size > 0, readings[:, 0].clip(max=1), np.nan),
        usual=usual.clip(0, 1),
        evidence=evidence,
        alarm=signal & (excuse == ""),
        since=since,
        moved_in=np.where(signs.moved_in != "", signs.moved_in, excuse).tolist(),
    )


def _teaching(counted: Counted) -> Flags:
    """Flag the rows to contrast with the labelled ones: all but any drifted positives."""
    smooth = counted.scores.smooth
    if smooth is None or not np.any(counted.shares.flags.get("drifted", False)):
        return counted.rows.judged
    return counted.rows.judged & (smooth.sample < cuts_at(smooth.labelled, _LOSSES[:1]))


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
    signal = (positives - negatives.clip(min=0)) / np.sqrt(passed * (1 - passed) + few)
    negatives, best = negatives.clip(0, _MOST_PASSING * positives), signal[0].argmax()
    return cuts[:, best], negatives[:, best], (positives - negatives)[:, best]
