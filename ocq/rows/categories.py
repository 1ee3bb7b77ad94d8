"""Columns of categories: which spellings are one category, and which categories are told apart."""

import re
import unicodedata
from collections.abc import Hashable
from typing import TypeAlias

import numpy as np
import pandas as pd

from ocq.rows.frames import fold_text
from ocq.rows.values import texts_of
from ocq.types import Floats, Ints

# For each column, the indicator that each category sets, then an unseen one. Empty for numbers.
Indicators: TypeAlias = tuple[tuple[int, ...], ...]

_ACCENT = re.compile("[\u0300-\u036f]")
# Marks that join words carry no meaning, but those in "A-", "-1" and "1.5" do.
_JOINT = r"[\s_./'\u2019\u2010-\u2014-]+"
_BETWEEN_WORDS = re.compile(rf"(?<=[^\W\d_]){_JOINT}(?=[^\W_])|(?<=\d){_JOINT}(?=[^\W\d_])")
_RANGE = re.compile(r"(?<=\d)[\s_\u2010-\u2014-]+(?=\d)")
_PADDED = re.compile(r"0*(\d+)(?:\.0+)?")
_EMPTY_MARK = re.compile(r"(?i)[?.]|-+|n[./]?a\.?|nan|null|missing|-99+|999+")
_FEW_CATEGORIES = 30  # among more, "999" or "NA" may be one of them

# An indicator set by fewer rows would make each of them an outlier.
_FEWEST_ROWS = 5
_LEAST_SHARE = 0.03
_MOST_MISPLACED = 0.01  # the share of the positives by which choosing categories may flatter them
_SURELY_SEEN = 20  # rows of a category that a pure sample would be expected to hold


def category_of(text: str) -> str:
    """Return one spelling for a category, whatever its case, accents, spaces and hyphens."""
    bare = _ACCENT.sub("", unicodedata.normalize("NFD", fold_text(text)))
    return unicodedata.normalize("NFC", _RANGE.sub("-", _BETWEEN_WORDS.sub("", bare)))


def count_categories(counts: pd.Series) -> pd.Series:
    """Turn the counts of texts into those of categories, in order."""
    return counts.groupby([category_of(text) for text in counts.index]).sum()


def indicators_for(counts: Ints) -> tuple[int, ...]:
    """Return the indicator that each category sets, and last the one that an unseen category sets.

    Common categories get one each, and the rare ones share one. So do unseen categories, if new
    positives are likely to bring some: no labelled row's category is ever unseen, and the sample's
    positives must not stand out by theirs.
    """
    common = counts >= _least_common(counts)
    rare = int(common.sum())
    # Categories seen once foretell unseen ones (Good and Turing), even if every row is repeated.
    open_ended = (counts == np.gcd.reduce(counts)).sum() > 1
    unseen = rare if open_ended or common.all() else rare + 1
    return (*np.where(common, common.cumsum() - 1, rare).tolist(), unseen)


def _least_common(counts: Ints) -> float:
    """Return the lowest count at which chance would put few rows on the other side.

    Categories that only just pass are commoner among the labelled rows than among new positives.
    """
    least, noise = max(_FEWEST_ROWS, _LEAST_SHARE * counts.sum()), np.sqrt(counts)
    while True:
        misplaced = noise @ np.exp(-(((counts - least) / noise) ** 2) / 2) / np.sqrt(2 * np.pi)
        if misplaced <= _MOST_MISPLACED * counts.sum():
            return least
        least *= 1.25


def owners_of(indicators: Indicators) -> Ints:
    """Return, for each column that `with_indicators` gives, the column that it comes from."""
    return np.repeat(np.arange(len(indicators)), [max(own, default=0) + 1 for own in indicators])


def with_indicators(indicators: Indicators, cells: Floats) -> Floats:
    """Replace each column of category codes by its indicator columns."""
    if not any(indicators):
        return cells
    owners = owners_of(indicators)
    matrix = cells[:, owners]
    for at, own in enumerate(indicators):
        if own:
            flags = np.eye(max(own) + 1)[list(own)][np.nan_to_num(cells[:, at]).astype(int)]
            # An empty cell stays empty in every indicator.
            matrix[:, owners == at] = flags + 0 * cells[:, [at]]
    return matrix


def codes_of(column: pd.Series, categories: tuple[str, ...], label: Hashable, name: str) -> Floats:
    """Return each cell's position among `categories`: one past the end if unseen, NaN if empty."""
    codes, texts = texts_of(column)
    position = {category: at for at, category in enumerate(categories)}
    # read_csv turns the code "01" into 1 in any table or chunk whose codes are all digits.
    by_value = {_as_number(category): at for category, at in position.items()}
    unseen = len(categories)
    known = [
        position.get(category, by_value.get(_as_number(category), unseen))
        for category in map(category_of, texts)
    ]
    for text, code in zip(texts, known, strict=True):
        if code == unseen < _FEW_CATEGORIES and _EMPTY_MARK.fullmatch(text):
            raise ValueError(
                f"Column {label!r} of {name} has {text!r}, which would count as a category that no "
                f"positive has. If it marks an empty cell, use pd.read_csv(..., "
                f"na_values=[{text!r}]). If it is a real category, rename it."
            )
    return np.array([*known, np.nan])[codes]


def _as_number(text: str) -> str:
    """Drop the zeros that do not change a number's value."""
    match = _PADDED.fullmatch(text)
    return match[1] if match else text


def lost_categories(names: tuple[str, ...], labelled: Floats, sample: Floats) -> list[str]:
    """Return the positives' usual categories that the sample lacks, if it has others instead."""
    if not (sample == len(names)).any():
        return []
    shares = np.bincount(labelled.astype(int), minlength=len(names)) / len(labelled)
    usual = np.flatnonzero(shares * len(sample) > _SURELY_SEEN)
    return [names[code] for code in np.setdiff1d(usual, sample).astype(int)]
