"""Checks on options, each with an error that names the argument."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from ocq.types import Seed


def check_number(name: str, value: Any, low: float, high: float, *, ends: str = "[]") -> float:
    """Return `value` as a float if it lies in the interval; `ends` gives its two brackets."""
    if type(value) is not float and (isinstance(value, bool) or not isinstance(value, Real)):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    number = float(value)
    above = number >= low if ends[0] == "[" else number > low
    below = number <= high if ends[1] == "]" else number < high
    if not (above and below):
        raise ValueError(f"{name} must lie in {ends[0]}{low:g}, {high:g}{ends[1]}, not {value}.")
    return number


def check_conf_level(conf_level: Any) -> float:
    return check_number("conf_level", conf_level, 0, 1, ends="()")


def check_count(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}.")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}.")
    return int(value)


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value


def seed_of(rng: Seed) -> int:
    """Return a whole number to seed from. A Generator gives a new one each time."""
    if isinstance(rng, Integral):
        return check_count("rng", rng, 0)
    if rng is not None and not isinstance(rng, np.random.Generator | np.random.SeedSequence):
        raise TypeError(f"rng must be a whole number or a numpy Generator, not {rng!r}.")
    return int(np.random.default_rng(rng).integers(2**32))


def check_flag(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise TypeError(f"{name} must be True or False, not {value!r}.")
    return bool(value)
