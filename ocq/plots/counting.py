"""How a share moves with the threshold."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from ocq.plots.style import axes_for, colours
from ocq.verbs.diagnose import Diagnosis

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHARE = "Share of positives (%)"


def plot_diagnosis(diagnosis: Diagnosis, *, ax: Axes | None = None) -> Axes:
    """Plot the estimate against the threshold. A trustworthy curve falls, then runs flat.

    Judge the shaded part. Where the learnt score's curve still falls there, and the smooth score's
    falls with it, negatives overlap the positives. Where that one stays above, positives drifted.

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
    >>> sample = np.r_[rng.normal(size=(100, 2)), rng.normal(5, size=(100, 2))]
    >>> ocq.plot_diagnosis(ocq.diagnose(rng.normal(size=(200, 2)), sample)).get_title()
    'The estimate levels off'
    """
    if not isinstance(diagnosis, Diagnosis):
        raise TypeError("diagnosis must be the result of ocq.diagnose.")
    result = diagnosis.result
    if isinstance(result, pd.DataFrame):
        raise ValueError("This diagnosis has a curve for each group. Diagnose one group's rows.")
    ax = axes_for(ax)
    curve, judged = 100 * diagnosis.curve, 100 * diagnosis.curve.query("judged")["q"]
    blue, orange, green = colours(3)
    level = f"{100 * result.conf_level:g}%"
    ax.plot(curve["q"], curve["estimate"], "o-", color=blue, markersize=3, label="learnt score")
    band = {"color": blue, "alpha": 0.2, "linewidth": 0, "label": f"its {level} limits"}
    ax.fill_between(curve["q"], curve["conf_low"], curve["conf_high"], **band)
    ax.plot(curve["q"], curve["steady"], "^-", color=green, markersize=4, label="smooth score")
    ax.plot(curve["q"], curve["near"], "--", color=green, linewidth=1, label="distance alone")
    ax.axvspan(judged.min(), judged.max(), color="0.93", zorder=0, label="the part to judge")
    ax.axhline(100 * result.estimate, color=orange, label="ocq's estimate")
    ax.axhline(100 * result.conf_low, color=orange, linestyle=":", label=f"its {level} interval")
    ax.axhline(100 * result.conf_high, color=orange, linestyle=":")
    ax.set(
        xlabel="Threshold (% of positives cut off)",
        ylabel=_SHARE,
        ylim=(-2, 102),
        title=_verdict(diagnosis),
    )
    ax.legend(frameon=False, ncols=3, loc="upper center", bbox_to_anchor=(0.5, -0.16))
    return ax


def _verdict(diagnosis: Diagnosis) -> str:
    if diagnosis.drifted:
        return "The positives seem to have drifted"
    if diagnosis.levels_off:
        return "The estimate levels off"
    if diagnosis.result.conf_low == 0 and diagnosis.result.count < 2:
        return "Hardly any row resembles the positives"
    return "The estimate does not level off: overlap or drift"
