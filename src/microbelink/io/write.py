"""Writing of tables, in the format that the file extension selects."""

import io
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import accumulate, groupby, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from microbelink.core.arrays import split_row_blocks
from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_values
from microbelink.core.typing import FilePath
from microbelink.io.atomic import write_file_atomically
from microbelink.io.escaping import escape_control_characters, escape_formula
from microbelink.io.inputs import check_not_input

TABLE_FORMATS = (".tsv", ".csv", ".json", ".xlsx", ".parquet")
_MAX_XLSX_ROWS, _MAX_XLSX_COLUMNS = 1_048_575, 16_384
_BLOCK_CELLS = 2_000_000
#: Further digits are rounding error.
_SIGNIFICANT_DIGITS = 12


def check_output_path(path: FilePath, formats: tuple[str, ...] = TABLE_FORMATS) -> None:
    """Raise `InputError` if `path` cannot be written. Call this before any computation."""
    target = Path(path)
    if target.suffix.lower() not in formats:
        raise InputError(f"Cannot infer the format of {target}. End it in {', '.join(formats)}.")
    if target.is_dir():
        raise InputError(f"Cannot write {target}: it is a directory. Give a file name.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {target}: no directory {target.parent} exists. Create it.")
    check_not_input(path)


def select_table(tables: Mapping[str, pd.DataFrame], name: str | None) -> pd.DataFrame:
    """Return the table called `name`, or the first table if `name` is None."""
    if name is not None and name not in tables:
        raise InputError(f"There is no table {name!r}. Choose from {format_values(tables)}.")
    return tables[name or next(iter(tables))]


def save(
    tables: pd.DataFrame | Mapping[str, pd.DataFrame],
    path: FilePath,
    table: str | None = None,
    about: Mapping[str, Any] | None = None,
) -> None:
    """Write one or more tables to a file, atomically.

    A named index is written as columns. Text that a spreadsheet would evaluate stays text.

    Parameters
    ----------
    tables : pandas.DataFrame or mapping of str to pandas.DataFrame
        One table, or several by name. In JSON, one table is a list of rows, and a mapping is an
        object of such lists.
    path : str or path-like
        The output file. `.tsv`, `.csv` and `.parquet` hold one table; `.json` and `.xlsx` hold all.
    table : str, optional
        The table to write to a single-table format. Defaults to the first.
    about : mapping, optional
        Metadata, written as a sheet of an xlsx file or as further keys of a JSON object.

    Raises
    ------
    InputError
        If the extension or `table` is unknown, `path` cannot be written, or a table exceeds the
        size of an Excel sheet.
    """
    check_output_path(path)
    frames = {"table": tables} if isinstance(tables, pd.DataFrame) else tables
    frames = {name: flatten_index(frame) for name, frame in frames.items()}
    selected, suffix = select_table(frames, table), Path(path).suffix.lower()
    with write_file_atomically(path) as temporary_path:
        if suffix == ".xlsx":
            _write_workbook(frames, temporary_path, about)
        elif suffix == ".parquet":
            selected.to_parquet(temporary_path, index=False)
        elif suffix == ".json":
            rows = {name: _to_objects(frame).to_dict("records") for name, frame in frames.items()}
            root = rows["table"] if isinstance(tables, pd.DataFrame) else {**(about or {}), **rows}
            text = json.dumps(root, ensure_ascii=False, default=str)
            temporary_path.write_text(text + "\n", encoding="utf-8")
        else:
            with temporary_path.open("w", encoding="utf-8", newline="") as stream:
                write_delimited(selected, stream, "," if suffix == ".csv" else "\t")


def flatten_index(frame: pd.DataFrame) -> pd.DataFrame:
    """Convert a named index to columns, and drop an unnamed index."""
    return frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)


def write_delimited(frame: pd.DataFrame, stream: IO[str], delimiter: str = "\t") -> None:
    """Write CSV or TSV with minimal quoting and with formulas escaped.

    Arrow formats and joins the cells. Its CSV writer is unsuitable: it quotes all strings or none.
    """
    stream.write(delimiter.join(_format_field(str(name), delimiter) for name in frame) + "\n")
    # Adjacent numeric columns of one dtype are formatted together, so a wide matrix takes one call.
    keys = [
        dtype.str if isinstance(dtype, np.dtype) and dtype.kind in "biuf" else index
        for index, dtype in enumerate(frame.dtypes)
    ]
    bounds = accumulate((len(list(run)) for _, run in groupby(keys)), initial=0)
    groups = [frame.iloc[:, start:stop] for start, stop in pairwise(bounds)]
    for rows in split_row_blocks(*frame.shape, _BLOCK_CELLS):
        ordered = (_format_columns(group.iloc[rows], delimiter) for group in groups)
        lines = pc.binary_join_element_wise(*ordered, delimiter, null_handling="replace")
        stream.write("\n".join(lines.to_pylist()) + "\n")


def _format_columns(block: pd.DataFrame, delimiter: str) -> pa.Array:
    """Return the joined fields of each row of `block`, whose columns have one dtype."""
    if block.shape[1] == 1:
        return _format_cells(block.iloc[:, 0], delimiter)
    fields = _format_cells(pd.Series(block.to_numpy().ravel()), delimiter).fill_null("")
    offsets = np.arange(0, block.size + 1, block.shape[1], dtype=np.int32)
    return pc.binary_join(pa.ListArray.from_arrays(offsets, fields), delimiter)


def _format_cells(cells: pd.Series[Any], delimiter: str) -> pa.Array:
    if cells.dtype.kind != "f":
        codes, values = pd.factorize(cells)
        fields = pa.array([_format_field(x, delimiter) for x in values.tolist()], pa.string())
        return fields.take(pa.array(codes, mask=codes < 0))
    floats = cells.to_numpy(np.float64, na_value=np.nan)
    with np.errstate(all="ignore"):
        scale = 10.0 ** (_SIGNIFICANT_DIGITS - 1 - np.floor(np.log10(np.abs(floats))))
        floats = np.where(
            (scale >= 1) & np.isfinite(scale), np.rint(floats * scale) / scale, floats
        )
    return pa.array(floats, from_pandas=True).cast(pa.string())


def _format_field(value: object, delimiter: str) -> str:
    text = escape_formula(value) if isinstance(value, str) else str(value)
    needs_quotes = delimiter in text or '"' in text or text.startswith(" ")
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text


def map_text(frame: pd.DataFrame, function: Callable[[str], str]) -> pd.DataFrame:
    """Apply `function` to the column names and to each unique string in `frame`."""
    result = frame.rename(columns=lambda name: function(str(name)))
    for index, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            codes, values = pd.factorize(frame.iloc[:, index])
            mapped = [function(value) if isinstance(value, str) else value for value in values]
            result.isetitem(index, pd.Index([*mapped, None], dtype=object).to_numpy()[codes])
    return result


def _to_objects(frame: pd.DataFrame) -> pd.DataFrame:
    """Convert cells to Python objects, with None for missing values."""
    return frame.astype(object).where(frame.notna(), None)


def _write_workbook(
    tables: Mapping[str, pd.DataFrame], path: Path, metadata: Mapping[str, Any] | None
) -> None:
    import xlsxwriter

    if metadata:
        entries = {"key": list(metadata), "value": list(map(str, metadata.values()))}
        tables = {**tables, "about": pd.DataFrame(entries)}
    for frame in tables.values():
        if len(frame) > _MAX_XLSX_ROWS or frame.shape[1] > _MAX_XLSX_COLUMNS:
            raise InputError(
                f"{len(frame):,} rows × {frame.shape[1]:,} columns do not fit an Excel sheet. "
                "Write .tsv or .parquet instead."
            )
    options = {"nan_inf_to_errors": True, "constant_memory": True}
    options |= {"strings_to_formulas": False, "strings_to_urls": False}
    # The archive is built in memory: after a failed write, a ZipFile fails again in its finalizer.
    archive = io.BytesIO()
    try:
        with TemporaryDirectory(prefix="microbelink-") as directory:
            book = xlsxwriter.Workbook(archive, options | {"tmpdir": directory})
            try:
                _add_worksheets(book, tables)
                book.close()
            finally:
                # After a failed write, each sheet's temporary file is open and cannot be flushed.
                for sheet in book.worksheets():
                    for stream in filter(None, (sheet.fh, sheet.row_data_fh)):
                        with suppress(OSError):
                            stream.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None  # The wrapped OSError.
    path.write_bytes(archive.getbuffer())


def _add_worksheets(book: Any, tables: Mapping[str, pd.DataFrame]) -> None:
    for name, frame in tables.items():
        sheet = book.add_worksheet(name[:31])
        # Despite the options, the default handler writes "{=...}" as an array formula.
        sheet.add_write_handler(str, type(sheet).write_string)
        sheet.freeze_panes(1, 0)
        escaped = map_text(frame, escape_control_characters)
        for index, (title, column) in enumerate(escaped.items()):
            max_length = max(len(str(cell)) for cell in [title, *column.iloc[:100]])
            sheet.set_column(index, index, min(max_length + 2, 50))
        sheet.write_row(0, 0, list(escaped.columns), book.add_format({"bold": True}))
        for number, row in enumerate(_to_objects(escaped).to_numpy().tolist(), 1):
            sheet.write_row(number, 0, row)
