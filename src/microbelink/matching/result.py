"""The result of `match`."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import pandas as pd

from microbelink.core.associations import Associations
from microbelink.io.bibliography import BIBLIOGRAPHY_FORMATS, write_bibliography
from microbelink.io.result import Result
from microbelink.io.write import TABLE_FORMATS

MATCH_FORMATS = (*TABLE_FORMATS, *BIBLIOGRAPHY_FORMATS)


class MatchResult(Result):
    """The result of `match`, whose table `studies` can also be saved as a bibliography.

    Parameters
    ----------
    tables, about, notes
        As in `Result`.
    associations : Associations
        The data that the hits were compared with, restricted to their body site.
    """

    _table_formats: ClassVar = dict.fromkeys(BIBLIOGRAPHY_FORMATS, ("studies", write_bibliography))

    def __init__(
        self,
        tables: Mapping[str, pd.DataFrame],
        about: Mapping[str, Any],
        notes: Iterable[str],
        associations: Associations,
    ) -> None:
        super().__init__(tables, about, notes)
        self.associations = associations
