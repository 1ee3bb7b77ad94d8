"""The words and layout that printouts share."""

import textwrap
from typing import TypeAlias

from ocq.types import Flags

# Sentences for a printout, each with the groups of which it is true.
Remarks: TypeAlias = dict[str, Flags]


def printout(title: str, lines: list[str], sentences: tuple[str, ...] = ()) -> str:
    """Lay out a result as R lays out a test: a title, figures, then remarks."""
    remarks = [textwrap.fill(sentence, 72) for sentence in sentences]
    return "\n\n".join([f"\t{title}", "\n".join(lines), *remarks])


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if round(count) == 1 else 's'}"


def sizes_line(n: int, n_positives: int, noun: str = "sample row") -> str:
    return f"data:  {counted(n, noun)}, {counted(n_positives, 'labelled positive')}"
