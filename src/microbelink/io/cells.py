"""Tables of text cells, and parsers for single cells."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_values
from microbelink.core.typing import FloatArray, IntArray
from microbelink.io.escaping import unescape_formula

#: The number of non-empty rows that are searched for a header.
HEAD_ROWS = 30
MISSING_VALUES = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "<na>", "-", "?"]
)
_MIN_CATEGORICAL_ROWS = 50_000
#: 25,446,201 or 25446201.0
_GROUPED_INTEGER = re.compile(r"([1-9]\d{0,2}([,. '’])\d{3}(?:\2\d{3})*|\d+)(?:[.,]0+)?")
#: 2.5446201E+07
_SCIENTIFIC_NOTATION = re.compile(r"(\d)[.,](\d+)e\+?(\d\d?)", re.IGNORECASE)


@dataclass(frozen=True)
class RawTable:
    """A table of text cells whose header has not been identified."""

    #: The name in messages: the file, and the sheet if the file has several.
    source_name: str
    #: As `cells`, but a long table has categorical or Arrow columns, for speed.
    stored: pd.DataFrame

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Strings, with "" for an empty cell, indexed by row number in the file, from 1."""
        return self.stored.astype(object) if any(self.stored.dtypes != "object") else self.stored

    @cached_property
    def _head_rows(self) -> dict[int, list[str]]:
        head = self.stored.iloc[: 10 * HEAD_ROWS]
        rows = zip(head.index, (list(map(clean_cell, row)) for row in head.to_numpy()), strict=True)
        return dict(islice(((number, row) for number, row in rows if any(row)), HEAD_ROWS))

    def get_head_rows(self) -> dict[int, list[str]]:
        """Return the cleaned cells of the first non-empty rows, by row number."""
        return self._head_rows

    def get_row(self, number: int) -> list[str]:
        return [clean_cell(cell) for cell in self.stored.loc[number:number].to_numpy()[0]]

    def find_header(self, is_header: Callable[[Sequence[str]], bool]) -> int | None:
        """Return the number of the first row for which `is_header` is true."""
        return next((number for number, row in self._head_rows.items() if is_header(row)), None)

    def find_first_full_row(self) -> int:
        """Return the number of the first row that is not a title or a comment."""
        counts = {number: sum(map(bool, row)) for number, row in self._head_rows.items()}
        max_count = max(counts.values())
        # The corner cell of a matrix may be empty.
        min_count = max_count - 1 if max_count > 2 else max_count
        return next(number for number, count in counts.items() if count >= min_count)

    def get_rows_below(self, header: int) -> pd.DataFrame:
        """Return the rows after row number `header`, with that row's cells as column names."""
        return self.cells.loc[header + 1 :].set_axis(self.get_row(header), axis=1)


def make_raw_table(frame: pd.DataFrame, source_name: str, header: bool = True) -> RawTable:
    """Convert typed cells to their text in a CSV file. With `header`, column names become row 0."""
    columns = []
    for name, column in frame.items():
        # Objects cannot be factorized: 1 equals True, and a list has no hash.
        is_mixed = column.dtype == object
        codes, values = (np.arange(len(column)), column) if is_mixed else pd.factorize(column)
        texts = np.array([*map(_to_text, values.tolist()), _to_text(name), ""], dtype=object)
        columns.append((np.concatenate([[len(values)], codes]) if header else codes, texts))
    index = range(1 - header, len(frame) + 1)
    if len(frame) >= _MIN_CATEGORICAL_ROWS:
        categoricals = (pd.Categorical(texts).take(codes) for codes, texts in columns)
        return RawTable(source_name, pd.DataFrame(dict(enumerate(categoricals)), index=index))
    cells = np.array([texts[codes] for codes, texts in columns]).reshape(len(columns), len(index))
    return RawTable(source_name, pd.DataFrame(cells.T, index=index, dtype=object))


def _to_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, (float, np.floating)):
        return repr(float(value)).removesuffix(".0") if value == value else ""
    if isinstance(value, list | tuple | np.ndarray):
        return "; ".join(map(_to_text, value))
    return "" if value is None or value is pd.NA or value != value else str(value)


def factorize_column(column: pd.Series[Any]) -> tuple[IntArray, list[Any]]:
    """Return `(codes, unique_values)` for `column`. A missing value has the code -1."""
    if isinstance(column.dtype, pd.CategoricalDtype) and len(column) >= len(column.cat.categories):
        return column.cat.codes.to_numpy(), column.cat.categories.tolist()
    codes, values = pd.factorize(column)
    return codes, values.tolist()


def clean_cell(cell: str) -> str:
    """Remove extra whitespace, zero-width characters and the apostrophe that escapes a formula."""
    if not cell.isascii():
        cell = normalize("NFC", cell).replace("\u200b", "").replace("\ufeff", "")
    return unescape_formula(" ".join(cell.split()))


def to_categorical(
    column: pd.Series[Any], clean: Callable[[str], str | None] = clean_cell
) -> pd.Categorical:
    """Apply `clean` once to each unique value. The results "" and None become missing values."""
    codes, values = factorize_column(column)
    cleaned = pd.Categorical(pd.array([clean(cell) or None for cell in values], dtype="str"))
    return pd.Categorical.from_codes(
        np.concatenate([cleaned.codes, [-1]])[codes], dtype=cleaned.dtype, validate=False
    )


def parse_text(cell: str) -> str | None:
    """Return the cleaned cell, or None for a missing value."""
    text = clean_cell(cell)
    return None if text.casefold() in MISSING_VALUES else text


def normalize_number_text(cell: str) -> str:
    """Return the cleaned cell in NFKC form, with a formatted integer reduced to its digits."""
    if cell.isascii() and cell.isdigit():
        return cell
    text = clean_cell(normalize("NFKC", cell))
    if match := _GROUPED_INTEGER.fullmatch(text):
        return re.sub(r"\D", "", match[1])
    if match := _SCIENTIFIC_NOTATION.fullmatch(text):
        decimals, exponent = match[2], int(match[3])
        if len(decimals) >= exponent and not decimals[exponent:].strip("0"):
            return match[1] + decimals[:exponent]
    return text


def is_rounded(cell: str) -> bool:
    """Return whether `cell` is a number that has lost digits, such as 2.54E+07."""
    return _SCIENTIFIC_NOTATION.fullmatch(normalize_number_text(cell)) is not None


def parse_number(cell: str) -> float | None:
    """Return the number in `cell`, NaN for a missing value, or None for any other text.

    A comma is a decimal mark. Use `parse_numbers` where it could be a thousands separator.
    """
    text = clean_cell(normalize("NFKC", cell)).replace("−", "-").replace(",", ".")
    try:
        return np.nan if text.casefold() in MISSING_VALUES else float(text)
    except ValueError:
        return None


def parse_numbers(cells: pd.Series[str], source_name: str) -> FloatArray:
    """Parse a column, indexed by row number, to finite numbers with NaN for missing values."""
    try:
        numbers = cells.to_numpy().astype(np.float64)
    except ValueError:
        parsed = map(parse_number, _remove_thousands_separators(cells, source_name))
        numbers = np.array([np.inf if number is None else number for number in parsed])
    for row, cell in cells[np.isinf(numbers)].items():
        raise InputError(
            f"{source_name}, row {row}: the score {format_values([cell])} should be a number."
        )
    return numbers


def _remove_thousands_separators(cells: pd.Series[str], source_name: str) -> pd.Series[str]:
    """Remove commas or points if some cell shows that they separate thousands."""
    texts = cells.astype("str").str.normalize("NFKC").str.strip()
    texts = texts.str.replace(r"(?<=\d)[ '’](?=\d{3})", "", regex=True)
    with_comma = texts[texts.str.contains(",")]
    if with_comma.str.fullmatch(r"[-−+]?[1-9]\d{0,2}(\.\d{3})+,\d+").any():
        return texts.str.replace(".", "")
    is_grouped = with_comma.str.fullmatch(r"[-−+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
    if with_comma.empty or not is_grouped.all():
        return texts
    if texts.str.contains(r",.*,|\d\.\d").any():
        return texts.str.replace(",", "")
    if texts.str.fullmatch(r"[-−+]?[1-9]\d{1,2}").any():
        raise InputError(
            f"{source_name}, row {with_comma.index[0]}: the comma in "
            f"{format_values(with_comma[:1])} may mark decimals or thousands. "
            "Write the column with decimal points and no thousands separators."
        )
    return texts
