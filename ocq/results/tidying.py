"""Any result as a table."""

from collections.abc import Mapping
from typing import Any

import pandas as pd


def tidy(result: Any, *, key: str = "name") -> pd.DataFrame:
    """Return any result, or a list or mapping of results, as one DataFrame.

    Parameters
    ----------
    result : result, list or mapping
        What one or more ocq functions returned.
    key : str
        The name of the first column, which holds a mapping's keys.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> import numpy as np, ocq
    >>> positives, sample = np.linspace(0, 1, 200), np.linspace(-1, 1, 400)
    >>> results = [ocq.pat(positives, sample), ocq.odin(positives, sample)]
    >>> ocq.tidy(results)[["method", "n", "estimate"]].round(2)
                     method    n  estimate
    0        PAT (q = 0.25)  400       0.5
    1  ODIn (h = 10, d = 3)  400       0.5
    """
    if isinstance(result, pd.DataFrame):
        return result.copy()
    if hasattr(result, "to_frame"):
        return result.to_frame()
    if isinstance(result, Mapping | list | tuple) and not result:
        raise ValueError("result is empty: there is nothing to tidy.")
    if isinstance(result, Mapping):
        parts = [tidy(part) for part in result.values()]
        table = pd.concat(parts, ignore_index=True)
        if key in table:
            raise ValueError(f"The results already have a column {key!r}. Pass another key=.")
        names = [name for name, part in zip(result, parts, strict=True) for _ in range(len(part))]
        table.insert(0, key, names)
        return table
    if isinstance(result, list | tuple):
        return pd.concat([tidy(part) for part in result], ignore_index=True)
    raise TypeError(f"result must come from an ocq function, not be a {type(result).__name__}.")
