"""The files that the running command reads, so that no output replaces one of them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from microbelink.core.exceptions import InputError

#: Input names by device and inode, which identify a file through any path or link.
_input_names: ContextVar[dict[tuple[int, int], str] | None] = ContextVar("inputs", default=None)


@contextmanager
def protect_inputs() -> Iterator[None]:
    """Record the files registered inside the block, for `check_not_input`."""
    token = _input_names.set({})
    try:
        yield
    finally:
        _input_names.reset(token)


def register_input(file: str | os.PathLike[str] | int) -> None:
    """Register a path, or the file descriptor of standard input, as an input."""
    if (names := _input_names.get()) is not None and (file_id := _get_file_id(file)):
        names.setdefault(file_id, "standard input" if isinstance(file, int) else str(file))


def check_not_input(path: str | os.PathLike[str]) -> None:
    """Raise `InputError` if `path` is the same file as a registered input."""
    if (file_id := _get_file_id(path)) and (name := (_input_names.get() or {}).get(file_id)):
        raise InputError(
            f"Cannot write {path}: it is the same file as the input {name}. Choose another path."
        )


def _get_file_id(file: str | os.PathLike[str] | int) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        status = os.stat(file)  # noqa: PTH116  # Path.stat takes no file descriptor.
        return status.st_dev, status.st_ino
    return None
