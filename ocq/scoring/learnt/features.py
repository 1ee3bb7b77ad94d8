"""Rows as the learners see them. Nothing here knows which table a row came from."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtr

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
    features: Floats  # a wide Gaussian kernel at the landmarks, and then steps in the radius


@dataclass(frozen=True, eq=False)
class Layout:
    quantiles: Floats  # of the scorer
    landmarks: Floats
    radii: Floats  # at which the steps rise
    softness: float
    basis: Floats  # turns the features so that a plain ridge penalty asks for a smooth fit

    def locate(self, tamed: Floats, points: Floats, scorer: Floats | Ints) -> Located:
        scorer = np.interp(scorer, self.quantiles, _DEVIATES).astype(np.float32)
        steps = expit((np.sqrt(points[:, -1:]) - self.radii) / self.softness)
        features = points @ self.landmarks
        np.exp(features, out=features)
        features[:, -len(constants.STEPS) :] = steps
        return Located(scorer, tamed, points, features)


def learn_layout(points: Floats, scorer: Floats | Ints) -> Layout:
    """Take landmarks among these rows, evenly from their centre outwards."""
    chosen = points[evenly_spaced(points[:, -1].argsort(kind="stable"), constants.LANDMARKS)]
    # The kernel's variance is the points' own: the densities supply the detail.
    landmarks, count = distance_terms(chosen) / -(2 * points[:, -1].mean() + 1e-6), len(chosen)
    basis = constants.STEP_HEIGHT * np.eye(count + len(constants.STEPS), dtype=np.float32)
    basis[:count, :count] = inverse_root(np.exp(chosen @ landmarks), 1e-3)
    quantiles = np.sort(scorer)[(ndtr(_DEVIATES) * len(scorer)).astype(int)]
    # Spare columns, where the steps will go.
    landmarks = np.hstack([landmarks, np.zeros((len(landmarks), len(constants.STEPS)), np.float32)])
    radii = np.sort(np.sqrt(points[:, -1]))
    places = radii[(np.array(constants.STEPS) * len(radii)).astype(int)]
    return Layout(quantiles, landmarks, places, float(radii.std()) / 3 + 1e-6, basis)
