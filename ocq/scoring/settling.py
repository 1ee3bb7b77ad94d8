"""Settling whether it matters which way a suspect column is read.

Each is held against the *typical* rows: those that look positive in all the other columns. If the
sample's typical rows are like the labelled ones in it, both readings give one answer, and it is
kept. If not, only the user can choose.
"""

import numpy as np

from ocq.rows import Schema, expand
from ocq.rows.frames import listed
from ocq.rows.missing_codes import FarCode
from ocq.rows.record import Rows
from ocq.rows.schema import leave_out
from ocq.scorers.mahalanobis import mahalanobis
from ocq.scoring.reference import Reference, as_measured
from ocq.types import Flags, Floats

_LENIENT = 0.1  # the quantile of the labelled scores above which a row is typical
_MANY = 0.1  # a share of positives that the other columns must find, to gainsay a tag
_FEWEST_FOUND = 3  # rows, so that a tiny sample's chance look-alike is not many
_HARMLESS_DISTANCE = 0.1  # between two distribution functions
_HARMLESS_RATE = 0.01  # of a code among the positives; it moves the estimate by as small a part
_FALSE_ALARMS = 1e-3
_HINT, _SUPPORT = 0.03, 0.01  # p-values that will do in its place, if both are met
_TAG = "In column {}, no row of the sample has any value that a positive has"
_FOUND = "the other columns take about {:.0%} of its rows for positives"


def settled_notes(
    reference: Reference, some: Rows, tags: list[int], codes: dict[FarCode, str]
) -> tuple[str, ...]:
    """Raise if `some` of the sample's rows show that a suspect matters, or return what to note.

    `codes` names the table in which each was found.
    """
    schema = reference.schema
    suspects = {*tags, *schema.counters, *(code.column for code in codes)}
    labelled, sample = as_measured(reference, reference.rows), as_measured(reference, some)
    known, new = _ranks(reference, some.cells, suspects)
    typical = known >= _LENIENT, new >= _LENIENT
    for code, name in codes.items():
        if _code_matters(code, labelled[:, code.column], sample[:, code.column], *typical):
            raise code.refusal(schema.labels[code.column], name)
    counters = [
        at
        for at in schema.counters
        if _distance(labelled[typical[0], at], sample[typical[1], at]) > _HARMLESS_DISTANCE
    ]
    # PAT at the median. With no column left to ask, nothing gainsays a tag.
    found = np.count_nonzero(new >= 0.5) * (len(suspects) < len(schema.labels))
    share = min(1, found / len(new) / np.mean(known >= 0.5))
    if counters:
        raise ValueError(
            f"Column {listed([schema.labels[at] for at in counters])} may be a row counter or a "
            "clock, and it sets the tables apart where the other columns do not. "
            + _advice(schema, sample, counters + tags)
        )
    if not tags or found < _FEWEST_FOUND:
        return ()
    finding = (
        f"{_TAG.format(listed([schema.labels[at] for at in tags]))}, yet {_FOUND.format(share)}."
    )
    # Traps and years are not fractions. Coordinates are, but they come in pairs.
    measured = len(tags) == 1 and np.nanmax(sample[:, tags].astype(np.float32) % 1) > 0
    if share >= _MANY and not (schema.vouched or measured):
        raise ValueError(
            f"{finding} If it only says where or when a table was gathered, or is spelt in another "
            f"way, it would drive the estimate to 0. {_advice(schema, sample, tags)}"
        )
    return (f"{finding} If it only says where or when they were gathered, leave it out.",)


def _advice(schema: Schema, sample: Floats, dropped: list[int]) -> str:
    dropped = [*dropped, *np.flatnonzero(np.isnan(sample).all(axis=0))]
    kept = [label for at, label in enumerate(schema.labels) if at not in dropped]
    return (
        f"{leave_out(kept, schema.source_labels)} If it describes the rows themselves, name it in "
        "columns= too."
    )


def _ranks(reference: Reference, sample: Floats, suspects: set[int]) -> tuple[Floats, Floats]:
    """Rank the labelled rows and the sample's among held-out positives, without the suspects.

    Half the folds fit a Mahalanobis distance. An empty cell counts as the positives' mean.
    """
    schema, held_out = reference.schema, reference.folds % 2 == 1
    others = ~np.isin(schema.owners, list(suspects))
    tables = [expand(schema, cells)[:, others] for cells in (reference.rows.cells, sample)]
    if not others.any() or (~held_out).sum() < 2:
        return np.ones(len(held_out)), np.ones(len(sample))
    score, centre = mahalanobis(tables[0][~held_out]), tables[0].mean(axis=0)
    known, new = (score(np.where(np.isnan(table), centre, table)) for table in tables)
    scale = np.sort(known[held_out])
    known, new = (scale.searchsorted(one, "right") / len(scale) for one in (known, new))
    return known, new


def _code_matters(
    code: FarCode, labelled: Floats, sample: Floats, known: Flags, new: Flags
) -> bool:
    """Whether taking the code for a measurement gives another share than taking it for empty.

    It does if the two tables' positives hold it at different rates. It also does if it swamps a
    column that tells typical rows apart. `known` and `new` flag each table's typical rows.
    """
    own, others = code.held_by(labelled), code.held_by(sample)
    if not new.any():
        return False
    change = abs(own[known].mean() - others[new].mean())
    if change > _HARMLESS_RATE and change * new.sum() >= 2:
        typical = _rate_p_value(own[known], others[new])
        # The typical rows are few, so a hint among them will do if the whole tables agree with it.
        hinted = typical < _HINT or own.any() != others.any()
        if typical < _FALSE_ALARMS or (hinted and _rate_p_value(own, others) < _SUPPORT):
            return True
    swamped = max(_swamping(labelled, own), _swamping(sample, others))
    telling = _distance(labelled[known & ~own], sample[new & ~others])
    return bool(swamped * telling > _HARMLESS_DISTANCE)


def _swamping(values: Floats, coded: Flags) -> float:
    """Return the share of a column's variance that is due to the code."""
    rest = values[~coded & ~np.isnan(values)]
    return float(1 - rest.var() / np.nanvar(values)) if coded.any() and len(rest) else 0.0


def _rate_p_value(first: Flags, second: Flags) -> float:
    from scipy.stats import fisher_exact

    return float(fisher_exact([np.bincount(one, minlength=2) for one in (first, second)]).pvalue)


def _distance(first: Floats, second: Floats) -> float:
    """Return the Kolmogorov-Smirnov distance, or 0 if chance explains it."""
    from scipy.stats import ks_2samp

    second = second[~np.isnan(second)]
    if not (len(first) and len(second)):
        return 0.0
    test = ks_2samp(first, second, method="asymp")
    return float(test.statistic) if test.pvalue < _FALSE_ALARMS else 0.0
