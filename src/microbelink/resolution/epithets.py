"""Lookup of a species that another taxonomy has moved to a different genus or rank.

A species keeps its epithet when it moves, apart from the gender ending: GTDB's "Otoolea symbiosa"
is NCBI's "[Clostridium] symbiosum".
"""

import re
from collections import defaultdict
from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from microbelink.resolution.microbe_spelling import parse_binomial
from microbelink.resolution.taxonomy import Taxonomy

#: A name, and the identifiers of the taxa that it was placed under, nearest first.
type PlacedName = tuple[str, tuple[str, ...]]

_ENDINGS = ("us", "um", "is", "a", "e")
_ENDING = re.compile(f"(?:{'|'.join(_ENDINGS)})$")
#: An epithet that more species share, such as "hominis", often recurs in a family by chance.
_MAX_SPECIES_PER_EPITHET = 5


def find_moved_species(names: Collection[PlacedName], taxonomy: Taxonomy) -> dict[PlacedName, int]:
    """Return the one taxon with each binomial's epithet in its genus or, if rare, its family."""
    stems = {
        placed: _ENDING.sub("", binomial[1])
        for placed in names
        if (binomial := parse_binomial(placed[0]))
    }
    taxa_by_stem = _find_taxa_by_stem(set(stems.values()), taxonomy) if stems else {}
    moved_species = {}
    for placed, stem in stems.items():
        taxa = taxa_by_stem.get(stem, [])
        species = [taxon for taxon in taxa if taxonomy.get_rank(taxon) == "species"]
        rare_species = species if len(species) <= _MAX_SPECIES_PER_EPITHET else []
        for rank, candidates in (("genus", species), ("genus", taxa), ("family", rare_species)):
            scope = taxonomy.find_at_rank(placed[1], rank).keys() if candidates else {}.keys()
            matches = [t for t in candidates if not scope.isdisjoint(taxonomy.get_lineage(t))]
            if len(matches) == 1:
                moved_species[placed] = matches[0]
                break
    return moved_species


def _find_taxa_by_stem(stems: set[str], taxonomy: Taxonomy) -> dict[str, list[int]]:
    """Return the species and subspecies whose last word has each stem."""
    taxa, epithets = taxonomy.epithets
    forms = pa.array([stem + ending for stem in stems for ending in ("", *_ENDINGS)])
    is_requested = pc.is_in(epithets, forms)
    taxa_by_stem = defaultdict(list)
    columns = (column.filter(is_requested).to_pylist() for column in (taxa, epithets))
    for taxon, epithet in zip(*columns, strict=True):
        taxa_by_stem[_ENDING.sub("", epithet)].append(taxon)
    return taxa_by_stem
