"""Distances between points by one matrix product, and the density that they give."""

import numpy as np

from ocq.blocks import BLOCK_CELLS, evenly_spaced
from ocq.scoring.learnt import constants
from ocq.types import Floats, Ints

LEAST_DENSITY = 1e-36  # just above single precision's smallest number
_PROBES = 64  # enough for a median


def lifted(points: Floats) -> Floats:
    """Add two columns, 1 and the squared length, which make a squared distance linear."""
    result = np.ones((len(points), points.shape[1] + 2), points.dtype)
    result[:, :-2], result[:, -1] = points, np.vecdot(points, points)
    return result


def distance_terms(points: Floats) -> Floats:
    """Return the matrix that takes lifted points to their squared distances from these ones."""
    return np.vstack([-2 * points[:, :-2].T, points[:, -1], points[:, -2]])


def neighbourhood(points: Floats, reach: int) -> float:
    """Return the typical squared distance from a point to its neighbour of rank `reach`."""
    squared = evenly_spaced(points, _PROBES) @ distance_terms(points)
    reach = min(reach, len(points) // 4)
    typical = np.sort(np.partition(squared, reach)[:, reach])[len(squared) // 2]
    # The floors serve tables in which most rows tie.
    return float(max(typical, 2e-3 * squared.mean(), 1e-6))


def neighbour_terms(points: Floats) -> Floats:
    """Return the terms for the nearness to these points, in the unit of their own neighbourhood."""
    terms = distance_terms(points) / neighbourhood(points, constants.REACH)
    terms[-2] += constants.CORE
    return terms


def log_density(points: Floats, own: Ints, terms: Floats, units: Ints, weights: Floats) -> Floats:
    """Return the log of each point's weighted nearness to the rows of units other than its `own`.

    Nearness is (squared distance + CORE) to the power -8, a kernel that still ranks far points.
    One entry of `own`, and one row of `weights`, may serve all points.
    """
    weights = np.broadcast_to(weights, (len(points), len(units)))
    taught, own = own.max() >= 0, np.broadcast_to(own, len(points))
    sums, step = np.empty(len(points), np.float32), BLOCK_CELLS // max(1, len(units))
    scratch = np.empty((min(step, len(points)), len(units)), np.float32)
    for at in range(0, len(points), step):
        block = slice(at, at + step)
        kernel = np.matmul(points[block], terms, out=scratch[: len(points) - at])
        np.divide(1, kernel, out=kernel)
        for _ in range(3):
            np.square(kernel, out=kernel)
        if taught:
            np.copyto(kernel, 0, where=own[block, None] == units)
        sums[block] = np.vecdot(kernel, weights[block])
    return np.log(sums + LEAST_DENSITY)
