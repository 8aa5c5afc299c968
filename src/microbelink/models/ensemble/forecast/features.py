"""The inputs of the two forecasts: whether a taxon is reported, and whether it is raised.

Most features are weighted votes of signatures. A report feature compares a group's rate with the
site's, after shrinking it toward the site's. A direction feature is a shrunken mean of ±1.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import logit

from microbelink.core.typing import BoolArray, Float32Array, IntArray, SparseMatrix
from microbelink.models.ensemble.forecast import drivers
from microbelink.models.ensemble.forecast.corpus import Reports
from microbelink.models.ensemble.forecast.drivers import MAX_SHORT_SIZE, Driver
from microbelink.models.ensemble.forecast.weights import SignatureWeights

#: Pseudo-counts of signatures, with which a rate is shrunk toward that of a larger group.
_SITE_PRIOR, _DISEASE_PRIOR = 5, 10


class Feature(NamedTuple):
    """A named input, with a value for each cell, and the driver that is credited with it."""

    name: str
    driver: Driver
    values: Float32Array


class Cells:
    """The (taxon, query) pairs to compute features for, with the rates that features share.

    A result broadcasts to `shape`. It has one column if it is equal for all queries of a grid.
    """

    def __init__(self, weights: SignatureWeights, taxa: IntArray, queries: IntArray) -> None:
        self.weights, self.corpus = weights, weights.corpus
        #: Index arrays that broadcast against each other.
        self.taxa, self.queries = taxa, queries
        self.shape = np.broadcast_shapes(taxa.shape, queries.shape)
        taxon_count = self.corpus.data.shape[1]
        self._is_full_grid = self.shape == (taxon_count, len(weights.queries.diseases))
        self._has_few_taxa = 10 * len(np.unique(taxa)) < taxon_count

    @classmethod
    def build_grid(cls, weights: SignatureWeights) -> Self:
        """Return all taxa × all queries."""
        taxa = np.arange(weights.corpus.data.shape[1])[:, None]
        return cls(weights, taxa, np.arange(len(weights.queries.diseases)))

    def sum_votes(
        self, votes: SparseMatrix, weights: Float32Array, relation: SparseMatrix | None = None
    ) -> Float32Array:
        """Sum each row of `votes` over signatures. `relation` maps its rows to the taxa."""
        # A site's weights are equal for all of its diseases, and a disease's are mostly 0.
        taxa, queries = self.taxa, self.queries
        if all((rows == rows[:, :1]).all() for rows in (weights[::50], weights)):
            weights, queries = weights[:, :1], np.zeros(1, np.intp)
        active = np.flatnonzero((weights != 0).any(axis=1))
        if weights.shape[1] > 1 and len(active) < 0.75 * len(weights):
            sums = self.corpus.select_signatures(votes, active) @ weights[active]
        elif self._has_few_taxa:
            rows = np.unique(taxa if relation is None else relation[taxa].indices)
            sums = np.zeros((votes.shape[0], weights.shape[1]), np.float32)
            sums[rows] = votes[rows] @ weights
        else:
            sums = votes @ weights
        sums = sums if relation is None else relation @ sums
        return np.asarray(sums if self._is_full_grid else sums[taxa, queries])

    def sum_weights(self, weights: Float32Array) -> Float32Array:
        """Return the total weight of each cell's query."""
        totals = weights.sum(axis=0)
        return np.asarray(totals[:1] if (totals == totals[0]).all() else totals[self.queries])

    def compute_rate(self, weights: Float32Array, prior: Any, prior_count: float) -> Float32Array:
        """Return the weighted share of signatures that report the taxon, shrunk toward `prior`."""
        reports = self.sum_votes(self.corpus.taxa.reported, weights)
        return np.asarray(
            (reports + prior_count * prior) / (self.sum_weights(weights) + prior_count)
        )

    def compute_log_lift(self, weights: Float32Array, prior_count: float) -> Float32Array:
        """Return the logarithm of a shrunken rate over the site's rate."""
        return np.log(self.compute_rate(weights, self.site_rate, prior_count) / self.site_rate)

    def compute_mean_sign(
        self,
        reports: Reports,
        weights: Float32Array,
        prior_count: float,
        relation: SparseMatrix | None = None,
    ) -> Float32Array:
        """Return the weighted mean direction, shrunk toward 0. A negative weight reverses it."""
        total = self.sum_votes(reports.directed, np.abs(weights), relation)
        return np.asarray(self.sum_votes(reports.signs, weights, relation) / (total + prior_count))

    @cached_property
    def overall_count(self) -> Float32Array:
        """The number of signatures that report the taxon."""
        return self.sum_votes(self.corpus.taxa.reported, self.weights.visible)

    @cached_property
    def site_count(self) -> Float32Array:
        """The number of the site's signatures that report the taxon."""
        return self.sum_votes(self.corpus.taxa.reported, self.weights.at_site)

    @cached_property
    def is_known(self) -> BoolArray:
        """Whether a signature of the disease at the site reports the taxon."""
        counts = self.sum_votes(self.corpus.taxa.reported, self.weights.of_disease)
        return np.broadcast_to(counts > 0, self.shape)

    @cached_property
    def overall_rate(self) -> Float32Array:
        """The share of all signatures that report the taxon. It is never 0 or 1."""
        return (self.overall_count + 0.1) / (self.sum_weights(self.weights.visible) + 1)

    @cached_property
    def site_rate(self) -> Float32Array:
        """The share of the site's signatures that report the taxon."""
        return self.compute_rate(self.weights.site, self.overall_rate, _SITE_PRIOR)

    @cached_property
    def disease_rate(self) -> Float32Array:
        """The share of the disease's signatures at the site that report the taxon."""
        return self.compute_rate(self.weights.disease, self.site_rate, _DISEASE_PRIOR)

    @cached_property
    def prior_logits(self) -> Float32Array:
        """The forecast before any training."""
        return np.broadcast_to(logit(self.disease_rate), self.shape)


def iter_level_inputs(cells: Cells) -> Iterator[Float32Array | BoolArray]:
    """Yield the calibration's inputs besides the logits: two study counts, `is_known` and 1.

    The year is not an input: the latest year has few studies, and their mean size is unstable.
    """
    for weights in (cells.weights.of_disease, cells.weights.at_site):
        yield np.log1p(weights.sum(axis=0))[cells.queries]
    yield cells.is_known
    yield np.ones(len(cells.queries), np.float32)


def iter_report_features(cells: Cells) -> Iterator[Feature]:
    """Yield the inputs of the probability of a report. They are the same for all queries."""
    weights, corpus, entities = cells.weights, cells.corpus, cells.corpus.entities
    reported = corpus.taxa.reported
    yield Feature("site_rate", drivers.SITE, np.log(cells.site_rate))
    yield Feature("site_count", drivers.SITE, np.log(cells.site_count + 0.5))
    site_sign = cells.compute_mean_sign(corpus.taxa, weights.site, 4)
    yield Feature("site_direction", drivers.SITE, site_sign)
    yield Feature("site_consistency", drivers.SITE, np.abs(site_sign))
    yield Feature("overall_rate", drivers.ALL_SITES, np.log(cells.overall_rate))

    # A taxon that only long signatures report is unlikely to be in a typical one.
    sizes = corpus.sizes[:, None]
    for name, factors in (("long", sizes > MAX_SHORT_SIZE), ("short", 10 / (sizes + 3))):
        lift = cells.compute_log_lift(weights.at_site * factors, 10)
        yield Feature(f"{name}_signatures", drivers.SHORT_SIGNATURES, lift)
    log_sizes = cells.sum_votes(reported, weights.visible * (np.log(sizes) - 3))
    mean_log_size = log_sizes / (cells.overall_count + 2)
    yield Feature("mean_log_size", drivers.SHORT_SIGNATURES, mean_log_size)

    # Names and assays change, so a query is compared with the studies of its own time.
    recent_rate = cells.compute_rate(weights.recency, cells.overall_rate, 10)
    yield Feature("recent_overall", drivers.RECENT, np.log(recent_rate / cells.overall_rate))
    recent = weights.recency * weights.at_site
    yield Feature("recent_site", drivers.RECENT, cells.compute_log_lift(recent, 10))

    yield Feature("study_count", drivers.DISEASE, np.log1p(cells.sum_weights(weights.of_disease)))
    yield Feature("disease", drivers.DISEASE, np.log(cells.disease_rate / cells.site_rate))
    related = cells.compute_log_lift(weights.related_diseases, 5)
    yield Feature("related_diseases", drivers.RELATED_DISEASES, related)
    similar = cells.compute_log_lift(weights.similar_studies, 1)
    yield Feature("similar_studies", drivers.SIMILAR_STUDIES, similar)

    if entities.lineage.nnz:
        yield from _iter_taxonomy_features(cells)
    if entities.disease_neighbors:
        lift = cells.compute_log_lift(weights.given_neighbors, 1)
        yield Feature("given_diseases", drivers.GIVEN_DISEASES, lift)
    if (graph := entities.microbe_neighbors.get("value")) is not None:
        lift, _ = _compare_relatives(cells, corpus.taxa, graph)
        yield Feature("given_microbes", drivers.GIVEN_MICROBES, lift)


def _iter_taxonomy_features(cells: Cells) -> Iterator[Feature]:
    site, corpus, entities = cells.weights.site, cells.corpus, cells.corpus.entities
    clade = entities.clades[0]
    for name, reports, relation in (
        ("parent", corpus.taxa, entities.parents),
        ("descendants", corpus.descendants, None),
        ("clade", corpus.clades, clade),
    ):
        lift, log_rate = _compare_relatives(cells, reports, relation)
        yield Feature(name, drivers.RELATED_TAXA, lift)
        yield Feature(f"{name}_site", drivers.TAXA_AT_SITE, log_rate)
    # A taxon shares its clade's reports with its siblings.
    siblings = cells.sum_votes(corpus.sibling_counts, site, clade)
    siblings = np.maximum(siblings - cells.sum_votes(corpus.taxa.reported, site), 0)
    sibling_rate = (siblings + 0.5) / (cells.sum_weights(site) + 1)
    yield Feature("siblings_site", drivers.TAXA_AT_SITE, np.log(sibling_rate))
    for rank in ("genus", "species"):
        yield Feature(f"is_{rank}", drivers.RANK, _mark_rank(cells, rank))


def _mark_rank(cells: Cells, rank: str) -> Float32Array:
    return np.asarray(cells.corpus.entities.rank_names[cells.taxa] == rank, np.float32)


def _compare_relatives(
    cells: Cells, reports: Reports, relation: SparseMatrix | None
) -> tuple[Float32Array, Float32Array]:
    """Return the log lift of the taxon's relatives in the disease, and their log site rate."""
    site, disease = cells.weights.site, cells.weights.disease
    rate = (cells.sum_votes(reports.reported, site, relation) + 0.5) / (cells.sum_weights(site) + 1)
    observed = cells.sum_votes(reports.reported, disease, relation) + 2 * rate
    return np.log(observed / (cells.sum_weights(disease) + 2) / rate), np.log(rate)


def iter_direction_features(cells: Cells) -> Iterator[Feature]:
    """Yield the inputs of the probability that a reported taxon is raised. 0 is no evidence."""
    weights, corpus, entities = cells.weights, cells.corpus, cells.corpus.entities
    taxa, mean_sign = corpus.taxa, cells.compute_mean_sign
    yield Feature("site", drivers.SITE, mean_sign(taxa, weights.site, 4))
    yield Feature("overall", drivers.ALL_SITES, mean_sign(taxa, weights.visible, 4))
    yield Feature("disease", drivers.DISEASE, mean_sign(taxa, weights.disease, 2))
    related = weights.other_diseases * weights.ontology_similarity
    yield Feature("related_diseases", drivers.RELATED_DISEASES, mean_sign(taxa, related, 2))
    yield Feature("agreement", drivers.SIMILAR_DIRECTIONS, mean_sign(taxa, weights.agreement, 1))
    if not entities.lineage.nnz:
        return
    clade = entities.clades[0]
    for name, driver, reports, group, prior_count, relation in (
        ("descendants", drivers.RELATED_TAXA, corpus.descendants, weights.disease, 2, None),
        ("descendants_site", drivers.TAXA_AT_SITE, corpus.descendants, weights.site, 4, None),
        ("clade_site", drivers.TAXA_AT_SITE, corpus.clades, weights.site, 4, clade),
    ):
        yield Feature(name, driver, mean_sign(reports, group, prior_count, relation))
    for name, reports, relation in (
        ("parent", taxa, entities.parents),
        ("clade", corpus.clades, clade),
    ):
        values = mean_sign(reports, weights.related_diseases, 1, relation)
        yield Feature(f"{name}_related", drivers.TAXA_IN_RELATED_DISEASES, values)
    # All of the disease's taxa vote, by the similarity of their lineage to the taxon's.
    active = np.flatnonzero((weights.disease != 0).any(axis=1))
    lineages = corpus.embed_signatures(active)
    values = mean_sign(lineages, weights.disease[active], 2, entities.microbe_embedding)
    yield Feature("lineage", drivers.RELATED_TAXA, values)
    yield Feature("is_species", drivers.RANK, 0.3 * _mark_rank(cells, "species"))
