"""An external similarity matrix, aligned to the data by name."""

from dataclasses import replace
from os import PathLike

import numpy as np
import pandas as pd

from microbelink.core.associations import Associations
from microbelink.core.entities import Entities
from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_count, format_values
from microbelink.core.typing import EntityType, FloatArray, IntArray
from microbelink.io.cells import RawTable, parse_number
from microbelink.io.labeled_matrix import LabeledMatrix, split_labeled_matrix
from microbelink.io.read import read_raw_table
from microbelink.resolution.resolver import get_resolver_config, identify_names

type SimilaritySource = str | PathLike[str] | pd.DataFrame | np.ndarray

_TOLERANCE = 1e-6
_ADD_NAMES = "Put the names in its first row and column."


def attach_similarity(
    associations: Associations, entity_type: EntityType, source: SimilaritySource
) -> Associations:
    """Attach a labeled matrix, or an unlabeled one that is in the order of the axis."""
    axis, source_name = associations.axis(entity_type), f"the {entity_type} similarity"
    if isinstance(source, str | PathLike):
        table = read_raw_table(source)
        source_name, source = table.source_name, _parse_matrix(table, axis)
    try:
        values = np.nan_to_num(np.array(source, dtype=np.float64), posinf=np.inf, neginf=-np.inf)
    except (TypeError, ValueError) as error:
        raise InputError(f"{source_name} should hold only numbers: {error}.") from error
    notes = []
    if isinstance(source, pd.DataFrame):
        rows, columns = (_match_labels(axis, entity_type, labels) for labels in source.axes)
        if not (covered := (rows >= 0) & (columns >= 0)).any():
            raise InputError(
                f"{source_name} names none of the data's {entity_type}s. It has "
                f"{format_values(source.index, 3)}; the data has {format_values(axis.names, 3)}."
            )
        values = values[np.ix_(rows, columns)]
        values[~covered] = values[:, ~covered] = 0
        if len(missing := axis.names[~covered]):
            notes.append(
                f"{source_name} lacks {format_count(len(missing), entity_type)} of {len(axis):,} "
                f"({format_values(missing, 3)}); they fall back to the GIP kernel."
            )
    elif values.shape != (len(axis), len(axis)):
        raise InputError(
            f"{source_name} has no names and the shape {values.shape}, but the data has "
            f"{format_count(len(axis), entity_type)}. {_ADD_NAMES}"
        )
    low, high = values.min(), values.max()
    if low < -_TOLERANCE or high > 1 + _TOLERANCE:
        raise InputError(
            f"{source_name} runs from {low:g} to {high:g}. Scale it to between 0 and 1."
        )
    if not np.array_equal(values, values.T):
        if np.abs(values - values.T).max() > _TOLERANCE:
            notes.append(f"{source_name} is not symmetric, so its two halves were combined.")
        # A 0 is a missing value, as in a file that fills only one triangle.
        values = (values + values.T) / np.maximum((values != 0) + 1.0 * (values.T != 0), 1)
    axis = replace(axis, similarity=np.clip(values, 0, 1))
    return associations.replace_axis(entity_type, axis).add_notes(*notes)


def _parse_matrix(table: RawTable, axis: Entities) -> pd.DataFrame | FloatArray:
    matrix = split_labeled_matrix(table)
    margins = pd.Series([matrix.corner, *matrix.columns, *matrix.rows])
    if pd.to_numeric(margins, errors="coerce").notna().all():
        # Sorted names do not preserve the row order of the user's file.
        if axis.names.is_monotonic_increasing and not axis.names[0][-1].isdigit():
            raise InputError(
                f"{table.source_name} has no names, so it cannot be matched. {_ADD_NAMES}"
            )
        first_row = np.array([matrix.corner, *matrix.columns], dtype=np.float64)
        return np.vstack(
            [first_row, np.c_[np.array(matrix.rows, np.float64), _parse_cells(matrix)]]
        )
    matrix.check_names()
    return pd.DataFrame(_parse_cells(matrix), index=matrix.rows, columns=matrix.columns)


def _parse_cells(matrix: LabeledMatrix) -> FloatArray:
    try:
        return matrix.cells.astype(np.float64)
    except ValueError:
        codes, cells = pd.factorize(matrix.cells.ravel())
    numbers = list(map(parse_number, cells))
    if None in numbers:
        code = numbers.index(None)
        location = matrix.format_location(
            *divmod(int(np.argmax(codes == code)), len(matrix.columns))
        )
        raise InputError(f"{location}: {cells[code]!r} is not a number between 0 and 1.")
    return np.array(numbers)[codes].reshape(matrix.cells.shape)


def _match_labels(axis: Entities, entity_type: EntityType, labels: pd.Index[str]) -> IntArray:
    """Return each entity's index in `labels`, by its name or a synonym, or -1."""
    index_by_label = {str(label): index for index, label in enumerate(labels)}
    indices = np.array([index_by_label.get(name, -1) for name in axis.names.tolist()])
    if (indices < 0).any():
        # Sorted, so that the choice between two synonyms does not depend on the file's order.
        unused = sorted(index_by_label.keys() - axis.names.tolist())
        identities = identify_names(entity_type, unused, get_resolver_config(axis))
        for entity, matches in enumerate(axis.index.match_entities(unused, identities)):
            if matches and indices[entity] < 0:
                indices[entity] = index_by_label[unused[matches[0]]]
    return indices
