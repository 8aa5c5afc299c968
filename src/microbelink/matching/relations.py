"""How the microbes of a result table relate to the microbes that the data already has."""

from enum import StrEnum
from functools import cached_property
from itertools import chain

from microbelink.core.entities import Entities
from microbelink.core.entity_index import group_indices
from microbelink.core.text import normalize_name
from microbelink.resolution import microbe_spelling as spelling
from microbelink.resolution.aliases import load_split_genera
from microbelink.resolution.comparison import Comparison, build_axis_comparisons

#: The lowest `fuzz.ratio` of a suggested name.
_MIN_SUGGESTION_SCORE = 75
_MAX_SUGGESTIONS = 3
#: An epithet of this length may have two misspelled letters, and a shorter one only one.
_LONG_EPITHET_LENGTH = 9


class Resolution(StrEnum):
    """How far a name was understood."""

    #: The name is one taxon.
    RESOLVED = "resolved"
    #: The name is no NCBI taxon, but lies under or across known taxa: `Prevotella_9`.
    PLACED = "placed"
    #: A misspelling, or an identifier such as `ASV_17`.
    UNRESOLVED = "unresolved"


class MicrobeRelations:
    """Relations from any entity of `axis` to its first `known_count` entities."""

    def __init__(self, axis: Entities, known_count: int) -> None:
        self._names: list[str] = axis.names.tolist()
        self._identities, self._known_count = axis.identities, known_count
        self._comparisons = [Comparison()] * len(axis)
        if any(identity.ancestors for identity in axis.identities):
            self._comparisons = build_axis_comparisons(axis)
        known = list(zip(axis.identities[:known_count], self._comparisons, strict=False))
        self._by_id = group_indices((taxon.id,) for taxon, _ in known)
        self._by_species = group_indices((comparison.species_id,) for _, comparison in known)
        # Only an informal name overlaps a taxon; a resolved "Blautia sp." is merely within it.
        self._by_overlap = group_indices(
            () if taxon.id else comparison.equivalent_ids for taxon, comparison in known
        )
        self._by_ancestor = group_indices(taxon.ancestors for taxon, _ in known)
        self._by_genus_name = group_indices(
            (taxon.name,) if taxon.rank == "genus" else () for taxon, _ in known
        )

    def get_resolution(self, index: int) -> Resolution:
        identity, is_known = self._identities[index], index < self._known_count
        if identity.id:
            is_unnamed = spelling.is_unnamed_member(identity.name)
            return Resolution.PLACED if is_unnamed else Resolution.RESOLVED
        if not identity.ancestors:
            return Resolution.RESOLVED if is_known else Resolution.UNRESOLVED
        if is_known or self._comparisons[index].equivalent_ids or not self._is_misspelled(index):
            return Resolution.PLACED
        return Resolution.UNRESOLVED

    def get_remark(self, index: int) -> str:
        return self._comparisons[index].remark or self._identities[index].note

    def find_relatives(self, index: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """Return the other entities that count as reports of one, and those that are related."""
        comparison = self._comparisons[index]
        ids = (self._identities[index].id, *comparison.equivalent_ids)
        reports = {i for id in ids for i in self._by_id.get(id, ())}
        reports.update(i for id in ids for i in self._by_species.get(id, ()))
        related = {i for id in comparison.related_ids for i in self._by_id.get(id, ())}
        for id in ids:
            related.update(self._by_overlap.get(id, ()), self._by_ancestor.get(id, ()))
        for genus in load_split_genera().get(self._identities[index].name, ()):
            related.update(self._by_genus_name.get(genus, ()))
        return tuple(sorted(reports - {index})), tuple(sorted(related - reports - {index}))

    def suggest_names(self, index: int) -> tuple[str, ...]:
        """Return the known names that are spelled most like an entity's, nearest first."""
        from rapidfuzz import fuzz, process

        matches = process.extract(
            normalize_name(self._names[index]),
            self._search_names,
            scorer=fuzz.ratio,
            limit=_MAX_SUGGESTIONS,
            score_cutoff=_MIN_SUGGESTION_SCORE,
        )
        return tuple(self._names[known_index] for _, _, known_index in matches)

    def _is_misspelled(self, index: int) -> bool:
        """Return whether an unlisted species has nearly the epithet of a known one of its genus."""
        if not (binomial := spelling.parse_binomial(self._names[index])):
            return False
        from rapidfuzz.distance import OSA

        genus, epithet = binomial
        max_distance = 2 if len(epithet) >= _LONG_EPITHET_LENGTH else 1
        known_epithets = self._epithets_by_genus.get(genus, ())
        return any(0 < OSA.distance(epithet, known) <= max_distance for known in known_epithets)

    @cached_property
    def _search_names(self) -> list[str]:
        return [normalize_name(name) for name in self._names[: self._known_count]]

    @cached_property
    def _epithets_by_genus(self) -> dict[str, list[str]]:
        """The epithets of the known species, under their current and former genera."""
        taxa = self._identities[: self._known_count]
        names = chain.from_iterable((taxon.name, *taxon.aliases) for taxon in taxa)
        epithets: dict[str, list[str]] = {}
        for genus, epithet in filter(None, map(spelling.parse_binomial, names)):
            epithets.setdefault(genus, []).append(epithet)
        return epithets
