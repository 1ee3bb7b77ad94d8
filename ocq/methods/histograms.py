"""Histograms whose bins hold equal shares of the positives."""

import numpy as np
from numpy.typing import ArrayLike

from ocq.checks import check_number
from ocq.methods.batches import count_passing
from ocq.methods.counts import bins_from_passing
from ocq.rows import read_scores
from ocq.types import Floats


def percentile_edges(scores: ArrayLike, *, h: float = 10) -> Floats:
    """Return the percentiles 0, h, 2h, ..., 100 of the scores.

    Parameters
    ----------
    scores : array
        The positives' scores or, in two dimensions, one set of scores per row.
    h : float
        The step, in percent, from 0.1 to 100. The last step is shorter if `h` does not divide 100.

    Returns
    -------
    array

    Examples
    --------
    >>> import ocq
    >>> ocq.percentile_edges(range(101), h=25)
    array([  0.,  25.,  50.,  75., 100.])
    """
    levels = percentile_levels(h)
    return np.percentile(read_scores(scores, "scores", batch=True), levels, axis=-1).T


def percentile_levels(h: float) -> Floats:
    return np.append(np.arange(0, 100 - 1e-9, check_number("h", h, 0.1, 100)), 100)


def percentile_histogram(scores: ArrayLike, edges: ArrayLike) -> Floats:
    """Return the share of the scores in each bin, with an open bin at each end.

    A score on an edge belongs to the bin above it, except on the last edge. So the scores that
    gave the edges leave both open bins empty, and tied edges lose no mass.

    Parameters
    ----------
    scores : array
        One sample or, in two dimensions, one sample per row.
    edges : array
        Increasing edges, from `percentile_edges`. Each row of a batch may have its own.

    Returns
    -------
    array
        One more share than there are edges, summing to 1.

    Examples
    --------
    >>> import ocq
    >>> ocq.percentile_histogram([-1, 0, 1, 2], [0, 1, 2])
    array([0.25, 0.25, 0.5 , 0.  ])
    """
    values = read_scores(scores, "scores", batch=True)
    bounds = read_scores(edges, "edges", batch=True)
    if bounds.ndim == 2:
        if values.shape[:-1] != bounds.shape[:-1]:
            raise ValueError("edges must be 1-D, or have one row for each row of scores.")
        return np.array([percentile_histogram(*pair) for pair in zip(values, bounds, strict=True)])
    if (np.diff(bounds) < 0).any():
        raise ValueError("edges must be in increasing order.")
    n = values.shape[-1]
    passed = count_passing(values.reshape(-1, n), edge_cuts(bounds))
    return bins_from_passing(passed, n).reshape(*values.shape[:-1], -1) / n


def edge_cuts(edges: Floats) -> Floats:
    """Return cuts that put a score on the last edge in the bin below it."""
    return np.append(edges[:-1], np.nextafter(edges[-1], np.inf))
