"""One comparison of a differential-abundance result, as `match` uses it."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class DifferentialAbundanceTable:
    """One comparison of a differential-abundance result."""

    #: The program that wrote the result, or else "table" or "list".
    format: str
    #: One row per tested row, with `name`, `sign` (1, -1 or 0), `significant`, the table's own
    #: `effect` and `q_value`, and a `statistic` that is positive if raised in the disease.
    rows: pd.DataFrame
    #: The significance criterion, such as "padj ≤ 0.1".
    rule: str
    #: Whether `rows` includes every tested taxon.
    complete: bool = False
    contrast: str = ""
    #: A sentence that describes how the signs were derived.
    direction_note: str = ""
    #: Whether a header or `hits_column` states that the numbers among the names are NCBI taxids.
    has_taxids: bool = False
