"""Entity features that come from outside the links, and are shared by all inner folds.

An entity without links never affects the features of another entity: in a test, its presence on
the axis would reveal a held-out link.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from microbelink.core.arrays import build_membership
from microbelink.core.associations import Associations
from microbelink.core.entities import Entities
from microbelink.core.text import make_search_key
from microbelink.core.typing import BoolArray, SparseMatrix

_STEM_LENGTH = 6
_NEIGHBOR_COUNT = 30
_MAX_REGRESSION_SIZE, _MIN_REGRESSION_LINKS = 1000, 100


class EntityFeatures:
    """The ontology, taxonomy and external similarities of both axes, as float32 matrices."""

    def __init__(self, data: Associations) -> None:
        diseases, microbes = data.disease_axis, data.microbe_axis
        linked_diseases, linked_microbes = data.degrees("disease") > 0, data.degrees("microbe") > 0
        #: Taken from the full data, so that a fold that lost a column has the same features.
        self.has_sites = data.has("body_site")
        #: Two TF-IDF embeddings of the diseases: by ontology term, and by word stem.
        self.disease_embeddings = [
            _compute_tfidf(terms, linked_diseases)
            for terms in (diseases.build_lineage_matrix()[0], _encode_word_stems(diseases))
        ]

        lineage, terms = microbes.build_lineage_matrix()
        taxa = microbes.identities
        self.microbe_embedding = _compute_tfidf(lineage, linked_microbes)
        #: Microbes × terms: the whole lineage; and, in `clades`, the parent and the grandparent.
        self.lineage = lineage.astype(np.float32)
        self.clades = [
            _encode_labels((taxon.ancestors[level : level + 1] for taxon in taxa), terms)
            for level in (0, 1)
        ]
        self.depths = self.lineage.sum(axis=1)
        taxon_terms = _encode_labels(([taxon.id] for taxon in taxa), terms)
        #: Microbes × microbes: the ancestors that are on the axis.
        self.ancestors = ((self.lineage - taxon_terms) @ taxon_terms.T).tocsr()
        self.descendants = self.ancestors.T.tocsr()
        #: Microbes × microbes: the direct parent, if it is on the axis.
        self.parents = (self.clades[0] @ taxon_terms.T).tocsr()
        self.rank_names = np.array([taxon.rank for taxon in taxa])
        self.ranks = _encode_labels([taxon.rank or "none"] for taxon in taxa)

        #: Empty without an external similarity; otherwise its neighbor graph by "value" and "rank".
        self.disease_neighbors = _build_neighbor_graphs(diseases, linked_diseases)
        self.microbe_neighbors = _build_neighbor_graphs(microbes, linked_microbes)

        #: Whether there is neither a taxonomy nor a similarity.
        self.is_bare = not (lineage.nnz or self.disease_neighbors or self.microbe_neighbors)
        size = min(linked_diseases.sum(), linked_microbes.sum())
        #: EASE adds nothing to a taxonomy or a similarity, and its time is cubic in `size`.
        self.uses_regression = (
            self.is_bare
            and size <= _MAX_REGRESSION_SIZE
            and data.matrix.nnz >= _MIN_REGRESSION_LINKS
        )


def _encode_labels(
    label_lists: Iterable[Sequence[str]], vocabulary: Sequence[str] | None = None
) -> SparseMatrix:
    """Return the multi-hot encoding of `label_lists`, ignoring empty labels."""
    row_labels = [list(filter(None, labels)) for labels in label_lists]
    vocabulary = vocabulary or sorted(set[str]().union(*row_labels))
    indices = {label: index for index, label in enumerate(vocabulary)}
    members = [[indices[label] for label in labels] for labels in row_labels]
    encoding: SparseMatrix = build_membership(members, len(indices)).astype(np.float32)
    return encoding


def _encode_word_stems(axis: Entities) -> SparseMatrix:
    """Encode the word stems of each name. A word with a digit is a code, and is skipped."""
    entities = zip(axis.names.tolist(), axis.identities, strict=True)
    names = (make_search_key(f"{name} {identity.name}").split() for name, identity in entities)
    return _encode_labels(
        [word[:_STEM_LENGTH] for word in name if word.isalpha()] for name in names
    )


def _compute_tfidf(terms: SparseMatrix, linked_mask: BoolArray) -> SparseMatrix:
    """Return unit rows, with each term weighted by its rarity among the linked entities."""
    frequencies = np.maximum(terms[linked_mask].sum(axis=0), 1)
    weighted = terms * np.log(max(linked_mask.sum(), 1) / frequencies)
    norms = np.sqrt((weighted * weighted).sum(axis=1))
    embedding = sparse.csr_array(weighted * (1 / np.maximum(norms, 1e-9))[:, None], dtype="float32")
    embedding.eliminate_zeros()
    return embedding


def _build_neighbor_graphs(axis: Entities, linked_mask: BoolArray) -> dict[str, SparseMatrix]:
    """Return the nearest neighbors under `axis.similarity`, in two weightings."""
    size = len(axis)
    if axis.similarity is None or size < 2:
        return {}
    similarity = axis.similarity.astype(np.float32)
    similarity *= linked_mask
    np.fill_diagonal(similarity, 0)
    count = min(_NEIGHBOR_COUNT, size - 1)
    nearest = np.array([np.argsort(-row, kind="stable")[:count].copy() for row in similarity])
    values = np.take_along_axis(similarity, nearest, axis=1)
    indptr = np.arange(size + 1) * count
    return {
        name: sparse.csr_array(
            (weights.ravel(), nearest.flatten(), indptr), (size, size), "float32"
        )
        for name, weights in (("value", values**3), ("rank", values * 0.7 ** np.arange(count)))
    }
