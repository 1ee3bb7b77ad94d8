"""What the default method's printout assumes, and what it says when there is something to do."""

import numpy as np

from ocq.results import Remarks
from ocq.types import Flags, Floats

WIDE = 0.02  # an allowance on a share that a reader will wonder about

SEE_DIAGNOSE = " See ocq.diagnose."
NARROWING = (
    "To narrow it, name the condition that changed with ocq.fit(given=), check some rows by eye "
    "with ocq.audit_rows, or pass drift=False if the labelled positives are a random draw of the "
    f"sample's.{SEE_DIAGNOSE}"
)
NOT_LEVEL = (
    "The estimate did not level off as the threshold rose, so the lower limit is wide. Either "
    "negatives overlap the positives, and every method reads high, or the positives have drifted "
    f"from the labelled ones, and it reads low.{SEE_DIAGNOSE}"
)
NO_FLOOR = (
    "The lower limit is 0 because the rows counted look less typical than the labelled positives, "
    "so all could be negatives that resemble them. Checking a few with ocq.audit_rows would tell."
)
_DRIFTED = (
    "The positives seem to have drifted from the labelled ones, so the estimate counts rows that "
    "differ only a little as positives. If those are negatives instead, the share is {}. "
    f"The interval covers both readings. {NARROWING}"
)
_OVERLAPPING = (
    "The interval is wide because some rows differ only a little from the labelled positives. The "
    "estimate counts them as negatives that overlap the positives, but they may be positives that "
    f"have drifted. {NARROWING}"
)
_MAY_HIDE = (
    "Hardly any row resembles the labelled positives. Either there are none, or they have drifted "
    "far, which the upper limit allows for, or changed beyond recognition, which it cannot. "
    "Without drift it would be {}. To find out, check some rows by eye with ocq.audit_rows."
)
_NONE_FOUND = (
    "Hardly any row resembles the labelled positives. Either there are none, or they have changed "
    "beyond recognition, for instance by a change of units. Look at some rows."
)
_THINNING = "that negatives thin out among the highest scores"


def assumption(drift: float, stated: bool) -> str:
    if not drift:
        return f"The limits assume no drift and, for the lower one, {_THINNING}."
    how = "no positive has moved" if stated else "the positives have moved together, if at all,"
    size = "by more than" if stated else "by at most"
    return (
        f"The limits assume that {how} {size} {drift:g} standard deviations a column and, "
        f"for the lower one, {_THINNING}."
    )


def drift_remarks(
    sharp: Floats, sharp_high: Floats, drifted: Flags, wide: Flags, raised: Flags, none: Flags
) -> Remarks:
    """Give each group at most one remark. `none` flags those in which no positive was found."""

    def figure(values: Floats, several: str) -> str:
        return f"{values[0]:.3f}" if len(values) == 1 else several

    hidden = none & raised & ~drifted
    return {
        _DRIFTED.format(figure(sharp, "lower")): drifted,
        _OVERLAPPING: wide & ~drifted & ~none,
        _MAY_HIDE.format(figure(sharp_high, f"{np.max(sharp_high * hidden):.3f} at most")): hidden,
        _NONE_FOUND: none & ~raised & ~drifted,
    }
