"""Putting a sample's rows in order for an audit. A poor order costs width, never validity."""

from ocq.scoring.scores import Scores
from ocq.types import Floats


def likeness(scores: Scores) -> Floats:
    """Return a value for each row, higher for those more likely to be positive."""
    return scores.sample
