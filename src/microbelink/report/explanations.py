"""The reasons for a page's candidates: the drivers of each score, and the links behind flags."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from microbelink.core.associations import Associations
from microbelink.core.typing import IntArray
from microbelink.models.base import Model
from microbelink.models.ensemble.explanation import (
    attribute_scores,
    find_related_links,
    get_driver_summaries,
)
from microbelink.models.ensemble.features import BASELINE
from microbelink.models.ensemble.forecast.attribution import list_drivers
from microbelink.models.ensemble.forecast.description import select_signatures, select_taxa
from microbelink.models.ensemble.forecast.forecaster import Forecaster
from microbelink.models.ensemble.forecast.weights import SignatureWeights
from microbelink.models.ensemble.model import Ensemble
from microbelink.models.flags import find_flag_links
from microbelink.plotting.links import index_pairs
from microbelink.report.packing import pack_table

#: The number of related links of a candidate's microbe, and again of its disease.
_MAX_RELATED_LINKS = 3


def explain_candidates(
    model: Model, candidates: pd.DataFrame, cited: Associations
) -> dict[str, Any]:
    """Return the reasons for `candidates`, which are distinct rows of `predict`.

    A `pair` in the result is a position in `keys`, which holds flat indices of the data's matrix.
    `effects` are in hundredths of the score, and are missing unless `model` is an ensemble.
    Only the records of `cited` are referred to, which is the model's data or its `all_sites`.
    """
    associations = model.data_
    rows, columns = index_pairs(associations, candidates)[["row", "column"]].to_numpy().T
    flag_links = find_flag_links(associations, candidates)
    flag_links = index_pairs(cited, flag_links.merge(cited.get_pair_names(*cited.matrix.nonzero())))
    payload = {
        "keys": np.ravel_multi_index((rows, columns), associations.shape),
        "flag_links": pack_table(flag_links),
    }
    if not isinstance(model, Ensemble) or candidates.empty:
        return payload
    scorer = model.scorer_
    effects = attribute_scores(scorer, rows, columns).drop(columns=BASELINE)
    payload["effects"] = (100 * effects).round().astype(int).to_dict("list")
    payload["summaries"] = get_driver_summaries(scorer)
    if isinstance(scorer, Forecaster):
        return payload | {"sources": _describe_sources(scorer, effects.columns, cited)}
    related = find_related_links(scorer, rows, columns, _MAX_RELATED_LINKS)
    return payload | {"related": pack_table(related[["pair", "row", "column", "relation"]])}


def _describe_sources(
    forecaster: Forecaster, labels: pd.Index[str], cited: Associations
) -> dict[str, Any]:
    """Return the `signatures` of each disease and the `taxa` of each microbe, by driver label.

    A driver's evidence for a pair is the reports of those taxa in those signatures. The page joins
    them on demand, because the reports of all candidates would not fit in it. A driver that
    rests on a signature outside `cited` is omitted, since its counts would be wrong.
    """
    rows, columns = map(np.arange, forecaster.data.shape)
    drivers = [
        driver
        for driver in list_drivers(forecaster)
        if driver.label in labels and driver.lists_reports
    ]
    # The records of `all_sites` begin with those of the filtered data.
    corpus, cited_signatures = forecaster.corpus, cited.signatures.record_signatures
    cited_indices = np.full(len(corpus.signatures), -1)
    cited_indices[corpus.signatures.record_signatures[: len(cited_signatures)]] = cited_signatures
    signatures = {driver: _IndexLists() for driver in drivers}
    for block in corpus.split_blocks(len(rows)):
        weights = SignatureWeights(corpus, forecaster.build_default_queries(rows[block]))
        for driver, lists in signatures.items():
            selections = (select_signatures(driver, w) for w in driver.get_weights(weights).T)
            lists.add_lists(cited_indices[indices] for indices in selections)
    sources = {}
    for driver, lists in signatures.items():
        if any(-1 in indices for indices in lists.distinct):
            continue
        taxa = _IndexLists()
        if driver.taxa != "itself":
            taxa.add_lists(t[t < cited.shape[1]] for t in select_taxa(forecaster, driver, columns))
        sources[driver.label] = {
            "studies": driver.studies,
            "is_graded": driver.is_graded,
            "signatures": lists.pack_column(),
            "taxa": None if driver.taxa == "itself" else taxa.pack_column(),
        }
    return sources


class _IndexLists:
    """Lists of indices, of which equal ones are stored once. The diseases of a site share many."""

    def __init__(self) -> None:
        self.distinct: list[IntArray] = []
        self._codes: list[int] = []
        self._code_by_content: dict[bytes, int] = {}

    def add_lists(self, lists: Iterable[IntArray]) -> None:
        for indices in lists:
            code = self._code_by_content.setdefault(indices.tobytes(), len(self.distinct))
            self._codes.append(code)
            if code == len(self.distinct):
                self.distinct.append(indices)

    def pack_column(self) -> dict[str, Any]:
        """Return the lists as `pack_table` would encode a column `indices`."""
        column = {"values": self._codes, "labels": self.distinct}
        return {"length": len(self._codes), "columns": {"indices": column}}
