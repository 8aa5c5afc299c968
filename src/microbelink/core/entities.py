"""One axis of the data: the entities' names, identities and external similarity."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from operator import attrgetter
from typing import Self

import numpy as np
import pandas as pd

from microbelink.core.arrays import build_membership
from microbelink.core.entity_index import EntityIndex
from microbelink.core.exceptions import InputError, UnknownNameError
from microbelink.core.formatting import format_values
from microbelink.core.text import make_short_key
from microbelink.core.typing import FloatArray, IntArray, SparseMatrix


@dataclass(frozen=True, slots=True)
class Identity:
    """The taxon or ontology term that a name resolves to. `id` is empty if there is none."""

    id: str = ""
    name: str = ""
    rank: str = ""
    #: Identifiers of the broader terms, nearest first. An unresolved name may still have some.
    ancestors: tuple[str, ...] = ()
    #: Other names by which a user may request the entity, including acronyms.
    aliases: tuple[str, ...] = ()
    #: The spellings in the data, if they differ from the name on the axis.
    spellings: tuple[str, ...] = ()
    #: A remark on the match, such as the choice between two homonyms.
    note: str = ""

    @property
    def has_lineage(self) -> bool:
        """Whether the name is a term, or at least lies under one."""
        return bool(self.id or self.ancestors)

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        """Pickle as a tuple, which is several times faster for the folds sent to workers."""
        return type(self), get_identity_fields(self)


get_identity_fields = attrgetter(*(item.name for item in fields(Identity)))


@dataclass(frozen=True, eq=False)
class Entities:
    """Ordered unique names, each with its identity, and an optional external similarity."""

    names: pd.Index[str]
    identities: tuple[Identity, ...] = field(repr=False)
    #: Symmetric, in the order of `names`. 0 means that the pair's similarity is unknown.
    similarity: FloatArray | None = field(default=None, repr=False)
    #: Resolves another name in the same way as `names`. None if they were not resolved.
    resolver: Callable[[str], Identity] | None = field(default=None, repr=False)
    #: The reasons for which records were excluded on reading, by their name in the source.
    excluded_names: Mapping[str, tuple[str, ...]] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        """Reject duplicate names, and make `similarity` read-only."""
        if not self.names.is_unique:
            repeated = self.names[self.names.duplicated()].unique()
            raise InputError(f"Names must be unique, but these repeat: {format_values(repeated)}.")
        if self.similarity is not None:
            self.similarity.flags.writeable = False

    @classmethod
    def from_names(cls, names: Iterable[str]) -> Self:
        """Create unresolved entities."""
        index = pd.Index(list(names), dtype="str")
        return cls(index, (Identity(),) * len(index))

    def __len__(self) -> int:
        """Return the number of entities."""
        return len(self.names)

    @property
    def has_ids(self) -> bool:
        """Whether any entity is a taxon or an ontology term, unlike in a drug–target table."""
        return any(identity.id for identity in self.identities)

    @property
    def has_lineages(self) -> bool:
        """Whether any entity is a term, or lies under one."""
        return any(identity.has_lineage for identity in self.identities)

    @cached_property
    def index(self) -> EntityIndex:
        """The lookup tables from names to indices."""
        return EntityIndex(self)

    @cached_property
    def digest(self) -> str:
        """A SHA-256 digest of `names` and `identities`."""
        values = [self.names.tolist(), list(map(get_identity_fields, self.identities))]
        return hashlib.sha256(json.dumps(values, check_circular=False).encode()).hexdigest()

    def find(self, name: str, noun: str) -> int:
        """Return the index of the entity that a typed name refers to.

        Parameters
        ----------
        name : str
            A name, synonym, identifier, acronym or short form.
        noun : str
            The entity type, for error messages.

        Returns
        -------
        int
            The index in `names`.

        Raises
        ------
        UnknownNameError
            If `name` matches no entity.
        InputError
            If `name` matches several entities.
        """
        try:
            return self.index.find(name, noun)
        except UnknownNameError:
            if message := self.describe_exclusion(name):
                raise UnknownNameError(message) from None
            raise

    def describe_exclusion(self, name: str) -> str:
        """Return why the records of `name`, which the axis lacks, were excluded; "" if none was."""
        identity = self.resolver(name) if self.resolver else Identity()
        keys = set(map(make_short_key, (name, identity.name, *identity.aliases))) - {""}
        matches = (item for item in self.excluded_names if make_short_key(item) in keys)
        reasons = sorted({reason for item in matches for reason in self.excluded_names[item]})
        if not reasons:
            return ""
        return (
            f"The data has records of {name!r}, but all were excluded ({'; '.join(reasons)}). "
            "Pass `keep_all=True` to use them."
        )

    def get_indices(
        self, names: Collection[str], identities: Sequence[Identity] | None = None
    ) -> IntArray:
        """Return the index of each name, or -1 where it matches no entity or is ambiguous.

        Acronyms, short forms and narrower synonyms never match. Other synonyms match if
        `identities` holds what each name resolves to.
        """
        return self.index.get_indices(names, identities)

    def take(self, indices: IntArray) -> Self:
        """Return the entities at `indices`, in that order."""
        similarity = self.similarity
        return replace(
            self,
            names=self.names[indices],
            identities=tuple(self.identities[index] for index in indices),
            similarity=None if similarity is None else similarity[np.ix_(indices, indices)],
        )

    def append_entities(self, names: Sequence[str], identities: Sequence[Identity]) -> Self:
        """Return a copy with more entities at the end, whose similarities are unknown."""
        similarity = self.similarity
        return replace(
            self,
            names=pd.Index([*self.names, *names], dtype="str"),
            identities=(*self.identities, *identities),
            similarity=None if similarity is None else np.pad(similarity, (0, len(names))),
        )

    def merge_entities(self, other: Entities) -> tuple[Self, IntArray]:
        """Append the entities that only `other` has. Also return the new indices of `other`."""
        indices = self.names.get_indexer(other.names).astype(np.int32)
        # An entity that was added after a site filter may have another name in `other`.
        for index in np.setdiff1d(np.arange(len(self)), indices):
            if key := self.identities[index].id:
                indices[(indices < 0) & [identity.id == key for identity in other.identities]] = (
                    index
                )
        added = np.flatnonzero(indices < 0)
        indices[added] = len(self) + np.arange(len(added))
        identities = [other.identities[index] for index in added]
        return self.append_entities(other.names[added].tolist(), identities), indices

    def build_lineage_matrix(self) -> tuple[SparseMatrix, list[str]]:
        """Return the entities × terms indicator of each term and its ancestors, and the terms."""
        lineages = [
            (identity.id, *identity.ancestors) if identity.id else identity.ancestors
            for identity in self.identities
        ]
        terms = sorted({term for lineage in lineages for term in lineage})
        column_by_term = {term: column for column, term in enumerate(terms)}
        members = [[column_by_term[term] for term in lineage] for lineage in lineages]
        return build_membership(members, len(terms)), terms
