"""How far an estimate can be trusted."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ocq.blocks import evenly_spaced
from ocq.checks import check_conf_level
from ocq.methods.adaptive import TWO_CAUSES
from ocq.methods.rules import count_passing, labelled_passing, one_cut_limits
from ocq.results import Estimate, report, sizes_line
from ocq.types import Floats, Table
from ocq.verbs.reference import Reference, as_reference
from ocq.verbs.samples import read_sample
from ocq.verbs.tally import estimate_of, reading_of, tally

_QUANTILES = np.r_[0, 0.01, 0.025, np.arange(1, 19) / 20]
_MOST_COMPARED = 50_000


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """The result of `diagnose`.

    Attributes
    ----------
    result : Estimate
        What `quantify` gives for the same rows.
    levels_off : bool
        Whether the estimate stops falling as the threshold rises.
    curve : DataFrame
        For each `q`, the share of positives left below the `threshold`: the `estimate` from that
        threshold alone, with its own limits.
    columns : DataFrame
        The columns that most separate the tables, first. `separation` runs from 0 to 1: it is the
        Kolmogorov-Smirnov distance or, for categories, the total variation. `direction` says
        whether the sample lies higher or lower there.
    """

    result: Estimate
    levels_off: bool
    curve: pd.DataFrame
    columns: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        """Return the curve."""
        return self.curve.copy()

    def __repr__(self) -> str:
        result = self.result
        shown = self.curve.set_index("q")["estimate"].loc[[0.05, 0.25, 0.5, 0.75]]
        lines = [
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
        verdict = (
            "The estimate levels off. Negatives that look exactly like positives would not show."
            if self.levels_off
            else f"The estimate does not level off. {TWO_CAUSES} The curve cannot tell which: ask "
            "whether the columns above were measured in the same way for both tables."
        )
        return report("Diagnosis of a one-class estimate", lines, (verdict,))


def diagnose(reference: Reference | Table, sample: Table, *, conf_level: float = 0.95) -> Diagnosis:
    """Show how the estimate moves with the threshold, and where the two tables differ.

    Once a threshold is above all the negatives, raising it no longer changes the estimate. A curve
    that keeps falling means either overlap, which makes every method read high, or positives that
    have drifted from the labelled ones, which makes them read low.

    Parameters
    ----------
    reference : Reference or table
        The result of `fit`, or the positives themselves.
    sample : table
        The mixed rows, in memory.
    conf_level : float
        The level of the intervals.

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
    tail = (1 - check_conf_level(conf_level)) / 2
    fitted = as_reference(reference)
    rows = read_sample(fitted, sample)
    counts = tally(fitted, None, rows)
    assert counts.pooled is not None
    result = estimate_of(counts, reading_of(counts), conf_level)

    positives = np.sort(counts.pooled.positives)
    cuts = positives[(_QUANTILES * len(positives)).astype(int)]
    passed, kept = count_passing(counts.pooled.sample, cuts), labelled_passing(positives, cuts)
    figures = one_cut_limits(passed, counts.n, kept, len(positives), counts.design, tail)
    curve = pd.DataFrame({"q": _QUANTILES, "threshold": cuts})
    curve[["estimate", "conf_low", "conf_high"]] = np.clip(figures, 0, 1).T

    tables = [evenly_spaced(cells, _MOST_COMPARED).T for cells in (fitted.cells, rows.cells)]
    columns = pd.DataFrame(
        [
            (label, *_difference(known, seen[~np.isnan(seen)], len(names)))
            for label, names, known, seen in zip(
                fitted.columns, fitted.schema.categories, *tables, strict=True
            )
        ],
        columns=["column", "separation", "direction"],
    ).sort_values("separation", ascending=False, kind="stable", ignore_index=True)
    return Diagnosis(result, result.levels_off, curve, columns)


def _difference(known: Floats, seen: Floats, categories: int) -> tuple[float, str]:
    if not len(seen):
        return 0.0, "empty"
    if categories:
        shares = [
            np.bincount(x.astype(int), minlength=categories + 1) / len(x) for x in (known, seen)
        ]
        return float(np.abs(shares[0] - shares[1]).sum() / 2), "other categories"
    values = np.sort(np.concatenate([known, seen]))
    below = [np.sort(x).searchsorted(values, side="right") / len(x) for x in (known, seen)]
    gaps = below[0] - below[1]
    widest = gaps[np.abs(gaps).argmax()]
    return float(abs(widest)), "higher" if widest > 0 else "lower" if widest < 0 else "the same"
