"""Records that the database readers excluded, and older curations of a study."""

from collections import defaultdict
from dataclasses import replace

from microbelink.core.records import Exclusion, Records
from microbelink.core.schema import compress_categories
from microbelink.core.typing import ENTITY_TYPES

_SUPERSEDED = "replaced by a newer curation"


def attach_exclusions(records: Records) -> Records:
    """Give the disease axis the reasons for which each condition's records were excluded."""
    reasons = defaultdict[str, set[str]](set)
    for exclusion in records.exclusions:
        reasons[exclusion.disease].add(exclusion.reason)
    if not reasons:
        return records
    excluded_names = {name: tuple(sorted(values)) for name, values in reasons.items()}
    axis = replace(records.axes["disease"], excluded_names=excluded_names)
    return records.replace_axis("disease", axis)


def drop_superseded_studies(older: Records, newer: Records) -> Records:
    """Drop the studies of `older` that `newer` has, even if `newer` excludes all their records."""
    identifiers = {exclusion.study for exclusion in newer.exclusions}
    for _, column in newer.table.filter(["study", "doi"]).items():
        identifiers.update(column.dropna().unique())
    is_superseded = older.table.filter(["study", "doi"]).isin(identifiers).any(axis=1)
    dropped = older.table.loc[is_superseded, ["disease", "study"]].drop_duplicates()
    exclusions = older.exclusions + tuple(
        Exclusion(disease, study, _SUPERSEDED) for disease, study in dropped.to_numpy()
    )
    table = older.table[~is_superseded]
    table = table.assign(**{name: compress_categories(table[name]) for name in ENTITY_TYPES})
    records = Records.from_table(table, older.name, skipped=older.skipped, exclusions=exclusions)
    return records.add_skipped_count(_SUPERSEDED, is_superseded.sum())
