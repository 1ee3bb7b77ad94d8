"""The upper limit against the drift that is allowed for."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from ocq.plots.style import axes_for, colours
from ocq.verbs.diagnose import Diagnosis

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_sensitivity(diagnosis: Diagnosis, *, ax: Axes | None = None) -> Axes:
    """Plot the proved upper limit against the drift that it allows for, with the tipping point.

    Parameters
    ----------
    diagnosis : Diagnosis
        The result of `diagnose`.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np, ocq
    >>> rng = np.random.default_rng(0)
    >>> diagnosis = ocq.diagnose(rng.normal(size=(200, 4)), rng.normal(5, size=(300, 4)))
    >>> ocq.plot_sensitivity(diagnosis).get_title()[:34]
    'Above 5% only with a drift beyond '
    """
    if not isinstance(diagnosis, Diagnosis):
        raise TypeError("diagnosis must be the result of ocq.diagnose.")
    result, curve = diagnosis.result, diagnosis.sensitivity
    if isinstance(result, pd.DataFrame):
        raise ValueError("This diagnosis has a curve for each group. Diagnose one group's rows.")
    ax, (blue, orange, green) = axes_for(ax), colours(3)
    # Past the drift at which the limit stops rising, there is nothing to see.
    end = max(2, 1.2 * curve["drift"][curve["conf_high"].idxmax()], diagnosis.tipping_point)
    curve = curve[curve["drift"] <= end]
    label = f"upper limit of the {100 * result.conf_level:g}% interval"
    ax.plot(curve["drift"], 100 * curve["conf_high"], color=blue, label=label)
    ax.axhline(100 * result.estimate, color=orange, label="ocq's estimate")
    title = "Distance alone leaves the share open"
    if diagnosis.tipping_point > 0:
        point = diagnosis.tipping_point
        height = 100 * curve.set_index("drift")["conf_high"][point]
        ax.plot(point, height, "o", color=blue, label="tipping point")
        title = f"Above {100 * diagnosis.share:g}% only with a drift beyond {point:g}"
    if diagnosis.between_units > 0:
        ax.axvline(diagnosis.between_units, color=green, ls="--", label="between labelled units")
    ax.set(
        xlabel="Drift allowed for (standard deviations a column)",
        ylabel="Share of positives (%)",
        ylim=(-2, 102),
        title=title,
    )
    ax.legend(frameon=False, ncols=2, loc="upper center", bbox_to_anchor=(0.5, -0.16))
    return ax
