"""Finding the columns that can be read in two ways, once the whole sample is known.

A column may name a trap or a trait, number the rows or measure them; a 999 may be a price or an
empty cell.
"""

from dataclasses import replace

import numpy as np

from ocq.blocks import scattered
from ocq.rows.identifiers import may_be_tag
from ocq.rows.missing_codes import EXAMINED, LEAST_REAL, far_codes
from ocq.rows.precision import storage_noise
from ocq.rows.record import Rows
from ocq.scoring.reference import Reference, as_measured
from ocq.scoring.settling import settled_notes
from ocq.types import Floats


def with_suspects_settled(reference: Reference, rows: Rows) -> Rows:
    """Raise if the answer turns on how a column is read. A tag that the user named gets a note."""
    schema = reference.schema
    if not np.count_nonzero(rows.judged):
        return rows
    some = rows
    if reference.conditions or len(rows) > EXAMINED:
        some = rows.take(scattered(np.flatnonzero(rows.judged), EXAMINED))
    sample = as_measured(reference, some)
    tags = [at for at in schema.tags if _parts_the_tables(reference, at, sample[:, at])]
    codes = dict.fromkeys(schema.codes, "positives")
    if schema.precision and np.fmax.reduce(sample, axis=None) >= LEAST_REAL - 1:
        codes |= dict.fromkeys(
            far_codes(sample, schema.numeric, schema.precision.examples), "sample"
        )
    if not (tags or codes or schema.counters):
        return rows
    return replace(rows, notes=rows.notes + settled_notes(reference, some, tags, codes))


def _parts_the_tables(reference: Reference, at: int, values: Floats) -> bool:
    """Whether no row has a positive's value, and all have values that may be tags too."""
    schema, known = reference.schema, reference.schema.tags[at]
    # The first row acquits most columns.
    if values[0] in known or not len(values := values[~np.isnan(values)]):
        return False
    if schema.numeric[at]:
        nearest = known[((known[1:] + known[:-1]) / 2).searchsorted(values)]
        shared = np.abs(values - nearest) <= storage_noise(nearest)
        # Whole numbers that have all gained a fraction were recalibrated, not renamed.
        values = values.astype(np.float32)
        recalibrated = (values % 1).any() and not (known % 1).any()
        return not (shared.any() or recalibrated) and may_be_tag(values)
    # Where most positives are of rare categories, unseen ones join them and do no harm.
    indicators = np.array(schema.indicators[at])
    pooled = indicators[reference.rows.cells[:, at].astype(int)] == indicators[-1]
    return bool((values == len(known)).all() and pooled.mean() < 0.5)
