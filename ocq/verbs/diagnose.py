"""How far an estimate can be trusted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ocq.blocks import evenly_spaced
from ocq.checks import check_conf_level
from ocq.methods.adaptive.method import TWO_CAUSES, adaptive_method
from ocq.methods.counts import count
from ocq.methods.estimates import single_estimate
from ocq.methods.limits import one_cut_limits
from ocq.results import Estimate, report, sizes_line
from ocq.rows.keys import key_specs
from ocq.rows.record import Rows
from ocq.scoring.reference import Reference
from ocq.scoring.sample import read_samples
from ocq.scoring.scores import Scores
from ocq.types import Floats, Scorer, Seed, Table
from ocq.verbs.arguments import Columns, as_reference, keyed
from ocq.verbs.quantify import shares_table

_QUANTILES = np.r_[0, 0.01, 0.025, np.arange(1, 19) / 20]
_MOST_COMPARED = 50_000


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """The result of `diagnose`.

    Attributes
    ----------
    result : Estimate or DataFrame
        What `quantify` gives for the same rows. With `by`, the two tables below also have rows for
        each group, and start with its keys.
    levels_off : bool
        Whether the estimate stops falling as the threshold rises, in every group.
    curve : DataFrame
        For each `q`, the share of positives left below the `threshold`: the `estimate` from that
        threshold alone, with its own limits.
    columns : DataFrame
        The columns that most separate the tables, first. `separation` runs from 0 to 1: it is the
        Kolmogorov-Smirnov distance or, for categories, the total variation. `direction` says
        whether the sample lies higher or lower there.
    """

    result: Estimate[float] | pd.DataFrame
    levels_off: bool
    curve: pd.DataFrame
    columns: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        """Return the curve."""
        return self.curve.copy()

    def __repr__(self) -> str:
        verdict = (
            "The estimate levels off. Negatives that look exactly like positives would not show."
            if self.levels_off
            else f"The estimate does not level off. {TWO_CAUSES} The curve cannot tell which: ask "
            "whether the columns above were measured in the same way for both tables."
        )
        lines = (
            self._sample_lines()
            if isinstance(self.result, Estimate)
            else self._group_lines(self.result)
        )
        return report("Diagnosis of a one-class estimate", lines, (verdict,))

    def _group_lines(self, table: pd.DataFrame) -> list[str]:
        first = self.columns["column"].to_numpy()[:: len(self.columns) // len(table)]
        table = table.drop(columns="count").assign(differs_most_in=first)
        return [table.to_string(index=False, float_format="{:.3f}".format, max_rows=30)]

    def _sample_lines(self) -> list[str]:
        result = self.result
        shown = self.curve.set_index("q")["estimate"].loc[[0.05, 0.25, 0.5, 0.75]]
        return [
            sizes_line(result.n, result.n_positives),
            f"estimated share:  {result.estimate:.3f} "
            f"({result.conf_low:.3f} to {result.conf_high:.3f})",
            "positives cut off: " + "".join(f"{q:7.0%}" for q in shown.index),
            "estimate there:    " + "".join(f"{share:7.3f}" for share in shown),
            "columns that most separate the sample from the positives:",
            *(
                f"  {row.separation:.2f}  {row.column} ({row.direction})"
                for row in self.columns.head(3).itertuples()
            ),
        ]


def diagnose(
    reference: Reference | Table,
    sample: Table,
    *,
    by: Any = None,
    weights: Any = None,
    conf_level: float = 0.95,
    drift: bool = True,
    columns: Columns = None,
    scorer: Scorer | None = None,
    rng: Seed = 0,
) -> Diagnosis:
    """Show how the estimate moves with the threshold, and where the two tables differ.

    Once a threshold is above all the negatives, raising it no longer changes the estimate. A curve
    that keeps falling means either overlap, which makes every method read high, or positives that
    have drifted from the labelled ones, which makes them read low.

    Parameters
    ----------
    reference : Reference or table
        The result of `fit`, or the positives themselves.
    sample : table, iterator of tables, or Dask DataFrame or array
        The mixed rows.
    by : column name, pd.Grouper, array, or a list of them
        Diagnose the estimate within each group, as in `quantify`.
    weights : column name or array, optional
        Sampling weights, as in `quantify`. The table of columns does not use them.
    conf_level : float
        The level of the intervals.
    drift : bool
        Allow for positives that differ somewhat from the labelled ones, as in `quantify`.
    columns, scorer : optional
        Passed to `fit`, when `reference` is a table.
    rng : int or Generator
        The source of the folds.

    Returns
    -------
    Diagnosis

    Examples
    --------
    >>> import numpy as np, ocq
    >>> rng = np.random.default_rng(0)
    >>> sample = rng.normal(size=(1000, 3))
    >>> sample[:700, 2] += 1.2
    >>> diagnosis = ocq.diagnose(rng.normal(size=(1000, 3)), sample)
    >>> diagnosis.levels_off, diagnosis.columns["column"].tolist()[0]
    (False, 2)
    """
    conf_level, method, keys = (
        check_conf_level(conf_level),
        adaptive_method(drift=drift),
        key_specs(by),
    )
    fitted = as_reference(reference, [*keys, weights], columns, scorer, rng)

    (rows,) = read_samples([fitted], sample, keys, method.cuts, weights)
    scores = method.score(fitted, rows)
    shares = method.estimate(count(rows, scores, method.cuts(scores.labelled)))
    return Diagnosis(
        result=shares_table(method, rows, shares, conf_level)
        if keys
        else single_estimate(method, shares, conf_level, population=False),
        levels_off=bool(shares.flags["levels_off"].all()),
        curve=keyed(rows.keys, _curve(rows, scores, (1 - conf_level) / 2)),
        columns=keyed(rows.keys, _separations(fitted, rows)),
    )


def _curve(rows: Rows, scores: Scores, tail: float) -> pd.DataFrame:
    cuts = np.sort(scores.labelled)[(_QUANTILES * len(scores.labelled)).astype(int)]
    counts, groups = count(rows, scores, cuts), len(rows.sizes)
    figures = np.clip([one_cut_limits(counts, cut, tail) for cut in range(len(cuts))], 0, 1)
    curve = pd.DataFrame({"q": np.tile(_QUANTILES, groups), "threshold": np.tile(cuts, groups)})
    curve[["estimate", "conf_low", "conf_high"]] = figures.transpose(2, 0, 1).reshape(-1, 3)
    return curve


def _separations(reference: Reference, rows: Rows) -> pd.DataFrame:
    """Return, group by group, how far each column lies from the positives', the farthest first."""
    known, table = evenly_spaced(reference.rows.cells, _MOST_COMPARED), []
    for members in pd.Series(rows.groups).groupby(rows.groups).indices.values():
        seen = rows.cells[evenly_spaced(members, _MOST_COMPARED)]
        columns = zip(reference.columns, reference.schema.indicators, known.T, seen.T, strict=True)
        found = [(label, *_difference(x, y, kinds)) for label, kinds, x, y in columns]
        table += sorted(found, key=lambda column: -column[1])
    return pd.DataFrame(table, columns=["column", "separation", "direction"])


def _difference(known: Floats, seen: Floats, indicators: tuple[int, ...]) -> tuple[float, str]:
    from scipy.stats import ks_2samp

    if indicators:
        # Taken one by one, rare categories would differ by chance alone.
        pooled = [np.take(indicators, x.astype(int)) for x in (known, seen)]
        shares = [np.bincount(x, minlength=len(indicators)) / len(x) for x in pooled]
        return float(np.abs(shares[0] - shares[1]).sum() / 2), "other categories"
    # One side at a time, because the two-sided p-value, which is not needed, takes far longer.
    higher, lower = (
        ks_2samp(known, seen, side, method="asymp").statistic for side in ("greater", "less")
    )
    direction = "higher" if higher > lower else "lower" if lower else "the same"
    return float(max(higher, lower)), direction
