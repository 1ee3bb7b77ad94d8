"""How far one histogram, scaled down, sticks out of another."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ocq.checks import check_count, check_number
from ocq.methods.histograms import percentile_edges, percentile_histogram
from ocq.results import plain
from ocq.rows import read_positive_scores, read_scores
from ocq.types import Floats, Seed


def overflow(alpha: ArrayLike, outer: ArrayLike, inner: ArrayLike) -> Any:
    r"""Return the mass of `alpha` times `inner` that sticks out of `outer`.

    This is :math:`\sum_i \max(0, \alpha I_i - O_i)`. The paper prints the terms the other way
    round; its authors' erratum and program have this form, and it is checked against their values.

    Parameters
    ----------
    alpha : float or array
        The scale, or several scales, or one for each row of `outer`.
    outer, inner : array
        The histograms of the sample and of the positives. Either may hold one per row.

    Returns
    -------
    float or array

    Examples
    --------
    >>> import ocq
    >>> ocq.overflow(1, [0.75, 0.25], [0.5, 0.5])
    0.25
    """
    scale = _not_negative(alpha, "alpha")
    return plain(spill(scale, *_histograms(outer, inner)))


def max_scale(outer: ArrayLike, inner: ArrayLike, limit: ArrayLike) -> Any:
    r"""Return the largest :math:`\alpha \le 1` whose overflow is at most :math:`\alpha` `limit`.

    It needs no search. With the bins sorted by :math:`O_i / I_i`, it is the least
    :math:`\sum O / (\sum I - L)` over the leading runs of bins in which :math:`\sum I > L`.

    Parameters
    ----------
    outer, inner : array
        The histograms of the sample and of the positives. Either may hold one per row.
    limit : float or array
        The overflow allowed at full scale, as from `overflow_limit`.

    Returns
    -------
    float or array

    Examples
    --------
    >>> import ocq
    >>> ocq.max_scale([0.8, 0.2], [0.5, 0.5], 0.1)
    0.5
    """
    return plain(largest_scale(*_histograms(outer, inner), _not_negative(limit, "limit")))


def overflow_limit(
    positive_scores: ArrayLike, *, h: float = 10, d: float = 3, shuffles: int = 100, rng: Seed = 0
) -> Any:
    """Return the overflow that chance alone gives between two groups of positives.

    Each shuffle sets a third of the positives against the rest. The limit is the mean overflow at
    full scale plus `d` standard deviations.

    Parameters
    ----------
    positive_scores : array
        Held-out scores of known positives or, in two dimensions, one set per row.
    h : float
        The width of the bins, in percent of the positives.
    d : float
        The number of standard deviations.
    shuffles : int
        The number of random splits.
    rng : int or Generator
        The source of the splits.

    Returns
    -------
    float or array

    Examples
    --------
    >>> import ocq
    >>> round(ocq.overflow_limit(range(1500)), 1)
    0.1
    """
    d = check_number("d", d, 0, np.inf, ends="[)")
    shuffles = check_count("shuffles", shuffles, 2)
    given = read_scores(positive_scores, "positive_scores", batch=True)
    if given.ndim == 2:
        return np.array(
            [overflow_limit(row, h=h, d=d, shuffles=shuffles, rng=rng) for row in given]
        )
    scores = read_positive_scores(given)
    histogram = percentile_histogram(scores, percentile_edges(scores, h=h))
    return chance_overflow(len(scores) * histogram, d, rng, shuffles)


def chance_overflow(labelled: Floats, d: float, rng: Seed, shuffles: int = 100) -> float:
    """Return `overflow_limit` for the positives' counts by bin."""
    counts = np.rint(labelled).astype(int)
    m = counts.sum()
    # The bin counts of a shuffled third are hypergeometric, so no score has to move.
    third = np.random.default_rng(rng).multivariate_hypergeometric(counts, m // 3, size=shuffles)
    spills = spill(1.0, third / (m // 3), (counts - third) / (m - m // 3))
    return float(spills.mean() + d * spills.std(ddof=1))


def spill(alpha: Any, outer: Floats, inner: Floats) -> Any:
    return np.maximum(0, np.asarray(alpha)[..., None] * inner - outer).sum(axis=-1)


def largest_scale(outer: Floats, inner: Floats, limit: Any) -> Any:
    outer, inner = np.broadcast_arrays(outer, inner)
    with np.errstate(over="ignore"):
        ratios = np.divide(outer, inner, out=np.full(outer.shape, np.inf), where=inner > 0)
    order = ratios.argsort(axis=-1)
    room = np.take_along_axis(outer, order, axis=-1).cumsum(axis=-1)
    excess = (
        np.take_along_axis(inner, order, axis=-1).cumsum(axis=-1) - np.asarray(limit)[..., None]
    )
    binding = excess > room + 1e-15
    return np.divide(room, excess, out=np.ones(excess.shape), where=binding).min(axis=-1)


def _histograms(outer: ArrayLike, inner: ArrayLike) -> tuple[Floats, Floats]:
    first = _not_negative(read_scores(outer, "outer", batch=True), "outer")
    second = _not_negative(read_scores(inner, "inner", batch=True), "inner")
    if first.shape[-1] != second.shape[-1]:
        raise ValueError(f"outer has {first.shape[-1]} bins, but inner has {second.shape[-1]}.")
    return first, second


def _not_negative(values: ArrayLike, name: str) -> Floats:
    numbers = read_scores(np.ravel(values), name)
    if (numbers < 0).any():
        raise ValueError(f"{name} must not be negative.")
    return numbers.reshape(np.shape(values))
