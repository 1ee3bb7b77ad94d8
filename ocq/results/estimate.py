"""The record that every quantifier returns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from ocq.results.printing import counted, printout, sizes_line
from ocq.results.procedure import Procedure
from ocq.types import Floats

# One number, or an array with one for each sample of a batch.
Figure = TypeVar("Figure", float, Floats)


def plain(values: Any) -> Any:
    """Return one value as a Python float, and an array as it is."""
    return values if np.ndim(values) else float(values)


@dataclass(frozen=True, eq=False, repr=False)
class Estimate(Generic[Figure]):
    """The positives' share of a sample, with its interval.

    For a batch of samples, the figures are arrays, and the limits are computed when first read.

    Attributes
    ----------
    method : str
        The method, with its options.
    estimate : float
        The estimated share, from 0 to 1. `float(result)` gives the same.
    n, n_positives : int
        The number of sample rows and of labelled positives.
    conf_level : float
        The level of the confidence interval. At 0.95, each limit is wrong in at most 2.5% of
        samples, if `assumption` holds.
    population : bool
        Whether the interval is for the population behind the sample.
    assumption : str
        What the limits rest on.
    levels_off : bool or None
        For the adaptive method, whether the estimate stops falling as the threshold rises.
    agreement : str or None
        For an audit, what the verdicts say of the estimate made without them. See `audit`.
    notes : tuple of str
        Further remarks in the printout.
    drifted : bool or None
        Where drift was allowed for, whether the estimate takes the sample's positives to have
        drifted from the labelled ones.

    Examples
    --------
    >>> import numpy as np, ocq
    >>> result = ocq.pat(np.linspace(0, 1, 200), np.linspace(-1, 1, 400))
    >>> round(result.conf_low, 2), float(result), round(result.conf_high, 2)
    (0.4, 0.5, 0.57)
    """

    method: str
    estimate: Figure
    n: Any
    n_positives: int
    conf_level: float
    population: bool
    assumption: str
    _find_limits: Callable[[], tuple[Figure, Figure]]
    _procedure: Procedure
    levels_off: Any = None
    notes: tuple[str, ...] = ()
    agreement: Any = None
    drifted: Any = None

    @cached_property
    def _limits(self) -> tuple[Figure, Figure]:
        return self._find_limits()

    @property
    def conf_low(self) -> Figure:
        """The lower limit."""
        return self._limits[0]

    @property
    def conf_high(self) -> Figure:
        """The upper limit."""
        return self._limits[1]

    @property
    def count(self) -> Figure:
        """The estimated number of positives in the sample."""
        return self.estimate * self.n

    def __float__(self) -> float:
        if np.ndim(self.estimate):
            raise TypeError("This result holds a batch of samples. Read .estimate instead.")
        return float(self.estimate)

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each sample."""
        columns = {
            "method": self.method,
            "n": self.n,
            "estimate": np.atleast_1d(self.estimate),
            "conf_low": self.conf_low,
            "conf_high": self.conf_high,
            "count": self.count,
        }
        flags = {
            "levels_off": self.levels_off,
            "drifted": self.drifted,
            "agreement": self.agreement,
        }
        return pd.DataFrame(columns | {name: x for name, x in flags.items() if x is not None})

    def __repr__(self) -> str:
        title = f"One-class quantification: {self.method}"
        if isinstance(self.estimate, np.ndarray):
            shares = np.array2string(self.estimate, precision=3, threshold=8)
            lines = [
                sizes_line(len(self.estimate), self.n_positives, "sample"),
                f"estimated shares:  {shares}",
                "Read .conf_low and .conf_high, or call ocq.tidy, for the intervals.",
            ]
        else:
            scope = "the population" if self.population else "this sample"
            rows = counted(self.count, "row")
            lines = [
                sizes_line(self.n, self.n_positives),
                f"estimated share:  {self.estimate:.3f} (about {rows})",
                f"{100 * self.conf_level:g} percent interval for the share in {scope}:",
                f" {self.conf_low:.3f} {self.conf_high:.3f}",
            ]
        return printout(title, lines, (self.assumption, *self.notes))
