"""Holm's correction for several tests."""

import numpy as np

from ocq.types import Floats


def holm(p_values: Floats) -> Floats:
    """Return the p-values that R's `p.adjust(method="holm")` would.

    statsmodels' version collects all of Python's garbage, which takes longer than a small study.
    """
    order = p_values.argsort()
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
