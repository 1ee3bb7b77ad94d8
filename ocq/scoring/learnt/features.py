"""Rows as the learners see them. Nothing here knows which table a row came from."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from ocq.blocks import evenly_spaced
from ocq.scoring.learnt import constants
from ocq.scoring.learnt.kernels import distance_terms
from ocq.scoring.learnt.ridge import inverse_root
from ocq.types import Floats, Ints

_DEVIATES = np.linspace(-3.5, 3.5, 29)  # the ends lie beyond all the teaching rows


@dataclass(frozen=True, eq=False)
class Located:
    scorer: Floats  # normal scores by the user's scorer
    tamed: Floats  # a row for each column
    points: Floats
    features: Floats  # a wide Gaussian kernel at the landmarks, steps in the radius and the scorer


@dataclass(frozen=True, eq=False)
class Layout:
    quantiles: Floats  # of minus the squared radius, and of the scorer
    landmarks: Floats
    basis: Floats  # turns the features so that a plain ridge penalty asks for a smooth fit

    def locate(self, tamed: Floats, points: Floats, scorer: Floats | Ints) -> Located:
        pairs = zip((-points[:, -1], scorer), self.quantiles, strict=True)
        deviates = np.array([np.interp(*pair, _DEVIATES) for pair in pairs], np.float32)
        steps = np.tanh(1.5 * (deviates[:, None] - np.array(constants.STEPS, np.float32)[:, None]))
        features = points @ self.landmarks
        np.exp(features, out=features)
        features[:, -2 * len(constants.STEPS) :] = steps.reshape(-1, len(points)).T / 2 + 0.5
        return Located(deviates[1], tamed, points, features)


def learn_layout(points: Floats, scorer: Floats | Ints) -> Layout:
    """Take landmarks among these rows, evenly from their centre outwards."""
    chosen = points[evenly_spaced(points[:, -1].argsort(kind="stable"), constants.LANDMARKS)]
    # The kernel's variance is the points' own: the densities supply the detail.
    landmarks, count = distance_terms(chosen) / -(2 * points[:, -1].mean() + 1e-6), len(chosen)
    spare = np.zeros((len(landmarks), 2 * len(constants.STEPS)), np.float32)  # for the steps
    basis = constants.STEP_HEIGHT * np.eye(count + spare.shape[1], dtype=np.float32)
    basis[:count, :count] = inverse_root(np.exp(chosen @ landmarks), 1e-3)
    ordered = np.sort(np.array([-points[:, -1], scorer], float))
    quantiles = ordered[:, (ndtr(_DEVIATES) * len(scorer)).astype(int)]
    return Layout(quantiles, np.hstack([landmarks, spare]), basis)
