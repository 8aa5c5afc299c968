"""Lookup of a result table's names on the microbe axis, through their spelling variants."""

import re
from collections.abc import Sequence

from microbelink.core.entities import Entities, Identity
from microbelink.core.entity_index import EntityIndex
from microbelink.core.text import normalize_name
from microbelink.io.headers import make_header_key
from microbelink.readers.differential_abundance.names import list_name_variants
from microbelink.resolution.lineage import is_placeholder, parse_lineage
from microbelink.resolution.resolver import get_resolver_config, identify_ids, identify_names

type Variant = tuple[str, Identity]

#: Labels that SILVA and MetaPhlAn reuse in several parents.
_REUSED_LABEL = re.compile(
    r"UCG\W?\d+|(?:Family|Clade|Subgroup|Lineage) [IVX\d]+[a-z]?|spp?\.?|noname", re.IGNORECASE
)


def locate_names(
    names: Sequence[str], axis: Entities
) -> tuple[dict[str, int], dict[str, Identity]]:
    """Return each name's index, and the entities to append to `axis` for the names it lacks."""
    entity_index, used_labels = EntityIndex(axis, _make_key), set(axis.names.tolist())
    new_entities: dict[str, Identity] = {}
    new_indices: dict[str, list[int]] = {}
    indices: dict[str, int] = {}
    for name, variants in zip(names, _resolve_variants(names, axis), strict=True):
        options = (
            entity_index.get_best_matches(*v) or new_indices.get(_make_key(*v)) for v in variants
        )
        if matches := next(filter(None, options), None):
            indices[name] = matches[0]
            continue
        spelling, identity = variants[0]
        label = identity.name or _make_label(spelling)
        while not label or label in used_labels:
            label = f"{label} (hit)" if name in used_labels else name
        used_labels.add(label)
        indices[name] = len(axis) + len(new_entities)
        new_indices[_make_key(spelling, identity)] = [indices[name]]
        new_entities[label] = identity
    return indices, new_entities


def _make_key(name: str, identity: Identity | None) -> str:
    """Return the identifier, or else the letters and digits, which survive R's `make.names`."""
    return identity.id if identity and identity.id else make_header_key(_make_label(name))


def _make_label(name: str) -> str:
    """Return the last level of `name`, from its nearest named parent if it is a placeholder.

    The parent's own spelling is used, because SILVA's Ruminococcaceae and Oscillospiraceae are
    one family in NCBI.
    """
    names = [level.name for level in parse_lineage(name)]
    start = len(names) - 1
    while start and (is_placeholder(names[start]) or _REUSED_LABEL.fullmatch(names[start])):
        start -= 1
    if len(names) - start > 1 and names[start + 1].startswith(f"{names[start]} "):
        start += 1
    return " ".join(names[start:])


def _resolve_variants(names: Sequence[str], axis: Entities) -> list[list[Variant]]:
    """Return each name's spelling variants with their identities: mapped, resolved, placed."""
    config, variant_lists = get_resolver_config(axis), list(map(list_name_variants, names))
    if not axis.has_lineages:
        return [[(variant, Identity()) for variant in variants] for variants in variant_lists]
    spellings = sorted(set().union(*variant_lists))
    identities = dict(zip(spellings, identify_names("microbe", spellings, config), strict=True))
    ancestors = {id for taxon in identities.values() if config.taxon_rank for id in taxon.ancestors}
    taxa = identify_ids(sorted(ancestors), config) if ancestors else []
    taxa_at_rank = {taxon.id: taxon for taxon in taxa if taxon.rank == config.taxon_rank}

    def make_sort_key(name: str) -> tuple[bool, ...]:
        is_mapped = bool(config.targets) and normalize_name(name) in config.targets
        return not is_mapped, not identities[name].id, not identities[name].ancestors

    def rank_variants(variants: Sequence[str]) -> list[Variant]:
        ranked = sorted(variants, key=make_sort_key)
        parents = map(taxa_at_rank.get, identities[ranked[0]].ancestors)
        if parent := next(filter(None, parents), None):
            return [(parent.name, parent)]
        return [(variant, identities[variant]) for variant in ranked]

    # The sort is stable, so the last of equally ranked variants comes first.
    return [rank_variants(variants[::-1]) for variants in variant_lists]
