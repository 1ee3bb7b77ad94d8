"""Empty cells: what they say about a column, and how they are filled. Import from here only.

`learn_empties` describes the positives' columns, and `refuse_telling_empties` holds another table
against that. `fill_positives` and `fill_cells` fill a table from its own rows. `fill_sample` also
draws on the labelled ones.
"""

from ocq.rows.empty.columns import Empties, learn_empties, refuse_telling_empties
from ocq.rows.empty.donors import fill_cells, fill_positives
from ocq.rows.empty.sample import fill_sample

__all__ = [
    "Empties",
    "fill_cells",
    "fill_positives",
    "fill_sample",
    "learn_empties",
    "refuse_telling_empties",
]
