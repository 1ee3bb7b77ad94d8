"""The two rules that read a ratio off a sweep's trends."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ocq.checks import check_conf_level, check_number
from ocq.studies.imbalance.trends import FRAC, RatioCurves, smooth, turning_point
from ocq.studies.imbalance.turning_points import Crossover, Deterioration
from ocq.types import Flags, Floats


def deterioration_ratio(
    sweep: pd.DataFrame,
    *,
    classifiers: str | Sequence[str] | None = None,
    drop: float = 0.05,
    frac: float = FRAC,
    conf_level: float = 0.95,
) -> Deterioration:
    """Find the imbalance at which binary classification starts to deteriorate.

    That is the ratio above which the classifiers' mean LOWESS trend stays more than `drop` below
    its value at the mildest level.

    Parameters
    ----------
    sweep : DataFrame
        As `imbalance_sweep` returns it.
    classifiers : str or list of str, optional
        Whose trends to average. By default those of all the binary classifiers.
    drop : float
        The loss that counts, as a share of the trend's first value.
    frac : float
        The share of the levels in each LOWESS window.
    conf_level : float
        The level of the interval.

    Returns
    -------
    Deterioration
        With `.estimate`, `.conf_low` and `.conf_high` in targets per outlier. Infinity stands
        for "none in this range".

    Notes
    -----
    The limits apply the same rule to the edges of a t band across the folds, as in `crossover`.

    Examples
    --------
    >>> import ocq
    >>> table = ocq.datasets.simulate_unimodal(targets=300, outliers=300)
    >>> binary = ["nearest neighbour"]
    >>> sweep = ocq.imbalance_sweep(
    ...     table, "label", target="target", classifiers=binary, folds=3, progress=False
    ... )
    >>> fall = ocq.deterioration_ratio(sweep)
    >>> round(fall.estimate), round(fall.first_gmean, 1), round(fall.last_gmean, 1)
    (3, 0.9, 0.6)
    """
    drop = check_number("drop", drop, 0, 1, ends="()")
    conf_level = check_conf_level(conf_level)
    trends = smooth(sweep, frac)
    names = trends.of_kind("binary") if classifiers is None else _known(classifiers, trends)
    curves = np.mean([trends.curves[name] for name in names], axis=0)
    first, last = np.clip(curves.mean(axis=0)[[0, -1]], 0, 1)
    return Deterioration(
        **turning_point(trends.ratios, (1 - drop) * curves[:, :1] - curves, conf_level),
        classifiers=", ".join(map(str, names)),
        drop=drop,
        first_gmean=float(first),
        last_gmean=float(last),
    )


def crossover(sweep: pd.DataFrame, *, frac: float = FRAC, conf_level: float = 0.95) -> Crossover:
    """Find the imbalance above which to prefer a one-class classifier to a binary one.

    That is the ratio above which the highest one-class LOWESS trend stays over the highest binary
    one. To compare particular classifiers, pass only their rows of the sweep.

    Parameters
    ----------
    sweep : DataFrame
        As `imbalance_sweep` returns it, with at least one classifier of each kind.
    frac : float
        The share of the levels in each LOWESS window.
    conf_level : float
        The level of the interval.

    Returns
    -------
    Crossover
        With `.estimate`, `.conf_low` and `.conf_high` in targets per outlier, and `.advice`.
        Infinity stands for "none in this range".

    Notes
    -----
    The gap between the two trends gets a pointwise t band across the folds, widened because folds
    share training rows. The limits apply the same rule to the band's edges. They are approximate,
    and one fold alone gives the whole range. They are for classifiers trained on this table: a
    new table from the same source, or a larger one, may cross over elsewhere.

    References
    ----------
    Nadeau and Bengio (2003). Inference for the generalization error. Machine Learning 52, 239-281.

    Examples
    --------
    >>> import ocq
    >>> table = ocq.datasets.simulate_unimodal(targets=300, outliers=300)
    >>> rivals = [ocq.mahalanobis, "nearest neighbour"]
    >>> sweep = ocq.imbalance_sweep(
    ...     table, "label", target="target", classifiers=rivals, folds=3, progress=False
    ... )
    >>> ocq.crossover(sweep).advice
    'Prefer a one-class classifier (mahalanobis) over this whole range.'
    """
    return crossover_of(smooth(sweep, frac), check_conf_level(conf_level))


def crossover_of(trends: RatioCurves, conf_level: float) -> Crossover:
    one_class, binary = trends.of_kind("one-class"), trends.of_kind("binary")
    gap = _leading_curves(trends, one_class) - _leading_curves(trends, binary)
    point = turning_point(trends.ratios, gap, conf_level)
    above = trends.ratios >= point["estimate"]
    return Crossover(
        **point, binary=_best(trends, binary, ~above), one_class=_best(trends, one_class, above)
    )


def _leading_curves(trends: RatioCurves, names: list[str]) -> Floats:
    """Return, level by level, the folds' values for the classifier with the highest trend."""
    curves = np.array([trends.curves[name] for name in names])
    leaders = curves.mean(axis=1, keepdims=True).argmax(axis=0, keepdims=True)
    return np.take_along_axis(curves, leaders, axis=0)[0]


def _best(trends: RatioCurves, names: list[str], levels: Flags) -> str:
    where = levels if levels.any() else ~levels
    return max(names, key=lambda name: trends.curves[name][:, where].mean())


def _known(classifiers: str | Sequence[str], trends: RatioCurves) -> list[str]:
    names = [classifiers] if isinstance(classifiers, str) else list(classifiers)
    if not names or not set(names) <= set(trends.kinds):
        raise ValueError(
            f"classifiers must name some of the sweep's {list(trends.kinds)}, not {classifiers!r}."
        )
    return names
