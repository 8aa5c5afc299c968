"""A disease ontology: MONDO, or a user's OBO file. A term is referred to by its row index."""

import io
import re
from collections.abc import Collection, Iterable, Sequence, Set
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from microbelink.core.entities import Identity
from microbelink.core.exceptions import InputError
from microbelink.core.text import make_disease_key
from microbelink.io.source import read_content
from microbelink.resolution.aliases import DATA_DIRECTORY
from microbelink.resolution.name_table import NameTable, hash_keys, read_index

INDEX_PATH = DATA_DIRECTORY / "mondo.parquet"

_EXACT_SYNONYM = re.compile(r'"((?:[^"\\]|\\.)*)"\s+EXACT\b')
_STOP_WORDS = frozenset(
    make_disease_key(
        "of the and to due caused by or disease disorder syndrome infection infectious "
        "mellitus gland virus type human system joint"
    ).split()
)
_QUALIFIERS = frozenset(
    make_disease_key(
        "acute chronic pediatric childhood juvenile infantile neonatal adult primary secondary "
        "familial hereditary congenital acquired idiopathic severe mild recurrent early late "
        "advanced metastatic somatic susceptibility resistance protection classic specified"
    ).split()
)


class NameKind(IntEnum):
    """How reliably a name identifies its term, best first."""

    LABEL = 0
    EXACT = 1
    #: Listed as exact, but adds a qualifier to the label or drops one.
    INEXACT = 2
    ACRONYM = 3


class Term(NamedTuple):
    id: str
    label: str
    synonyms: Sequence[str]
    parents: Sequence[str]


class Ontology(NameTable):
    """A `NameTable` with the columns `kind`, `term`, `id` and `parents`.

    Labels come first, sorted by `id`. `term` and `parents` hold row indices, and a synonym has
    neither `id` nor `parents`.
    """

    def __init__(self, table: pa.Table) -> None:
        super().__init__(table, make_disease_key)
        self._terms, self._kinds = table["term"].to_numpy(), table["kind"].to_numpy()
        self.ids: list[str] = table["id"].drop_null().to_pylist()
        parents = self.table["parents"].chunk(0)[: len(self.ids)]
        self._parents: list[int] = parents.values.to_numpy().tolist()
        self._parent_offsets: list[int] = parents.offsets.to_numpy().tolist()
        self._lineages: dict[int, tuple[str, ...]] = {}

    @classmethod
    def from_terms(cls, terms: Iterable[Term]) -> Self:
        terms = sorted(terms)
        rows = {term.id: row for row, term in enumerate(terms)}
        entries = [(term.label, NameKind.LABEL, rows[term.id]) for term in terms] + [
            (synonym, _classify_synonym(synonym, term.label), rows[term.id])
            for term in terms
            for synonym in sorted(set(term.synonyms) - {term.label})
        ]
        names, kinds, term_rows = zip(*entries, strict=True)
        parents = [sorted(rows[id] for id in term.parents if id in rows) for term in terms]
        padding = [None] * (len(names) - len(terms))
        columns = {
            "name": names,
            "key_hash": hash_keys(map(make_disease_key, names)),
            "kind": np.array(kinds, np.int8),
            "term": np.array(term_rows, np.int32),
            "id": [*rows, *padding],
            "parents": pa.array([*parents, *padding], pa.list_(pa.int32())),
        }
        return cls(pa.table(columns))

    def search_keys(self, keys: Collection[str]) -> dict[str, tuple[NameKind, list[int]]]:
        """Return the best kind of name that has each disease key, and the terms of those names."""
        matches = {}
        for key, rows in self.find_rows(keys).items():
            best_kind = min(self._kinds.item(row) for row, _ in rows)
            terms = {self._terms.item(row) for row, _ in rows if self._kinds.item(row) == best_kind}
            matches[key] = NameKind(best_kind), sorted(terms)
        return matches

    def find_ids(self, ids: Set[str]) -> dict[str, int]:
        return {id: term for term, id in enumerate(self.ids) if id in ids} if ids else {}

    def get_lineage(self, term: int) -> tuple[str, ...]:
        """Return the identifiers of `term` and its ancestors, in breadth-first order."""
        if term not in self._lineages:
            queue = [term]
            for row in queue:
                parents = self._parents[self._parent_offsets[row] : self._parent_offsets[row + 1]]
                queue += [parent for parent in parents if parent not in queue]
            self._lineages[term] = tuple(self.ids[row] for row in queue)
        return self._lineages[term]

    def get_identities(self, terms: Sequence[int]) -> list[Identity]:
        """Return each term's identity, with its synonyms as aliases."""
        rows = np.flatnonzero(np.isin(self._terms, terms))
        names: dict[int, list[str]] = {term: [] for term in terms}
        for term, name in zip(self._terms[rows].tolist(), self.get_names(rows), strict=True):
            names[term].append(name)
        return [
            Identity(self.ids[i], names[i][0], "", self.get_lineage(i)[1:], tuple(names[i][1:]))
            for i in terms
        ]


@cache
def load_packaged_ontology() -> Ontology:
    """Load the built-in MONDO index, once per process."""
    return Ontology(read_index(INDEX_PATH))


def read_obo(path: Path) -> Ontology:
    """Read the labels, `EXACT` synonyms and `is_a` relations of an OBO file."""
    import obonet

    text = read_content(path).decode_text()
    message = f"{path} is not an ontology in OBO format. Set `ontology` to a file like mondo.obo."
    if "[Term]" not in text:
        raise InputError(message)
    try:
        graph = obonet.read_obo(io.StringIO(text, newline=None))
    except (ValueError, KeyError) as error:
        raise InputError(f"{message} ({' '.join(str(error).split())[:120]})") from error
    terms = [
        Term(id, tags["name"], _parse_exact_synonyms(tags.get("synonym", ())), tags.get("is_a", ()))
        for id, tags in graph.nodes(data=True)
        if "name" in tags
    ]
    if not terms:
        raise InputError(message)
    return Ontology.from_terms(_drop_imported_terms(terms, graph.graph.get("ontology", "")))


def _drop_imported_terms(terms: list[Term], ontology_name: str) -> list[Term]:
    """Drop the terms that the file imports from ontologies of other things, such as phenotypes."""
    own_prefix = re.split(r"[./]", ontology_name)[0].upper()
    prefixes = [term.id.partition(":")[0].upper() for term in terms]
    if own_prefix not in prefixes:
        return terms
    kept = {own_prefix, "MONDO", "DOID", "ORPHANET"}
    return [term for term, prefix in zip(terms, prefixes, strict=True) if prefix in kept]


def _parse_exact_synonyms(tags: Iterable[str]) -> list[str]:
    regex_matches = filter(None, map(_EXACT_SYNONYM.match, tags))
    return [re.sub(r"\\(.)", r"\1", regex_match[1]) for regex_match in regex_matches]


def _classify_synonym(synonym: str, label: str) -> NameKind:
    if not re.search(r"[a-z]{3}|[A-Za-z]{8}", synonym):
        return NameKind.ACRONYM
    words, label_words = (set(make_disease_key(s).split()) - _STOP_WORDS for s in (synonym, label))
    is_inexact = words < label_words or words > label_words or (words ^ label_words) & _QUALIFIERS
    return NameKind.INEXACT if is_inexact else NameKind.EXACT
