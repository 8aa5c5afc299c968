"""The result of `match`, as one HTML file."""

import json
from pathlib import Path

import pandas as pd

from microbelink.core.exceptions import InputError
from microbelink.core.statistics import MAX_FDR
from microbelink.core.typing import FilePath
from microbelink.io.escaping import escape_control_characters
from microbelink.io.result import Result
from microbelink.io.write import check_output_path, map_text
from microbelink.matching.alignment import Resolution
from microbelink.matching.disease_ranking import get_significant_diseases
from microbelink.matching.replication import PREDICTED_FRACTION, STATUSES
from microbelink.matching.result import MatchResult
from microbelink.matching.summary import INFERRED
from microbelink.report.html import PAGE_FORMATS, write_page
from microbelink.report.packing import pack_table
from microbelink.report.payload import pack_records
from microbelink.report.provenance import build_directory_stripper, describe_provenance

#: How often `match` finds the disease of a later study, as `benchmarks/match.py later` writes it.
RATES_PATH = Path(__file__).parent / "assets" / "match_rates.json"


def write_match_page(result: Result, path: FilePath) -> None:
    """Write the result of `match` as one HTML file that works offline.

    The page's tables can be sorted, filtered and downloaded. It shows the names of the input
    files, but not their directories.

    Parameters
    ----------
    result : Result
        The return value of `match`.
    path : str or path-like
        The output file, with the extension `.html` or `.htm`. It is written atomically.

    Raises
    ------
    InputError
        If `result` is not from `match`, or if `path` has another extension or cannot be written.
    """
    if not isinstance(result, MatchResult):
        raise InputError(f"`result` must be a result of match, not {type(result).__name__}.")
    check_output_path(path, PAGE_FORMATS)
    metadata, associations = result.about, result.associations
    strip_directories = build_directory_stripper(
        metadata["hits_from"], metadata["data"], metadata["sets"]
    )
    tables = {name: map_text(table, strip_directories) for name, table in result.tables.items()}
    provenance = describe_provenance(associations)
    diseases = [*metadata.get("named_diseases", ()), *metadata.get("subtypes", ())]
    records = associations.evidence
    records = records[records["row"].isin(associations.diseases.get_indexer(pd.Index(diseases)))]
    payload = {
        **pack_records(associations, records),
        "tables": {name: pack_table(table) for name, table in tables.items()},
        "source_name": escape_control_characters(strip_directories(metadata["hits_from"])),
        "restrictions": provenance.restrictions,
        "disease": metadata["disease"] and escape_control_characters(metadata["disease"]),
        "statuses": STATUSES,
        "top": metadata["top"],
        "max_fdr": MAX_FDR,
    }
    rates = json.loads(RATES_PATH.read_bytes())
    context = {
        "result": result,
        "rates": {name: f"{rate:.0%}" for name, rate in rates.items()},
        "provenance": provenance,
        "is_site_inferred": metadata["site_source"] == INFERRED,
        "unresolved": tables["hits"][tables["hits"]["resolution"] == Resolution.UNRESOLVED],
        "strip_directories": strip_directories,
        "predicted_share": PREDICTED_FRACTION,
        "significant_diseases": get_significant_diseases(result.ranking),
    }
    write_page(path, "match", payload, result.notes, **context)
