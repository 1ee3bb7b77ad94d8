"""Picking one row at random from each of several equal slices of a ranking."""

from math import ceil

import numpy as np

from ocq.types import Ints

# The focus is this many times as long as the class can be, to take in its less typical rows.
_FOCUS_REACH = 4
# An upper limit far above the estimate is room for drift, which the rest of the slices cover.
_MOST_OVER_ESTIMATE = 1.5
# A pick in the focus is one less for the rest, which sets the upper limit: spend them sparingly.
_FINEST_SLICE = 5
_KEPT_FOR_REST = 30
# Limits for two parts are wider than for one, so a focus must be much denser than the rest.
_LEAST_GAIN = 4


def focus_length(rows: int, size: int, estimate: float, high: float) -> int:
    """Return how many of the top rows get slices of their own: none, unless the class is rare."""
    focus = ceil(_FOCUS_REACH * min(high, _MOST_OVER_ESTIMATE * estimate) * rows)
    picks = focus_picks(focus, size)
    pays = picks and focus < rows and picks / focus >= _LEAST_GAIN * (size - picks) / (rows - focus)
    return focus if pays else 0


def pick_ranks(rows: int, focus: int, size: int, rng: np.random.Generator) -> Ints:
    """Return `size` distinct ranks, counted from 0, in order."""
    in_focus = max(focus_picks(focus, size), size - (rows - focus))
    return np.append(
        one_per_slice(focus, in_focus, rng),
        focus + one_per_slice(rows - focus, size - in_focus, rng),
    )


def focus_picks(focus: int, size: int) -> int:
    return max(0, min(size // 2, size - _KEPT_FOR_REST, focus // _FINEST_SLICE))


def one_per_slice(rows: int, slices: int, rng: np.random.Generator) -> Ints:
    """Give every row the chance `slices / rows`, by ordered pivotal sampling.

    Slices seldom hold whole rows. A row that two of them share is picked at most once, and the
    second slice makes up the rest of its chance if the first passed it over.
    """
    picks: list[int] = []
    # Along a line on which a row is `slices` long and a slice is `rows` long.
    for start in range(0, rows * slices, max(rows, 1)):
        shared, before = divmod(start, slices)
        after = -start % slices
        if after and picks[-1] != shared and rng.integers(rows - before) < after:
            picks.append(shared)
        else:
            picks.append(int(rng.integers(start + after, start + rows)) // slices)
    return np.array(picks, int)
