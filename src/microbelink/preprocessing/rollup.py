"""Roll-up of lower taxa to one taxonomic rank."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from microbelink.core.entities import Entities, Identity
from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_count, format_values
from microbelink.core.notes import Note, Severity
from microbelink.core.records import Records
from microbelink.core.schema import get_codes
from microbelink.resolution.taxonomy import Taxonomy


def roll_up_taxa(records: Records, rank: str, taxonomy: Taxonomy) -> Records:
    """Merge the microbes below `rank` into their ancestor at `rank`, and drop those above it."""
    axis = records.axes["microbe"]
    names: list[str] = axis.names.tolist()
    ancestor_ids = {id for identity in axis.identities for id in identity.ancestors}
    taxa_at_rank = taxonomy.find_at_rank(ancestor_ids, rank)

    members = defaultdict[str, list[int]](list)
    # The microbes that are at `rank` themselves. Each keeps its name.
    representatives: dict[str, int] = {}
    for index, identity in enumerate(axis.identities):
        key = next((id for id in identity.ancestors if id in taxa_at_rank), None)
        if key is None and identity.rank == rank:
            key = identity.id or f"unresolved {names[index]}"
            representatives[key] = min(
                representatives.get(key, index), index, key=names.__getitem__
            )
        if key is not None:
            members[key].append(index)
    if not members:
        raise InputError(
            f"{records.name} has no microbe at or below the rank of {rank}. "
            f"It has {format_values(names, 3)}. Choose a higher `taxon_rank`, or omit it."
        )

    new_ids = sorted(members.keys() - representatives.keys())
    new_identities = iter(taxonomy.get_identities([taxa_at_rank[id] for id in new_ids]))
    used_names = {names[index] for index in representatives.values()}
    targets = np.full(len(axis), -1)
    entities: dict[str, Identity] = {}
    for key, indices in sorted(members.items()):
        if key in representatives:
            name, identity = names[representatives[key]], axis.identities[representatives[key]]
        else:
            identity = next(new_identities)
            name = f"{identity.name} ({key})" if identity.name in used_names else identity.name
            used_names.add(name)
        spellings = set[str]().union(*(axis.identities[i].spellings or [names[i]] for i in indices))
        targets[indices] = len(entities)
        entities[name] = replace(
            identity, spellings=() if spellings == {name} else tuple(sorted(spellings))
        )
    new_axis = replace(Entities.from_names(entities), identities=tuple(entities.values()))

    # A negative for one species says nothing about the rest of its genus.
    codes = get_codes(records.table, "microbe")
    is_kept = records.is_positive | np.isin(codes, list(representatives.values()))
    skipped_count = np.sum(records.is_positive & (targets[codes] < 0))
    records = records.select_records(is_kept).merge_entities("microbe", new_axis, targets)
    if len(dropped := axis.names[targets < 0]):
        text = (
            f"{records.name}: excluded {format_count(len(dropped), 'microbe')} not within any "
            f"{rank}, such as {format_values(dropped[:2])}."
        )
        records = records.add_notes(Note(text, Severity.DETAIL))
    return records.add_skipped_count(f"not within any {rank}", skipped_count)
