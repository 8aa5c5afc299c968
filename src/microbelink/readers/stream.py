"""Reading of large database downloads in blocks of rows, with bounded memory."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from microbelink.core.exceptions import InputError
from microbelink.core.progress import track_progress
from microbelink.io.source import GZIP_MAGIC
from microbelink.readers.columns import SCORE, ParsedColumns, TableSchema, TableSource, read_columns

#: The minimum size in bytes. A smaller file is read whole, in any supported format.
MIN_STREAMED_BYTES = 1 << 20
BLOCK_BYTES = 1 << 23
_MAX_HEADER_BYTES = 1 << 12


def stream_columns(source: TableSource, schema: TableSchema) -> Iterator[ParsedColumns]:
    """Yield blocks of a large file that starts with its header, and any other table whole."""
    line, compression = (
        ("", None) if isinstance(source, pd.DataFrame) else _read_first_line(Path(source))
    )
    header = line.split(delimiter := "\t" if "\t" in line else " ")
    if '"' in line or not schema.matches_header(header):
        yield read_columns(source, schema)
        return
    path, roles = str(source), {index: role for role, index in schema.locate(header).items()}
    types = {role: pa.float64() if role == SCORE else pa.string() for role in roles.values()}
    names = [roles.get(index, str(index)) for index in range(len(header))]
    options = (
        csv.ReadOptions(column_names=names, skip_rows=1, block_size=BLOCK_BYTES, use_threads=False),
        # STRING's annotations contain unbalanced quotation marks.
        csv.ParseOptions(delimiter=delimiter, quote_char=False),
        csv.ConvertOptions(include_columns=[*types], column_types=types, strings_can_be_null=True),
    )
    try:
        with pa.input_stream(path, compression) as file, track_progress(Path(path).name) as advance:
            for block in csv.open_csv(file, *options):
                rows = block.drop_null().to_pandas(strings_to_categorical=True)
                note = f"{path}: skipped rows with an empty cell."
                yield ParsedColumns(path, rows, (note,) if len(rows) < len(block) else ())
                advance()
    except (OSError, pa.ArrowInvalid) as error:
        raise InputError(
            f"{path} is damaged, or is not a {schema.noun}: {str(error)[:200]}. Download it again."
        ) from error


def _read_first_line(path: Path) -> tuple[str, str | None]:
    """Return a large file's first line and compression. `read_columns` reports any read error."""
    with suppress(OSError, EOFError, zlib.error, UnicodeDecodeError):
        if path.is_file() and path.stat().st_size >= MIN_STREAMED_BYTES:
            with path.open("rb") as file:
                is_gzip = file.peek(2).startswith(GZIP_MAGIC)
                stream = gzip.GzipFile(fileobj=file) if is_gzip else file
                line = stream.readline(_MAX_HEADER_BYTES)
            return line.decode("utf-8-sig").rstrip("\r\n"), "gzip" if is_gzip else None
    return "", None
