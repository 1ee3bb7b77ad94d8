"""Moving from the sharp reading, which assumes no drift, towards the lenient one."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, ndtri

from ocq.methods.adaptive.remarks import WIDE, drift_remarks
from ocq.methods.adaptive.sharp import sharp_reading
from ocq.methods.adaptive.shift import Bounds, found, read_bounds
from ocq.methods.adaptive.signs import RULE, Rule, Signs, read_signs
from ocq.methods.counts import DriftCounts
from ocq.methods.limits import USUAL_TAIL, Tail
from ocq.methods.shares import Shares
from ocq.types import Floats

_NOTABLE = 1.5  # standard errors; readings closer than this are not worth telling apart


def allow_for_drift(sharp: Shares, drift: DriftCounts, stated: bool) -> Shares:
    """Return the shares with drift allowed for. A `stated` one gets the proved upper limit."""
    counts = sharp.counts
    signs, whole = read_signs(counts, drift.smooth, sharp.estimate), counts
    log_odds, notable = signs.log_odds(RULE), _NOTABLE * signs.noise
    enough = notable
    if len(counts.n) > 1 and not counts.separate:
        # A group may be too small to show drift, so it takes at least the whole sample's odds.
        whole = counts.as_one_group()
        overall = read_signs(whole, (whole.drift or drift).smooth, sharp_reading(whole).estimate)
        log_odds = np.maximum(log_odds, overall.log_odds(RULE))
        gain = overall.lenient - overall.sharp
        if overall.log_odds(RULE) > 0 and gain > _NOTABLE * overall.noise:
            enough = np.minimum(notable, gain * signs.lenient / overall.lenient - 2 * notable)
    added = expit(log_odds) * (signs.lenient - signs.sharp)

    def margins(tail: Tail) -> tuple[Floats, Floats, Floats, Floats]:
        centre, low, plain = sharp.margins(tail)
        bounds = read_bounds(counts, drift, whole, tail)
        # A stricter limit needs fewer signs.
        odds = log_odds + ndtri(USUAL_TAIL) - ndtri(tail)
        high = bounds.stated if stated else upper_limit(RULE, signs, odds, plain, bounds)
        return centre + added, low, high, plain

    estimate, usual = signs.sharp + added, margins(USUAL_TAIL)
    high, plain = np.minimum(usual[2:], 1)
    undrifted = np.maximum(plain, signs.sharp + 1 / counts.n)
    raised = (high - np.maximum(plain, estimate)).clip(min=0)
    drifted = (log_odds > 0) & (added > enough)
    doubt = added + sharp.overlap / 2 + raised * (not stated)
    level = sharp.flags["levels_off"] & ~drifted & (doubt <= notable)
    none = np.broadcast_to(found(whole, drift) < 0.5, len(estimate))
    wide = ~level & (sharp.overlap + added + raised > WIDE)
    return replace(
        sharp,
        estimate=estimate,
        margins=lambda tail: (usual if np.all(tail == USUAL_TAIL) else margins(tail))[:3],
        flags={"levels_off": level & ~none, "drifted": drifted},
        remarks=drift_remarks(signs.sharp, undrifted, drifted, wide, raised > WIDE, none),
        overlap=sharp.overlap + added,
        drift=raised,
    )


def upper_limit(
    rule: Rule, signs: Signs, log_odds: Floats, plain: Floats, bounds: Bounds
) -> Floats:
    """Raise the `plain` limit for the drift that shows, or for a shift that may not."""
    ceiling = np.minimum(bounds.lowest + rule.too_far * (signs.lenient - signs.sharp), 1)
    shown = plain + expit(rule.caution * log_odds + rule.benefit) * (ceiling - plain).clip(min=0)
    return np.maximum(shown, bounds.unseen)
