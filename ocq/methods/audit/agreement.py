"""What an audit's verdicts say of the estimate that was made without them."""

from functools import partial

import numpy as np

from ocq.methods.audit.share import audited_share
from ocq.rows.audit_table import AuditDesign, Pick
from ocq.types import Floats

CONSISTENT, UNDECIDED = "consistent", "undecided"


def judged_share(
    picks: list[Pick], verdicts: Floats, tail: float, population: bool
) -> tuple[float, float, float, str]:
    """Return the estimate, its limits, and an agreement that no blank could overturn."""
    design = picks[0].design
    share = partial(audited_share, picks, tail=tail, population=population)
    figures = share(verdicts)
    agreement = _agreement(design, *figures)
    if agreement == CONSISTENT and np.isnan(verdicts).any():
        answered = (share(np.nan_to_num(verdicts, nan=answer)) for answer in (0, 1))
        if any(_agreement(design, *one) != CONSISTENT for one in answered):
            agreement = UNDECIDED
    return *figures, agreement


def _agreement(design: AuditDesign, estimate: float, low: float, high: float) -> str:
    own = design.own / design.rows
    if low <= own <= high:
        return CONSISTENT
    side = "low" if own < low else "high"
    allowed = design.low / design.rows <= estimate <= design.high / design.rows
    return f"{side}, within its limits" if allowed else f"too {side}"
