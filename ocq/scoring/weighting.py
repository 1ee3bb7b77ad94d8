"""Making the labelled rows stand for the sample's positives once those are weighted.

Weights may undo an uneven draw, or measure something such as mass. The labelled rows are like the
weighted positives in the first case, and like the unweighted ones in the second. There they need
weights too, which the features predict. The sample says which case it is.
"""

from dataclasses import replace

import numpy as np

from ocq.blocks import evenly_spaced
from ocq.rows import expand
from ocq.rows.record import Rows
from ocq.scoring.reference import Reference
from ocq.scoring.scores import Scores
from ocq.types import Floats, Ints

_LIKELY = 0.25  # the sample rows above this quantile of the labelled scores stand for its positives
_LOW_END = 0.03  # of the labelled scores, where the upper limit cuts
_MOST_FITTED = 5_000
_MOST_TERMS = 3
_NEAR = 0.25
_OUTLYING = 4  # times the median miss, or 2.7 standard deviations
_SURE = 4.5  # standard errors of a correlation, which one of thousands seldom reaches by chance


def weighted_alike(reference: Reference, rows: Rows, scores: Scores) -> Scores:
    """Return the scores, with the labelled ones spread as those of the weighted positives are."""
    guide = scores.smooth or scores
    cut = np.quantile(guide.labelled, _LIKELY)
    likely = evenly_spaced(np.flatnonzero(rows.judged & (guide.sample >= cut)), _MOST_FITTED)
    weights = rows.own_weights[likely]
    known, seen = (expand(reference.schema, x) for x in (reference.rows.cells, rows.cells[likely]))
    predicted = _log_weights(np.vstack([known, seen]), np.log(weights))
    if not predicted.any():
        return scores
    known, seen = np.split(predicted, [len(known)])
    # Where the labelled rows lie, from the weighted positives (0) to the unweighted ones (1).
    weighted = np.average(seen, weights=weights)
    power = (weighted - known[guide.labelled >= cut].mean()) / (weighted - seen.mean())
    # Near either end, the gap is noise. Capping alone would leave its mean short of that end.
    power = np.interp(power, (_NEAR, 1 - _NEAR), (0, 1))
    # The heaviest positives may be the least typical, so the cap comes from all the rows.
    own = np.exp(power * known.clip(*np.log([weights.min(), rows.own_weights.max()])))
    return _spread(scores, own / own.mean())


def _log_weights(matrix: Floats, logs: Floats) -> Floats:
    """Predict each row's log weight from the last rows', by a few columns or their squares."""
    if len(logs) <= _SURE**2:
        return np.zeros(len(matrix))
    deviations = matrix - matrix[-len(logs) :].mean(axis=0)
    deviations /= deviations.std(axis=0) + 1e-300
    terms = np.hstack([deviations, deviations**2])
    own = np.arange(len(matrix) - len(logs), len(matrix))
    # Negatives among these rows may have weights of their own, so fit again without the outliers.
    misses = np.abs((centred := logs - np.median(logs)) - _fitted(terms, own, centred)[own])
    usual = misses <= _OUTLYING * np.median(misses)
    return _fitted(terms, own[usual], logs[usual])


def _fitted(terms: Floats, rows: Ints, logs: Floats) -> Floats:
    """Add terms one by one for as long as they clearly help. With none, return zeros."""
    terms = (terms - terms[rows].mean(axis=0)) / (terms[rows].std(axis=0) + 1e-9)
    own, fitted, left = terms[rows], np.zeros(len(terms)), logs - logs.mean()
    chosen: list[int] = []
    while len(chosen) < _MOST_TERMS:
        evidence = np.abs(left @ own) / (np.linalg.norm(left) + 1e-9)
        if evidence.max() < _SURE:
            break
        chosen.append(int(evidence.argmax()))
        slopes = np.linalg.lstsq(own[:, chosen], logs - logs.mean())[0]
        fitted = logs.mean() + terms[:, chosen] @ slopes
        left = logs - fitted[rows]
    return fitted


def _spread(scores: Scores, weights: Floats) -> Scores:
    """Put the weighted quantiles in place of the labelled scores."""
    order = scores.labelled.argsort()
    labelled, ends = np.empty(len(order)), weights[order].cumsum()
    labelled[order] = np.interp(np.arange(len(order)) + 1, ends, scores.labelled[order])
    # A positive that fails a lenient cut weighs what those at the low end do, which may be far more
    # than Kish's effect allows for.
    kish, low = float((weights**2).mean()), weights[order[: 1 + int(_LOW_END * len(order))]]
    effect = max(kish, float(np.average(low, weights=low)))
    return replace(
        scores,
        labelled=labelled,
        labelled_effect=scores.labelled_effect * effect,
        sample_effect=scores.sample_effect * effect / kish,
        smooth=scores.smooth and _spread(scores.smooth, weights),
        reach=scores.reach and _spread(scores.reach, weights),
    )
