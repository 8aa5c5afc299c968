"""A table of names that is searched by key, as stored in the packaged Parquet indexes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from zlib import crc32

import numpy as np
import pyarrow as pa

from microbelink.core.typing import IntArray

#: With 24 bits, one search in twenty for an unlisted name compares a row in vain.
_HASH_MASK = 0xFFFFFF


class NameTable:
    """A table with the columns `name` and `key_hash`, the `hash_keys` of `make_key(name)`."""

    def __init__(self, table: pa.Table, make_key: Callable[[str], str]) -> None:
        self.table = table.combine_chunks()
        self._make_key = make_key

    def get_name(self, row: int) -> str:
        return str(self.table["name"][row])

    def get_names(self, rows: Sequence[int] | IntArray) -> list[str]:
        return list(self.table["name"].take(np.asarray(rows, np.intp)).to_pylist())

    def find_rows(self, keys: Collection[str]) -> dict[str, list[tuple[int, str]]]:
        """Return the rows and names that have each key, in one pass over the hashes."""
        hashes, requested = self.table["key_hash"].to_numpy(), hash_keys(keys)
        # A lookup table of the low 16 bits discards most rows much faster than `np.isin`.
        prefilter = np.zeros(1 << 16, dtype=bool)
        prefilter[requested.astype(np.uint16)] = True
        rows = np.flatnonzero(prefilter.take(hashes.astype(np.uint16)))
        rows = rows[np.isin(hashes[rows], requested)]
        matches = defaultdict(list)
        for row, name in zip(rows.tolist(), self.get_names(rows), strict=True):
            matches[self._make_key(name)].append((row, name))
        return {key: matches[key] for key in keys if key in matches}


def hash_keys(keys: Iterable[str]) -> np.ndarray:
    """Return a 24-bit hash of each key, which is equal on every platform."""
    return np.fromiter((crc32(key.encode(errors="replace")) & _HASH_MASK for key in keys), np.int32)


def read_index(path: Path) -> pa.Table:
    """Read a packaged index."""
    from pyarrow import parquet

    return parquet.ParquetFile(path, memory_map=True).read(use_threads=False)
