"""What every plot shares: its axes, its colours and its handling of users' text."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GUIDE = "0.35"


def axes_for(ax: Axes | None) -> Axes:
    """Return the caller's axes, or new ones of a size that suits a page."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    _, created = plt.subplots(figsize=(6.4, 4), layout="constrained")
    created.spines[["top", "right"]].set_visible(False)
    return created


def colours(count: int) -> list[Any]:
    """Return `count` colours that stay apart under colour blindness."""
    import seaborn as sns

    return list(sns.color_palette("colorblind", count))


def plain(text: object) -> str:
    """Return a user's name as a label that matplotlib shows as typed."""
    label = str(text).replace("$", r"\$")
    # Legends skip labels that start with an underscore.
    return "\u200b" + label if label.startswith("_") else label
