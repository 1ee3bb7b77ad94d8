"""Set-up shared by the tests and the docstring examples."""

import gc
import os
import sys
from collections.abc import Iterator

import matplotlib
import pytest

matplotlib.use("Agg")

# There is a worker for each core already. Workers and notebook kernels inherit these.
for library in ("OMP", "OPENBLAS", "MKL"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")
# On Linux, workers would spend a twentieth of the run giving memory back and asking for it again.
for limit in ("TRIM", "MMAP"):
    os.environ.setdefault(f"MALLOC_{limit}_THRESHOLD_", str(2**28))
# Containers often set this, and each of thirty kernels and workers would then compile ocq anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# Nobody reads the profile that Dask's workers take of themselves a hundred times a second.
os.environ.setdefault("DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED", "False")

# Python would otherwise spend a twentieth of the run searching the libraries' objects for cycles.
gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def _close_figures() -> Iterator[None]:
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")
