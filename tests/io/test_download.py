"""Downloads, tested against a loopback server."""

import hashlib
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from subprocess import PIPE, Popen

import pytest
from support import read_stdout_table

import microbelink as ml
from microbelink.core.progress import show_progress
from microbelink.datasets import catalog
from microbelink.io.download import PinnedFile

CONTENT = b"disease,microbe\nX,a\nY,b\n"


@pytest.fixture
def served_file(tmp_path, monkeypatch):
    """Register the data set `served`, and yield its file's path on a loopback server."""
    (directory := tmp_path / "server").mkdir()
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=directory)
    )
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/links.csv"
    pinned = PinnedFile("served/links.csv", hashlib.sha256(CONTENT).hexdigest(), url)
    monkeypatch.setitem(catalog.get_pinned_files(), pinned.path, pinned)
    dataset = catalog.Dataset("served", "", "", (pinned.path,))
    monkeypatch.setitem(catalog.CATALOG, "served", dataset)
    monkeypatch.setenv("MICROBELINK_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("MICROBELINK_DATA", raising=False)
    yield directory / "links.csv"
    server.shutdown()
    server.server_close()


def test_fetch_caches_download_and_replaces_damaged_copy(run, served_file, tmp_path):
    served_file.write_bytes(CONTENT)
    cached = tmp_path / "cache/served/links.csv"
    assert not read_stdout_table(run("data", "list")).set_index("name").loc["served", "offline"]
    assert read_stdout_table(run("data", "fetch", "served"))["file"].tolist() == [str(cached)]
    cached.write_bytes(b"damaged")
    assert ml.load("served").matrix.nnz == 2
    served_file.unlink()
    assert ml.load("served").matrix.nnz == 2


@pytest.mark.parametrize(("content", "cause"), [(None, "404"), (b"other", "wrong checksum")])
def test_fetch_failure_caches_nothing(run, served_file, tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr("microbelink.io.download._RETRY_COUNT", 0)
    if content:
        served_file.write_bytes(content)
    message = run("predict", "served", status=2).stderr
    assert all(part in message for part in (cause, "http://127.0.0.1", "MICROBELINK_DATA"))
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_fetch_prefers_and_verifies_data_directory(served_file, tmp_path, monkeypatch):
    (copy := tmp_path / "data/served/links.csv").parent.mkdir(parents=True)
    copy.write_bytes(CONTENT)
    monkeypatch.setenv("MICROBELINK_DATA", str(tmp_path / "data"))
    assert ml.load("served").matrix.nnz == 2
    copy.write_bytes(CONTENT + b"Z,c\n")
    with pytest.raises(ml.InputError, match="wrong checksum"):
        ml.load("served")


def test_fetch_from_concurrent_processes(served_file, tmp_path, monkeypatch):
    served_file.write_bytes(CONTENT)
    barrier = threading.Barrier(2)

    def send_in_two_parts(handler, source, connection):
        connection.write(source.read(len(CONTENT) // 2))
        barrier.wait(120)
        connection.write(source.read())

    monkeypatch.setattr(SimpleHTTPRequestHandler, "copyfile", send_in_two_parts)
    program = (
        "import microbelink as ml; from microbelink.io.download import PinnedFile; "
        f"print(ml.load({catalog.get_pinned_files()['served/links.csv']!r}.fetch()).matrix.nnz)"
    )
    processes = [Popen([sys.executable, "-c", program], stdout=PIPE, umask=0o022) for _ in range(2)]
    assert [child.communicate(timeout=120)[0].strip() for child in processes] == [b"2", b"2"]
    [cached] = (tmp_path / "cache/served").iterdir()
    assert cached.read_bytes() == CONTENT
    assert cached.stat().st_mode & 0o777 == 0o644, "the mode must follow the umask"


def test_fetch_interrupt_caches_nothing(served_file, tmp_path, monkeypatch):
    def raise_after_first_chunk(response, **_):
        yield CONTENT[:5]
        raise KeyboardInterrupt

    served_file.write_bytes(CONTENT)
    monkeypatch.setattr("requests.Response.iter_content", raise_after_first_chunk)
    with pytest.raises(KeyboardInterrupt):
        ml.load("served")
    assert not list((tmp_path / "cache/served").iterdir())


def test_fetch_retries_after_server_error_and_reports_progress(served_file, monkeypatch):
    def send_error_once(handler):
        served_file.write_bytes(CONTENT)
        monkeypatch.setattr(SimpleHTTPRequestHandler, "do_GET", send_file)
        handler.send_error(503)

    send_file, updates = SimpleHTTPRequestHandler.do_GET, []
    monkeypatch.setattr(SimpleHTTPRequestHandler, "do_GET", send_error_once)
    monkeypatch.setattr(
        "rich.progress.Progress.update", lambda *_, **update: updates.append(update)
    )
    with show_progress():
        assert catalog.get_pinned_files()["served/links.csv"].fetch().read_bytes() == CONTENT
    assert updates[-1]["total"] == len(CONTENT)


def test_fetch_returns_all_pinned_files(real_data):
    fetched = ml.fetch(*catalog.CATALOG.keys() - {"bugsigdb"})["file"]
    pinned = catalog.get_pinned_files().keys() - {"bugsigdb/full_dump.csv"}
    assert set(fetched) == {str(real_data / path) for path in pinned}
