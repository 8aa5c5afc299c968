"""The model's candidates: the rank of each new hit, and the microbes to test next."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from microbelink.core.associations import Associations
from microbelink.core.entities import Identity
from microbelink.core.schema import to_directions
from microbelink.core.typing import BoolArray
from microbelink.matching.alignment import Resolution
from microbelink.matching.disease_group import DiseaseGroup
from microbelink.matching.query import Query
from microbelink.models.base import Model

type FitFunction = Callable[[Associations], Model]

#: The name of the hits as a study and, if no disease is specified, as a disease.
_HITS_LABEL = "(these hits)"


def rank_candidates(
    query: Query,
    associations: Associations,
    disease: str,
    fit_model: FitFunction,
    is_new: BoolArray,
) -> tuple[pd.Series[int], int]:
    """Return each new hit's rank among the candidates of `disease`, and the candidate count.

    The model is trained without the hits, and only if a new hit has a record.
    """
    has_records = associations.degrees("microbe") > 0
    ranks = pd.Series(dtype="Int64")
    if (is_new & (query.reports @ has_records > 0)).any():
        candidates = fit_model(associations).predict(disease, top=None, include_implied=True)
        candidates = candidates.set_index("microbe")
        # A microbe with no record is on the axis only because it is a hit.
        candidates = candidates[has_records[associations.microbes.get_indexer(candidates.index)]]
        # Ties take their worst rank, so that a constant score predicts nothing.
        ranks = candidates["rank"].rank(method="max")
    hit_positions, columns = query.reports.nonzero()
    best = ranks.reindex(associations.microbes[columns]).groupby(hit_positions).min()
    return best.reindex(range(len(is_new))).where(is_new).astype("Int64"), len(ranks)


def rank_next_microbes(
    query: Query, group: DiseaseGroup | None, fit_model: FitFunction, top: int
) -> pd.DataFrame:
    """Return the table `next`: the model's candidates after adding the hits as one more study.

    The study is of `group`, or of a new disease if that is None.
    """
    associations = query.associations
    if group:
        associations, row = group.pool_records(associations), group.named_indices[0]
    else:
        axis = associations.disease_axis.append_entities([_HITS_LABEL], [Identity()])
        associations, row = associations.replace_axis("disease", axis), len(axis) - 1
    records = associations.evidence
    positions, columns = query.reports.nonzero()
    is_understood = [hit.resolution != Resolution.UNRESOLVED for hit in query.alignment.hits]
    hit_records = pd.DataFrame({"column": columns, "study": _HITS_LABEL}).assign(
        row=row,
        direction=to_directions(query.signs[positions], None),
        year=records["year"].max() if associations.has("year") else None,
        body_site=_select_site(query, group),
    )[np.array(is_understood, dtype=bool)[positions]]
    records = pd.concat([records, hit_records.filter(records.columns)], ignore_index=True)
    model = fit_model(associations.replace_evidence(records.drop_duplicates()))
    candidates = model.predict(associations.diseases[row], top=top + len(query.names))
    candidates = candidates[~_mask_names(candidates, pd.Index(query.names))].head(top)
    candidates = candidates.drop(columns=["disease", "disease_id"], errors="ignore")
    return add_tested_column(candidates, query)


def add_tested_column(table: pd.DataFrame, query: Query) -> pd.DataFrame:
    """Mark the microbes that the study tested, if its table lists them all."""
    if query.alignment.is_complete:
        tested = query.associations.microbes[query.taxon_reports.indices]
        table = table.assign(tested=_mask_names(table, tested))
    return table.reset_index(drop=True)


def _mask_names(table: pd.DataFrame, names: pd.Index[str]) -> BoolArray:
    """Return `table["microbe"].isin(names)`, which pandas computes 20 times as slowly."""
    return names.unique().get_indexer(pd.Index(table["microbe"])) >= 0


def _select_site(query: Query, group: DiseaseGroup | None) -> str | None:
    """Return the most probable site of the hits, among those of `group` if it has any."""
    vectors = query.vectors
    weights = pd.Series(vectors.weights).groupby(vectors.sites).sum().drop("", errors="ignore")
    if group:
        sites = vectors.sites[np.isin(vectors.disease_indices, group.indices)]
        weights = weights[weights.index.isin(sites)] if any(sites) else weights
    return str(weights.idxmax()) if len(weights) else None
