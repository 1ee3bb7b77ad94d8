"""What every plot shares: its axes, its colours and its handling of users' text."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import cycle, islice
from typing import TYPE_CHECKING, Any
from zlib import crc32

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GUIDE = "0.35"

# Okabe and Ito's colours and three of Paul Tol's, which stay apart under colour blindness. Each has
# its own marker, so that colour is never the only cue.
_MARKERS = {
    "#0072b2": "o",  # blue
    "#e69f00": "s",  # orange
    "#009e73": "^",  # green
    "#882255": "D",  # wine
    "#56b4e9": "v",  # sky blue
    "#000000": "P",  # black
    "#cc79a7": "X",  # pink
    "#d55e00": "<",  # vermilion
    "#999933": ">",  # olive
    "#332288": "h",  # indigo
}
_QUANTIFIERS = (
    *("adaptive", "pat", "odin", "acc", "hdy", "cc", "bft (oracle)"),
    *("ocsvm_cc", "pat_odin", "fixed threshold"),
)
_CLASSIFIERS = (
    *("PDEN", "decision tree", "nearest neighbour", "weighted SVM"),
    *("SVM", "autoassociator", "MLP"),
)
# Other names pick from the later places, since the first methods are in most plots.
_KEPT = 4
_PLACES = {name: at for names in (_QUANTIFIERS, _CLASSIFIERS) for at, name in enumerate(names)}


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
    from matplotlib.colors import to_rgb

    return [to_rgb(colour) for colour in islice(cycle(_MARKERS), count)]


def looks(names: Iterable[Any]) -> dict[Any, dict[str, Any]]:
    """Give each method a colour and a marker that follow from its name, not from its company.

    A built-in method has its own. Any other name picks one, and moves on only if it is taken.
    """
    choices = [{"color": colour, "marker": marker} for colour, marker in _MARKERS.items()]
    places: dict[Any, int] = {}
    for name in sorted(names, key=lambda name: (name not in _PLACES, str(name))):
        first = _PLACES.get(name, _KEPT + crc32(str(name).encode()) % (len(choices) - _KEPT))
        order = [(first + step) % len(choices) for step in range(len(choices))]
        places[name] = min(order, key=[*places.values()].count)
    return {name: choices[place] for name, place in places.items()}


def plain(text: object) -> str:
    """Return a user's name as a label that matplotlib shows as typed."""
    label = str(text).replace("$", r"\$")
    # Legends skip labels that start with an underscore.
    return "\u200b" + label if label.startswith("_") else label
