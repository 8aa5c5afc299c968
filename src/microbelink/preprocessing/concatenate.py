"""Concatenation of the records of several sources."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePath

import pandas as pd

from microbelink.core.records import Records
from microbelink.core.schema import concatenate_tables, get_codes


def concatenate_records(sources: Sequence[Records]) -> Records:
    """Pool `sources`, matching entities by name. The `source` column defaults to their names."""
    if len(sources) == 1:
        return sources[0]
    tables = [
        table
        if "source" in table
        else table.assign(source=pd.Categorical([source.name]).repeat(len(table)))
        for source, table in zip(sources, _iter_tables_with_unique_studies(sources), strict=True)
    ]
    return Records.from_table(
        concatenate_tables(tables),
        " + ".join(source.name for source in sources),
        skipped=dict(sum((Counter(source.skipped) for source in sources), Counter[str]())),
        exclusions=tuple(exclusion for source in sources for exclusion in source.exclusions),
    ).add_notes(*(note for source in sources for note in source.notes))


def _iter_tables_with_unique_studies(sources: Sequence[Records]) -> Iterator[pd.DataFrame]:
    """Yield each table with its file name before the local labels that could be confused.

    Those are numbers, which look like PMIDs, and labels that another source also uses.
    """
    label_counts = Counter(
        label
        for source in sources
        if "study" in source.table
        for label in source.table["study"].cat.categories.tolist()
    )
    has_several_study_lists = sum("study" in source.table for source in sources) > 1
    tables_by_file_name: dict[str, list[pd.DataFrame]] = {}
    for source in sources:
        table, file_name = source.table, PurePath(source.name).name
        labels = {x for x in source.local_studies if x.isdecimal() or label_counts[x] > 1}
        if labels and has_several_study_lists:
            # Different tables may have one file name. A table that is given twice counts once.
            tables = tables_by_file_name.setdefault(file_name, [])
            tables.append(table)
            index = next(index for index, other in enumerate(tables) if other.equals(table))
            prefix = f"{index + 1}/{file_name}" if index else file_name
            studies = table["study"].cat.categories.tolist()
            names = pd.Categorical([f"{prefix}:{x}" if x in labels else x for x in studies])
            table = table.assign(study=names.take(get_codes(table, "study"), allow_fill=True))
        yield table
