"""Moving from the sharp reading, which assumes no drift, towards the lenient one."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import expit, ndtri

from ocq.methods.adaptive.remarks import WIDE, drift_remarks
from ocq.methods.adaptive.shift import found, reach_limit, shift_limit
from ocq.methods.adaptive.signs import RULE, lenient_limit, read_signs
from ocq.methods.counts import LENIENT, Counts, DriftCounts
from ocq.methods.limits import USUAL_TAIL, Tail, most_positives
from ocq.methods.shares import Shares
from ocq.types import Floats

_NOTABLE = 1.5  # standard errors; readings closer than this are not worth telling apart


def allow_for_drift(
    sharp: Shares, drift: DriftCounts, without_drift: Callable[[Counts], Shares], stated: bool
) -> Shares:
    """Return the shares with drift allowed for. A `stated` one gets the proved upper limit."""
    counts = sharp.counts
    signs, whole = read_signs(counts, drift.smooth, sharp.estimate), counts
    log_odds, notable = signs.log_odds(RULE), _NOTABLE * signs.noise
    enough = notable
    if len(counts.n) > 1 and not counts.separate:
        # A group may be too small to show drift, so it takes at least the whole sample's odds.
        whole = counts.as_one_group()
        overall = read_signs(whole, drift.smooth.as_one_group(), without_drift(whole).estimate)
        log_odds = np.maximum(log_odds, overall.log_odds(RULE))
        gain = overall.lenient - overall.sharp
        if overall.log_odds(RULE) > 0 and gain > _NOTABLE * overall.noise:
            enough = np.minimum(notable, gain * signs.lenient / overall.lenient - 2 * notable)
    added = expit(log_odds) * (signs.lenient - signs.sharp)

    def margins(tail: Tail) -> tuple[Floats, Floats, Floats, Floats]:
        centre, low, plain = sharp.margins(tail)
        if stated:
            return centre + added, low, reach_limit(drift.reach, tail), plain
        # A stricter limit needs fewer signs.
        odds = log_odds + ndtri(USUAL_TAIL) - ndtri(tail)
        seen = lenient_limit(RULE, signs, odds, plain, smooth_limit(drift.smooth, tail))
        return centre + added, low, np.maximum(seen, shift_limit(counts, drift, whole, tail)), plain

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


def smooth_limit(smooth: Counts, tail: Tail) -> Floats:
    """Return the upper limit at the lowest cuts, which few drifted positives fail."""
    return np.min([most_positives(smooth, cut, tail) for cut in range(LENIENT)], axis=0) / smooth.n
