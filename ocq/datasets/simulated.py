"""The two artificial data sets of Bellinger, Sharma and Japkowicz."""

import numpy as np
import pandas as pd

from ocq.checks import check_count
from ocq.types import Floats, Seed

_TARGET_SD = 2.5
_OUTLIER_SD = 1.5


def simulate_unimodal(*, targets: int = 1000, outliers: int = 1000, rng: Seed = 0) -> pd.DataFrame:
    """Simulate one cloud of targets with four clouds of outliers around it.

    Parameters
    ----------
    targets, outliers : int
        The number of rows of each class.
    rng : int or Generator
        The seed. Give a training set and a test set different ones.

    Returns
    -------
    DataFrame
        The columns `x1`, `x2` and `label` ("target" or "outlier").

    Notes
    -----
    This is Data 1 of Bellinger, Sharma and Japkowicz. Targets are Gaussian around (20, 20), with
    a standard deviation s = 2.5 on each axis. Outliers have a standard deviation of 1.5 around
    four equally likely centres, 2.75 s away along the axes.

    Examples
    --------
    >>> import ocq
    >>> ocq.datasets.simulate_unimodal(outliers=50)["label"].value_counts().to_dict()
    {'target': 1000, 'outlier': 50}
    """
    around = [(0, 2.75), (0, -2.75), (2.75, 0), (-2.75, 0)]
    return _simulate((20, 20), [(0, 0)], around, targets, outliers, rng)


def simulate_bimodal(*, targets: int = 1000, outliers: int = 1000, rng: Seed = 0) -> pd.DataFrame:
    """Simulate two clouds of targets with four clouds of outliers between and beside them.

    Parameters
    ----------
    targets, outliers : int
        The number of rows of each class.
    rng : int or Generator
        The seed. Give a training set and a test set different ones.

    Returns
    -------
    DataFrame
        The columns `x1`, `x2` and `label` ("target" or "outlier").

    Notes
    -----
    This is Data 2 of Bellinger, Sharma and Japkowicz. In units of the targets' standard deviation
    of 2.5 from the point (15, 20), the targets' centres are (0, 0) and (4.5, 0). The outliers',
    with a standard deviation of 1.5, are (2.25, 1.984), (2.25, -1.984), (-2.75, 0) and (7.25, 0).
    The paper prints the second target centre on the other axis, where no outliers surround it.

    Examples
    --------
    >>> import ocq
    >>> ocq.datasets.simulate_bimodal(rng=1).shape
    (2000, 3)
    """
    around = [(2.25, 1.984), (2.25, -1.984), (-2.75, 0), (7.25, 0)]
    return _simulate((15, 20), [(0, 0), (4.5, 0)], around, targets, outliers, rng)


def _simulate(
    origin: tuple[float, float],
    target_offsets: list[tuple[float, float]],
    outlier_offsets: list[tuple[float, float]],
    targets: int,
    outliers: int,
    rng: Seed,
) -> pd.DataFrame:
    targets, outliers = check_count("targets", targets, 0), check_count("outliers", outliers, 0)
    generator = np.random.default_rng(rng)

    def draw(offsets: list[tuple[float, float]], sd: float, count: int) -> Floats:
        centres = np.add(origin, _TARGET_SD * np.array(offsets))
        return generator.normal(centres[generator.integers(len(centres), size=count)], sd)

    rows = [draw(target_offsets, _TARGET_SD, targets), draw(outlier_offsets, _OUTLIER_SD, outliers)]
    table = pd.DataFrame(np.vstack(rows), columns=["x1", "x2"])
    return table.assign(label=["target"] * targets + ["outlier"] * outliers)
