"""What drives the share: a logistic regression of the unseen class on covariates."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from scipy.special import expit, stdtr

from ocq.checks import check_conf_level, seed_of
from ocq.methods.adaptive.method import adaptive_method
from ocq.methods.season.regression import Regression, regress
from ocq.methods.significance import LEAST_P
from ocq.results import Procedure, counted, printout, sizes_line
from ocq.rows.duplicates import row_hashes
from ocq.rows.formulas import design_matrix, formula_columns, named_columns, read_like, read_terms
from ocq.rows.frames import as_frame, fold_text
from ocq.rows.keys import key_columns, number_groups
from ocq.rows.lookup import find_column
from ocq.rows.record import NO_UNIT, Rows, Survey
from ocq.rows.reservoir import keep_rows
from ocq.rows.roles import unit_numbers
from ocq.rows.sparse import as_sparse
from ocq.scoring.reference import Reference, read_against
from ocq.types import Floats, Ints, Scorer, Seed, Table, is_stream
from ocq.verbs.arguments import Columns, as_reference
from ocq.verbs.counting import count_classes
from ocq.verbs.procedure import procedure_of
from ocq.verbs.season import features_of, refuse_arrays, remarks_on, stated

_KEPT_PER_CATEGORY = 5_000  # rows of a stream, however many categories share the draw
_STARS = {0.001: "***", 0.01: "**", 0.05: "*", 0.1: "."}
_WORTH_A_NOTE = 0.02  # the share of the rows in doubt
_DISAGREE = (
    "A strict and a lenient threshold give different fits, as they do when look-alikes or drift "
    "are present. The limits and t values allow for the bias that those could cause."
)
_DOUBT = (
    "Up to {:.0%} of the rows may be drifted positives that no threshold finds, and the limits "
    "allow for that. See ocq.diagnose."
)
_DISPERSED = (
    "Rows with the same covariates are more alike than chance explains, so the variances were "
    "multiplied by {:.1f}. Name the night or trap in cluster=, or add the term that is missing."
)


@dataclass(frozen=True, eq=False, repr=False)
class ShareGLM:
    """The result of `share_glm`. `tidy` gives its table of coefficients.

    Attributes
    ----------
    formula : str
        The terms, as they were given.
    n, n_positives : int
        The number of sample rows that were fitted, and of labelled positives.
    n_clusters : int or None
        The number of clusters, if there were any.
    conf_level : float
        The level of the intervals.
    assumption : str
        What the intervals rest on.
    notes : tuple of str
        Further remarks in the printout.
    """

    formula: str
    n: int
    n_positives: int
    n_clusters: int | None
    conf_level: float
    assumption: str
    notes: tuple[str, ...]
    _procedure: Procedure
    _fit: Regression
    # For each fitted row: the formula's columns, and its cluster, weight and reading.
    _terms: pd.DataFrame
    _rows: pd.DataFrame
    _categories: list[str]  # the columns that are not used as numbers

    @property
    def coefficients(self) -> pd.Series:
        """The estimates by term, in log odds."""
        return pd.Series(self._fit.coefficients, self._fit.terms)

    @property
    def covariance(self) -> pd.DataFrame:
        """The estimates' covariance, with a part for any look-alikes or drift."""
        return pd.DataFrame(self._fit.covariance, self._fit.terms, self._fit.terms)

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each term, in log odds.

        Look-alikes and drift push an estimate one way, so the limits may lie unevenly about it.
        `statistic` is the t value left once they are allowed for, on `df` degrees of freedom.
        """
        fit, each = self._fit, np.eye(len(self._fit.terms))
        (low, high), (least, most, error) = fit.limits(each, self.conf_level), fit.span(each)
        statistic = np.clip(0, least, most) / error
        return pd.DataFrame(
            {
                "term": fit.terms,
                "estimate": fit.coefficients,
                "std_error": np.sqrt(fit.covariance.diagonal()),
                "conf_low": low,
                "conf_high": high,
                "statistic": statistic,
                "df": fit.freedom,
                "p_value": (2 * stdtr(fit.freedom, -np.abs(statistic))).clip(LEAST_P),
            }
        )

    def predict(self, rows: Table) -> pd.DataFrame:
        """Return the formula's columns of `rows`, with the share to expect there and its limits.

        The limits are those of the typical share under such conditions, not of one night's.
        """
        columns = named_columns(as_frame(rows, "rows"), [*self._terms], "rows")
        terms = read_like(self._terms, columns, "rows")
        design, _ = design_matrix(self.formula, self._terms, terms)
        low, high = self._fit.limits(design, self.conf_level)
        odds = {"estimate": design @ self._fit.coefficients, "conf_low": low, "conf_high": high}
        return pd.concat([columns, expit(pd.DataFrame(odds, columns.index))], axis=1)

    def __repr__(self) -> str:
        table, tail = self.to_frame().set_index("term"), 50 * (1 - self.conf_level)
        figures = {
            "Estimate": "estimate",
            "Std. Error": "std_error",
            f"{tail:.3g} %": "conf_low",
            f"{100 - tail:.4g} %": "conf_high",
        }
        shown = {name: table[column].map("{:#.3g}".format) for name, column in figures.items()}
        shown["t value"] = table["statistic"].map("{:.2f}".format)
        shown["Pr(>|t|)"] = table["p_value"].map(lambda p: f"{'<' * (p <= LEAST_P)}{p:.2g}")
        shown[""] = table["p_value"].map(_stars)
        clusters = "" if self.n_clusters is None else f", {counted(self.n_clusters, 'cluster')}"
        lines = [
            f"formula:  share ~ {self.formula}",
            sizes_line(self.n, self.n_positives) + clusters,
            "",
            "Coefficients, in log odds:",
            *map(str.rstrip, pd.DataFrame(shown).to_string(index_names=False).splitlines()),
            "---",
            "Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1",
        ]
        return printout("Logistic regression of a share", lines, (self.assumption, *self.notes))


def _stars(p_value: float) -> str:
    return next((stars for bar, stars in _STARS.items() if p_value < bar), "").ljust(3)


def share_glm(
    reference: Reference | Table,
    sample: Table,
    formula: str,
    *,
    data: Table | None = None,
    cluster: Any = None,
    weights: Any = None,
    conf_level: float = 0.95,
    drift: bool | float = True,
    columns: Columns = None,
    scorer: Scorer | None = None,
    rng: Seed = 0,
) -> ShareGLM:
    """Fit a logistic regression of the unseen class on covariates.

    It is R's ``glm(class ~ ..., family = binomial)`` for rows whose class nobody knows. The
    intervals allow for clusters, for the labelled positives' own error, and for look-alikes
    or drift that go with a covariate. They speak of the population, not of the rows at hand.

    Parameters
    ----------
    reference : Reference or table
        The result of `fit`, or the positives themselves.
    sample : table, sparse matrix, iterator of tables, or Dask DataFrame
        The mixed rows, with the formula's columns. A stream is fitted from a random draw of
        50,000 rows or more, in which every category has its part.
    formula : str
        The terms, as statsmodels reads them: ``"site * heat"``, ``"C(year) + np.log(depth)"`` or
        ``"bs(day, df=5)"``, for at most 200 coefficients. It is run as Python code, and sees the
        sample's columns and `np`. No term may be a feature: if one affects the measurements, as
        heat does wingbeats, name it in `fit` as `given`.
    data : table, optional
        The formula's columns, if `sample` is a sparse matrix or an array and cannot hold them. It
        has a row for each of the sample's, and `cluster` and `weights` may name its columns.
    cluster : column name or array, optional
        The night, trap or animal from which each row came. Name it whenever such rows share
        influences that the formula leaves out. It defaults to the `groups` column of `fit`.
    weights : column name or array, optional
        Sampling weights, as in `quantify`. Here their ratios matter across the whole table.
    conf_level : float
        The level of the intervals.
    drift : bool or float
        As in `quantify`. With a number, every row that its upper limit then leaves in doubt may be
        a positive, at any values of the covariates, and the intervals grow to match.
    columns, scorer : optional
        Passed to `fit`, when `reference` is a table.
    rng : int or Generator
        The random seed for the folds.

    Returns
    -------
    ShareGLM

    Notes
    -----
    With distinct classes it agrees with statsmodels' GLM on the true classes. Rows that `given`
    cannot judge are left out, and a note counts them. An empty covariate, collinear terms,
    separation and a term that rests on one cluster are errors.

    Examples
    --------
    >>> import numpy as np, pandas as pd, ocq
    >>> rng = np.random.default_rng(0)
    >>> heat = rng.normal(size=3000)
    >>> is_other = rng.logistic(size=3000) > heat
    >>> survey = pd.DataFrame({"pitch": rng.normal(8 * is_other), "heat": heat})
    >>> model = ocq.share_glm(pd.DataFrame({"pitch": rng.normal(size=400)}), survey, "heat")
    >>> model.coefficients.round().abs().to_dict()
    {'Intercept': 0.0, 'heat': 1.0}
    >>> model.predict({"heat": [0, 1]})["estimate"].round(1).tolist()
    [0.5, 0.7]
    """
    method, conf_level = adaptive_method(drift=drift), check_conf_level(conf_level)
    names, seed = formula_columns(formula), seed_of(rng)
    formula, survey = formula.strip().removeprefix("~").strip(), Survey([], weights, cluster)
    fitted = as_reference(reference, survey.columns, columns, scorer, seed)
    _refuse_features(fitted, [*names])

    stands_for, notes = None, []
    if data is None and is_stream(sample) and not fitted.sparse:
        sample, stands_for = _drawn(fitted, sample, survey, names, seed)
        if (total := stands_for.sum()) > len(sample):
            notes.append(f"Fitted to a random draw from the stream's {counted(total, 'row')}.")
    covariates, features, to_read = _parted(fitted, sample, data, [*names], survey)
    [found] = count_classes(method, [fitted], features, to_read)
    rows = found.rows
    if not rows.judged.any():
        raise ValueError(f"No row can be fitted. {' '.join(rows.notes)}")
    if left_out := int(rows.unjudged.sum()):
        notes.append(
            f"Left out: {counted(left_out, 'row')} whose given= columns are empty, or unlike any "
            "labelled row's. The fit does not speak for those conditions."
        )

    positions, own = rows.positions[rows.judged], rows.weights[rows.judged]
    terms = read_terms(covariates.take(positions), "sample" if data is None else "data")
    design, labels = design_matrix(formula, terms, terms)
    row_weights = own if stands_for is None else own * stands_for[positions]
    clusters = _clusters(rows)
    cells = pd.factorize(row_hashes(design))[0] if clusters is None else clusters
    fit = regress(
        found, design, labels, row_weights / row_weights.mean(), clusters, cells, stated(drift) > 0
    )
    assumption = found.shares.assumption or method.assumption
    independent = "rows" if clusters is None else "clusters"
    wider = replace(survey, population=True)
    procedure = procedure_of("share_glm", method, reference, found, wider, conf_level, seed)
    n_clusters = None if clusters is None else int(clusters.max()) + 1
    return ShareGLM(
        formula=formula,
        n=len(design),
        n_positives=len(found.scores.labelled),
        n_clusters=n_clusters,
        conf_level=conf_level,
        assumption=f"Takes the {independent} to be independent. {assumption}",
        notes=(*notes, *_remarks(fit), *remarks_on(found)),
        _procedure=replace(procedure, formula=formula, n=len(design), n_clusters=n_clusters),
        _fit=fit,
        _terms=terms,
        _categories=_categories(terms, names),
        _rows=pd.DataFrame(
            {
                "cluster": 0 if clusters is None else clusters,
                "weight": row_weights,
                "reading": fit.outcome,
            }
        ),
    )


def _refuse_features(reference: Reference, names: list[str]) -> None:
    folded = set(map(fold_text, names))
    if both := [label for label in reference.columns if fold_text(label) in folded]:
        raise ValueError(
            f"Column {both[0]!r} is both a feature and in formula, which confounds the score. "
            f"{reference.schema.advice_without(both)} If it affects the measurements, "
            f"use ocq.fit(positives, given={both[0]!r}) instead."
        )


def _parted(
    reference: Reference, sample: Table, data: Table | None, names: list[Any], survey: Survey
) -> tuple[pd.DataFrame, Table, Survey]:
    """Return the formula's columns, the table to count, and the survey by which to read that."""
    if reference.sparse:
        sample = as_sparse(sample, "sample", reference.width)
    elif data is None:
        frame = as_frame(sample, "sample")
        return named_columns(frame, names, "sample"), features_of(reference, frame, names), survey
    if data is None or not (issparse(sample) or isinstance(sample, np.ndarray)):
        raise TypeError(
            "A sparse sample needs data=, a table of the formula's columns with a row for each of "
            "its rows. An array may have it too, but any other sample must hold them itself."
        )
    frame = as_frame(data, "data")
    if len(frame) != sample.shape[0]:
        raise ValueError(f"data has {len(frame):,} rows, but sample has {sample.shape[0]:,}.")

    def values(spec: Any) -> Any:
        return frame.iloc[:, find_column(frame, spec, "data")] if key_columns([spec]) else spec

    survey = replace(survey, weights=values(survey.weights), cluster=values(survey.cluster))
    return named_columns(frame, names, "data"), sample, survey


def _drawn(
    reference: Reference, stream: Any, survey: Survey, names: dict[str, bool], seed: int
) -> tuple[pd.DataFrame, Floats]:
    """Draw rows from each mix of a stream's categories, and say how many each row stands for."""
    refuse_arrays(survey)
    read = partial(_in_categories, reference, survey, names)
    frame, totals, _ = keep_rows(stream, read, ["categories"], _KEPT_PER_CATEGORY, seed)
    drawn = pd.Series(totals).groupby([totals, read(frame).groups]).transform("size")
    return frame, totals / drawn.to_numpy()


def _in_categories(
    reference: Reference, survey: Survey, names: dict[str, bool], chunk: Table
) -> Rows:
    frame = as_frame(chunk, "sample")
    rows = read_against(reference, features_of(reference, frame, [*names]), survey)
    terms = read_terms(named_columns(frame, [*names], "sample").take(rows.positions), "sample")
    mix = np.zeros(len(terms), np.uint64)
    for name in _categories(terms, names):
        mix = pd.util.hash_array(mix) + unit_numbers(terms[name])
    groups, keys = number_groups(pd.DataFrame({"categories": mix}))
    return replace(rows, groups=groups, keys=keys, sizes=np.bincount(groups, minlength=len(keys)))


def _categories(terms: pd.DataFrame, names: dict[str, bool]) -> list[str]:
    return [name for name in names if names[name] or terms[name].dtype.kind not in "fiu"]


def _clusters(rows: Rows) -> Ints | None:
    """Number the judged rows' clusters. A row with no unit is a cluster of its own."""
    names = rows.clusters[rows.judged]
    if not names.any():
        return None
    alone = np.arange(1, len(names) + 1, dtype=names.dtype)
    return pd.factorize(np.where(names == NO_UNIT, alone, names))[0]


def _remarks(fit: Regression) -> list[str]:
    remarks = {
        _DISAGREE: fit.disagreement == 1,
        _DOUBT.format(fit.lost): fit.lost > _WORTH_A_NOTE,
        _DISPERSED.format(fit.dispersion): fit.dispersion > 1,
    }
    return [remark for remark, holds in remarks.items() if holds]
