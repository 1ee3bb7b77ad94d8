"""What is left open, once a sample has said whether clusters are varieties or repeated parts."""

from dataclasses import replace

import numpy as np

from ocq.rows.record import Rows
from ocq.scoring.folds.varieties import Varieties, tight_clusters
from ocq.types import Flags, Floats

_REMEDY = "If they are animals or parts, say so with ocq.fit(groups=)."
_UNSHARED = (
    "The positives form {} tight clusters, which the sample does not share. The estimate takes "
    "them for repeated measurements of as many animals or parts. The lower limit allows for their "
    f"being all the varieties that the class has. {_REMEDY}"
)
_SHARED = (
    "The positives form {} tight clusters, which the sample shares. The estimate takes them for "
    "all the varieties that the class has. The upper limit allows for other rows that lie among "
    f"them. {_REMEDY}"
)


def with_doubts(varieties: Varieties, rows: Rows, cells: Floats, m: int, *, shared: bool) -> Rows:
    """Mark the rows whose class turns on the reading. Unshared clusters make the sample's units."""
    if shared:
        among = varieties.lie_among(cells) & rows.judged
        return _doubting(rows, among, 1, _SHARED.format(varieties.count)) if among.any() else rows
    if (own := tight_clusters(varieties.frame, cells)) is not None:
        rows = replace(rows, units=(1 + m + own).astype(np.uint64))
    return _doubting(rows, rows.judged, -1, _UNSHARED.format(varieties.count))


def _doubting(rows: Rows, which: Flags, doubt: int, note: str) -> Rows:
    doubts = np.where(which & (rows.doubts == 0), doubt, rows.doubts)
    return replace(rows, doubts=doubts, notes=(*rows.notes, note))
