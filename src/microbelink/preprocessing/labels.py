"""The display name of a merged entity. It depends on the spellings only, never on counts."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from microbelink.core.entities import Entities, Identity
from microbelink.core.text import normalize_name
from microbelink.core.typing import EntityType
from microbelink.resolution.lineage import parse_lineage
from microbelink.resolution.microbes import Query
from microbelink.resolution.resolver import ResolverConfig, match_names
from microbelink.resolution.types import Match, MatchMethod

#: The spellings of one entity, each with its match.
type Group = list[tuple[str, Match]]


def build_merged_axis(
    entity_type: EntityType, groups: Sequence[Group], config: ResolverConfig, shorten: bool
) -> Entities:
    """Return one entity for each group. `shorten` also shortens lineages that were not merged."""
    preferred = [min(group, key=_rank_spelling) if len(group) > 1 else group[0] for group in groups]
    names = [name for name, _ in preferred]
    counts = Counter(names)
    to_rename = {
        index: match
        for index, (name, match) in enumerate(preferred if entity_type == "microbe" else ())
        if counts[name] > 1 or ((shorten or len(groups[index]) > 1) and _is_lineage(name))
    }
    if to_rename:
        _assign_short_names(names, to_rename, config)
    resolved = (match.identity for _, match in preferred)
    identities = map(_merge_identities, names, resolved, groups, strict=True)
    return replace(Entities.from_names(names), identities=tuple(identities))


def _is_lineage(name: str) -> bool:
    return "__" in name or ";" in name or "|" in name


def _rank_spelling(member: tuple[str, Match]) -> tuple[object, ...]:
    """Return a sort key that puts the best display name first."""
    name, match = member
    identity = match.identity
    # Some databases lowercase every capital but the first: `Hiv infection`, `Type ii diabetes`.
    acronyms = {word for word in identity.name.split() if word.isupper()}
    is_lowercased = any(word.upper() in acronyms and not word.isupper() for word in name.split())
    has_roman_numeral = re.search(r"\btype i+\b", name, re.IGNORECASE) is not None
    # The alias table lists the usual name first and misspellings last.
    aliases = list(map(normalize_name, identity.aliases)) if match.via == MatchMethod.ALIAS else []
    alias_index = [*aliases, key := normalize_name(name)].index(key) if aliases else 0
    has_symbols = not set(name).isdisjoint("(_?’")
    standard_name = identity.name if identity.rank else name.capitalize()
    style = _is_lineage(name), has_symbols, name != standard_name, "'s" not in name, len(name)
    return is_lowercased, has_roman_numeral, match.via, alias_index, *style, name, identity.rank


def _assign_short_names(
    names: list[str], matches: dict[int, Match], config: ResolverConfig
) -> None:
    """Set each name in `matches` to its shortest unused form that resolves to the same taxon."""
    forms = {index: _list_short_forms(names[index], matches[index].identity) for index in matches}
    distinct = sorted(set[str]().union(*forms.values()))
    form_matches = match_names("microbe", [Query(form) for form in distinct], config)
    keys = {form: match.key for form, match in zip(distinct, form_matches, strict=True)}
    used_names = {name for index, name in enumerate(names) if index not in matches}
    for index, match in sorted(matches.items(), key=lambda item: item[1].key):
        candidates = [form for form in forms[index] if keys[form] == match.key]
        candidates += [names[index], f"{names[index]} ({match.key})"]
        names[index] = next(name for name in candidates if name not in used_names)
        used_names.add(names[index])


def _list_short_forms(name: str, identity: Identity) -> list[str]:
    levels = parse_lineage(name)
    if identity.id:
        return [
            levels[-1].name,
            identity.name,
            levels[-1]._replace(rank=identity.rank).format_with_prefix(),
        ]
    suffixes = (
        "; ".join(level.format_with_prefix() for level in levels[-count:]) for count in (2, 3)
    )
    return [levels[-1].name, *suffixes]


def _merge_identities(name: str, identity: Identity, group: Group) -> Identity:
    if len(group) == 1 and group[0][0] == name:
        return identity
    spellings = tuple(sorted({spelling for spelling, _ in group}))
    return replace(
        identity,
        aliases=tuple(dict.fromkeys((*identity.aliases, *spellings))),
        spellings=spellings if spellings != (name,) else (),
        note="; ".join(sorted({match.identity.note for _, match in group} - {""})),
    )
