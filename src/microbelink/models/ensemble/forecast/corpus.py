"""The signatures that a forecast learns from, and the queries that it answers."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from microbelink.core.arrays import split_row_blocks
from microbelink.core.associations import Associations
from microbelink.core.typing import BoolArray, Float32Array, IntArray, SparseMatrix
from microbelink.models.ensemble.entity_features import EntityFeatures

#: The code of an unstated site, which matches every site.
ANY_SITE = -1
#: A site or study code that no signature has.
NO_MATCH = -2

#: This quantile of the signatures' years is the present, so a mistyped year cannot shift it.
_PRESENT_QUANTILE = 0.98
_MAX_AGE = 15
#: A signature of this many taxa has the weight 1.
_REFERENCE_SIZE = 10
#: The number of cells of the largest array of a block of queries.
_BLOCK_CELLS = 400_000


class Queries(NamedTuple):
    """Studies to forecast. Each field has a value for each query."""

    diseases: IntArray
    sites: IntArray
    #: The code of the study whose signatures the query must not see.
    held_out_studies: IntArray
    #: Years before the present.
    ages: Float32Array

    def take(self, indices: IntArray | slice) -> Queries:
        """Return the queries at `indices`."""
        return Queries(
            self.diseases[indices],
            self.sites[indices],
            self.held_out_studies[indices],
            self.ages[indices],
        )


class Reports(NamedTuple):
    """Taxa × signatures: whether each is reported, its direction as ±1, and whether it has one."""

    reported: SparseMatrix
    signs: SparseMatrix
    directed: SparseMatrix

    @classmethod
    def from_counts(cls, counts: SparseMatrix, net_counts: SparseMatrix) -> Self:
        """Build from the number of reports, and the number raised minus the number lowered."""
        reported, signs = (
            sparse.csr_array(matrix.sign()).astype(np.float32) for matrix in (counts, net_counts)
        )
        signs.eliminate_zeros()
        return cls(reported, signs, abs(signs))


class Corpus:
    """The signatures of all sites, with the relations between their diseases and their taxa."""

    def __init__(self, data: Associations) -> None:
        self.data, self.entities = data, EntityFeatures(data)
        self.signatures = signatures = data.signatures
        self.is_linked: BoolArray = data.degrees("microbe") > 0
        self.taxa = Reports.from_counts(
            signatures.reported.T.tocsr(), (signatures.raised - signatures.lowered).T.tocsr()
        )
        #: A row for each term: the reports of that taxon or of any below it, if it is a parent.
        lineage = sparse.csr_array((self.entities.lineage * self.entities.clades[0].sum(axis=0)).T)
        lineage = lineage.sign()
        self.clades = Reports.from_counts(lineage @ self.taxa.reported, lineage @ self.taxa.signs)
        below = self.entities.descendants
        self.descendants = Reports.from_counts(below @ self.taxa.reported, below @ self.taxa.signs)
        #: A row for each term: the number of reported taxa directly below it.
        self.sibling_counts = sparse.csr_array(self.entities.clades[0].T @ self.taxa.reported)

        self.sizes = self.taxa.reported.sum(axis=0)
        #: A taxon in a long signature says less than one in a short signature.
        self.size_weights = (self.sizes / _REFERENCE_SIZE) ** -0.5
        self.ages = _compute_ages(data)
        self._csc_copies: list[tuple[SparseMatrix, sparse.csc_array]] = []

    def embed_signatures(self, indices: IntArray) -> Reports:
        """Return terms × these signatures: the sums of the embeddings of the reported taxa."""
        embedding = self.entities.microbe_embedding
        return Reports._make(
            (self.select_signatures(votes, indices).T @ embedding).T.tocsr() for votes in self.taxa
        )

    def select_signatures(self, votes: SparseMatrix, indices: IntArray) -> sparse.csc_array:
        """Return the columns `indices` of one of this object's matrices."""
        copy = next((copy for matrix, copy in self._csc_copies if matrix is votes), None)
        if copy is None:
            self._csc_copies.append((votes, copy := votes.tocsc()))
        return copy[:, indices]

    def build_queries(self, diseases: IntArray, sites: Sequence[str]) -> Queries:
        """Return the next study of each of `diseases` at its site, where "" is unstated."""
        names = pd.Index(list(sites), dtype="str")
        codes = self.signatures.site_names.get_indexer(names)
        codes = np.where(names == "", ANY_SITE, np.where(codes < 0, NO_MATCH, codes))
        count = len(diseases)
        return Queries(diseases, codes, np.full(count, NO_MATCH), np.zeros(count, np.float32))

    def hold_out_signatures(self, indices: IntArray) -> Queries:
        """Return queries for the signatures at `indices`, each without its own study."""
        signatures = self.signatures
        codes = signatures.disease_indices, signatures.site_codes, signatures.study_codes
        return Queries(*codes, self.ages).take(indices)

    def split_blocks(self, query_count: int) -> list[slice]:
        """Split queries into blocks whose features fit in memory."""
        length = max(len(self.signatures), int(self.is_linked.sum()))
        return split_row_blocks(query_count, length, _BLOCK_CELLS)

    def group_queries(self, queries: Queries) -> list[IntArray]:
        """Return indices into `queries`, in blocks that draw on the same signatures."""
        order = np.lexsort((queries.ages, queries.sites))
        return [order[block] for block in self.split_blocks(len(order))]


def _compute_ages(data: Associations) -> Float32Array:
    """Return each signature's years before the present. Without a year it has the median age."""
    if not data.has("year"):
        return np.zeros(len(data.signatures), np.float32)
    years = data.evidence["year"].astype(float).groupby(data.signatures.record_signatures).median()
    ages = years.rsub(float(years.quantile(_PRESENT_QUANTILE))).clip(0, _MAX_AGE)
    return np.asarray(ages.fillna(ages.median()), np.float32)
