"""A size-limited disk cache of computed values, private to the user.

An entry is one file, replaced atomically, so processes share the cache without locks. It starts
with a digest of its name and content, so a corrupt entry is recomputed.
"""

import hashlib
import os
import platform
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd
import scipy

from microbelink.core.exceptions import InputError
from microbelink.core.version import __version__
from microbelink.io.atomic import write_file_atomically
from microbelink.io.download import get_cache_directory
from microbelink.io.serialization import deserialize_value, hash_value, serialize_value

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_LIMIT_VARIABLE, _DEFAULT_LIMIT_MB = "MICROBELINK_CACHE_MB", 256
_DIGEST_SIZE = hashlib.sha256().digest_size


def load_or_compute[Value](kind: str, inputs: object, compute: Callable[[], Value]) -> Value:
    """Return the cached result of `compute`, or call it and store the result.

    The result must depend only on `inputs` and on the package. Nothing is stored unless
    `serialize_value` accepts both. `kind` is the prefix of the entry's file name.
    """
    if not (limit_bytes := _get_limit_bytes()):
        return compute()
    try:
        path = get_entry_directory() / f"{kind}-{hash_value((hash_installation(), inputs))}"
    except TypeError, ValueError:
        return compute()
    with suppress(OSError):
        content = path.read_bytes()
        if content[:_DIGEST_SIZE] == _hash_entry(path, payload := content[_DIGEST_SIZE:]):
            with suppress(OSError):  # The cache may be read-only.
                os.utime(path)
            return cast("Value", deserialize_value(payload))
    value = compute()
    with suppress(OSError, InputError, TypeError, ValueError):  # A failure only costs time.
        _write_entry(path, serialize_value(value), limit_bytes)
    return value


def get_entry_directory() -> Path:
    """Return the current user's directory of entries. Downloads are outside it."""
    user_suffix = f"-{os.getuid()}" if hasattr(os, "getuid") else ""
    return get_cache_directory() / f"computed{user_suffix}"


@cache
def hash_installation() -> str:
    """Hash the versions of the package and its numeric libraries, and the state of its files."""
    # The code of a development install changes while its version number does not.
    files = []
    for directory, subdirectories, names in _PACKAGE_DIRECTORY.walk():
        subdirectories[:] = sorted(set(subdirectories) - {"__pycache__"})
        for name in sorted(names):
            with suppress(OSError):  # An editor's lock file may be a dangling link.
                status = (directory / name).stat()
                files.append((name, status.st_mtime_ns, status.st_size))
    versions = __version__, sys.version, np.__version__, scipy.__version__, pd.__version__
    return hashlib.sha256(repr([versions, platform.machine(), files]).encode()).hexdigest()


def _get_limit_bytes() -> int:
    text = os.environ.get(_LIMIT_VARIABLE, "").strip() or str(_DEFAULT_LIMIT_MB)
    if not text.isdecimal():
        raise InputError(
            f"{_LIMIT_VARIABLE} is {text!r}. Set it to a whole number of megabytes, or to 0 to "
            "disable the cache."
        )
    return int(text) * 1_000_000


def _hash_entry(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()


def _write_entry(path: Path, payload: bytes, limit_bytes: int) -> None:
    if (size := _DIGEST_SIZE + len(payload)) > limit_bytes:
        return
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    _delete_oldest_entries(path.parent, limit_bytes - size)
    with write_file_atomically(path) as temporary_path:
        temporary_path.touch(mode=0o600, exist_ok=False)
        temporary_path.write_bytes(_hash_entry(path, payload) + payload)


def _delete_oldest_entries(directory: Path, limit_bytes: int) -> None:
    """Delete the least recently used files until the others total at most `limit_bytes`."""
    entries = []
    for path in directory.iterdir():
        with suppress(FileNotFoundError):  # Another process may have evicted it.
            status = path.lstat()
            # A file system allocates whole blocks, so that small entries count too.
            entries.append((status.st_mtime_ns, max(status.st_size, 4096), path))
    total_bytes = 0
    for _, size, path in sorted(entries, reverse=True):
        if (total_bytes := total_bytes + size) > limit_bytes:
            path.unlink(missing_ok=True)
