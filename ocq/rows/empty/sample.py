"""Filling a sample's empty cells, so that its positives stay positive and its negatives do not.

Filled from the labelled rows, a positive scores as they do, but so may a negative. Filled from
the sample, a negative stays one, but rows patched from patched rows stand out from the labelled
ones. So each row is filled from the labelled rows, unless a near neighbour in the sample is
complete, or does not look positive.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ocq.blocks import scattered
from ocq.rows.categories import Indicators
from ocq.rows.empty.columns import SURE, Empties
from ocq.rows.empty.donors import MOST_DONORS, NEAR, Filler, any_of, learn_filler
from ocq.rows.record import Rows
from ocq.types import Flags, Floats, Ints

_FEWEST_DONORS = 30
_MOST_GROUP_DONORS = 250
_MOST_LOANS = 3  # more copies of one donor would form a cluster that no labelled row is in
# Quantiles of the labelled rows' scores. Below the first, a row looks negative; above the second,
# it may be positive; above the third, it looks positive.
_LEVELS = (0.01, 0.05, 0.2)
_HARMLESS_EXCESS = 0.05  # the share of cells that may be empty among the labelled rows alone
_DOUBTED = (
    "In {:.0%} of the rows, the empty cells could decide the class. The limits allow for that."
)


def fill_sample(
    indicators: Indicators,
    patchy: Mapping[int, Empties],
    rows: Rows,
    labelled: Floats,
    scores: Floats,
    score: Callable[[Floats], Floats],
    seed: int,
) -> Rows:
    """Return the rows with no empty cell, their donors, and the doubt that filling leaves.

    `labelled` holds the complete positives, `scores` theirs, and `score` gives any other row's.
    `patchy` describes the features that some positives lacked.
    """
    rates = np.zeros(len(indicators))
    rates[list(patchy)] = [known.empty / known.rows for known in patchy.values()]
    if rates.mean() > _HARMLESS_EXCESS:
        rates = np.maximum(0, 1 - (1 - rates) / (1 - np.isnan(rows.cells).mean(axis=0)))
    patchier = rates.mean() > _HARMLESS_EXCESS
    if not (patchier or rows.n_empty.any()):
        return rows
    labelled = scattered(labelled, MOST_DONORS)
    filler, levels = learn_filler(indicators, labelled, seed), np.quantile(scores, _LEVELS)
    if rows.n_empty.any():
        rows = _filled(filler, patchy, rows, labelled, score, levels)
    if not patchier:
        return rows
    # Labelled rows that were much patched are unlike any real row, until those are patched too.
    hidden = np.random.default_rng(seed).random(rows.cells.shape) < rates
    hidden[score(rows.cells) < levels[1]] = False
    cells = _from_labelled(filler, np.where(hidden, np.nan, rows.cells), labelled)
    return replace(
        rows, cells=cells, n_empty=rows.n_empty + hidden.sum(axis=1), doubts=rows.doubts.copy()
    )


def _from_labelled(filler: Filler, cells: Floats, labelled: Floats) -> Floats:
    holed, filled = np.isnan(cells).any(axis=1), cells.copy()
    if holed.any():
        near = any_of(
            filler.near(cells[holed], labelled, np.isnan(labelled)), cells[holed], filler.seed
        )
        filled[holed] = filler.borrowed(cells[holed], labelled[near])
    return filled


def _filled(
    filler: Filler,
    patchy: Mapping[int, Empties],
    rows: Rows,
    labelled: Floats,
    score: Callable[[Floats], Floats],
    levels: Floats,
) -> Rows:
    negative, possible, positive = levels
    empty, holed = np.isnan(rows.cells), np.flatnonzero(rows.n_empty)
    cells = _from_labelled(filler, rows.cells, labelled)
    at_best = score(cells)

    pool = scattered(np.arange(len(rows)), MOST_DONORS)
    sparse = _too_few_entries(~empty[pool], at_best[pool] < negative)
    open_cells = np.where(sparse, cells[holed], rows.cells[holed])
    rivals = _near_donors(filler, rows, pool, open_cells, cells)
    donors = any_of(rivals, open_cells, filler.seed)
    from_sample = filler.borrowed(open_cells, cells[donors])
    loans = pd.Series(donors).groupby(donors).cumcount().to_numpy()
    fresh = (rows.n_empty[donors] == 0) & (loans < _MOST_LOANS * len(rows) / len(pool))
    own = fresh | (at_best[donors] < positive)
    outcome = np.where(own, score(from_sample), at_best[holed])
    chances = _lacking_as_positives_do(
        patchy, empty, holed, at_best >= positive, outcome >= positive
    )
    own &= np.random.default_rng(filler.seed).random(len(holed)) >= chances
    outcome = np.where(own, outcome, at_best[holed])

    worst = rivals[np.arange(len(holed)), at_best[rivals].argmin(axis=1)]
    at_worst = filler.borrowed(open_cells, cells[worst])
    for at in np.flatnonzero(sparse):
        entries = rows.cells[~empty[:, at], at]
        least_positive = entries[at_best[~empty[:, at]].argmin()]
        at_worst[empty[holed, at], at] = least_positive
    hinges = (at_best[holed] >= possible) & (score(at_worst) < negative)

    doubts, all_donors = np.zeros(len(rows), int), np.arange(len(rows))
    doubts[holed] = hinges * np.where(outcome < possible, 1, -1)
    cells[holed[own]], all_donors[holed[own]] = from_sample[own], donors[own]
    doubted = np.average(doubts != 0, weights=rows.weights)
    notes = (_DOUBTED.format(doubted),) if doubted >= 0.01 else ()
    return replace(rows, cells=cells, donors=all_donors, doubts=doubts, notes=rows.notes + notes)


def _too_few_entries(entered: Flags, negative: Flags) -> Flags:
    """Flag the columns whose few entries cannot stand for the sample, and need not try to.

    They must, if the rows that have an entry show negatives that the other rows hide.
    """
    entries, rate = entered.sum(axis=0), (negative.sum() + 1) / (len(negative) + 2)
    excess = entered[negative].sum(axis=0) - rate * entries
    decisive = (excess > SURE) & (excess > SURE * np.sqrt(rate * (1 - rate) * entries))
    return (entries < min(_FEWEST_DONORS, len(entered) / 4)) & ~decisive


def _near_donors(filler: Filler, rows: Rows, pool: Ints, holed: Floats, cells: Floats) -> Ints:
    """Return each holed row's nearest donors, from its group if that has enough complete rows."""
    donors = np.empty((len(holed), min(NEAR, len(pool))), int)
    waiting, places = np.ones(len(holed), bool), np.cumsum(rows.n_empty > 0) - 1

    def search(which: Ints, among: Ints) -> None:
        lacking = np.isnan(rows.cells[among])
        donors[which] = among[filler.near(holed[which], cells[among], lacking)]
        waiting[which] = False

    if len(rows.sizes) > 1:
        order = rows.groups.argsort(kind="stable")
        for group in np.split(order, np.bincount(rows.groups).cumsum()[:-1]):
            complete = rows.n_empty[group] == 0
            if _FEWEST_DONORS <= complete.sum() < len(group):
                search(places[group[~complete]], scattered(group[complete], _MOST_GROUP_DONORS))
    if waiting.any():
        search(np.flatnonzero(waiting), pool)
    return donors


def _lacking_as_positives_do(
    patchy: Mapping[int, Empties], empty: Flags, holed: Ints, may_pass: Flags, passes: Flags
) -> Floats:
    """Return each holed row's chance to count as positive, since empty cells go with the class.

    Where the labelled rows lack a cell more often than the sample does, the sample's positives
    that have it tell how many more should lack it. If its other rows can supply that many, they
    do. If they cannot, the two tables were just recorded with different care.
    """
    chances = np.zeros(len(holed))
    for at, known in patchy.items():
        lacks, rate = empty[:, at], known.empty / known.rows
        noise = np.sqrt(rate * (1 - rate) * (1 / known.rows + 1 / len(lacks)))
        having, most = (may_pass & ~lacks).sum(), (may_pass & lacks).sum()
        found = (passes & lacks[holed]).sum()
        if rate - lacks.mean() < SURE * noise or not having or most <= found:
            continue
        expected = having * rate / (1 - rate)
        error = np.sqrt(1 / known.empty + 1 / (known.rows - known.empty) + 1 / having + 1 / most)
        if np.log(expected / most) < SURE * error:
            chances = np.maximum(chances, lacks[holed] * (expected - found) / (most - found))
    return chances
