"""Known links and candidates as tables of axis indices, for figures and pages."""

import pandas as pd

from microbelink.analysis.findings import Findings
from microbelink.core.associations import Associations
from microbelink.core.schema import LOWERED, RAISED
from microbelink.datasets.load import Source, load
from microbelink.models.base import Model


def load_with_candidates(
    source: Source | Model, top: int, disease: str | None = None
) -> tuple[Associations, pd.DataFrame]:
    """Return the data and, if `source` is a fitted model, its `top` candidates for each disease."""
    if isinstance(source, Model):
        return source.data_, index_pairs(source.data_, source.predict(disease, top=top))
    return load(source), pd.DataFrame({"row": [], "column": []}, dtype=int)


def index_pairs(associations: Associations, table: pd.DataFrame) -> pd.DataFrame:
    """Replace the names in `disease` and `microbe` with the axis indices `row` and `column`."""
    return table.drop(columns=["disease", "microbe"]).assign(
        row=associations.diseases.get_indexer(pd.Index(table["disease"])),
        column=associations.microbes.get_indexer(pd.Index(table["microbe"])),
    )


def count_link_studies(associations: Associations) -> pd.DataFrame:
    """Count each link's studies over all body sites, in descending order of support."""
    pooled = associations.replace_evidence(
        associations.evidence.drop(columns="body_site", errors="ignore")
    )
    counts = index_pairs(associations, Findings.from_associations(pooled).tabulate_summary())
    return counts[["row", "column", "studies", "raised", "lowered"]]


def has_directions(associations: Associations) -> bool:
    """Return whether any record is raised or lowered. `both` counts as a missing direction."""
    return any(associations.evidence.reindex(columns=["direction"]).isin([RAISED, LOWERED]).any())
