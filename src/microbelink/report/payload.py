"""The data that the pages' scripts read."""

import re
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from microbelink.analysis.citations import get_citations
from microbelink.analysis.evidence import evidence
from microbelink.core.associations import Associations
from microbelink.core.schema import EVIDENCE_COLUMNS
from microbelink.core.typing import EntityType
from microbelink.io.bibliography import format_bibtex
from microbelink.io.write import map_text
from microbelink.models.base import Model
from microbelink.plotting.layout import build_heatmap_layout, build_network_layout
from microbelink.plotting.links import count_link_studies, index_pairs
from microbelink.readers.fields import parse_taxid
from microbelink.report.explanations import explain_candidates
from microbelink.report.packing import pack_table
from microbelink.report.provenance import build_directory_stripper, select_citable_data
from microbelink.resolution.taxonomy import RANKS

#: Omitted from the tables of pairs: the page derives them from the entities and the records.
_ENTITY_COLUMNS = ["taxid", "current_name", "taxon_rank", "disease_id"]
_RECORD_COLUMNS = ["raised_in", "lowered_in", "other_in", "sources"]


def build_report_payload(model: Model, lists: dict[str, pd.DataFrame]) -> dict[str, Any]:
    """Return the fitted model's data, its candidate `lists` and the layouts of the plots."""
    associations, shape = model.data_, model.data_.shape
    result, links = evidence(associations), count_link_studies(associations)
    summary = index_pairs(associations, result.main.drop(columns=_ENTITY_COLUMNS + _RECORD_COLUMNS))
    listed = index_pairs(associations, lists["disease"].query("not is_cut"))
    heatmap = build_heatmap_layout(associations, links, listed.groupby("row").head(10))
    networks = [build_network_layout(associations, row, links, listed) for row in range(shape[0])]
    cited = select_citable_data(associations)
    ranks = {identity.rank for identity in associations.microbe_axis.identities}
    candidates = pd.concat(lists.values(), ignore_index=True).query("not is_cut")
    return {
        **pack_records(cited, cited.evidence),
        "shape": shape,
        "sites": associations.sites,
        "taxon_ranks": [*RANKS, *sorted(ranks - {"", *RANKS})],
        "has_studies": associations.has("study"),
        "links": pack_table(links),
        "evidence": pack_table(summary),
        "similar_diseases": pack_table(result.similar_diseases),
        "negatives": np.ravel_multi_index(associations.negatives.nonzero(), shape),
        "lists": {
            name: pack_table(index_pairs(associations, table.drop(columns=_ENTITY_COLUMNS)))
            for name, table in lists.items()
        },
        "explanations": explain_candidates(
            model, candidates.drop_duplicates(["disease", "microbe"]), cited
        ),
        "heatmap": heatmap._asdict(),
        "networks": [network._asdict() for network in networks],
    }


def pack_records(associations: Associations, records: pd.DataFrame) -> dict[str, Any]:
    """Return `records`, which are rows of `associations.evidence`, with what they refer to."""
    signatures = associations.signatures
    records = records.reindex(columns=["row", "column", *EVIDENCE_COLUMNS])
    records["signature"] = signatures.record_signatures[records.index]
    signature_table = {
        "row": signatures.disease_indices,
        "study": pd.Categorical.from_codes(signatures.study_codes, signatures.study_names),
    }
    citations = get_citations(associations, signatures.study_names)
    return {
        "diseases": pack_table(_tabulate_entities(associations, "disease")),
        "microbes": pack_table(_tabulate_entities(associations, "microbe")),
        "records": pack_table(map_text(records, build_directory_stripper(associations.name))),
        "signatures": pack_table(pd.DataFrame(signature_table)),
        "studies": pack_table(citations),
        "bibtex": re.split(r"\n(?=@)", format_bibtex(citations)),
    }


def _tabulate_entities(associations: Associations, entity_type: EntityType) -> pd.DataFrame:
    axis = associations.axis(entity_type)
    table = pd.DataFrame(
        map(attrgetter("id", "name", "rank", "note"), axis.identities),
        columns=["id", "current_name", "taxon_rank", "note"],
    )
    aliases = [(*identity.aliases, *identity.spellings) for identity in axis.identities]
    taxids = table["id"].map(parse_taxid) if entity_type == "microbe" else None
    return table.assign(name=axis.names, aliases=pd.Series(aliases), taxid=taxids)
