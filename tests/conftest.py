import os
import socket
from pathlib import Path

import pytest
import scipy.linalg  # noqa: F401  # Loads both BLAS libraries, so that they can be limited.
from click.testing import CliRunner
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

import microbelink as ml
from microbelink.cli.main import main

pytest_plugins = ["browser"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def require_directory(variable, contents):
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to a directory that holds {contents}")
    return Path(os.environ[variable]).resolve()


@pytest.fixture(scope="session")
def real_data():
    return require_directory("MICROBELINK_DATA", "the real data sets")


@pytest.fixture(scope="session")
def reference():
    return require_directory("MICROBELINK_REFERENCE", "the original programs' outputs")


@pytest.fixture(scope="session", autouse=True)
def isolate_environment(tmp_path_factory):
    """No test touches the user's cache or any other machine."""
    resolve = socket.getaddrinfo

    def resolve_loopback_only(host, *args, **kwargs):
        if host not in ("127.0.0.1", "localhost", "::1", socket.gethostname()):
            pytest.fail(f"a test tried to reach {host}")
        return resolve(host, *args, **kwargs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MICROBELINK_CACHE", str(tmp_path_factory.mktemp("cache")))
        if directory := os.environ.get("MICROBELINK_DATA"):
            patch.setenv("MICROBELINK_DATA", str(Path(directory).resolve()))
        patch.setenv("no_proxy", "*")
        patch.setattr(socket, "getaddrinfo", resolve_loopback_only)
        yield


@pytest.fixture(scope="session", autouse=True)
def limit_blas_threads():
    """The test workers already use every core."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def example_ensemble():
    return ml.Ensemble().fit("example")


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    """Return the path of a cache that only this test uses. It does not exist yet."""
    monkeypatch.setenv("MICROBELINK_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def run():
    """Run the command, and check its exit status."""

    def invoke_command(*arguments, status=0, stdin=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke_command


@pytest.fixture
def write(tmp_path):
    def write_file(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


def pytest_make_parametrize_id(val, argname):
    """Test ids must be equal in all workers, but gzip and xlsx bytes contain a timestamp."""
    return argname if isinstance(val, bytes) else None


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and os.environ.get("MICROBELINK_NO_SKIPS"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
