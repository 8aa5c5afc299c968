"""Resolution of the names in the records, and merging of the names of one entity."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from microbelink.core.entities import Identity
from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_count, format_values
from microbelink.core.notes import Note, Severity
from microbelink.core.records import Records
from microbelink.core.schema import TAXON_ID_COLUMNS, get_codes, has_values
from microbelink.core.text import normalize_name
from microbelink.core.typing import EntityType, IntArray
from microbelink.preprocessing.labels import Group, build_merged_axis
from microbelink.resolution.microbes import Query
from microbelink.resolution.numbers import are_plausible_taxids, find_bare_numbers
from microbelink.resolution.resolver import MAPPING_NOTE, Resolver, ResolverConfig, match_names
from microbelink.resolution.types import Match


def resolve_names(records: Records, config: ResolverConfig) -> Records:
    """Set each entity's identity, and merge the names that resolve to the same one."""
    if config.resolve or config.targets:
        input_names = [name for axis in records.axes.values() for name in axis.names.tolist()]
        records = _resolve_axis(_resolve_axis(records, "microbe", config), "disease", config)
        records = records.add_notes(*_iter_notes(records, input_names, config))
    table = records.table.drop(columns=list(TAXON_ID_COLUMNS), errors="ignore")
    return replace(records, table=table)


def attach_resolvers(records: Records, config: ResolverConfig) -> Records:
    """Make both axes resolve later queries with `config`, unless no name was resolved."""
    if config.targets or any(_count_resolved(axis.identities) for axis in records.axes.values()):
        for entity_type, axis in records.axes.items():
            resolver = Resolver(entity_type, config)
            records = records.replace_axis(entity_type, replace(axis, resolver=resolver))
    return records


def _resolve_axis(records: Records, entity_type: EntityType, config: ResolverConfig) -> Records:
    axis = records.axes[entity_type]
    queries, entity_queries, record_queries = _build_queries(records, entity_type, config.merge)
    names = [query.name for query in queries]
    matches = match_names(entity_type, queries, config)
    if entity_type == "microbe":
        matches = _validate_numbers(records, queries, matches)
    # Diseases are treated as another domain only if the microbes are too.
    if (
        config.resolve
        and _is_other_domain([match.identity for match in matches])
        and (entity_type == "microbe" or _is_other_domain(records.axes["microbe"].identities))
    ):
        matches = _reset_unresolved_matches(names, matches, config)
    if not config.merge:
        identities = tuple(match.identity for match in matches)
        return records.replace_axis(entity_type, replace(axis, identities=identities))

    groups = defaultdict[str, Group](list)
    for name, match in zip(names, matches, strict=True):
        groups[match.key].append((name, match))
    # A database's lineages are not the user's spelling, so they are always shortened.
    shorten = has_values(records.table, "source")
    merged = build_merged_axis(entity_type, list(groups.values()), config, shorten)
    if record_queries is None and merged.names.equals(axis.names):
        return records.replace_axis(entity_type, replace(axis, identities=merged.identities))
    targets = pd.Index(groups).get_indexer(pd.Index([match.key for match in matches]))
    record_targets = None if record_queries is None else targets[record_queries]
    return records.merge_entities(entity_type, merged, targets[entity_queries], record_targets)


def _validate_numbers(records: Records, queries: list[Query], matches: list[Match]) -> list[Match]:
    """Return `matches` unless numbers resolve as taxids, but may be row numbers or feature IDs."""
    numbers = find_bare_numbers(queries)
    numbers = {
        i: number for i, number in numbers.items() if matches[i].identity.note != MAPPING_NOTE
    }
    is_taxid = {number: bool(matches[index].identity.id) for index, number in numbers.items()}
    if not any(is_taxid.values()) or are_plausible_taxids(is_taxid):
        return matches
    if not records.axes["disease"].names.str.isdecimal().all():
        raise InputError(
            f"{records.name} has microbes named {format_values(map(str, sorted(is_taxid)), 4)}, "
            "which may be NCBI taxids or other identifiers. For taxids, name their column "
            "'taxid', or write them as NCBITaxon:562. Otherwise pass `resolve=False`."
        )
    # Beside numbered diseases, they are the indices of an edge list.
    return [
        Match(Identity(), queries[i].name) if i in numbers else m for i, m in enumerate(matches)
    ]


def _count_resolved(identities: Sequence[Identity]) -> int:
    return sum(identity.has_lineage for identity in identities)


def _is_other_domain(identities: Sequence[Identity]) -> bool:
    """Return whether so few names resolve that they are chance matches among genes or drugs."""
    return 10 * _count_resolved(identities) < len(identities)


def _reset_unresolved_matches(
    names: list[str], matches: list[Match], config: ResolverConfig
) -> list[Match]:
    """Keep unresolved names distinct, since case may matter: mir-21 is not miR-21."""
    mapped = {*config.targets, *map(normalize_name, config.targets.values())}
    return [
        match
        if match.identity.id or (mapped and normalize_name(name) in mapped)
        else Match(Identity(), f"as is {name}")
        for name, match in zip(names, matches, strict=True)
    ]


def _build_queries(
    records: Records, entity_type: EntityType, split_homonyms: bool
) -> tuple[list[Query], IntArray, IntArray | None]:
    """Return the distinct queries, and the query index of each entity and of each record.

    One name may occur with several taxids or ranks, as the phylum and the class Actinobacteria
    do. With `split_homonyms` each gets a query; otherwise the name alone is resolved. The record
    indices are None if each record has the query of its entity.
    """
    names, table = records.axes[entity_type].names.tolist(), records.table
    if entity_type == "disease" or not any(has_values(table, name) for name in TAXON_ID_COLUMNS):
        return [Query(name) for name in names], np.arange(len(names)), None
    taxid_texts, rank_texts = (
        table[name].cat.categories.tolist() if name in table else [] for name in TAXON_ID_COLUMNS
    )
    numbers = pd.to_numeric(pd.Series(taxid_texts, dtype=object), errors="coerce")
    taxids = [0, *numbers.where(numbers.between(1, 2**31)).fillna(0).astype(int)]
    ranks = ["", *(rank.lower().replace("superkingdom", "domain") for rank in rank_texts)]
    microbe_codes = get_codes(table, "microbe")
    taxid_codes, rank_codes = (get_codes(table, name).astype(int) + 1 for name in TAXON_ID_COLUMNS)
    shape = len(names), len(taxids), len(ranks)
    # A negative without a taxid or rank follows the other records of its microbe.
    has_query = records.is_positive | (taxid_codes > 0) | (rank_codes > 0)
    record_keys = np.ravel_multi_index((microbe_codes, taxid_codes, rank_codes), shape)[has_query]
    isolated = np.flatnonzero(np.bincount(microbe_codes[has_query], minlength=len(names)) == 0)
    codes, keys = pd.factorize(np.concatenate([record_keys, isolated * shape[1] * shape[2]]))
    triples = np.column_stack(np.unravel_index(keys, shape)).tolist()
    queries = [Query(names[name], taxids[taxid], ranks[rank]) for name, taxid, rank in triples]
    groups: list[list[int]] = [[] for _ in names]
    for index in sorted(range(len(queries)), key=queries.__getitem__):
        groups[triples[index][0]].append(index)
    if split_homonyms:
        entity_queries = np.array([group[0] for group in groups])
        record_queries = entity_queries[microbe_codes]
        record_queries[has_query] = codes[: len(record_keys)]
        return queries, entity_queries, record_queries
    single_queries = []
    for name, group in zip(names, groups, strict=True):
        specific = [queries[index] for index in group if queries[index] != Query(name)]
        single_queries.append(specific[0] if len(specific) == 1 else Query(name))
    return single_queries, np.arange(len(names)), None


def _iter_notes(records: Records, input_names: list[str], config: ResolverConfig) -> Iterator[str]:
    merge_counts = [
        format_count(count, entity_type)
        for entity_type, axis in records.axes.items()
        if (count := sum(len(identity.spellings) > 1 for identity in axis.identities))
    ]
    if merge_counts:
        text = f"{records.name}: merged the spellings of {' and '.join(merge_counts)}."
        yield Note(f"{text} `data show --table merged` lists them.", Severity.DETAIL, text)
    microbes = records.axes["microbe"]
    homonyms = [
        f"{name!r} was {remark}"
        for name, identity in zip(microbes.names.tolist(), microbes.identities, strict=True)
        for remark in identity.note.split("; ")
        if remark.startswith("taken as")
    ]
    if homonyms:
        others = f", and {len(homonyms) - 1:,} more like it" if len(homonyms) > 1 else ""
        yield Note(f"{records.name}: {homonyms[0]}{others}.", Severity.DETAIL)
    if config.targets and (unused := config.targets.keys() - map(normalize_name, input_names)):
        yield f"The mapping lists names that the data lacks: {format_values(sorted(unused), 3)}."
