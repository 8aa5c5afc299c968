"""Microbes that are not plain names: numbers, qualified labels, rank columns and lists."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from microbelink.core.entities import Identity
from microbelink.io.cells import factorize_column, normalize_number_text, parse_text, to_categorical
from microbelink.io.headers import find_columns, match_header
from microbelink.readers.fields import parse_taxid
from microbelink.resolution.lineage import LETTER_BY_RANK, is_placeholder, parse_lineage
from microbelink.resolution.resolver import identify_names

#: Headers that state that a number is an NCBI taxid. QIIME's `taxon_id` may hold any identifier.
TAXID_HEADER = r"(ncbi)?taxids? ncbi(tax(on(omy)?)?)?ids? taxonomyids?"
_QUALIFIED_NAME = re.compile(
    rf"(.+) \[(?!\])({'|'.join(LETTER_BY_RANK)}|[a-z ]+(?= NCBI))? ?(?:NCBITaxon:(\d+))?\]",
    re.DOTALL,
)


def parse_numeric_names(names: pd.Series[str], header: str) -> pd.Series[str]:
    """Reduce `1,678` or `1678.0` to its digits. Under `OTU` it becomes `OTU1678`, no taxid."""
    prefix = kind[0].upper() if (kind := re.search(r"(?i)otu|asv|sgb|^sv", header)) else ""
    numbers = {
        name: prefix + digits
        for name in factorize_column(names)[1]
        if name[:1].isdigit() and (digits := normalize_number_text(name)).isdecimal()
    }
    return names.map(lambda name: numbers.get(name, name)) if numbers else names


def interpret_numbers(table: pd.DataFrame, header: str) -> pd.DataFrame:
    """Mark the numbers in the column `microbe` as taxids or feature IDs, if `header` says which."""
    table = table.assign(microbe=parse_numeric_names(table["microbe"], header).astype("category"))
    if find_columns([header], TAXID_HEADER):
        table["taxid"] = to_categorical(table["microbe"], parse_taxid)
    return table


def qualify_name(name: str, identity: Identity) -> str:
    """Return a matrix's label for a microbe whose name alone does not identify it."""
    label = f"{name} [{' '.join(filter(None, [identity.rank, identity.id]))}]"
    return label if _QUALIFIED_NAME.fullmatch(label) else name


def parse_qualified_names(labels: Sequence[str]) -> pd.DataFrame:
    """Return the `microbe`, `taxon_rank` and `taxid` in each label. It inverts `qualify_name`."""
    matches = map(_QUALIFIED_NAME.fullmatch, labels)
    rows = [
        m.groups() if m else (label, None, None) for m, label in zip(matches, labels, strict=True)
    ]
    taxa = pd.DataFrame(rows, columns=["microbe", "taxon_rank", "taxid"], dtype="str")
    taxa["microbe"] = taxa["microbe"].mask(taxa["microbe"].duplicated(keep=False), labels)
    return taxa.dropna(axis=1, how="all")


def find_rank_columns(header: Sequence[str], microbe_index: int) -> dict[str, int]:
    """Map rank letters to column indices, top down, if the microbe column is one of several."""
    matches = match_header(header, {rank: f"{rank}(name)?" for rank in LETTER_BY_RANK})
    indices = {LETTER_BY_RANK[rank]: columns[0] for rank, columns in matches.items()}
    return indices if len(indices) > 1 and microbe_index in indices.values() else {}


def get_lowest_taxa(columns: Mapping[str, pd.Series[Any]]) -> pd.DataFrame:
    """Return the `microbe` and `taxon_rank` of the lowest filled rank in each row."""
    levels = pd.DataFrame(
        {letter: to_categorical(columns[letter], parse_text) for letter in columns}
    )
    groups = levels.groupby(list(columns), dropna=False, sort=False).ngroup()
    distinct = levels[~groups.duplicated()]
    taxa = [_get_lowest_taxon(row.dropna().to_dict()) for _, row in distinct.iterrows()]
    return pd.DataFrame(taxa, columns=["microbe", "taxon_rank"], dtype="category").iloc[groups]


def _get_lowest_taxon(levels: Mapping[Any, str]) -> tuple[str, str]:
    names = {letter: re.sub(r"^[a-z]__", "", name) for letter, name in levels.items()}
    lineage = "; ".join(f"{letter}__{name}" for letter, name in names.items() if name)
    name, rank = parse_lineage(lineage)[-1]
    # "uncultured" and "UCG-002" are meaningful only with the ranks above them.
    return lineage if is_placeholder(name) or re.search(r"\d", name) else name, rank


def split_taxon_lists(cells: Sequence[str]) -> dict[str, list[str]]:
    """Map each cell that lists several microbes, such as "Dorea, Blautia", to their names."""
    lists = {
        cell: [name for name in re.split(r"\s*[,;]\s*(?:and )?", cell) if name]
        for cell in cells
        if ("," in cell or ";" in cell) and len(parse_lineage(cell.replace(",", ";"))) == 1
    }
    names = sorted({name for parts in lists.values() for name in parts if not name.isdecimal()})
    identities = identify_names("microbe", names) if names else []
    taxa = {name for name, identity in zip(names, identities, strict=True) if identity.id}
    # A comma also occurs within one name, as in "Escherichia coli, strain Nissle".
    return {cell: parts for cell, parts in lists.items() if len(taxa.intersection(parts)) > 1}
