"""The sentences that read each kind of result out."""

import re
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import pandas as pd

from ocq.methods.significance import ALTERNATIVES
from ocq.results import Procedure, counted
from ocq.scoring.sample import WEIGHTED
from ocq.verbs.writing.words import (
    MOST_LISTED,
    group_name,
    joined,
    level,
    p_text,
    percent,
    points,
)

Row: TypeAlias = dict[str, Any]

_MOST_TERMS = 12  # coefficients have no range to stand for them, so more are listed
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")
_NAMES_CODE = re.compile(r"ocq\.\w|\w=")


def estimates(how: Procedure, table: pd.DataFrame) -> list[str]:
    if how.name is None:
        return [f"The estimated share {_shares(how, table)}."]
    return [
        f"The estimated share of {'the rest' if how.exclusive and name == 'rest' else name} "
        f"{_shares(how, part)}."
        for name, part in table.groupby("class", sort=False, dropna=False)
    ]


def _shares(how: Procedure, table: pd.DataFrame) -> str:
    if not how.keys and how.n_groups > 1:
        table, keys = table.assign(sample=table.index + 1), ["sample"]
    else:
        keys = [*how.keys]

    def one(row: Row) -> str:
        where = f" for {group_name(row, keys)}" if keys else ""
        size = f", n = {row['n']:,}" if how.keys else ""
        return f"{percent(row['estimate'])} ({_limits(how, row)}{size}){where}"

    return _listed_or_range(table, one)


def _listed_or_range(table: pd.DataFrame, one: Callable[[Row], str]) -> str:
    if len(table) <= MOST_LISTED:
        return f"was {joined(map(one, table.to_dict('records')))}"
    least, most = map(one, table.sort_values("estimate").iloc[[0, -1]].to_dict("records"))
    return f"ranged from {least} to {most}, over {len(table):,} estimates"


def _limits(how: Procedure, row: Row) -> str:
    low, high = percent(row["conf_low"]), percent(row["conf_high"])
    one_sided = {"less": f"upper limit {high}", "greater": f"lower limit {low}"}
    return f"{level(how.conf_level)} {one_sided.get(how.alternative, f'CI {low} to {high}')}"


def tests(how: Procedure, table: pd.DataFrame) -> list[str]:
    sides, side = "one", ALTERNATIVES[how.alternative]
    if how.alternative == "two-sided":
        sides, side = "two", "other than"
    claim = f"{side} {100 * table['share'].iloc[0]:g}%"
    test = f"A {sides}-sided test at the {level(1 - how.conf_level)} level, from the same limits,"
    shown = table[table["p_value"] < 1 - how.conf_level]
    verdict = f"{'showed' if len(shown) else 'did not show'} that the share is {claim}"
    if not how.keys:
        found = f"{verdict} ({p_text(table['p_value'].iloc[0])})."
    else:
        groups = (
            f"{group_name(row, how.keys)} ({p_text(row['p_value'])})"
            for row in shown.to_dict("records")
        )
        named = f": {joined(groups)}" if 0 < len(shown) <= MOST_LISTED else ""
        found = (
            f"{verdict} in {len(shown) or 'any'} of {counted(len(table), 'group')}{named}. The "
            "p-values are not corrected for the number of groups."
        )
    return [*estimates(how, table), f"{test} {found}"]


def differences(how: Procedure, table: pd.DataFrame) -> list[str]:
    common, compared = how.keys[: how.within], how.keys[how.within :]

    def one(row: Row) -> str:
        first, second = (
            f"{group_name(row, compared, side)} ({percent(row['share' + side])} of "
            f"{counted(row['n' + side], 'row')})"
            for side in ("_a", "_b")
        )
        within = f" within {group_name(row, common)}" if common else ""
        limits = (
            f"{level(how.conf_level)} CI {points(row['conf_low'])} to {points(row['conf_high'])}"
        )
        return (
            f"{points(row['estimate'])} percentage points ({limits}, {p_text(row['p_holm'])}) for "
            f"{first} minus {second}{within}"
        )

    alpha, differing = level(1 - how.conf_level), table["differs"].sum()
    if how.n_pairs == 1:
        showed = "showed" if differing else "did not show"
        verdict = f"A two-sided test at the {alpha} level {showed} a difference."
    else:
        verdict = (
            f"The p-values are two-sided and corrected for {how.n_pairs:,} comparisons by Holm's "
            f"method; the intervals are not. At the {alpha} level, {differing:,} of "
            f"{counted(len(table), 'pair')} showed a difference."
        )
    return [f"The difference in share {_listed_or_range(table, one)}.", verdict]


def audits(how: Procedure, table: pd.DataFrame) -> list[str]:
    sentences = estimates(how, table)
    if how.keys:  # a single audit says the rest in its notes
        judged = (f'"{word}" in {n:,}' for word, n in table["agreement"].value_counts().items())
        sentences.append(
            f"Of {counted(len(table), 'group')}, the verdicts found the estimate made without "
            f"them {joined(judged)}."
        )
        if blanks := table["blanks"].sum():
            sentences.append(
                f"The limits allow for both answers to {counted(blanks, 'blank verdict')}."
            )
    return sentences


def coefficients(how: Procedure, table: pd.DataFrame) -> list[str]:
    terms = (
        f"{row['estimate']:#.3g} ({level(how.conf_level)} CI {row['conf_low']:#.3g} to "
        f"{row['conf_high']:#.3g}, {p_text(row['p_value'])}) for {row['term']}"
        for row in table.head(_MOST_TERMS).to_dict("records")
    )
    first = f"first {_MOST_TERMS} of the {len(table):,} " * (len(table) > _MOST_TERMS)
    return [f"In log odds, the {first}coefficients were {joined(terms)}."]


def remarks(notes: Iterable[str]) -> list[str]:
    """Return what a printout's notes found, without their advice on what to call next."""
    sentences = []
    # The methods have already said that the rows were weighted.
    for note in (one for one in notes if not one.endswith(WEIGHTED)):
        finding, *more = _SENTENCE_END.split(note)
        sentences += [finding, *(one for one in more if not _NAMES_CODE.search(one))]
    return sentences
