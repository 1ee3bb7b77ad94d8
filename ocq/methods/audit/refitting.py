"""Choosing what later samples are counted by: the labelled rows, or an audit's verdicts."""

from dataclasses import replace

import numpy as np

from ocq.methods.audit.agreement import judged_share
from ocq.methods.audit.later_samples import calibrated_shares
from ocq.rows.audit_table import AuditDesign, Pick
from ocq.rows.record import Rows
from ocq.scoring.audited.learning import audited_reference, drift_p_value
from ocq.scoring.audited.record import CUT, Calibration, Verdicts, fingerprints
from ocq.scoring.reference import Reference
from ocq.scoring.scores import Scores
from ocq.types import Floats

# A false alarm costs width, and drift too slight to raise it is what the default allows for.
_DRIFT_LEVEL = 0.01
_TAIL = 0.025  # of the limits that an audit's table records

_KEPT = (
    "The verdicts show no drift, and the labelled positives leave less doubt, so samples "
    "are counted as before."
)
_RELEARNT = "{}, so samples are counted by the verdicts."
_ALONE = "{}. No verdict is 'no', so samples are counted by the audited positives alone."


def refitted(
    reference: Reference,
    suited: Reference,
    rows: Rows,
    verdicts: Floats,
    groups: list[tuple[list[Pick], Floats]],
) -> Reference:
    """Keep the reference, unless the verdicts show it to be wrong or can do better.

    `suited` is its form that read the `rows`, and `groups` holds each group's picks and verdicts.
    """
    learnt, calibration, scores = audited_reference(suited, rows, verdicts)
    designs = [picks[0].design for picks, _ in groups]
    reason = ""
    if drift_p_value(suited, rows.take(np.flatnonzero(verdicts == 1))) < _DRIFT_LEVEL:
        reason = "The audited positives differ from the labelled ones"
    elif any(judged_share(*group, _TAIL, False)[-1].startswith("too") for group in groups):
        reason = "The labelled positives gave a wrong count of the audited sample"
    elif calibration and _do_better(calibration, rows, scores, designs):
        reason = "The labelled positives leave more doubt than the verdicts do"

    judged = ~np.isnan(verdicts)
    kept = Verdicts(fingerprints(rows)[judged], verdicts[judged] == 1, None, _KEPT)
    if not reason:
        if earlier := reference.verdicts:
            kept = replace(
                earlier,
                fingerprints=np.append(earlier.fingerprints, kept.fingerprints),
                positive=np.append(earlier.positive, kept.positive),
            )
        shared = reference.if_shared and replace(reference.if_shared, verdicts=kept)
        return replace(reference, verdicts=kept, if_shared=shared)
    finding = (_RELEARNT if calibration else _ALONE).format(reason)
    return replace(learnt, verdicts=replace(kept, calibration=calibration, finding=finding))


def _do_better(
    calibration: Calibration, rows: Rows, scores: Floats, designs: list[AuditDesign]
) -> bool:
    """Whether a sample like the audited one would get a narrower interval, or a higher floor."""
    size = round(np.mean([design.rows for design in designs]))
    like = replace(rows, weights=rows.weights * size / rows.weights.sum(), sizes=np.array([size]))
    held_out = Scores(calibration.positives.scores, scores, calibration.positives.effect)
    low, high = calibrated_shares(calibration, like, held_out, np.array([CUT]), False).limits(_TAIL)
    own_low, own_high = np.mean([(design.low, design.high) for design in designs], axis=0) / size
    return bool(high - low < own_high - own_low or low > own_low)
