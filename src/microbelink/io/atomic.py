"""Atomic writes of files and directories."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from microbelink.core.exceptions import InputError
from microbelink.core.typing import FilePath
from microbelink.io.inputs import check_not_input


def check_output_directory(directory: FilePath) -> None:
    """Raise `InputError` unless `directory` is absent or empty."""
    target = Path(directory)
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{target} exists and is not an empty directory. Choose another path.")


@contextmanager
def write_directory_atomically(directory: FilePath) -> Iterator[Path]:
    """Yield a temporary directory whose files move to `directory` unless the block raises."""
    check_output_directory(directory)
    target = Path(directory).resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".partial-", dir=target.parent) as parent:
            # A subdirectory gets the umask's permissions; the parent is private.
            (temporary := Path(parent, "results")).mkdir()
            yield temporary
            check_output_directory(directory)  # Another process may have written to it.
            if target.exists():  # It may be a shell's working directory, so it is not replaced.
                for path in temporary.iterdir():
                    path.replace(target / path.name)
            else:
                temporary.rename(target)
    except OSError as error:
        raise InputError(f"Cannot write {directory}: {error.strerror or error}.") from error


@contextmanager
def write_file_atomically(path: FilePath) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` unless the block raises."""
    check_not_input(path)
    target = Path(path).resolve()
    temporary = target.with_name(f".partial-{os.urandom(6).hex()}{target.suffix.lower()}")
    try:
        yield temporary
        temporary.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        temporary.unlink(missing_ok=True)
