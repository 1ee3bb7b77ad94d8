"""The positives' share of a sample."""

import inspect
from collections.abc import Callable, Hashable, Mapping
from typing import Any, overload

import numpy as np
import pandas as pd

from ocq.checks import check_choice, check_conf_level, check_flag
from ocq.methods.adaptive.method import adaptive_method
from ocq.methods.estimates import single_estimate
from ocq.methods.odin import odin_method
from ocq.methods.pat import pat_method
from ocq.methods.pat_odin import pat_odin_method
from ocq.methods.shares import Counted, Method
from ocq.results import Estimate, Procedure
from ocq.scoring.reference import Reference
from ocq.types import Scorer, Seed, Table
from ocq.verbs.arguments import Columns, holds_classes, survey_of
from ocq.verbs.classes import classes_table, refuse_unfit_for_exclusive
from ocq.verbs.counting import count_classes
from ocq.verbs.procedure import procedure_of
from ocq.verbs.tables import reportable, shares_table

METHODS: dict[str, Callable[..., Method]] = {
    "adaptive": adaptive_method,
    "pat": pat_method,
    "odin": odin_method,
    "pat_odin": pat_odin_method,
}
_OPTIONS = {name: list(inspect.signature(build).parameters) for name, build in METHODS.items()}


@overload
def quantify(
    reference: Mapping[Any, Reference | np.ndarray | pd.DataFrame], sample: Table, **options: Any
) -> pd.DataFrame: ...
@overload
def quantify(
    reference: Reference | Table, sample: Table, *, by: None = None, **options: Any
) -> Estimate[float]: ...
@overload
def quantify(
    reference: Reference | Table, sample: Table, *, by: object, **options: Any
) -> pd.DataFrame: ...
def quantify(
    reference: Reference | Table | Mapping[Hashable, Reference | Table],
    sample: Table,
    *,
    method: str = "adaptive",
    by: Any = None,
    weights: Any = None,
    cluster: Any = None,
    exclusive: bool = False,
    drift: bool | float = True,
    conf_level: float = 0.95,
    population: bool = False,
    columns: Columns = None,
    scorer: Scorer | None = None,
    rng: Seed = 0,
    **options: Any,
) -> Estimate[float] | pd.DataFrame:
    """Estimate the positives' share of a sample, with a confidence interval.

    The share is also called the prevalence or proportion of the class. To get one for each night
    or site, use `by`, which works like pandas' groupby.

    Parameters
    ----------
    reference : Reference, table or mapping
        The result of `fit`, or the positives themselves. A mapping from names to either gives a
        row for each class.
    sample : table, iterator of tables, or Dask DataFrame or array
        The mixed rows. Columns are matched by name, and extra ones are ignored. Chunks and
        partitions are read in bounded memory.
    method : {"adaptive", "pat", "odin", "pat_odin"}
        The default learns its score and threshold from the sample. The others use the reference's
        scorer as it is, and are faster and less accurate.
    by : column name, pd.Grouper, array, or a list of them
        Estimate the share within each group. A missing key is a group of its own.
    weights : column name or array, optional
        Sampling weights: how much of the population each row stands for. The share is then the
        positives' part of the total weight, and uneven weights widen the interval. Only their
        ratios within a group matter, so `count` stays `estimate` times `n`. A row of weight 0 is
        left out. The column is never a feature, and a stream's weights must be a column.
    exclusive : bool
        With a mapping of classes, state that no row belongs to two of them. Each class's labelled
        rows then serve as negatives for the others, and the shares add up to 1 with a last class,
        ``"rest"``, for whatever is none of them. It needs the default method. If one class was
        fitted with `given`, all must be, with the same columns.
    drift : bool or float
        *Drift* is any change between the labelled positives and the sample's. By default the
        estimate allows for what it sees of it, and the upper limit for the positives' having moved
        together by up to 1.5. The unit is the root mean square over the columns, in the positives'
        standard deviations. With a number, the upper limit is proved to hold if no positive has
        moved by more, in any direction. ``drift=False`` is sharper, but only right if the labelled
        positives are a random draw of the sample's. It is for the default method alone.
    cluster : column name or array, optional
        The trap, night or animal from which each row came, if the sample was drawn in such
        clusters. With `population`, the interval then allows for their differing in their mix. It
        defaults to the column that `fit` was given as `groups`, and is never a feature.
    conf_level : float
        The level of the confidence interval. At 0.95, the true share should lie below the lower
        limit in at most 2.5% of samples, and above the upper limit in at most 2.5%. That holds
        only as far as the assumptions in the printout do.
    population : bool
        Give the interval for the population that the sample was drawn from, not for the sample.
    columns, scorer : optional
        Passed to `fit`, when `reference` is a table.
    rng : int or Generator
        The random seed for the folds, and for ODIn's shuffles.
    **options
        The chosen method's own options, which are listed below.

    Other Parameters
    ----------------
    q : float or list of float
        For "pat" and "pat_odin": the share of the labelled positives that the threshold cuts off,
        0.25 by default. A higher one lets fewer negatives through, but leaves fewer rows to count.
    h : float
        For "odin" and "pat_odin": the percentage of the labelled positives in each bin of the
        histogram of scores, 10 by default.
    d : float
        For the same two: how much mismatch between the histograms is put down to chance, in
        standard deviations, 3 by default. A greater one gives a higher estimate.
    limit : float
        For the same two: that mismatch itself, from 0 to 1, in place of working it out from `d`.

    Returns
    -------
    Estimate or DataFrame
        With `by` or several classes, a row for each, with `class`, the keys, `n`, `estimate`,
        `conf_low`, `conf_high` and the estimated `count`. The default method adds `levels_off`
        and `drifted`, a sample with empty cells adds `empty_cells`, and rows outside the conditions
        of `given` add `unjudged`. The remarks that a printout would make are in ``attrs["notes"]``.

    Examples
    --------
    >>> import numpy as np, pandas as pd, ocq
    >>> rng = np.random.default_rng(1)
    >>> reference = ocq.fit(pd.DataFrame(rng.normal(size=(500, 2)), columns=["x", "y"]))
    >>> sample = pd.DataFrame(rng.normal(size=(400, 2)), columns=["x", "y"])
    >>> sample.loc[:119, "x"] += 8
    >>> round(ocq.quantify(reference, sample).estimate, 1)
    0.7
    >>> sample["day"] = np.repeat(["Mon", "Tue"], 200)
    >>> ocq.quantify(reference, sample, by="day")[["day", "n", "estimate"]].round(1)
       day    n  estimate
    0  Mon  200       0.4
    1  Tue  200       1.0
    >>> right = pd.DataFrame(rng.normal((8, 0), size=(500, 2)), columns=["x", "y"])
    >>> classes = {"left": reference, "right": right}
    >>> sample.loc[360:, "y"] += 8
    >>> ocq.quantify(classes, sample, exclusive=True)[["class", "estimate"]].round(1)
       class  estimate
    0   left       0.6
    1  right       0.3
    2   rest       0.1
    """
    if drift is not True:
        options["drift"] = drift
    chosen, conf_level = method_named(method, options, rng), check_conf_level(conf_level)
    survey = survey_of(by, weights, cluster, population)
    several = holds_classes(reference, sample)
    classes: Any = reference if several else {None: reference}
    if check_flag("exclusive", exclusive):
        refuse_unfit_for_exclusive(classes, several, method)
    counted = count_classes(chosen, classes.values(), sample, survey, columns, scorer, rng)
    procedures = [
        procedure_of("quantify", chosen, *one, survey, conf_level, rng)
        for one in zip(classes.values(), counted, strict=True)
    ]
    if several:
        return classes_table(chosen, list(classes), procedures, counted, exclusive=bool(exclusive))
    return shares_result(procedures[0], counted[0])


def method_named(name: str, options: dict[str, Any], rng: Seed = 0) -> Method:
    allowed = _OPTIONS[check_choice("method", name, METHODS)]
    for option in options:
        if option in ("given", "groups"):
            raise TypeError(f"Pass {option}= to ocq.fit, and the result here as the reference.")
        if option not in allowed:
            takes = f"Its options are {', '.join(allowed)}." if allowed else "It has no options."
            raise TypeError(f"method={name!r} does not take {option}=. {takes}")
    return METHODS[name](**options, **({"rng": rng} if "rng" in allowed else {}))


def shares_result(procedure: Procedure, found: Counted) -> Estimate[float] | pd.DataFrame:
    """Return one class's estimate or, if the sample has groups, its table."""
    if procedure.keys:
        return reportable(shares_table(procedure, found), procedure)
    return single_estimate(procedure, found.shares)
