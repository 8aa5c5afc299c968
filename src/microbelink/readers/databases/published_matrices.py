"""The MNNMDA paper's three matrices, in the authors' order."""

from pathlib import Path

import numpy as np
import pandas as pd

from microbelink.core.arrays import build_indicator
from microbelink.core.entities import Entities
from microbelink.core.records import Records
from microbelink.core.typing import IntArray
from microbelink.io.read import read_raw_table, read_raw_tables
from microbelink.io.source import read_content


def read_hmdad(links: Path, diseases: Path, microbes: Path) -> Records:
    rows, columns, _ = np.loadtxt(links, dtype=int).T
    tables = (read_raw_table(path).cells for path in (diseases, microbes))
    return _build_records(rows - 1, columns - 1, *(table[[1, 0]] for table in tables))


def read_disbiome(workbook: Path) -> Records:
    sheets = read_raw_tables(read_content(workbook))
    links, diseases, microbes = (sheet.get_rows_below(1) for sheet in sheets)
    return _build_records(
        links["disease_id"].to_numpy(dtype=int) - 1,
        links["organism_id"].to_numpy(dtype=int) - 1,
        diseases[["disease_name", "disease_id"]],
        microbes[["organism_name", "organism_id"]],
    )


def read_combined(links: Path, diseases: Path, microbes: Path) -> Records:
    columns, rows, labels = np.loadtxt(links, dtype=int).T
    # Some names differ only in whitespace, so the cells are not cleaned.
    tables = (pd.read_table(path, header=None, na_filter=False) for path in (diseases, microbes))
    return _build_records(rows[labels == 1], columns[labels == 1], *tables)


def _build_records(rows: IntArray, columns: IntArray, *name_tables: pd.DataFrame) -> Records:
    """Order each axis by the numbers in the second column of its table of names."""
    diseases, microbes = (
        Entities.from_names(table.iloc[np.argsort(table.iloc[:, 1].to_numpy(dtype=int)), 0])
        for table in name_tables
    )
    links = build_indicator(rows, columns, (len(diseases), len(microbes)))
    return Records.from_labels(diseases, microbes, links, "data")
