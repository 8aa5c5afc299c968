"""Resolution of disease names to ontology terms. Any other name gets the nearest ancestor."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from microbelink.core.entities import Identity
from microbelink.core.text import make_disease_key, normalize_name
from microbelink.resolution.aliases import Alias, read_aliases
from microbelink.resolution.conditions import NOT_A_DISEASE, is_disease_name
from microbelink.resolution.ontology import NameKind, Ontology
from microbelink.resolution.types import Match, MatchMethod

type KeyMatches = dict[str, tuple[NameKind, list[int]]]

_ID = re.compile(r"([A-Za-z]+)[:_](\w+)")
_BRACKETED_WORD = re.compile(r"\s*\((\w{2,7})\)")
_TRAILING_QUALIFIER = re.compile(r" (?:with|in|among|associated|exacerbation|stage|grade)\b")
#: What follows one of these is not a broader disease: "response to X", "without X".
_CONNECTIVES = frozenset(["to", "for", "no", "not", "without", "with", "and", "or", "in", "anti"])
_MAX_WORDS = 8


def resolve_diseases(names: Sequence[str], ontology: Ontology) -> list[Match]:
    """Return a match for each name."""
    keys = {name: _make_key(name) for name in names}
    lookup = _TermLookup(ontology, keys)
    exact = {name: match for name, key in keys.items() if (match := lookup.find_term(name, key))}
    terms = list({term for term, _ in exact.values()})
    aliases = _build_alias_index(ontology).names_by_term
    identities = {
        term: replace(identity, aliases=(*identity.aliases, *aliases.get(term, ())))
        for term, identity in zip(terms, ontology.get_identities(terms), strict=True)
    }
    matches = {
        n: Match(identities[term], ontology.ids[term], via) for n, (term, via) in exact.items()
    }
    return [matches.get(name) or lookup.assign_ancestor(name, keys[name]) for name in names]


def remove_acronym(name: str) -> str:
    """Remove the "(CD)" of "Crohn's disease(CD)". Brackets with other content are kept."""

    def replace_bracket(bracket: re.Match[str]) -> str:
        letters, text = bracket[1].casefold(), normalize_name(name[: bracket.start()])
        initials = "".join(word[0] for word in re.findall(r"\w[\w']*", text))
        is_short = (
            bracket[1].isupper() and letters[0] == text[:1] and _is_subsequence(letters, text)
        )
        return "" if is_short or _is_subsequence(letters, initials) else bracket[0]

    return _BRACKETED_WORD.sub(replace_bracket, name) if "(" in name else name


def _is_subsequence(letters: str, text: str) -> bool:
    remaining = iter(text)
    return all(letter in remaining for letter in letters)


def _make_key(name: str) -> str:
    return make_disease_key(remove_acronym(name))


def _make_inverted_key(name: str) -> str:
    """Return the key of a MeSH-style name such as "Hepatitis, alcoholic", or ""."""
    noun, comma, qualifier = name.partition(", ")
    return _make_key(f"{qualifier} {noun}") if comma else ""


def _generate_broader_keys(key: str) -> Iterator[str]:
    """Drop qualifiers one by one, as in "ileal Crohn disease" or "cirrhosis with ascites"."""
    yield (head := _TRAILING_QUALIFIER.split(key, maxsplit=1)[0])
    words = head.split()[-_MAX_WORDS:]
    while len(words) > 1 and words.pop(0) not in _CONNECTIVES:
        yield " ".join(words)


def _load_aliases() -> list[tuple[str, Alias]]:
    """Return each alias with its key, and with a key as its `target`."""
    return [
        (make_disease_key(name), Alias(name, relation, make_disease_key(target)))
        for name, relation, target in read_aliases("diseases")
    ]


def _get_term(matches: KeyMatches, key: str, max_kind: NameKind = NameKind.EXACT) -> int | None:
    kind, terms = matches.get(key, (NameKind.ACRONYM, []))
    return terms[0] if kind <= max_kind and len(terms) == 1 else None


@lru_cache(maxsize=2)
def _build_alias_index(ontology: Ontology) -> _AliasIndex:
    return _AliasIndex(ontology)


class _AliasIndex:
    """The packaged aliases, located in one ontology."""

    def __init__(self, ontology: Ontology) -> None:
        aliases = _load_aliases()
        keys = {key for name_key, alias in aliases for key in (name_key, alias.target)}
        self.matches = ontology.search_keys(keys - {""})
        self.by_key = {key: alias for key, alias in aliases if alias.relation != "typed"}
        #: Terms that the literature does not distinguish from another, which takes their names.
        self.redirects: dict[int, int] = {}
        self.names_by_term: dict[int, list[str]] = {}
        self.names_by_target: dict[str, list[str]] = {}
        for key, (name, relation, target) in aliases:
            if relation == "under":
                continue
            self.names_by_target.setdefault(target, []).append(name)
            if (term := _get_term(self.matches, target)) is not None:
                self.names_by_term.setdefault(term, []).append(name)
                source = _get_term(self.matches, key, NameKind.LABEL)
                if relation == "same" and source is not None:
                    self.redirects[source] = term


class _TermLookup:
    """One search of the ontology for all keys, which then answers queries one by one."""

    def __init__(self, ontology: Ontology, keys_by_name: dict[str, str]) -> None:
        self._ontology, self._aliases = ontology, _build_alias_index(ontology)
        keys = {*keys_by_name.values(), *map(_make_inverted_key, keys_by_name)}
        keys.update(*map(_generate_broader_keys, keys_by_name.values()))
        self._matches = self._aliases.matches | ontology.search_keys(keys - {""})
        ids = {n: f"{id[1].upper()}:{id[2]}" for n in keys_by_name if (id := _ID.fullmatch(n))}
        terms_by_id = ontology.find_ids(set(ids.values()))
        self._id_terms = {name: terms_by_id[id] for name, id in ids.items() if id in terms_by_id}

    def find_term(self, name: str, key: str) -> tuple[int, MatchMethod] | None:
        """Return the term that `name` identifies exactly, and how it matched."""
        if key == "disease":  # The root of the ontology is uninformative.
            return None
        term = _get_term(self._matches, key)
        if name in self._id_terms:
            term, via = self._id_terms[name], MatchMethod.ID
        elif alias := self._aliases.by_key.get(key):
            if alias.relation == "under":
                return None
            target_term = _get_term(self._matches, alias.target)
            term, via = term if target_term is None else target_term, MatchMethod.ALIAS
        elif term is not None:
            via = (
                MatchMethod.NAME if self._matches[key][0] == NameKind.LABEL else MatchMethod.SYNONYM
            )
        else:
            term, via = _get_term(self._matches, _make_inverted_key(name)), MatchMethod.ALIAS
        if term is not None and term in self._aliases.redirects:
            return self._aliases.redirects[term], max(via, MatchMethod.ALIAS)
        return None if term is None else (term, via)

    def assign_ancestor(self, name: str, key: str) -> Match:
        """Return the match of an unresolved name, which merges only with its other spellings."""
        alias, via = self._aliases.by_key.get(key), MatchMethod.SYNONYM
        if alias and alias.relation == "same":
            key, alias, via = (
                alias.target,
                self._aliases.by_key.get(alias.target),
                MatchMethod.ALIAS,
            )
        kind, terms = self._matches.get(key, (NameKind.EXACT, []))
        note, ancestor = "", None
        if not is_disease_name(name):
            note = NOT_A_DISEASE
        elif alias:
            ancestor = _get_term(self._matches, alias.target)
        elif kind == NameKind.ACRONYM:
            note = "an acronym"
        elif len(terms) > 1:
            note = "fits several terms"
        elif terms:
            note = "a broader or narrower synonym"
            ancestor = self._aliases.redirects.get(terms[0], terms[0])
        else:
            matches = (self.find_term("", broader) for broader in _generate_broader_keys(key))
            ancestor = next((match[0] for match in matches if match), None)
        ancestors = () if ancestor is None else self._ontology.get_lineage(ancestor)
        aliases = tuple(self._aliases.names_by_target.get(key, ()))
        identity = Identity(ancestors=ancestors, aliases=aliases, note=note)
        # Plurals and punctuation are ignored only in words: codes keep every character.
        return Match(identity, key if re.search(r"[^\W\d_]{4}", key) else normalize_name(name), via)
