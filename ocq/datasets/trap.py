"""A simulated insect trap, for trying ocq where the truth is known."""

import numpy as np
import pandas as pd

from ocq.checks import check_count, check_number
from ocq.types import Seed

# Each feature's mean and standard deviation in the target species.
_FEATURES = {
    "wingbeat_hz": (480.0, 30.0),
    "harmonic_db": (-9.0, 1.5),
    "flight_ms": (90.0, 10.0),
    "shadow_mm": (4.0, 0.4),
}
_DIRECTIONS = {
    "target": (0, 0, 0, 0),
    "cousin": (0.8, 0.6, 0, 0),
    "midge": (4, 0, -4, -4),
    "fly": (-6, 2, 0, 7),
}


def simulate_trap(
    rows: int = 500,
    *,
    share: float | None = None,
    distance: float = 5.0,
    nights: int = 60,
    rng: Seed = 0,
) -> pd.DataFrame:
    """Simulate the insects that fly through a trap's sensor. The figures are invented.

    Parameters
    ----------
    rows : int
        The number of insects.
    share : float, optional
        The exact share of the target species. By default it rises and falls over the season.
    distance : float
        How many standard deviations the nearest other species, the cousin, lies from the target.
        At 0 nothing tells them apart. Two more species lie far away.
    nights : int
        The length of the season.
    rng : int or Generator
        The source of the draws.

    Returns
    -------
    DataFrame
        Four measurements, then `night`, `site` and the true `species`, in order of time.
        `attrs["features"]` lists the measurements.

    Examples
    --------
    >>> import ocq
    >>> catch = ocq.datasets.simulate_trap(200, share=0.3)
    >>> int((catch["species"] == "target").sum())
    60
    """
    rows, nights = check_count("rows", rows, 1), check_count("nights", nights, 1)
    distance = check_number("distance", distance, 0, np.inf, ends="[)")
    generator = np.random.default_rng(rng)
    night = np.sort(generator.integers(nights, size=rows))
    if share is None:
        is_target = generator.random(rows) < 0.1 + 0.6 * np.sin(np.pi * (night + 0.5) / nights) ** 4
    else:
        is_target = generator.permutation(rows) < round(check_number("share", share, 0, 1) * rows)
    species = np.where(is_target, 0, generator.choice([1, 1, 2, 3], rows))

    centres = np.array([*_DIRECTIONS.values()]) * np.array([0, distance, 1, 1])[:, None]
    means, spreads = np.array([*_FEATURES.values()]).T
    deviations = centres[species] + generator.normal(size=(rows, len(_FEATURES)))
    table = pd.DataFrame((means + spreads * deviations).round(2), columns=[*_FEATURES])
    table["night"] = pd.Timestamp("2024-06-01") + pd.to_timedelta(night, "D")
    table["site"] = generator.choice(["marsh", "village"], rows)
    table["species"] = np.array([*_DIRECTIONS])[species]
    table.attrs["features"] = [*_FEATURES]
    return table
