"""Lookup of the entities of one axis by name."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from microbelink.core.exceptions import InputError, UnknownNameError
from microbelink.core.formatting import format_values
from microbelink.core.text import (
    make_leaf_key,
    make_search_key,
    make_short_key,
    normalize_case,
    normalize_spacing,
)
from microbelink.core.typing import IntArray

if TYPE_CHECKING:
    from microbelink.core.entities import Entities, Identity

type IndicesByKey = dict[str, list[int]]
type KeyFunction = Callable[[str, Identity | None], str]

_MAX_SUGGESTIONS = 5


def group_indices[Key](key_lists: Iterable[Iterable[Key]]) -> dict[Key, list[int]]:
    """Map each nonempty key to the indices of the lists that contain it."""
    indices_by_key: dict[Key, list[int]] = {}
    for index, keys in enumerate(key_lists):
        for key in set(keys) - {""}:
            indices_by_key.setdefault(key, []).append(index)
    return indices_by_key


def _make_default_key(name: str, identity: Identity | None) -> str:
    return make_search_key(name)


class EntityIndex:
    """Hash tables from names to the indices of one axis, each built on first use.

    A name matches an entity by these rules, strongest first:

    1. The entity's name: exactly, then apart from spacing, then apart from case.
    2. The identifier that the name resolves to.
    3. Equal `make_key` with the entity's name, current name, identifier or a merged spelling.
    4. Equal `make_key` with an alias of this entity alone that is not an acronym. The resolver
       must know nothing of the name, which excludes broader and narrower synonyms.

    Rules 2 and 4 need the name's identity.
    """

    def __init__(self, entities: Entities, make_key: KeyFunction = _make_default_key) -> None:
        self._names: list[str] = entities.names.tolist()
        self._identities = entities.identities
        self._resolver = entities.resolver
        self._make_key = make_key
        self._exact = {name: index for index, name in enumerate(self._names)}
        self._name_tables: dict[Callable[[str], str], IndicesByKey] = {}

    def score_matches(self, name: str, identity: Identity | None = None) -> dict[int, int]:
        """Return a score by index for every entity that matches. A stronger rule scores higher."""
        key = self._make_key(name, identity)
        is_unknown = identity and not (identity.has_lineage or identity.note)
        alias_matches = self._by_alias.get(key, ()) if is_unknown else ()
        rule_matches = (
            alias_matches if len(alias_matches) == 1 else (),
            self._by_key.get(key, ()),
            self._by_id.get(identity.id, ()) if identity else (),
            self._match_normalized(name, normalize_case),
            self._match_normalized(name, normalize_spacing),
            (self._exact[name],) if name in self._exact else (),
        )
        scores: dict[int, int] = {}
        for strength, indices in enumerate(rule_matches):
            for index in indices:
                scores[index] = scores.get(index, 0) | 1 << strength
        return scores

    def get_best_matches(self, name: str, identity: Identity | None = None) -> list[int]:
        """Return the indices of the entities with the highest score, in ascending order."""
        if name in self._exact:
            return [self._exact[name]]
        scores = self.score_matches(name, identity)
        best_score = max(scores.values(), default=0)
        return sorted(index for index, score in scores.items() if score == best_score)

    def get_indices(
        self, names: Collection[str], identities: Sequence[Identity] | None = None
    ) -> IntArray:
        """Return the index of each name, or -1 where it matches no entity or is ambiguous."""
        optional: Sequence[Identity | None] = identities or (None,) * len(names)
        matches = map(self.get_best_matches, names, optional, strict=True)
        return np.array([indices[0] if len(indices) == 1 else -1 for indices in matches], np.intp)

    def match_entities(
        self, names: Sequence[str], identities: Sequence[Identity]
    ) -> list[list[int]]:
        """Return, for each entity, the indices of all `names` that match it, best first."""
        scores = list(map(self.score_matches, names, identities, strict=True))
        matches = group_indices(scores)
        return [
            sorted(matches.get(entity, ()), key=lambda index: -scores[index][entity])
            for entity in range(len(self._names))
        ]

    def find(self, name: str, entity_type: str) -> int:
        """Return the index of a typed name, which may also be an acronym or a short form."""
        is_spelled_out = name in self._exact or self._match_normalized(name, normalize_case)
        matches = self.get_best_matches(name) if is_spelled_out else self._match_leniently(name)
        if len(matches) == 1:
            return matches[0]
        if matches:
            options = format_values(self._names[index] for index in matches)
            raise InputError(f"{name!r} fits several {entity_type}s: {options}. Give one exactly.")
        if suggestions := suggest_names(name, self._names):
            advice = f"Nearest names: {format_values(suggestions)}."
        else:
            advice = f"It has {format_values(self._names, 5)}."
        raise UnknownNameError(f"The data has no {entity_type} named {name!r}. {advice}")

    def _match_leniently(self, name: str) -> list[int]:
        identity = self._resolver(name) if self._resolver else None
        if identity and identity.id:
            # A resolved name is never a short form: metabolic disease is not metabolic syndrome.
            matches, key = self.get_best_matches(name, identity), make_short_key(name)
            return [i for i in matches if make_short_key(self._names[i]) == key] or matches
        names = [(entity_name,) for entity_name in self._names]
        aliases = [(entity.name, entity.id, *entity.aliases) for entity in self._identities]
        leaf_key = make_leaf_key(name)
        for key, make_key, spelling_lists in (
            (leaf_key, make_leaf_key, names),
            (normalize_case(name), str.casefold, aliases),
            (leaf_key, make_leaf_key, aliases),
            (leaf_key, make_short_key, names),
            (leaf_key, make_short_key, aliases),
        ):
            table = group_indices(map(make_key, spellings) for spellings in spelling_lists)
            if key in table:
                return table[key]
        return []

    def _match_normalized(self, name: str, normalize: Callable[[str], str]) -> list[int]:
        if normalize not in self._name_tables:
            self._name_tables[normalize] = group_indices(zip(map(normalize, self._names)))
        return self._name_tables[normalize].get(normalize(name), [])

    @cached_property
    def _by_id(self) -> IndicesByKey:
        return group_indices((identity.id,) for identity in self._identities)

    @cached_property
    def _by_key(self) -> IndicesByKey:
        def make_keys(name: str, identity: Identity) -> list[str]:
            # A resolved entity's spellings may include the lower taxa that were rolled up to it.
            merged = [s for s in identity.spellings if not identity.id or s in identity.aliases]
            spellings = filter(None, {name, identity.name, identity.id, *merged})
            return [self._make_key(spelling, identity) for spelling in spellings]

        return group_indices(map(make_keys, self._names, self._identities, strict=True))

    @cached_property
    def _by_alias(self) -> IndicesByKey:
        return group_indices(
            (self._make_key(alias, entity) for alias in entity.aliases if alias != alias.upper())
            for entity in self._identities
        )


def suggest_names(name: str, choices: Iterable[str]) -> list[str]:
    """Return the `choices` that are spelled most like `name`, for an error message."""
    from rapidfuzz import fuzz, process

    matches = process.extract(
        name,
        list(choices),
        scorer=fuzz.WRatio,
        processor=make_short_key,
        limit=None,
        score_cutoff=65,
    )
    # WRatio alone favors any long name that contains the text: "chron" in "chronic kidney".
    matches.sort(key=lambda match: -match[1] - fuzz.ratio(name, match[0], processor=make_short_key))
    return [choice for choice, _, _ in matches[:_MAX_SUGGESTIONS]]
