"""Recognition and reading of database exports."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_count
from microbelink.core.notes import Note, Severity
from microbelink.core.records import Exclusion, Records
from microbelink.core.schema import INFECTION, OTHER_HOST, UNKNOWN_HOST, UNRELATED, has_values
from microbelink.io.cells import RawTable
from microbelink.io.headers import make_header_key
from microbelink.readers.databases.base import Database
from microbelink.readers.databases.bugsigdb import BUGSIGDB, WIKI_EXPORTS
from microbelink.readers.databases.disbiome import DISBIOME
from microbelink.readers.databases.hmdad import HMDAD
from microbelink.readers.databases.microphenodb import MICROPHENODB
from microbelink.readers.databases.peryton import PERYTON
from microbelink.readers.fields import UNNAMED, explode_sites
from microbelink.readers.options import ReadOptions

DATABASES = (HMDAD, DISBIOME, PERYTON, MICROPHENODB, BUGSIGDB)

#: Receives the name of a condition, and its `condition_id` or None.
type DiseasePredicate = Callable[[str, str | None], bool]

_FILTER_COLUMNS = ["host", "condition_id", "is_incomplete"]
_HUMAN_HOSTS = ("homo sapiens", "human", "humans")
_EXCLUDED_KINDS = {
    OTHER_HOST: "not in humans",
    UNKNOWN_HOST: "host not stated",
    INFECTION: "from a reference on infections",
    UNRELATED: "comparison not about the disease",
}
_NOT_A_DISEASE = "condition is not a disease"
_INCOMPLETE = "curation is incomplete"
#: The reasons for skipping a record that `keep_all` overrides.
_EXCLUSIONS = (*_EXCLUDED_KINDS.values(), _NOT_A_DISEASE, _INCOMPLETE)


class ExportTable(NamedTuple):
    """One table of a database export."""

    database: Database
    name: str
    source_name: str
    table: pd.DataFrame


def recognize_export(raw_table: RawTable) -> ExportTable | None:
    """Return `raw_table` as a table of the first database whose header it has, or None."""
    for (row_number, row), database in product(raw_table.get_head_rows().items(), DATABASES):
        keys = list(map(make_header_key, row))
        for name, headers in database.headers.items():
            required = headers.split()
            if not set(required) <= set(keys):
                continue
            # HMDAD's headers are common words. Another recognized column means a user's table.
            other_keys = [key for key in keys if key not in required]
            if database is HMDAD and ReadOptions().find_columns(other_keys):
                continue
            table = raw_table.cells.loc[row_number + 1 :].set_axis(keys, axis=1)
            table = table.loc[:, ~table.columns.duplicated()]
            # Concatenated files repeat their header.
            is_header = table[required[-1]] == row[keys.index(required[-1])]
            return ExportTable(database, name, raw_table.source_name, table[~is_header])
    return None


def list_missing_tables(exports: Sequence[ExportTable]) -> list[str]:
    """Return the BugSigDB wiki exports that are needed to complete `exports`."""
    names = {export.name for export in exports if export.database is BUGSIGDB}
    return [name for name in WIKI_EXPORTS if names & set(WIKI_EXPORTS) and name not in names]


def read_exports(
    exports: Sequence[ExportTable], is_disease: DiseasePredicate | None
) -> list[Records]:
    """Return the records of each database. Without `is_disease`, no exclusion applies."""
    groups = (
        [export for export in exports if export.database is database] for database in DATABASES
    )
    return [_read_database(group, is_disease) for group in groups if group]


def _read_database(exports: Sequence[ExportTable], is_disease: DiseasePredicate | None) -> Records:
    database, _, source_name, _ = exports[0]
    tables = {
        name: pd.concat([table for _, key, _, table in exports if key == name], ignore_index=True)
        for name in {export.name for export in exports}
    }
    if missing := list_missing_tables(exports):
        raise InputError(
            f"{source_name} is one of BugSigDB's three exports, and needs its "
            f"{' and '.join(missing)} too. Give all three files, or full_dump.csv."
        )
    if database is DISBIOME and "experiments" not in tables:
        raise InputError(
            f"{source_name} holds Disbiome's publications only. Give its experiments too."
        )
    table = database.read_records(tables).reset_index(drop=True)
    table = table.dropna(how="all", subset=["disease", "microbe"])
    notes = []
    if has_values(table, "host"):
        hosts = table["host"].str.lower()
        table["kind"] = table["kind"].where(hosts.isna() | hosts.isin(_HUMAN_HOSTS), OTHER_HOST)
        # The other databases are about humans, and state the exceptions.
        if database is BUGSIGDB:
            table["kind"] = table["kind"].where(hosts.notna(), UNKNOWN_HOST)
    elif "gmt" in tables:
        text = (
            f"{source_name} names no host, so it includes the studies of animals whose group "
            "names do not mention them. "
            "Give BugSigDB's full_dump.csv too, or use the data set 'bugsigdb-2024'."
        )
        notes.append(Note(text, Severity.WARNING))

    reasons = pd.Series(UNNAMED, table.index).where(
        table[["disease", "microbe"]].isna().any(axis=1)
    )
    if is_disease:
        reasons = reasons.fillna(_find_exclusion_reasons(table, is_disease))
    skipped = {str(reason): int(count) for reason, count in reasons.value_counts().items()}
    if reasons.notna().all():
        counts = "".join(f"; {count:,} {reason}" for reason, count in skipped.items())
        fix = (
            "Pass `keep_all=True` to use them"
            if skipped.keys() & _EXCLUSIONS
            else "Export it again"
        )
        raise InputError(
            f"{source_name} is an export of {database.title} with no record to use{counts}. {fix}."
        )
    excluded = table[["disease", "study"]].assign(reason=reasons)[reasons.isin(_EXCLUSIONS)]
    exclusions = tuple(map(Exclusion._make, excluded.drop_duplicates().fillna("").to_numpy()))
    table = table[reasons.isna()].drop(columns=_FILTER_COLUMNS, errors="ignore")
    table = explode_sites(table).assign(label=np.int8(1), source=database.name)
    records = Records.from_table(table, source_name, skipped=skipped, exclusions=exclusions)
    return records.add_notes(*notes)


def _find_exclusion_reasons(table: pd.DataFrame, is_disease: DiseasePredicate) -> pd.Series[str]:
    """Return why each record is excluded by default, or a missing value."""
    term_ids = table["condition_id"].tolist() if "condition_id" in table else [None] * len(table)
    names = table["disease"].fillna("").tolist()
    has_disease = np.fromiter(map(cache(is_disease), names, term_ids, strict=True), bool)
    reasons = table["kind"].map(_EXCLUDED_KINDS).astype("str").where(has_disease, _NOT_A_DISEASE)
    return reasons.mask(reasons.isna() & table.get("is_incomplete", False), _INCOMPLETE)


def add_exclusion_note(records: Records) -> Records:
    """Add a note that counts the skipped records which `keep_all` would keep."""
    counts = {
        reason: records.skipped[reason] for reason in _EXCLUSIONS if reason in records.skipped
    }
    if not counts:
        return records
    details = ", ".join(f"{reason}: {count:,}" for reason, count in counts.items())
    text = f"Excluded {format_count(sum(counts.values()), 'record')} ({details})"
    return records.add_notes(Note(f"{text}; see `keep_all`.", Severity.DETAIL, f"{text}."))
