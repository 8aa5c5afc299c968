"""File formats, encodings, delimiters and size limits."""

import csv
import gzip
import io
import json
import zipfile

import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from support import get_pairs, read_stdout_table

import microbelink as ml
from microbelink.io import cells, delimited, source
from microbelink.io.read import read_raw_table

TABLE = pd.DataFrame(
    {
        "disease": ["Sjögren’s", "Gout, chronic", "Gout, chronic"],
        "microbe": ["Taxon one", "Taxon one", "=1+1"],
        "pmid": [11111111, None, 22222222],
        "year": [2019, 2020, None],
        "direction": ["up", "down", None],
        "body_site": ["Stool", None, "Saliva"],
    }
)
ROWS = json.loads(TABLE.to_json(orient="records"))
FORMATS = {
    "rows": TABLE.to_json(orient="records", indent=2),
    "columns": TABLE.to_json(),
    "split": TABLE.to_json(orient="split"),
    "table": TABLE.to_json(orient="table"),
    "lists": json.dumps(TABLE.to_dict("list")),
    "lines": TABLE.to_json(orient="records", lines=True),
    "wrapped": json.dumps({"count": 3, "tags": ["a"], "results": ROWS}),
    "utf-16": json.dumps(ROWS, ensure_ascii=False).encode("utf-16"),
    "parquet": TABLE.to_parquet(),
    "parquet with an index": TABLE.set_index("microbe").to_parquet(),
    "gzipped parquet": gzip.compress(TABLE.to_parquet()),
}


@pytest.mark.parametrize("format_name", FORMATS)
def test_load_json_and_parquet_match_dataframe(write, format_name):
    assert (
        ml.load(write(FORMATS[format_name], "unnamed")).fingerprint()
        == ml.load(TABLE).fingerprint()
    )


@pytest.mark.parametrize("content", [TABLE.to_csv().encode(), FORMATS["lines"], FORMATS["parquet"]])
def test_standard_input_accepts_any_format(run, content):
    table = read_stdout_table(run("data", "export", "-", stdin=content))
    assert ml.load(table).fingerprint() == ml.load(TABLE).fingerprint()


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "xlsx", "parquet"])
def test_export_round_trip_preserves_evidence(run, write, tmp_path, suffix):
    other = write("disease,microbe,label,doi\nAcne,Taxon two,1,10.1000/a\nAcne,Taxon one,-1,\n")
    sources = write(TABLE.to_csv(), "first.csv"), other
    run("data", "export", *sources, "-o", tmp_path / f"out.{suffix}")
    assert ml.load(tmp_path / f"out.{suffix}").fingerprint() == ml.load(*sources).fingerprint()


def test_load_table_with_leading_bracket_is_not_json(write):
    table = write("[Taxon] one,Gout\n[Taxon] two,Gout\n")
    assert ml.load(table, disease_column=2, microbe_column=1).shape == (1, 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"disease": "X", "microbe": "a"},\n{"disease": "X",}]', "line 2, column"),
        ('{"disease": "X", "microbe": "a"}\n{"disease": }\n', "line 2, column"),
        ('{"error": "not found"}', "holds no table"),
        ("[]", "holds no table"),
        (json.dumps({"one": ROWS, "two": ROWS}), "sheet"),
        (FORMATS["parquet"][:-30], "cannot be read as Parquet"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_load_invalid_json_or_parquet_reports_cause(write, content, message):
    with pytest.raises(ml.InputError, match=message):
        ml.load(write(content))


def build_workbook(last_cell):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["disease", "microbe"])
        sheet.write_row(1, 0, ["Gout", "Taxon one"])
        sheet.write("XFD1048576", last_cell, book.add_format({"bold": True}))
    return stream.getvalue()


def test_cell_limit_ignores_cells_that_are_only_formatted(write):
    assert get_pairs(ml.load(write(build_workbook(None)))) == {("Gout", "Taxon one")}
    with pytest.raises(ml.InputError, match="1,048,576 rows × 16,384 columns; the limit"):
        ml.load(write(build_workbook("text")))


def test_load_raises_when_decompressed_size_exceeds_limit(write, monkeypatch):
    monkeypatch.setattr(source, "MAX_BYTES", 100_000)
    frame = pd.DataFrame({"disease": "Gout", "microbe": [f"{n}{'a' * 5000}" for n in range(100)]})
    book = io.BytesIO()
    frame.to_excel(book)
    assert zipfile.is_zipfile(book)
    for content in (book.getvalue(), frame.to_parquet(compression="gzip")):
        assert len(content) < source.MAX_BYTES
        with pytest.raises(ml.InputError, match="the limit for one table"):
            ml.load(write(content))


@pytest.mark.parametrize("format_name", ["rows", "columns", "parquet", "csv"])
def test_load_raises_when_cell_count_exceeds_limit(write, monkeypatch, format_name):
    monkeypatch.setattr(source, "MAX_CELLS", 10)
    with pytest.raises(ml.InputError, match="10 cells"):
        ml.load(write(FORMATS.get(format_name, TABLE.to_csv())))


def summarize_load(table):
    try:
        data = ml.load(table, resolve=False)
    except ml.InputError as error:
        return str(error)
    return data.fingerprint(), data.notes


CELLS = st.sampled_from(
    ["a", "b", " b", "NA", "", "1", "2019", "up", '"c, d"', ' "e"', '"f\ng"', '"']
)


@given(
    st.lists(st.lists(CELLS, min_size=4, max_size=4).map(",".join) | st.just(""), max_size=8),
    st.sampled_from(["", "Title\n", "Title,,,\n"]),
    st.sampled_from(["pmid,year", "direction,site", "doi,pmid", "label,source", "kind,"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_categorical_parser_matches_default_parser(write, lines, title, header, newline):
    path = write(title + newline.join([f"disease,microbe,{header}", "X,y,1,", *lines, ""]))
    expected = summarize_load(path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_MIN_CATEGORICAL_BYTES", 0)
        assert summarize_load(path) == expected


def test_categorical_frame_conversion_matches_default_conversion(monkeypatch):
    expected = summarize_load(TABLE)
    monkeypatch.setattr(cells, "_MIN_CATEGORICAL_ROWS", 0)
    assert summarize_load(TABLE) == expected


@given(
    st.lists(st.lists(st.text('aé’ ,;\t"\n|', max_size=5), min_size=2, max_size=2), max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from([bytes, gzip.compress]),
)
def test_read_raw_table_preserves_cells_for_any_delimiter_and_encoding(
    write, rows, delimiter, encoding, compress
):
    rows = [["disease", "microbe"], *([f"x{cell}" for cell in row] for row in rows)]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_ALL).writerows(rows)
    assert (
        read_raw_table(write(compress(text.getvalue().encode(encoding)))).cells.values.tolist()
        == rows
    )


@pytest.mark.parametrize("title", ["", "Table S1. Results\n"])
@pytest.mark.parametrize("delimiter", [",", "\t"])
@pytest.mark.parametrize("rank_delimiter", ["|", ";", "; "])
def test_read_raw_table_does_not_split_lineages(write, title, delimiter, rank_delimiter):
    lineage = rank_delimiter.join(["d__Bacteria", "p__Firmicutes", "c__Clostridia", "g__Dorea"])
    rows = [["disease", "microbe"], *[["Gout", lineage]] * 20]
    table = read_raw_table(write(title + "\n".join(map(delimiter.join, rows))))
    assert table.cells.to_numpy().tolist()[-len(rows) :] == rows


def test_read_raw_table_decodes_short_utf8_with_arrow(write):
    assert read_raw_table(write("Dorea,↓")).get_row(1) == ["Dorea", "↓"]


def test_read_raw_table_drops_trailing_empty_columns(write):
    lines = [line + "," * 1000 for line in ("disease,,microbe", "Gout,,Dorea")]
    assert read_raw_table(write("\n".join(lines))).get_row(2) == ["Gout", "", "Dorea"]
