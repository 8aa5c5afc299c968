"""Deduplication: one study counts once, however many sources or spellings report it."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from microbelink.core.formatting import format_count
from microbelink.core.records import Records, mask_overridden_negatives
from microbelink.core.schema import (
    BOTH,
    KINDS,
    LOWERED,
    RAISED,
    SCOPE_COLUMNS,
    SOURCE_SEPARATOR,
    concatenate_tables,
    get_codes,
)
from microbelink.core.typing import ENTITY_TYPES, IntArray
from microbelink.preprocessing.studies import reconcile_studies


def deduplicate_records(records: Records, keep_duplicates: bool = False) -> Records:
    """Build the study table, and keep one record for each pair, label, study and body site."""
    records = _drop_redundant_negatives(records)
    if "study" not in records.table:
        return records
    table, studies = reconcile_studies(records.table)
    distinct = table if keep_duplicates else _merge_duplicates(table)
    records = replace(records, table=distinct, studies=studies)
    return records.add_skipped_count("repeats a pair and study", len(table) - len(distinct))


def _drop_redundant_negatives(records: Records) -> Records:
    """Drop the negatives without a scope that are overridden or repeated.

    A negative with a study, year or site stays, since a filter or split may drop the positive.
    """
    table, is_kept = records.table, records.is_positive
    if is_kept.all():
        return records
    negatives = table[~is_kept]
    rows, columns = (get_codes(table, entity_type) for entity_type in ENTITY_TYPES)
    is_overridden = mask_overridden_negatives(rows, columns, is_kept)
    has_scope = negatives.filter(SCOPE_COLUMNS).notna().any(axis=1).to_numpy()
    is_repeated = negatives.filter([*ENTITY_TYPES, *SCOPE_COLUMNS]).duplicated().to_numpy()
    is_kept[~is_kept] = has_scope | ~(is_overridden | is_repeated)
    if pair_count := len(negatives[is_overridden].drop_duplicates(list(ENTITY_TYPES))):
        records = records.add_notes(
            f"{records.name}: {format_count(pair_count, 'pair')} labeled both 1 and −1 will count "
            "as known wherever a record labeled 1 is used."
        )
    return records.select_records(is_kept)


def _merge_duplicates(table: pd.DataFrame) -> pd.DataFrame:
    disease_codes, microbe_codes, study_codes = (
        get_codes(table, name) for name in (*ENTITY_TYPES, "study")
    )
    pairs = disease_codes.astype(np.int64) * len(table["microbe"].cat.categories) + microbe_codes
    keys = _combine_keys(2 * pairs + (table["label"].to_numpy() > 0), study_codes)
    sorted_keys = np.sort(keys)
    repeated_keys = sorted_keys[1:][sorted_keys[1:] == sorted_keys[:-1]]
    # Records without a study are not known to be duplicates.
    is_repeated = pd.Index(keys, copy=False).isin(repeated_keys) & (study_codes >= 0)
    if not is_repeated.any():
        return table
    merged = _merge_groups(table[is_repeated], pd.factorize(keys[is_repeated])[0])
    return concatenate_tables([table[~is_repeated], merged])


def _merge_groups(table: pd.DataFrame, groups: IntArray) -> pd.DataFrame:
    """Return one record for each group and site, with the strongest kind and all sources."""
    # A record without a site is the same report as one with a site.
    sites = get_codes(table, "body_site")
    sites = np.where(sites < 0, _reduce_groups(sites, groups)[groups], sites)
    groups = pd.factorize(_combine_keys(groups, sites))[0]
    last_indices = _reduce_groups(np.arange(len(table)), groups)
    merged = table.iloc[last_indices]
    if "body_site" in table:
        site_names = table["body_site"].cat.categories
        merged["body_site"] = pd.Categorical.from_codes(sites[last_indices], site_names)
    if "direction" in table:
        # In this order, code + 1 is a bit mask in which RAISED | LOWERED is BOTH.
        directions = table["direction"].cat.set_categories([RAISED, LOWERED, BOTH]).cat
        masks = np.zeros(len(merged), dtype=np.int8)
        np.bitwise_or.at(masks, groups, directions.codes.to_numpy() + 1)
        merged["direction"] = pd.Categorical.from_codes(masks - 1, directions.categories)
    if "kind" in table:
        custom_kinds = table["kind"].cat.categories.difference(list(KINDS))
        kinds = table["kind"].cat.set_categories([*custom_kinds, *reversed(KINDS)]).cat
        strongest = _reduce_groups(kinds.codes.to_numpy(), groups)
        merged["kind"] = pd.Categorical.from_codes(strongest, kinds.categories)
    if "source" in table:
        merged["source"] = _join_sources(table["source"], groups)
    return merged


def _join_sources(sources: pd.Series[Any], groups: IntArray) -> pd.Categorical:
    codes = sources.cat.codes.to_numpy()
    max_codes = _reduce_groups(codes, groups)
    # Only the groups with several sources need the loop.
    is_mixed = np.bincount(groups, (codes >= 0) & (codes != max_codes[groups])) > 0
    mask = is_mixed[groups] & (codes >= 0)
    names = defaultdict[int, set[str]](set)
    for group, source in zip(groups[mask].tolist(), sources[mask].tolist(), strict=True):
        names[group].update(source.split(SOURCE_SEPARATOR))
    joined = pd.Categorical([SOURCE_SEPARATOR.join(sorted(group)) for group in names.values()])
    result = pd.Categorical.from_codes(max_codes, sources.cat.categories)
    result = result.set_categories(result.categories.union(joined.categories.astype("str"))).copy()
    result[np.fromiter(names, np.intp)] = joined.set_categories(result.categories)
    return result


def _combine_keys(keys: IntArray, codes: IntArray) -> IntArray:
    """Return one integer for each combination of a key (from 0) and a code (from -1)."""
    code_count = int(codes.max()) + 2
    if (int(keys.max()) + 1) * code_count >= 1 << 62:
        keys = pd.factorize(keys)[0]
    return keys * code_count + codes


def _reduce_groups(values: IntArray, groups: IntArray) -> IntArray:
    """Return the maximum of `values` in each group."""
    maxima = np.full(groups.max() + 1, -1, dtype=values.dtype)
    np.maximum.at(maxima, groups, values)
    return maxima
