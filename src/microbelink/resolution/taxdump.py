"""Reader of an NCBI taxdump, as an archive or a directory."""

import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from microbelink.core.exceptions import InputError
from microbelink.core.text import make_taxon_key
from microbelink.resolution.name_table import hash_keys
from microbelink.resolution.taxonomy import RowKind, Taxonomy

MAX_BYTES = 1 << 30
#: The columns that are read from each file. The delimiter is "\t|\t", so odd columns are bars.
_COLUMN_TYPES = {
    "nodes.dmp": {"f0": pa.int32(), "f2": pa.int32(), "f4": pa.string()},  # taxid, parent, rank
    "names.dmp": {"f0": pa.int32(), "f2": pa.string(), "f6": pa.string()},  # taxid, name, class
    "merged.dmp": {"f0": pa.int32(), "f2": pa.int32()},  # old taxid, new taxid
}
# Acronyms, common names and `includes` do not justify a merge.
_SYNONYM_CLASSES = ["synonym", "equivalent name", "genbank synonym", "anamorph", "teleomorph"]
_FIX = "Set `taxonomy` to NCBI's taxdump.tar.gz, or to a directory with names.dmp and nodes.dmp."


def read_taxdump(path: Path) -> Taxonomy:
    """Read names.dmp, nodes.dmp and, if present, merged.dmp."""
    tables = {}
    try:
        for name, size, stream in _open_members(path):
            if size > MAX_BYTES:
                raise InputError(f"{path}: {name} is over {MAX_BYTES >> 20:,} MB. {_FIX}")
            if size:
                tables[name] = _read_member(stream, _COLUMN_TYPES[name])
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. {_FIX}") from error
    except (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error, pa.ArrowException) as error:
        raise InputError(f"{path} is damaged, or is not a taxdump. {_FIX}") from error
    if missing := sorted({"nodes.dmp", "names.dmp"} - tables.keys()):
        raise InputError(f"{path} has no {' and no '.join(missing)}. {_FIX}")
    return Taxonomy(_build_table(tables, path))


def _open_members(path: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    if path.is_dir():
        for file in (path / name for name in _COLUMN_TYPES if (path / name).exists()):
            with file.open("rb") as stream:
                yield file.name, file.stat().st_size, stream
    elif path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as zip_archive:
            for entry in zip_archive.infolist():
                if (name := Path(entry.filename).name) in _COLUMN_TYPES:
                    yield name, entry.file_size, zip_archive.open(entry)
    else:
        with tarfile.open(path) as tar_archive:
            for member in tar_archive:
                name = Path(member.name).name
                if name in _COLUMN_TYPES and (member_stream := tar_archive.extractfile(member)):
                    yield name, member.size, member_stream


def _read_member(stream: IO[bytes], types: dict[str, pa.DataType]) -> pa.Table:
    return csv.read_csv(
        pa.BufferReader(stream.read()),
        csv.ReadOptions(autogenerate_column_names=True),
        csv.ParseOptions(delimiter="\t", quote_char=False),
        csv.ConvertOptions(column_types=types, include_columns=list(types), null_values=[]),
    ).sort_by("f0")


def _build_table(tables: dict[str, pa.Table], path: Path) -> pa.Table:
    nodes, names = tables["nodes.dmp"], tables["names.dmp"]
    names = names.filter(pc.is_in(names["f0"], nodes["f0"]))
    current = names.filter(pc.equal(names["f6"], "scientific name"))
    synonyms = names.filter(pc.is_in(names["f6"], pa.array(_SYNONYM_CLASSES)))
    merged = tables.get("merged.dmp", nodes.slice(0, 0))
    merged = merged.filter(pc.is_in(merged["f2"], nodes["f0"]))
    if not current["f0"].equals(nodes["f0"]):
        raise InputError(f"{path}: not every taxon has exactly one scientific name. {_FIX}")

    def concatenate(*columns: pa.ChunkedArray) -> pa.Array:
        return pa.concat_arrays([chunk for column in columns for chunk in column.chunks])

    parent_taxids = concatenate(nodes["f2"], synonyms["f0"], merged["f2"])
    parents = roots = pc.index_in(parent_taxids, nodes["f0"]).fill_null(-1).to_numpy()
    for _ in range(8):  # Pointer jumping reaches a depth of 256, and never ends a cycle.
        roots = roots[roots]
    if parents.min() < 0 or (parents[roots] != roots).any():
        raise InputError(f"{path}: not every taxon in nodes.dmp leads up to the root. {_FIX}")
    all_names = concatenate(current["f2"], synonyms["f2"], merged["f0"].cast(pa.string()))
    ranks = pc.replace_substring(nodes["f4"], "superkingdom", "domain")
    alias_ranks = pa.chunked_array([pa.repeat("", len(synonyms) + len(merged))])
    return pa.table(
        {
            "name": all_names,
            "key_hash": hash_keys(map(make_taxon_key, all_names.to_pylist())),
            "kind": np.repeat(np.int8([*RowKind]), [len(nodes), len(synonyms), len(merged)]),
            "taxid": concatenate(nodes["f0"], synonyms["f0"], merged["f0"]),
            "rank": concatenate(ranks, alias_ranks).dictionary_encode(),
            "parent": parents,
        }
    )
