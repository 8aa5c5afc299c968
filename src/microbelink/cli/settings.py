"""Parsing of the KEY=VALUE arguments of --set and --grid."""

import json
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from typing import Any

from microbelink.core.exceptions import InputError


def parse_settings(assignments: Iterable[str]) -> dict[str, Any]:
    """Parse `key=value` strings."""
    return {key: parse_value(text) for key, text in map(_split_assignment, assignments)}


def parse_grid(assignments: Iterable[str]) -> dict[str, list[Any]]:
    """Parse `key=value1,value2` strings. The values of a repeated key are concatenated."""
    grid: dict[str, list[Any]] = {}
    for key, values in map(_split_assignment, assignments):
        grid.setdefault(key, []).extend(parse_value(text.strip()) for text in values.split(","))
    return grid


def parse_value(text: str) -> Any:
    """Return `text` as a number, a boolean or None if it is one, and otherwise unchanged."""
    for parse in (int, float, lambda fraction: float(Fraction(fraction))):
        with suppress(ValueError, ZeroDivisionError):
            return parse(text)
    with suppress(ValueError):
        return json.loads(text.lower().replace("none", "null"))
    return text


def _split_assignment(assignment: str) -> tuple[str, str]:
    key, separator, text = map(str.strip, assignment.partition("="))
    if not separator or not key:
        raise InputError(f"{assignment!r} is not a setting. Write key=value, such as alpha=10.")
    return key if "." in key else key.replace("-", "_"), text
