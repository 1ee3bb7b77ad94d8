"""How many rows and labelled positives a study needs."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, overload

import numpy as np
import pandas as pd

from ocq.checks import check_conf_level, check_count, check_flag, check_number, seed_of
from ocq.methods.adaptive.method import adaptive_method
from ocq.methods.adaptive.remarks import NARROWING
from ocq.methods.audit.sizing import AuditPlan, plan_audit
from ocq.methods.planning import DISTANT, DISTINCT, pilot_classes, simulate
from ocq.methods.shares import Method, Shares
from ocq.methods.significance import ALTERNATIVES, limits_for
from ocq.results import counted, printout
from ocq.rows.record import Survey
from ocq.scoring.reference import Reference
from ocq.types import Scorer, Seed, Table
from ocq.verbs.arguments import Columns
from ocq.verbs.counting import count_classes
from ocq.verbs.share_test import check_stated_share

# The sizes that a plan chooses from: round ones, since it is no more exact than that. `fit` needs
# 10 positives.
_ROUND = sorted({digits * 10**zeros for digits in range(1, 101) for zeros in range(7)})
_SIZES = {"n": _ROUND, "n_positives": [size for size in _ROUND if 10 <= size <= 10**6]}
_NOUNS = {"n": "sample row", "n_positives": "labelled positive"}
# With fewer, a pilot says too little of where the negatives lie.
_LEAST_PILOT_NEGATIVES = 10

_DISTINCT = (
    "The plan assumes distinct classes, and positives like the labelled ones. Overlap or drift "
    "needs more, and may put the goal out of reach. To allow for them, pass a pilot's reference= "
    "and sample=."
)
_PILOT = "The plan assumes that the classes lie as they did in the pilot."


@dataclass(frozen=True, repr=False)
class Plan:
    """The result of `plan`.

    Attributes
    ----------
    share : float
        The true share that the plan supposes.
    n, n_positives : int
        The number of sample rows and of labelled positives.
    width : float
        The mean distance between the two limits of `quantify`, at these sizes.
    power : float or None
        The chance that `share_test` finds the `alternative` to the share `against`. All three
        are None in a plan for a width.
    assumption : str
        What the plan rests on.
    """

    share: float
    n: int
    n_positives: int
    width: float
    power: float | None
    against: float | None
    alternative: str | None
    conf_level: float
    population: bool
    assumption: str

    def to_frame(self) -> pd.DataFrame:
        """Return the plan as one row."""
        names = ("share", "n", "n_positives", "width", "against", "alternative", "power")
        return pd.DataFrame({name: [getattr(self, name)] for name in names}).dropna(axis=1)

    def __repr__(self) -> str:
        scope = "the population" if self.population else "the sample"
        figures = {
            "share": f"{self.share:.3g}",
            "n": f"{self.n:,}",
            "n_positives": f"{self.n_positives:,}",
            "conf_level": f"{self.conf_level:g}",
        }
        if self.alternative is None:
            goal = f"an interval for the share in {scope}"
            figures["width"] = f"{self.width:.3g}"
        else:
            side = ALTERNATIVES[self.alternative]
            goal = f"a test that the share in {scope} is {side} {self.against:g}"
            figures["power"] = f"{self.power:.2f}"
        lines = [f"{name:>12} = {figure}" for name, figure in figures.items()]
        return printout(f"Plan for {goal}", lines, (self.assumption,))


@overload
def plan(*, audit: Literal[True], **options: Any) -> AuditPlan: ...
@overload
def plan(**options: Any) -> Plan: ...
def plan(  # type: ignore[misc]
    *,
    share: float,
    width: float | None = None,
    n: int | None = None,
    n_positives: int | None = None,
    against: float | None = None,
    power: float | None = None,
    alternative: str | None = None,
    audit: bool = False,
    verdicts: int | None = None,
    conf_level: float = 0.95,
    population: bool = False,
    reference: Reference | Table | None = None,
    sample: Table | None = None,
    weights: Any = None,
    drift: bool | float = True,
    columns: Columns = None,
    scorer: Scorer | None = None,
    rng: Seed = 0,
) -> Plan | AuditPlan:
    """Work out the size of a study, or what a study of a given size can show.

    Give two of `width`, `n` and `n_positives`, and get the third. To plan a test, give `against`
    and two of `power`, `n` and `n_positives`. The plan applies the default method to the counts
    of 500 simulated studies, and gives a size to two digits.

    Parameters
    ----------
    share : float
        Your guess at the true share.
    width : float, optional
        The distance between the two limits of `quantify`: 0.1 is about 5 points to each side.
    n : int, optional
        The number of sample rows, up to 100 million.
    n_positives : int, optional
        The number of labelled positives, from 10 to a million.
    against : float, optional
        The stated share that `share_test` will be given.
    power : float, optional
        The chance that the test succeeds, if the true share is `share`.
    alternative : {"less", "greater", "two-sided"}, optional
        As in `share_test`; by default, the side of `against` that `share` lies on.
    audit : bool
        Plan an audit of `n` rows instead: give `width` or `verdicts`, and get the other.
    verdicts : int, optional
        The number of rows that the audit will check.
    conf_level : float
        The level of the interval. The test's error rate is 1 - `conf_level`.
    population : bool
        Plan for the share in the population that the sample will be drawn from.
    reference : Reference or table, optional
        The positives of a pilot study, as for `quantify`. A pilot shows how far the classes
        overlap. Without one, they are taken to be distinct.
    sample : table, optional
        The pilot's mixed rows, of which at least 10 must be negatives.
    weights : column name or array, optional
        The pilot's sampling weights, as in `quantify`. The study is taken to be weighted alike.
    drift : bool or float
        Allow for drift in the pilot, as in `quantify`. Signs of it widen the plan, and a pilot
        with clear drift is refused.
    columns, scorer : optional
        Passed to `fit`, when `reference` is a table.
    rng : int or Generator
        The source of the simulation, and of the pilot's folds.

    Returns
    -------
    Plan or AuditPlan

    Raises
    ------
    ValueError
        If no size reaches the goal. The message says how near one can get, and what would help.

    Examples
    --------
    >>> import ocq
    >>> round(ocq.plan(share=0.3, n=1000, n_positives=500).width, 2)
    0.03
    >>> study = ocq.plan(share=0.9, against=0.8, power=0.9, n_positives=1000)
    >>> study.alternative, 200 < study.n < 400
    ('greater', True)
    """
    share = check_number("share", share, 0, 1)
    conf_level, population = check_conf_level(conf_level), check_flag("population", population)
    if check_flag("audit", audit) or verdicts is not None:
        if any(
            one is not None for one in (n_positives, against, power, reference, sample, weights)
        ):
            raise TypeError("An audit's plan takes only share, n, and width or verdicts.")
        return plan_audit(share, n, width, verdicts, conf_level, population)
    if against is None:
        if power is not None or alternative is not None:
            raise TypeError("To plan a test, give against=, the share that it will be tested with.")
        goal, target = "width", width
    else:
        if width is not None:
            raise TypeError("Give width= to plan an interval or against= to plan a test, not both.")
        goal, target = "power", power
        alternative = _alternative(share, against, alternative)
    sizes = _checked_sizes(goal, target, n=n, n_positives=n_positives)

    method, classes, assumption = (
        adaptive_method(drift=drift),
        DISTINCT if drift is True else DISTANT,
        _DISTINCT,
    )
    if any(given is not None for given in (reference, sample, weights, columns, scorer)):
        classes = pilot_classes(_pilot(method, reference, sample, weights, columns, scorer, rng))
        assumption = _PILOT

    seed = seed_of(rng)

    @cache
    def figures(n: int, n_positives: int) -> dict[str, float]:
        shares = simulate(method, classes, share, n, n_positives, population, bool(drift), seed)
        low, high = shares.limits((1 - conf_level) / 2)
        found = {"width": float((high - low).mean())}
        if against is not None:
            low, high = limits_for(shares, str(alternative), 1 - conf_level)
            found["power"] = float(((against < low) | (high < against)).mean())
        return found

    if target is not None:
        sizes = _filled(sizes, goal, target, lambda **sizes: figures(**sizes)[goal])
    found = figures(**sizes)
    return Plan(
        share=share,
        **sizes,
        width=found["width"],
        power=found.get("power"),
        against=against,
        alternative=alternative,
        conf_level=conf_level,
        population=population,
        assumption=assumption,
    )


def _alternative(share: float, against: float, alternative: str | None) -> str:
    """Return the test's alternative, which must be true of the share."""
    against = check_stated_share("against", against, alternative or "two-sided")
    side = "greater" if share > against else "less"
    if share == against or alternative not in (None, side, "two-sided"):
        raise ValueError(
            f"With a true share of {share:g}, no test can show that it is "
            f"{ALTERNATIVES[alternative or 'two-sided']} {against:g}. Set share to what you expect."
        )
    return alternative or side


def _checked_sizes(goal: str, target: float | None, **sizes: int | None) -> dict[str, int]:
    """Return the sizes that are given."""
    if [target, *sizes.values()].count(None) != 1:
        raise TypeError(f"Give two of {goal}, n and n_positives, and plan fills in the third.")
    if target is not None:
        check_number(goal, target, 0, 1, ends="()")
    given = {}
    for name, size in sizes.items():
        if size is not None:
            given[name] = check_count(name, size, _SIZES[name][0])
            if size > _SIZES[name][-1]:
                raise ValueError(f"{name} must be at most {_SIZES[name][-1]:,}, not {size:,}.")
    return given


def _pilot(
    method: Method,
    reference: Reference | Table | None,
    sample: Table | None,
    weights: Any,
    columns: Columns,
    scorer: Scorer | None,
    rng: Seed,
) -> Shares:
    if reference is None or sample is None:
        raise TypeError("A pilot needs both reference= and sample=.")
    survey = Survey(weights=weights)
    [pilot] = count_classes(method, [reference], sample, survey, columns, scorer, rng)
    rows, shares = pilot.rows, pilot.shares
    if np.any(shares.flags.get("drifted")):
        raise ValueError(
            "The pilot's positives seem to have drifted from the labelled ones, and no number of "
            f"rows makes up for that. Its interval is wide for that reason. {NARROWING}"
        )
    negatives = ((rows.sizes - rows.unjudged) * (1 - shares.estimate)).item()
    if negatives < _LEAST_PILOT_NEGATIVES:
        judged = " within the labelled conditions" if rows.unjudged.any() else ""
        raise ValueError(
            f"The pilot's sample seems to hold {counted(negatives, 'negative')}{judged}, too few "
            "to show how they overlap the positives. Use one with at least "
            f"{_LEAST_PILOT_NEGATIVES}."
        )
    return shares


def _filled(
    given: dict[str, int], goal: str, target: float, figure: Callable[..., float]
) -> dict[str, int]:
    """Add the least size that reaches the target, or say why there is none."""

    def reaches(**sizes: int) -> bool:
        return figure(**sizes) <= target if goal == "width" else figure(**sizes) >= target

    ((fixed, size),), (sought,) = given.items(), _SIZES.keys() - given.keys()
    if least := _least(sought, given, reaches):
        return {**given, sought: least}
    endless = {sought: _SIZES[sought][-1]}
    needed = _least(fixed, endless, reaches)
    remedy = (
        f"It takes at least {counted(needed, _NOUNS[fixed])}, and more to keep {sought} modest."
        if needed
        else "More of both would not reach it either. Ask for less, or find better features."
    )
    raise ValueError(
        f"No number of {_NOUNS[sought]}s reaches a {goal} of {target:g} with only "
        f"{counted(size, _NOUNS[fixed])}: the {goal} levels off near "
        f"{figure(**given, **endless):.2g}. {remedy}"
    )


def _least(name: str, others: dict[str, int], reaches: Callable[..., bool]) -> int | None:
    """Return the least size that is enough beside the others, if any is."""
    sizes = _SIZES[name]
    at = bisect_left(sizes, True, key=lambda size: reaches(**others, **{name: size}))
    return sizes[at] if at < len(sizes) else None
