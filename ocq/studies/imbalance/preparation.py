"""Imputing and scaling that learn from the training rows alone.

Counting fills a sample's gaps from the sample itself. Here a row must be judged on its own.
"""

import numpy as np

from ocq.types import Floats


def column_means(train: Floats) -> Floats:
    """Return each column's mean, or NaN where it has no value."""
    low = np.fmin.reduce(train)
    # Measured from the lowest value, so that a constant column's mean is that constant exactly.
    # SimpleImputer's is off by rounding, which a one-class scorer would take for the spread.
    return low + np.nansum(train - low, axis=0) / np.maximum((~np.isnan(train)).sum(axis=0), 1)


def filled(rows: Floats, means: Floats) -> Floats:
    """Put the training mean in each gap, and 0 throughout a column that training never saw."""
    return np.where(np.isnan(means), 0.0, np.where(np.isnan(rows), means, rows))


def standardised_pair(train: Floats, test: Floats) -> tuple[Floats, Floats]:
    """Fill and standardise both by the training rows."""
    from sklearn.preprocessing import StandardScaler

    means = column_means(train)
    # A column that does not vary in training tells a binary classifier nothing.
    varies = np.fmax.reduce(train) > np.fmin.reduce(train)
    scaler = StandardScaler()
    scaled = scaler.fit_transform(filled(train, means))
    return varies * scaled, varies * scaler.transform(filled(test, means))
