"""The NCBI Taxonomy tree, with its names. A taxon is referred to by its row index."""

import re
from collections.abc import Collection, Iterable, Sequence
from enum import IntEnum
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from microbelink.core.entities import Identity
from microbelink.core.text import make_taxon_key
from microbelink.resolution.aliases import DATA_DIRECTORY
from microbelink.resolution.name_table import NameTable, read_index

TAXON_ID_PREFIX = "NCBITaxon:"
INDEX_PATH = DATA_DIRECTORY / "taxonomy.parquet"
#: The main ranks, from the top.
RANKS = ("domain", "phylum", "class", "order", "family", "genus", "species")

_NAMED_SPECIES = r"^(Candidatus )?\[?[A-Z][a-z]+\]? [a-z]+( subsp\. [a-z]+)?$"
_WORDS = re.compile(r"[^\W\d_]+|\d+")


class RowKind(IntEnum):
    """The values of the column `kind`, by which the table is sorted."""

    TAXON = 0
    SYNONYM = 1
    MERGED_TAXID = 2


class TaxonMatch(NamedTuple):
    taxon: int
    #: False if the name is a synonym.
    is_current: bool


class Taxonomy(NameTable):
    """A `NameTable` with the columns `kind`, `taxid`, `rank` and `parent`.

    Taxa come first, sorted by `taxid`, and `parent` is a row index. The `parent` of a synonym or
    of a merged taxid is its taxon.
    """

    def __init__(self, table: pa.Table) -> None:
        super().__init__(table, make_taxon_key)
        kinds, taxids, self._parents = (table[c].to_numpy() for c in ("kind", "taxid", "parent"))
        self.taxon_count, self._first_merged = kinds.searchsorted(np.int8([1, 2])).tolist()
        self._taxids = taxids[: self.taxon_count]
        merged = (column[self._first_merged :].tolist() for column in (taxids, self._parents))
        self._taxon_by_merged_taxid: dict[int, int] = dict(zip(*merged, strict=True))
        ranks = self.table["rank"].chunk(0)
        self._rank_codes = ranks.indices.to_numpy()
        self._rank_names: list[str] = ranks.dictionary.to_pylist()
        self._lineages: dict[int, tuple[str, ...]] = {}

    def search_names(self, names: Collection[str]) -> dict[str, list[TaxonMatch]]:
        """Return the taxa that have each name, ignoring case, spacing and punctuation."""
        keys = {name: make_taxon_key(name) for name in names}
        rows_by_key = self.find_rows(set(keys.values())) if keys else {}
        matches: dict[str, list[TaxonMatch]] = {}
        for name, key in keys.items():
            for row, listed_name in rows_by_key.get(key, ()):
                if row < self._first_merged and _has_same_words(name, listed_name):
                    is_current = row < self.taxon_count
                    taxon = row if is_current else self.get_parent(row)
                    matches.setdefault(name, []).append(TaxonMatch(taxon, is_current))
        return matches

    def search_cited_name(self, name: str) -> list[TaxonMatch]:
        """Return the taxa that are listed as `name` with a citation: "… (ex Durand 2017)"."""
        return self._matches_by_cited_name.get(make_taxon_key(name), [])

    @cached_property
    def _matches_by_cited_name(self) -> dict[str, list[TaxonMatch]]:
        names = self.table["name"].chunk(0)[: self.taxon_count]
        taxa = pc.indices_nonzero(pc.ends_with(names, ")")).to_pylist()
        matches: dict[str, list[TaxonMatch]] = {}
        for taxon, name in zip(taxa, self.get_names(taxa), strict=True):
            if " (ex " in name:
                key = make_taxon_key(name.partition(" (ex ")[0])
                matches.setdefault(key, []).append(TaxonMatch(taxon, True))
        return matches

    @cached_property
    def epithets(self) -> tuple[pa.Array, pa.Array]:
        """The named species and subspecies, and the last word of each."""
        names = self.table["name"].chunk(0)[: self.taxon_count]
        taxa = pc.indices_nonzero(pc.match_substring_regex(names, _NAMED_SPECIES))
        words = pc.split_pattern(names.take(taxa), " ", max_splits=1, reverse=True)
        return taxa, pc.list_element(words, 1)

    def find_taxid(self, taxid: int) -> int | None:
        """Return the taxon that has `taxid`, or that NCBI merged `taxid` into."""
        if not 0 < taxid < 2**31:
            return None
        taxon = int(self._taxids.searchsorted(np.int32(taxid)))
        is_current = taxon < self.taxon_count and self._taxids[taxon] == taxid
        return taxon if is_current else self._taxon_by_merged_taxid.get(taxid)

    def find_id(self, id: str) -> int | None:
        """Return the taxon of an identifier such as "NCBITaxon:562"."""
        return self.find_taxid(int(id.removeprefix(TAXON_ID_PREFIX)))

    def find_at_rank(self, ids: Iterable[str], rank: str) -> dict[str, int]:
        """Return the taxon of each identifier that has `rank`, in the order of `ids`."""
        taxa = ((id, self.find_id(id)) for id in ids)
        return {id: row for id, row in taxa if row is not None and self.get_rank(row) == rank}

    def get_id(self, taxon: int) -> str:
        return f"{TAXON_ID_PREFIX}{self._taxids.item(taxon)}"

    def get_rank(self, taxon: int) -> str:
        return self._rank_names[int(self._rank_codes.item(taxon))]

    def get_parent(self, taxon: int) -> int:
        return int(self._parents.item(taxon))

    def get_lineage(self, taxon: int) -> tuple[str, ...]:
        """Return the identifiers of `taxon` and its ancestors, nearest first, without the root."""
        if taxon not in self._lineages:
            if (parent := self.get_parent(taxon)) == taxon:
                return ()
            self._lineages[taxon] = (self.get_id(taxon), *self.get_lineage(parent))
        return self._lineages[taxon]

    def is_within(self, taxon: int | None, ancestor: int) -> bool:
        """Return whether `taxon` is `ancestor` or one of its descendants."""
        return taxon is not None and self.get_id(ancestor) in self.get_lineage(taxon)

    def get_identities(self, taxa: Sequence[int]) -> list[Identity]:
        """Return each taxon's identity, with its taxid, synonyms and merged taxids as aliases."""
        aliases = {taxon: [str(self._taxids.item(taxon))] for taxon in taxa}
        is_alias = np.isin(self._parents[self.taxon_count :], np.int32(taxa), kind="table")
        rows = np.flatnonzero(is_alias) + self.taxon_count
        for taxon, alias in zip(self._parents[rows].tolist(), self.get_names(rows), strict=True):
            aliases[taxon].append(alias)
        return [
            Identity(
                self.get_id(i), name, self.get_rank(i), self.get_lineage(i)[1:], (*aliases[i],)
            )
            for i, name in zip(taxa, self.get_names(taxa), strict=True)
        ]


@cache
def load_packaged_taxonomy() -> Taxonomy:
    """Load the built-in index, once per process."""
    return Taxonomy(read_index(INDEX_PATH))


def _has_same_words(name: str, listed_name: str) -> bool:
    """Compare word boundaries: strain 1-23 is not 12-3, but a binomial may lack its space."""
    if name == listed_name or (name.isalpha() and listed_name.partition(" ")[2].islower()):
        return True
    return _WORDS.findall(name.casefold()) == _WORDS.findall(listed_name.casefold())
