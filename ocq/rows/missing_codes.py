"""Numbers such as -999, which stand for an empty cell and would be read as a measurement."""

from collections.abc import Hashable, Iterable

import numpy as np

from ocq.blocks import scattered
from ocq.types import Flags, Floats

_NINES = [10**digits - 1 for digits in range(2, 10)]
_OTHERS = [99.9, 99.99, 999.9, 999.99, 999.25, 9999.9, 9999.99, 777, 888, 998, 7777, 8888, 9998]
_INTEGER_LIMITS = [2**15 - 1, 2**15, 2**16 - 1, 2**31 - 1, 2**31]
_SIZES = np.array(sorted([*_NINES, *_OTHERS, *_INTEGER_LIMITS]), float)
_CODES = np.concatenate([-_SIZES[::-1], [-9, -1], _SIZES])
_MIDWAYS = (_CODES[1:] + _CODES[:-1]) / 2
_FILL_VALUE = 1e20  # netCDF and raster files mark gaps with numbers beyond this
_EXAMINED = 20_000  # a code that none of this many rows has is too rare to move a share
_APART = 4  # standard deviations between a code and the nearest measurement


def refuse_missing_codes(
    numbers: Floats, examples: Floats, labels: Iterable[Hashable], name: str
) -> None:
    """Raise if a column's least or greatest value is a usual code, far from its other values.

    `examples` holds some of the positives, so that a short table is judged as a long one is.
    """
    numbers = scattered(numbers, _EXAMINED)
    extremes = np.array([np.fmin.reduce(numbers), np.fmax.reduce(numbers)])
    for side, at in zip(*_is_code(extremes).nonzero(), strict=True):
        code, values = extremes[side, at], np.append(numbers[:, at], examples[:, at])
        rest = values[~_is_code(values) & ~np.isnan(values)]
        if len(rest) and _stands_apart(code, (numbers[:, at] == code).sum(), rest):
            label, shown = list(labels)[at], f"{code:.10g}" if code % 1 == 0 else f"{code:.7g}"
            raise ValueError(
                f"Column {label!r} of {name} has the value {shown}, far from its other values "
                f"({rest.min():.4g} to {rest.max():.4g}). If it marks an empty cell, use "
                f"pd.read_csv(..., na_values=[{shown}]). If it is real, keep it by changing the "
                f"column's unit in both tables, as with table[{label!r}] / 7, which changes no "
                "result."
            )


def _is_code(values: Floats) -> Flags:
    nearest = _CODES[_MIDWAYS.searchsorted(values)]
    sizes = np.abs(values)
    return (np.abs(values - nearest) < 1e-7 * sizes) | (sizes >= _FILL_VALUE)


def _stands_apart(code: float, count: int, rest: Floats) -> bool:
    gap = max(rest.min() - code, code - rest.max())
    if code > -10 and code < 0:
        # These are often real, so they must be the only values that fail to be positive.
        return bool(count > 2 and rest.min() > 0 and gap > rest.std() and len(set(rest)) > 9)
    if code < 0 <= rest.min():
        return True
    # One far value may be the end of a long tail; the same one twice is not.
    room = _APART * rest.std() if count > 1 else 3 * np.ptp(rest)
    return bool(gap > max(room, abs(code) / 4) and (count > 1 or abs(code) > 100))
