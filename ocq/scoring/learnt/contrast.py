"""A score that tells the sample's negatives from the positives, learnt without each unit in turn.

A ridge fit of "is labelled" marks the likely negatives. A row then scores by how much nearer it
lies to the labelled rows than to those. Its own unit is left out of both steps, so a labelled
positive and a positive in the sample are treated alike. Unit -1 is any that did not teach.
"""

from dataclasses import dataclass
from functools import reduce
from typing import TypeAlias

import numpy as np

from ocq.blocks import evenly_spaced
from ocq.scoring.learnt import constants
from ocq.scoring.learnt.features import Located
from ocq.scoring.learnt.kernels import log_density, neighbour_terms
from ocq.scoring.learnt.ranking import marking_cut, share_bound, telling_column
from ocq.scoring.learnt.ridge import Ridge, fit_ridge
from ocq.scoring.scores import copy_effect
from ocq.types import Floats, Ints

Blend: TypeAlias = dict[str, tuple[float, float]]  # each part's weight, and its cap


@dataclass(frozen=True, eq=False)
class Contrast:
    """What the teaching rows say: `m` labelled ones, and those that may be marked."""

    m: int
    units: Ints
    terms: Floats  # for the nearness to them
    ridge: Ridge
    marking: Floats  # takes its coefficients to the sample rows' marks, but for the offsets
    offsets: Floats
    column: Floats

    def parts(self, rows: Located, fitted: Floats, units: Ints) -> dict[str, Floats]:
        """Return the score's parts, given the ridge's. One entry of `units` may serve all rows."""
        marks = self.ridge.coefficients[units] @ self.marking
        marks += self.offsets
        marks.clip(0, 1, out=marks)
        # They add up to 1, so that how many there are says nothing of the unit left out.
        marks *= 1 / (marks @ np.ones_like(self.offsets)[:, None] + 1e-9)
        ones = np.ones(self.m, np.float32)
        positives, negatives = (
            log_density(rows.points, units, self.terms[:, among], self.units[among], weights)
            for among, weights in ((slice(self.m), ones), (slice(self.m, None), marks))
        )
        return {
            "ratio": positives - negatives,
            "ridge": fitted,
            "density": positives,
            "scorer": rows.scorer,
            "ripple": np.sin(constants.RIPPLE * np.sqrt(rows.points[:, -1])),
            "column": self.column @ rows.tamed,
        }


def learn_contrast(rows: Located, features: Floats, m: int, units: Ints) -> Contrast:
    """Learn from these rows, of which the first `m` are labelled."""
    total = len(units)
    targets = (np.arange(total) < m).astype(np.float32) - m / total
    ridge = fit_ridge(features, targets, np.ones_like(targets), units, constants.PENALTY)
    # Without a labelled unit fewer rows are labelled, which must not count against that unit.
    lost = np.bincount(units, targets) / (total + 1 - np.bincount(units))
    constant = np.ones_like(targets) @ ridge.whitened
    ridge.coefficients[:-1] += lost.astype(np.float32)[:, None] * constant

    marked, marking, offsets = _marking(ridge, m, units)
    known = evenly_spaced(np.arange(m), constants.CENTRES)
    near = np.append(known, m + marked)
    terms = neighbour_terms(rows.points).take(near, axis=1)
    column = telling_column(rows.tamed, m, units)
    return Contrast(len(known), units[near], terms, ridge, marking, offsets, column)


def _marking(ridge: Ridge, m: int, units: Ints) -> tuple[Ints, Floats, Floats]:
    """Return the sample rows that may be marked, and the line from coefficients to their marks."""
    held_out, sample, mean = ridge.held_out(units), ridge.whitened[m:], m / len(units)
    fade = constants.FADE * held_out.std() + 1e-6
    # A few rows are always marked, or whether any is could turn on the unit left out.
    few = np.sort(held_out[m:])[: constants.FEWEST_MARKS][-1] + fade
    cut = max(marking_cut(held_out, m) - mean, few)
    # Each row is judged by the fit less what its own label adds, which its leverage gives.
    gain = 1 / (1 - np.vecdot(sample, sample))
    marking, offsets = sample.T * (-gain / fade), (cut - (gain - 1) * mean) / fade
    # Most rows lie so far above the cut that leaving out no unit could mark them.
    moves = ridge.coefficients - (with_all := ridge.coefficients[-1])
    sway = np.sqrt(np.vecdot(moves, moves).max()) * np.linalg.norm(marking, axis=0)
    marked = np.flatnonzero(with_all @ marking + offsets + sway > 0)
    return marked, marking[:, marked], offsets[marked]


def best_blend(parts: dict[str, Floats], m: int, units: Ints, dimensions: float) -> Blend:
    """Return the usual blend, unless the scorer knows more or one column tells all."""
    usual, sure = {}, constants.SURE * (1 + dimensions)
    for name, weight in constants.BLEND.items():
        labelled = np.sort(parts[name][:m])
        cap = labelled[m // 2] if name in constants.ONE_SIDED else sure
        usual[name] = weight / (labelled.std() + constants.LEAST_SPREAD), cap
    alone = [
        ({name: (1.0, np.inf)}, price)
        for name, price in constants.PRICES.items()
        if parts[name].any()
    ]
    priced = [(usual, 0.0), *alone]
    effect = copy_effect(units)
    return min(priced, key=lambda one: share_bound(blended(one[0], parts), m, effect, one[1]))[0]


def blended(blend: Blend, parts: dict[str, Floats]) -> Floats:
    terms = [weight * np.minimum(parts[name], cap) for name, (weight, cap) in blend.items()]
    return reduce(np.add, terms)
