"""Ranking of diseases by the similarity of their signatures to a list of hits."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from microbelink.core.entities import Entities
from microbelink.core.statistics import MAX_FDR, compute_q_values
from microbelink.core.typing import FloatArray, IntArray
from microbelink.matching.alignment import Hits
from microbelink.matching.disease_group import DiseaseGroup, build_disease_groups
from microbelink.matching.query import Query
from microbelink.matching.significance import compute_p_values
from microbelink.matching.vectors import SignatureVectors
from microbelink.matching.votes import StudyVotes, join_row_names, tabulate_agreement

#: In years. An older study has the weight of one of this age.
_MAX_AGE = 20


def compute_scores(
    study_counts: IntArray,
    similarity: FloatArray,
    p_values: FloatArray,
    shrinkage: float = 10.0,
    similarity_weight: float = 30.0,
    p_value_weight: float = 0.15,
) -> FloatArray:
    """Return each disease's score: negative if `similarity` is 0, and -inf if it has no study.

    `shrinkage` is the number of pseudo-studies of mean similarity added to each disease. The
    weights scale similarity and -log(p) against log(`study_counts`).
    `benchmarks/match.py tune` selected the defaults.
    """
    total = similarity * study_counts
    shrunk = (total + shrinkage * total.sum() / study_counts.sum()) / (study_counts + shrinkage)
    fit = similarity_weight * shrunk - p_value_weight * np.log(p_values)
    fit = np.where(total > 0, fit, -np.log(study_counts.sum() + 1))
    return np.where(study_counts > 0, np.log(np.maximum(study_counts, 1)) + fit, -np.inf)


def score_diseases(
    vectors: SignatureVectors, hits: Hits, microbe_axis: Entities
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return each disease's score, similarity and p-value."""
    similarity = vectors.compute_similarity(hits)
    p_values = compute_p_values(vectors, hits, microbe_axis)
    scores = compute_scores(vectors.study_counts, similarity, p_values)
    # The offsets are not negative, so a disease with no similarity still ranks last.
    is_similar = similarity > 0
    offsets = np.log(compute_prior_counts(vectors)[is_similar] / vectors.study_counts[is_similar])
    scores[is_similar] += offsets - offsets.min(initial=0)
    return scores, similarity, p_values


def compute_prior_counts(vectors: SignatureVectors, half_life: float = 4.0) -> FloatArray:
    """Return each disease's signature count, weighted by site and by recency.

    Recent studies predict the topic of the next one better than old studies do. `half_life` is in
    years, and `benchmarks/match.py tune` compares its values. A missing year counts as the median.
    """
    years = pd.Series(vectors.years)
    ages = (years.max() - years.fillna(years.median())).fillna(0).clip(upper=_MAX_AGE).to_numpy()
    weights = vectors.weights * 0.5 ** (ages / half_life)
    return np.bincount(vectors.disease_indices, weights, vectors.disease_count).astype(float)


def rank_diseases(query: Query) -> pd.DataFrame:
    """Return the table `ranking`: a row for each disease that has a study, best first.

    Diseases are not pooled with their subtypes, since the broadest would always rank first.
    """
    associations = query.associations
    scores, similarity, p_values = score_diseases(
        query.vectors, query.hits, associations.microbe_axis
    )
    groups = build_disease_groups(associations, exact=True)
    votes = StudyVotes.from_associations(associations, groups, query.reports)
    reported, raised, lowered = votes.sum_by_group()
    counts = tabulate_agreement(reported, raised - lowered, query.signs)
    directed_counts = counts["same_direction"] + counts["opposite_direction"]
    is_ranked = (votes.study_counts > 0) & bool(query.names)
    table = pd.DataFrame(
        {
            "disease": associations.diseases,
            "score": scores.round(9),
            **counts,
            "agreement": counts["same_direction"]
            / np.where(directed_counts, directed_counts, np.nan),
            "p_value": p_values,
            "q_value": compute_q_values(np.where(is_ranked, p_values, np.nan)),
            "similarity": similarity,
            "studies": votes.study_counts,
            "known_microbes": associations.degrees("disease"),
            "shared": join_row_names(reported, query.names),
        }
    )[is_ranked]
    table.insert(1, "rank", table["score"].rank(method="min", ascending=False).astype(int))
    return table.sort_values(["rank", "disease"], ignore_index=True)


def compare_with_group(query: Query, group: DiseaseGroup) -> dict[str, Any]:
    """Return the study count, agreement counts and unadjusted p-value of one disease group."""
    votes = StudyVotes.from_associations(query.associations, group.membership, query.reports)
    reported, raised, lowered = votes.sum_by_group()
    counts = tabulate_agreement(reported, raised - lowered, query.signs)
    study_count, p_value = int(votes.study_counts[0]), None
    if study_count and query.names:
        indices, first = group.pool_indices(query.vectors.disease_indices), group.named_indices[:1]
        vectors = replace(query.vectors, disease_indices=indices)
        p_values = compute_p_values(vectors, query.hits, query.associations.microbe_axis, first)
        p_value = float(p_values[first[0]])
    totals = {name: int(values[0]) for name, values in counts.items()}
    return {"studies": study_count, **totals, "p_value": p_value}


def get_significant_diseases(ranking: pd.DataFrame) -> list[str]:
    """Return the diseases of `ranking` with `q_value` at most `MAX_FDR`, by ascending p-value."""
    significant = ranking[ranking["q_value"] <= MAX_FDR]
    return significant.sort_values(["p_value", "rank"])["disease"].tolist()
