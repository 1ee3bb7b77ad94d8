"""Scorers made from scikit-learn and PyOD detectors."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ocq.rows.scores import checked_scores
from ocq.scorers.probes import probe_rows, refuse_batch_dependence
from ocq.scorers.tables import on_tables
from ocq.types import Floats, MatrixScore, ScoreFunction, Scorer, Table

# A smaller lead of one set of probe rows over another could be luck.
_CLEAR_LEAD = 0.2
# In standard deviations. Negatives mostly lie about here, well short of the far probes.
_NEARER_PROBES = (0.5, 1, 2, 4)


def as_scorer(estimator: Any) -> Scorer:
    """Turn a scikit-learn or PyOD detector into a scorer.

    Libraries disagree on whether outliers score high or low, so the sign is found by scoring rows
    far outside the positives. A detector is refused when it is fitted if a row's score depends on
    the rows scored with it, as in PyOD's ECOD and COPOD, or if it prefers rows that lie some
    way off to the positives themselves, as PyOD's QMCD does on most tables.

    Parameters
    ----------
    estimator : object
        It needs `.fit`, and `.score_samples` or `.decision_function`. It is copied, never changed,
        and an unset `random_state` becomes 0. It sees the columns in their own units: put it in a
        pipeline with `StandardScaler` if it measures distances.

    Returns
    -------
    callable
        A scorer, to pass to `fit`.

    Examples
    --------
    >>> import numpy as np, ocq
    >>> from sklearn.ensemble import IsolationForest
    >>> scorer = ocq.as_scorer(IsolationForest(n_estimators=30))
    >>> score = scorer(np.random.default_rng(0).normal(size=(200, 2)))
    >>> typical, odd = score([[0, 0], [5, 5]])
    >>> bool(typical > odd)
    True
    """
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise TypeError(
            f"estimator must be a detector, such as IsolationForest(), not {estimator!r}."
        )
    for method in ("score_samples", "decision_function"):
        if hasattr(estimator, method):
            return _DetectorScorer(estimator, method)
    raise ValueError(
        f"{type(estimator).__name__} cannot score new rows: it has neither score_samples nor "
        "decision_function. For LocalOutlierFactor, set novelty=True."
    )


@dataclass(frozen=True, eq=False)
class _DetectorScorer:
    estimator: Any
    method: str

    @property
    def __name__(self) -> str:
        return type(self.estimator).__name__

    def __call__(self, positives: Table) -> ScoreFunction:
        return on_tables(partial(_learn, self.estimator, self.method), positives)


def seeded_copy(estimator: Any, seed: int) -> Any:
    """Return an unfitted copy in which every unset `random_state` is `seed`."""
    from sklearn.base import clone

    copy = clone(estimator, safe=False)
    options = copy.get_params() if hasattr(copy, "get_params") else {}
    unseeded = [key for key in options if key.endswith("random_state") and options[key] is None]
    if unseeded:
        copy.set_params(**dict.fromkeys(unseeded, seed))
    return copy


def _learn(estimator: Any, method: str, positives: Floats) -> MatrixScore:
    detector = seeded_copy(estimator, 0)
    detector.fit(positives.copy())

    name = type(estimator).__name__
    raw = partial(_signed, detector, method, 1.0)
    inside, outside = probe_rows(positives)
    refuse_batch_dependence(raw, np.vstack([inside, outside]), name)
    own = checked_scores(raw, inside)[:, None]

    def lead(rows: Floats) -> float:
        """Run from 1, if every positive scores above every one of `rows`, to -1."""
        return float(np.sign(own - checked_scores(raw, rows)).mean())

    far_lead = lead(outside)
    if abs(far_lead) < _CLEAR_LEAD:
        raise ValueError(
            f"{name} scores far outliers much as it scores the positives, so the sign of its "
            "scores cannot be told. Standardise its input, or use another detector."
        )
    sign = float(np.sign(far_lead))
    step = np.sign(outside - inside) * positives.std(axis=0)
    for deviations in _NEARER_PROBES:
        nearer = np.vstack([inside + deviations * step, inside - deviations * step])
        if sign * lead(nearer) < -_CLEAR_LEAD:
            raise ValueError(
                f"{name} scores rows {deviations} standard deviation(s) away as more typical than "
                "the positives themselves, so it ranks worse than chance. Use another detector."
            )
    return partial(_signed, detector, method, sign)


def _signed(detector: Any, method: str, sign: float, rows: Floats) -> Floats:
    # A copy, because steps such as StandardScaler(copy=False) write to their input.
    return sign * np.asarray(getattr(detector, method)(rows.copy()), dtype=float).ravel()
