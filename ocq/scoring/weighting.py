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
from ocq.types import Floats

_LIKELY = 0.05  # the sample rows above this quantile of the labelled scores stand for its positives
_MOST_FITTED = 5_000
_MOST_TERMS = 3
_SURE = 4.5  # standard errors of a correlation, which one of thousands seldom reaches by chance


def weighted_alike(reference: Reference, rows: Rows, scores: Scores) -> Scores:
    """Return the scores, with the labelled ones spread as those of the weighted positives are."""
    if (rows.own_weights == 1).all():
        return scores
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
    own = np.exp(np.clip(power, 0, 1) * known.clip(*np.log([weights.min(), weights.max()])))
    return _spread(scores, own / own.mean())


def _log_weights(matrix: Floats, logs: Floats) -> Floats:
    """Predict each row's log weight from the last rows', by a few columns or their squares."""
    if len(logs) <= _SURE**2:
        return np.zeros(len(matrix))
    deviations = matrix - matrix[-len(logs) :].mean(axis=0)
    terms = np.hstack([deviations, deviations**2])
    terms -= terms[-len(logs) :].mean(axis=0)
    terms /= terms[-len(logs) :].std(axis=0) + 1e-300
    fitted, left = terms[-len(logs) :], logs - logs.mean()
    chosen: list[int] = []
    while len(chosen) < _MOST_TERMS:
        evidence = np.abs(left @ fitted) / (np.linalg.norm(left) + 1e-9)
        if evidence.max() < _SURE:
            break
        chosen.append(int(evidence.argmax()))
        slopes = np.linalg.lstsq(fitted[:, chosen], logs - logs.mean())[0]
        left = logs - logs.mean() - fitted[:, chosen] @ slopes
    return logs.mean() + terms[:, chosen] @ slopes if chosen else np.zeros(len(matrix))


def _spread(scores: Scores, weights: Floats) -> Scores:
    """Put the weighted quantiles in place of the labelled scores, and charge Kish's effect."""
    order = scores.labelled.argsort()
    labelled, ends = np.empty(len(order)), weights[order].cumsum()
    labelled[order] = np.interp(np.arange(len(order)) + 1, ends, scores.labelled[order])
    return replace(
        scores,
        labelled=labelled,
        labelled_effect=scores.labelled_effect * float((weights**2).mean()),
        smooth=scores.smooth and _spread(scores.smooth, weights),
        reach=scores.reach and _spread(scores.reach, weights),
    )
