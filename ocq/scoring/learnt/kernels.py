"""Distances between points by one matrix product, and the density that they give."""

import numpy as np

from ocq.blocks import BLOCK_CELLS, evenly_spaced, in_blocks
from ocq.scoring.learnt import constants
from ocq.types import Flags, Floats

_PROBES = 64  # enough for a median


def lifted(points: Floats) -> Floats:
    """Add two columns, 1 and the squared length, which make a squared distance linear."""
    lengths = np.einsum("ij,ij->i", points, points)
    return np.column_stack([points, np.ones_like(lengths), lengths])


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
    kernel = np.empty((len(points), terms.shape[1]), np.float32)
    step = BLOCK_CELLS // max(1, terms.shape[1])
    for at in range(0, len(points), step):
        block = np.matmul(points[at : at + step], terms, out=kernel[at : at + step])
        np.reciprocal(block, out=block)
        for _ in range(3):
            np.square(block, out=block)
    return kernel


def densities(points: Floats, terms: Floats, marks: Flags) -> Floats:
    """Return, for each row of `marks`, the sum of the points' nearness to its marked rows."""
    used = marks.any(axis=0)
    terms, weights = np.ascontiguousarray(terms[:, used]), marks[:, used].T.astype(np.float32)
    return in_blocks(
        lambda block: nearness(block, terms) @ weights, points, 1 + len(weights), least=1
    ).T
