"""A result written up: its methods and its findings."""

from typing import Any

import pandas as pd

from ocq.results import Procedure
from ocq.verbs.diagnose import Diagnosis
from ocq.verbs.writing import findings
from ocq.verbs.writing.methods import PAPER, method_sentences

_FINDINGS = {
    "quantify": findings.estimates,
    "diagnose": findings.estimates,
    "share_test": findings.tests,
    "share_difference": findings.differences,
    "share_glm": findings.coefficients,
    "audit": findings.audits,
}
_TAKES = "the result of quantify, share_test, share_difference, share_glm or audit"


def report(result: Any) -> str:
    """Write a result up as a paragraph of methods and results, to paste into a report.

    It states the sizes, the method, any covariates, weights and clusters, whether the limits are
    for the sample or the population, the drift allowed for, the assumptions, the seed and ocq's
    version. Then it reads the result out, with what the printout remarks on. It cannot know what
    your class and rows are, or how you gathered them: add that yourself.

    Parameters
    ----------
    result : result
        What `quantify`, `share_test`, `share_difference`, `share_glm` or `audit` returned. A table
        of up to six groups or pairs is read out in full, and a longer one by its range. To read out
        certain rows, select them first. A table keeps its methods in ``attrs``, which CSV loses.

    Returns
    -------
    str
        The paragraph on one line and, after a blank line, the reference that it cites.

    Examples
    --------
    >>> import numpy as np, ocq
    >>> rng = np.random.default_rng(0)
    >>> sample = np.r_[rng.normal(size=(120, 2)), rng.normal(8, size=(280, 2))]
    >>> print(ocq.report(ocq.quantify(rng.normal(size=(300, 2)), sample)))  # doctest: +ELLIPSIS
    We estimated the share of one class (the positives) in a sample of 400 rows. ...
    """
    procedures, table, notes = _parts(result)
    first = procedures[0]
    try:
        found = _FINDINGS[first.verb](first, table.rename(columns=str))
    except KeyError as lost:
        raise ValueError(
            f"result has lost its column {lost}. Report it before you drop or rename columns."
        ) from None
    sentences = [*method_sentences(procedures), *found, *findings.remarks(notes)]
    return f"{' '.join(filter(None, sentences))}\n\n{PAPER}"


def _parts(result: Any) -> tuple[list[Procedure], pd.DataFrame, tuple[str, ...]]:
    """Return how each class was counted, the figures, and the notes on them."""
    if isinstance(result, Diagnosis):
        return _parts(result.result)
    if hasattr(result, "_procedure"):
        return [result._procedure], result.to_frame(), result.notes
    if not isinstance(result, pd.DataFrame):
        raise TypeError(f"result must be {_TAKES}, not a {type(result).__name__}.")
    if "procedures" not in result.attrs:
        raise ValueError(
            f"result does not say how it was made. Pass {_TAKES} itself, before you tidy it, join "
            "it to another table or save it as CSV."
        )
    if result.empty:
        raise ValueError("result has no rows: there is nothing to report.")
    procedures = [Procedure(**fields) for fields in result.attrs["procedures"]]
    return procedures, result, result.attrs["notes"]
