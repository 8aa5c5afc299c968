"""HMDAD (Ma et al. 2017): one table."""

import pandas as pd

from microbelink.core.schema import CASE_CONTROL
from microbelink.readers.databases.base import Database, Tables, parse_column
from microbelink.readers.directions import parse_direction
from microbelink.readers.fields import parse_publication_id


def read_records(tables: Tables) -> pd.DataFrame:
    table = tables["associations"]
    columns = {
        "disease": parse_column(table, "disease"),
        "microbe": parse_column(table, "microbe"),
        "study": parse_column(table, "pmid", parse_publication_id),
        "direction": parse_column(table, "evidence", parse_direction),
        "body_site": table["position"],
        "kind": CASE_CONTROL,
    }
    return pd.DataFrame(columns)


_HEADERS = {"associations": "disease microbe position evidence pmid"}
HMDAD = Database("hmdad", "HMDAD", _HEADERS, read_records)
