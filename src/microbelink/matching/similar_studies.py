"""The earlier studies that most resemble a list of hits."""

import numpy as np
import pandas as pd

from microbelink.analysis.citations import get_citations
from microbelink.matching.disease_group import DiseaseGroup
from microbelink.matching.query import Query
from microbelink.matching.votes import join_row_names, tabulate_agreement

_MAX_STUDY_COUNT = 20


def rank_studies(query: Query, group: DiseaseGroup | None) -> pd.DataFrame:
    """Return the table `studies`: the most similar studies, and those of `group` that share a hit.

    A study with several signatures is represented by the most similar one, within `group` if
    possible.
    """
    associations, signatures = query.associations, query.associations.signatures
    reported, raised, lowered = (
        (matrix @ query.reports.T).sign()
        for matrix in (signatures.reported, signatures.raised, signatures.lowered)
    )
    table = pd.DataFrame(
        {
            "study": pd.Categorical.from_codes(signatures.study_codes, signatures.study_names),
            "disease": associations.diseases[signatures.disease_indices],
            "body_site": pd.Categorical.from_codes(signatures.site_codes, signatures.site_names),
            "similarity": query.vectors.compute_cosines(query.hits).round(9),
            **tabulate_agreement(reported, raised - lowered, query.signs),
            "same_disease": np.isin(signatures.disease_indices, group.indices if group else []),
        }
    ).astype({"study": "str", "body_site": "str"})
    table = table[table["study"].notna() & (table["overlap"] > 0)]
    keys = ["same_disease", "similarity", "disease", "body_site"]
    table = table.sort_values(keys, ascending=[False, False, True, True]).drop_duplicates("study")
    table = table.sort_values(["similarity", "study"], ascending=[False, True])
    is_closest = (np.arange(len(table)) < _MAX_STUDY_COUNT) & (table["similarity"] > 0)
    table = table[is_closest | table["same_disease"]]
    shared = join_row_names(reported[table.index.to_numpy()], query.names)
    table = table.assign(shared=pd.array(shared, dtype="str"))
    table = table.merge(get_citations(associations, table["study"]), how="left", on="study")
    return table if group else table.drop(columns="same_disease")
