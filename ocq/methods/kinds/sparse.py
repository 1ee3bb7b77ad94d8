"""Reasons for sparse rows, which name the matrix's own columns by their numbers."""

import numpy as np
from scipy.sparse import csr_array

from ocq.methods.kinds.reasons import MOST_NAMED
from ocq.methods.kinds.rest import Rest
from ocq.rows.sparse import Sparse, blocks_of, owners
from ocq.scoring.sparse.columns import Difference, difference
from ocq.types import Ints

_WORDS = "column {} at {:.3g}, where positives average {:.2g}"


def sparse_kind_reasons(rest: Rest, labelled: Sparse, sample: Sparse) -> list[tuple[int, str]]:
    """Return each kind's first column, and its means in the columns that set it off most."""
    reasons = []
    for members in rest.members():
        found = difference(labelled, sample, rest.rows.positions[members])
        named = found.widest(MOST_NAMED).tolist()
        words = (_WORDS.format(at, found.means[at], found.usual[at]) for at in named)
        reasons.append((named[0], "; ".join(words)))
    return reasons


def sparse_row_reasons(rest: Rest, labelled: Sparse, sample: Sparse, chosen: Ints) -> list[str]:
    """Return the cell that takes each chosen row farthest from the positives, towards its kind."""
    reasons = np.empty(len(chosen), object)
    for kind in np.unique(rest.kinds[chosen]):
        own = rest.kinds[chosen] == kind
        rows = rest.rows.positions[chosen[own]]
        found = difference(labelled, sample, rows)
        reasons[own] = [one for block in blocks_of(sample[rows]) for one in _reasons(found, block)]
    return reasons.tolist()


def _reasons(found: Difference, block: Sparse) -> list[str]:
    n, gaps = block.shape[0], found.gaps
    # A row may be odd for what it lacks. An imaginary part stores that column's 0 as a cell.
    lacking = np.full(n, (gaps * found.usual / found.spread).argmin())
    block = block + csr_array(
        (np.full(n, 1j, np.complex64), lacking, np.arange(n + 1)), block.shape
    )
    columns, values = block.indices, block.data.real
    # Bounded, or a row's rarest word would outweigh those that its kind has in common.
    pulls = np.tanh((values - found.usual[columns]) / found.spread[columns]) * gaps[columns]
    best = np.lexsort((-pulls, owners(block)))[block.indptr[:-1]]
    return list(map(_WORDS.format, columns[best], values[best], found.usual[columns[best]]))
