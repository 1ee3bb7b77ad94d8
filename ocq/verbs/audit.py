"""The positives' share of a sample, from rows that were checked by eye."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ocq.checks import check_conf_level, check_flag
from ocq.methods.audit.agreement import CONSISTENT, UNDECIDED, judged_share
from ocq.methods.audit.share import finished_groups
from ocq.results import Estimate, Procedure, counted
from ocq.rows import as_frame
from ocq.rows.audit_table import AuditDesign, AuditTable, read_audit_table
from ocq.rows.verdicts import read_verdicts
from ocq.types import Floats, Table
from ocq.verbs.tables import keyed, reportable

_ASSUMPTION = "The limits assume only that the verdicts are right"
_INDEPENDENT = ", and that the sample's rows were drawn independently from the population"
_ONE_ANSWER = (
    'No verdict is "{0}". If a blank means "{0}", fill it in: as it stands, it means "cannot tell".'
)


def audit(rows: Table, verdict: Any, *, conf_level: float = 0.95, population: bool = False) -> Any:
    """Estimate the positives' share from verdicts on the rows that `audit_rows` picked.

    Each verdict stands for its slice of the ranked sample, so the estimate is unbiased. Each limit
    keeps its rate for any sample and any number of verdicts, whatever the ranking is worth. A good
    ranking makes the interval narrow.

    Parameters
    ----------
    rows : table
        The whole table from `audit_rows`, in any order. Only its audit columns are needed.
    verdict : column name or array
        Whether each row is a positive: yes or no, y or n, 1 or 0, TRUE or FALSE, in any case. A
        blank means "cannot tell": it widens the interval to allow for both answers, and the
        estimate takes ocq's own guess for it. A later round is left out while it is mostly blank.
    conf_level : float
        The level of the confidence interval. At 0.95, each limit is wrong in at most 2.5% of
        audits, if the verdicts are right.
    population : bool
        Give the interval for the population that the sample was drawn from, not for the sample.

    Returns
    -------
    Estimate or DataFrame
        Its `agreement` judges the estimate that ocq made without the verdicts: "consistent" if
        that lies within the audit's interval, and otherwise "too low" or "too high". These become
        "low, within its limits" and "high, within its limits" if ocq's own 95% interval holds the
        audit's estimate. It is "undecided" if it turns on blank verdicts.
        If the rows were picked with `by`, a row for each group, with the keys,
        `n`, `estimate`, `conf_low`, `conf_high`, `count`, `agreement`, `own_estimate`, `verdicts`
        and `blanks`.

    Examples
    --------
    >>> import numpy as np, ocq
    >>> rng = np.random.default_rng(0)
    >>> sample = rng.normal(size=(400, 2))
    >>> sample[100:] += 6
    >>> rows = ocq.audit_rows(rng.normal(size=(300, 2)), sample, 40)
    >>> rows["is_positive"] = rows.index < 100
    >>> result = ocq.audit(rows, "is_positive")
    >>> result.estimate, result.conf_low < 0.25 < result.conf_high, result.agreement
    (0.25, True, 'consistent')
    """
    conf_level, population = check_conf_level(conf_level), check_flag("population", population)
    frame = as_frame(rows, "rows")
    table = read_audit_table(frame, "rows")
    verdicts = read_verdicts(frame, verdict, table)
    groups = finished_groups(table.picks, verdicts)
    picked = Counter(pick.design.group for pick in table.picks)
    designs = [picks[0].design for picks, _ in groups]
    procedure = Procedure(
        "audit",
        f"{_ASSUMPTION}{_INDEPENDENT * population}.",
        conf_level,
        population,
        n=sum(design.rows for design in designs),
        n_positives=designs[0].labelled,
        seeds={"audit_rows": designs[0].seed},
        verb="audit",
        n_groups=len(groups),
        n_verdicts=sum(len(picks) for picks, _ in groups),
    )

    records = []
    for picks, used in groups:
        design, blanks = picks[0].design, int(np.isnan(used).sum())
        estimate, low, high, agreement = judged_share(picks, used, (1 - conf_level) / 2, population)
        result = Estimate(
            method=f"audit of {counted(len(picks), 'row')}",
            estimate=estimate,
            n=design.rows,
            n_positives=design.labelled,
            conf_level=conf_level,
            population=population,
            assumption=procedure.assumption,
            _find_limits=partial(_pair, low, high),
            _procedure=procedure,
            agreement=agreement,
            notes=_notes(design, agreement, used, picked[design.group] - len(picks)),
        )
        if not design.group:
            return result
        figures = {"own_estimate": design.own / design.rows, "verdicts": len(picks) - blanks}
        records.append(result.to_frame().drop(columns="method").assign(**figures, blanks=blanks))
    keys = table.keys if table.keys.shape[1] else _numbered(table)
    firsts = [picks[0].id - 1 for picks, _ in groups]
    shares = keyed(keys.iloc[firsts].reset_index(drop=True), pd.concat(records, ignore_index=True))
    return reportable(shares, replace(procedure, keys=tuple(map(str, keys.columns))))


def _pair(low: float, high: float) -> tuple[float, float]:
    return float(low), float(high)


def _numbered(table: AuditTable) -> pd.DataFrame:
    """Stand in for key columns that were deleted."""
    return pd.DataFrame({"group": [pick.design.group for pick in table.picks]})


def _notes(design: AuditDesign, agreement: str, verdicts: Floats, left_out: int) -> tuple[str, ...]:
    own, low, high = (count / design.rows for count in (design.own, design.low, design.high))
    claim = f"ocq's own estimate of {own:.3f} ({low:.3f} to {high:.3f})"
    blanks = np.isnan(verdicts).sum()
    if blanks == len(verdicts):
        return ("Every verdict is blank, so the audit says nothing yet.",)
    if agreement == CONSISTENT:
        notes = [f"The verdicts bear out {claim}, which lies within the interval."]
    elif agreement == UNDECIDED:
        notes = [f"Whether {claim} is right turns on the blank verdicts."]
    else:
        side = "low" if "low" in agreement else "high"
        allowed = "" if agreement.startswith("too") else ", though its limits allowed for that"
        notes = [f"The verdicts do not bear out {claim}: it is too {side}{allowed}."]
    if blanks:
        notes += [
            _ONE_ANSWER.format(word) for at, word in enumerate(("no", "yes")) if at not in verdicts
        ]
        notes.append(
            f"The interval allows for both answers to {counted(blanks, 'blank verdict')}. The "
            "estimate takes ocq's own guess for each."
        )
    if left_out:
        notes.append(f"Left out until most of its round is judged: {counted(left_out, 'row')}.")
    return tuple(notes)
