"""Options for reading an association table, and the headers that identify its columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_values
from microbelink.core.typing import ENTITY_TYPES
from microbelink.io.headers import make_header_key, match_header

#: An export marks axes whose names and order must be kept with these columns, or this corner cell.
AXIS_ORDER_COLUMNS = {"disease": "disease_axis_order", "microbe": "microbe_axis_order"}
EXACT_CORNER = "disease (exact names)"

#: The header keys of each role, the most specific first.
_HEADER_KEYS = {
    "disease": "disease condition phenotype disorder diagnosis illness trait",
    "microbe": "microbe organism taxon taxa microorganism bacteria bacterium microbiota species "
    "genus taxonomy lineage taxid ncbitaxid",
    "label": "label association associated interaction known",
    "pmid": "pmid pubmedid pubmed pubmedurl",
    "doi": "doi",
    "study": "study studyid reference publication paper citation article referenceid",
    "year": "year publicationyear yearofpublication pubyear yearpublished studyyear "
    "publicationdate",
    "direction": "direction directionofchange change trend tendency regulation alteration "
    "abundancechange effectdirection qualitativeoutcome log2foldchange log2fc logfc "
    "changeof(microbe|abundance) changeinabundance relation relationship",
    "body_site": "bodysite site samplesite samplingsite anatomicalsite sampletype specimen "
    "bodyhabitat habitat niche tissue position (microbiota|microbiome|collection)site "
    "samplelocation samplesource",
    "source": "source database",
    "kind": "kind",
    "taxid": "taxid ncbitaxid ncbiid taxonid taxonomyid ncbitaxonid ncbitaxonomyid "
    "(microbe|organism)(ncbi)?(tax|taxon|taxonomy)id",
    "taxon_rank": "taxonrank taxonomicrank taxrank taxonomiclevel taxonlevel",
    "title": "title (study|publication|paper|article)title",
    "authors": "author firstauthor",
    "journal": "journal",
    "cases": "cases ncases numberofcases casecount",
    "controls": "controls ncontrols numberofcontrols controlcount",
    "country": "country",
    "assay": "assay sequencingtype sequencingmethod",
    **{name: make_header_key(name) for name in AXIS_ORDER_COLUMNS.values()},
}
_PATTERNS = {
    role: " ".join(f"{key} {key}s {key}name {key}names" for key in keys.split())
    for role, keys in _HEADER_KEYS.items()
}


@dataclass(frozen=True)
class ReadOptions:
    """The layout of a file, as far as the caller specifies it."""

    rows: Literal["diseases", "microbes"] | None = None
    sheet: str | None = None
    #: A header, or a column number from 1 in a table without a header.
    disease_column: str | None = None
    microbe_column: str | None = None
    label_column: str | None = None

    def __post_init__(self) -> None:
        if self.rows not in (None, "diseases", "microbes"):
            raise InputError(f"`rows` must be 'diseases' or 'microbes', not {self.rows!r}.")

    def get_explicit_columns(self) -> dict[str, str]:
        """Return the explicitly specified columns, by role."""
        columns = {role: getattr(self, f"{role}_column") for role in (*ENTITY_TYPES, "label")}
        return {role: str(column) for role, column in columns.items() if column is not None}

    def find_columns(self, header: Sequence[str]) -> dict[str, list[int]]:
        """Map each role in `header` to the indices of its best-matching columns."""
        names = self.get_explicit_columns()
        explicit = {role: re.escape(make_header_key(name)) for role, name in names.items()}
        # Explicit columns are matched first, so that no other role takes them.
        columns = match_header(header, explicit | _PATTERNS | explicit, ignore_brackets=True)
        return {role: columns[role] for role in _PATTERNS if role in columns}


def get_corner_role(cell: str) -> str | None:
    """Return the entity type of a matrix's rows from a corner cell such as `taxon/condition`."""
    roles = ReadOptions().find_columns(re.split(r"[\\/×]| x | by ", cell)[:1])
    return next((role for role in ENTITY_TYPES if role in roles), None)


def make_missing_column_error(
    source_name: str, header: Sequence[str], options: ReadOptions
) -> InputError:
    columns, names = options.find_columns(header), options.get_explicit_columns()
    missing = [role for role in dict.fromkeys([*ENTITY_TYPES, *names]) if role not in columns]
    expected = " or ".join(repr(names[role]) if role in names else role for role in missing)
    parameters = " and ".join(f"`{role}_column`" for role in missing)
    return InputError(
        f"{source_name} has no {expected} column. "
        f"Its columns are {format_values(filter(None, header))}.\n"
        f"Set {parameters} to the header, or to the column number from 1 if there is no header."
    )
