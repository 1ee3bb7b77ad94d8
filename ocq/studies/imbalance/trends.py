"""The LOWESS trends of a sweep, and the ratio at which a contrast between them turns positive."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ocq.stats import lowess
from ocq.stats.pairs import finite_numbers
from ocq.types import Floats

KINDS = ("one-class", "binary")
# Eight of the 20 levels. R's two thirds would flatten the fall over the last few.
FRAC = 0.4
_COLUMNS = ["classifier", "kind", "level", "ratio", "fold", "gmean"]


@dataclass(frozen=True, eq=False)
class RatioCurves:
    """For each classifier, its kind and a curve per fold (rows) over the ratios (columns)."""

    ratios: Floats
    kinds: dict[str, str]
    curves: dict[str, Floats]

    def of_kind(self, kind: str) -> list[str]:
        names = [name for name in self.kinds if self.kinds[name] == kind]
        if not names:
            raise ValueError(f"sweep holds no {kind} classifier. Include one in imbalance_sweep.")
        return names


def smooth(sweep: pd.DataFrame, frac: float) -> RatioCurves:
    """Smooth each fold's g-means against the log ratio.

    Without robustness steps, which would discard a sudden collapse, LOWESS is linear: the mean of
    the folds' curves is the curve of the mean g-means.
    """
    _check(sweep)
    ratios = sweep.groupby("level")["ratio"].median().sort_values()
    if len(ratios) < 2 or not ratios.is_unique:
        raise ValueError("sweep needs two or more levels, each with its own ratio, for a trend.")
    at = np.log(ratios.to_numpy(dtype=float))
    grid = pd.MultiIndex.from_product([sweep["fold"].unique(), ratios.index])
    kinds, curves = {}, {}
    for name, rows in sweep.groupby("classifier", sort=False, observed=True):
        if len(rows) != len(grid):
            raise ValueError(
                f"sweep has {len(rows)} of the {len(grid)} rows for {name!r}. "
                "Keep or drop whole classifiers, levels or folds."
            )
        gmeans = rows.set_index(["fold", "level"])["gmean"].reindex(grid).to_numpy(dtype=float)
        kinds[name] = rows["kind"].iloc[0]
        curves[name] = np.array(
            [
                lowess(at, fold, frac=frac, iterations=0, delta=0).fitted
                for fold in gmeans.reshape(-1, len(at))
            ]
        )
    return RatioCurves(ratios.to_numpy(dtype=float), kinds, curves)


def turning_point(ratios: Floats, contrast: Floats, conf_level: float) -> dict[str, float]:
    """Return where the folds' mean contrast turns positive for good, and where its band does."""
    from scipy.special import stdtrit

    folds = len(contrast)
    mean, margin = contrast.mean(axis=0), np.inf
    if folds > 1:
        # Folds share training rows; the second term is Nadeau and Bengio's allowance for that.
        variance = contrast.var(axis=0, ddof=1) * (1 / folds + 1 / (folds - 1))
        margin = stdtrit(folds - 1, (1 + conf_level) / 2) * np.sqrt(variance)
    return {
        "estimate": _last_rise(ratios, mean),
        "conf_low": _last_rise(ratios, mean + margin),
        "conf_high": _last_rise(ratios, mean - margin),
        "conf_level": conf_level,
        "first_ratio": float(ratios[0]),
        "last_ratio": float(ratios[-1]),
    }


def _last_rise(ratios: Floats, heights: Floats) -> float:
    # The tolerance keeps rounding in the smoother from breaking a tie.
    behind = np.flatnonzero(heights <= 1e-9)
    if behind.size == 0:
        return float(ratios[0])
    last = behind[-1]
    if last == len(ratios) - 1:
        return math.inf
    step = slice(last, last + 2)
    return float(np.exp(np.interp(0, heights[step], np.log(ratios[step]))))


def _check(sweep: pd.DataFrame) -> None:
    remedy = "Pass the table that imbalance_sweep returns."
    if not isinstance(sweep, pd.DataFrame):
        raise TypeError(f"sweep must be a pandas DataFrame, not {type(sweep).__name__}. {remedy}")
    for column in _COLUMNS:
        if column not in sweep:
            raise ValueError(f"sweep lacks the column {column!r}. {remedy}")
        if sweep[column].isna().any():
            raise ValueError(f"sweep has missing values in the column {column!r}. {remedy}")
    finite_numbers("sweep's gmean", sweep["gmean"])
    if finite_numbers("sweep's ratio", sweep["ratio"]).min() <= 0:
        raise ValueError(f"sweep's ratio must be positive. {remedy}")
    if not sweep["kind"].isin(KINDS).all():
        raise ValueError(f"sweep's kind must be 'one-class' or 'binary'. {remedy}")
    if sweep.duplicated(["classifier", "level", "fold"]).any():
        raise ValueError(
            "sweep has several rows for one classifier, level and fold. Pass one sweep at a time."
        )
