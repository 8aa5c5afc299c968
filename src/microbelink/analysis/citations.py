"""The table of studies that a result cites."""

from collections.abc import Iterable

import pandas as pd

from microbelink.core.associations import Associations
from microbelink.core.schema import STUDY_COLUMNS

#: The columns that follow `study`, with their dtypes.
_CITATION_COLUMNS = {
    name: "str" if dtype == "category" else dtype for name, dtype in STUDY_COLUMNS.items()
}
#: Titles that were copied from PubMed contain these HTML tags.
_FORMATTING_TAG = r"</?(?:i|sub|sup)>"


def get_citations(associations: Associations, studies: Iterable[str]) -> pd.DataFrame:
    """Return one row per distinct identifier in `studies`, in order, skipping missing values.

    Every column is always present. A field that no source gives is missing.
    """
    identifiers = pd.Index(list(studies), dtype="str", name="study").dropna().unique()
    table = associations.studies.reindex(index=identifiers, columns=list(_CITATION_COLUMNS))
    table = table.astype(_CITATION_COLUMNS)
    table["title"] = table["title"].str.replace(_FORMATTING_TAG, "", regex=True)
    return table.reset_index()
