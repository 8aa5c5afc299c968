"""Parsing of xlsx, xls and ods workbooks."""

import io
import re
import zipfile
import zlib
from functools import reduce

import pandas as pd

from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_values
from microbelink.io import source
from microbelink.io.cells import RawTable, make_raw_table

_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def read_workbook(content: source.FileContent, sheet: str | None) -> list[RawTable]:
    """Return a table for each sheet, or for `sheet` only."""
    from python_calamine import CalamineError, CalamineWorkbook

    tables, source_name = [], content.source_name
    has_merges = b"opendocument" not in content.data[:200]  # Calamine reads none from ods.
    try:
        if content.data.startswith(b"PK"):
            _check_archive_limits(content.data, source_name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content.data))
        for name in select_sheets(book.sheet_names, sheet, source_name):
            worksheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
            rows = worksheet.to_python(skip_empty_area=False)
            # A cell that is merged over several rows applies to each of them.
            for (top, left), (bottom, _) in worksheet.merged_cell_ranges if has_merges else ():
                for row in rows[top + 1 : bottom + 1]:
                    row[left : left + 1] = rows[top][left : left + 1]
            label = f"{source_name}, sheet {name!r}" if len(book.sheet_names) > 1 else source_name
            tables.append(make_raw_table(pd.DataFrame(rows, dtype=object), label, header=False))
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{source_name} cannot be read as a workbook ({error}). "
            "Save it again as xlsx, or extract it if it is a zip archive."
        ) from error
    return tables


def select_sheets(names: list[str], sheet: str | None, source_name: str) -> list[str]:
    """Return all `names`, or only the one that `sheet` gives by name or by number from 1."""
    if sheet is None:
        return names
    choices = {str(number): name for number, name in enumerate(names, 1)}
    choices |= {name.casefold(): name for name in names}
    if (key := str(sheet).casefold()) not in choices:
        raise InputError(f"{source_name} has no sheet {sheet!r}. It has {format_values(names)}.")
    return [choices[key]]


def _check_archive_limits(data: bytes, source_name: str) -> None:
    """Check the decompressed size and each sheet's cell count before the sheets are parsed."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        source.check_size(sum(member.file_size for member in archive.infolist()), source_name)
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as stream:
                row_count, column_count = _find_extent(_DIMENSION, stream.read(4096))
            # The declared dimension is optional, and includes cells that are only formatted.
            if not 1 < row_count * column_count <= source.MAX_CELLS:
                source.check_cells(*_find_extent(_FILLED_CELL, archive.read(name)), source_name)


def _find_extent(pattern: re.Pattern[bytes], xml: bytes) -> tuple[int, int]:
    """Return the highest row and column number among the cell references that `pattern` finds."""
    references = pattern.findall(xml)
    columns = (
        reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)
        for letters in {letters for letters, _ in references}
    )
    return max((int(row) for _, row in references), default=0), max(columns, default=0)
