"""Taxonomic and semantic similarity, from shared ancestors."""

import numpy as np

from microbelink.core.entities import Entities
from microbelink.core.typing import FloatArray


def compute_lineage_similarity(entities: Entities) -> FloatArray:
    """Return the Jaccard index of the entities' term sets, each a term and its ancestors.

    An unresolved name with ancestors counts as a distinct term. One without ancestors scores 0.
    """
    terms, _ = entities.build_lineage_matrix()
    shared = (terms @ terms.T).toarray()
    is_unresolved = [
        not identity.id and bool(identity.ancestors) for identity in entities.identities
    ]
    sizes = shared.diagonal() + is_unresolved
    np.fill_diagonal(shared, sizes)
    return np.asarray(shared / np.maximum(sizes + sizes[:, None] - shared, 1))
