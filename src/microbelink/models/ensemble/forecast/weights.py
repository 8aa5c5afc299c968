"""How much each signature counts toward a query. All arrays are signatures × queries."""

from functools import cached_property

import numpy as np

from microbelink.core.typing import Float32Array
from microbelink.models.ensemble.forecast.corpus import ANY_SITE, Corpus, Queries

#: A signature counts half as much for each this many years between it and the query.
_HALF_LIFE = 1.5


class SignatureWeights:
    """The weightings of a block of queries. Each is 0 for a query's held-out and later studies."""

    def __init__(self, corpus: Corpus, queries: Queries) -> None:
        self.corpus, self.queries = corpus, queries
        signatures = corpus.signatures
        is_visible = signatures.study_codes[:, None] != queries.held_out_studies
        is_visible &= corpus.ages[:, None] >= queries.ages
        is_site = (signatures.site_codes[:, None] == queries.sites) | (queries.sites == ANY_SITE)
        is_disease = signatures.disease_indices[:, None] == queries.diseases
        size_weights = corpus.size_weights[:, None]
        #: 0 or 1.
        self.visible = is_visible.astype(np.float32)
        self.at_site = (is_visible & is_site).astype(np.float32)
        self.of_disease = self.at_site * is_disease
        #: These, and the properties, are weighted by the size of the signature.
        self.site = self.at_site * size_weights
        self.disease = self.site * is_disease
        self.other_diseases = self.site - self.disease

    @cached_property
    def recency(self) -> Float32Array:
        """The closeness in time to the query, at any site. Not weighted by size."""
        gaps = np.abs(self.corpus.ages[:, None] - self.queries.ages)
        return np.asarray(self.visible * np.exp2(gaps / -_HALF_LIFE))

    @cached_property
    def ontology_similarity(self) -> Float32Array:
        """The cosine of the ontology terms of the signature's disease and the query's."""
        embedding = self.corpus.entities.disease_embeddings[0]
        cosines = embedding @ embedding[self.queries.diseases].T.toarray(order="C")
        return np.asarray(cosines[self.corpus.signatures.disease_indices])

    @cached_property
    def related_diseases(self) -> Float32Array:
        """The site's signatures of other diseases, by their closeness in the ontology."""
        return np.asarray(self.other_diseases * np.square(self.ontology_similarity))

    @cached_property
    def given_neighbors(self) -> Float32Array:
        """The site's signatures of the diseases that are nearest under an external similarity."""
        if (graph := self.corpus.entities.disease_neighbors.get("value")) is None:
            return np.zeros(self.site.shape, np.float32)
        similarity = graph[self.queries.diseases].T.toarray()
        return np.asarray(self.other_diseases * similarity[self.corpus.signatures.disease_indices])

    @cached_property
    def similar_studies(self) -> Float32Array:
        """The site's signatures of other diseases, by their overlap with the disease's taxa."""
        reported = self.corpus.taxa.reported
        profiles = np.sqrt(reported @ self.disease)
        profiles /= np.maximum(np.linalg.norm(profiles, axis=0), 1e-9)
        cosines = (reported.T @ profiles) / np.sqrt(self.corpus.sizes)[:, None]
        return np.asarray(self.other_diseases * np.square(cosines))

    @cached_property
    def agreement(self) -> Float32Array:
        """The cosine, from -1 to 1, of such a signature's directions and the disease's."""
        signs = self.corpus.taxa.signs
        net_votes = signs @ self.disease
        profiles = np.sign(net_votes) * np.sqrt(np.abs(net_votes))
        profiles /= np.sqrt(np.square(profiles).sum(axis=0) + 2)
        cosines = (signs.T @ profiles) / np.sqrt(self.corpus.sizes + 2)[:, None]
        return np.asarray(cosines * (self.other_diseases > 0))
