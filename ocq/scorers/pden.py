"""PDEN: a rough density, corrected by a classifier."""

from functools import partial
from typing import Any

import numpy as np

from ocq.checks import check_count
from ocq.scorers.standardise import standardised
from ocq.types import Floats, MatrixScore, ScoreFunction, Seed, Table


def pden(positives: Table, *, rounds: int = 10, rng: Seed = 0) -> ScoreFunction:
    """Score rows by the log of an estimate of the positives' density.

    Independent Gaussians give a rough density A. Boosted stumps learn to tell the positives from
    as many rows drawn from A, and the estimate is odds(positive | x) * A(x).

    Parameters
    ----------
    positives : table
        Examples of the class.
    rounds : int
        The number of stumps. The default is Weka's.
    rng : int or Generator
        The seed for the artificial rows.

    Returns
    -------
    callable
        From rows to scores: the log density, up to a constant. Higher is more positive.

    Notes
    -----
    Each stump looks at one column, so PDEN can learn skew and several modes, but not correlation.

    References
    ----------
    Hempstalk, Frank and Witten (2008). One-class classification by combining density and class
    probability estimation. ECML PKDD, LNCS 5211, 505-519.

    Examples
    --------
    >>> import numpy as np
    >>> import ocq
    >>> score = ocq.pden(np.random.default_rng(0).normal(size=(200, 2)))
    >>> near, far = score([[0, 0], [4, 4]])
    >>> bool(near > far)
    True
    """
    return standardised(partial(_learn, check_count("rounds", rounds, 1), rng), positives)


def _learn(rounds: int, rng: Seed, positives: Floats) -> MatrixScore:
    from sklearn import config_context
    from sklearn.ensemble import AdaBoostClassifier
    from sklearn.tree import DecisionTreeClassifier

    generator = np.random.default_rng(rng)
    # The columns are standardised, so A is the standard normal wherever the positives vary.
    artificial = generator.standard_normal(positives.shape) * positives.any(axis=0)
    if not artificial.any():
        return partial(_log_density, [])
    boosted = AdaBoostClassifier(
        DecisionTreeClassifier(max_depth=1, criterion="entropy"),
        n_estimators=rounds,
        random_state=generator.integers(2**31),
    )
    # The rows are known to be finite, and every round would check them and the settings again.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        boosted.fit(np.vstack([positives, artificial]), np.repeat([1, -1], len(positives)))
    # Boosting may stop early, with fewer stumps than weights.
    votes = zip(boosted.estimator_weights_, boosted.estimators_, strict=False)
    return partial(_log_density, list(votes))


def _log_density(votes: list[tuple[float, Any]], rows: Floats) -> Floats:
    # Trees work in single precision, and no stump splits anywhere near this limit.
    clipped = rows.clip(-1e30, 1e30).astype(np.float32)
    # AdaBoost's weighted votes add up to the log odds; predict_proba rescales them.
    log_odds = sum(weight * stump.predict(clipped, check_input=False) for weight, stump in votes)
    return log_odds - np.einsum("ij,ij->i", rows, rows) / 2
