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

from ocq.methods.adaptive.remarks import WIDE
from ocq.methods.exclusive.dealing import chances_of_any, dealt_rows, separate_chances
from ocq.methods.exclusive.parts import Part, parts_of
from ocq.methods.exclusive.rest import rest_shares, rest_shown
from ocq.methods.limits import Tail
from ocq.methods.shares import Counted, Method, Shares
from ocq.scoring.classes.classifier import class_likelihoods
from ocq.scoring.classes.joining import join
from ocq.types import Floats

_NOTABLE = 0.05  # an allowance for overlap that a reader will wonder about

_OVERLAPS = (
    "The interval is wide because other rows overlap this class, and an unknown class could hide "
    "among them."
)
_DRIFTED = (
    "The class seems to have drifted from its labelled rows, so rows that differ only a little "
    "count as its own. The interval allows for their being of the rest."
)
_UNSHARED = (
    "Rows under conditions that any class lacks go to the classes that recognise them, or else to "
    "those that cannot judge them. The interval allows for that being wrong."
)
_SUSPECT = (
    "Another class seems to have drifted, so the upper limit allows for this one's having drifted "
    "beyond recognition."
)


def with_rest(method: Method, alone: Sequence[Counted]) -> list[Counted]:
    """Turn separate counts into shares that add up to 1: each class's and, last, the rest's."""
    references = [one.reference for one in alone]
    joined = join(references, [one.rows for one in alone], [one.scores for one in alone])
    chances = separate_chances(method, alone, joined)
    likelihoods = class_likelihoods(references, joined)
    basis = references[0].conditions.basis if references[0].conditions else None
    dealt = dealt_rows(alone, joined.sample, likelihoods, chances, basis)
    parts, of_any = parts_of(method, alone, joined, *dealt), chances_of_any(chances)

    # A row that one part sets aside, but another class claims, was only dealt to the wrong class.
    set_aside = np.sum([part.size - part.estimate for part in parts], axis=0)
    unclaimed = joined.sample.total(joined.sample.weights * (1 - of_any)) / joined.sample.sizes
    misdealt = (set_aside - unclaimed).clip(min=0)
    shown = rest_shown(parts) * (1 - misdealt / (set_aside + 1e-12))
    found = [part.size - shown * (part.size - part.estimate) for part in parts]
    estimates = np.maximum(found, [one.rows.known / one.rows.sizes for one in alone])
    estimates /= estimates.sum(axis=0).clip(min=1)

    # Drift seldom spares a class, and can carry its rows into another's part.
    doubt = np.sum([part.size * (part.within.overlap + part.within.drift) for part in parts], 0)
    classes = [
        _of_class(method, doubt, *each) for each in zip(alone, parts, estimates, strict=True)
    ]
    together = [replace(one, shares=shares) for one, shares in zip(alone, classes, strict=True)]
    return [*together, replace(alone[0], shares=rest_shares(classes, parts, misdealt))]


def _of_class(
    method: Method, doubt: Floats, alone: Counted, part: Part, estimate: Floats
) -> Shares:
    # Counted by itself, a class would take the known classes around it for drift.
    separate = method.estimate(replace(alone.shares.counts, drift=None))
    level = part.within.flags["levels_off"] & separate.flags["levels_off"]
    overlap = separate.overlap + part.size * (part.within.overlap + part.within.drift) * ~level
    remarks = {
        _OVERLAPS: (overlap > np.where(level, _NOTABLE, WIDE)) & ~part.drifted,
        _DRIFTED: part.drifted,
        _SUSPECT: part.suspect,
        _UNSHARED: part.within.counts.unjudged > 0,
    }
    return Shares(
        separate.counts,
        estimate,
        partial(_class_margins, separate, alone.shares, part, doubt, estimate),
        flags=part.within.flags | {"levels_off": level},
        remarks={text: np.broadcast_to(groups, len(estimate)) for text, groups in remarks.items()},
    )


def _class_margins(
    separate: Shares, drifting: Shares, part: Part, doubt: Floats, estimate: Floats, tail: Tail
) -> tuple[Floats, Floats, Floats]:
    _, low, high = separate.margins(tail)
    high = np.minimum(drifting.margins(tail)[2], high + doubt)
    below, above = np.hypot(part.margins(tail), ndtri(tail) * part.deviation)
    low, high = np.minimum(low, part.estimate - below), np.maximum(high, part.estimate + above)
    return estimate, low, np.maximum(high, estimate)
