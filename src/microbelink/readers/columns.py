"""Reading of selected columns from an auxiliary table, by header or else by position."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_count, format_values
from microbelink.core.typing import FilePath
from microbelink.io.cells import (
    RawTable,
    factorize_column,
    is_rounded,
    make_raw_table,
    normalize_number_text,
    parse_number,
    parse_numbers,
    parse_text,
    to_categorical,
)
from microbelink.io.headers import match_header
from microbelink.io.read import read_raw_table

type TableSource = FilePath | pd.DataFrame

#: The role of a numeric column. All other roles hold names.
SCORE = "score"


@dataclass(frozen=True)
class TableSchema:
    """The expected columns of a table."""

    #: The table type in messages.
    noun: str
    #: The header patterns of each role (see `io.headers`), in the default column order.
    roles: Mapping[str, str]
    #: Roles that may be absent, and that only a header identifies.
    optional: tuple[str, ...] = ()

    @property
    def required(self) -> list[str]:
        return [role for role in self.roles if role not in self.optional]

    def locate(self, header: Sequence[str]) -> dict[str, int]:
        """Return the column index of each role in `header`."""
        return {role: indices[0] for role, indices in match_header(header, self.roles).items()}

    def matches_header(self, header: Sequence[str]) -> bool:
        """Return whether `header` has all required roles."""
        return self.locate(header).keys() >= set(self.required)


@dataclass(frozen=True)
class ParsedColumns:
    """The columns of a table, or of one block of its rows."""

    source_name: str
    #: Categorical names or scores for each role, indexed by row number in the file.
    rows: pd.DataFrame
    notes: tuple[str, ...] = ()


def read_columns(source: TableSource, schema: TableSchema) -> ParsedColumns:
    """Read the columns of `schema`. Rows with a missing required value are skipped and counted."""
    if isinstance(source, pd.DataFrame):
        has_header = not pd.api.types.is_integer_dtype(source.columns)
        table = make_raw_table(source, f"the {schema.noun}", has_header)
    else:
        table = read_raw_table(source)
    name = table.source_name
    if not table.get_head_rows():
        raise InputError(f"{name} is empty. It should hold a {schema.noun}.")
    first_row, indices = _locate_body(table, schema)
    body = table.cells.loc[first_row:]
    comments = to_categorical(body.iloc[:, 0], lambda cell: "#" if cell.startswith("#") else None)
    body = body[comments.isna()]
    rows = pd.DataFrame(index=body.index)
    for role, index in indices.items():
        rows[role] = (parse_numbers if role == SCORE else _parse_names)(body.iloc[:, index], name)
    filled = rows[schema.required].notna()
    is_complete = filled.all(axis=1)
    if not is_complete.any():
        raise InputError(f"{name} has no row that gives {_format_roles(schema)}.")
    skipped = rows.index[filled.any(axis=1) & ~is_complete]
    note = f"{name}: skipped {format_count(len(skipped), 'row')} with an empty cell, from row"
    return ParsedColumns(name, rows[is_complete], tuple(f"{note} {row}." for row in skipped[:1]))


def _parse_names(cells: pd.Series[str], source_name: str) -> pd.Categorical:
    """Parse names, and reduce ids that a spreadsheet formatted as numbers to their digits."""
    values = factorize_column(cells)[1]
    formatted = [cell for cell in values if not (cell.isascii() and cell.isalnum())]
    if rounded := next(filter(is_rounded, formatted), None):
        raise InputError(
            f"{source_name}, row {(cells == rounded).idxmax()}: the id {format_values([rounded])} "
            "has been rounded. Format its column as text, and enter the ids again."
        )
    ids = {cell: text for cell in formatted if (text := normalize_number_text(cell)).isdecimal()}
    # 1.000 is one thousand, unless every id has three decimals.
    if all(re.search(r"[.,]000\s*$", cell) for cell in [*ids, *filter(str.isdecimal, values)]):
        ids = {cell: normalize_number_text(cell.rstrip()[:-4]) for cell in ids}
    return to_categorical(cells, lambda cell: ids.get(cell) or parse_text(cell))


def _locate_body(table: RawTable, schema: TableSchema) -> tuple[int, dict[str, int]]:
    """Return the number of the first data row, and the column index of each role."""
    if (number := table.find_header(schema.matches_header)) is not None:
        return number + 1, schema.locate(table.get_row(number))
    number, row = max(table.get_head_rows().items(), key=lambda item: sum(map(bool, item[1])))
    filled = [index for index, cell in enumerate(row) if cell]
    if len(filled) != len(schema.required):
        raise InputError(
            f"{table.source_name} is not laid out as a {schema.noun}: row {number} holds "
            f"{format_values(filter(None, row), 6)}. Keep only the columns "
            f"{_format_roles(schema)}, or use those names in the header."
        )
    matched = {role: index for role, index in schema.locate(row).items() if role in schema.required}
    remaining = (index for index in filled if index not in matched.values())
    indices = {
        role: matched[role] if role in matched else next(remaining) for role in schema.required
    }
    is_header = bool(matched) or (SCORE in indices and parse_number(row[indices[SCORE]]) is None)
    return number + is_header, indices


def _format_roles(schema: TableSchema) -> str:
    return f"{', '.join(schema.required[:-1])} and {schema.required[-1]}"
