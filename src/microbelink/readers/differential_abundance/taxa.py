"""Detection of the columns that name a result table's taxa."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from microbelink.core.exceptions import InputError
from microbelink.readers.differential_abundance.headers import is_result_header
from microbelink.readers.differential_abundance.table import TAXON, Sheet
from microbelink.readers.taxon_cells import TAXID_HEADER, parse_numeric_names
from microbelink.resolution.lineage import RANK_BY_LETTER

_ROW_NAMES = r"x|1|v1|unnamed0|rown?(ames?)?|rn|index|names?"
#: An identifier of a sequence, a genome or a row, which names no taxon.
_FEATURE_ID = (
    r"(?:[a-z.]{0,16}(?:asv|otu)|e?sv|sp|seq|feature|denovo|x|t__sgb|sgb|msp|mag|bin|gc[af]|mgyg"
    r"|taxa|taxon|marker|[a-z])?[ _.-]{0,2}[\d._]+|x?[0-9a-f]{32,40}|[acgtn]{40,}"
)
_ID_HEADER = r"(representative)?(asv|z?otu|sv|sgb|feature)s?(id|names?|number)? seq(uence)?s?(id)?"
#: A rank prefix, or a capitalized word with an ending of Latin names.
_TAXON_NAME = (
    r"(?:^|[;|. ])[dkpcofgs]__|(?!Genus)[A-Z][a-z]{2,}(?:aceae|ales|ota|etes|utes|ium|ella|us|ia"
    r"|monas|bacter|oides|spira|illi|ea|ix|ipes|myces|vibrio|plasma|ema)(?![a-z])"
)


@dataclass(frozen=True)
class Taxa:
    """The taxa of a table's rows."""

    #: The taxon's name or lineage, or else the row's feature ID or number.
    names: pd.Series[str]
    #: A key that is equal for the rows of one feature.
    features: pd.Series[str]
    #: The indices of all columns that name or identify the taxon.
    columns: set[int]
    #: Whether the numbers among `names` are stated to be NCBI taxids.
    has_taxids: bool


def find_taxa(sheet: Sheet, reserved: Collection[int], column_name: str | None) -> Taxa:
    """Find the taxa in the columns that are not `reserved`, or in the one named `column_name`."""

    def find_columns(patterns: str) -> list[int]:
        matches = sheet.find_columns(patterns)
        return [c for c in matches if c not in reserved and sheet.sample_values(c)]

    ranks = _find_rank_columns(sheet, reserved)
    _check_single_table(sheet, [*find_columns(TAXON), *find_columns("genus species")])
    unnamed = [c for c, cell in enumerate(sheet.header) if not cell and sheet.sample_values(c)]
    # An unnamed column after the first named one holds comments or values.
    first_named = next((c for c, cell in enumerate(sheet.header) if cell), 0)
    row_names = sorted([c for c in unnamed if c <= first_named] + find_columns(_ROW_NAMES))
    candidates = [
        column
        for column in dict.fromkeys(find_columns(TAXON) + find_columns(_ID_HEADER) + row_names)
        if not sheet.has_numbers(column) or _compute_fraction(sheet, column, r"^\d+$") > 0.5
    ]
    assigned = {*reserved, *candidates, *ranks.values()}
    others = [
        c for c, cell in enumerate(sheet.header) if not (c in assigned or is_result_header(cell))
    ]
    by_value = [c for c in others if not sheet.has_numbers(c) and _has_taxon_names(sheet, c)]
    identifiers = [c for c in [*candidates, *others[:1]] if _has_feature_ids(sheet, c, candidates)]
    named = [column for column in candidates if column not in identifiers]
    # A column such as `taxon` may hold codes of no known form.
    likely = [column for column in named if _has_taxon_names(sheet, column)]

    taxids = find_columns(TAXID_HEADER)
    if column_name is not None:
        preferred = [sheet.find_named_column(column_name, "hits_column")]
    elif likely and (not ranks or _has_plain_names(sheet, likely[0], ranks)):
        preferred = likely[:1]
    else:
        preferred = taxids[:1]
    has_taxids = column_name is not None or any(column in taxids for column in preferred)
    sources = [_parse_names(sheet, column) for column in preferred]
    if ranks and column_name is None:
        lineages = _join_ranks(sheet, ranks)
        is_coarse = not ranks.keys() & {"g", "s"} and (named or by_value)
        sources += [*map(sheet.parse_texts, (by_value or named)[:1] if is_coarse else []), lineages]
    fallbacks = [*by_value, *named, *identifiers] or _find_unique_texts(sheet, others)
    sources += [_parse_names(sheet, column) for column in fallbacks]
    if not sources:
        raise sheet.make_missing_column_error("column of taxa", " Set `hits_column`.")
    names = sources[0]
    for source in [*sources[1:], "row " + sheet.body.index.to_series().astype("str")]:
        # A number that stands in for a missing taxon is no taxid.
        names = names.mask(names.eq(""), source.str.replace(r"^(\d+)$", r"feature \1", regex=True))
    # Row numbers differ between the comparisons of one feature, and R appends digits to row names.
    keys = [
        c for c in [*named, *identifiers] if c not in row_names or not _has_row_numbers(sheet, c)
    ]
    features = names
    for column in keys:
        features = features + "\t" + sheet.parse_texts(column)
    return Taxa(names, features, {*candidates, *ranks.values(), *fallbacks}, has_taxids)


def _parse_names(sheet: Sheet, column: int) -> pd.Series[str]:
    """Return a column's texts, with a number restored from R's `X562` or LEfSe's `f_562`."""
    texts = sheet.parse_texts(column).str.replace(r"^(?:X|f_)(\d+)$", r"\1", regex=True)
    return parse_numeric_names(texts, sheet.header[column])


def _check_single_table(sheet: Sheet, columns: list[int]) -> None:
    """Raise `InputError` for tables that stand side by side."""
    first_by_header: dict[str, int] = {}
    for column in columns:
        first = first_by_header.setdefault(sheet.header[column], column)
        if not sheet.parse_texts(first).equals(sheet.parse_texts(column)):
            raise InputError(
                f"{sheet.source_name} has different taxa in columns {first + 1} and {column + 1}, "
                f"both named {sheet.header[column]!r}. Save each table in its own file or sheet."
            )


def _compute_fraction(sheet: Sheet, column: int, pattern: str) -> float:
    """Return the fraction of a sample of the column's distinct values that contain `pattern`."""
    values = sheet.sample_values(column)
    return sum(map(bool, map(re.compile(pattern).search, values))) / max(len(values), 1)


def _has_taxon_names(sheet: Sheet, column: int) -> bool:
    return _compute_fraction(sheet, column, _TAXON_NAME) >= 0.5


def _has_feature_ids(sheet: Sheet, column: int, candidates: Collection[int]) -> bool:
    if column not in candidates and sheet.has_numbers(column):
        return False
    return _compute_fraction(sheet, column, f"(?i)^(?:{_FEATURE_ID})$") > 0.5


def _has_row_numbers(sheet: Sheet, column: int) -> bool:
    return _compute_fraction(sheet, column, r"^(?:marker)?\d+$") > 0.5


def _find_rank_columns(sheet: Sheet, reserved: Collection[int]) -> dict[str, int]:
    """Map each rank's letter to its column."""
    ranks: dict[str, int] = {}
    for letter, rank in RANK_BY_LETTER.items():
        patterns = f"(tax)?{rank}(names?)?" + " superkingdom" * (rank == "domain")
        for column in sheet.find_columns(patterns):
            if column not in reserved and not sheet.has_numbers(column):
                ranks.setdefault(letter, column)
    # `class` is also LEfSe's name for the enriched group.
    if "c" in ranks and not ranks.keys() & {"p", "o"} and not _has_taxon_names(sheet, ranks["c"]):
        del ranks["c"]
    return ranks


def _has_plain_names(sheet: Sheet, column: int, ranks: dict[str, int]) -> bool:
    """Return whether a column of names is more than a label such as `ASV1_Blautia`."""
    is_label = _compute_fraction(sheet, column, r"(?i)(?:asv|otu)[ _.]?\d|[0-9a-f]{32}") > 0.5
    return not (is_label and ranks.keys() & {"g", "s"})


def _join_ranks(sheet: Sheet, ranks: dict[str, int]) -> pd.Series[str]:
    if len(ranks) == 1:
        return sheet.parse_texts(*ranks.values())
    lineages = pd.Series("", sheet.body.index, dtype="str")
    for letter, column in ranks.items():
        names = sheet.parse_texts(column).str.replace(r"^(?:[a-z]|D_\d+)__", "", regex=True)
        lineages += (f";{letter}__" + names).where(names.ne(""), "")
    return lineages.str.removeprefix(";")


def _find_unique_texts(sheet: Sheet, columns: list[int]) -> list[int]:
    """Return the first column if it holds a different text in each row."""
    return [
        column
        for column in columns[:1]
        if len(sheet.list_values(column)) == len(sheet.body)
        and not (sheet.has_numbers(column) or sheet.has_flags(column))
    ]
