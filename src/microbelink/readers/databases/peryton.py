"""Peryton (Skoufos et al. 2021): one table, in which `group_two` is not always a control."""

import pandas as pd

from microbelink.core.schema import LOWERED, RAISED
from microbelink.readers.databases.base import Database, Tables, get_cells, parse_column
from microbelink.readers.databases.citations import (
    parse_assay,
    parse_first_author,
    read_sample_sizes,
)
from microbelink.readers.databases.comparisons import classify_comparisons
from microbelink.readers.directions import parse_direction
from microbelink.readers.fields import (
    parse_publication_id,
    parse_taxid,
    parse_years,
)


def read_records(tables: Tables) -> pd.DataFrame:
    table = tables["associations"]
    disease = parse_column(table, "diseasename")
    doi = parse_column(table, "publicationdoi", parse_publication_id)
    comparisons = classify_comparisons(
        disease,
        parse_column(table, "groupone"),
        parse_column(table, "grouptwo"),
        parse_column(table, "relationshipname", _parse_relationship),
    )
    columns = {
        "disease": comparisons["disease"],
        "microbe": parse_column(table, "microbescientificname"),
        "study": parse_column(table, "publicationpmid", parse_publication_id).fillna(doi),
        "doi": doi,
        "title": parse_column(table, "publicationtitle"),
        "authors": parse_column(table, "publicationfirstauthor", parse_first_author),
        "journal": parse_column(table, "publicationjournal"),
        "assay": parse_column(table, "experimentalmethodname", parse_assay),
        **read_sample_sizes(table, "subjectsgroupone", "subjectsgrouptwo", comparisons),
        "year": parse_years(get_cells(table, "publicationyear")),
        "direction": comparisons["direction"],
        "body_site": get_cells(table, "samplesoriginname"),
        "kind": comparisons["kind"],
        "host": parse_column(table, "hostspeciesname"),
        "taxid": parse_column(table, "microbencbitaxid", parse_taxid),
        "taxon_rank": parse_column(table, "taxrankname").str.lower().replace("no rank", None),
    }
    return pd.DataFrame(columns)


def _parse_relationship(cell: str) -> str | None:
    """Parse a direction, or the detection of a taxon in only one of the groups."""
    return {"present": RAISED, "absent": LOWERED}.get(cell.strip().lower(), parse_direction(cell))


_HEADERS = {"associations": "diseasename microbescientificname relationshipname"}
PERYTON = Database("peryton", "Peryton", _HEADERS, read_records)
