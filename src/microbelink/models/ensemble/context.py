"""Statistics of one training fold that several features share."""

from functools import cached_property

import numpy as np

from microbelink.core.arrays import build_indicator, split_row_blocks
from microbelink.core.associations import Associations
from microbelink.core.typing import Float32Array, FloatArray, IntArray, SparseMatrix
from microbelink.models.ensemble.entity_features import EntityFeatures
from microbelink.solvers.linear import RowRegression

#: Pseudo-counts: of signatures for a disease's sites, and of reports for a site's microbes.
_SITE_PRIOR, _REPORT_PRIOR = 0.3, 30
_EASE_PENALTIES = (100.0, 10.0)
_EASE_WEIGHT, _EASE_SCALE = 0.7, 0.01
#: The number of pairs whose features are computed at a time.
_BLOCK_CELLS = 400_000


class FoldContext:
    """The input of every feature group. Its dense arrays have a column for each disease."""

    def __init__(self, data: Associations, entities: EntityFeatures) -> None:
        self.data, self.entities = data, entities
        #: Diseases × microbes, and its transpose.
        self.links = data.matrix.astype(np.float32)
        self.microbe_links = data.get_profiles("microbe").astype(np.float32)
        self.disease_degrees = data.degrees("disease").astype(np.float32)
        self.microbe_degrees = data.degrees("microbe").astype(np.float32)

    def split_blocks(self, indices: IntArray) -> list[IntArray]:
        """Split `indices`, one for each disease, into blocks whose features fit in memory."""
        blocks = split_row_blocks(len(indices), len(self.microbe_degrees), _BLOCK_CELLS)
        return [indices[block] for block in blocks]

    def compute_log_popularity(self, rows: IntArray, columns: IntArray) -> Float32Array:
        """Return the logarithm of the popularity model's score."""
        diseases, microbes = self.disease_degrees[rows], self.microbe_degrees[columns]
        return np.asarray(np.log(diseases + 0.5) + np.log(microbes + 0.5))

    def compute_log_exposure(self, rows: IntArray) -> Float32Array:
        """Return the Poisson regression offset for each disease in `rows`."""
        return np.log(np.maximum(self.disease_degrees[rows], 1))

    def get_profiles(self, rows: IntArray) -> Float32Array:
        """Return the links as microbes × `rows`."""
        return np.asarray(self.links[rows].T.toarray(order="C"))

    def compute_cosines(self, rows: IntArray, profiles: Float32Array) -> Float32Array:
        """Return the cosine similarity of the profiles, as diseases × `rows`."""
        norms = np.sqrt(np.maximum(self.disease_degrees, 1))
        return np.asarray(self.links @ profiles / np.outer(norms, norms[rows]))

    @cached_property
    def parents(self) -> SparseMatrix:
        """Microbes × microbes: the nearest ancestor that has a link."""
        ancestors = self.entities.ancestors
        lower, upper = ancestors.nonzero()
        depths = self.entities.depths[upper] * (self.microbe_degrees[upper] > 0)
        max_depths = np.ones(len(self.microbe_degrees), np.float32)
        np.maximum.at(max_depths, lower, depths)
        nearest = depths == max_depths[lower]
        indicator = build_indicator(lower[nearest], upper[nearest], ancestors.shape)
        parents: SparseMatrix = indicator.astype(np.float32)
        return parents

    def compute_regression_term(self, rows: IntArray) -> FloatArray:
        """Return microbes × `rows`: a term of the score that grows with EASE's, or else zeros.

        The networks learn only the order within a disease. EASE also tells which diseases have a
        near-certain candidate.
        """
        if not self.entities.uses_regression:
            return np.zeros((len(self.microbe_degrees), len(rows)))
        values = self.regressions[0].predict(rows).T.clip(0)
        return np.asarray(_EASE_WEIGHT * np.log1p(values / _EASE_SCALE))

    @cached_property
    def regressions(self) -> list[RowRegression]:
        """EASE with a strong and with a weak penalty."""
        return [RowRegression(self.data.matrix, penalty) for penalty in _EASE_PENALTIES]

    @cached_property
    def signatures(self) -> SignatureStatistics:
        """The statistics of the fold's study signatures."""
        return SignatureStatistics(self.data)


class SignatureStatistics:
    """Weights and site distributions of `Associations.signatures`."""

    def __init__(self, data: Associations) -> None:
        signatures, count = data.signatures, len(data.signatures)
        # Code 0 is the missing study or site.
        studies, sites = signatures.study_codes + 1, signatures.site_codes + 1
        #: Signatures × microbes, and diseases × signatures.
        self.reported = signatures.reported.astype(np.float32)
        cells = signatures.disease_indices, np.arange(count)
        self.by_disease = build_indicator(*cells, (data.shape[0], count)).astype(np.float32)
        self.sizes = self.reported.sum(axis=1)
        #: The signatures of one study are correlated, so each has a lower weight.
        self.weights = np.where(studies > 0, np.bincount(studies)[studies] ** -0.5, 1)
        self._sites = np.eye(sites.max(initial=0) + 1, dtype=np.float32)[sites]

        counts = self.by_disease @ self._sites
        smoothed = counts + _SITE_PRIOR * counts.sum(axis=0) / max(count, 1)
        #: Diseases × sites: the probability that the next signature is from each site.
        self.site_probabilities = smoothed / (counts.sum(axis=1, keepdims=True) + _SITE_PRIOR)
        #: Microbes × sites: the number of signatures that contain the microbe.
        self.site_counts = self.reported.T @ self._sites
        #: Microbes × sites: the share of the site's reports; and with long signatures damped.
        self.site_shares = self._compute_site_shares(self.weights)
        self.damped_site_shares = self._compute_site_shares(self.weights * self.sizes**-0.5)

    def _compute_site_shares(self, weights: FloatArray) -> Float32Array:
        weights = weights * (len(weights) / max(weights.sum(), 1e-9))
        counts = self.reported.T @ (self._sites * weights[:, None].astype(np.float32))
        prior = counts.sum(axis=1, keepdims=True) / max(counts.sum(), 1e-9)
        return np.asarray((counts + _REPORT_PRIOR * prior) / (counts.sum(axis=0) + _REPORT_PRIOR))
