"""Whether a sample shows any rest at all, and the limits on it.

Counted one by one, the classes each leave a row or two over, and these add up to a rest that is not
there. Taken together, the parts show whether more rows score low than the labelled ones foretell.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ocq.methods.exclusive.parts import Part
from ocq.methods.limits import Tail
from ocq.methods.shares import Shares
from ocq.types import Floats

_KEPT = np.array([1, 0.99, 0.96, 0.88, 0.6])  # the cuts, by the share of a class that they keep
# In standard errors. The greatest excess over the cuts passes the first in about one complete
# sample in ten, and hardly ever the second.
_SHOWN = (2, 4)
_EVEN = 0.5  # a limit that errs this often lies off the estimate only for reasons other than chance


def rest_shown(parts: Sequence[Part]) -> Floats:
    """Return how clearly each group shows a rest, from 0 to 1."""
    excess, variance = np.sum([_excess(part) for part in parts], axis=0)
    return np.interp((excess / np.sqrt(variance)).max(axis=1), _SHOWN, (0, 1))


def _excess(part: Part) -> tuple[Floats, Floats]:
    """Return the share of the sample that fails each cut unexpectedly, and its variance."""
    counts, size = part.within.counts, part.size[:, None]
    expected = counts.kept / (counts.m + 1)
    cuts = np.abs(expected - _KEPT[:, None]).argmin(axis=1)
    expected, passed = expected[cuts], counts.passed[:, cuts] / counts.n[:, None]
    cost = counts.sample_effect / counts.n + counts.labelled_effect / counts.m
    return size * (expected - passed), size**2 * expected * (1 - expected) * cost[:, None]


def rest_shares(classes: list[Shares], parts: list[Part], misdealt: Floats) -> Shares:
    """Return what the classes leave, with its limits."""
    counts = max((one.counts for one in classes), key=lambda one: one.sample_effect.sum())
    estimate = (1 - np.sum([one.estimate for one in classes], axis=0)).clip(min=0)
    flags = {
        name: (np.all if name == "levels_off" else np.any)([one.flags[name] for one in classes], 0)
        for name in classes[0].flags
    }
    return Shares(
        replace(counts, known=np.zeros(len(estimate)), notes=(), remarks={}),
        estimate,
        partial(_rest_margins, classes, parts, misdealt, estimate),
        flags=flags,
    )


def _rest_margins(
    classes: list[Shares], parts: list[Part], misdealt: Floats, estimate: Floats, tail: Tail
) -> tuple[Floats, Floats, Floats]:
    """The rest loses what the classes may gain within their parts, and gains what they may lose."""
    # Any one class could lift the lower limit off 0, and drift moves all of them at once.
    most = sum(part.estimate + part.margins(tail / len(parts))[1] for part in parts)
    losses = np.array([one.estimate - one.margins(tail)[1].clip(min=0) for one in classes])
    # What the rest is seen to hide in each part adds up in full, and anything more as chance does.
    hidden = np.array([part.margins(_EVEN)[0] for part in parts])
    above = hidden.sum(axis=0) + np.linalg.norm((losses - hidden).clip(min=0), axis=0)
    return estimate, np.minimum(1 - most - misdealt, estimate), estimate + above
