"""Many-to-many matching of an external table's diseases or genomes to the data's entities."""

from collections.abc import Sequence

from microbelink.core.arrays import build_membership
from microbelink.core.entities import Entities, Identity
from microbelink.core.entity_index import EntityIndex, group_indices
from microbelink.core.text import make_disease_key, normalize_name
from microbelink.core.typing import EntityType, SparseMatrix
from microbelink.resolution.resolver import ResolverConfig, identify_ids, identify_names


def match_diseases(
    axis: Entities, names: Sequence[str], config: ResolverConfig | None = None
) -> SparseMatrix:
    """Return the diseases × `names` indicator of equal terms or equal disease keys."""
    identities = _identify_like_axis("disease", names, axis, config)
    index = EntityIndex(axis, lambda name, _: make_disease_key(name))
    return build_membership(index.match_entities(names, identities), len(names))


def match_genomes(
    axis: Entities, names: Sequence[str], config: ResolverConfig | None = None
) -> SparseMatrix:
    """Return the microbes × genomes indicator, where `names` are taxids or taxon names.

    A taxon gets its genome; or else all genomes below it; or else, if it is a strain, those of its
    species.
    """
    genomes = _identify_like_axis("microbe", names, axis, config)
    exact = EntityIndex(axis, lambda name, _: normalize_name(name)).match_entities(names, genomes)
    genomes_below = group_indices((genome.id, *genome.ancestors) for genome in genomes)
    ancestors = sorted({id for identity in axis.identities for id in identity.ancestors})
    species = {taxon.id for taxon in identify_ids(ancestors, config) if taxon.rank == "species"}
    matches = [
        exact_matches
        or genomes_below.get(identity.id)
        or [i for id in species.intersection(identity.ancestors) for i in genomes_below.get(id, ())]
        for exact_matches, identity in zip(exact, axis.identities, strict=True)
    ]
    return build_membership(matches, len(names))


def _identify_like_axis(
    entity_type: EntityType, names: Sequence[str], axis: Entities, config: ResolverConfig | None
) -> list[Identity]:
    """Return the identity of each name, or empty ones if no name of `axis` was resolved."""
    if axis.has_lineages:
        return identify_names(entity_type, names, config)
    return [Identity()] * len(names)
