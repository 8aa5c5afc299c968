"""A user's mapping of names, which overrides the indexes and the packaged aliases."""

from collections.abc import Mapping
from os import PathLike

from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_values
from microbelink.core.text import normalize_name
from microbelink.io.cells import clean_cell
from microbelink.io.headers import match_header
from microbelink.io.read import read_raw_table
from microbelink.resolution.conditions import NOT_A_DISEASE

type MappingSource = str | PathLike[str] | Mapping[str, str]

_COLUMN_PATTERNS = {"name": "name", "same_as": "sameas"}


def read_mapping(source: MappingSource) -> dict[str, str]:
    """Map each normalized name to a name or an identifier, or to "" to keep it unresolved."""
    if isinstance(source, Mapping):
        source_name = "the mapping"
        rows = [(source_name, str(name), str(target or "")) for name, target in source.items()]
    else:
        source_name, rows = _read_rows(source)
    targets: dict[str, str] = {}
    for location, *cells in rows:
        name, target = map(clean_cell, cells)
        if not name:
            raise InputError(f"{location}: {target!r} has no name beside it.")
        target = "" if normalize_name(target) == normalize_name(name) else target
        previous = targets.setdefault(normalize_name(name), target)
        if normalize_name(previous) != normalize_name(target):
            raise InputError(
                f"{location}: {name!r} is mapped to {target!r}, and before that to {previous!r}. "
                "Keep one."
            )
    return {name: _follow_chain(name, targets, source_name) for name in targets}


def _read_rows(path: str | PathLike[str]) -> tuple[str, list[tuple[str, str, str]]]:
    """Return the source name, and the location, name and target of each nonempty row."""
    table = read_raw_table(path)
    for header_row, header in table.get_head_rows().items():
        if len(columns := match_header(header, _COLUMN_PATTERNS)) == len(_COLUMN_PATTERNS):
            body = table.cells.loc[header_row + 1 :].iloc[:, [i[0] for i in columns.values()]]
            return table.source_name, [
                (f"{table.source_name}, row {row}", name, target)
                for row, name, target in body.itertuples()
                if clean_cell(name + target)
            ]
    raise InputError(
        f"{table.source_name} should have the columns name and same_as, "
        f"but has {format_values(filter(None, table.get_row(table.find_first_full_row())))}."
    )


def _follow_chain(name: str, targets: dict[str, str], source_name: str) -> str:
    """Return the last target of a chain such as a → b, b → c."""
    visited, target = {name}, targets[name]
    while normalize_name(targets.get(key := normalize_name(target), "")) not in ("", NOT_A_DISEASE):
        if key in visited:
            raise InputError(
                f"{source_name} leads from {target!r} back to itself. Remove one step."
            )
        visited.add(key)
        target = targets[key]
    return target
