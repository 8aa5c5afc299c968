"""Parsers for the cells of a record: label, study, year, direction, taxid and body site."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from microbelink.core.exceptions import InputError
from microbelink.core.schema import BOTH, LOWERED, RAISED
from microbelink.io.cells import (
    clean_cell,
    factorize_column,
    is_rounded,
    normalize_number_text,
    parse_number,
    parse_text,
    to_categorical,
)
from microbelink.readers.directions import parse_direction
from microbelink.resolution.body_sites import parse_sites

#: The reason for skipping a row that lacks a name.
UNNAMED = "no disease or no microbe"
#: The result of `parse_labels` for text that is not a label.
INVALID_LABEL = 2

_LABEL_WORDS = {"true": 1, "yes": 1, "y": 1, "x": 1, "false": 0, "no": 0, "n": 0}
_PMID = re.compile(
    r"(?:pmid|pubmed(?: ?id)?|\S*(?:pubmed\.ncbi\.nlm\.nih\.gov|/pubmed|/labs/articles))?"
    r"[\s:/]*(?:\?term=)?"
    r"0*([1-9]\d{0,8})/?(?:\?\S*)?",
    re.IGNORECASE,
)
_DOI = re.compile(
    r"(?:doi|\S*doi\.org|https?://\S*?(?=/10\.))?[\s:/]*(10\.\d{4,9}/\S+?)\.?", re.IGNORECASE
)
_TAXID = re.compile(r"(?:ncbi|taxon|ta?x|id|[\s:_])*+([1-9]\d*)(?:\.0)?", re.IGNORECASE)
#: A label that is the same study in every file: a PMID, a DOI, or one qualified by its source.
#: A shorter number is a row of the file's own list of studies.
_GLOBAL_STUDY = re.compile(r"\d{6,}|10\.\d{4,9}/\S+|(disbiome|bugsigdb|.+\.[a-z]{2,7}):\S.*")
#: A spreadsheet's error value, such as #REF!.
_CELL_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_COUNT = re.compile(r"(?:n ?= ?)?(\d{1,9})", re.IGNORECASE)
_YEAR = re.compile(r"(?<![\d.])(1[89]|20)\d\d(?!\d)")
#: Pattern of a cell or token that is one direction word or symbol and nothing else.
DIRECTION_WORD = (
    r"(?i:raised|lower(?:ed)?|(?:in|de)creased?|elevated|reduced|enriched|depleted|high(?:er)?|low"
    r"|up|down|[↑↓▲▼+−–-])"
)
_SIGNED_NUMBER = re.compile(r"([-−–+]?)(\d*[.,]?\d+)(e[-+]?\d+)?", re.IGNORECASE)


def parse_labels(cells: np.ndarray, missing: int) -> np.ndarray:
    """Parse an array of text as 1, 0, -1 or `INVALID_LABEL`. An empty cell becomes `missing`."""

    def parse_label(cell: str) -> int:
        if (number := parse_number(cell)) is None:
            return _LABEL_WORDS.get(clean_cell(cell).casefold(), INVALID_LABEL)
        if math.isnan(number):
            return missing
        return int(number) if number in (-1, 0, 1) else INVALID_LABEL

    codes, distinct = pd.factorize(cells.ravel())
    return np.array(list(map(parse_label, distinct)), dtype=np.int8)[codes].reshape(cells.shape)


def make_label_error(location: str, cell: object) -> InputError:
    problem = "the label is empty" if cell == "" else f"{cell!r} is not a label"
    return InputError(
        f"{location}: {problem}. "
        "Use 1 for a known link, 0 for unknown and -1 for a confirmed non-association."
    )


def parse_publication_id(cell: str) -> str | None:
    """Return the bare PMID or lowercase DOI in `cell`, or None."""
    text = normalize_number_text(cell)
    regex_match = _PMID.fullmatch(text) or _DOI.fullmatch(text)
    return regex_match[1].lower() if regex_match else None


def parse_study_ids(cell: str) -> tuple[str, ...]:
    """Return the publications that `cell` lists, or else its text as the name of one study."""
    if cell.isascii() and cell.isdigit() and cell[0] != "0":
        return (cell,)
    # Many papers would share a PMID that a spreadsheet has rounded.
    if (text := parse_text(cell)) is None or is_rounded(text) or _CELL_ERROR.fullmatch(text):
        return ()
    if publication_id := parse_publication_id(text):
        return (publication_id,)
    parts = filter(None, re.split(r"\s*[;,|]\s*|(?<=\d{5}) (?=\d{5})", text))
    ids = [parse_publication_id(part) for part in parts]
    return tuple(dict.fromkeys(filter(None, ids))) if all(ids) else (text,)


def is_global_study(study: str) -> bool:
    """Return whether the parsed `study` identifies a study outside its own file."""
    return _GLOBAL_STUDY.fullmatch(study) is not None


def parse_taxid(cell: str) -> str | None:
    """Return the digits of the NCBI taxid in `cell`, or None."""
    regex_match = _TAXID.fullmatch(normalize_number_text(cell))
    return regex_match[1] if regex_match else None


def parse_directions(
    cells: pd.Series[Any], allow_both: bool = False, diseases: pd.Series[Any] | None = None
) -> pd.Categorical:
    """Parse a column of direction words, signs or signed numbers.

    `diseases` holds the disease of each row, which a phrase may name.
    """
    texts = set(map(clean_cell, factorize_column(cells)[1]))
    directions = {text: BOTH for text in texts if allow_both and text.casefold() == BOTH}
    # A dash is a missing value, unless the column also has a plus sign.
    if "+" in texts:
        directions |= dict.fromkeys("-−–", LOWERED)
    # Numbers that are all positive may be ratios, in which 0.5 means lowered.
    numbers = {
        number[0]: LOWERED if number[1].strip("+") else RAISED
        for number in map(_SIGNED_NUMBER.fullmatch, texts)
        if number and number[2].strip("0.,")
    }
    if LOWERED in numbers.values():
        directions |= numbers
    if diseases is None:
        return to_categorical(
            cells, lambda cell: directions.get(clean_cell(cell)) or parse_direction(cell)
        )
    (cell_codes, phrases), (disease_codes, names) = map(factorize_column, (cells, diseases))
    codes, keys = pd.factorize(cell_codes.astype(np.int64) * len(names) + disease_codes)
    pairs = ((phrases[key // len(names)], names[key % len(names)]) for key in keys.tolist())
    values = [
        directions.get(clean_cell(phrase)) or parse_direction(phrase, name)
        for phrase, name in pairs
    ]
    return pd.Categorical(pd.array(values, dtype="str")).take(codes)


def parse_counts(cells: pd.Series[Any]) -> pd.arrays.IntegerArray:
    """Return the number of subjects in each cell, such as 40 or "n = 40"."""
    codes, distinct = factorize_column(cells)
    matches = (_COUNT.fullmatch(normalize_number_text(cell)) for cell in distinct)
    counts = pd.array([int(match[1]) if match else None for match in matches], dtype="Int32")
    return counts.take(codes, allow_fill=True)


def parse_years(cells: pd.Series[Any]) -> pd.arrays.IntegerArray:
    """Return the year in each cell, which may hold a number or a date."""
    codes, distinct = factorize_column(cells)
    matches = (_YEAR.search(normalize_number_text(cell)) for cell in distinct)
    years = pd.array([int(match[0]) if match else None for match in matches], dtype="Int16")
    return years.take(codes, allow_fill=True)


def explode_column(
    table: pd.DataFrame, column: str, split: Callable[[str], Sequence[str]]
) -> pd.DataFrame:
    """Return one row for each value that `split` finds in a cell, and one if it finds none."""
    codes, distinct = factorize_column(table[column])
    # The last group serves the code -1, a missing cell.
    missing: Sequence[str | None] = [None]
    groups = [*(split(cell) or missing for cell in distinct), missing]
    values = pd.Categorical(pd.array([value for group in groups for value in group], dtype="str"))
    sizes = np.array([len(group) for group in groups])
    if sizes.max() > 1:
        counts, ends = sizes[codes], np.cumsum(sizes)[codes]
        table = table.iloc[np.repeat(np.arange(len(table)), counts)]
        codes = np.repeat(ends - np.cumsum(counts), counts) + np.arange(len(table))
    return table.assign(**{column: values[codes]})


def explode_sites(table: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each body site that the `body_site` text describes."""
    return explode_column(
        table, "body_site", lambda cell: parse_sites(parse_text(normalize_number_text(cell)) or "")
    )
