"""Columns and values of the record table and the study table."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from microbelink.core.typing import IntArray

#: The optional columns of the record table, in output order.
EVIDENCE_COLUMNS = ("study", "year", "direction", "body_site", "source", "kind")
#: The columns of the study table, with their dtypes. Readers supply them per record.
STUDY_COLUMNS = {
    "title": "category",
    "authors": "category",
    "journal": "category",
    "year": "Int16",
    "doi": "category",
    "cases": "Int32",
    "controls": "Int32",
    "country": "category",
    "assay": "category",
}
#: Joins the names in `authors`, and the values in `country` and `assay`.
LIST_SEPARATOR = "; "
#: Joins the sources of a record that several sources contain.
SOURCE_SEPARATOR = "; "
#: The last item of `authors` if the source names only the first author.
OTHER_AUTHORS = "et al."
#: A source's identifier and rank for each microbe. Dropped once names are resolved.
TAXON_ID_COLUMNS = ("taxid", "taxon_rank")
#: The columns by which filters and splits select records.
SCOPE_COLUMNS = ("study", "year", "body_site")

#: `BOTH` is the direction of a record whose sources, or whose rows in one source, disagree.
RAISED, LOWERED, BOTH = "raised", "lowered", "both"
OPPOSITE_DIRECTIONS = {RAISED: LOWERED, LOWERED: RAISED}
#: The kinds of record, strongest first.
CASE_CONTROL, COMPARISON, UNRELATED, INFECTION, OTHER_HOST, UNKNOWN_HOST = KINDS = (
    "case-control",
    "other comparison",
    "unrelated comparison",
    "infection reference",
    "other host",
    "unknown host",
)

_DTYPES: dict[str, Any] = (
    dict.fromkeys(EVIDENCE_COLUMNS + TAXON_ID_COLUMNS, "category") | STUDY_COLUMNS
)


def normalize_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Move the optional columns to the end, set their dtypes, and drop the empty ones."""
    columns = {
        name: compress_categories(table[name]) if dtype == "category" else table[name].astype(dtype)
        for name, dtype in _DTYPES.items()
        if has_values(table, name)
    }
    return table.drop(columns=list(_DTYPES), errors="ignore").assign(**columns)


def has_values(table: pd.DataFrame, column: str) -> bool:
    """Return whether `column` exists and has a value in any row."""
    return column in table and bool(table[column].notna().any())


def get_codes(table: pd.DataFrame, column: str) -> IntArray:
    """Return the codes of a categorical column. A missing value or column has the code -1."""
    return table[column].cat.codes.to_numpy() if column in table else np.full(len(table), -1)


def compress_categories(column: pd.Series[Any]) -> pd.Categorical:
    """Return a categorical of the used values only, sorted, so that equal data has equal codes."""
    values = pd.Categorical(column)
    is_used = np.zeros(len(values.categories) + 1, dtype=bool)
    is_used[values.codes] = True
    names = values.categories[is_used[:-1]].astype("str").sort_values()
    return values if names.identical(values.categories) else values.set_categories(names)


def concatenate_tables(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate `tables`, keeping categorical columns and their unused categories."""
    tables = [table.copy(deep=False) for table in tables]
    for name in {name for table in tables for name in table.select_dtypes("category")}:
        members = [table for table in tables if name in table]
        categories = reduce(pd.Index.union, (table[name].cat.categories for table in members))
        for table in members:
            table[name] = table[name].cat.set_categories(categories)
    return pd.concat(tables, ignore_index=True)


def to_signs(directions: pd.Series[str]) -> IntArray:
    """Return 1 for `RAISED`, -1 for `LOWERED`, and 0 for `BOTH` or a missing direction."""
    return np.select([directions == RAISED, directions == LOWERED], [1, -1], 0)


def to_directions(signs: IntArray, undirected: str | None = "") -> ExtensionArray:
    """Return `RAISED` for 1, `LOWERED` for -1, and `undirected` for 0."""
    return pd.array([undirected, RAISED, LOWERED], dtype="str").take(signs)
