"""The records of the two ratios that a sweep is read for, and their printouts."""

import math
import textwrap
from dataclasses import asdict, dataclass

import pandas as pd

from ocq.results import printout


@dataclass(frozen=True, repr=False)
class Deterioration:
    """The result of `deterioration_ratio`. Ratios are targets per outlier.

    Attributes
    ----------
    estimate, conf_low, conf_high : float
        The ratio and its limits. Infinity stands for "none in this range".
    conf_level : float
        The level of the interval.
    first_ratio, last_ratio : float
        The range of the sweep.
    classifiers : str
        The classifiers whose trends were averaged.
    drop : float
        The share of the first g-mean whose loss counts as deterioration.
    first_gmean, last_gmean : float
        The trend at the two ends of the range.
    """

    estimate: float
    conf_low: float
    conf_high: float
    conf_level: float
    first_ratio: float
    last_ratio: float
    classifiers: str
    drop: float
    first_gmean: float
    last_gmean: float

    def to_frame(self) -> pd.DataFrame:
        """Return the result as one row."""
        return pd.DataFrame([asdict(self)])

    def __float__(self) -> float:
        return self.estimate

    def __repr__(self) -> str:
        reading = f"The g-mean's trend runs from {self.first_gmean:.2f} to {self.last_gmean:.2f}. "
        loss = f"more than {100 * self.drop:g}% below its start"
        if math.isinf(self.estimate):
            reading += f"It does not end {loss}."
        else:
            reading += f"Above {_ratio(self.estimate)} targets per outlier it stays {loss}."
        return _printout(self, "Deterioration ratio", self.classifiers, reading)


@dataclass(frozen=True, repr=False)
class Crossover:
    """The result of `crossover`. Ratios are targets per outlier.

    Attributes
    ----------
    estimate, conf_low, conf_high : float
        The ratio and its limits. Infinity stands for "none in this range", and `first_ratio` for
        a one-class lead from the start.
    conf_level : float
        The level of the interval.
    first_ratio, last_ratio : float
        The range of the sweep.
    binary, one_class : str
        The classifier of each kind with the highest mean trend where that kind is advised, or
        over the whole range if it is advised nowhere.
    """

    estimate: float
    conf_low: float
    conf_high: float
    conf_level: float
    first_ratio: float
    last_ratio: float
    binary: str
    one_class: str

    @property
    def advice(self) -> str:
        """Which kind to prefer at which ratios, in words."""
        binary = f"a binary classifier ({self.binary})"
        one_class = f"a one-class classifier ({self.one_class})"
        if math.isinf(self.estimate):
            advice = f"Prefer {binary}: no one-class classifier takes a lasting lead in this range."
        elif self.estimate == self.first_ratio:
            advice = f"Prefer {one_class} over this whole range."
        else:
            advice = (
                f"Above {_ratio(self.estimate)} targets per outlier, prefer {one_class}. "
                f"Below that, prefer {binary}."
            )
        if math.isinf(self.conf_high) and self.conf_low == self.first_ratio:
            advice += " The evidence is weak: the interval spans the whole range."
        elif math.isinf(self.conf_high) and not math.isinf(self.conf_low):
            advice += " At the last level the gap between the kinds is within the noise."
        return advice

    def to_frame(self) -> pd.DataFrame:
        """Return the result as one row."""
        return pd.DataFrame([asdict(self)])

    def __float__(self) -> float:
        return self.estimate

    def __repr__(self) -> str:
        return _printout(self, "Crossover", "best one-class against best binary", self.advice)


def _ratio(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"


def _printout(point: Deterioration | Crossover, title: str, data: str, reading: str) -> str:
    def shown(ratio: float) -> str:
        if math.isinf(ratio):
            return "none in this range"
        return _ratio(ratio) + (" or less" if ratio == point.first_ratio else "")

    interval = dict.fromkeys([shown(point.conf_low), shown(point.conf_high)])
    lines = [
        textwrap.fill(f"classifiers:  {data}", 72),
        f"range:  {_ratio(point.first_ratio)} to {_ratio(point.last_ratio)} targets per outlier",
        f"estimate:  {shown(point.estimate)}",
        f"{100 * point.conf_level:g} percent confidence interval:",
        " " + " to ".join(interval),
    ]
    return printout(title, lines, (reading,))
