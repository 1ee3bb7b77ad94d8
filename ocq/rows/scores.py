"""Checking scores, whether a user brings them or a scorer returns them."""

import math
from typing import Any

import numpy as np

from ocq.types import Floats, MatrixScore

FEWEST_POSITIVES = 10


def read_scores(values: Any, name: str, *, batch: bool = False) -> Floats:
    """Return finite floats: one sample or, if `batch` allows it, one sample per row."""
    try:
        scores = np.ma.filled(values.astype(float), np.nan) if np.ma.isMA(values) else values
        scores = np.asarray(scores, dtype=float)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must be an array of numbers: {error}") from error
    if scores.ndim != 1 and not (batch and scores.ndim == 2):
        shapes = "1-D, or 2-D with one sample per row" if batch else "1-D"
        raise ValueError(f"{name} must be {shapes}, not of shape {scores.shape}.")
    if not scores.size:
        raise ValueError(f"{name} is empty.")
    flat = scores.ravel("K")
    if not math.isfinite(np.vdot(flat, flat)) and not np.isfinite(flat).all():
        fault = "NaN" if np.isnan(flat).any() else "an infinite value"
        raise ValueError(f"{name} contains {fault}. Every score must be a finite number.")
    return scores


def read_positive_scores(values: Any) -> Floats:
    """Return the positives' scores, sorted."""
    scores = read_scores(values, "positive_scores")
    refuse_too_few(len(scores), "positive_scores")
    return np.sort(scores)


def refuse_too_few(count: int, name: str) -> None:
    if count < FEWEST_POSITIVES:
        raise ValueError(
            f"Too few positives: {name} has {count} rows; the least is {FEWEST_POSITIVES}."
        )


def checked_scores(score: MatrixScore, rows: Floats) -> Floats:
    """Return `score(rows)`, which must be one finite number for each row."""
    scores = read_scores(score(rows), "The scorer's result")
    if len(scores) != len(rows):
        raise ValueError(f"The scorer returned {len(scores)} scores for {len(rows)} rows.")
    return scores
