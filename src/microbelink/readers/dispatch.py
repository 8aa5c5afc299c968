"""Selection of the reader for each file or DataFrame."""

from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_values
from microbelink.core.records import Records
from microbelink.io.cells import RawTable, make_raw_table
from microbelink.io.read import is_matlab, read_matlab, read_raw_table, read_raw_tables
from microbelink.io.source import STANDARD_INPUT, read_content
from microbelink.readers.databases import bugsigdb
from microbelink.readers.databases.registry import (
    DiseasePredicate,
    ExportTable,
    list_missing_tables,
    read_exports,
    recognize_export,
)
from microbelink.readers.matrix import read_array, read_matrix, read_unlabeled_matrix
from microbelink.readers.options import ReadOptions, get_corner_role, make_missing_column_error
from microbelink.readers.records import read_record_table

type FileSource = str | PathLike[str] | pd.DataFrame


def read_files(
    files: Sequence[FileSource], options: ReadOptions, is_disease: DiseasePredicate | None = None
) -> list[Records]:
    """Return the records of each file. The files of one database export are read together."""
    results: list[Records] = []
    exports: list[ExportTable] = []
    for file in (member for source in files for member in _expand_directory(source)):
        result = (
            _read_frame(file, options)
            if isinstance(file, pd.DataFrame)
            else _read_file(file, options)
        )
        if isinstance(result, Records):
            results.append(result)
        else:
            exports += result
    if missing := list_missing_tables(exports):
        exports += _find_sibling_exports(files, missing)
    return results + read_exports(exports, is_disease)


def _expand_directory(file: FileSource) -> Sequence[FileSource]:
    """Replace a directory with the BugSigDB exports in it."""
    if isinstance(file, pd.DataFrame) or not Path(file).is_dir():
        return [file]
    if paths := list(_iter_wiki_exports(Path(file))):
        return paths
    raise InputError(f"{file} is a directory. Give the files in it that hold associations.")


def _iter_wiki_exports(directory: Path) -> Iterator[Path]:
    for path in sorted(filter(Path.is_file, directory.glob("*.csv"))):
        with path.open("rb") as stream:
            if stream.read(50).partition(b",")[0].strip(b'"').endswith(b" page name"):
                yield path


def _find_sibling_exports(files: Sequence[FileSource], names: list[str]) -> list[ExportTable]:
    """Return the named BugSigDB exports, if the directories of `files` hold one of each."""
    directories = {
        Path(file).parent
        for file in files
        if not isinstance(file, pd.DataFrame) and file != STANDARD_INPUT
    }
    paths = (path for directory in directories for path in _iter_wiki_exports(directory))
    exports = filter(None, map(recognize_export, map(read_raw_table, paths)))
    matches = [export for export in exports if export.name in names]
    return matches if sorted(export.name for export in matches) == sorted(names) else []


def _read_file(path: str | PathLike[str], options: ReadOptions) -> Records | list[ExportTable]:
    content = read_content(path)
    result: Records | list[ExportTable]
    if is_matlab(content):
        array = read_matlab(content, options.sheet)
        result = read_unlabeled_matrix(array, options, content.source_name)
    elif bugsigdb.is_gmt(content):
        result = _read_tables([bugsigdb.convert_gmt_to_dump(content)], ReadOptions())
    else:
        result = _read_tables(read_raw_tables(content, options.sheet), options)
    if isinstance(result, Records) and not result.is_positive.any():
        raise InputError(f"{result.name} holds no known link: no pair in it has the label 1.")
    return result


def _read_frame(frame: pd.DataFrame, options: ReadOptions) -> Records | list[ExportTable]:
    """Read a table of pairs, or a matrix with its names in the index and the columns."""
    if frame.empty:
        raise InputError("The DataFrame is empty. It should hold a table.")
    is_unnamed = [pd.api.types.is_integer_dtype(axis) and axis.name is None for axis in frame.axes]
    if all(is_unnamed) and all(dtype.kind in "biuf" for dtype in frame.dtypes):
        return read_array(frame.to_numpy(), options, "the DataFrame")
    if not is_unnamed[0]:
        column_role = get_corner_role(str(frame.columns.name))
        row_role = {"disease": "microbe", "microbe": "disease"}.get(column_role or "", "")
        names = [name or row_role for name in frame.index.names]
        frame = frame.reset_index(names=names, allow_duplicates=True)
    return _read_tables([make_raw_table(frame, "the DataFrame")], options)


def _read_tables(tables: list[RawTable], options: ReadOptions) -> Records | list[ExportTable]:
    has_named_columns = bool(options.get_explicit_columns())
    if not has_named_columns and (exports := list(filter(None, map(recognize_export, tables)))):
        return exports
    for read in [read_record_table] if has_named_columns else [read_record_table, read_matrix]:
        results = [records for table in tables if (records := read(table, options))]
        if len(results) > 1:
            names = format_values(records.name for records in results)
            raise InputError(f"Several sheets hold associations: {names}. Select one with `sheet`.")
        if results:
            return results[0]
    header = tables[0].get_row(tables[0].find_first_full_row())
    raise make_missing_column_error(tables[0].source_name, header, options)
