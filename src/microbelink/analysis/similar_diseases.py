"""The diseases whose signed evidence at a body site is most alike."""

import numpy as np
import pandas as pd
from scipy import sparse

from microbelink.analysis.consensus import build_group_studies
from microbelink.analysis.findings import Findings, get_group_names, split_groups
from microbelink.core.arrays import split_row_blocks
from microbelink.core.schema import LOWERED, RAISED
from microbelink.core.typing import FloatArray, IntArray, SparseMatrix

_MAX_NEIGHBORS = 10


def find_similar_diseases(
    findings: Findings,
    filed: Findings,
    groups: IntArray,
    pooling: SparseMatrix,
    related: SparseMatrix,
) -> pd.DataFrame:
    """Return, for each of `groups`, the unrelated diseases with the highest positive cosine.

    The other arguments are those of `compute_consensus`.
    """
    associations = findings.associations
    profiles, filed_profiles = _build_profiles(findings), _build_profiles(filed)
    queries, neighbors, cosines = _find_neighbors(filed, profiles, filed_profiles, groups, related)
    agreement = profiles[queries].multiply(filed_profiles[neighbors])
    studies = build_group_studies(associations, pooling)[queries]
    identity = sparse.csr_array(sparse.eye_array(associations.shape[0]))
    neighbor_studies = build_group_studies(associations, identity)[neighbors]
    table = get_group_names(associations, queries).assign(
        similar_disease=get_group_names(associations, neighbors)["disease"],
        similarity=cosines,
        same_direction=(agreement > 0).sum(axis=1),
        opposite_direction=(agreement < 0).sum(axis=1),
        studies=np.diff(neighbor_studies.indptr).astype(np.int64),
        shared_studies=studies.multiply(neighbor_studies)[:, 1:].sum(axis=1).astype(np.int64),
    )
    # The best-studied disease and site come first.
    table["query_studies"] = np.diff(studies.indptr)
    order = {"query_studies": False, "disease": True, "body_site": True, "similarity": False}
    table = table.sort_values([*order, "similar_disease"], ascending=[*order.values(), True])
    return table.drop(columns="query_studies").reset_index(drop=True)


def _build_profiles(findings: Findings) -> SparseMatrix:
    """Return groups × microbes: the signed square root of the margin of studies, at unit length.

    The root keeps a few often-reported microbes from deciding the cosine.
    """
    profiles = findings.build_matrix(findings.table[RAISED] - findings.table[LOWERED])
    squared_norms = np.repeat(abs(profiles).sum(axis=1), np.diff(profiles.indptr))
    profiles.data = np.sign(profiles.data) * np.sqrt(np.abs(profiles.data) / squared_norms)
    return profiles


def _find_neighbors(
    filed: Findings,
    profiles: SparseMatrix,
    filed_profiles: SparseMatrix,
    groups: IntArray,
    related: SparseMatrix,
) -> tuple[IntArray, IntArray, FloatArray]:
    """Return the group, the neighboring group and the cosine of each pair."""
    rows, sites = split_groups(filed.associations, groups)
    candidates = np.unique(filed.table["group"])
    candidate_rows, candidate_sites = split_groups(filed.associations, candidates)
    parts = [(groups[:0], groups[:0], np.zeros(0))]
    for site in np.unique(sites):
        queries, at_site = np.flatnonzero(sites == site), candidate_sites == site
        transposed = filed_profiles[candidates[at_site]].T.tocsr()
        for block in split_row_blocks(len(queries), transposed.shape[1]):
            # Rounding makes equal cosines tie, and those that cancel exactly 0.
            cosines = (profiles[groups[queries[block]]] @ transposed).toarray().round(12)
            cosines[related[rows[queries[block]]][:, candidate_rows[at_site]].nonzero()] = 0
            best = np.argsort(-cosines, axis=1, kind="stable")[:, :_MAX_NEIGHBORS]
            cosines = np.take_along_axis(cosines, best, axis=1)
            mask = cosines > 0
            query_groups = groups[queries[block]][mask.nonzero()[0]]
            parts.append((query_groups, candidates[at_site][best[mask]], cosines[mask]))
    query_groups, neighbors, cosines = map(np.concatenate, zip(*parts, strict=True))
    return query_groups, neighbors, cosines
