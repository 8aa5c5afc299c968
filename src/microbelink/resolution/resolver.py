"""Name resolution with the configured taxonomy, ontology and mapping."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from os import PathLike
from pathlib import Path

from microbelink.core.entities import Entities, Identity
from microbelink.core.exceptions import InputError
from microbelink.core.text import normalize_name
from microbelink.core.typing import EntityType
from microbelink.io.cells import clean_cell
from microbelink.resolution.conditions import (
    DISEASE_ENDING,
    NOT_A_DISEASE,
    classify_term_id,
    is_disease_name,
)
from microbelink.resolution.diseases import resolve_diseases
from microbelink.resolution.microbes import Query, resolve_microbes
from microbelink.resolution.numbers import are_identifiers, find_bare_numbers
from microbelink.resolution.ontology import Ontology, load_packaged_ontology, read_obo
from microbelink.resolution.overrides import MappingSource, read_mapping
from microbelink.resolution.taxdump import read_taxdump
from microbelink.resolution.taxonomy import RANKS, TAXON_ID_PREFIX, Taxonomy, load_packaged_taxonomy
from microbelink.resolution.types import Match, MatchMethod

_GENERATED_NAME = re.compile(r"(?:disease|microbe) \d+")
_IDENTIFIER = re.compile(r"(?:mondo|doid|ncbitaxon)[: ]\d+")
MAPPING_NOTE = "set by the mapping"


@dataclass(frozen=True)
class ResolverConfig:
    """How names are resolved and merged."""

    resolve: bool = True
    merge: bool = True
    #: Roll lower taxa up to this rank, and drop higher ones.
    taxon_rank: str | None = None
    #: A table with the columns `name` and `same_as`, or a dict. It overrides every other rule.
    mapping: MappingSource | None = None
    #: An NCBI taxdump that replaces the packaged index.
    taxonomy: str | PathLike[str] | None = None
    #: An OBO file that replaces MONDO.
    ontology: str | PathLike[str] | None = None

    def __post_init__(self) -> None:
        if self.taxon_rank is None:
            return
        object.__setattr__(self, "taxon_rank", rank := str(self.taxon_rank).strip().lower())
        if rank not in RANKS:
            raise InputError(
                f"{rank!r} is not a rank. Set `taxon_rank` to one of {', '.join(RANKS)}."
            )
        if not self.resolve:
            raise InputError("`taxon_rank` requires resolved names. Remove `resolve=False`.")

    @cached_property
    def targets(self) -> dict[str, str]:
        """The target of each normalized name in `mapping`."""
        return {} if self.mapping is None else read_mapping(self.mapping)

    @property
    def is_packaged(self) -> bool:
        """Whether both the taxonomy and the ontology are the packaged ones."""
        return self.taxonomy is None and self.ontology is None

    @property
    def cache_key(self) -> tuple[object, ...]:
        """The settings that determine a result if `is_packaged`."""
        return self.resolve, self.merge, self.taxon_rank, self.targets

    def get_taxonomy(self) -> Taxonomy:
        path = self.taxonomy
        return load_packaged_taxonomy() if path is None else _load_taxdump(*_make_cache_key(path))

    def get_ontology(self) -> Ontology:
        path = self.ontology
        return load_packaged_ontology() if path is None else _load_obo(*_make_cache_key(path))


@dataclass(frozen=True)
class Resolver:
    """The callable that an axis keeps to resolve and roll up a name typed later."""

    entity_type: EntityType
    config: ResolverConfig

    def __call__(self, name: str) -> Identity:
        [identity] = identify_names(self.entity_type, [clean_cell(name)], self.config)
        if self.entity_type == "disease" or not self.config.taxon_rank or not identity.id:
            return identity
        taxonomy = self.config.get_taxonomy()
        ancestors = list(taxonomy.find_at_rank(identity.ancestors, self.config.taxon_rank).values())
        return taxonomy.get_identities(ancestors[:1])[0] if ancestors else identity


def get_resolver_config(axis: Entities) -> ResolverConfig:
    """Return the configuration that `axis` was loaded with."""
    resolver = axis.resolver
    return resolver.config if isinstance(resolver, Resolver) else ResolverConfig(resolve=False)


def match_names(
    entity_type: EntityType, queries: Sequence[Query], config: ResolverConfig
) -> list[Match]:
    """Return a match for each query. Only microbe queries use `taxid` and `rank`."""
    targets = config.targets
    mapped = {
        index: targets[key]
        for index, query in enumerate(queries if targets else ())
        if (key := normalize_name(query.name)) in targets
    }
    redirects = {
        i: Query(t) for i, t in mapped.items() if normalize_name(t) not in ("", NOT_A_DISEASE)
    }
    final_queries = [redirects.get(index, query) for index, query in enumerate(queries)]
    matches = _resolve_queries(entity_type, final_queries, config)
    for index in mapped:
        identity, key, _ = matches[index]
        name = normalize_name(final_queries[index].name)
        if (target := normalize_name(targets.get(name, name))) in ("", NOT_A_DISEASE):
            identity, key = Identity(note=target), f"apart {name}"
        elif config.resolve and not identity.id and _IDENTIFIER.fullmatch(name):
            raise InputError(
                f"`mapping` maps {queries[index].name!r} to {mapped[index]}, "
                f"but no {entity_type} has that identifier. Correct it, or give a name."
            )
        if identity.note != NOT_A_DISEASE:
            identity = replace(identity, note=MAPPING_NOTE)
        matches[index] = Match(
            identity, key, MatchMethod.ID if index in redirects else MatchMethod.NAME
        )
    return matches


def identify_names(
    entity_type: EntityType, names: Sequence[str], config: ResolverConfig | None = None
) -> list[Identity]:
    """Return the identity of each name, independently of any data."""
    queries = [Query(str(name)) for name in names]
    return [
        match.identity for match in match_names(entity_type, queries, config or ResolverConfig())
    ]


def identify_ids(ids: Sequence[str], config: ResolverConfig | None = None) -> list[Identity]:
    """Return the identity of each identifier, such as those in `Identity.ancestors`."""
    config = replace(config or ResolverConfig(), mapping=None)
    taxon_ids = [id for id in ids if id.startswith(TAXON_ID_PREFIX)]
    identities = dict(zip(taxon_ids, identify_names("microbe", taxon_ids, config), strict=True))
    if term_ids := set(ids) - identities.keys():
        ontology = config.get_ontology()
        terms = ontology.get_identities(list(ontology.find_ids(term_ids).values()))
        identities |= {identity.id: identity for identity in terms}
    return [identities.get(id, Identity()) for id in ids]


def is_disease(name: str, config: ResolverConfig | None = None, term_id: str | None = None) -> bool:
    """Return whether the condition `name` is a disease. The mapping in `config` takes precedence.

    `term_id` is None for a source that lists diseases: `name` is one unless it is listed as
    something else. A source that lists any condition passes its ontology identifier, or "". If
    that does not decide, `name` must be recognized as a disease.
    """
    target = config.targets.get(normalize_name(name)) if config else None
    if target is not None:
        return not target or (
            normalize_name(target) != NOT_A_DISEASE and is_disease(target, config)
        )
    if term_id is None:
        return is_disease_name(name)
    if (verdict := classify_term_id(term_id)) is not None:
        return verdict
    if not is_disease_name(name):
        return False
    [identity] = identify_names("disease", [name])
    return identity.has_lineage or bool(DISEASE_ENDING.search(name))


def _resolve_queries(
    entity_type: EntityType, queries: Sequence[Query], config: ResolverConfig
) -> list[Match]:
    names = [query.name for query in queries]
    if not config.resolve or all(map(_GENERATED_NAME.fullmatch, names)):
        return [Match(Identity(), name) for name in names]
    if entity_type == "disease":
        return resolve_diseases(names, config.get_ontology())
    matches = resolve_microbes(queries, config.get_taxonomy())
    numbers = find_bare_numbers(queries)
    if are_identifiers({n: bool(matches[index].identity.id) for index, n in numbers.items()}):
        for index in numbers:
            matches[index] = Match(Identity(), names[index])
    return matches


def _make_cache_key(source: str | PathLike[str]) -> tuple[Path, tuple[int, ...]]:
    """Return the path and its modification times, so that only a changed file is read again."""
    path = Path(source)
    files = sorted(path.glob("*.dmp")) if path.is_dir() else [path]
    return path, tuple(file.stat().st_mtime_ns for file in files if file.exists())


@lru_cache(maxsize=1)
def _load_taxdump(path: Path, modification_times: tuple[int, ...]) -> Taxonomy:
    return read_taxdump(path)


@lru_cache(maxsize=1)
def _load_obo(path: Path, modification_times: tuple[int, ...]) -> Ontology:
    return read_obo(path)
