"""From what users pass to a checked matrix. No other part of ocq cleans input.

`learn_schema` looks at the positives once. `read_cells` then gives one number per cell of any
table, with a code for each category, once it has checked that the cells are data. `expand` turns
those codes into indicator columns.
"""

from ocq.rows.cells import encode, expand, read_cells, refuse_empty_columns
from ocq.rows.frames import as_frame
from ocq.rows.lookup import find_column
from ocq.rows.schema import Schema, learn_schema
from ocq.rows.scores import read_positive_scores, read_scores

__all__ = [
    "Schema",
    "as_frame",
    "encode",
    "expand",
    "find_column",
    "learn_schema",
    "read_cells",
    "read_positive_scores",
    "read_scores",
    "refuse_empty_columns",
]
