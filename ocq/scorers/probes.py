"""Trying a score function on made-up rows, to learn what its documentation may not say."""

from functools import partial

import numpy as np

from ocq.blocks import evenly_spaced
from ocq.rows.scores import checked_scores
from ocq.types import Floats, MatrixScore


def name_of(function: object) -> str:
    """Return the name under which a scorer or a method is shown."""
    inner = function.func if isinstance(function, partial) else function
    return getattr(inner, "__name__", type(inner).__name__)


def probe_rows(positives: Floats) -> tuple[Floats, Floats]:
    """Return some of the positives, and as many rows that lie outside their range."""
    inside = evenly_spaced(positives, 32)
    rng = np.random.default_rng(0)
    steps = rng.choice([-1, 1], inside.shape) * rng.uniform(1, 2, inside.shape)
    return inside, inside + steps * np.ptp(positives, axis=0)


def refuse_batch_dependence(score: MatrixScore, rows: Floats, name: str) -> None:
    """Raise unless each row gets the same score in other company, and alone."""
    together = checked_scores(score, rows)
    refusal = (
        f"{name} gives a row a score that depends on the other rows scored with it, or on chance, "
        "so the positives and the sample cannot be compared. Use one that scores each row on its "
        "own, such as ocq.neighbours or an isolation forest."
    )
    half = len(rows) // 2
    try:
        parts = [score(rows[:1]), score(rows[1:half]), score(rows[half:])]
    except (ValueError, IndexError) as error:
        raise ValueError(f"{refusal} On a few rows it failed with: {error}") from error
    # Loose enough for detectors that work in single precision.
    slack = 1e-5 * np.median(np.abs(together[:half])) + 1e-7
    if not np.allclose(np.concatenate(parts), together, rtol=1e-5, atol=slack):
        raise ValueError(refusal)
