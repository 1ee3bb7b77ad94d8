"""The verdicts that a wanted width takes."""

from bisect import bisect_left
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from ocq.checks import check_count, check_number
from ocq.methods.audit.slices import focus_length, focus_picks
from ocq.results import printout

# Under a useless ranking, an audit is this much wider than the exact binomial interval, until the
# unchecked part of the sample falls below the second figure. The audits benchmark checks both.
_OVER_BINOMIAL = 1.06
_LITTLE_LEFT = 0.4

_RANGE = (
    "The figures verdicts and width hold even if the measurements cannot tell the classes apart. "
    "The last two are for measurements that part them cleanly. Most audits lie between, so begin "
    "with the smaller number, and add a round if need be."
)


@dataclass(frozen=True, repr=False)
class AuditPlan:
    """The result of `plan` for an audit.

    Attributes
    ----------
    share : float
        The true share that the plan supposes.
    n : int
        The number of sample rows.
    verdicts, width : int, float
        The rows to check, and the mean distance between the two limits of `audit`, if the ranking
        is no better than chance.
    verdicts_if_clean, width_if_clean : int, float
        The same, if the ranking puts every positive above every negative.
    """

    share: float
    n: int
    verdicts: int
    width: float
    verdicts_if_clean: int
    width_if_clean: float
    conf_level: float
    population: bool

    def to_frame(self) -> pd.DataFrame:
        """Return the plan as one row."""
        return pd.DataFrame([asdict(self)]).drop(columns=["conf_level", "population"])

    def __repr__(self) -> str:
        names = ("share", "n", "conf_level", "verdicts", "width")
        figures = {name: getattr(self, name) for name in names}
        figures |= {f"{name}_if_clean": getattr(self, f"{name}_if_clean") for name in names[-2:]}
        lines = [
            f"{name:>18} = {figure:{',' if isinstance(figure, int) else '.3g'}}"
            for name, figure in figures.items()
        ]
        scope = "the population" if self.population else "the sample"
        return printout(f"Plan for an audit of the share in {scope}", lines, (_RANGE,))


def plan_audit(
    share: float,
    n: int | None,
    width: float | None,
    verdicts: int | None,
    conf_level: float,
    population: bool,
) -> AuditPlan:
    """Return the verdicts that `width` takes, or the width that `verdicts` give."""
    if n is None or (width is None) == (verdicts is None):
        raise TypeError("To plan an audit, give n= and one of width= and verdicts=.")
    rows = check_count("n", n, 1)
    reached = partial(_width, share, rows, (1 - conf_level) / 2, population)

    def needed(clean: bool) -> int:
        if width is None:
            return min(check_count("verdicts", verdicts, 1), rows)
        wanted = check_number("width", width, 0, 1, ends="()")
        if reached(rows, clean) > wanted:
            raise ValueError(
                f"Even with all {rows:,} rows checked, the width for the population is "
                f"{reached(rows, clean):.2g}. Take a larger sample, or ask for less."
            )
        return bisect_left(range(rows), True, 1, key=lambda size: reached(size, clean) <= wanted)

    safe, least = needed(False), needed(True)
    return AuditPlan(
        share, rows, safe, reached(safe, False), least, reached(least, True), conf_level, population
    )


def _width(share: float, rows: int, tail: float, population: bool, size: int, clean: bool) -> float:
    drawn = _binomial_width(share, rows, tail) if population else 0.0
    if size >= rows:
        return drawn
    # The upper limit rests on the picks outside any focus.
    rest = size - focus_picks(focus_length(rows, size, share, share), size)
    left = min(1, (1 - size / rows) / _LITTLE_LEFT)
    audited = _OVER_BINOMIAL * _binomial_width(share, rest, tail) * np.sqrt(left)
    if clean:
        sides = _hidden(1 - share, rows, rest, tail) + _hidden(share, rows, size, tail)
        audited = min(audited, sides)
    return float(min(audited + drawn, 1))


def _binomial_width(share: float, draws: int, tail: float) -> float:
    hits, misses = share * draws, (1 - share) * draws
    high, low = betaincinv([hits + 1, hits + 1e-9], [misses + 1e-9, misses + 1], [1 - tail, tail])
    return float(high - low)


def _hidden(side: float, rows: int, size: int, tail: float) -> float:
    """Return the share of strays that the picks in one side of the ranking could all miss."""
    one_by_one = np.log(tail) / np.log1p(-size / rows) / rows
    return min(side * (1 - tail ** (1 / (side * size + 1e-9))), one_by_one)
