"""Parsing of delimited text."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from microbelink.core.exceptions import InputError
from microbelink.io.cells import RawTable
from microbelink.io.source import check_cells

_SAMPLE_BYTES, _SAMPLE_LINES, _DETECTION_ROWS = 4 << 20, 2000, 200
#: A large file with few columns repeats its values, so its columns are parsed as categoricals.
_MIN_CATEGORICAL_BYTES, _MAX_NARROW_COLUMNS = 4 << 20, 64
#: The line under the header of a Markdown table.
_MARKDOWN_RULE = re.compile(rb"^[|: ]*--[-|: ]*(?=\r?$)", re.MULTILINE)


def read_delimited(text: str | bytes, source_name: str) -> RawTable:
    """Parse text whose delimiter is a tab, comma, semicolon, vertical bar or space."""
    data = text.encode() if isinstance(text, str) else text
    lines = data[:_SAMPLE_BYTES].splitlines(keepends=True)[:_SAMPLE_LINES]
    sample = [line.decode(errors="ignore") for line in lines]
    delimiter = _detect_delimiter(sample)
    width = max(map(len, _split_rows(sample, delimiter)), default=1)
    if delimiter == "|":
        data = _MARKDOWN_RULE.sub(b"", data)
    if width > _MAX_NARROW_COLUMNS and sample[0].rstrip("\r\n").endswith(8 * delimiter):
        data, width = _strip_empty_columns(data, delimiter, width)
        sample = [line.decode(errors="ignore") for line in data.splitlines(True)[:_SAMPLE_LINES]]
    check_cells(data.count(b"\n") or data.count(b"\r"), width, source_name)
    is_long = len(data) >= _MIN_CATEGORICAL_BYTES and width <= _MAX_NARROW_COLUMNS
    cells = _parse_with_arrow(data, delimiter, sample) if is_long else None
    if cells is None:
        dtype = "category" if is_long else np.dtype(object)
        cells = _parse_with_pandas(data, delimiter, width, dtype, source_name)
    if width > _MAX_NARROW_COLUMNS:
        # A single array indexes faster.
        array = cells.to_numpy()
        last_column = np.flatnonzero((array != "").any(axis=0)).max(initial=0)
        cells = pd.DataFrame(array[:, : last_column + 1], dtype=object)
    cells.index, cells.columns = pd.RangeIndex(1, len(cells) + 1), pd.RangeIndex(cells.shape[1])
    return RawTable(source_name, cells)


def _strip_empty_columns(data: bytes, delimiter: str, width: int) -> tuple[bytes, int]:
    """Remove the thousands of trailing delimiters that a spreadsheet may export on each line.

    Return the data and its new width.
    """
    separator = delimiter.encode()
    lines = [line.rstrip(separator) for line in data.splitlines()]
    if any(line.count(b'"') % 2 for line in lines):  # A quoted cell spans several lines.
        return data, width
    return b"\n".join(lines), min(width, 1 + max(line.count(separator) for line in lines))


def _detect_delimiter(sample: list[str]) -> str:
    """Return the delimiter that gives the most rows the same width.

    General detectors such as CleverCSV prefer the `;` or `|` inside taxonomic lineages.
    """

    def compute_consistency(delimiter: str) -> float:
        widths = Counter(map(len, _split_rows(sample, delimiter)))
        return max((widths[n] / widths.total() for n in widths if n > 1), default=0)

    best = max("\t,;", key=compute_consistency)
    if compute_consistency(best) >= 0.5:
        return best
    # Bars and spaces also occur in names, so they must give every row the same width.
    return next((delimiter for delimiter in "| " if compute_consistency(delimiter) == 1), best)


def _split_rows(
    sample: list[str], delimiter: str, max_rows: int = _DETECTION_ROWS
) -> list[list[str]]:
    lines = map(str.strip, sample) if delimiter == " " else sample
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows: list[list[str]] = []
    with suppress(csv.Error):  # After an unclosed quote, the earlier rows are the sample.
        rows.extend(islice(filter(None, reader), max_rows))
    return rows


def _parse_with_arrow(data: bytes, delimiter: str, sample: list[str]) -> pd.DataFrame | None:
    """Parse on all cores. Return None for ragged rows or irregular quotes, which need pandas."""
    import pyarrow as pa
    from pyarrow import csv as arrow

    quote_count = data.count(b'"') if b'"' in data else 0
    if delimiter == " " or quote_count % 2 or (quote_count and b' "' in data):
        return None
    # Dictionary encoding is slow for a column of unique values, such as row numbers.
    dictionary = pa.dictionary(pa.int32(), pa.string())
    types = {
        str(index): dictionary if len(set(cells)) <= 0.99 * len(cells) else pa.large_string()
        for index, cells in enumerate(zip_longest(*_split_rows(sample, delimiter, _SAMPLE_LINES)))
    }
    with suppress(pa.ArrowInvalid):
        cells: pd.DataFrame = arrow.read_csv(
            pa.BufferReader(data),
            arrow.ReadOptions(column_names=list(types), block_size=8 << 20),
            arrow.ParseOptions(
                delimiter=delimiter, newlines_in_values=quote_count > 0, ignore_empty_lines=False
            ),
            arrow.ConvertOptions(check_utf8=False, column_types=types),
        ).to_pandas()
        return cells
    return None


def _parse_with_pandas(
    data: bytes, delimiter: str, width: int, dtype: Any, source_name: str
) -> pd.DataFrame:
    try:
        return pd.read_csv(
            io.BytesIO(data),
            sep=r"\s+" if delimiter == " " else delimiter,
            names=range(width),
            dtype=dtype,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=width <= _MAX_NARROW_COLUMNS,
        )
    except pd.errors.ParserError as error:
        raise InputError(f"{source_name}: {_describe_parser_error(str(error))}") from error


def _describe_parser_error(message: str) -> str:
    if match := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", message):
        return (
            f"row {match[2]} has {match[3]} cells, but the table has {match[1]} columns. "
            "Put double quotes around a cell that contains the delimiter."
        )
    if match := re.search(r"EOF inside string starting at row (\d+)", message):
        return f'a quote (") opens in row {int(match[1]) + 1} and never closes. Close or remove it.'
    return f"{message.strip()}. Save the file again as CSV or TSV."
