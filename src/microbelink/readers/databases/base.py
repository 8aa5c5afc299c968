"""The description of a database, and column access for its reader."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import pandas as pd

from microbelink.io.cells import factorize_column, parse_text

#: The tables of an export by name. Cells are text, and columns are named by `make_header_key`.
type Tables = Mapping[str, pd.DataFrame]


@dataclass(frozen=True)
class Database:
    #: The `source` of its records.
    name: str
    title: str
    #: For each table, the header keys that identify it.
    headers: Mapping[str, str]
    #: Returns `disease`, `microbe` and optional columns. Three of them only decide which records
    #: are kept: `host` (the species), `condition_id` (see `is_disease`) and `is_incomplete`.
    read_records: Callable[[Tables], pd.DataFrame]


def get_cells(table: pd.DataFrame, column: str) -> pd.Series[str]:
    """Return a column, or empty cells if this release of the database lacks it."""
    return table[column] if column in table else pd.Series("", index=table.index, dtype=object)


def parse_column(
    table: pd.DataFrame, column: str, parse: Callable[[str], str | None] = parse_text
) -> pd.Series[str]:
    """Apply `parse` once to each distinct cell of a column."""
    codes, cells = factorize_column(get_cells(table, column))
    parsed = pd.array([parse(cell) or None for cell in cells], dtype="str")
    return pd.Series(parsed.take(codes, allow_fill=True), table.index)
