"""The proportions in which the labelled classes mix, among the rows that are of any of them."""

import numpy as np

from ocq.scoring.classes.classifier import Likelihoods
from ocq.types import Floats, Ints

_ROUNDS = 50  # of EM, which need only come near: the correction does the remainder
_VAGUE = 0.5  # the prior deviation of a proportion, which matters only for classes that look alike
_LUCK = 4  # two standard errors, squared


def memberships(likelihoods: Floats, mix: Floats) -> Floats:
    """Return each row's chance of being of each class, if it is of any."""
    joint = likelihoods * mix
    return joint / joint.sum(axis=1, keepdims=True)


def estimate_mix(
    known: Likelihoods, relevance: Floats, effects: Floats, rows: Floats, weights: Floats, n: float
) -> tuple[Floats, Floats]:
    """Return the proportions among rows with these likelihoods and weights, and their deviations.

    They are worth `n` independent rows, and the classes' labelled rows have the design `effects`.
    EM gives the most likely mix if the classifier is calibrated. The mean memberships at that mix
    are then matched to those of the held-out labelled rows, which holds even if it is not.
    """
    from scipy.optimize import nnls

    count, classes = len(effects), known.classes
    relevance = relevance / np.bincount(classes, relevance)[classes]
    labelled = 1 / (np.bincount(classes, relevance**2) * effects)
    weights = weights / weights.sum()
    likeliest = np.full(count, 1 / count)
    for _ in range(_ROUNDS):
        # One row more for each class, so that none is ruled out.
        likeliest = _as_shares(likeliest * ((weights / (rows @ likeliest)) @ rows) + 1 / n)

    mix = likeliest
    # Twice, since the noise to allow for depends on the mix.
    for _ in range(2):
        mix = _as_shares(mix + 1 / n)
        costs = mix / n + mix**2 / labelled
        means, whitening = _moments(memberships(known.labelled, mix), classes, relevance, costs)
        design = np.vstack([whitening @ means, np.eye(count) / _VAGUE])
        seen = np.append(whitening @ (weights @ memberships(rows, mix)), likeliest / _VAGUE)
        # Never quite 0, so that a row that fits only an absent class still has memberships.
        mix = _as_shares(nnls(design, seen)[0] + 0.1 / n)
    return mix, _deviations(whitening @ means, _LUCK / labelled / costs.sum())


def _as_shares(amounts: Floats) -> Floats:
    return amounts / amounts.sum()


def _moments(
    held_out: Floats, classes: Ints, weights: Floats, costs: Floats
) -> tuple[Floats, Floats]:
    """Return the mean memberships, with a column for each true class, and their noise's whitening.

    Each class adds its memberships' covariance to the noise, times its cost. The `weights` add up
    to 1 in each class.
    """
    means = np.array([np.bincount(classes, weights * column) for column in held_out.T], float)
    spread = held_out - means.T[classes]
    noise = (spread * (costs[classes] * weights)[:, None]).T @ spread
    # Memberships add up to 1 without any noise, which would leave nothing to divide by.
    noise += np.eye(len(costs)) * (0.01 * costs.sum()) ** 2
    return means, np.linalg.inv(np.linalg.cholesky(noise))


def _deviations(design: Floats, luck: Floats) -> Floats:
    """Return least squares' deviations, without the information that `luck` could have given.

    Even two draws of one class differ, and would seem to tell its rows apart (Fieller's problem).
    """
    information, directions = np.linalg.eigh(design.T @ design - np.diag(luck))
    return np.sqrt(directions**2 @ (1 / information.clip(min=1e-3))).clip(max=1)
