"""Requested diseases and microbes that resolve, but that the data lacks."""

from collections.abc import Iterable
from dataclasses import replace

from microbelink.core.associations import Associations
from microbelink.core.exceptions import UnknownNameError
from microbelink.core.notes import Note, Severity
from microbelink.core.text import normalize_name
from microbelink.core.typing import EntityType
from microbelink.io.cells import clean_cell
from microbelink.resolution.resolver import get_resolver_config


def with_new(data: Associations, side: EntityType, typed_names: Iterable[str]) -> Associations:
    """Add an entity without links for each name that the data lacks.

    Parameters
    ----------
    data : Associations
        The data to extend.
    side : {"disease", "microbe"}
        The entity type.
    typed_names : str or iterable of str
        Names or identifiers. Those that the data already has are ignored.

    Returns
    -------
    Associations
        The data with the new entities at the end of the axis, and a note for each.

    Raises
    ------
    InputError
        If a new name does not resolve exactly. A misspelling never becomes an entity.
    """
    for name in [typed_names] if isinstance(typed_names, str) else map(str, typed_names):
        try:
            data.find(side, name)
        except UnknownNameError as error:
            data = _add_entity(data, side, name, error)
    return data


def replace_unknown_strains(data: Associations, names: list[str]) -> tuple[list[str], list[str]]:
    """Replace each strain that `data` lacks with its species, if it has that. Return notes too."""
    axis, replaced, notes = data.microbe_axis, list(names), []
    for position, name in enumerate(names):
        try:
            data.find("microbe", name)
        except UnknownNameError:
            ancestors = axis.resolver(str(name)).ancestors if axis.resolver else ()
            for species, taxon in zip(axis.names.tolist(), axis.identities, strict=True):
                if taxon.rank == "species" and taxon.id in ancestors:
                    replaced[position] = species
                    notes.append(
                        f"The data has no record of {name!r}. The result is for its species, "
                        f"{species!r}, whose strains may differ."
                    )
                    break
    return replaced, notes


def _add_entity(
    associations: Associations, entity_type: EntityType, name: str, error: UnknownNameError
) -> Associations:
    axis = associations.axis(entity_type)
    if axis.resolver is None or not (identity := axis.resolver(name)).id:
        raise error
    rank = get_resolver_config(axis).taxon_rank
    if entity_type == "microbe" and rank and identity.rank != rank:
        raise UnknownNameError(
            f"{name!r} is not within any {rank}, so `taxon_rank={rank!r}` excludes it. "
            f"Name a {rank}, or omit `taxon_rank`."
        )
    if message := axis.describe_exclusion(name):
        page_text = f"The databases have records of {name!r}, but all were excluded."
        associations = associations.add_notes(Note(message, Severity.WARNING, page_text))
    # An identifier or a lineage is not a display name, and a rolled-up species means its genus.
    synonyms = map(normalize_name, (identity.name, *identity.aliases))
    is_synonym = normalize_name(name) in synonyms and not name.isdecimal()
    label = clean_cell(name) if is_synonym or identity.name in axis.names else identity.name
    axis = axis.append_entities([label], [replace(identity, aliases=(*identity.aliases, name))])
    return associations.replace_axis(entity_type, axis).add_notes(
        f"{name!r} is not in {associations.name}. It is added as {identity.name} ({identity.id}), "
        "with no known links, so its scores depend only on related entities and on popularity."
    )
