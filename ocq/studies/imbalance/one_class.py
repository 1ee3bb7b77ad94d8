"""One-class classification: a scorer and a threshold."""

from collections.abc import Hashable, Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np
import pandas as pd

from ocq.checks import check_number
from ocq.results import counted, printout
from ocq.rows import Schema, as_frame, encode, learn_schema
from ocq.scorers.mahalanobis import mahalanobis
from ocq.scoring.reference import Reference
from ocq.studies.imbalance.preparation import column_means, filled
from ocq.studies.imbalance.thresholds import choose
from ocq.types import Flags, Floats, Scorer, Seed, Table
from ocq.verbs.fit import fit


@dataclass(frozen=True)
class OneClass:
    """A one-class entry for `imbalance_sweep`, with its own way of setting the threshold.

    Attributes
    ----------
    scorer : scorer, or list of scorers
        With several, the training outliers choose among them.
    reject : float
        The share of targets to reject, when the threshold is not set by outliers.
    use_outliers : bool
        Whether each level's training outliers set the threshold, as in `one_class_classifier`.
        A level that has none falls back on `reject` and the first scorer.

    Examples
    --------
    >>> import ocq
    >>> strict = ocq.OneClass(ocq.mahalanobis, reject=0.5)
    >>> table = ocq.datasets.simulate_unimodal()
    >>> sweep = ocq.imbalance_sweep(
    ...     table, "label", target="target", classifiers={"strict": strict}, progress=False
    ... )
    >>> round(float(sweep["target_accuracy"].mean()), 1)
    0.5
    """

    scorer: Scorer | Sequence[Scorer]
    _: KW_ONLY
    reject: float = 0.1
    use_outliers: bool = False

    def __post_init__(self) -> None:
        check_number("reject", self.reject, 0, 1, ends="[)")
        if not self.scorers:
            raise ValueError("scorer is an empty list. Give at least one scorer.")
        if len(self.scorers) > 1 and not self.use_outliers:
            raise ValueError(
                "scorer lists several scorers, and choosing among them takes outliers. "
                "Use the outliers, or give one scorer."
            )

    @property
    def scorers(self) -> list[Scorer]:
        """The scorer or scorers, as a list."""
        return list(self.scorer) if isinstance(self.scorer, Sequence) else [self.scorer]


@dataclass(frozen=True, eq=False, repr=False)
class OneClassClassifier:
    """The result of `one_class_classifier`.

    Attributes
    ----------
    reference : Reference
        The scorer as fitted on the encoded targets, with their cross-validated scores.
    threshold : float
        Rows that score at least this are targets.
    outliers : int
        How many outliers set the threshold, or 0 if a rejection rate did.
    """

    reference: Reference
    threshold: float
    outliers: int
    schema: Schema
    means: Floats

    @property
    def rejected(self) -> float:
        """The share of the training targets whose cross-validated score is below the threshold."""
        return float(np.mean(self.reference.scores < self.threshold))

    def predict(self, rows: Table) -> Flags:
        """Return True for each row that is taken for a target."""
        matrix = filled(_encoded(self.schema, rows, "rows"), self.means)
        return scores_of(self.reference, matrix) >= self.threshold

    def to_frame(self) -> pd.DataFrame:
        """Return the threshold and what set it, as one row."""
        sizes = {"targets": len(self.reference.scores), "outliers": self.outliers}
        return pd.DataFrame([{"threshold": self.threshold, "rejected": self.rejected, **sizes}])

    def __repr__(self) -> str:
        data = counted(len(self.reference.scores), "target")
        if self.outliers:
            data += f", and {counted(self.outliers, 'outlier')} to set the threshold"
        lines = [
            f"data:  {data}",
            f"scorer:  {self.reference.scorer_name}",
            f"threshold:  {self.threshold:.3g}",
            f"targets rejected in cross-validation:  {self.rejected:.1%}",
        ]
        return printout("One-class classifier", lines)


def one_class_classifier(
    targets: Table,
    *,
    scorer: Scorer | Sequence[Scorer] = mahalanobis,
    reject: float = 0.1,
    outliers: Table = None,
    columns: Sequence[Hashable] | None = None,
    rng: Seed = 0,
) -> OneClassClassifier:
    """Learn to tell, row by row, whether something belongs to a class.

    Parameters
    ----------
    targets : table
        Examples of the class. The scorer sees these alone, and their means fill any empty cell.
    scorer : scorer, or list of scorers
        With a list and `outliers`, the one with the highest g-mean is kept.
    reject : float
        The share of new targets to turn away, judged by cross-validated scores.
    outliers : table, optional
        Examples from outside the class. If there are any, they replace `reject`: the threshold
        is the one with the highest g-mean on them and the targets' cross-validated scores.
    columns : list, optional
        The feature columns; by default, all of them.
    rng : int or Generator
        The seed for the cross-validation.

    Returns
    -------
    OneClassClassifier
        Its `.predict(rows)` is True for the rows taken for targets.

    Notes
    -----
    With n targets, no rejection rate below 1 / (n + 1) can be set. To count a class, use
    `quantify`: a count of these predictions is biased.

    Examples
    --------
    >>> import ocq
    >>> targets = ocq.datasets.simulate_unimodal(outliers=0)[["x1", "x2"]]
    >>> classifier = ocq.one_class_classifier(targets, reject=0.05)
    >>> classifier.predict([[20, 21], [20, 28]]).tolist()
    [True, False]
    """
    entry = OneClass(scorer, reject=reject, use_outliers=outliers is not None)
    schema = learn_schema(as_frame(targets, "targets"), columns, name="targets")
    matrix = _encoded(schema, targets, "targets")
    known = matrix[:0] if outliers is None else _encoded(schema, outliers, "outliers")
    references, means = fit_scorers(entry, matrix, rng)
    outlier_scores = [scores_of(each, filled(known, means)) for each in references]
    best, threshold = choose([each.scores for each in references], outlier_scores, reject)
    return OneClassClassifier(references[best], threshold, len(known), schema, means)


def fit_scorers(entry: OneClass, targets: Floats, rng: Seed) -> tuple[list[Reference], Floats]:
    """Cross-validate each scorer on the encoded targets; also return the means that fill gaps."""
    means = column_means(targets)
    # Naming every column spares them a second check for row counters.
    rows, columns = filled(targets, means), range(len(means))
    return [fit(rows, scorer=each, columns=columns, rng=rng) for each in entry.scorers], means


def scores_of(reference: Reference, rows: Floats) -> Floats:
    return reference.score(rows) if len(rows) else np.empty(0)


def _encoded(schema: Schema, table: Table, name: str) -> Floats:
    matrix = encode(schema, table, name)
    blank = np.flatnonzero(np.isnan(matrix).all(axis=1))
    if len(blank):
        raise ValueError(
            f"Row {blank[0]} of {name} is empty in every feature, so it has no class. Drop it."
        )
    return matrix
