"""Matching of column headers.

`patterns` is a space-separated list of regular expressions, the most specific first. Each must
match a whole header key (see `make_header_key`).
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, product

import pandas as pd

_SEPARATORS = re.compile(r"[\W_]+")
_BRACKETED_SUFFIX = re.compile(r"(?<=\w) ?[(\[].*[)\]]$")


def make_header_key(header: str) -> str:
    """Return `header` in lower case, with letters and digits only, unless it has none."""
    return _SEPARATORS.sub("", header.casefold()) or header.replace(" ", "")


def find_columns(header: Sequence[str], patterns: str) -> list[int]:
    """Return the indices of all columns that match `patterns`, in the order of the patterns."""
    keys = _index_keys(header)
    return [index for pattern in patterns.split() for index in _find_indices(keys, pattern)]


def match_header(
    header: Sequence[str], roles: Mapping[str, str], *, ignore_brackets: bool = False
) -> dict[str, list[int]]:
    """Map each role to the indices of the columns that match its most specific pattern.

    `roles` maps a role to its patterns. A role without a match is omitted, and a column belongs
    to the first role that matches. With `ignore_brackets`, a pattern that matches no header is
    retried without bracketed suffixes, as in "Disease (MeSH)".
    """
    spellings = [_index_keys(header)]
    if ignore_brackets:
        spellings.append(_index_keys(_BRACKETED_SUFFIX.sub("", cell) for cell in header))
    columns: dict[str, list[int]] = {}
    for role, patterns in roles.items():
        assigned = set(chain(*columns.values()))
        for pattern, keys in product(patterns.split(), spellings):
            if indices := [i for i in _find_indices(keys, pattern) if i not in assigned]:
                columns[role] = indices
                break
    return columns


def shift_row_name_header(
    header: list[str], body: pd.DataFrame, min_filled_fraction: float = 0.5
) -> list[str]:
    """Return `header` shifted one column right if `body` starts with R's row names.

    `write.table` writes no header cell for row names, so the column after the last header cell
    holds values, in more than `min_filled_fraction` of the rows. Other headers are unchanged.
    """
    width = max((index + 1 for index, cell in enumerate(header) if cell), default=0)
    is_short = bool(header[0]) and width < len(header)
    if is_short and body.iloc[:, width].ne("").mean() > min_filled_fraction:
        return ["", *header[:-1]]
    return header


def _index_keys(header: Iterable[str]) -> dict[str, list[int]]:
    indices_by_key = defaultdict(list)
    for index, cell in enumerate(header):
        indices_by_key[make_header_key(cell)].append(index)
    return indices_by_key


def _find_indices(indices_by_key: Mapping[str, list[int]], pattern: str) -> list[int]:
    if pattern.isalnum():  # Most patterns are literals, which need no compilation and no scan.
        return indices_by_key.get(pattern, [])
    keys = filter(re.compile(pattern).fullmatch, indices_by_key)
    return sorted(index for key in keys for index in indices_by_key[key])
