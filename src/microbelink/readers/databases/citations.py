"""Parsers for the cells that describe a study: its authors, sample sizes and assay."""

import re

import pandas as pd

from microbelink.core.schema import CASE_CONTROL, LIST_SEPARATOR, OTHER_AUTHORS
from microbelink.io.cells import parse_text
from microbelink.readers.databases.base import get_cells

_INITIALS = re.compile(r"(?:[A-Z]\.[\s-]*)+|[A-Z]{1,3}")
_ASSAY_NAMES = {
    "16s": "16S rRNA sequencing",
    "16srrnasequencing": "16S rRNA sequencing",
    "18s": "18S rRNA sequencing",
    "its/its2": "ITS sequencing",
    "wms": "Shotgun sequencing",
}


def parse_authors(cell: str) -> str | None:
    """Parse an author list in the style "Jin Y, Liu Y and Wei Y" or "Jin, Y., & Liu, Y."."""
    text = parse_text(cell) or ""
    names: list[str] = []
    for item in map(str.strip, re.split(r";" if ";" in text else r",|\band\b|&", text)):
        if names and _INITIALS.fullmatch(item):
            names[-1] += " " + re.sub(r"[.\s-]", "", item)
        elif item:
            names.append(item)
    return LIST_SEPARATOR.join(names) or None


def parse_first_author(cell: str) -> str | None:
    """Return the author list of a source that names only the first author."""
    name = parse_text(re.sub(r",? et\.? al\.?\s*$", "", cell))
    return name and f"{name}{LIST_SEPARATOR}{OTHER_AUTHORS}"


def parse_assay(cell: str) -> str | None:
    """Return the name of an assay, with BugSigDB's codes spelled out."""
    return _ASSAY_NAMES.get("".join(cell.lower().split())) or parse_text(cell)


def read_sample_sizes(
    table: pd.DataFrame, group_column: str, reference_column: str, comparisons: pd.DataFrame
) -> dict[str, pd.Series[int]]:
    """Return `cases` and `controls` of each case-control row, given `classify_comparisons`."""
    group, reference = (
        pd.to_numeric(get_cells(table, column), errors="coerce").astype(float)
        for column in (group_column, reference_column)
    )
    is_swapped, is_case_control = comparisons["is_swapped"], comparisons["kind"] == CASE_CONTROL
    sizes = {
        "cases": group.mask(is_swapped, reference),
        "controls": reference.mask(is_swapped, group),
    }
    return {
        name: size.where(is_case_control & size.between(1, 1e9) & (size % 1 == 0)).astype("Int32")
        for name, size in sizes.items()
    }
