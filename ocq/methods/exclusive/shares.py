"""From the classes' parts to shares that add up to 1, and their limits.

Knowing the other classes sharpens an estimate far more than it can sharpen a limit: an unknown
class that hides among known ones is dealt out with them, and leaves no trace. So a class's interval
spans two others. One is that of its count by itself, which trusts no other class but allows for no
drift. The other is that of its part, in which known classes cannot pass for drift or for its own.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import ndtri

from ocq.methods.exclusive.parts import Part, deal
from ocq.methods.limits import Tail
from ocq.methods.shares import Counted, Method, Shares
from ocq.scoring.classes.classifier import class_likelihoods
from ocq.scoring.classes.joining import join
from ocq.scoring.reference import Reference
from ocq.types import Floats

_EVEN = 0.5  # a limit that errs this often lies off the estimate only for reasons other than chance
_NOTABLE = 0.05  # an allowance for overlap that a reader will wonder about

_OVERLAPS = (
    "The interval is wide because other rows overlap this class, and an unknown class could hide "
    "among them."
)
_DRIFTED = (
    "The class seems to have drifted from its labelled rows, so rows that differ only a little "
    "count as its own. The interval allows for their being of the rest."
)


def with_rest(
    method: Method, references: Sequence[Reference], alone: Sequence[Counted]
) -> list[Counted]:
    """Turn separate counts into shares that add up to 1: each class's and, last, the rest's."""
    joined = join(references, [one.rows for one in alone], [one.scores for one in alone])
    parts = deal(method, alone, joined, class_likelihoods(references, joined))

    floors = [one.rows.known / one.rows.sizes for one in alone]
    estimates = np.maximum([part.estimate for part in parts], floors)
    estimates /= estimates.sum(axis=0).clip(min=1)

    # Drift seldom spares a class, and can carry its rows into another's part.
    doubt = np.sum([part.size * (part.within.overlap + part.within.drift) for part in parts], 0)
    classes = [
        _of_class(method, doubt, *each) for each in zip(alone, parts, estimates, strict=True)
    ]
    together = [replace(one, shares=shares) for one, shares in zip(alone, classes, strict=True)]
    return [*together, replace(alone[0], shares=_of_rest(classes, parts))]


def _of_class(
    method: Method, doubt: Floats, alone: Counted, part: Part, estimate: Floats
) -> Shares:
    # Counted by itself, a class would take the known classes around it for drift.
    separate = method.estimate(replace(alone.shares.counts, checks={}))
    level = part.within.flags["levels_off"] & separate.flags["levels_off"]
    drifted = part.within.flags.get("drifted", np.False_)
    remarks = {_OVERLAPS: (~level | (separate.overlap > _NOTABLE)) & ~drifted, _DRIFTED: drifted}
    return Shares(
        separate.counts,
        estimate,
        partial(_class_margins, separate, alone.shares, part, doubt, estimate),
        flags=part.within.flags | {"levels_off": level},
        notes=tuple(remark for remark, groups in remarks.items() if groups.any()),
    )


def _class_margins(
    separate: Shares, drifting: Shares, part: Part, doubt: Floats, estimate: Floats, tail: Tail
) -> tuple[Floats, Floats, Floats]:
    _, low, high = separate.margins(tail)
    high = np.minimum(drifting.margins(tail)[2], high + doubt)
    below, above = np.hypot(part.margins(tail), ndtri(tail) * part.deviation)
    return estimate, np.minimum(low, estimate - below), np.maximum(high, estimate + above)


def _of_rest(classes: list[Shares], parts: list[Part]) -> Shares:
    counts = max((one.counts for one in classes), key=lambda one: one.sample_effect.sum())
    estimate = (1 - np.sum([one.estimate for one in classes], axis=0)).clip(min=0)
    flags = {
        name: (np.all if name == "levels_off" else np.any)([one.flags[name] for one in classes], 0)
        for name in classes[0].flags
    }
    return Shares(
        replace(counts, known=np.zeros(len(estimate)), notes=()),
        estimate,
        partial(_rest_margins, classes, parts, estimate),
        flags=flags,
    )


def _rest_margins(
    classes: list[Shares], parts: list[Part], estimate: Floats, tail: Tail
) -> tuple[Floats, Floats, Floats]:
    """The rest loses what the classes may gain within their parts, and gains what they may lose."""
    # Any one class could lift the lower limit off 0, and drift moves all of them at once.
    most = sum(part.estimate + part.margins(tail / len(parts))[1] for part in parts)
    losses = np.array([one.estimate - one.margins(tail)[1].clip(min=0) for one in classes])
    # What the rest is seen to hide in each part adds up in full, and anything more as chance does.
    hidden = np.array([part.margins(_EVEN)[0] for part in parts])
    above = hidden.sum(axis=0) + np.linalg.norm((losses - hidden).clip(min=0), axis=0)
    return estimate, np.minimum(1 - most, estimate), estimate + above
