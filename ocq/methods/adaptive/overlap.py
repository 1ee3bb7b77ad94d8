"""The negatives that may pass for positives at every cut, judged by those that can be seen."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from ocq.methods.adaptive.rule import Rule
from ocq.methods.counts import Counts
from ocq.methods.limits import USUAL_TAIL, Tail
from ocq.types import Floats

_INSIDE_CUT = 0.87  # rows above the cut that keeps this share lie among the positives


@dataclass(frozen=True, eq=False)
class Overlap:
    """Shares of each group, by the model."""

    positives: Floats
    negatives: Floats
    inside: Floats  # the negatives among the positives
    noise: Floats  # the standard error of a share of 1

    def hidden(self, rule: Rule, tail: Tail = USUAL_TAIL) -> Floats:
        """Return the greater of what one look-alike can hide, and what all negatives can."""
        error = np.hypot(self.noise, rule.blur)
        # With a handful of animals the error is vast, yet no more than all can be hidden.
        most = np.minimum(rule.errors * error * ndtri(tail) / ndtri(USUAL_TAIL), 1)
        # Small tables cannot show that none is inside, and this keeps their width from jumping.
        inside = self.inside + self.positives * self.noise**2 / 2
        seen = inside / (inside + rule.trace * self.noise)
        by_one = most * seen * np.cbrt(self.positives * self.negatives)
        # Negatives that are as few as the error say little of where they lie.
        by_all = rule.mingled * self.positives * self.inside / (self.negatives + error / 2)
        return np.maximum(by_one, by_all)


def read_overlap(counts: Counts, share: Floats, negatives: Floats) -> Overlap:
    """Sum up the `negatives`, which are given by group and bin."""
    inside = negatives[:, 1 + counts.nearest_cut(_INSIDE_CUT) :].sum(axis=1)
    noise = np.sqrt(counts.sample_effect / counts.n + counts.labelled_effect / counts.m)
    return Overlap(share, negatives.sum(axis=1), inside, noise)
