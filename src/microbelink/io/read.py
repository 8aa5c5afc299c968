"""Detection of a file's format from its content, and the Parquet and MATLAB readers."""

import io
import math
from typing import Any

import numpy as np
from scipy import sparse

from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_values
from microbelink.core.typing import FilePath
from microbelink.io.cells import RawTable, make_raw_table
from microbelink.io.delimited import read_delimited
from microbelink.io.json_tables import is_json, read_json
from microbelink.io.source import FileContent, check_cells, check_size, read_content
from microbelink.io.workbook import read_workbook

_WORKBOOK_MAGICS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_raw_table(path: FilePath) -> RawTable:
    """Return the first non-empty table in a file."""
    return read_raw_tables(read_content(path))[0]


def read_raw_tables(content: FileContent, sheet: str | None = None) -> list[RawTable]:
    """Return all non-empty tables in `content`, or the one that `sheet` selects."""
    if content.data.startswith(_WORKBOOK_MAGICS):
        tables = read_workbook(content, sheet)
    elif content.data.startswith(b"PAR1") and b"\0" in content.data[:1000]:
        tables = [_read_parquet(content.data, content.source_name)]
    elif is_json(text := content.to_utf8()):
        tables = read_json(text.decode(), content.source_name, sheet)
    else:
        tables = [read_delimited(text, content.source_name)]
    if non_empty := [table for table in tables if table.get_head_rows()]:
        return non_empty
    raise InputError(f"{content.source_name} is empty. It should hold a table.")


def _read_parquet(data: bytes, name: str) -> RawTable:
    from pyarrow import ArrowException, BufferReader, parquet

    try:
        metadata = parquet.read_metadata(BufferReader(data))
        check_cells(metadata.num_rows, metadata.num_columns, name)
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        check_size(sum(group.total_byte_size for group in groups), name)
        # Strings stay dictionary-encoded, because the size above counts each one only once.
        file = parquet.ParquetFile(BufferReader(data), read_dictionary=metadata.schema.names)
        frame = file.read().to_pandas()
    except (ArrowException, OSError) as error:
        raise InputError(f"{name} cannot be read as Parquet ({error}). Save it again.") from error
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        levels = [level or "" for level in frame.index.names]
        frame = frame.reset_index(names=levels, allow_duplicates=True)
    return make_raw_table(frame, name)


def is_matlab(content: FileContent) -> bool:
    return content.suffix == ".mat" or content.data.startswith(b"MATLAB 5.0 MAT-file")


def read_matlab(content: FileContent, variable: str | None = None) -> Any:
    """Return the only numeric matrix in a .mat file, or the one named `variable`."""
    from scipy.io import loadmat, whosmat

    try:
        for _, shape, data_class in whosmat(io.BytesIO(content.data)):
            if data_class != "sparse":
                check_cells(shape[0], math.prod(shape[1:]), content.source_name)
        variables = loadmat(io.BytesIO(content.data), spmatrix=False)
    except InputError:
        raise
    except Exception as error:  # SciPy raises many exception types for a damaged file.
        raise InputError(
            f"{content.source_name} cannot be read as a MATLAB file ({error}). Save it with -v7."
        ) from error
    names = [name for name, value in variables.items() if _is_numeric_matrix(value)]
    if variable in names or (variable is None and len(names) == 1):
        return variables[variable or names[0]]
    cause = f"the matrices {format_values(names)}. Select one with `sheet`"
    raise InputError(f"{content.source_name} holds {cause if names else 'no matrix'}.")


def _is_numeric_matrix(value: object) -> bool:
    if not isinstance(value, np.ndarray | sparse.coo_array | sparse.csc_array):
        return False
    return value.dtype.kind in "biuf" and value.ndim == 2 and value.shape != (1, 1)
