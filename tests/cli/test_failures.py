"""Failures of the environment end with one line or a clean result, and leave no partial file."""

import os
import signal
import subprocess
import sys

import pytest

from microbelink.io.write import TABLE_FORMATS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and signals")


def run_process(*arguments, setup="", stdout=subprocess.PIPE, **variables):
    program = f"from microbelink.cli.main import main\n{setup}\nmain()"
    return subprocess.run(
        [sys.executable, "-B", "-c", program, *map(str, arguments)],
        stdout=stdout,
        stderr=subprocess.PIPE,
        env=os.environ | variables,
        check=False,
    )


@pytest.fixture
def export_arguments(write):
    rows = "".join(f"Sjögren β,microbe {index}\n" for index in range(2000))
    return "data", "export", write(f"disease,microbe\n{rows}"), "--no-resolve"


def test_full_standard_output(export_arguments):
    with open("/dev/full", "wb") as stream:  # noqa: PTH123
        results = [run_process(*x, stdout=stream) for x in (export_arguments, ["--help"])]
    for result in results:
        assert result.returncode == 2
        assert result.stderr == b"Error: Input or output failed: No space left on device.\n"


@pytest.mark.parametrize("suffix", TABLE_FORMATS)
def test_failed_write_keeps_previous_file(export_arguments, tmp_path, suffix):
    (output_directory := tmp_path / "output").mkdir()
    (path := output_directory / f"export{suffix}").write_text("previous")
    setup = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    result = run_process(*export_arguments, "-o", path, setup=setup, TMPDIR=str(output_directory))
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1), result.stderr
    assert (list(output_directory.iterdir()), path.read_text()) == ([path], "previous")


def test_closed_pipe(export_arguments):
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    result = run_process(*export_arguments, stdout=write_descriptor)
    os.close(write_descriptor)
    assert (result.returncode, result.stderr) == (1, b"")


def test_terminal_that_is_not_utf8(export_arguments):
    setup = "import sys; sys.stdout.isatty = lambda: True"
    result = run_process(*export_arguments, setup=setup, PYTHONIOENCODING="latin-1")
    assert (result.returncode, result.stderr) == (0, b"")
    assert "Sjögren \\u03b2" in result.stdout.decode("latin-1")


@pytest.mark.parametrize(
    ("handler", "status"),
    [("SIG_DFL", 128 + signal.SIGHUP), ("SIG_IGN", 0)],
    ids=["default", "nohup"],
)
def test_sighup_during_write(export_arguments, tmp_path, handler, status):
    (output_directory := tmp_path / "output").mkdir()
    setup = (
        "import signal, microbelink.io.write as w\n"
        f"signal.signal(signal.SIGHUP, signal.{handler})\n"
        "w.write_delimited = lambda *_: signal.raise_signal(signal.SIGHUP)"
    )
    result = run_process(*export_arguments, "-o", output_directory / "export.tsv", setup=setup)
    assert (result.returncode, result.stderr) == (status, b"")
    assert [path.name for path in output_directory.iterdir()] == ([] if status else ["export.tsv"])
