"""Location of a result table's header, which may span two rows."""

import re
from collections.abc import Sequence
from itertools import pairwise

from microbelink.io.cells import RawTable, parse_text
from microbelink.io.headers import find_columns
from microbelink.readers.differential_abundance.headers import is_result_header
from microbelink.readers.differential_abundance.producers import GENERIC, detect_producer
from microbelink.readers.differential_abundance.table import NUMBER, RANK, TAXON
from microbelink.readers.fields import DIRECTION_WORD

_VALUE = re.compile(f"{DIRECTION_WORD}|{NUMBER}|(?i:true|false)")


def find_header_row(raw_table: RawTable, column: str | None, is_delimited: bool) -> int | None:
    """Return the number of the header's row. `column` is a header that the caller has named."""
    head_rows = raw_table.get_head_rows()
    inferred = infer_header_row(raw_table) if is_delimited else None
    number = raw_table.find_header(
        lambda row: is_header(row, is_delimited) or (bool(column) and column in row)
    )
    if number is None:
        return inferred
    # A row of data may hold the word for a rank.
    if inferred is not None and inferred < number and _has_values(head_rows[number]):
        return inferred
    # A row above the header may label groups of columns by their rank or their test.
    below, row = next(((n, row) for n, row in head_rows.items() if n > number), (number, []))
    is_fuller = sum(map(bool, row)) > sum(map(bool, head_rows[number]))
    return below if is_fuller and is_header(row) and not _has_values(row) else number


def merge_header_rows(raw_table: RawTable) -> RawTable:
    """Join a header such as `Mean` to the cells `Cases` and `Controls` that it spans below."""
    for (top, upper), (bottom, lower) in pairwise(raw_table.get_head_rows().items()):
        if _has_values(upper) or _has_values(lower):
            break
        # A workbook repeats a cell that is merged over both rows.
        lower = ["" if cell == above else cell for above, cell in zip(upper, lower, strict=True)]
        cells = list(zip(upper, lower, strict=True))
        has_span = any(a and b and not c and d for (a, b), (c, d) in pairwise(cells))
        is_plain = all(detect_producer(row)[0] is GENERIC for row in (upper, lower))
        if not (has_span and is_plain and upper[0] and not lower[0]):
            continue
        header, span = [], ""
        for above, cell in cells:
            span = above or (span if cell else "")
            # The name of a test or a method would only obscure a header such as `P value`.
            is_complete = is_result_header(cell) and lower.count(cell) == 1
            header.append(cell if is_complete else f"{span} {cell}".strip())
        if is_header(header):
            merged = raw_table.cells.drop(index=top)
            merged.loc[bottom] = header
            return RawTable(raw_table.source_name, merged)
    return raw_table


def _has_values(cells: Sequence[str]) -> bool:
    return any(map(_VALUE.fullmatch, cells))


def is_header(cells: Sequence[str], is_delimited: bool = True) -> bool:
    """Return whether `cells` is, by its words, the header of a table with several columns.

    If `is_delimited` is false, `cells` may be fragments of one name, such as `Bacteria;Firmicutes`
    or `Clostridiales bacterium`. A header must then include a column of test results.
    """
    if sum(map(bool, cells)) < 2:
        return False
    has_value = _has_values(cells)
    # A single letter may be a part of a name or a class.
    has_result = any(is_result_header(cell) for cell in cells if len(cell) > 1 or not has_value)
    if has_result or find_columns(cells, "direction x?intercept"):
        return True
    if detect_producer(cells)[0] is not GENERIC:
        return True
    # `Bacteria, up` is a hit.
    if has_value and find_columns(cells, "bacteria"):
        return False
    return is_delimited and bool(find_columns(cells, f"{TAXON} ({RANK})(names?)?"))


def infer_header_row(raw_table: RawTable) -> int | None:
    """Return the first full row if it has text above a column of numbers, flags or directions."""
    head_rows = raw_table.get_head_rows()
    if len(head_rows) < 2:
        return None
    number = raw_table.find_first_full_row()
    first_number = next(iter(head_rows))
    # R leaves the cell above the row names empty.
    number = first_number if head_rows[first_number][:1] == [""] else number
    header, rows = head_rows[number], [row for n, row in head_rows.items() if n > number]
    if not rows or _has_values(header):
        return None
    if not header[0] and all(header[1:]) and all(row[0] for row in rows):
        return number
    for cell, *cells in list(zip(header, *rows, strict=True))[1:]:
        if parse_text(cell) and sum(bool(_VALUE.fullmatch(c)) for c in cells) > len(cells) / 2:
            return number
    return None
