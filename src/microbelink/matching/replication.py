"""The table of hits, and each hit's replication status for one disease."""

import numpy as np
import pandas as pd
from scipy import sparse

from microbelink.core.arrays import build_indicator
from microbelink.core.associations import Associations
from microbelink.core.schema import BOTH, EVIDENCE_COLUMNS, LOWERED, RAISED, to_directions
from microbelink.core.typing import BoolArray, SparseMatrix
from microbelink.matching.alignment import Resolution
from microbelink.matching.candidates import (
    FitFunction,
    add_tested_column,
    rank_candidates,
)
from microbelink.matching.disease_group import DiseaseGroup
from microbelink.matching.query import Query
from microbelink.matching.vectors import get_genus_codes
from microbelink.matching.votes import StudyVotes, join_row_names
from microbelink.models.flags import annotate_candidates, get_identity_columns

STATUSES = (
    "replicating",
    "contradicting",
    "mixed",
    "reported",
    "related",
    "predicted",
    "unexpected",
    "unstudied",
    "unresolved",
)
#: A new hit is `predicted` if it ranks within this fraction of the disease's candidates.
PREDICTED_FRACTION = 0.1
#: The ratio of studies in one direction to the other at which a hit is no longer `mixed`.
_MIN_MAJORITY_RATIO = 4
_NEW_MICROBE_FLAG = r"(^|; )new microbe$|new microbe; "


def tabulate_hits(query: Query, rows: pd.DataFrame) -> pd.DataFrame:
    """Return each hit's direction, identity and statistics, in the order of `query`.

    `effect` and `q_value` are those of the hit's most significant row in `rows`.
    """
    associations, hits = query.associations, query.alignment.hits
    directions = to_directions(query.signs, None)
    directions[np.array([hit.has_both_signs for hit in hits], dtype=bool)] = BOTH
    identities = get_identity_columns(associations, np.full(len(hits), -1), query.indices)
    effects, q_values = rows[["effect", "q_value"]].to_numpy(float).T
    strengths = np.nan_to_num(np.abs(rows["statistic"].to_numpy(float)))
    row_ranks = np.argsort(np.lexsort((-strengths, q_values)))
    best_rows = np.array([min(hit.rows, key=row_ranks.item) for hit in hits], np.intp)
    return pd.DataFrame(
        {
            "microbe": pd.array(query.names, dtype="str"),
            "direction": directions,
            "diseases": (associations.matrix @ query.reports.T > 0).sum(axis=0),
            **{name: identities[name] for name in ("taxid", "current_name", "taxon_rank")},
            "given_as": pd.array([", ".join(hit.input_names) for hit in hits], dtype="str"),
            "effect": effects[best_rows],
            "q_value": q_values[best_rows],
            "rows": np.array([len(hit.rows) for hit in hits], np.intp),
            "resolution": pd.array([hit.resolution.value for hit in hits], dtype="str"),
            "remark": pd.array([hit.remark for hit in hits], dtype="str"),
            "suggestions": pd.array(["; ".join(hit.suggestions) for hit in hits], dtype="str"),
        }
    )


def classify_hits(
    query: Query, hit_table: pd.DataFrame, group: DiseaseGroup, fit_model: FitFunction
) -> pd.DataFrame:
    """Return the table `hits`: `hit_table` with each hit's status and earlier studies."""
    associations, signs = query.associations, query.signs
    votes = StudyVotes.from_associations(associations, group.membership, query.reports)
    studies, raised, lowered = (counts.toarray()[0] for counts in votes.sum_by_group())
    same = np.select([signs > 0, signs < 0], [raised, lowered], 0)
    opposite = np.select([signs > 0, signs < 0], [lowered, raised], 0)
    is_linked = associations.matrix[group.indices].sum(axis=0) > 0
    is_negative = query.reports @ associations.negatives[group.named_indices].sum(axis=0) > 0
    resolutions, is_studied = hit_table["resolution"].to_numpy(), _is_studied_at_site(query, group)
    # Earlier studies may have reported a placed taxon under any name, so it is never new.
    is_related = (query.relatives @ is_linked > 0) | (
        is_studied & (resolutions == Resolution.PLACED)
    )
    # A hit takes the first status whose condition is true.
    conditions = {
        "replicating": (same > 0) & (same >= _MIN_MAJORITY_RATIO * opposite),
        "mixed": (same > 0) & (opposite < _MIN_MAJORITY_RATIO * same),
        "contradicting": (opposite > 0) | (is_negative & (studies == 0)),
        "reported": studies > 0,
        "unresolved": resolutions == Resolution.UNRESOLVED,
        "related": is_related,
        "unstudied": np.full(len(signs), not is_studied),
    }
    is_new = ~np.any(list(conditions.values()), axis=0)
    pooled = group.pool_records(associations)
    disease = associations.diseases[group.named_indices[0]]
    model_ranks, candidate_count = rank_candidates(query, pooled, disease, fit_model, is_new)
    is_predicted = model_ranks <= np.ceil(PREDICTED_FRACTION * candidate_count)
    conditions["predicted"] = is_predicted.to_numpy(bool, na_value=False)
    statuses = np.select(list(conditions.values()), list(conditions), "unexpected")

    table = hit_table[["microbe", "direction"]].assign(
        status=pd.Categorical(statuses, STATUSES),
        studies=studies,
        same_direction=same,
        opposite_direction=opposite,
        model_rank=model_ranks,
        **_list_studies(associations, votes),
        known_relatives=_list_known_relatives(query, is_linked),
        **hit_table.loc[:, "diseases":"taxon_rank"],
        flags=_list_flags(query, pooled, disease).mask(studies > 0, ""),
        **hit_table.loc[:, "given_as":],
        body_sites=_list_body_sites(query, group),
    )
    table = table.sort_values(
        ["status", "studies", "model_rank", "microbe"], ascending=[True, False, True, True]
    )
    return table.astype({"status": "str"}).reset_index(drop=True)


def _is_studied_at_site(query: Query, group: DiseaseGroup) -> bool:
    """Return whether `group` has a study at the samples' site.

    If the site is unknown, the sites of its studies must be more probable than the others.
    """
    vectors = query.vectors
    sites = set(vectors.sites[np.isin(vectors.disease_indices, group.indices)])
    if not sites or "" in sites or query.associations.sites:
        return bool(sites)
    is_studied = np.isin(vectors.sites, list(sites))
    other_weight = vectors.weights[~is_studied & (vectors.sites != "")].sum()
    return bool(vectors.weights[is_studied].sum() >= other_weight)


def tabulate_records(query: Query, group: DiseaseGroup) -> pd.DataFrame:
    """Return the table `records`: the reports of each hit for `group`."""
    associations = query.associations
    records = associations.evidence.reindex(columns=["row", "column", *EVIDENCE_COLUMNS])
    hit_positions, columns = query.reports.nonzero()
    hit_names = pd.array(query.names, dtype="str").take(hit_positions)
    records = records[records["row"].isin(group.indices)].merge(
        pd.DataFrame({"column": columns, "hit": hit_names})
    )
    names = associations.get_pair_names(records["row"].to_numpy(), records["column"].to_numpy())
    records = records.astype(dict.fromkeys(EVIDENCE_COLUMNS, "str") | {"year": "Int16"})
    order = ["microbe", "study", "year", "direction", "source", "kind", "disease", "body_site"]
    records = records.assign(**names)[[*order, "hit"]]
    keys = ["hit", "year", "study", "microbe", "disease", "body_site"]
    return records.sort_values(keys, ignore_index=True)


def tabulate_missed(query: Query, group: DiseaseGroup) -> pd.DataFrame:
    """Return the table `missed`: the microbes known for `group` that are not hits."""
    associations = query.associations
    microbes = sparse.eye_array(associations.shape[1], format="csr")
    votes = StudyVotes.from_associations(associations, group.membership, microbes)
    studies, raised, lowered = (counts.toarray()[0] for counts in votes.sum_by_group())
    indices = np.setdiff1d(np.flatnonzero(studies), query.reports.indices)
    identities = get_identity_columns(associations, np.full(len(indices), -1), indices)
    table = pd.DataFrame(
        {
            "microbe": associations.microbes[indices],
            "studies": studies[indices],
            RAISED: raised[indices],
            LOWERED: lowered[indices],
            **{name: identities[name] for name in ("taxid", "taxon_rank")},
            "margin": np.abs(raised - lowered)[indices],
        }
    )
    table = table.sort_values(["studies", "margin", "microbe"], ascending=[False, False, True])
    return add_tested_column(table.drop(columns="margin"), query)


def _list_studies(associations: Associations, votes: StudyVotes) -> dict[str, list[str]]:
    """Return the columns that list each hit's studies by direction, oldest first."""
    rows = np.flatnonzero(votes.study_codes >= 0)
    studies = associations.signatures.study_names[votes.study_codes[rows]]
    years = associations.studies["year"].reindex(studies).to_numpy(float, na_value=np.inf)
    order = np.argsort(years, kind="stable")
    undirected = votes.reported - votes.raised - votes.lowered
    matrices = {"raised_in": votes.raised, "lowered_in": votes.lowered, "other_in": undirected}
    return {
        column: join_row_names(matrix[rows[order]].T.tocsr(), studies[order].tolist(), sort=False)
        for column, matrix in matrices.items()
    }


def _list_known_relatives(query: Query, is_linked: BoolArray) -> list[str]:
    """Return, for each hit, the linked microbes that overlap it or are in its genus."""
    axis = query.associations.microbe_axis
    genera = build_indicator(np.arange(len(axis)), get_genus_codes(axis), (len(axis), len(axis)))
    linked = np.flatnonzero(is_linked)
    relatives: SparseMatrix = genera[query.indices] @ genera[linked].T + query.relatives[:, linked]
    return join_row_names(relatives.sign() > query.reports[:, linked], axis.names[linked].tolist())


def _list_body_sites(query: Query, group: DiseaseGroup) -> list[str]:
    """Return, for each hit, the sites at which `group`'s studies report it."""
    signatures = query.associations.signatures
    is_selected = np.isin(signatures.disease_indices, group.indices) & (signatures.site_codes >= 0)
    reported = query.reports @ signatures.reported[is_selected].T
    sites = signatures.site_names[signatures.site_codes[is_selected]]
    return join_row_names(reported, sites.tolist())


def _list_flags(query: Query, pooled: Associations, disease: str) -> pd.Series[str]:
    pairs = pd.DataFrame({"disease": disease, "microbe": pooled.microbes[query.indices]})
    flags = annotate_candidates(pooled, pairs)["flags"]
    # A name that is not one taxon lacks records because of its spelling, not because it is new.
    is_resolved = [hit.resolution == Resolution.RESOLVED for hit in query.alignment.hits]
    is_new = np.array(is_resolved, dtype=bool) & ~query.has_records
    return flags.where(is_new, flags.str.replace(_NEW_MICROBE_FLAG, "", regex=True))
