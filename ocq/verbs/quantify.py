"""The positives' share of a sample."""

import inspect
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ocq.checks import check_choice, check_conf_level, check_flag
from ocq.methods.odin import odin_rule
from ocq.methods.pat import pat_rule
from ocq.methods.pat_odin import pat_odin_rule
from ocq.methods.rules import Rule
from ocq.results import tidy
from ocq.types import Scorer, Table
from ocq.verbs.keys import key_columns, key_specs
from ocq.verbs.reference import Reference, as_reference
from ocq.verbs.tally import Tally, estimate_of, reading_of, tally_all

RULES: dict[str, Callable[..., Rule | None]] = {
    "adaptive": lambda positives: None,
    "pat": pat_rule,
    "odin": odin_rule,
    "pat_odin": pat_odin_rule,
}


def quantify(
    reference: Reference | Table | Mapping[Hashable, Reference | Table],
    sample: Table,
    *,
    method: str = "adaptive",
    by: Any = None,
    conf_level: float = 0.95,
    population: bool = False,
    columns: Iterable[Hashable] | None = None,
    scorer: Scorer | None = None,
    **options: Any,
) -> Any:
    """Estimate the share of a sample that belongs to the class of the positives.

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
    conf_level : float
        The level of the interval. Each limit errs at most half of the rest of the time.
    population : bool
        Give the interval for the population that the sample was drawn from, not for the sample.
    columns, scorer : optional
        Passed to `fit`, when `reference` is a table.
    **options
        `q` for `pat`; `h`, `d`, `limit` and `rng` for `odin`; any of them for `pat_odin`.

    Returns
    -------
    Estimate or DataFrame
        With `by` or several classes, a row for each, with `class`, the keys, `n`, `estimate`,
        `conf_low`, `conf_high` and the estimated `count`. The default method adds `levels_off`,
        and a sample with empty cells adds `empty_cells`.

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
    """
    check_choice("method", method, RULES)
    check_conf_level(conf_level)
    specs = key_specs(by)
    several = _is_several(reference)
    jobs = []
    for given in reference.values() if several else [reference]:  # type: ignore[union-attr]
        fitted = as_reference(given, columns, scorer, key_columns(specs) if specs else ())
        jobs.append((fitted, method_rule(fitted, method, options)))
    tallies = tally_all(jobs, sample, specs, check_flag("population", population))
    if several:
        tables = [_as_table(counts, conf_level) for counts in tallies]
        return tidy(dict(zip(reference, tables, strict=True)), key="class")  # type: ignore[arg-type]
    if specs:
        return _as_table(tallies[0], conf_level)
    return estimate_of(tallies[0], reading_of(tallies[0]), conf_level)


def _is_several(reference: Any) -> bool:
    """Tell a mapping of classes from a table given as a mapping of columns."""
    if isinstance(reference, Reference) or not isinstance(reference, Mapping):
        return False
    if not reference:
        raise ValueError("reference is an empty mapping. Give at least one class.")
    return any(isinstance(one, Reference) or np.ndim(one) == 2 for one in reference.values())


def method_rule(reference: Reference, method: str, options: dict[str, Any]) -> Rule | None:
    """Return the method's rule, or None if it is to be learnt from the sample."""
    build = RULES[method]
    if not options:
        if method not in reference.rules:
            reference.rules[method] = build(np.sort(reference.scores))
        return reference.rules[method]
    allowed = list(inspect.signature(build).parameters)[1:]
    for name in options:
        if name not in allowed:
            takes = f"Its options are {', '.join(allowed)}." if allowed else "It has no options."
            raise TypeError(f"method={method!r} does not take {name}=. {takes}")
    return build(np.sort(reference.scores), **options)


def _as_table(counts: Tally, conf_level: float) -> pd.DataFrame:
    table = estimate_of(counts, reading_of(counts), conf_level).to_frame().drop(columns="method")
    if np.any(counts.empty_cells):
        table["empty_cells"] = counts.empty_cells
    return table if counts.keys is None else pd.concat([counts.keys, table], axis=1)
