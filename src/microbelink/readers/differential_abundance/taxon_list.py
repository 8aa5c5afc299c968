"""Reader for a plain list: one taxon per line, optionally followed by its direction."""

import csv
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_values
from microbelink.core.schema import RAISED
from microbelink.io.cells import clean_cell, parse_number, parse_text
from microbelink.io.headers import find_columns, make_header_key
from microbelink.readers.differential_abundance.formats import DifferentialAbundanceTable
from microbelink.readers.differential_abundance.phrases import is_section_title, parse_phrase
from microbelink.readers.differential_abundance.schema import DEFAULT_MAX_Q
from microbelink.readers.differential_abundance.table import NUMBER, RANK, TAXON
from microbelink.readers.directions import parse_direction
from microbelink.readers.fields import DIRECTION_WORD
from microbelink.readers.taxon_cells import TAXID_HEADER

# `Prevotella 9` is a name, so a space does not delimit a number.
_LINE = re.compile(
    rf"(.*?[^\s,;])(?:[\s,;:]+[\"(]?({DIRECTION_WORD})[\")]?| *[\t,;]\s*\"?({NUMBER})\"?)",
    re.DOTALL,
)
_BULLET = re.compile(r"^(?:[-*•]|\d{1,3}[.)])\s+")
_HEADER = re.compile(f"{TAXON} ({RANK})(names?)? names? x".replace(" ", "|"))
_MAX_LINE_LENGTH = 2_000


def read_list(
    lines: Iterable[tuple[int, str]], source_name: str, split_commas: bool = True
) -> DifferentialAbundanceTable:
    """Read numbered lines. With `split_commas`, commas delimit cells in a line with no tab."""
    entries: list[tuple[int, list[str], str]] = []
    section_word = header = ""
    for number, text in lines:
        line = _BULLET.sub("", text.strip(" \t\r,;\ufeff\u00a0"))
        if not clean_cell(line) or line.startswith(("#", "sep=")):
            continue
        key = make_header_key(line)
        # After another name, `Bacteria` is the domain and not a header.
        if _HEADER.fullmatch(key) and len(entries) < (1 if key == "bacteria" else 5):
            entries.clear()  # The lines above a header are a title.
            header = line
            continue
        parts = _LINE.fullmatch(line) if len(line) < _MAX_LINE_LENGTH else None
        name, value = (parts[1], parts[2] or parts[3]) if parts else (line, "")
        location = f"{source_name}, row {number}"
        if not value and is_section_title(line):
            section_word = _parse_section_title(line, location, is_first=not entries)
            continue
        value = value or section_word
        entries.append((number, _split_names(name, split_commas, location), value))
    for number, names, value in entries:
        if len(names) > 1 and (value or len(entries) > 1):
            raise InputError(
                f"{source_name}, row {number} has several names: {format_values(names, 4)}. "
                "Write one taxon per line, or add a header such as taxon, direction."
            )
    # Numbers without any sign may be magnitudes or p-values, so they imply no direction.
    is_signed = any(value.startswith(("+", "-", "−")) for _, _, value in entries)
    rows = [(name, value) for _, names, value in entries for name in names]
    numbers = np.array([_parse_value(value) for _, value in rows])
    if (
        not is_signed
        and ((numbers > DEFAULT_MAX_Q) & (numbers < 1)).any()
        and not (numbers > 1).any()
    ):
        raise InputError(
            f"{source_name} has numbers from 0 to 1 under no header, which may be p-values or "
            "effects. Add a header such as taxon, q_value or taxon, log2FC."
        )
    effects = numbers if is_signed else np.nan
    table = pd.DataFrame(
        {
            "name": [name for name, _ in rows],
            "sign": [_parse_sign(value, is_signed) for _, value in rows],
            "significant": True,
            "effect": effects,
            "q_value": np.nan,
            "statistic": effects,
        }
    )
    has_taxids = bool(find_columns([header], TAXID_HEADER))
    return DifferentialAbundanceTable("list", table, "every row", has_taxids=has_taxids)


def _parse_section_title(title: str, location: str, is_first: bool) -> str:
    """Return the direction that a line such as "Increased:" gives the names below it."""
    text = title.strip(" :")
    if direction := parse_direction(text):
        return direction
    if is_first and not parse_phrase(text):  # The title of the whole list.
        return ""
    raise InputError(
        f"{location}: the heading {format_values([title])} names a group or a comparison. Write "
        "one comparison, with 'up' or 'down' after each taxon."
    )


def _parse_value(value: str) -> float:
    number = parse_number(value)
    return np.nan if number is None else number


def _split_names(text: str, split_commas: bool, location: str) -> list[str]:
    delimiter = "," if split_commas and "\t" not in text else "\t"
    try:
        cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(
            f"{location} is not a taxon name ({error}). Write one per line."
        ) from error
    names = [name for cell in cells if (name := parse_text(cell))]
    # R and pandas write a row number before the name.
    return names[1:] if len(names) == 2 and names[0].isdecimal() else names


def _parse_sign(value: str, is_signed: bool) -> int:
    if re.fullmatch(NUMBER, value):
        return int(np.sign(parse_number(value) or 0)) * is_signed
    return 0 if not value else 1 if parse_direction(value) == RAISED else -1
