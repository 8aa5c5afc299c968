import subprocess
import sys

import microbelink as ml


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "microbelink", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "pandas", "scipy", "rich"}
    assert "predict" in result.stdout


def test_every_public_name_can_be_imported():
    assert all(getattr(ml, name) is not None for name in ml.__all__)
