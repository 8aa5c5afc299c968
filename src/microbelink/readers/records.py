"""Reader for a table with one row for each disease-microbe pair."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import filterfalse
from typing import Any

import numpy as np
import pandas as pd

from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_count, format_values
from microbelink.core.records import Records
from microbelink.core.schema import (
    EVIDENCE_COLUMNS,
    LOWERED,
    OPPOSITE_DIRECTIONS,
    STUDY_COLUMNS,
    compress_categories,
)
from microbelink.core.typing import ENTITY_TYPES
from microbelink.io.cells import RawTable, clean_cell, factorize_column, parse_text, to_categorical
from microbelink.io.escaping import unescape_formula
from microbelink.readers import fields
from microbelink.readers.directions import parse_direction
from microbelink.readers.options import AXIS_ORDER_COLUMNS, ReadOptions
from microbelink.readers.taxon_cells import (
    find_rank_columns,
    get_lowest_taxa,
    interpret_numbers,
    split_taxon_lists,
)

_parse_texts = partial(to_categorical, clean=parse_text)
#: The study columns other than the year and the DOI. They are read only beside a study.
_STUDY_PARSERS: dict[str, Callable[[pd.Series[str]], Any]] = {
    name: _parse_texts if dtype in ("category", "str") else fields.parse_counts
    for name, dtype in STUDY_COLUMNS.items()
    if name not in (*EVIDENCE_COLUMNS, "doi")
}
_PARSERS: dict[str, Callable[[pd.Series[str]], Any]] = {
    "year": fields.parse_years,
    "source": _parse_texts,
    "kind": _parse_texts,
    "taxid": lambda cells: to_categorical(cells, fields.parse_taxid),
    "taxon_rank": lambda cells: to_categorical(cells, lambda cell: parse_text(cell.lower())),
    **_STUDY_PARSERS,
}
_MAX_LISTED_COLUMNS = 40
_CITATION_ROLES = ("pmid", "doi", "study")


def read_record_table(raw_table: RawTable, options: ReadOptions) -> Records | None:
    """Read `raw_table`, or return None if it has no disease and microbe columns."""
    explicit_columns = options.get_explicit_columns()
    required = {*ENTITY_TYPES, *explicit_columns}
    header_row = raw_table.find_header(lambda row: required <= options.find_columns(row).keys())
    is_numbered = explicit_columns.keys() == required and all(
        map(str.isdecimal, explicit_columns.values())
    )
    # A row of data may hold the column numbers. Only row 0 is known to be a header.
    if is_numbered and header_row != 0:
        return _read_numbered_columns(raw_table, explicit_columns)
    if header_row is None:
        return None
    body, header = _get_body(raw_table, header_row), raw_table.get_row(header_row)
    matches = options.find_columns(header)
    # A matrix may have a column for the taxon "Bacteria", or for the disease "Disorder".
    name_indices = [matches[role][0] for role in ENTITY_TYPES]
    is_plain = not explicit_columns and matches.keys().isdisjoint(["label", "direction"])
    if is_plain and _is_matrix(body, name_indices):
        return None
    indices = _locate_columns(header, body, options, raw_table.source_name)
    ranks = {} if "microbe" in explicit_columns else find_rank_columns(header, indices["microbe"])
    return _read_body(body, header, indices, ranks, raw_table.source_name)


def _read_numbered_columns(raw_table: RawTable, numbers: dict[str, str]) -> Records:
    indices = {role: int(number) - 1 for role, number in numbers.items()}
    first_row = raw_table.find_first_full_row()
    header = raw_table.get_row(first_row)
    if not all(0 <= index < len(header) for index in indices.values()):
        raise InputError(f"{raw_table.source_name} has columns 1 to {len(header)} only.")
    matches = ReadOptions().find_columns(header)
    if not all(indices[role] in matches.get(role, ()) for role in ENTITY_TYPES):
        header, first_row = [""] * len(header), first_row - 1
    return _read_body(_get_body(raw_table, first_row), header, indices, {}, raw_table.source_name)


def _is_matrix(body: pd.DataFrame, name_indices: list[int]) -> bool:
    """Return whether one of the two name columns holds labels, as most other columns do."""
    head = body.iloc[:1000, : max(name_indices) + 100].astype(object)
    first, second = (head.iloc[:, index] for index in sorted(name_indices))
    if _is_matrix_column(second):
        is_candidate = not _is_matrix_column(first)
    else:  # "X" in the first column is more probably a name than a label.
        is_candidate = _is_matrix_column(first) and not first.str.isalpha().any()
    others = (cells for _, cells in head.drop(columns=head.columns[name_indices]).items())
    return is_candidate and 2 * sum(map(_is_matrix_column, others)) > head.shape[1] - 2


def _is_matrix_column(cells: pd.Series[str]) -> bool:
    """Return whether most of `cells` are labels or directions. The others will be errors."""
    values = list(filter(parse_text, cells))
    is_label = fields.parse_labels(np.array(values, dtype=object), 0) != fields.INVALID_LABEL
    is_direction = [bool(re.fullmatch(fields.DIRECTION_WORD, value)) for value in values]
    return not values or bool(np.mean(is_label | is_direction) > 0.5)


def _get_body(raw_table: RawTable, header_row: int) -> pd.DataFrame:
    """Return the rows under the header, without comments."""
    body = raw_table.stored.loc[header_row + 1 :]
    return body[~body.iloc[:, 0].str.startswith(("# ", "##"))]


def _locate_columns(
    header: list[str], body: pd.DataFrame, options: ReadOptions, source_name: str
) -> dict[str, int]:
    """Return the column index of each role, and validate the header against `body`."""
    matches = options.find_columns(header)
    for role, [first, *duplicates] in matches.items():
        if duplicates:
            raise InputError(
                f"{source_name} has {len(duplicates) + 1} columns called {header[first]!r}. "
                f"Keep that name for the {role} column only."
            )
    # A cell beyond the header means that a name was split at a separator inside it.
    width = max(index + 1 for index, cell in enumerate(header) if cell)
    for _, column in body.iloc[:, width:].items():
        cells = column[column != ""].astype("str").str.strip()
        for row_number, cell in cells[cells != ""].items():
            raise InputError(
                f"{source_name}, row {row_number}: {cell!r} has no header above it. "
                "Name its column, or put double quotes around a cell that holds the separator."
            )
    indices = {role: index for role, [index] in matches.items()}
    is_inferred = "label" in indices and "direction" not in indices and options.label_column is None
    if is_inferred and _contains_directions(body.iloc[:, indices["label"]]):
        indices["direction"] = indices.pop("label")
    # A "relation" of 0 and 1 is a label.
    if "label" not in indices and "relation" in header[indices.get("direction", 0)].casefold():
        values = set(to_categorical(body.iloc[:, indices.get("direction", 0)]).categories)
        if "0" in values and values <= {"0", "1", "-1"}:
            indices["label"] = indices.pop("direction")
    if indices.keys().isdisjoint(_CITATION_ROLES):
        return {role: index for role, index in indices.items() if role not in _STUDY_PARSERS}
    return indices


def _contains_directions(cells: pd.Series[str]) -> bool:
    """Detect direction words in a label column. "Negative" is ambiguous, and does not count."""
    texts = to_categorical(cells, parse_text).categories.str.lower()
    return any(parse_direction(text) and not re.search(r"pos|neg|\d", text) for text in texts)


def _read_body(
    body: pd.DataFrame,
    header: list[str],
    indices: dict[str, int],
    rank_indices: dict[str, int],
    source_name: str,
) -> Records:
    names = {role: body.iloc[:, indices[role]] for role in map(str, ENTITY_TYPES)}
    if rank_indices:
        taxa = get_lowest_taxa({rank: body.iloc[:, index] for rank, index in rank_indices.items()})
        names |= {name: taxa[name] for name in taxa.columns}
    is_exact = all(name in indices for name in AXIS_ORDER_COLUMNS.values())
    parse_name = unescape_formula if is_exact else parse_text
    table = pd.DataFrame(
        {name: to_categorical(cells, parse_name) for name, cells in names.items()}, body.index
    )
    has_disease, has_microbe = (table[role].notna().to_numpy() for role in ENTITY_TYPES)
    incomplete_rows = body.index[has_disease != has_microbe]
    # Concatenated files repeat their header.
    is_header = np.all([table[role] == header[indices[role]] for role in ENTITY_TYPES], axis=0)
    is_record = has_disease & has_microbe & ~is_header
    if not is_record.any():
        raise InputError(f"{source_name} has no row that names both a disease and a microbe.")
    body, table = body[is_record], table[is_record]
    table = table.assign(**{role: compress_categories(table[role]) for role in ENTITY_TYPES})

    if not is_exact:
        table = interpret_numbers(table, header[indices["microbe"]])
    cells = {role: body.iloc[:, index] for role, index in indices.items()}
    table["label"] = _parse_labels(cells["label"], source_name) if "label" in cells else np.int8(1)
    axis_orders = {
        role: _get_axis_order(table[role], cells[name])
        for role, name in AXIS_ORDER_COLUMNS.items()
        if is_exact
    }
    table, notes = _add_evidence(table, cells, header[indices.get("direction", 0)], source_name)
    notes += _report_ignored(body, header, {*indices.values(), *rank_indices.values()}, source_name)
    # A row with a taxid is about one taxon, whatever its name looks like.
    microbes = [] if is_exact or "taxid" in table else table["microbe"].cat.categories.tolist()
    if lists := split_taxon_lists(microbes):
        table = fields.explode_column(table, "microbe", lambda cell: lists.get(cell, (cell,)))
        example = format_values([min(lists)])
        notes.append(f"{source_name}: read cells such as {example} as lists of microbes.")
    if len(incomplete_rows):
        notes.append(
            f"{source_name}: skipped {format_count(len(incomplete_rows), 'row')} with "
            f"{fields.UNNAMED} (the first is row {incomplete_rows[0]})."
        )
    records = Records.from_table(table, source_name, exact=is_exact).add_notes(*notes)
    for entity_type in ENTITY_TYPES if is_exact else ():
        records = records.reorder_axis(entity_type, axis_orders[entity_type])
    if "study" in records.table:
        records = replace(records, local_studies=_find_local_studies(records.table, cells))
    return records.add_skipped_count(fields.UNNAMED, len(incomplete_rows))


def _get_axis_order(names: pd.Series[str], orders: pd.Series[str]) -> list[str]:
    """Return the distinct `names` by their order. A name that has none comes last."""
    numbers = pd.Series(fields.parse_counts(orders), names.index)
    return numbers.groupby(names).min().sort_values(kind="stable").index.tolist()


def _find_local_studies(table: pd.DataFrame, cells: dict[str, pd.Series[str]]) -> frozenset[str]:
    labels = frozenset(filterfalse(fields.is_global_study, table["study"].cat.categories.tolist()))
    # Under a PMID header, a number of any length is a PMID.
    pmid_cells = factorize_column(cells["pmid"])[1] if labels and "pmid" in cells else []
    studies = (study for cell in pmid_cells for study in fields.parse_study_ids(cell))
    return labels - {study for study in studies if study.isdecimal()}


def _report_ignored(
    body: pd.DataFrame, header: list[str], used_indices: set[int], source_name: str
) -> Iterator[str]:
    """Yield a note that names the unused columns that have values."""
    names = [
        name or f"column {index + 1}"
        for index, name in enumerate(header)
        if index not in used_indices and body.iloc[:, index].ne("").any()
    ]
    if names:
        yield (
            f"{source_name}: ignored {format_count(len(names), 'column')}: "
            f"{format_values(names, _MAX_LISTED_COLUMNS)}."
        )


def _parse_labels(cells: pd.Series[str], source_name: str) -> np.ndarray:
    codes, distinct = factorize_column(cells)
    labels = fields.parse_labels(np.array(distinct, dtype=object), fields.INVALID_LABEL)[codes]
    for row_number, cell in cells[labels == fields.INVALID_LABEL].items():
        raise fields.make_label_error(f"{source_name}, row {row_number}", clean_cell(cell))
    return np.asarray(labels)


def _add_evidence(
    table: pd.DataFrame, cells: dict[str, pd.Series[str]], direction_header: str, source_name: str
) -> tuple[pd.DataFrame, list[str]]:
    """Return `table` with the optional columns, and notes on the cells that did not parse."""
    notes: list[str] = []
    for role in filter(cells.__contains__, _PARSERS):
        table[role] = _PARSERS[role](cells[role])
        notes += _report_invalid(cells[role][table[role].isna()], role, source_name)
    if "direction" in cells:
        table["direction"] = _parse_directions(cells["direction"], table, direction_header)
        unparsed = cells["direction"][table["direction"].isna()]
        notes += _report_invalid(unparsed, "direction", source_name)
    if "body_site" in cells:
        table["body_site"] = cells["body_site"]
    if references := [cells[role] for role in _CITATION_ROLES if role in cells]:
        if "doi" in cells and "study" in cells:  # A PMID under `study` outranks the DOI.
            references.insert(-2, _select_global_studies(cells["study"]))
        citations = references[0]
        for fallback in references[1:]:
            if not (is_filled := pd.notna(to_categorical(citations, parse_text))).all():
                citations = citations.astype(object).where(is_filled, fallback.astype(object))
        if len(references) > 1 and "doi" in cells:
            table["doi"] = to_categorical(cells["doi"], fields.parse_publication_id)
        table = fields.explode_column(
            table.assign(study=citations), "study", fields.parse_study_ids
        )
        unparsed = citations.loc[table.index[table["study"].isna()]]
        notes += _report_invalid(unparsed, "study", source_name)
    return fields.explode_sites(table) if "body_site" in cells else table, notes


def _select_global_studies(cells: pd.Series[str]) -> pd.Series[str]:
    """Return `cells` with the labels that are local to the file replaced by empty text."""
    is_global = to_categorical(
        cells,
        lambda cell: (
            cell if any(map(fields.is_global_study, fields.parse_study_ids(cell))) else None
        ),
    )
    return cells.astype(object).where(pd.notna(is_global), "")


def _parse_directions(cells: pd.Series[str], table: pd.DataFrame, header: str) -> pd.Categorical:
    """Parse the directions, inverting them under a header such as "log2FC (control vs case)"."""
    directions = fields.parse_directions(cells, allow_both=True, diseases=table["disease"])
    contrast = re.search(r"[(\[](.*)[)\]]", header.replace("/", " vs "))
    if contrast and parse_direction(f"higher in {contrast[1]}") == LOWERED:
        return directions.rename_categories(OPPOSITE_DIRECTIONS)
    return directions


def _report_invalid(cells: pd.Series[str], role: str, source_name: str) -> Iterator[str]:
    """Yield a note if any of the unparsed `cells` has a value."""
    if len(invalid := cells[pd.notna(to_categorical(cells, parse_text))]):
        yield (
            f"{source_name}: left the {role} of {format_count(len(invalid), 'row')} empty, as it "
            f"is invalid (the first is {format_values([clean_cell(invalid.iloc[0])])} in row "
            f"{invalid.index[0]})."
        )
