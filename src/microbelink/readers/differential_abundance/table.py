"""Lookup of a result table's columns by header, and parsing of their cells."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any, Self
from unicodedata import normalize

import numpy as np
import pandas as pd

from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_values
from microbelink.core.typing import BoolArray, FloatArray
from microbelink.io.cells import (
    MISSING_VALUES,
    RawTable,
    clean_cell,
    parse_number,
    parse_numbers,
    parse_text,
)
from microbelink.io.headers import find_columns, make_header_key, shift_row_name_header
from microbelink.readers.differential_abundance.phrases import is_section_title
from microbelink.readers.differential_abundance.schema import DEFAULT_MAX_Q
from microbelink.readers.taxon_cells import TAXID_HEADER
from microbelink.resolution.lineage import RANK_BY_LETTER

#: Patterns for the header of the taxon column, the most specific first.
TAXON = (
    r"(taxon|taxa|microbe|microorganism|organism|bacteri(a|um)|clade|biomarker|hit)s?(names?|id)? "
    rf"taxnames? (lfc|res|reslfc)taxon feature(s|id|names?)? taxonomy lineage {TAXID_HEADER} id"
)
RANK = "|".join([*RANK_BY_LETTER.values(), "superkingdom"])
NUMBER = r"[+−-]?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?"
NOT_SIGNIFICANT = re.compile(
    r"(?i)n\.?s\.?|(?:not?|non|in)[ _.-]?(?:sig\w*|diff\w*|change|enriched|de|da)\.?|unchanged"
    r"|stable|neutral|neither"
)
_NUMERIC_HEADERS = r"basemean coef log2?f.* (lfc|beta)(?!taxon).* [pq](val.*|adj)? fdr"
_TRUE = re.compile(r"(?i)true|t|1|yes|y|\*{1,4}|sig(?:nif(?:icant)?)?\.?")
_FALSE = re.compile(rf"(?i)false|f|0|no|n|\.|{NOT_SIGNIFICANT.pattern.removeprefix('(?i)')}|")
#: A footnote mark, an interval or a spread after a number.
_ANNOTATION = re.compile(r"^[<>≤≥=' ]+|(?<=\d)[*†‡§#%' ]*(?:[(\[±].*|\+/-.*|,? ?NS|(?<= )[a-d])?$")
#: A footnote's number, which NFKC would turn into one more decimal.
_SUPERSCRIPT = re.compile(r"([.,·]\d+)[⁰¹²³⁴-⁹]+")
_POWER_OF_TEN = re.compile(r"(?<=\d) ?(?:[×x*] ?10 ?\^?|[eE]) ?- ?")
_TYPOGRAPHY = str.maketrans("−–—·", "---.")
_INFINITY = 1e300
_SAMPLE_SIZE = 100


def _strip_annotations(text: str) -> str:
    """Reduce a cell such as "<0.01*" or "2.1 (1.2-3.0)" to its number."""
    text = normalize("NFKC", _SUPERSCRIPT.sub(r"\1", text))
    number = _ANNOTATION.sub("", text.translate(_TYPOGRAPHY))
    number = _POWER_OF_TEN.sub("e-", number).replace("- ", "-")
    if number in ("", "-") or NOT_SIGNIFICANT.fullmatch(number):
        return "nan"
    return re.sub(r"(?i)inf$", str(_INFINITY), number)


def _parse_value(text: str) -> float:
    number = parse_number(_strip_annotations(text))
    return math.nan if number is None else number


def _cache_by_column[T](method: Callable[[Sheet, int], T]) -> Callable[[Sheet, int], T]:
    @wraps(method)
    def get_cached(sheet: Sheet, column: int) -> T:
        if (method, column) not in sheet.cache:
            sheet.cache[method, column] = method(sheet, column)
        result: T = sheet.cache[method, column]
        return result

    return get_cached


@dataclass(frozen=True)
class Sheet:
    """A header and the rows below it, as text."""

    source_name: str
    header: list[str]
    #: The non-empty rows, indexed by row number in the file.
    body: pd.DataFrame
    #: The text above the header.
    title: str = ""
    #: Whether the header recurs, as it does in concatenated files.
    has_repeated_header: bool = False
    cache: dict[object, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def from_raw_table(cls, raw_table: RawTable, header_row: int) -> Self:
        """Return the table whose header is the row numbered `header_row`."""
        header, rows = raw_table.get_row(header_row), raw_table.cells.loc[header_row + 1 :]
        start = header.index(next(filter(None, header)))
        head_rows = raw_table.get_head_rows().items()
        title = "\t".join(" ".join(row).strip() for number, row in head_rows if number < header_row)
        rows = rows[~rows.iloc[:, 0].str.startswith("#")]
        cell_counts = rows.ne("").sum(axis=1)
        # In a wide table, a row with one cell is a footnote or the title of a section.
        is_data = cell_counts > (sum(map(bool, header)) > 3)
        single_cells = map("".join, rows[is_data & (cell_counts == 1)].to_numpy())
        is_data[is_data & (cell_counts == 1)] = np.array(
            [not is_section_title(text) for text in single_cells], dtype=bool
        )
        is_equal = rows.eq(raw_table.cells.loc[header_row])
        is_header = is_equal.all(axis=1)
        # A repeated header may have the title of its section in its first cell.
        is_titled = is_equal.iloc[:, start + 1 :].all(axis=1) & (cell_counts > 2) & ~is_header
        body = rows[is_data & ~is_header & ~is_titled]
        shifted = header[:start] + shift_row_name_header(header[start:], body.iloc[:, start:])
        sheet = cls(raw_table.source_name, header, body, title, bool(is_header.any()))
        if shifted != header:
            # The extra column may hold unnamed comments instead, so the cell types decide.
            sheet = min(replace(sheet, header=shifted), sheet, key=cls._count_type_mismatches)
        if is_titled.any():
            return sheet._add_section_column("group", header[start], rows[is_titled].iloc[:, start])
        # The first section's title stands above the header, or in its first cell.
        texts = title.rpartition("\t")[2], header[start]
        first_title = texts[0] if is_header.any() else next(filter(is_section_title, texts), "")
        titles = rows[(cell_counts == 1) & ~is_data].sum(axis=1)
        return sheet._add_section_column("section", first_title, titles)

    def select_rows(self, mask: BoolArray) -> Self:
        return self if mask.all() else replace(self, body=self.body[mask])

    def find_columns(self, patterns: str) -> list[int]:
        """Return the indices of the columns that match `patterns`, in pattern order."""
        return find_columns(self.header, patterns)

    def find_named_column(self, name: str, option: str) -> int:
        """Return the index of the column with the header or the 1-based number `name`."""
        exact = [column for column, cell in enumerate(self.header) if cell == name]
        columns = exact or self.find_columns(re.escape(make_header_key(name)))
        if len(columns) > 1:
            raise InputError(
                f"{self.source_name} has several columns {name!r}. Set `{option}` to the number of "
                f"one: {', '.join(str(column + 1) for column in columns)}."
            )
        if not columns and not (name.isdecimal() and 1 <= int(name) <= len(self.header)):
            raise self.make_missing_column_error(f"column {name!r}", f" Check `{option}`.")
        return columns[0] if columns else int(name) - 1

    @_cache_by_column
    def parse_texts(self, column: int) -> pd.Series[str]:
        """Return the cleaned cells of `column`, with "" for a missing value."""
        cells = self.body.iloc[:, column].astype("str")
        if cells.str.contains(r"[^!-~]|^'").any():
            return cells.map({cell: parse_text(cell) or "" for cell in cells.unique()}).astype(
                "str"
            )
        return cells.mask(cells.str.lower().isin(MISSING_VALUES), "")

    def parse_merged_texts(self, column: int) -> pd.Series[str]:
        """Return `parse_texts`, filled downwards if each value is written once, in merged cells."""
        texts = self.parse_texts(column)
        if texts.iloc[0] and texts[texts.ne("")].is_unique:
            return texts.mask(texts.eq("")).ffill()
        return texts

    @_cache_by_column
    def list_values(self, column: int) -> set[str]:
        """Return the distinct values of `column` that are not missing."""
        return set(self.parse_texts(column).unique().tolist()) - {""}

    @_cache_by_column
    def sample_values(self, column: int) -> list[str]:
        """Return distinct values from throughout `column`, to classify it by."""
        cells = pd.unique(self._get_cells(column))
        texts = map(parse_text, cells[:: len(cells) // _SAMPLE_SIZE + 1])
        return list(dict.fromkeys(filter(None, texts)))

    @_cache_by_column
    def has_flags(self, column: int) -> bool:
        values = self.sample_values(column)
        return bool(values) and all(_TRUE.fullmatch(v) or _FALSE.fullmatch(v) for v in values)

    @_cache_by_column
    def has_numbers(self, column: int) -> bool:
        texts = [text for text in self.sample_values(column) if not NOT_SIGNIFICANT.fullmatch(text)]
        return sum(not math.isnan(_parse_value(text)) for text in texts) > 0.8 * len(texts)

    def has_probabilities(self, column: int) -> bool:
        values = self._convert_logarithms(column, self.parse_values(column))
        return self.has_numbers(column) and not ((values < 0) | (values > 1)).any()

    @_cache_by_column
    def parse_values(self, column: int) -> FloatArray:
        """Return the numbers in `column`, with NaN for any other cell."""
        if (numbers := self._parse_plain_numbers(column)) is not None:
            return numbers
        codes, cells = pd.factorize(self._get_cells(column))
        return np.array([_parse_value(parse_text(cell) or "") for cell in cells])[codes]

    @_cache_by_column
    def parse_numbers(self, column: int) -> FloatArray:
        """Return the numbers in `column`, with NaN for a missing value. Other text is an error."""
        if (numbers := self._parse_plain_numbers(column)) is not None:
            return numbers
        cells = self.parse_texts(column).astype(object).map(_strip_annotations)
        return parse_numbers(cells.astype(object), self._format_location(column))

    def parse_probabilities(self, column: int) -> FloatArray:
        """Return p-values or q-values. "<0.001" is 0.001, and ">0.05" and "NS" are 1."""
        values = self._convert_logarithms(column, self.parse_numbers(column))
        self._validate_cells(column, (values < 0) | (values > 1), "a number from 0 to 1")
        if self._parse_plain_numbers(column) is not None:
            return values
        texts = self.parse_texts(column)
        is_large = texts.str.match("[>≥]") | texts.str.fullmatch(NOT_SIGNIFICANT.pattern)
        # "0.03 NS" failed a stricter test, such as a correction that the table does not show.
        is_large |= texts.str.endswith("NS") & (values <= DEFAULT_MAX_Q)
        return np.where(is_large, 1.0, values)

    def parse_flags(self, column: int) -> BoolArray:
        texts = self.parse_texts(column)
        flags = texts.str.fullmatch(_TRUE.pattern).to_numpy()
        is_invalid = ~flags & ~texts.str.fullmatch(_FALSE.pattern).to_numpy()
        self._validate_cells(column, is_invalid, "TRUE or FALSE")
        return flags

    def make_missing_column_error(self, expected: str, fix: str = "") -> InputError:
        columns = format_values(filter(None, self.header))
        return InputError(f"{self.source_name} has no {expected}. Its columns are {columns}.{fix}")

    @_cache_by_column
    def _parse_plain_numbers(self, column: int) -> FloatArray | None:
        """Return the numbers of a column that needs no cleaning, or else None."""
        cells = self._get_cells(column)
        try:
            numbers = np.where((cells == "NA") | (cells == ""), "nan", cells).astype(np.float64)
        except ValueError:
            return None
        return np.clip(numbers, -_INFINITY, _INFINITY)

    def _get_cells(self, column: int) -> np.ndarray:
        return self.body.iloc[:, column].to_numpy(dtype=object)

    def _convert_logarithms(self, column: int, values: FloatArray) -> FloatArray:
        """Convert a column such as `-log10(q)`, or SAM's `q-value(%)`, to probabilities."""
        if re.fullmatch(r"(?i)(?:q.?value|(?:local)?.?fdr) ?\(%\)", self.header[column]):
            return values / 100
        is_logarithm = re.search(r"log10[pqfa]", make_header_key(self.header[column]))
        return np.power(10, -np.abs(values)) if is_logarithm else values

    def _add_section_column(self, name: str, first_title: str, titles: pd.Series[str]) -> Self:
        """Append a column with the title of each row's section, if the table has sections."""
        if self.body.empty or titles.loc[: self.body.index.max()].empty:
            return self
        sections = titles.reindex(self.body.index, method="ffill").fillna(first_title)
        return replace(self, header=[*self.header, name], body=self.body.assign(section=sections))

    def _count_type_mismatches(self) -> int:
        """Count the numeric columns that hold text, and the taxon columns that hold decimals."""
        numeric = map(self.parse_texts, self.find_columns(_NUMERIC_HEADERS))
        row_names = [] if self.header[0] else [0]
        taxa = map(self.parse_texts, self.find_columns(f"{TAXON} {RANK}") + row_names)
        mismatches = [cells.str.fullmatch(f"{NUMBER}|").mean() < 0.5 for cells in numeric]
        mismatches += [cells.str.fullmatch(r"-?\d+[.,]\d+").mean() > 0.5 for cells in taxa]
        return sum(mismatches)

    def _format_location(self, column: int) -> str:
        return f"{self.source_name}, column {format_values([self.header[column] or column + 1])}"

    def _validate_cells(self, column: int, is_invalid: BoolArray, expected: str) -> None:
        for row, cell in self.body.iloc[is_invalid, column].items():
            value = format_values([clean_cell(str(cell))])
            location = f"{self._format_location(column)}, row {row}"
            raise InputError(f"{location}: {value} should be {expected}.")
