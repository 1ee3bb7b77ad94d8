import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def blobs():
    """Positives at the origin, one negative class beside them and three far off on other sides."""
    rng = np.random.default_rng(0)
    centres = {"p": (0, 0), "near": (2, 0), "east": (9, 0), "west": (-9, 0), "north": (0, 9)}
    labels = rng.permutation(np.repeat(list(centres), [400, 300, 300, 300, 21]))
    points = rng.normal(size=(len(labels), 2)) + [centres[label] for label in labels]
    return pd.DataFrame(points, columns=["x", "y"]).assign(label=labels)
