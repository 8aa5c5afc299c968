"""A table on a terminal fits its width, and a note names what is omitted."""

import click
import pandas as pd
import pytest
from click import testing
from rich.cells import cell_len

from microbelink.cli.terminal import format_table

CANDIDATES = pd.DataFrame(
    {
        "disease": "Parkinson's disease",
        "microbe": ["Mediterraneibacter gnavus", "大腸菌"],
        "score": [4.39812, 14.0],
        "taxid": [33038, 562],
        "flags": ["", "known at another site; parent taxon known"],
        "probability": [0.14581, None],
    }
)


def format_lines(frame, line_width):
    text, omitted_columns = format_table(frame, line_width)
    return click.unstyle(text).splitlines(), omitted_columns


def test_format_table_accounts_for_every_column_at_every_width():
    for line_width in range(25, 130):
        lines, omitted_columns = format_lines(CANDIDATES, line_width)
        assert max(map(cell_len, lines)) <= line_width
        assert sorted(lines[0].split() + omitted_columns) == sorted(CANDIDATES.columns)
        assert "Mediterraneibacter gnavus" in lines[1]
    assert not omitted_columns
    assert lines[2].endswith("parent taxon known")


def test_format_table_omits_identifiers_before_probability_and_flags():
    lines, omitted_columns = format_lines(CANDIDATES, 62)
    assert omitted_columns == ["disease", "score", "taxid"]
    assert lines[1].endswith("0.1458")
    assert lines[2].endswith("known at another site…")


def test_format_table_keeps_paths_whole():
    path = "/" + "directory/" * 10
    lines, _ = format_lines(pd.DataFrame({"name": ["a", "b"], "file": path}), 40)
    assert lines[1] == f"a     {path}"


def test_format_table_without_rows():
    assert format_lines(CANDIDATES.iloc[:0], 80)[0][0].split() == list(CANDIDATES.columns)


@pytest.mark.parametrize(("options", "row_count"), [([], 20), (["--table", "evidence"], 25)])
def test_evidence_on_terminal_previews_default_table(run, write, monkeypatch, options, row_count):
    path = write("disease,microbe\n" + "".join(f"Gout,microbe {index}\n" for index in range(25)))
    monkeypatch.setattr(testing._NamedTextIOWrapper, "isatty", lambda self: "stdout" in self.name)
    monkeypatch.setenv("COLUMNS", "60")
    result = run("evidence", path, "--no-resolve", *options)
    assert len(result.stdout.splitlines()) == 1 + row_count
    assert ("Not shown: 5 of 25 rows; the columns" in result.stderr) == (not options)
    assert "first_year" in result.stderr
