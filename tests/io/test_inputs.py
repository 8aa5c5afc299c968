"""An output never replaces one of the command's inputs."""

import subprocess
import sys
from pathlib import Path

import pytest

TABLE = "disease,microbe\nAsthma,Rothia\nAsthma,Dorea\nObesity,Dorea\n"


@pytest.fixture(autouse=True)
def input_file(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(TABLE, "input.csv")


@pytest.mark.parametrize(
    "command",
    [
        "match input.csv example",
        "predict example input.csv",
        "data export input.csv",
        "evidence example --mapping input.csv",
        "predict example --disease-similarity input.csv",
        "similarity diseases example --disease-genes input.csv",
        "predict example --model kgnmda --set triples=input.csv",
    ],
)
def test_output_equal_to_any_input_argument_raises(run, input_file, command):
    assert "same file as the input" in run(*command.split(), "-o", input_file, status=2).stderr
    assert input_file.read_text() == TABLE


@pytest.mark.parametrize("make_link", [Path.symlink_to, Path.hardlink_to])
@pytest.mark.parametrize(("command", "name"), [("predict", "out.csv"), ("report", "out.html")])
def test_output_linked_to_input_raises(run, input_file, make_link, command, name):
    make_link(Path(name), input_file)
    assert "same file as the input" in run(command, "input.csv", "-o", name, status=2).stderr
    assert input_file.read_text() == TABLE


def test_output_equal_to_redirected_standard_input_raises(input_file):
    command = [sys.executable, "-m", "microbelink", "data", "export", "-", "-o", "input.csv"]
    with input_file.open() as stream:
        process = subprocess.run(command, stdin=stream, capture_output=True, text=True)
    assert process.returncode == 2
    assert "standard input" in process.stderr
    assert input_file.read_text() == TABLE


def test_output_equal_to_split_manifest_raises(run):
    run("evaluate", "example", "--folds", 2, "--export-splits", "splits")
    for test_file in Path("splits").glob("*/test.tsv"):
        header, *lines = test_file.read_text().splitlines()
        rows = [f"{header}\tscore", *(f"{line}\t{len(line)}" for line in lines)]
        test_file.with_name("length.scores.tsv").write_text("\n".join(rows))
    result = run("evaluate", "example", "--grade", "splits", "-o", "splits/splits.json", status=2)
    assert "same file as the input" in result.stderr


def test_existing_output_that_is_no_input_is_replaced(run, write):
    output = write("previous", "out.csv")
    run("data", "export", "input.csv", "-o", output)
    assert output.read_text().startswith("disease,microbe")
