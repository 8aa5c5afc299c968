"""Signatures as feature vectors, and their cosine similarity to a list of hits."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from microbelink.core.arrays import build_indicator
from microbelink.core.associations import Associations
from microbelink.core.entities import Entities
from microbelink.core.schema import to_signs
from microbelink.core.typing import BoolArray, FloatArray, IntArray, SparseMatrix
from microbelink.matching.alignment import Hits
from microbelink.resolution.axis_cache import cache_by_axis
from microbelink.resolution.taxonomy import load_packaged_taxonomy


@dataclass(frozen=True)
class SignatureVectors:
    """A feature vector for each of `Associations.signatures`.

    The features are four blocks, each as wide as the microbe axis: microbe raised, microbe
    lowered, genus raised, genus lowered. A record without one direction counts 0.5 in both.
    """

    matrix: SparseMatrix
    #: For each signature: its index on the disease axis, and its body site or "".
    disease_indices: IntArray
    sites: np.ndarray
    #: For each signature: its weight in the prior and in the null distribution. The mean is 1.
    weights: FloatArray
    #: For each signature: the year of its study, or NaN.
    years: FloatArray
    genus_codes: IntArray
    disease_count: int

    @classmethod
    def from_associations(cls, associations: Associations) -> Self:
        """Vectorize the signatures of `associations`, in their order."""
        signatures = associations.signatures
        records = associations.evidence.reindex(columns=["column", "direction"])
        genus_codes = get_genus_codes(associations.microbe_axis)
        microbe_indices, signs = records["column"].to_numpy(), to_signs(records["direction"])
        matrix = _build_vectors(signatures.record_signatures, microbe_indices, signs, genus_codes)
        sites = signatures.sites.to_numpy(object)
        indices, weights = signatures.disease_indices, np.ones(len(signatures))
        years = associations.studies["year"].reindex(signatures.study_names)
        years = np.append(years.to_numpy(float, na_value=np.nan), np.nan)[signatures.study_codes]
        return cls(matrix, indices, sites, weights, years, genus_codes, associations.shape[0])

    def select_signatures(self, mask: BoolArray) -> Self:
        """Return the vectors for which `mask` is true."""
        fields = ("matrix", "disease_indices", "sites", "weights", "years")
        return replace(self, **{name: getattr(self, name)[mask] for name in fields})

    def encode_hits(self, hits: Hits) -> SparseMatrix:
        """Return `hits` as a matrix of one row."""
        rows = np.zeros_like(hits.columns)
        return _build_vectors(rows, hits.columns, hits.signs, self.genus_codes)

    def sum_by_disease(self, values: SparseMatrix) -> SparseMatrix:
        """Sum the rows of `values`, one per signature, for each disease."""
        indices = np.arange(len(self.sites))
        shape = (self.disease_count, len(indices))
        return sparse.csr_array(build_indicator(self.disease_indices, indices, shape) @ values)

    @property
    def study_counts(self) -> IntArray:
        """The number of signatures of each disease."""
        return np.bincount(self.disease_indices, minlength=self.disease_count)

    @cached_property
    def feature_weights(self) -> FloatArray:
        """The inverse document frequency of each feature, or 0 if no signature has it."""
        counts = (self.matrix > 0).sum(axis=0)
        return np.asarray(np.log((len(self.sites) + 1) / (counts + 0.5)) * (counts > 0))

    @cached_property
    def unit_vectors(self) -> SparseMatrix:
        """The rows of `matrix`, scaled by `feature_weights` and then to unit length."""
        weighted = self.matrix.multiply(self.feature_weights).tocsr()
        norms = np.sqrt(weighted.power(2).sum(axis=1))
        return sparse.csr_array(sparse.diags_array(1 / norms) @ weighted)

    @cached_property
    def profiles(self) -> SparseMatrix:
        """Diseases × features: the sum of each disease's `unit_vectors`."""
        return self.sum_by_disease(self.unit_vectors)

    def compute_cosines(self, hits: Hits) -> FloatArray:
        """Return the cosine between `hits` and each signature."""
        query = self.encode_hits(hits).toarray()[0] * self.feature_weights
        return np.asarray(self.unit_vectors @ query / (np.linalg.norm(query) or 1.0))

    def compute_similarity(self, hits: Hits) -> FloatArray:
        """Return, for each disease, the mean cosine between `hits` and its signatures."""
        totals = np.bincount(self.disease_indices, self.compute_cosines(hits), self.disease_count)
        return totals / np.maximum(self.study_counts, 1)


def _build_vectors(
    rows: IntArray, microbe_indices: IntArray, signs: IntArray, genus_codes: IntArray
) -> SparseMatrix:
    microbe_count = len(genus_codes)
    taxa = np.concatenate([microbe_indices, 2 * microbe_count + genus_codes[microbe_indices]])
    shape = (rows.max(initial=0) + 1, 4 * microbe_count)
    rows, signs = np.tile(rows, 2), np.tile(signs, 2)
    signed, unsigned = signs != 0, signs == 0
    directed = build_indicator(rows[signed], (taxa + microbe_count * (signs < 0))[signed], shape)
    both_blocks = np.concatenate([taxa[unsigned], taxa[unsigned] + microbe_count])
    undirected = build_indicator(np.tile(rows[unsigned], 2), both_blocks, shape)
    return sparse.csr_array(directed.maximum(undirected / 2))


@cache_by_axis
def get_genus_codes(axis: Entities) -> IntArray:
    """Return an integer code for each microbe's genus. A higher taxon has its own code."""
    genus_ids = {
        taxon.name: taxon.id for taxon in axis.identities if taxon.rank == "genus" and taxon.id
    }
    keys = [
        # SILVA's Escherichia-Shigella is grouped with Escherichia.
        _find_genus(taxon.ancestors) or taxon.id or genus_ids.get(name.partition("-")[0], index)
        for index, (name, taxon) in enumerate(
            zip(axis.names.tolist(), axis.identities, strict=True)
        )
    ]
    return pd.factorize(np.array(keys, dtype=object))[0]


@cache
def _find_genus(ancestors: tuple[str, ...]) -> str:
    if not ancestors:  # Avoids loading the taxonomy index.
        return ""
    return next(iter(load_packaged_taxonomy().find_at_rank(ancestors, "genus")), "")
