"""Finding that a table is a series in time, in which each row resembles the one before."""

import numpy as np

from ocq.blocks import evenly_spaced
from ocq.rows.record import NO_UNIT
from ocq.types import Flags, Floats, Ints

_FEWEST_ROWS = 60
_PAIRS = 300  # that are compared at each lag
# A series shows in the first few rows. A table sorted by class or site has no such short memory.
_FAR_LAG = 8
_CLOSER = 0.7  # the next row's squared distance over that one's, at an autocorrelation of 0.3
_SURE = 4  # standard errors of the sign test
_FORGOTTEN = 0.85  # the same ratio, between a lag and its double, once the memory has faded
_FEWEST_RUNS = 10  # one for each fold


def likely_runs(cells: Floats, numeric: Flags, first: int = 1) -> Ints:
    """Number runs of rows long enough to be nearly independent, from `first`; or give NO_UNIT."""
    n = len(cells)
    length = _run_length(cells, numeric) if n >= _FEWEST_ROWS else 0
    runs = first + np.arange(n) * (n // length) // n if length else np.full(n, NO_UNIT)
    return runs.astype(np.uint64)


def _run_length(cells: Floats, numeric: Flags) -> int:
    longest = len(cells) // _FEWEST_RUNS
    starts = evenly_spaced(np.arange(len(cells) - max(longest, _FAR_LAG)), _PAIRS)
    here = cells[starts]
    steps = np.sign(cells[starts + 1] - here)
    # A column by which the table was sorted brings neighbours close too, and so do those after it.
    rising = np.sign(np.diff(here, axis=0))
    if (
        numeric
        & (np.abs(rising.sum(axis=0)) == np.abs(rising).sum(axis=0))
        & (np.abs(rising).sum(axis=0) > 1)
    ).any():
        return 0
    usable = numeric & (np.abs(steps.sum(axis=0)) < 0.9 * np.abs(steps).sum(axis=0))
    weights = usable / np.where(usable, here.var(axis=0) + 1e-300, 1)

    def apart(lag: int) -> Floats:
        return (cells[starts + lag] - here) ** 2 @ weights

    near, far = apart(1), apart(_FAR_LAG)
    signs = np.sign(far - near)
    if signs.sum() <= _SURE * np.sqrt(np.abs(signs).sum()) or near.mean() > _CLOSER * far.mean():
        return 0
    lag = 2
    while 2 * lag < longest and np.median(apart(lag)) < _FORGOTTEN * np.median(apart(2 * lag)):
        lag *= 2
    return min(2 * lag, longest)
