"""Numbers such as -999, which stand for an empty cell and would be read as a measurement."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from ocq.blocks import scattered
from ocq.types import Flags, Floats

_NINES = [10**digits - 1 for digits in range(2, 10)]
_OTHERS = [99.9, 99.99, 999.9, 999.99, 999.25, 9999.9, 9999.99, 777, 888, 998, 7777, 8888, 9998]
_INTEGER_LIMITS = [2**15 - 1, 2**15, 2**16 - 1, 2**31]  # the last stands for 2**31 - 1 too
_SIZES = np.array(sorted([*_NINES, *_OTHERS, *_INTEGER_LIMITS]), float)
_CODES = np.concatenate([-_SIZES[::-1], [-9, -1], _SIZES])
_FILL_VALUE = 1e20  # netCDF and raster files mark gaps with numbers beyond this
_SAME = 1e-7  # of a value, for single precision
# Where the codes' ranges begin and end, in order. NaN sorts beyond them all.
_EDGES = np.sort(
    [
        *(_CODES * (1 - _SAME)),
        *(_CODES * (1 + _SAME)),
        *(-np.inf, -_FILL_VALUE, np.nextafter(_FILL_VALUE, 0), np.inf),
    ]
)
EXAMINED = 20_000  # a code that none of this many rows has is too rare to move a share
_APART = 4  # standard deviations between a code and the nearest measurement
LEAST_REAL = 99  # from here up a code may be a price or a cap, which -999 hardly is


@dataclass(frozen=True)
class FarCode:
    """A usual code that is a column's least or greatest value, far from its other values."""

    column: int
    value: float
    others: tuple[float, float]  # the least and the greatest

    @property
    def may_be_real(self) -> bool:
        return LEAST_REAL <= self.value < _FILL_VALUE

    def held_by(self, values: Floats) -> Flags:
        return np.abs(values - self.value) < _SAME * abs(self.value)

    def refusal(self, label: Hashable, name: str) -> ValueError:
        shown = f"{self.value:.10g}" if self.value % 1 == 0 else f"{self.value:.7g}"
        return ValueError(
            f"Column {label!r} of {name} has the value {shown}, far from its other values "
            f"({self.others[0]:.4g} to {self.others[1]:.4g}). If it marks an empty cell, use "
            f"pd.read_csv(..., na_values=[{shown}]). If it is real, keep it by changing the "
            f"column's unit in both tables, as with table[{label!r}] / 7, which changes no result."
        )


def far_codes(cells: Floats, numeric: Flags, examples: Floats) -> list[FarCode]:
    """Return the codes in the `numeric` columns.

    `examples` holds some of the positives' numbers, so that a short table is judged as a long one.
    """
    cells, found = scattered(cells, EXAMINED), []
    cells = np.asfortranarray(cells)  # whose columns reduce several times as fast
    extremes = np.array([np.fmin.reduce(cells), np.fmax.reduce(cells)])
    for side, at in zip(*(_is_code(extremes) & numeric).nonzero(), strict=True):
        code, values = extremes[side, at], np.append(cells[:, at], examples[:, numeric[:at].sum()])
        rest = values[~_is_code(values) & ~np.isnan(values)]
        if len(rest) and _stands_apart(code, (cells[:, at] == code).sum(), rest):
            found.append(FarCode(int(at), float(code), (rest.min(), rest.max())))
    return found


def _is_code(values: Floats) -> Flags:
    return _EDGES.searchsorted(values) % 2 == 1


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
