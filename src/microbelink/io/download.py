"""Files pinned by checksum: read from MICROBELINK_DATA or the cache, or else downloaded."""

import hashlib
import os
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import platformdirs

from microbelink.core.exceptions import InputError
from microbelink.core.progress import track_progress
from microbelink.io.inputs import register_input

_RETRY_COUNT = 2


@dataclass(frozen=True)
class PinnedFile:
    """A remote file with a fixed checksum."""

    #: Relative to the data directory and to the cache.
    path: str
    sha256: str
    url: str

    def find(self) -> Path | None:
        """Return a local copy with the expected checksum, if one exists."""
        directory = os.environ.get("MICROBELINK_DATA")
        if directory and (local := Path(directory, self.path)).is_file():
            if self._has_checksum(local):
                return local
            raise InputError(
                f"{local} in MICROBELINK_DATA has the wrong checksum. Replace it with {self.url}"
            )
        cached = get_cache_directory() / self.path
        return cached if cached.is_file() and self._has_checksum(cached) else None

    def fetch(self) -> Path:
        """Return a verified local copy, downloading it if needed. A failure caches nothing."""
        if local := self.find():
            return local
        import pooch

        pooch.get_logger().setLevel("WARNING")
        target = get_cache_directory() / self.path
        registry, urls = {target.name: self.sha256}, {target.name: self.url}
        cache = pooch.Pooch(target.parent, "", registry, urls, retry_if_failed=_RETRY_COUNT)
        try:
            # Pooch verifies a temporary file and renames it, so processes can share the cache.
            return Path(cache.fetch(target.name, downloader=self._download_file))
        except (OSError, ValueError) as error:
            raise InputError(
                f"Could not download {self.url}: {_describe_error(error)}.\nTry again, or save it "
                f"as {self.path} in a directory and set MICROBELINK_DATA to that directory."
            ) from error

    def _download_file(self, url: str, temporary_path: str, _: object) -> None:
        import pooch

        # Pooch creates the file with mode 0600. A new one follows the umask, for shared caches.
        Path(temporary_path).unlink()
        with ExitStack() as stack:
            advance = stack.enter_context(
                track_progress(f"Downloading {self.path}", immediate=True)
            )
            bar = SimpleNamespace(reset=lambda: None, close=lambda: None)  # tqdm's interface
            bar.update = lambda byte_count: advance(byte_count, bar.total or None)
            # After an error, Pooch leaves the response's socket open.
            hooks = {"response": lambda response, **_: stack.enter_context(response)}
            pooch.HTTPDownloader(bar, chunk_size=1 << 16, hooks=hooks)(url, temporary_path, None)

    def _has_checksum(self, path: Path) -> bool:
        register_input(path)
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest() == self.sha256


def get_cache_directory() -> Path:
    return Path(os.environ.get("MICROBELINK_CACHE") or platformdirs.user_cache_dir("microbelink"))


def _describe_error(error: Exception) -> str:
    import requests

    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server returned status {error.response.status_code}"
    if isinstance(error, requests.RequestException):
        return "the connection failed"
    if isinstance(error, ValueError):
        return "the downloaded file has the wrong checksum"
    return f"the cache {get_cache_directory()} is not writable (set MICROBELINK_CACHE to move it)"
