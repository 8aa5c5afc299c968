"""Reader for QIIME 2's ANCOM-BC results, as an artifact or an exported directory."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from microbelink.core.exceptions import InputError
from microbelink.io.cells import make_raw_table
from microbelink.io.delimited import read_delimited
from microbelink.io.inputs import register_input
from microbelink.io.source import FileContent, check_size, read_content
from microbelink.readers.differential_abundance.table import Sheet

_PACKAGE = "datapackage.json"
#: The header prefix, as in ANCOM-BC2's own table, of the columns of each slice.
_STEMS_BY_FILE = {
    **{f"{name}_slice.csv": name[0] for name in ("w", "p_val", "q_val")},
    "lfc_slice.csv": "lfc",
    **{f"{stem}.jsonl": stem for stem in ("lfc", "W", "p", "q", "diff", "passed_ss")},
}
_FILE_NAMES = {_PACKAGE, *_STEMS_BY_FILE}


def read_directory(path: Path) -> tuple[str, Sheet]:
    """Return the format and the table of an exported, or an extracted, artifact."""
    register_input(path)
    directory = path / "data" if (path / "metadata.yaml").is_file() else path
    for file in directory.glob("*"):
        register_input(file)
    paths = (directory / name for name in _FILE_NAMES)
    files = {file.name: read_content(file).data for file in paths if file.is_file()}
    return _merge_slices(files, str(path))


def read_artifact(content: FileContent) -> tuple[str, Sheet] | None:
    """Return the format and the table of a `.qza` file, or None for any other file."""
    if re.match(rb'\s*\{\s*"doctype"', content.data):
        raise InputError(
            f"{content.source_name} is one slice of a QIIME 2 ANCOM-BC2 result. Pass the .qza "
            "artifact, or the whole directory that 'qiime tools export' wrote."
        )
    if not content.data.startswith(b"PK\x03\x04"):
        return None
    try:
        with zipfile.ZipFile(io.BytesIO(content.data)) as archive:
            members = {PurePosixPath(info.filename).parts[1:]: info for info in archive.infolist()}
            if ("metadata.yaml",) not in members:
                return None
            slices = {n: members["data", n] for n in _FILE_NAMES if ("data", n) in members}
            check_size(sum(info.file_size for info in slices.values()), content.source_name)
            files = {name: archive.read(info) for name, info in slices.items()}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            f"{content.source_name} is a damaged archive ({error}). Copy it again."
        ) from error
    return _merge_slices(files, content.source_name)


def _merge_slices(files: Mapping[str, bytes], source_name: str) -> tuple[str, Sheet]:
    names = [name for name in _STEMS_BY_FILE if name in files]
    if not {"lfc", "q"} <= {_STEMS_BY_FILE[name] for name in names}:
        raise InputError(
            f"{source_name} is not a result of 'qiime composition ancombc' or 'ancombc2', which "
            "has lfc_slice.csv and q_val_slice.csv, or lfc.jsonl and q.jsonl. Pass such a result, "
            "or the file of one result table."
        )
    is_second_version = "lfc.jsonl" in files
    try:
        references = _parse_references(files.get(_PACKAGE, b"{}"))
        slices = [
            _parse_json_slice(files[name])
            if name.endswith(".jsonl")
            else _parse_csv_slice(files[name], references, f"{source_name}, {name}")
            for name in names
        ]
        frames = (
            frame.set_index(frame.columns[0]).add_prefix(f"{_STEMS_BY_FILE[name]}_")
            for name, frame in zip(names, slices, strict=True)
        )
        merged = pd.concat(frames, axis=1).reset_index(names="taxon")
    except InputError:
        raise
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
        pd.errors.InvalidIndexError,
    ) as error:
        raise InputError(
            f"{source_name} has a damaged slice ({error}). Export the artifact again."
        ) from error
    sheet = Sheet.from_raw_table(make_raw_table(merged, source_name), 0)
    return "QIIME 2 ANCOM-BC" + "2" * is_second_version, sheet


def _parse_references(package: bytes) -> dict[str, str]:
    """Map each variable to its reference level, from entries such as `diagnosis::control`."""
    groups = json.loads(package).get("metadata", {}).get("intercept_groups") or []
    entries = [groups] if isinstance(groups, str) else groups
    return dict(entry.split("::", 1) for entry in entries if "::" in entry)


def _parse_csv_slice(data: bytes, references: Mapping[str, str], source_name: str) -> pd.DataFrame:
    def label_term(term: str) -> str:
        variable = max(filter(term.startswith, references), key=len, default=None)
        if variable is None or term == variable:
            return term
        return f"{variable}={term.removeprefix(variable)} vs {references[variable]}"

    return read_delimited(data, source_name).get_rows_below(1).rename(columns=label_term)


def _parse_json_slice(data: bytes) -> pd.DataFrame:
    schema, *rows = map(json.loads, filter(bytes.strip, data.splitlines()))
    labels = {field["name"]: _label_field(field) for field in schema["fields"]}
    return pd.DataFrame(rows, columns=list(labels), dtype=object).rename(columns=labels)


def _label_field(field: Mapping[str, Any]) -> str:
    extra = field.get("extra") or {}
    if "reference" not in extra:
        return str(field["name"])
    return f"{extra['variable']}={extra['level']} vs {extra['reference']}"
