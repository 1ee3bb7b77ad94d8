import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ocq


@pytest.fixture(scope="session")
def real_table():
    """Read one of the published data sets, or skip where they are not at hand."""

    def read(name):
        path = Path(os.environ.get("OCQ_DATA", "")) / f"{name}.csv.gz"
        if not path.exists():
            pytest.skip(f"needs {path.name} in the folder named by OCQ_DATA")
        return pd.read_csv(path)

    return read


@pytest.fixture(scope="session")
def mixture():
    """Make normal positives, and a sample whose negatives are shifted in every column."""

    def make(share, *, m=400, n=400, width=4, shift=4.0, seed=0):
        rng = np.random.default_rng(seed)
        sample = rng.normal(size=(n, width))
        sample[round(share * n) :] += shift
        return rng.normal(size=(m, width)), sample

    return make


@pytest.fixture(scope="session")
def small_study(mixture):
    """Make a reference and a sample of 100 rows each. A seed's positives are fitted once."""
    fitted = cache(lambda seed: ocq.fit(mixture(1, m=100, n=100, seed=seed)[0]))

    def make(share, shift, seed):
        return fitted(seed), mixture(share, m=100, n=100, shift=shift, seed=seed)[1]

    return make


@pytest.fixture(scope="session")
def frames(mixture):
    """The same, as DataFrames with the columns a to d."""

    def make(share, **options):
        return [pd.DataFrame(rows, columns=list("abcd")) for rows in mixture(share, **options)]

    return make
