"""Which unknown pairs are new and testable, and therefore belong in a default candidate list."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from microbelink.core.arrays import build_overlap
from microbelink.core.associations import Associations
from microbelink.core.entities import Entities, Identity
from microbelink.core.typing import BoolArray, IntArray, SparseMatrix
from microbelink.resolution.axis_cache import cache_by_axis
from microbelink.resolution.comparison import build_axis_comparisons
from microbelink.resolution.microbe_spelling import is_unnamed_member
from microbelink.resolution.resolver import get_resolver_config
from microbelink.resolution.subtypes import build_subtype_matrix
from microbelink.resolution.taxonomy import RANKS

_TESTABLE_RANKS = RANKS[RANKS.index("genus") :]


class CandidateFilter:
    """The pairs of `data` that a list may contain.

    A known link or a confirmed negative never qualifies. Unless `include_implied` is true, neither
    does a pair that a known link implies, nor an untestable taxon that is not in `named_microbes`.
    A published matrix, and data without a taxonomy, keep every unknown pair, as the papers do.
    """

    def __init__(
        self, data: Associations, include_implied: bool = False, named_microbes: Sequence[int] = ()
    ) -> None:
        self._labeled = data.matrix + data.negatives
        self._testable = np.ones(data.shape[1], dtype=bool)
        self._implied: SparseMatrix = sparse.csr_array(data.shape)
        axis = data.microbe_axis
        if include_implied or data.exact or not axis.has_ids:
            return
        diseases = build_subtype_matrix(data.disease_axis) @ _build_synonyms(data.disease_axis)
        self._implied = diseases @ data.matrix @ _build_implied_taxa(axis)
        self._testable = _mask_testable_taxa(axis)
        self._testable[list(named_microbes)] = True

    def mask_unlabeled(self, rows: IntArray, columns: IntArray) -> BoolArray:
        """Return `rows` × `columns`: whether a pair is neither a known link nor a negative."""
        is_labeled: BoolArray = self._labeled[rows][:, columns].astype(bool).toarray()
        return ~is_labeled

    def mask_eligible(self, rows: IntArray, columns: IntArray) -> BoolArray:
        """Return `rows` × `columns`: whether a pair qualifies."""
        is_implied = self._implied[rows][:, columns].astype(bool).toarray()
        return np.asarray(
            self.mask_unlabeled(rows, columns) & ~is_implied & self._testable[columns]
        )


def _build_synonyms(axis: Entities) -> SparseMatrix:
    """Return entities × entities, nonzero on the diagonal and between names of one identifier."""
    keys = [(identity.id or str(index),) for index, identity in enumerate(axis.identities)]
    return build_overlap(keys, keys)


@cache_by_axis
def _build_implied_taxa(axis: Entities) -> SparseMatrix:
    """Return taxa × taxa, nonzero where the column contains the row or is another name for it."""
    comparisons = build_axis_comparisons(axis)
    entity_ids = [
        (taxon.id or str(index), *comparison.equivalent_ids)
        for index, (taxon, comparison) in enumerate(zip(axis.identities, comparisons, strict=True))
    ]
    lineages = [
        (*ids, *taxon.ancestors) for ids, taxon in zip(entity_ids, axis.identities, strict=True)
    ]
    return build_overlap(lineages, entity_ids)


@cache_by_axis
def _mask_testable_taxa(axis: Entities) -> BoolArray:
    """Mark the named taxa at or below genus, or at the rank that the data was rolled up to."""
    config = get_resolver_config(axis)
    taxonomy, ranks = config.get_taxonomy(), {*_TESTABLE_RANKS, config.taxon_rank}

    def is_testable(name: str, taxon: Identity) -> bool:
        # "unclassified Lachnospiraceae" and "Blautia sp." name nothing that a study could target.
        if taxon.ancestors and is_unnamed_member(taxon.name or name):
            return False
        if not taxon.rank or taxon.rank in RANKS:
            return not taxon.rank or taxon.rank in ranks
        # A minor rank, such as strain or subfamily, is placed by the ranks above it.
        ancestors = (taxonomy.find_id(ancestor) for ancestor in taxon.ancestors)
        return any(
            index is not None and taxonomy.get_rank(index) in _TESTABLE_RANKS for index in ancestors
        )

    return np.array(list(map(is_testable, axis.names.tolist(), axis.identities, strict=True)))
