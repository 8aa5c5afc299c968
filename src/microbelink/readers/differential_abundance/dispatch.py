"""Selection of the reader for a source of hits, and validation of its result."""

import csv
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from microbelink.core.exceptions import InputError
from microbelink.core.notes import Note, to_note
from microbelink.io.cells import HEAD_ROWS, RawTable, make_raw_table
from microbelink.io.delimited import read_delimited
from microbelink.io.json_tables import is_json
from microbelink.io.read import read_raw_tables
from microbelink.io.source import FileContent, read_content
from microbelink.readers.differential_abundance.contrasts import (
    COLUMN_OPTIONS,
    NO_COLUMN,
    HitReadOptions,
)
from microbelink.readers.differential_abundance.formats import DifferentialAbundanceTable
from microbelink.readers.differential_abundance.header_rows import (
    find_header_row,
    infer_header_row,
    is_header,
    merge_header_rows,
)
from microbelink.readers.differential_abundance.lefse import detect_lefse
from microbelink.readers.differential_abundance.qiime import read_artifact, read_directory
from microbelink.readers.differential_abundance.reader import read_table
from microbelink.readers.differential_abundance.table import Sheet
from microbelink.readers.differential_abundance.taxon_list import read_list

type HitSource = str | PathLike[str] | pd.DataFrame | Mapping[str, Any] | Iterable[str]

MAX_HITS = 5_000


def read_hits(
    source: HitSource, options: HitReadOptions | None = None
) -> tuple[str, DifferentialAbundanceTable]:
    """Return the name of `source` for messages, and its table."""
    options = options or HitReadOptions()
    source_name, table = _read_source(source, options)
    _check_options_were_used(source_name, table, options)
    rows = table.rows
    if rows.empty:
        raise InputError(f"{source_name} names no taxon. Pass a list of taxa or a result table.")
    hit_count = rows.loc[rows["significant"], "name"].nunique()
    if hit_count > MAX_HITS:
        raise InputError(
            f"{source_name} has {hit_count:,} hits, which exceeds the limit of {MAX_HITS:,}. "
            "Decrease `max_q`, or pass only the most significant hits."
        )
    if not options.reverse:
        return source_name, table
    note = to_note(table.direction_note)
    note = Note(
        f"{note} `reverse=True` then swaps the directions.".strip(),
        note.severity,
        f"{note.page_text} Directions were swapped.".strip(),
    )
    rows = rows.assign(sign=-rows["sign"], statistic=-rows["statistic"])
    return source_name, replace(table, rows=rows, direction_note=note)


def _check_options_were_used(
    source_name: str, table: DifferentialAbundanceTable, options: HitReadOptions
) -> None:
    for option in ("contrast", "control"):
        if getattr(options, option) is not None and not table.contrast:
            raise InputError(
                f"{source_name} has only one comparison, and does not name its groups. Omit "
                f"`{option}`, and set `reverse=True` if it compares controls with cases."
            )
    if table.format != "list":
        return
    if options.max_q is not None:
        raise InputError(f"{source_name} is a list with no q-values. Omit `max_q`.")
    for option in COLUMN_OPTIONS:
        name = getattr(options, option)
        has_column = option == "effect_column" and table.rows["sign"].any()
        if name is not None and (name.lower() != NO_COLUMN or has_column):
            raise InputError(f"{source_name} is a list with no header. Omit `{option}`.")


def _read_source(
    source: HitSource, options: HitReadOptions
) -> tuple[str, DifferentialAbundanceTable]:
    source_name = "the hits"
    if isinstance(source, str | PathLike):
        if source != "-" and Path(source).is_dir():
            return _read_qiime(*read_directory(Path(source)), options)
        content = read_content(source)
        artifact = read_artifact(content)
        return _read_qiime(*artifact, options) if artifact else _read_file(content, options)
    if isinstance(source, pd.DataFrame):
        has_row_names = any(source.index.names) or not pd.api.types.is_integer_dtype(source.index)
        frame = source.reset_index(allow_duplicates=True) if has_row_names else source
        has_header = not pd.api.types.is_integer_dtype(source.columns)
        raw_table = make_raw_table(frame, source_name, header=has_header)
        return source_name, _read_as_table(raw_table, options) or _read_as_list(raw_table)
    if isinstance(source, pd.Series) and not pd.api.types.is_integer_dtype(source.index):
        source = dict(zip(source.index, source, strict=True))
    if isinstance(source, Mapping):
        frame = pd.DataFrame({"taxon": list(source), "direction": list(source.values())})
        if pd.api.types.is_numeric_dtype(frame["direction"]):
            frame = frame.rename(columns={"direction": "effect"})
        return _read_source(frame, options)
    names = make_raw_table(pd.DataFrame(list(source), dtype=object), source_name, header=False)
    return source_name, _read_as_list(names)


def _read_qiime(
    format_name: str, sheet: Sheet, options: HitReadOptions
) -> tuple[str, DifferentialAbundanceTable]:
    return sheet.source_name, replace(read_table(sheet, options), format=format_name)


def _read_file(
    content: FileContent, options: HitReadOptions
) -> tuple[str, DifferentialAbundanceTable]:
    text = _decode_plain_text(content)
    if text is None:
        raw_table = read_raw_tables(content, options.sheet)[0]
        return raw_table.source_name, _read_as_table(raw_table, options) or _read_as_list(raw_table)
    source_name, lines = content.source_name, text.splitlines()
    if len(lines) > 1 and re.fullmatch(r'"[^"]*"( "[^"]*")+', lines[0]):
        # R's write.table delimits cells by spaces, and writes no header cell for the row names.
        header, first_row = (next(csv.reader([line], delimiter=" ")) for line in lines[:2])
        text = '"" ' * (len(first_row) - len(header)) + text
    try:
        raw_table = read_delimited(text, source_name)
    except InputError:
        head_rows = (re.split("[,;]", line) for line in lines[:HEAD_ROWS])
        if "\t" in text or any(is_header(row, is_delimited=False) for row in head_rows):
            raise
        return source_name, read_list(enumerate(lines, 1), source_name)
    # A bar, semicolon or space inside a list's names may have been detected as the delimiter.
    inferred_row = infer_header_row(raw_table)
    head_lines = (
        (number, row, lines[min(number, len(lines)) - 1])
        for number, row in raw_table.get_head_rows().items()
    )
    is_delimited = any(
        (is_header(row) or number == inferred_row)
        and re.search(r"[\t,]|^\| " if "bacteria" in line.lower() else r"[\t,;]|^\|| \| ", line)
        for number, row, line in head_lines
    )
    table = _read_as_table(raw_table, options, is_delimited)
    return source_name, table or read_list(enumerate(lines, 1), source_name)


def _decode_plain_text(content: FileContent) -> str | None:
    """Return the decoded text, or None for a workbook, Parquet or JSON."""
    with suppress(InputError):
        return None if is_json(text := content.to_utf8()) else text.decode()
    return None


def _read_as_table(
    raw_table: RawTable, options: HitReadOptions, is_delimited: bool = True
) -> DifferentialAbundanceTable | None:
    raw_table, column = merge_header_rows(raw_table), options.column
    header_row = find_header_row(raw_table, column, is_delimited)
    lefse_sheet = detect_lefse(raw_table)
    if lefse_sheet is not None and (header_row is None or header_row > lefse_sheet.body.index[0]):
        return read_table(lefse_sheet, options)
    if header_row is not None:
        return read_table(Sheet.from_raw_table(raw_table, header_row), options)
    if column is not None:
        raise InputError(f"{raw_table.source_name} has no column {column!r}. Check `hits_column`.")
    return None


def _read_as_list(raw_table: RawTable) -> DifferentialAbundanceTable:
    lines = map("\t".join, raw_table.cells.to_numpy().tolist())
    numbered_lines = zip(raw_table.cells.index, lines, strict=True)
    return read_list(numbered_lines, raw_table.source_name, split_commas=False)
