"""Which columns are the features, and what each holds, as learnt from the positives."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ocq.blocks import scattered
from ocq.rows import identifiers
from ocq.rows.categories import Indicators, count_categories, indicators_for, owners_of
from ocq.rows.empty import Empties, learn_empties
from ocq.rows.frames import as_frame, fold_text, has_names, listed
from ocq.rows.lookup import find_columns
from ocq.rows.misread import refuse_misread
from ocq.rows.missing_codes import FarCode
from ocq.rows.precision import Precision, learn_precision
from ocq.rows.text_numbers import explain_text_numbers
from ocq.rows.values import count_texts, is_numeric, numbers_of, texts_of
from ocq.types import Flags, Floats, Ints, Table

MAX_COLUMNS = 5_000
MAX_CATEGORIES = 1_000
_EXAMPLES = 500  # enough rows to judge a column's spread and decimals
_NO_COUNTS = pd.Series(dtype=int)
_TEXT_AS_NUMBERS = (
    "To count by it, turn both tables' texts into numbers together: "
    "texts = [*positives[{0!r}].fillna(''), *sample[{0!r}].fillna('')]; "
    "numbers = TruncatedSVD(50).fit_transform(TfidfVectorizer().fit_transform(texts)); "
    "ocq.quantify(numbers[:len(positives)], numbers[len(positives):]). "
    "Both classes come from scikit-learn."
)


@dataclass(frozen=True, eq=False)
class Schema:
    """The feature columns of a table. `categories` is empty for a column of numbers."""

    labels: tuple[Hashable, ...]
    categories: tuple[tuple[str, ...], ...]
    indicators: Indicators
    positions: tuple[int, ...]
    source_labels: tuple[Hashable, ...]
    named: bool
    empties: tuple[Empties, ...] = ()  # for each chosen column, a feature or not
    precision: Precision | None = None
    vouched: bool = False  # the user named the columns
    # What only a sample can settle, by the place among the features. Where none is awaited, the
    # last two are refused at once.
    awaits_sample: bool = False
    tags: dict[int, Floats] = field(default_factory=dict)  # may name a place or time; its values
    counters: tuple[int, ...] = ()  # may number the rows
    codes: tuple[FarCode, ...] = ()  # may mark empty cells among the positives

    @cached_property
    def all_numbers(self) -> bool:
        return not any(self.categories)

    @cached_property
    def takes_matrices(self) -> bool:
        """Whether every column of the positives' table is a feature, in order, and of numbers."""
        return self.all_numbers and self.positions == tuple(range(len(self.source_labels)))

    @cached_property
    def numeric(self) -> Flags:
        return np.array([not categories for categories in self.categories])

    @cached_property
    def owners(self) -> Ints:
        """For each column of the expanded matrix, the feature that it comes from."""
        return owners_of(self.indicators)

    @cached_property
    def patchy(self) -> dict[int, Empties]:
        """The features that some positives lack, by their place among the features."""
        known = {column.position: column for column in self.empties if column.empty}
        return {at: known[place] for at, place in enumerate(self.positions) if place in known}

    @cached_property
    def categorical(self) -> dict[int, tuple[str, ...]]:
        """The categories of the features that have any, by their place among the features."""
        return {at: names for at, names in enumerate(self.categories) if names}

    @cached_property
    def nearly_empty(self) -> tuple[Hashable, ...]:
        """The columns that were left out for having too few cells, though they have some."""
        return tuple(one.label for one in self.empties if one.left_out and one.empty < one.rows)

    @cached_property
    def has_empty_cells(self) -> bool:
        return any(column.empty for column in self.empties)

    @property
    def chosen(self) -> tuple[Hashable, ...]:
        """The features, then the columns that were left out for being so empty."""
        return self.labels + tuple(column.label for column in self.empties if column.left_out)

    def advice_without(self, dropped: Sequence[Hashable]) -> str:
        """Return advice on leaving out some features that holds whatever the sample is like.

        Naming a column vouches for it, so the list also lacks what may name a place or a time.
        """
        gone = set(map(fold_text, dropped))
        kept = {at: label for at, label in enumerate(self.labels) if fold_text(label) not in gone}
        unsure = [
            kept[at]
            for at, values in self.tags.items()
            if at in kept and not (self.numeric[at] and values.tolist() == [0, 1])
        ]
        if self.vouched or len(unsure) in (0, len(kept)):
            return leave_out(list(kept.values()), self.source_labels)
        return (
            leave_out([label for label in kept.values() if label not in unsure], self.source_labels)
            + f" That also leaves out {listed(unsure)}: add any that describes the rows themselves,"
            " not where or when they were gathered, and that the sample has."
        )

    def if_missing(self, missing: Sequence[Hashable]) -> str:
        return f"Add or rename it, or do without. {self.advice_without(missing)}"


def numeric_schema(width: int) -> Schema:
    """Return the schema of a plain matrix."""
    positions, nothing = tuple(range(width)), ((),) * width
    return Schema(positions, nothing, nothing, positions, positions, named=False)


def learn_schema(
    table: Table,
    columns: Iterable[Hashable] | None = None,
    *,
    name: str = "positives",
    without: Sequence[Hashable] = (),
    awaits_sample: bool = False,
) -> Schema:
    """Find the features among `columns`, or among all columns but `without`.

    Nearly empty columns are left out. Numbers and declared categories that look like a counter, a
    key or a clock are refused, unless `columns` asks for them by name. If the caller will hold a
    sample against the schema, what may as well be a measurement is left for that sample to settle.
    """
    frame = as_frame(table, name)
    if frame.empty:
        raise ValueError(f"{name} is empty: it has {len(frame)} rows, {frame.shape[1]} columns.")
    positions = _chosen_positions(frame, columns, name, without)
    _refuse_too_wide(len(positions), name)
    refuse_misread(frame, name)
    empties = learn_empties(frame, positions)
    left_out = {column.position for column in empties if column.left_out}

    features: dict[int, pd.Series | Floats] = {}
    suspects: dict[int, str] = {}
    counters, contents = [], [column for _, column in frame.items()]
    for at in [at for at in positions if at not in left_out]:
        column = contents[at]
        vouched = columns is not None and (is_numeric(column) or column.dtype == "category")
        content, suspicion = _describe(column, name, alone=len(positions) == 1, vouched=vouched)
        if vouched and content is not None:
            suspicion = None
        if suspicion == identifiers.MAYBE_COUNTER and awaits_sample:
            counters.append(len(features))
        elif suspicion:
            suspects[at] = suspicion
            continue
        if content is not None:
            features[at] = content
    source = tuple(frame.columns.tolist())
    counts = [one if isinstance(one, pd.Series) else _NO_COUNTS for one in features.values()]
    _refuse_too_wide(sum(len(one) + 1 for one in counts), name)
    numbers = [one for one in features.values() if isinstance(one, np.ndarray)]
    schema = Schema(
        labels=tuple(source[at] for at in features),
        categories=tuple(tuple(one.index) if len(one) else () for one in counts),
        indicators=tuple(indicators_for(one.to_numpy()) if len(one) else () for one in counts),
        positions=tuple(features),
        source_labels=source,
        named=has_names(frame),
        empties=empties,
        precision=learn_precision(np.column_stack(numbers)) if numbers else None,
        vouched=columns is not None,
        awaits_sample=awaits_sample,
        tags=_tags(features.values()),
        counters=tuple(counters),
    )
    if suspects:
        raise ValueError(
            _refusal(schema, {source[at]: kind for at, kind in suspects.items()}, name)
        )
    if not features:
        raise ValueError(f"{name} has no feature columns: every cell is empty.")
    return schema


def _tags(features: Iterable[pd.Series | Floats]) -> dict[int, Floats]:
    """Return the values, or the codes, of each feature that may name a place or a time."""
    return {
        at: np.arange(len(one), dtype=float)
        if isinstance(one, pd.Series)
        else np.unique(one[np.isfinite(one)])
        for at, one in enumerate(features)
        if isinstance(one, pd.Series) or identifiers.may_be_tag(one)
    }


def _refusal(schema: Schema, suspects: dict[Hashable, str], name: str) -> str:
    found = " and ".join(f"{label!r} looks like {kind}" for label, kind in suspects.items())
    texts = [label for label, kind in suspects.items() if kind == identifiers.TEXT]
    sentences = [f"In {name}, column {found}."]
    if len(texts) < len(suspects):
        sentences.append(
            "Such a column separates any two tables and would drive the estimate to 0."
        )
    if texts:
        sentences.append("Read as categories, texts that occur once would all look alike.")
        sentences.append(_TEXT_AS_NUMBERS.format(texts[0]))
    if schema.labels:
        sentences.append(schema.advice_without([schema.labels[at] for at in schema.counters]))
    sentences.append(
        "A real measurement or category is accepted when columns= names it, if it holds numbers "
        "or has the dtype 'category'."
    )
    return " ".join(sentences)


def leave_out(kept: Sequence[Hashable], source: Sequence[Hashable]) -> str:
    """Return advice, fit to paste, on fitting only the `kept` columns of the `source` ones."""
    wanted = set(kept)
    dropped = [label for label in source if label not in wanted]
    named = any(isinstance(label, str) for label in source)
    short = named and len(kept) > max(8, len(dropped))
    columns = f"positives.columns.drop({dropped})" if short else list(kept) or "[...]"
    return f"Leave it out with ocq.fit(positives, columns={columns})."


def _chosen_positions(
    frame: pd.DataFrame, columns: Iterable[Hashable] | None, name: str, without: Sequence[Hashable]
) -> list[int]:
    present = frame.columns.tolist()
    if columns is not None:
        wanted: list[Any] = list(columns) if pd.api.types.is_list_like(columns) else [columns]
        positions = find_columns(frame, wanted, name, known=present)
        if not positions or len(set(positions)) < len(positions):
            raise ValueError(f"columns must name each feature once, not {listed(wanted)}.")
        return positions
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"Column {repeated!r} is ambiguous: {name} has several. Rename them.")
    skipped = {fold_text(label) for label in without}
    return [at for at, label in enumerate(present) if fold_text(label) not in skipped]


def _refuse_too_wide(width: int, name: str) -> None:
    if width > MAX_COLUMNS:
        raise ValueError(
            f"{name} has {width:,} columns, counting one for each category; the limit is "
            f"{MAX_COLUMNS:,}. Choose fewer with columns=[...], or reduce them first, as with PCA."
        )


def _describe(
    column: pd.Series, name: str, *, alone: bool, vouched: bool
) -> tuple[pd.Series | Floats | None, str | None]:
    """Return its categories' counts or some of its numbers, and the identifier it resembles."""
    label = column.name.item() if isinstance(column.name, np.generic) else column.name
    if column.dtype.kind in "cm":
        raise TypeError(f"Column {label!r} of {name} is {column.dtype}. Convert it to floats.")
    if not is_numeric(column):
        if column.notna().any() and identifiers.holds_times(column):
            return None, identifiers.TIMESTAMP
        counts = count_texts(*texts_of(column))
        declared = isinstance(column.dtype, pd.CategoricalDtype)
        if len(counts) and (declared or pd.to_numeric(counts.index, errors="coerce").hasnans):
            return _describe_text(
                counts, label, name, declared=declared, vouched=vouched, alone=alone
            )
    values = numbers_of(column, label, name)
    if np.isnan(values).all():
        return None, None
    kind = identifiers.identifier_in_numbers(values, label, alone=alone)
    return scattered(values, _EXAMPLES), kind


def _describe_text(
    counts: pd.Series, label: Hashable, name: str, *, declared: bool, vouched: bool, alone: bool
) -> tuple[pd.Series | None, str | None]:
    kind = None if vouched else identifiers.identifier_in_text(counts, alone=alone)
    if kind != identifiers.TIMESTAMP and not declared:
        cause = explain_text_numbers(counts, label, name)
        if cause:
            raise ValueError(f"{cause} If the values are categories, use .astype('category').")
    if kind:
        return None, kind
    categories = count_categories(counts)
    if len(categories) > MAX_CATEGORIES:
        raise ValueError(
            f"Column {label!r} of {name} has {len(categories):,} categories; the limit is "
            f"{MAX_CATEGORIES:,}. Merge the rare ones, or leave it out with columns=[...]."
        )
    return categories, None
