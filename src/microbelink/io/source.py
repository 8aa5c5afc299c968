"""The bytes and text of a file or of standard input, and the size limits of a table."""

import gzip
import io
import math
import re
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from microbelink.core.exceptions import InputError
from microbelink.core.typing import FilePath
from microbelink.io.inputs import register_input

MAX_BYTES = 1 << 30
MAX_CELLS = 100_000_000
STANDARD_INPUT = "-"
GZIP_MAGIC = b"\x1f\x8b"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


@dataclass(frozen=True)
class FileContent:
    """The decompressed content of a file."""

    #: The name in messages.
    source_name: str
    #: The extension in lower case, without `.gz`.
    suffix: str
    data: bytes

    def decode_text(self) -> str:
        return self.to_utf8().decode()

    def to_utf8(self) -> bytes:
        """Return the text in UTF-8, without a byte order mark or a Markdown code fence."""
        matches = charset_normalizer.from_bytes(
            self.data, cp_isolation=_ENCODINGS, threshold=math.inf
        )
        # The order of _ENCODINGS decides, since the library may rank valid UTF-8 below cp1252.
        best = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
        if best is not None:
            data = self.data if best.encoding == "utf_8" and not best.bom else str(best).encode()
            if b"\0" not in data:
                fence = re.match(rb"\s*```\w*", data)
                return data[fence.end() :].rstrip().removesuffix(b"```") if fence else data
        raise InputError(
            f"{self.source_name} is not a text table. Save it as CSV or TSV in UTF-8, or as xlsx."
        )


def read_content(path: FilePath) -> FileContent:
    """Read a whole file and decompress gzip. The path `-` is standard input."""
    name = "standard input" if path == STANDARD_INPUT else str(path)
    register_input(0 if path == STANDARD_INPUT else path)
    try:
        if path == STANDARD_INPUT:
            data = sys.stdin.buffer.read(MAX_BYTES + 1)
        else:
            check_size(Path(path).stat().st_size, name)
            with Path(path).open("rb") as stream:
                data = stream.read(MAX_BYTES + 1)
        if data.startswith(GZIP_MAGIC):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file ({error}). Copy it again.") from error
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Check the path.") from error
    check_size(len(data), name)
    if not data or data.isspace():
        raise InputError(f"{name} is empty. It should hold a table.")
    return FileContent(name, Path(name.lower().removesuffix(".gz")).suffix, data)


def check_size(byte_count: int, source_name: str) -> None:
    if byte_count > MAX_BYTES:
        raise InputError(
            f"{source_name} holds more than {MAX_BYTES >> 20:,} MB, the limit for one table. "
            "Remove unused columns, or split the file."
        )


def check_cells(row_count: int, column_count: int, source_name: str) -> None:
    if row_count * column_count > MAX_CELLS:
        raise InputError(
            f"{source_name} spans {row_count:,} rows × {column_count:,} columns; the limit for one "
            f"table is {MAX_CELLS:,} cells. Delete any cells outside the table, or split the file."
        )
