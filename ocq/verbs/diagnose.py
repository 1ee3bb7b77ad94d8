"""How far an estimate can be trusted."""

from dataclasses import dataclass
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd

from ocq.checks import check_conf_level, check_number
from ocq.methods.adaptive.method import adaptive_method
from ocq.methods.adaptive.remarks import SEE_DIAGNOSE
from ocq.methods.adaptive.sensitivity import limits_by_drift, tipping_point
from ocq.methods.counts import count, cuts_at
from ocq.methods.limits import one_cut_limits
from ocq.results import Estimate, printout, sizes_line
from ocq.rows.record import Rows
from ocq.scoring.radius import distance_between_units, radius_scores
from ocq.scoring.reference import Reference
from ocq.scoring.scores import Scores
from ocq.scoring.sparse.columns import in_own_columns
from ocq.types import Floats, Scorer, Seed, Table
from ocq.verbs.arguments import Columns, survey_of
from ocq.verbs.column_changes import column_changes, likely_condition, moved_columns
from ocq.verbs.counting import count_classes
from ocq.verbs.kinds import described, rest_of
from ocq.verbs.procedure import procedure_of
from ocq.verbs.quantify import shares_result
from ocq.verbs.tables import keyed

_QUANTILES = np.r_[0, 0.01, 0.025, np.arange(1, 19) / 20]
JUDGED_PART = (0.25, 0.7)  # few negatives get this far
_SHOWN = [0.05, 0.25, 0.5, 0.7]
_MOST_KINDS = 4  # in the printout
_WIDTH = 52  # that of the printout's table, which just fits a phone
_CURVES = {
    "estimate": "share, by learnt score:",
    "steady": "by the smooth score:",
    "near": "by distance alone:",
}
_LEVEL = "The estimate levels off. Negatives that look exactly like positives would not show."


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """The result of `diagnose`.

    Attributes
    ----------
    result : Estimate or DataFrame
        What `quantify` gives for the same rows. With `by`, the tables below also have rows for
        each group, and start with its keys.
    levels_off : bool
        Whether the estimate stops falling as the threshold rises, in every group.
    drifted : bool
        Whether the estimate takes the positives to have drifted, in any group.
    curve : DataFrame
        For each `q`, the share of positives left below the `threshold`: the `estimate` from that
        threshold alone, with its own limits. `steady` is the same estimate from the smooth score,
        which overlooks most drift, and `near` is that from the distance to the labelled rows'
        centre alone. `judged` marks where to compare the curves.
    kinds : DataFrame
        What `kinds` gives for the same rows.
    columns : DataFrame
        The columns that most separate the tables, first. `separation` runs from 0 to 1: it is the
        Kolmogorov-Smirnov distance or, for categories, the total variation. `direction` says
        whether the sample lies higher or lower there. Of a sparse matrix, only the 50 columns whose
        means differ most are listed.

        `moved` says how far the sample's likely positives lie from the labelled ones, in standard
        deviations of those (for categories, in total variation). `spread` is the likely positives'
        standard deviation over the labelled ones'. `evidence` is a chi-square, on two degrees of
        freedom, for any change in the positives.
    moved : DataFrame
        The rows of `columns` in which the positives have changed beyond chance, the clearest first.
    sensitivity : DataFrame
        For each `drift` that might be stated, the upper limit `conf_high` that is then proved. For
        a sparse matrix, drift is measured in the few columns that sum it up, and says little.
    share, tipping_point : float
        The upper limit stays within `share` for any drift up to `tipping_point`. That is NaN if
        even no drift at all would not keep it there, and with `by`.
    between_units : float
        How far the labelled rows' units typically lie from one another, as a guide to the drift
        that new ones may show. It is NaN unless `fit` was given `groups`.
    """

    result: Estimate[float] | pd.DataFrame
    levels_off: bool
    drifted: bool
    curve: pd.DataFrame
    kinds: pd.DataFrame
    columns: pd.DataFrame
    moved: pd.DataFrame
    sensitivity: pd.DataFrame
    share: float
    tipping_point: float
    between_units: float
    notes: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        """Return the curve."""
        return self.curve.copy()

    def __repr__(self) -> str:
        lines = (
            self._sample_lines(self.result)
            if isinstance(self.result, Estimate)
            else self._group_lines(self.result)
        )
        return printout("Diagnosis of a one-class estimate", lines, self.notes)

    def _group_lines(self, table: pd.DataFrame) -> list[str]:
        width = len(self.columns) // len(table)
        moved = self.moved["column"].groupby(self.moved.index // width).first()
        table = table.drop(columns="count").assign(
            differs_most_in=self.columns["column"].to_numpy()[::width],
            positives_moved_in=moved.astype(object).reindex(table.index, fill_value="none"),
        )
        return [table.to_string(index=False, float_format="{:.3f}".format, max_rows=30)]

    def _sample_lines(self, result: Estimate[float]) -> list[str]:
        shown = self.curve.set_index("q").loc[_SHOWN]
        return [
            sizes_line(result.n, result.n_positives),
            f"estimated share:  {result.estimate:.3f} "
            f"({result.conf_low:.3f} to {result.conf_high:.3f})",
            "positives cut off:      " + "".join(f"{q:7.0%}" for q in shown.index),
            *(
                f"{title:24}" + "".join(f"{share:7.3f}" for share in shown[name])
                for name, title in _CURVES.items()
            ),
            *_kind_lines(self.kinds),
            *_moved_lines(self.moved),
        ]


def _kind_lines(kinds: pd.DataFrame) -> list[str]:
    lines = ["kinds of negative:" + "  none" * kinds.empty]
    for kind in kinds.head(_MOST_KINDS).itertuples():
        size = f"{kind.share:.3f} of rows, {kind.distance:.1f} standard deviations away"
        lines.append(f"  {kind.kind}:  {size}")
        for reason in kind.reason.split("; "):
            lines += _wrapped(reason, indent=4)
    return lines + [f"  and {len(kinds) - _MOST_KINDS} more"] * (len(kinds) > _MOST_KINDS)


def _moved_lines(moved: pd.DataFrame) -> list[str]:
    lines = ["columns in which positives seem to have moved:" + "  none" * moved.empty]
    for row in moved.head(3).to_dict("records"):
        change = f"{row['moved']:+.2f} standard deviations"
        if row["direction"] == "other categories":
            change = f"{row['moved']:.0%} of rows in other categories"
        elif np.isfinite(row["spread"]):
            change += f", {row['spread']:.2f} times the spread"
        lines += _wrapped(f"{row['column']}:  {change}", indent=2)
    return lines + [f"  and {len(moved) - 3} more"] * (len(moved) > 3)


def _wrapped(text: str, indent: int) -> list[str]:
    """Wrap a line that is too long, first at its last clause."""
    first, comma, last = text.rpartition(", ")
    clauses = [f"{first},", last] if comma and indent + len(text) > _WIDTH else [text]
    hanging = " " * (indent + 2)
    return [
        line
        for clause, start in zip(clauses, (" " * indent, hanging), strict=False)
        for line in wrap(clause, _WIDTH, initial_indent=start, subsequent_indent=hanging)
    ]


def diagnose(
    reference: Reference | Table,
    sample: Table,
    *,
    by: Any = None,
    weights: Any = None,
    cluster: Any = None,
    share: float | None = None,
    conf_level: float = 0.95,
    population: bool = False,
    drift: bool | float = True,
    columns: Columns = None,
    scorer: Scorer | None = None,
    rng: Seed = 0,
) -> Diagnosis:
    """Show how the estimate moves with the threshold, and where the two tables differ.

    Once a threshold is above all the negatives, raising it no longer changes the estimate. A curve
    that keeps falling means either overlap, or positives that have drifted from the labelled ones.
    A second curve, from a score that overlooks most drift, helps to tell which: under overlap it
    falls with the first, and under drift it stays above it.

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
    cluster : column name or array, optional
        The clusters in which the sample's rows were drawn, as in `quantify`.
    share : float, optional
        A share that matters to you, such as 0.05. The printout says how far the positives would
        have to have moved for the truth to exceed it. By default, a round one above the estimate.
    conf_level : float
        The level of the intervals.
    population : bool
        Give the result's interval for the population that the sample was drawn from.
    drift : bool or float
        Allow for positives that differ somewhat from the labelled ones, as in `quantify`.
    columns, scorer : optional
        Passed to `fit`, when `reference` is a table.
    rng : int or Generator
        The random seed for the folds.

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
    conf_level, survey = check_conf_level(conf_level), survey_of(by, weights, cluster, population)
    method, tail = adaptive_method(drift=drift), (1 - conf_level) / 2
    share = None if share is None else check_number("share", share, 0, 1, ends="()")
    [found] = count_classes(method, [reference], sample, survey, columns, scorer, rng)
    fitted, rows, shares, keys = found.reference, found.rows, found.shares, survey.by
    # The curves and columns may show drift even where the estimate is told to assume none.
    scores = found.scores if drift else adaptive_method().score(fitted, rows)
    radii = radius_scores(fitted, rows, scores)
    sensitivity = limits_by_drift(rows, radii, tail, population)
    highs = sensitivity["conf_high"].to_numpy()
    share, tipping = (np.nan, np.nan) if keys else tipping_point(highs, share, shares.estimate[0])
    between_units = distance_between_units(fitted)
    changes = keyed(rows.keys, column_changes(*in_own_columns(fitted, rows, sample), scores))
    moved = moved_columns(changes, fitted.width)
    levels_off = bool(shares.flags["levels_off"].all())
    drifted = bool(np.any(shares.flags.get("drifted", False)))
    procedure = procedure_of("diagnose", method, reference, found, survey, conf_level, rng)
    return Diagnosis(
        result=shares_result(procedure, found),
        levels_off=levels_off,
        drifted=drifted,
        curve=keyed(rows.keys, _curves(rows, scores, radii, tail)),
        kinds=described(rest_of(found), sample, survey),
        columns=changes,
        moved=moved,
        sensitivity=keyed(rows.keys, sensitivity),
        share=share,
        tipping_point=tipping,
        between_units=between_units,
        notes=(_LEVEL,) * levels_off
        + tuple(note.removesuffix(SEE_DIAGNOSE) for note in found.notes)
        + (_suggestion(fitted, rows, scores, moved) if drifted and not fitted.sparse else ())
        + (() if fitted.sparse else _drift_guide(share, tipping, between_units)),
    )


def _curves(rows: Rows, learnt: Scores, radii: Scores, tail: float) -> pd.DataFrame:
    def figures(scores: Scores) -> Floats:
        counts = count(rows, scores, cuts_at(scores.labelled, _QUANTILES))
        by_cut = [one_cut_limits(counts, cut, tail) for cut in range(len(_QUANTILES))]
        return np.clip(by_cut, 0, 1).transpose(2, 0, 1).reshape(-1, 3)

    cuts, groups = cuts_at(learnt.labelled, _QUANTILES), len(rows.sizes)
    curve = pd.DataFrame({"q": np.tile(_QUANTILES, groups), "threshold": np.tile(cuts, groups)})
    curve[["estimate", "conf_low", "conf_high"]] = figures(learnt)
    near, smooth = (figures(scores)[:, 0] for scores in (radii, learnt.smooth or learnt))
    return curve.assign(steady=smooth, near=near, judged=curve["q"].between(*JUDGED_PART))


def _drift_guide(share: float, tipping: float, between_units: float) -> tuple[str, ...]:
    tips = (
        f"Even if each moved in the worst direction, the share could exceed {100 * share:g}% only "
        f"if the positives had moved by more than {tipping:g} standard deviations a column."
    )
    units = (
        f"The labelled units lie about {between_units:.2g} standard deviations a column from one "
        "another, which is a guide to drift=."
    )
    return (tips,) * (tipping > 0) + (units,) * (between_units > 0)


def _suggestion(
    reference: Reference, rows: Rows, scores: Scores, moved: pd.DataFrame
) -> tuple[str, ...]:
    """Name the column for `given=`, if one accounts for most of the drift."""
    name = likely_condition(reference, rows, scores, moved)
    if name is None:
        return ()
    given = [*reference.given, name] if reference.given else name
    return (
        f"Most of the change goes with {name!r}. If that is a condition under which the rows were "
        f"measured, rather than a trait of theirs, try ocq.fit(positives, given={given!r}).",
    )
