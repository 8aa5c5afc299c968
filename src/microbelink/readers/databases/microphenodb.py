"""MicroPhenoDB (Yao et al. 2020): its core table, which mixes studies with reference works."""

from pathlib import Path

import numpy as np
import pandas as pd

from microbelink.core.schema import CASE_CONTROL, INFECTION
from microbelink.readers.databases.base import Database, Tables, parse_column
from microbelink.readers.directions import parse_direction
from microbelink.readers.fields import parse_publication_id

#: A guide to the diagnosis of infections, cited as if it were a study.
_INFECTION_GUIDE_PMID = "29955859"


def read_records(tables: Tables) -> pd.DataFrame:
    table = tables["associations"]
    # One row of the export is a copy of its header.
    table = table[parse_column(table, "tendency") != "Tendency"]
    disease = parse_column(table, "disease")
    study = parse_column(table, "pmid", parse_publication_id)
    is_reference = parse_column(table, "pmid").str.startswith("NCIT")
    is_reference |= study == _INFECTION_GUIDE_PMID
    corrections = _lookup_corrections(disease.mask(is_reference), study)
    direction = parse_column(table, "tendency", parse_direction)
    columns = {
        "disease": corrections["disease"].fillna(disease),
        "microbe": parse_column(table, "microbe"),
        "study": corrections["study"].fillna(study),
        "direction": direction.mask(is_reference | corrections["study"].notna()),
        # The database uses "Other" for any tissue or swab without a site.
        "body_site": parse_column(table, "position").replace("Other", None),
        "kind": np.where(is_reference, INFECTION, CASE_CONTROL),
    }
    return pd.DataFrame(columns)


def _lookup_corrections(disease: pd.Series[str], study: pd.Series[str]) -> pd.DataFrame:
    """Return the correct `disease` and `study` of each row that has a known error."""
    corrections = pd.read_table(Path(__file__).with_suffix(".tsv"), comment="#", dtype="str")
    corrections["pmids"] = corrections["pmids"].fillna("all").str.split()
    corrections = corrections.explode("pmids").set_index(["label", "pmids"])
    specific, general = (
        corrections.reindex(pd.MultiIndex.from_arrays([disease, pmids])).set_axis(disease.index)
        for pmids in (study, ["all"] * len(study))
    )
    return specific.fillna(general)


_HEADERS = {"associations": "associationid microbe tendency pmid"}
MICROPHENODB = Database("microphenodb", "MicroPhenoDB", _HEADERS, read_records)
