"""The record in which scores travel, and what the rows' dependence costs them."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import chdtri

from ocq.types import Flags, Floats, Ints

_TYPICAL = 0.1  # a quantile of the labelled scores that few negatives pass, and most positives


@dataclass(frozen=True, eq=False)
class Scores:
    """Scores that treat a labelled positive and a positive in the sample alike.

    A design effect is the number of rows that carry the information of one independent row.
    """

    labelled: Floats
    sample: Floats
    labelled_effect: float = 1.0
    sample_effect: Floats | float = 1.0  # for all groups, or for each
    trend_effect: Floats | float = 1.0  # by group, of an error in the trend over the covariates
    learnt: bool = False  # from these very rows
    notes: tuple[str, ...] = ()
    folds: Ints = field(default_factory=lambda: np.arange(0))  # if learnt; labelled rows first
    alone: tuple[int, ...] = ()  # the groups that have a score of their own
    # Where drift is allowed for: a score that overlooks most of it, and the rows' radii once they
    # have moved back as far as any drift may have taken them.
    smooth: "Scores | None" = None
    reach: "Scores | None" = None


def are_typical(labelled: Floats, sample: Floats) -> Flags:
    """Flag the sample's scores that stand for its positives."""
    return sample >= np.sort(labelled)[int(_TYPICAL * len(labelled))]


def copy_effect(units: Ints) -> float:
    """Return the design effect of units whose rows are all alike."""
    _, sizes = np.unique(units, return_counts=True)
    return float((sizes**2).sum() / len(units))


def unit_effect(scores: Floats, units: Ints) -> float:
    """Return the design effect of units, judged by how alike their rows' scores are."""
    units, names = pd.factorize(units)
    if len(names) < 2:
        return float(max(1, len(scores)))
    ranks = pd.Series(scores).rank().to_numpy() - (len(scores) + 1) / 2
    if not ranks.any():
        return 1.0
    # Few units measure the effect poorly, so take its upper 80% limit.
    caution = len(names) / chdtri(len(names) - 1, 0.8)
    effect = caution * (np.bincount(units, ranks) ** 2).sum() / (ranks**2).sum()
    return float(np.clip(effect, 1, copy_effect(units)))
