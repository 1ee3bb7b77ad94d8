"""Distances between points by one matrix product, and the density that they give."""

import numpy as np

from ocq.blocks import BLOCK_CELLS, evenly_spaced
from ocq.scoring.learnt import constants
from ocq.types import Flags, Floats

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


def neighbour_terms(points: Floats, unit: float) -> Floats:
    """Return the terms for `nearness` to these points, with squared distances in this unit."""
    terms = distance_terms(points) / unit
    terms[-2] += constants.CORE
    return terms


def nearness(points: Floats, terms: Floats) -> Floats:
    """Return (squared distance + CORE) to the power -8, a kernel that still ranks far points."""
    kernel = points @ terms
    for at in range(0, len(points), step := _step(terms)):
        root = _to_root(kernel[at : at + step])
        np.square(root, out=root)
    return kernel


def densities(points: Floats, terms: Floats, marks: Flags) -> Floats:
    """Return, for each row of `marks`, the sum of the points' nearness to its marked rows."""
    sums = np.empty((len(marks), len(points)), np.float32)
    for total, marked in zip(sums, marks, strict=True):
        own = terms.compress(marked, axis=1)
        for at in range(0, len(points), step := _step(own)):
            root = _to_root(points[at : at + step] @ own)
            total[at : at + step] = np.vecdot(root, root)
    return sums


def _step(terms: Floats) -> int:
    """Return how many rows of the kernel stay in cache."""
    return BLOCK_CELLS // max(1, terms.shape[1])


def _to_root(block: Floats) -> Floats:
    """Turn squared distances into the kernel's square root, in place."""
    np.multiply(block, block, out=block)
    np.divide(1, block, out=block)
    return np.multiply(block, block, out=block)
