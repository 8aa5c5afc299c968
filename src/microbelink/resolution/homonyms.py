"""The choice between taxa that share a name."""

from collections.abc import Callable, Sequence

from microbelink.resolution.taxonomy import TAXON_ID_PREFIX, TaxonMatch, Taxonomy

_ANIMALS_AND_PLANTS = frozenset([f"{TAXON_ID_PREFIX}33208", f"{TAXON_ID_PREFIX}33090"])
_PROKARYOTES = frozenset([f"{TAXON_ID_PREFIX}2", f"{TAXON_ID_PREFIX}2157"])


def choose_homonym(
    taxonomy: Taxonomy,
    matches: Sequence[TaxonMatch],
    rank: str,
    ancestor: int | None,
    source_taxon: int | None,
) -> tuple[TaxonMatch, str] | None:
    """Return the intended match, with a note if it is a guess, or None if undecidable.

    `rank`, `ancestor` and `source_taxon` are what the data states beside the name.
    """
    get_lineage, get_rank = taxonomy.get_lineage, taxonomy.get_rank
    # A taxon may match by its current name and by a synonym that differs only in brackets.
    current = {match.taxon for match in matches if match.is_current}
    taxa = [*dict.fromkeys(m.taxon for m in sorted(matches, key=lambda match: match.is_current))]
    ancestor_id = None if ancestor is None else taxonomy.get_id(ancestor)
    plausible = _apply_preferences(
        taxa,
        lambda taxon: ancestor_id in get_lineage(taxon)[1:],
        lambda taxon: _ANIMALS_AND_PLANTS.isdisjoint(get_lineage(taxon)),
    )
    current_taxa = [taxon for taxon in plausible if taxon in current]
    name_stems = [name[:5] for name in taxonomy.get_names(current_taxa[:1])]

    def is_former_class(taxon: int) -> bool:
        # Epsilonproteobacteria's taxid went to a new phylum, but the name stayed with a class.
        is_phylum = get_rank(taxon) == "phylum"
        return is_phylum and any(taxonomy.get_names([taxon])[0][:5] != stem for stem in name_stems)

    candidates = _apply_preferences(
        plausible,
        lambda taxon: get_rank(taxon) == rank,
        lambda taxon: not is_former_class(taxon),
        # A database's outdated taxid may lead to a genus that has since lost the name.
        lambda taxon: taxon in current or get_rank(taxon) not in map(get_rank, current_taxa),
        lambda taxon: taxon == source_taxon,
    )

    def contains_all(taxon: int) -> bool:
        return all(taxonomy.is_within(candidate, taxon) for candidate in candidates)

    chosen, *ties = _apply_preferences(
        candidates,
        # Papers that write only "Actinobacteria" nearly always mean the phylum.
        lambda taxon: get_rank(taxon) == "phylum" and contains_all(taxon),
        lambda taxon: taxon in current,
        lambda taxon: is_prokaryote(taxonomy, taxon),
        contains_all,
    )
    others = " or ".join(
        _describe_taxon(taxonomy, taxon) for taxon in candidates if taxon != chosen
    )
    note = others and f"taken as {_describe_taxon(taxonomy, chosen)}, not {others}"
    return None if ties else (TaxonMatch(chosen, chosen in current), note)


def is_prokaryote(taxonomy: Taxonomy, taxon: int) -> bool:
    return not _PROKARYOTES.isdisjoint(taxonomy.get_lineage(taxon))


def find_common_ancestor(taxonomy: Taxonomy, taxa: Sequence[int]) -> int | None:
    """Return the lowest taxon that contains all `taxa`, or None if that is the root."""
    shared = set.intersection(*(set(taxonomy.get_lineage(taxon)) for taxon in taxa))
    return next(
        (taxonomy.find_id(id) for id in taxonomy.get_lineage(taxa[0]) if id in shared), None
    )


def _apply_preferences(taxa: list[int], *predicates: Callable[[int], bool]) -> list[int]:
    """Filter `taxa` by each predicate in turn, skipping one that would leave none."""
    for predicate in predicates:
        taxa = list(filter(predicate, taxa)) or taxa
    return taxa


def _describe_taxon(taxonomy: Taxonomy, taxon: int) -> str:
    rank, [name] = taxonomy.get_rank(taxon).replace("no rank", "taxon"), taxonomy.get_names([taxon])
    return f"the {rank} {name} ({taxonomy.get_id(taxon).removeprefix(TAXON_ID_PREFIX)})"
