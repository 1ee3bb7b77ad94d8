import os
from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture(scope="session")
def real_table():
    """Read one of the published data sets, or skip where they are not at hand."""

    def read(name):
        path = Path(os.environ.get("OCQ_DATA", "")) / f"{name}.csv.gz"
        if not path.exists():
            pytest.skip(f"needs {path.name} in the folder named by OCQ_DATA")
        return pd.read_csv(path)

    return read
