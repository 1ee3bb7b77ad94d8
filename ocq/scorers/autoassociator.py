"""The autoassociator: a network that learns to copy the positives."""

import math
import warnings
from functools import partial
from typing import Any

import numpy as np

from ocq.checks import check_count
from ocq.scorers.standardise import standardised
from ocq.types import Floats, MatrixScore, ScoreFunction, Seed, Table


def autoassociator(
    positives: Table, *, hidden: int | None = None, epochs: int = 50, rng: Seed = 0
) -> ScoreFunction:
    """Score rows by how well a network trained to copy the positives copies them.

    Parameters
    ----------
    positives : table
        Examples of the class.
    hidden : int, optional
        The number of tanh units in the one hidden layer. By default, the number of principal
        components of the standardised positives that have a variance above 1, and at least one.
    epochs : int
        The number of passes over the positives.
    rng : int or Generator
        The seed for the first weights and the order of the rows.

    Returns
    -------
    callable
        From rows to scores: minus the Euclidean distance between a standardised row and its copy.
        Higher is more positive.

    References
    ----------
    Japkowicz (2001). Supervised versus unsupervised binary-learning by feedforward neural
    networks. Machine Learning 42, 97-122.

    Examples
    --------
    >>> import numpy as np
    >>> import ocq
    >>> length = np.random.default_rng(0).normal(size=200)
    >>> score = ocq.autoassociator(np.column_stack([length, 2 * length]))
    >>> on_the_line, off_it = score([[1, 2], [1, -2]])
    >>> bool(on_the_line > off_it)
    True
    """
    if hidden is not None:
        hidden = check_count("hidden", hidden, 1)
    return standardised(partial(_learn, hidden, check_count("epochs", epochs, 1), rng), positives)


def _learn(hidden: int | None, epochs: int, rng: Seed, positives: Floats) -> MatrixScore:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    # Adam replaces the published momentum of 0.99, which fits wide tables worse with more units.
    network = MLPRegressor(
        hidden_layer_sizes=(hidden or _strong_components(positives),),
        activation="tanh",
        learning_rate_init=0.01,
        batch_size=min(math.ceil(len(positives) / 4), 1024),
        max_iter=epochs,
        n_iter_no_change=epochs,
        random_state=np.random.default_rng(rng).integers(2**31),
    )
    with warnings.catch_warnings():
        # Stopping after a set number of passes is part of the method.
        warnings.simplefilter("ignore", ConvergenceWarning)
        network.fit(positives, positives[:, 0] if positives.shape[1] == 1 else positives)
    return partial(_closeness, network)


def _strong_components(positives: Floats) -> int:
    variances = np.linalg.svdvals(positives) ** 2 / len(positives)
    return max(1, int(np.count_nonzero(variances > 1 + 1e-6)))


def _closeness(network: Any, rows: Floats) -> Floats:
    return -np.linalg.norm(rows - network.predict(rows).reshape(rows.shape), axis=1)
