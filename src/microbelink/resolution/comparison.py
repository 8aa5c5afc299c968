"""The NCBI taxa that stand for a name which is narrower than one taxon, or spans several.

These relations never merge entities. They select the studies that a name is compared with.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from microbelink.core.entities import Entities, Identity
from microbelink.resolution import microbe_spelling as spelling
from microbelink.resolution.axis_cache import cache_by_axis
from microbelink.resolution.epithets import find_moved_species
from microbelink.resolution.lineage import parse_lineage
from microbelink.resolution.microbes import Query, resolve_microbes
from microbelink.resolution.resolver import get_resolver_config
from microbelink.resolution.taxonomy import RANKS, Taxonomy


class Comparison(NamedTuple):
    #: The other taxa whose reports count as reports of the name.
    equivalent_ids: tuple[str, ...] = ()
    #: The taxa that only contain or overlap it.
    related_ids: tuple[str, ...] = ()
    remark: str = ""
    #: The species among `equivalent_ids`, if the name stands for exactly one.
    species_id: str = ""


def build_axis_comparisons(axis: Entities) -> list[Comparison]:
    """Return a comparison for each microbe of `axis`."""
    return list(map(Comparison._make, _list_comparison_fields(axis)))


@cache_by_axis
def _list_comparison_fields(axis: Entities) -> list[tuple[object, ...]]:
    taxonomy = get_resolver_config(axis).get_taxonomy()
    return list(map(tuple, build_comparisons(axis.names.tolist(), axis.identities, taxonomy)))


def build_comparisons(
    names: Sequence[str], identities: Sequence[Identity], taxonomy: Taxonomy
) -> list[Comparison]:
    """Return a comparison for each name. It is empty for a named taxon above species."""
    leaves = {
        index: parse_lineage(names[index])[-1].name
        for index, identity in enumerate(identities)
        if identity.ancestors and not identity.id
    }
    parts = sorted({part for leaf in leaves.values() for part in spelling.list_named_parts(leaf)})
    matches = resolve_microbes([Query(part) for part in parts], taxonomy) if parts else []
    comparer = _Comparer(taxonomy, {p: m.identity for p, m in zip(parts, matches, strict=True)})
    unmatched = {
        (leaf, identities[index].ancestors)
        for index, leaf in leaves.items()
        if not comparer.get_species_lineage(identities[index].ancestors)
    }
    moved_species = find_moved_species(unmatched, taxonomy)
    return [
        comparer.compare_placed(leaf, identity, moved_species.get((leaf, identity.ancestors)))
        if (leaf := leaves.get(index))
        else comparer.compare_resolved(identity)
        for index, identity in enumerate(identities)
    ]


class _Comparer:
    def __init__(self, taxonomy: Taxonomy, parts: Mapping[str, Identity]) -> None:
        self._taxonomy = taxonomy
        #: The identity of each name that `list_named_parts` returned.
        self._parts = parts
        self._descriptions: dict[str, tuple[str, str]] = {}

    def compare_resolved(self, identity: Identity) -> Comparison:
        if not identity.id:
            return Comparison()
        if spelling.is_unnamed_member(identity.name):
            return self._build_relation(self._get_container_lineage(identity.ancestors))
        if identity.rank == "species":
            genus_ids = self._get_genus_ids(identity.ancestors)
            if genus_ids or spelling.parse_binomial(identity.name):
                return Comparison((), genus_ids)
            # A genome such as "Clostridiaceae bacterium AF18-31LB" may be of any reported genus.
            return self._build_relation(self._get_container_lineage(identity.ancestors))
        if identity.rank not in RANKS and (ids := self.get_species_lineage(identity.ancestors)):
            noun = "subspecies" if identity.rank == "subspecies" else "strain"
            return self._compare_as_species(ids, f"{noun} compared as its species,")
        return Comparison()

    def compare_placed(self, name: str, identity: Identity, moved_taxon: int | None) -> Comparison:
        containers = self._get_container_lineage(identity.ancestors)
        parts = [self._parts[part] for part in spelling.list_named_parts(name)]
        taxa = list({part.id: part for part in parts if part.id}.values())
        species = [taxon for taxon in taxa if taxon.rank == "species"]
        genera = spelling.split_genera(name)

        if genera and len(species) == 1:  # DADA2's "Escherichia/Shigella coli".
            return self._compare_as_species((species[0].id,), "compared as")
        if genera and len(taxa) > 1 and not spelling.GROUP_WORD.sub("", name).split()[1:]:
            remark = f"compared as each of {', '.join(taxon.name for taxon in taxa)}"
            return Comparison(tuple(taxon.id for taxon in taxa), containers, remark)
        if len(species) > 1:
            return self._build_relation(tuple(taxon.id for taxon in species), "spans")
        if species and spelling.is_misclassified_group(name, species[0].name):
            return self._compare_as_species((species[0].id,), "group compared as")
        if ids := self.get_species_lineage(identity.ancestors):
            noun = "" if spelling.parse_binomial(name) else "strain "
            return self._compare_as_species(ids, f"{noun}compared as its species,")
        if moved_taxon is not None:
            ids = self.get_species_lineage(self._taxonomy.get_lineage(moved_taxon))
            return self._compare_as_species(ids, "matched by its epithet to")
        return self._build_relation((*containers, *(taxon.id for taxon in taxa)))

    def get_species_lineage(self, ids: tuple[str, ...]) -> tuple[str, ...]:
        """Return the leading `ids` up to a species, or nothing if they include none."""
        lineage = self._get_container_lineage(ids)
        return lineage if lineage and self._get_rank(lineage[-1]) == "species" else ()

    def _get_container_lineage(self, ids: tuple[str, ...]) -> tuple[str, ...]:
        """Return the leading `ids` up to the first taxon with a main rank."""
        ends = (index + 1 for index, id in enumerate(ids) if self._get_rank(id) in RANKS)
        return ids[: next(ends, 1)]

    def _compare_as_species(self, ids: tuple[str, ...], prefix: str) -> Comparison:
        taxon = self._taxonomy.find_id(ids[-1])
        genus_ids = () if taxon is None else self._get_genus_ids(self._taxonomy.get_lineage(taxon))
        return Comparison(ids, genus_ids, f"{prefix} {self._describe(ids[-1])[0]}", ids[-1])

    def _get_genus_ids(self, ids: tuple[str, ...]) -> tuple[str, ...]:
        return next(((id,) for id in ids if self._get_rank(id) == "genus"), ())

    def _build_relation(self, ids: tuple[str, ...], verb: str = "overlaps") -> Comparison:
        ids = tuple(dict.fromkeys(ids))
        ranked = [name for name, rank in map(self._describe, ids) if rank in RANKS]
        verb = "within" if len(ranked) == 1 else verb
        return Comparison((), ids, f"{verb} {', '.join(ranked)}" if ranked else "")

    def _get_rank(self, id: str) -> str:
        return self._describe(id)[1]

    def _describe(self, id: str) -> tuple[str, str]:
        """Return the name and rank of the taxon `id`."""
        if id not in self._descriptions:
            taxonomy, taxon = self._taxonomy, self._taxonomy.find_id(id)
            self._descriptions[id] = (
                ("", "") if taxon is None else (taxonomy.get_name(taxon), taxonomy.get_rank(taxon))
            )
        return self._descriptions[id]
