"""Parsing of tables in JSON and JSON Lines."""

import json
import re
from typing import Any

import pandas as pd

from microbelink.core.exceptions import InputError
from microbelink.io.cells import RawTable, make_raw_table
from microbelink.io.source import check_cells
from microbelink.io.workbook import select_sheets


def is_json(text: bytes) -> bool:
    # An opening bracket is not sufficient: a delimited table may start with [Eubacterium].
    return re.match(rb"""\s*(//.*\s+)*(\[\s*([{\]]|\[\s*["\d])|\{\s*["'}])""", text) is not None


def read_json(text: str, source_name: str, key: str | None = None) -> list[RawTable]:
    """Return the top-level table, or else the tables under all keys or under `key`."""
    document = _parse_json(text, source_name)
    if table := _to_raw_table(document, source_name):
        return [table]
    tables = {
        name: table
        for name, value in (document.items() if isinstance(document, dict) else ())
        if (table := _to_raw_table(value, f"{source_name}, key {name!r}"))
    }
    if not tables:
        raise InputError(f"{source_name} holds no table. Use a list with an object for each row.")
    return [tables[name] for name in select_sheets(list(tables), key, source_name)]


def _parse_json(text: str, source_name: str) -> Any:
    # Both substitutions keep the line numbers, for error messages.
    text = re.sub(r"\A(\s*//.*)+", lambda comments: "\n" * comments[0].count("\n"), text)
    if re.match(r"\s*\{.*?\}[ \t]*[\r\n]\s*\{", text):  # JSON Lines
        text = "[" + re.sub(r"\}(?=[ \t]*[\r\n]\s*\{)", "},", text) + "]"
    try:
        return json.loads(text)
    except (RecursionError, ValueError) as error:
        cause = f": not valid JSON ({error})"
        if isinstance(error, json.JSONDecodeError):
            cause = f", line {error.lineno}, column {error.colno}: not valid JSON ({error.msg})"
        raise InputError(f"{source_name}{cause}. Correct it, or save it as CSV.") from error


def _to_raw_table(value: Any, source_name: str) -> RawTable | None:
    """Convert pandas' `split` layout, a list of rows or an object of columns; else return None."""
    if isinstance(value, dict) and {"columns", "data"} <= value.keys():
        if not (_is_list_of(value["data"], list) and _is_list_of(value["columns"], str)):
            return None
        rows = [value["columns"], *value["data"]]
        if _is_list_of(value.get("index"), str):
            rows = [[name, *row] for name, row in zip(["", *value["index"]], rows, strict=False)]
        value = rows
    if _is_list_of(value, list):
        check_cells(len(value), max(map(len, value)), source_name)
        return make_raw_table(pd.DataFrame(value, dtype=object), source_name, header=False)
    if _is_list_of(value, dict):
        rows = list(map(_flatten_row, value))
        check_cells(len(rows), len({name for row in rows for name in row}), source_name)
        return make_raw_table(pd.DataFrame(rows, dtype=object), source_name)
    if not (isinstance(value, dict) and value and all(map(_is_column, value.values()))):
        return None
    check_cells(max(map(len, value.values())), len(value), source_name)
    frame = pd.DataFrame({name: pd.Series(cells, dtype=object) for name, cells in value.items()})
    if not frame.index.astype("str").str.isdecimal().all():
        frame = frame.reset_index(names="", allow_duplicates=True)
    return make_raw_table(frame, source_name)


def _flatten_row(row: dict[str, Any]) -> dict[str, Any]:
    """Replace each nested object by columns such as `disease.name`."""
    nested = [key for key, cell in row.items() if isinstance(cell, dict)]
    columns = {f"{key}.{name}": cell for key in nested for name, cell in row[key].items()}
    return {key: row[key] for key in row if key not in nested} | columns if nested else row


def _is_list_of(value: Any, item_type: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(x, item_type) for x in value)


def _is_column(value: Any) -> bool:
    cells = list(value.values()) if isinstance(value, dict) else value
    return isinstance(cells, list) and not any(isinstance(cell, dict) for cell in cells)
