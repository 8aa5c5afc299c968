"""The ensemble's feature groups. To add one, write its functions and list it in FEATURE_GROUPS."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from microbelink.core.formatting import format_count
from microbelink.core.typing import Float32Array, IntArray, SparseMatrix
from microbelink.models.ensemble.context import FoldContext
from microbelink.models.ensemble.features import ExplainedPair, Feature, FeatureGroup, Features

#: A description counts among this many nearest neighbors, and lists this many by name.
_NEAREST_COUNT, _MAX_NAMES = 10, 3

type _Relate = Callable[[FoldContext, IntArray], dict[str, Float32Array]]


def _compute_ratio(numerator: Any, denominator: Any) -> Any:
    return numerator / np.maximum(denominator, 1e-9)


def _compute_votes(name: str, context: FoldContext, rows: IntArray, weights: Any) -> Features:
    """Yield the weighted share of other diseases that have each microbe, and the total weight."""
    weights[rows, np.arange(len(rows))] = 0
    weights[context.disease_degrees == 0] = 0
    total = weights.sum(axis=0)
    yield Feature(f"{name}_vote", "pair", context.microbe_links @ _compute_ratio(weights, total))
    yield Feature(f"{name}_weight", "disease", total)


def _find_nearest(similarity: Float32Array) -> IntArray:
    nearest = np.argsort(-similarity, kind="stable")[:_NEAREST_COUNT]
    return nearest[similarity[nearest] > 0]


def _append_names(sentence: str, names: list[str]) -> str:
    ending = "; ..." if len(names) > _MAX_NAMES else "."
    return f"{sentence}: {'; '.join(names[:_MAX_NAMES])}{ending}" if names else f"{sentence}."


def _describe_votes(context: FoldContext, pair: ExplainedPair, relate: _Relate, clause: str) -> str:
    """Count the pair's microbe among the diseases that are nearest according to `relate`."""
    [similarity] = relate(context, np.array([pair.row])).values()
    similarity[pair.row] = 0
    if not len(nearest := _find_nearest(similarity[:, 0])):
        return "No other disease is like this one in this way."
    linked = nearest[np.isin(nearest, context.microbe_links[[pair.column]].indices)]
    sentence = f"Known for {len(linked)} of the {len(nearest)} diseases that {clause}"
    return _append_names(sentence, context.data.diseases[linked].tolist())


def _describe_relatives(context: FoldContext, pair: ExplainedPair, relations: Iterable[str]) -> str:
    """List the disease's microbes that have one of `relations` to the pair's microbe."""
    links = pair.related_links[pair.related_links["relation"].isin(list(relations))]
    if links.empty:
        return "No close relative is known for this disease."
    relatives = zip(context.data.microbes[links["column"]], links["relation"], strict=True)
    names = [f"{name} ({relation.split()[0]})" for name, relation in relatives]
    return _append_names("Known for this disease", names)


# Degrees: the link counts of both ends, and of their neighbors.


def _compute_degrees(context: FoldContext, rows: IntArray, profiles: Float32Array) -> Features:
    diseases, microbes = context.disease_degrees, context.microbe_degrees
    yield Feature("disease_degree", "disease", diseases[rows])
    yield Feature("microbe_degree", "microbe", microbes)
    for name, values in (("log_degree", np.log(microbes + 1)), ("singleton", microbes == 1)):
        yield Feature(f"mean_{name}", "disease", _compute_ratio(values @ profiles, diseases[rows]))
    total = context.microbe_links @ np.log(diseases + 1)
    yield Feature("mean_disease_log_degree", "microbe", _compute_ratio(total, microbes))


def _describe_degrees(context: FoldContext, pair: ExplainedPair) -> str:
    others = format_count(context.data.shape[0] - 1, "other disease")
    return f"Known for {context.microbe_degrees[pair.column]:.0f} of {others}."


# Paths of 3 and 5 steps from the disease, through its microbes and their other diseases.


def _compute_paths(context: FoldContext, rows: IntArray, profiles: Float32Array) -> Features:
    diseases, microbes = context.disease_degrees, context.microbe_degrees[:, None]

    def propagate_mass(mass: Any, microbe_norms: Any, disease_norms: Any) -> Any:
        disease_mass = context.links @ _compute_ratio(mass, microbe_norms)
        return context.microbe_links @ _compute_ratio(disease_mass, disease_norms)

    cosines = context.compute_cosines(rows, profiles)
    yield from _compute_votes("cubed_cosine", context, rows, cosines * cosines * cosines)
    yield from _compute_votes("cosine", context, rows, cosines)
    yield Feature("path_count", "pair", propagate_mass(profiles, microbes**0.5, diseases[rows]))
    walk = propagate_mass(profiles, microbes, diseases[:, None])
    yield Feature("walk_3", "pair", walk)
    walk = _compute_ratio(propagate_mass(walk, microbes, diseases[:, None]), diseases[rows])
    yield Feature("walk_5", "pair", _compute_ratio(walk, microbes))
    if context.entities.uses_regression:
        for index, regression in enumerate(context.regressions):
            yield Feature(f"ease_{index}", "pair", regression.predict(rows).T)


def _compute_path_relations(context: FoldContext, rows: IntArray) -> dict[str, Float32Array]:
    cosines = context.compute_cosines(rows, context.get_profiles(rows))
    return {"disease with similar microbes": cosines}


def _describe_paths(context: FoldContext, pair: ExplainedPair) -> str:
    return _describe_votes(context, pair, _compute_path_relations, "share most microbes")


# Taxonomy: the links of the microbe's relatives.


def _compute_taxonomy(context: FoldContext, rows: IntArray, profiles: Float32Array) -> Features:
    entities, degrees = context.entities, context.microbe_degrees
    if not entities.lineage.nnz:
        return
    yield Feature("linked_ancestors", "pair", entities.ancestors @ profiles)
    for name, relatives in (("parent", context.parents), ("descendant", entities.descendants)):
        yield Feature(f"linked_{name}s", "pair", relatives @ profiles)
        yield Feature(f"{name}_degree", "microbe", relatives @ degrees)
    term_links, term_degrees = entities.lineage.T @ profiles, entities.lineage.T @ degrees
    for level, clade in enumerate(entities.clades, 1):
        yield Feature(f"clade_{level}_links", "pair", clade @ term_links)
        yield Feature(f"clade_{level}_degree", "microbe", clade @ term_degrees)
    # Whole lineages separate viruses from bacteria, and one phylum from another.
    embedding = entities.microbe_embedding
    centroids = _compute_ratio(embedding.T @ profiles, context.disease_degrees[rows])
    yield Feature("lineage_similarity", "pair", embedding @ centroids)
    yield Feature("lineage_degree", "microbe", embedding @ (embedding.T @ degrees))


def _compute_taxon_relations(context: FoldContext) -> dict[str, SparseMatrix]:
    # The constants only order the relations.
    clade = context.entities.clades[0]
    return {
        "parent taxon": 0.9 * context.parents,
        "child taxon": 0.8 * context.parents.T.tocsr(),
        "sibling taxon": 0.5 * (clade @ clade.T).tocsr(),
    }


def _describe_taxonomy(context: FoldContext, pair: ExplainedPair) -> str:
    return _describe_relatives(context, pair, _compute_taxon_relations(context))


# Ranks: studies differ in their taxonomic resolution.


def _compute_ranks(context: FoldContext, rows: IntArray, profiles: Float32Array) -> Features:
    entities = context.entities
    if not entities.lineage.nnz:
        return
    counts = entities.ranks @ (entities.ranks.T @ profiles)
    yield Feature("same_rank_count", "pair", counts)
    yield Feature("same_rank_share", "pair", _compute_ratio(counts, context.disease_degrees[rows]))
    for rank in ("species", "genus", "family"):
        yield Feature(f"is_{rank}", "microbe", entities.rank_names == rank)


def _describe_ranks(context: FoldContext, pair: ExplainedPair) -> str:
    ranks = context.entities.rank_names
    rank, linked_ranks = ranks[pair.column], ranks[context.links[[pair.row]].indices]
    return (
        f"Its rank is {rank or 'not known'}, like that of {np.sum(linked_ranks == rank)} of the "
        f"disease's {format_count(len(linked_ranks), 'known microbe')}."
    )


# Ontology: votes of the diseases that share ontology terms or words.


def _compute_ontology(context: FoldContext, rows: IntArray, profiles: Float32Array) -> Features:
    for name, embedding in zip(("term", "word"), context.entities.disease_embeddings, strict=True):
        if embedding.nnz:
            cosines = embedding @ embedding[rows].T.toarray(order="C")
            yield from _compute_votes(name, context, rows, np.square(cosines))


def _compute_ontology_relations(context: FoldContext, rows: IntArray) -> dict[str, Float32Array]:
    terms, words = context.entities.disease_embeddings
    return {"related disease": (terms @ terms[rows].T + words @ words[rows].T).toarray() / 2}


def _describe_ontology(context: FoldContext, pair: ExplainedPair) -> str:
    return _describe_votes(context, pair, _compute_ontology_relations, "are closest in kind")


# Similarity: votes of the nearest neighbors under an external similarity.


def _compute_similarity(context: FoldContext, rows: IntArray, profiles: Float32Array) -> Features:
    diseases, microbes = context.entities.disease_neighbors, context.entities.microbe_neighbors
    for name, graph in diseases.items():
        weights = graph[rows].T.toarray(order="C")
        yield from _compute_votes(f"disease_{name}", context, rows, weights)
    for name, graph in microbes.items():
        total = graph @ np.sign(context.microbe_degrees)
        votes = _compute_ratio(graph @ profiles, total[:, None])
        yield Feature(f"microbe_{name}_vote", "pair", votes)
        yield Feature(f"microbe_{name}_weight", "microbe", total)
    if diseases and microbes:
        votes = (diseases["rank"][rows] @ context.links).T.toarray(order="C")
        yield Feature("joint_vote", "pair", microbes["rank"] @ votes)


def _get_disease_neighbors(context: FoldContext, rows: IntArray) -> dict[str, Float32Array]:
    graph = context.entities.disease_neighbors.get("value")
    return {} if graph is None else {"disease given as similar": np.cbrt(graph[rows].T.toarray())}


def _get_microbe_neighbors(context: FoldContext) -> dict[str, SparseMatrix]:
    if (graph := context.entities.microbe_neighbors.get("value")) is None:
        return {}
    similarity = graph.copy()
    np.cbrt(similarity.data, out=similarity.data)
    return {"microbe given as similar": similarity}


def _describe_similarity(context: FoldContext, pair: ExplainedPair) -> str:
    sentences = []
    if context.entities.disease_neighbors:
        clause = "are given as most similar"
        sentences.append(_describe_votes(context, pair, _get_disease_neighbors, clause))
    if relations := _get_microbe_neighbors(context):
        sentences.append(_describe_relatives(context, pair, relations))
    return " ".join(sentences)


# Sites: how often the microbe is reported at the sites where the disease is studied.


def _normalize_sums(values: Any, axis: int) -> Any:
    return _compute_ratio(values, values.sum(axis=axis, keepdims=True))


def _compute_sites(context: FoldContext, rows: IntArray, profiles: Float32Array) -> Features:
    entities = context.entities
    if not entities.has_sites:
        return
    signatures = context.signatures
    sites, counts = signatures.site_probabilities[rows].T, signatures.site_counts
    yield Feature("site_share", "pair", signatures.site_shares @ sites)
    yield Feature("damped_site_share", "pair", signatures.damped_site_shares @ sites)
    yield Feature("site_overlap", "pair", _normalize_sums(counts, 1) @ sites)
    yield Feature("site_concentration", "disease", (sites * sites).sum(axis=0))
    # An unseen entity has no site, so the sites of its relatives are used.
    observed = signatures.site_probabilities * np.sign(context.disease_degrees)[:, None]
    votes = sum(matrix[rows] @ (matrix.T @ observed) for matrix in entities.disease_embeddings)
    inferred_sites = _normalize_sums(np.square(votes).T, 0)
    yield Feature("inferred_site_share", "pair", signatures.site_shares @ inferred_sites)
    clade_counts = (entities.clades[0] + 0.2 * entities.clades[1]) @ (entities.lineage.T @ counts)
    yield Feature("clade_site_overlap", "pair", _normalize_sums(clade_counts, 1) @ sites)


def _describe_sites(context: FoldContext, pair: ExplainedPair) -> str:
    records = context.data.evidence.dropna(subset="body_site")
    disease_sites = records.loc[records["row"] == pair.row, "body_site"]
    microbe_sites = records.loc[records["column"] == pair.column, "body_site"]
    if microbe_sites.empty:
        return "It has no record with a body site, so those of its relatives stand in."
    site = (microbe_sites if disease_sites.empty else disease_sites).mode().iloc[0]
    count, total = (microbe_sites == site).sum(), format_count(len(microbe_sites), "record")
    sentence = f"{count} of its {total} are from the site {site}"
    if disease_sites.empty:
        return f"{sentence}."
    return f"{sentence}, as are {(disease_sites == site).mean():.0%} of the disease's."


#: This group is also credited with the popularity offset of the score.
DEGREES = FeatureGroup(
    "degrees", "popularity", _compute_degrees, _describe_degrees, "how widely it is reported at all"
)
#: This group is also credited with the EASE term of the score.
PATHS = FeatureGroup(
    "paths",
    "diseases with similar microbes",
    _compute_paths,
    _describe_paths,
    "whether those have it too",
    disease_relations=_compute_path_relations,
)
FEATURE_GROUPS = (
    DEGREES,
    PATHS,
    FeatureGroup(
        "taxonomy",
        "related taxa",
        _compute_taxonomy,
        _describe_taxonomy,
        "whether its kin are known here",
        microbe_relations=_compute_taxon_relations,
    ),
    FeatureGroup(
        "ranks",
        "taxonomic rank",
        _compute_ranks,
        _describe_ranks,
        "whether studies here report that rank",
    ),
    FeatureGroup(
        "ontology",
        "related diseases",
        _compute_ontology,
        _describe_ontology,
        "whether diseases of this kind have it",
        disease_relations=_compute_ontology_relations,
    ),
    FeatureGroup(
        "similarity",
        "given similarity",
        _compute_similarity,
        _describe_similarity,
        "by the matrix that was supplied",
        disease_relations=_get_disease_neighbors,
        microbe_relations=_get_microbe_neighbors,
    ),
    FeatureGroup(
        "sites",
        "body site",
        _compute_sites,
        _describe_sites,
        "whether it is found where they sample",
    ),
)
