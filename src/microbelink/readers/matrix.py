"""Readers for label matrices, with or without names."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from microbelink.core.entities import Entities
from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_values
from microbelink.core.records import Records
from microbelink.core.typing import ENTITY_TYPES, EntityType
from microbelink.io.cells import RawTable
from microbelink.io.escaping import unescape_formula
from microbelink.io.labeled_matrix import LabeledMatrix, split_labeled_matrix
from microbelink.readers.directions import parse_direction, parse_enriched_group
from microbelink.readers.fields import INVALID_LABEL, make_label_error, parse_labels
from microbelink.readers.options import EXACT_CORNER, ReadOptions, get_corner_role
from microbelink.readers.taxon_cells import interpret_numbers, parse_qualified_names
from microbelink.resolution.resolver import identify_names

_NAME_SAMPLE_SIZE = 200


def read_array(array: Any, options: ReadOptions, source_name: str = "array") -> Records:
    """Read a numeric matrix, by default diseases × microbes, keeping its order."""
    values: Any = array if sparse.issparse(array) else np.asarray(array)
    if values.ndim != 2 or values.dtype.kind not in "biuf" or 0 in values.shape:
        raise InputError(
            f"{source_name} should be a matrix of numbers, diseases × microbes, "
            f"but has the shape {values.shape} and the type {values.dtype}."
        )
    cells = sparse.coo_array(values, dtype=np.float64)
    for index in np.flatnonzero(~np.isin(cells.data, (-1, 0, 1))):
        location = f"{source_name}, row {cells.row[index] + 1}, column {cells.col[index] + 1}"
        raise make_label_error(location, float(cells.data[index]))
    labels = cells.T if options.rows == "microbes" else cells
    diseases, microbes = (
        Entities.from_names(f"{entity_type} {index + 1:0{len(str(size))}}" for index in range(size))
        for entity_type, size in zip(ENTITY_TYPES, labels.shape, strict=True)
    )
    return Records.from_labels(diseases, microbes, labels, source_name)


def read_unlabeled_matrix(array: Any, options: ReadOptions, source_name: str) -> Records:
    """Read a file's matrix as `read_array` does, with a note if its orientation is assumed."""
    records = read_array(array, options, source_name)
    if options.rows:
        return records
    return records.add_notes(
        f"{source_name} has no names. Its {array.shape[0]:,} rows are taken as diseases and its "
        f"{array.shape[1]:,} columns as microbes; if it is transposed, pass `rows='microbes'`."
    )


def read_matrix(table: RawTable, options: ReadOptions) -> Records | None:
    """Read `table` as a label matrix, or return None if it is not one."""
    if (matrix := _split_exact_matrix(table)) is None:
        matrix = split_labeled_matrix(table)
    is_exact = matrix.corner == EXACT_CORNER
    labels = parse_labels(matrix.cells, missing=0)
    if (directions := _parse_direction_cells(matrix.cells, labels)) is not None:
        labels = pd.notna(directions).astype(np.int8)
    if not labels.size or _is_record_table(matrix.cells, labels):
        return None
    for row, column in np.argwhere(labels == INVALID_LABEL)[:1].tolist():
        raise make_label_error(matrix.format_location(row, column), matrix.cells[row, column])

    margins = np.array([matrix.corner, *matrix.columns, *matrix.rows], dtype=object)
    if (parse_labels(margins, INVALID_LABEL) != INVALID_LABEL).all():
        cells = np.block([[margins[: labels.shape[1] + 1]], [np.c_[matrix.rows, matrix.cells]]])
        return read_unlabeled_matrix(parse_labels(cells, 0), options, table.source_name)
    matrix.check_names()
    inferred = _infer_row_type(matrix.rows, matrix.columns)
    row_type = options.rows.removesuffix("s") if options.rows else _get_row_type(matrix, inferred)
    indices, step = np.nonzero(labels), 1 if row_type == "disease" else -1
    diseases, microbes = (matrix.rows, matrix.columns)[::step]
    disease_indices, microbe_indices = indices[::step]
    taxa = parse_qualified_names(microbes)
    if row_type == "microbe" and not is_exact:
        taxa = interpret_numbers(taxa, matrix.corner)
    pairs = taxa.astype("category").take(microbe_indices)
    pairs["disease"] = pd.Categorical.from_codes(disease_indices, pd.Index(diseases))
    pairs["label"] = labels[indices]
    if directions is not None:
        pairs["direction"] = directions[indices]
    records = Records.from_table(pairs, table.source_name, exact=is_exact)
    if is_exact:
        records = records.reorder_axis("disease", diseases)
        records = records.reorder_axis("microbe", taxa["microbe"].tolist())
    if inferred in (None, row_type):
        return records
    return records.add_notes(
        f"{table.source_name}: its rows are read as {row_type}s, as `rows` specifies, but "
        f"{format_values(matrix.rows, 3)} look like {inferred}s."
    )


def _split_exact_matrix(table: RawTable) -> LabeledMatrix | None:
    """Return the matrix with its names verbatim, if `table` is an export that requires that."""
    if table.stored.iloc[0, 0] != EXACT_CORNER:
        return None
    frame = table.cells[(table.cells.to_numpy() != "").any(axis=1)]
    cells = frame.to_numpy()
    rows, columns = (list(map(unescape_formula, names)) for names in (cells[1:, 0], cells[0, 1:]))
    numbers = frame.index[1:].tolist()
    return LabeledMatrix(table.source_name, EXACT_CORNER, rows, columns, cells[1:, 1:], numbers)


def _parse_direction_cells(cells: np.ndarray, labels: np.ndarray) -> np.ndarray | None:
    """Return the direction in each cell if all links are written as directions, or else None."""
    is_text = labels == INVALID_LABEL
    if not is_text.any() or labels[~is_text].any():
        return None
    words = {
        word: parse_enriched_group(word) or parse_direction(word) for word in set(cells[is_text])
    }
    # "+" and "-" may mean present and absent.
    if not all(words.values()) or "+" in words:
        return None
    return np.frompyfunc(words.get, 1, 1)(cells)  # type: ignore[no-any-return]


def _get_row_type(matrix: LabeledMatrix, inferred: str | None) -> str:
    """Return the entity type of the rows, if the corner cell and the names determine it."""
    stated, examples = get_corner_role(matrix.corner), format_values(matrix.rows, 3)
    if len(types := set(filter(None, (stated, inferred)))) == 1:
        return types.pop()
    problem = (
        f": its corner, {matrix.corner!r}, says that the rows are {stated}s, but {examples} look "
        f"like {inferred}s"
        if types
        else f" is a matrix whose rows are {examples}"
    )
    raise InputError(
        f"{matrix.source_name}{problem}.\n"
        "Specify its orientation with `rows='diseases'` or `rows='microbes'`."
    )


def _is_record_table(cells: np.ndarray, labels: np.ndarray) -> bool:
    """Return whether the non-label columns hold names, and are not errors in a matrix."""
    is_text = (labels == INVALID_LABEL).mean(axis=0) > 0.5
    if not is_text.any():
        return False
    is_numeric = pd.to_numeric(pd.Series(cells[:50].ravel()), errors="coerce").notna().all()
    linked_count = ((labels == 1).any(axis=0) & ~is_text).sum()
    return bool(linked_count < 3 * is_text.sum() and not (is_numeric and len(is_text) > 2))


def _infer_row_type(rows: Sequence[str], columns: Sequence[str]) -> EntityType | None:
    """Return the entity type of the rows, if the names are conclusive."""
    as_diseases = _measure_resolved("disease", rows) + _measure_resolved("microbe", columns)
    as_microbes = _measure_resolved("microbe", rows) + _measure_resolved("disease", columns)
    if max(as_diseases, as_microbes) < max(0.5, 3 * min(as_diseases, as_microbes)):
        return None
    return "disease" if as_diseases > as_microbes else "microbe"


def _measure_resolved(entity_type: EntityType, names: Sequence[str]) -> float:
    """Return the fraction of a sample of `names` that resolves as `entity_type`."""
    # A bare number is as likely to be a row number or a gene ID as a taxid.
    sample = sorted(name for name in names if not name.isdecimal())
    identities = identify_names(entity_type, sample[:: max(1, len(sample) // _NAME_SAMPLE_SIZE)])
    resolved_count = sum(identity.has_lineage for identity in identities)
    return resolved_count / max(1, len(identities))
