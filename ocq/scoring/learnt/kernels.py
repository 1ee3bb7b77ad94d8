"""Distances between points by one matrix product, and the density that they give."""

from collections.abc import Iterator

import numpy as np

from ocq.blocks import BLOCK_CELLS, evenly_spaced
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
    for rows, root in _roots(points, terms):
        np.square(root, out=kernel[rows])
    return kernel


def densities(points: Floats, terms: Floats, marks: Flags) -> Floats:
    """Return, for each row of `marks`, the sum of the points' nearness to its marked rows."""
    sums = np.empty((len(marks), len(points)), np.float32)
    for total, marked in zip(sums, marks, strict=True):
        for rows, root in _roots(points, terms.compress(marked, axis=1)):
            total[rows] = np.vecdot(root, root)
    return sums


def _roots(points: Floats, terms: Floats) -> Iterator[tuple[slice, Floats]]:
    """Yield blocks of the kernel's square root, small enough to stay in cache."""
    step = BLOCK_CELLS // max(1, terms.shape[1])
    scratch = np.empty((min(step, len(points)), terms.shape[1]), np.float32)
    for at in range(0, len(points), step):
        block = np.matmul(points[at : at + step], terms, out=scratch[: len(points) - at])
        np.square(block, out=block)
        np.reciprocal(block, out=block)
        yield slice(at, at + step), np.square(block, out=block)
