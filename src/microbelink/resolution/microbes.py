"""Resolution of microbe names to NCBI taxa. Any other name gets the nearest ancestor."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from microbelink.core.entities import Identity
from microbelink.core.text import normalize_name
from microbelink.resolution import microbe_spelling as spelling
from microbelink.resolution.aliases import Alias, read_aliases
from microbelink.resolution.homonyms import choose_homonym, find_common_ancestor, is_prokaryote
from microbelink.resolution.lineage import Level, is_placeholder, parse_lineage
from microbelink.resolution.taxonomy import TAXON_ID_PREFIX, TaxonMatch, Taxonomy
from microbelink.resolution.types import Match, MatchMethod

_TAXID = re.compile(r"(?:ncbi ?(?:taxon)?[: ]?)?(?:(?:txid|taxid)[: ]*)?([0-9]{1,9})(?:\.0)?", re.I)
_VIRUS_WORD = re.compile(r"(?:phage|virus)\b", re.IGNORECASE)
_VIRUSES_TAXID = 10239
_EUKARYOTA_ID = f"{TAXON_ID_PREFIX}2759"
_TAXID_NOTE = "matched by the taxid given with it"


class Query(NamedTuple):
    name: str
    #: The source's taxid and rank for the name. The name takes precedence: taxids can be wrong.
    taxid: int = 0
    rank: str = ""


class _Resolution(NamedTuple):
    taxon: int
    via: MatchMethod
    note: str = ""


def resolve_microbes(queries: Sequence[Query], taxonomy: Taxonomy) -> list[Match]:
    """Return a match for each query."""
    lookup = _TaxonLookup(taxonomy)
    lineages = [_parse_query(query) for query in queries]
    lookup.prefetch_names(level.name for levels in lineages for level in levels)
    results = list(map(lookup.find_taxon, lineages, (q.taxid for q in queries), strict=True))

    # A taxid that one source gives for a name also applies where another gives the name alone.
    by_taxid: dict[str, set[_Resolution]] = {}
    for (*_, leaf), result in zip(lineages, results, strict=True):
        if result and result.note == _TAXID_NOTE and not is_placeholder(leaf.name):
            by_taxid.setdefault(normalize_name(leaf.name), set()).add(result)
    unresolved_names = []
    for index, levels in enumerate(lineages):
        if results[index] is None:
            if len(options := by_taxid.get(normalize_name(levels[-1].name), set())) == 1:
                [results[index]] = options
            else:
                unresolved_names += [level.name for level in levels[-2:]]
    lookup.prefetch_names(
        part
        for name in unresolved_names
        for part in (*spelling.split_genera(name), *spelling.get_name_prefixes(name))
    )

    taxa = list({result.taxon for result in results if result})
    identities = dict(zip(taxa, map(_add_aliases, taxonomy.get_identities(taxa)), strict=True))

    def make_match(taxon: int, via: MatchMethod, note: str) -> Match:
        identity = identities[taxon]
        return Match(replace(identity, note=note) if note else identity, identity.id, via)

    pairs = zip(lineages, results, strict=True)
    return [make_match(*result) if result else lookup.assign_ancestor(ls) for ls, result in pairs]


def _parse_query(query: Query) -> list[Level]:
    *ancestors, leaf = parse_lineage(query.name)
    return [*ancestors, Level(leaf.name, leaf.rank or query.rank)]


@cache
def _load_aliases() -> tuple[dict[str, Alias], dict[str, list[str]]]:
    """Return the aliases that affect resolution by normalized name, and all names by target."""
    aliases_by_name: dict[str, Alias] = {}
    names_by_target: dict[str, list[str]] = {}
    for alias in read_aliases("microbes"):
        if alias.relation != "typed":
            aliases_by_name[normalize_name(alias.name)] = alias
        if alias.relation in ("same", "typed"):
            names_by_target.setdefault(alias.target, []).append(alias.name)
    return aliases_by_name, names_by_target


def _add_aliases(identity: Identity) -> Identity:
    names = _load_aliases()[1].get(identity.name)
    return replace(identity, aliases=(*identity.aliases, *names)) if names else identity


class _TaxonLookup:
    """Batched searches of the taxonomy, which then answer queries one by one."""

    def __init__(self, taxonomy: Taxonomy) -> None:
        self._taxonomy = taxonomy
        self._matches: dict[str, list[TaxonMatch]] = {}
        self._matched_by_alias: set[str] = set()
        #: The targets of the `same` and the `under` aliases, by prefetched name.
        self._synonym_targets: dict[str, str] = {}
        self._parent_targets: dict[str, str] = {}
        self._lowest_taxa: dict[tuple[Level, ...], tuple[int | None, int]] = {(): (None, 0)}

    def prefetch_names(self, names: Iterable[str]) -> None:
        """Search the taxonomy for `names` and their alias targets in one pass."""
        synonyms, parents = self._synonym_targets, self._parent_targets
        variants: dict[str, list[str]] = {}
        fallback_names: set[str] = set()
        queue = list(set(names))
        for name in queue:
            if name not in variants and name not in self._matches:
                variants[name] = spelling.list_equivalent_spellings(name)
                if alias := _load_aliases()[0].get(normalize_name(name)):
                    (synonyms if alias.relation == "same" else parents)[name] = alias.target
                    if alias.relation == "within":
                        fallback_names.add(name)
                    queue.append(alias.target)
        matches = self._taxonomy.search_names(set().union(*variants.values()))
        for name, spellings in variants.items():
            first_match = next(filter(None, map(matches.get, spellings)), [])
            if not first_match and spelling.BINOMIAL.fullmatch(name):
                first_match = self._taxonomy.search_cited_name(name)
            if first_match and name in fallback_names:
                del parents[name]
            self._matches[name] = [] if name in parents else first_match
        for name in variants.keys() & synonyms.keys():
            if self._matches[target := synonyms[name]] and target not in synonyms:
                self._matches[name] = self._matches[target]
                self._matched_by_alias.add(name)

    def find_taxon(self, levels: Sequence[Level], taxid: int = 0) -> _Resolution | None:
        """Return the taxon that the last level identifies exactly."""
        taxonomy, (name, rank) = self._taxonomy, levels[-1]
        if name[-1:].isdigit() and (number := _TAXID.fullmatch(name)):
            taxon = taxonomy.find_taxid(int(number[1]))
            # After named levels, a number is the identifier of an OTU.
            is_label = rank or not all(_TAXID.fullmatch(level.name) for level in levels)
            is_taxid = taxid == int(number[1]) or not is_label
            return _Resolution(taxon, MatchMethod.ID) if taxon is not None and is_taxid else None
        matches, source_taxon = self._matches[name], taxonomy.find_taxid(taxid)
        if len(levels) > 1 and is_placeholder(name) and source_taxon is None:
            # NCBI's "uncultured bacterium" is not the one that a profiler lists in every genus.
            top, _ = self._find_lowest_taxon(tuple(levels[:-1]))
            matches = [m for m in matches if top is not None and taxonomy.is_within(m.taxon, top)]
        if len(levels) > 1 and source_taxon is None:
            matches = [m for m in matches if not self._is_eukaryotic_homonym(m.taxon, levels)]
        if not matches:
            if source_taxon is None or name in self._parent_targets:
                return None
            is_plausible = self._is_taxid_plausible(levels, source_taxon)
            return (
                _Resolution(source_taxon, MatchMethod.ALIAS, _TAXID_NOTE) if is_plausible else None
            )
        match, note = matches[0], ""
        if len(matches) > 1:
            ancestor, _ = self._find_lowest_taxon(tuple(levels[:-1]))
            if not (choice := choose_homonym(taxonomy, matches, rank, ancestor, source_taxon)):
                return None
            match, note = choice
        via = MatchMethod.NAME if match.is_current else MatchMethod.SYNONYM
        return _Resolution(
            match.taxon, MatchMethod.ALIAS if name in self._matched_by_alias else via, note
        )

    def assign_ancestor(self, levels: Sequence[Level]) -> Match:
        """Return the match of an unresolved name, whose key is its ancestor and its spelling."""
        taxonomy, (name, rank) = self._taxonomy, levels[-1]
        via = MatchMethod.ALIAS if name in self._synonym_targets else MatchMethod.SYNONYM
        name = self._synonym_targets.get(name, name)
        parent, depth = self._infer_parent(name), len(levels) - 1
        if parent is None or is_placeholder(name) or self._matches[name]:
            lineage_parent, depth = self._find_lowest_taxon(tuple(levels[:-1]))
            if lineage_parent is not None and not taxonomy.is_within(parent, lineage_parent):
                parent = lineage_parent
        ancestors = () if parent is None else taxonomy.get_lineage(parent)
        if not rank and parent is not None:
            rank = spelling.infer_rank(name, taxonomy.get_rank(parent))
        note = "fits several taxa" if len(self._matches[name]) > 1 else ""
        unresolved_names = [*(level.name for level in levels[depth:-1]), name]
        key = "; ".join([*ancestors[:1], *map(normalize_name, unresolved_names)])
        aliases = tuple(_load_aliases()[1].get(name, ()))
        return Match(Identity("", "", rank, ancestors, aliases, note=note), key, via)

    def _find_lowest_taxon(self, levels: tuple[Level, ...]) -> tuple[int | None, int]:
        """Return the lowest resolved taxon of a lineage, and the number of levels down to it."""
        if levels not in self._lowest_taxa:
            result = self.find_taxon(levels)
            lowest = (result.taxon, len(levels)) if result else self._find_lowest_taxon(levels[:-1])
            self._lowest_taxa[levels] = lowest
        return self._lowest_taxa[levels]

    def _is_eukaryotic_homonym(self, taxon: int, levels: Sequence[Level]) -> bool:
        """Return whether `taxon` is a eukaryote although `levels` is a prokaryote's lineage."""
        if _EUKARYOTA_ID not in self._taxonomy.get_lineage(taxon):
            return False
        ancestor, _ = self._find_lowest_taxon(tuple(levels[:-1]))
        return ancestor is not None and is_prokaryote(self._taxonomy, ancestor)

    def _find_name(self, name: str) -> int | None:
        is_listed = self._matches.get(name) and not name.isdigit()
        return self._find_lowest_taxon((Level(name),))[0] if is_listed else None

    def _infer_parent(self, name: str) -> int | None:
        """Return the ancestor that an `under` alias or the words of `name` imply."""
        taxonomy, parents = self._taxonomy, self._parent_targets
        if name in parents:
            return self._find_name(parents[name])
        if len(matches := self._matches[name]) > 1:
            return find_common_ancestor(taxonomy, [match.taxon for match in matches])
        genera = [g for g in map(self._find_name, spelling.split_genera(name)) if g is not None]
        if len(genera) > 1:
            return find_common_ancestor(taxonomy, genera)
        taxa = (self._find_name(parents.get(p, p)) for p in spelling.get_name_prefixes(name))
        taxon = next((taxon for taxon in taxa if taxon is not None), None)
        viruses = taxonomy.find_taxid(_VIRUSES_TAXID)
        if viruses is not None and _VIRUS_WORD.search(name):
            # "Streptococcus phage" is not a streptococcus.
            return taxon if taxonomy.is_within(taxon, viruses) else viruses
        if taxon is not None and spelling.GROUP_WORD.search(name):
            return taxonomy.get_parent(taxon) if taxonomy.get_rank(taxon) == "species" else taxon
        return taxon

    def _is_taxid_plausible(self, levels: Sequence[Level], taxon: int) -> bool:
        """Return whether to trust a source's taxid for a name that the index lacks."""
        from rapidfuzz import fuzz

        name, rank = normalize_name(levels[-1].name), levels[-1].rank
        if rank:
            return len(levels) > 1 or rank == self._taxonomy.get_rank(taxon)
        [identity] = self._taxonomy.get_identities([taxon])
        return any(
            len(listed_name.split()) == len(name.split())
            and re.findall(r"\d+", listed_name) == re.findall(r"\d+", name)
            and fuzz.ratio(listed_name, name) >= 88
            for listed_name in map(normalize_name, (identity.name, *identity.aliases))
        )
