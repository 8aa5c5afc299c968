"""Matrices with names in their first row and first column."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_values
from microbelink.io.cells import RawTable, clean_cell
from microbelink.io.headers import shift_row_name_header

_WORD = re.compile(r"[^\W\d]{4}")
_COMMENT_HEADER = re.compile(r"(note|remark|comment)s?", re.IGNORECASE)


class LabeledMatrix(NamedTuple):
    """The names and the unparsed cells of a matrix."""

    source_name: str
    corner: str
    rows: list[str]
    columns: list[str]
    cells: np.ndarray
    #: Each row's number in the file.
    numbers: list[int]

    def format_location(self, row: int, column: int) -> str:
        """Format the location of a cell for an error message."""
        return f"{self.source_name}, row {self.numbers[row]}, column {self.columns[column]!r}"

    def check_names(self) -> None:
        """Raise `InputError` if a row or column name is empty or duplicated."""
        for axis, names in (("row", self.rows), ("column", self.columns)):
            if "" in names:
                number = self.numbers[names.index("")] if axis == "row" else names.index("") + 2
                raise InputError(f"{self.source_name}: {axis} {number} has values but no name.")
            if duplicates := sorted(name for name, count in Counter(names).items() if count > 1):
                cause = f"has several {axis}s named {format_values(duplicates)}"
                raise InputError(f"{self.source_name} {cause}. Keep one.")


def split_labeled_matrix(table: RawTable) -> LabeledMatrix:
    """Separate names from cells. Drop titles, comment columns, and empty rows and columns."""
    frame = table.cells.loc[table.find_first_full_row() :]
    cells = frame.to_numpy()
    filled = cells != ""
    is_comment = [bool(_COMMENT_HEADER.fullmatch(clean_cell(cell))) for cell in cells[0]]
    filled[:, 1:] &= ~np.array(is_comment)[1:]
    row_mask = filled.any(axis=1)
    cells = cells[row_mask][:, filled.any(axis=0)]
    # The row names are the only column with words, which need not be the first.
    indices = [index for row in cells[1:2] for index, cell in enumerate(row) if _WORD.search(cell)]
    if len(indices) == 1 and indices[0] and _WORD.search(cells[-1, indices[0]]):
        cells = np.insert(np.delete(cells, indices[0], axis=1), 0, cells[:, indices[0]], axis=1)
    header, row_names = list(map(clean_cell, cells[0])), list(map(clean_cell, cells[1:, 0]))
    if all(header[:-1]):
        header = shift_row_name_header(header, pd.DataFrame(cells[1:], dtype=object, copy=False), 0)
    numbers = frame.index[row_mask][1:].tolist()
    return LabeledMatrix(
        table.source_name, header[0], row_names, header[1:], cells[1:, 1:], numbers
    )
