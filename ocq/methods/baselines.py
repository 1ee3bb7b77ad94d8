"""The quantifiers that the one-class methods are measured against."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ocq.checks import check_number
from ocq.methods.batches import count_passing
from ocq.methods.histograms import percentile_edges, percentile_histogram
from ocq.results import plain
from ocq.rows import read_positive_scores, read_scores
from ocq.types import Floats

_HALVINGS = 40


def classify_and_count(sample_scores: ArrayLike, *, threshold: float = 0.0) -> Any:
    """Return the share of the scores at or above a threshold.

    Parameters
    ----------
    sample_scores : array
        Scores of one sample or, in two dimensions, of one sample per row.
    threshold : float
        The classifier's boundary: 0 for an SVM's decision function, 0.5 for a probability.

    Returns
    -------
    float, or an array for a batch

    Examples
    --------
    >>> import ocq
    >>> ocq.classify_and_count([-2.0, -0.5, 0.3, -1.2])
    0.25
    """
    scores = read_scores(sample_scores, "sample_scores", batch=True)
    threshold = check_number("threshold", threshold, -np.inf, np.inf)
    return plain((scores >= threshold).mean(axis=-1))


def acc(
    positive_scores: ArrayLike,
    negative_scores: ArrayLike,
    sample_scores: ArrayLike,
    *,
    threshold: float = 0.0,
) -> Any:
    """Return the adjusted count, (count - FPR) / (TPR - FPR), clipped to [0, 1] (Forman 2005).

    Parameters
    ----------
    positive_scores, negative_scores : array
        Cross-validated scores of labelled rows, which give the true and false positive rates.
    sample_scores, threshold
        As in `classify_and_count`.

    Returns
    -------
    float, or an array for a batch

    Examples
    --------
    >>> import ocq
    >>> ocq.acc([1, 1, 1, -1], [1, -1, -1, -1], [1, 1, -1, -1])
    0.5
    """
    count = classify_and_count(sample_scores, threshold=threshold)
    hits = (read_scores(positive_scores, "positive_scores") >= threshold).mean()
    false_alarms = (read_scores(negative_scores, "negative_scores") >= threshold).mean()
    if hits == false_alarms:
        raise ValueError(
            f"ACC is undefined: {hits:.0%} of both positive_scores and negative_scores reach the "
            "threshold. Use a threshold or a classifier that tells the classes apart."
        )
    return plain(np.clip((count - false_alarms) / (hits - false_alarms), 0, 1))


def hdy(
    positive_scores: ArrayLike,
    negative_scores: ArrayLike,
    sample_scores: ArrayLike,
    *,
    h: float = 10,
) -> Any:
    """Return the mix of the two classes' histograms nearest the sample's, by Hellinger distance.

    This is the HDy of González-Castro et al. (2013), on the percentile bins of `odin`.

    Parameters
    ----------
    positive_scores, negative_scores : array
        Scores of labelled rows, from a scorer that has not seen them.
    sample_scores : array
        Scores of one sample or, in two dimensions, of one sample per row.
    h : float
        The share of the positives in each bin, in percent.

    Returns
    -------
    float, or an array for a batch

    Examples
    --------
    >>> import numpy as np, ocq
    >>> positives, negatives = np.linspace(0, 1, 100), np.linspace(-1, 0.5, 300)
    >>> round(ocq.hdy(positives, negatives, np.r_[positives, negatives]), 3)
    0.25
    """
    positives = read_positive_scores(positive_scores)
    edges = percentile_edges(positives, h=h)
    positive = percentile_histogram(positives, edges)
    negative = percentile_histogram(read_scores(negative_scores, "negative_scores"), edges)
    sample = percentile_histogram(read_scores(sample_scores, "sample_scores", batch=True), edges)
    differs = positive != negative
    if not differs.any():
        raise ValueError(
            "HDy is undefined: positive_scores and negative_scores have the same histogram. "
            "Use a scorer that tells the classes apart."
        )
    negative, gap, sample = negative[differs], (positive - negative)[differs], sample[..., differs]
    # The nearest mix maximises sum(sqrt(sample * mix)), which is concave: bisect on its slope.
    share = np.full(sample.shape[:-1], 0.5)
    for halving in range(2, _HALVINGS + 2):
        slope = np.sqrt(sample / (negative + share[..., None] * gap)) @ gap
        share = share + np.sign(slope) / 2**halving
    return plain(share.round(10))


def bft(positive_scores: ArrayLike, sample_scores: ArrayLike, truth: ArrayLike) -> Floats:
    """Count at the best fixed threshold: an oracle, which picks it by the true shares.

    No real method can do this. It shows the lowest mean absolute error open to any method that
    counts at one fixed threshold (dos Reis et al. 2018). The thresholds tried are 101 to 401
    evenly spaced percentiles of the positives' scores: more as there are more positives.

    Parameters
    ----------
    positive_scores : array
        Scores of known positives, from a scorer that has not seen them.
    sample_scores : array
        One sample per row. The fewer there are, the more the oracle flatters itself.
    truth : array
        The true share of each sample.

    Returns
    -------
    array
        The share of each sample at or above the threshold.

    Examples
    --------
    >>> import ocq
    >>> ocq.bft(range(10), [[1, 2, 3, 8], [1, 7, 8, 9]], truth=[0.25, 0.75])
    array([0.25, 0.75])
    """
    positives = read_positive_scores(positive_scores)
    samples = read_scores(sample_scores, "sample_scores", batch=True)
    shares = read_scores(truth, "truth")
    if samples.shape[:-1] != shares.shape or shares.min() < 0 or shares.max() > 1:
        raise ValueError("truth must hold one share from 0 to 1 for each row of sample_scores.")
    # The paper's count of thresholds, which would fall to 1 below 34 positives.
    hundreds = min(4, max(1, 3 * len(positives) // 100))
    cuts = np.quantile(positives, np.linspace(0, 1, 100 * hundreds + 1))
    counts = count_passing(samples, cuts) / samples.shape[1]
    return counts[:, np.abs(counts - shares[:, None]).mean(axis=0).argmin()]
