"""Moving from the sharp reading, which assumes no drift, towards the lenient one."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, ndtri

from ocq.methods.adaptive.remarks import WIDE, drift_remarks
from ocq.methods.adaptive.rule import RULE, Rule
from ocq.methods.adaptive.sharp import fit_fading
from ocq.methods.adaptive.shift import Room, how_found, reach_limit, read_room
from ocq.methods.adaptive.signs import Signs, read_signs
from ocq.methods.counts import DriftCounts
from ocq.methods.limits import USUAL_TAIL, Tail
from ocq.methods.shares import Shares, bounded
from ocq.types import Floats

_NOTABLE = 1.5  # standard errors; readings closer than this are not worth telling apart


def allow_for_drift(sharp: Shares, drift: DriftCounts, stated: bool) -> Shares:
    """Return the shares with drift allowed for. A `stated` one gets the proved upper limit."""
    counts = sharp.counts
    signs, whole = read_signs(drift.smooth, sharp.estimate), counts
    log_odds, notable = signs.log_odds(RULE), _NOTABLE * signs.noise
    enough = notable
    if len(counts.n) > 1 and not counts.separate:
        # A group may be too small to show drift, so it takes at least the whole sample's odds.
        whole = counts.as_one_group()
        overall = read_signs(drift.smooth.as_one_group(), bounded(whole, fit_fading(whole)[0]))
        log_odds = np.maximum(log_odds, overall.log_odds(RULE))
        gain = overall.lenient - overall.sharp
        if overall.log_odds(RULE) > 0 and gain > _NOTABLE * overall.noise:
            enough = np.minimum(notable, gain * signs.lenient / overall.lenient - 2 * notable)
    added, found = expit(log_odds) * (signs.lenient - signs.sharp), how_found(whole, drift)

    def margins(tail: Tail) -> tuple[Floats, Floats, Floats, Floats]:
        centre, low, plain = sharp.margins(tail)
        if stated:
            high = reach_limit(drift.reach, tail)
        else:
            # A stricter limit needs fewer signs.
            odds = log_odds + ndtri(USUAL_TAIL) - ndtri(tail)
            room = read_room(counts, drift, whole, tail)
            high = upper_limit(RULE, signs, odds, plain, room, found)
        return centre + added, low, high, plain

    estimate, usual = signs.sharp + added, margins(USUAL_TAIL)
    high, plain = np.minimum(usual[2:], 1)
    undrifted = np.maximum(plain, signs.sharp + 1 / counts.n)
    raised = (high - np.maximum(plain, estimate)).clip(min=0)
    drifted = (log_odds > 0) & (added > enough)
    doubt = added + sharp.overlap / 2 + raised * (not stated)
    level = sharp.flags["levels_off"] & ~drifted & (doubt <= notable)
    none = np.broadcast_to(found < 0.5, len(estimate))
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
    rule: Rule, signs: Signs, log_odds: Floats, plain: Floats, room: Room, found: Floats
) -> Floats:
    """Raise the `plain` limit for the drift that shows, or for a shift that may not."""
    ceiling = np.minimum(signs.lenient * (1 + rule.too_far * room.shifts.min(axis=0)), 1)
    shown = plain + expit(rule.caution * log_odds + rule.benefit) * (ceiling - plain).clip(min=0)
    return np.maximum(shown, room.unseen(rule, found))
