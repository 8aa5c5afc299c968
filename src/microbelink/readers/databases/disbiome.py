"""Disbiome (Janssens et al. 2018): experiments, and optionally the publications that they cite."""

import pandas as pd

from microbelink.core.schema import CASE_CONTROL
from microbelink.readers.databases.base import Database, Tables, get_cells, parse_column
from microbelink.readers.databases.citations import parse_assay, parse_first_author
from microbelink.readers.directions import parse_direction
from microbelink.readers.fields import (
    parse_publication_id,
    parse_taxid,
    parse_years,
)


def read_records(tables: Tables) -> pd.DataFrame:
    experiments = tables["experiments"]
    paper_ids = parse_column(experiments, "publicationid")
    # An export may have the publications' columns beside those of the experiments.
    papers = tables.get("publications", experiments)
    papers = papers.set_axis(parse_column(papers, "publicationid"))
    papers = papers[~papers.index.duplicated()].reindex(paper_ids).set_axis(experiments.index)
    doi = parse_column(papers, "doi", parse_publication_id)
    pmid = parse_column(
        papers, "pubmedurl" if "pubmedurl" in papers else "pmid", parse_publication_id
    )
    columns = {
        "disease": parse_column(experiments, "diseasename"),
        "microbe": parse_column(experiments, "organismname"),
        "study": pmid.fillna(doi).fillna("disbiome:" + paper_ids),
        "doi": doi,
        "title": parse_column(papers, "title"),
        "authors": parse_column(papers, "firstauthor", parse_first_author),
        "journal": parse_column(papers, "outlet"),
        "assay": parse_column(experiments, "methodname", parse_assay),
        "year": parse_years(get_cells(papers, "yearofpublication")),
        "direction": parse_column(experiments, "qualitativeoutcome", parse_direction),
        "body_site": get_cells(experiments, "samplename"),
        "kind": CASE_CONTROL,
        "host": parse_column(experiments, "hosttype"),
        "taxid": parse_column(experiments, "organismncbiid", parse_taxid),
    }
    return pd.DataFrame(columns)


_HEADERS = {
    "experiments": "diseasename organismname qualitativeoutcome",
    "publications": "publicationid pubmedurl yearofpublication",
}
DISBIOME = Database("disbiome", "Disbiome", _HEADERS, read_records)
