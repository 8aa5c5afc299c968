import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.io import loadmat, savemat
from support import get_pairs, make_random_links

import microbelink as ml
from microbelink.io import source

PAIRS = {("Sjögren’s", "Taxon one"), ("Sjögren’s", "Taxon two"), ("Gout, chronic", "Taxon two")}
TABLE = pd.DataFrame(sorted(PAIRS), columns=["disease", "microbe"])
CSV = TABLE.to_csv(index=False, lineterminator="\n")
TSV = TABLE.to_csv(index=False, lineterminator="\n", sep="\t")


def make_workbook(**sheets):
    stream = io.BytesIO()
    with pd.ExcelWriter(stream) as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False, startrow=2, startcol=1)
    return stream.getvalue()


VARIANTS = {
    "commas": CSV,
    "tabs": TSV,
    "semicolons": TABLE.to_csv(index=False, sep=";"),
    "bom": "\ufeff" + CSV,
    "crlf": CSV.replace("\n", "\r\n"),
    "utf-16": TSV.encode("utf-16"),
    "windows-1252": CSV.encode("cp1252"),
    "gzip": gzip.compress(CSV.encode()),
    "title": "Table 1, our findings, in full\n\n" + TSV,
    "empty rows": CSV.replace("\n", "\n,\n\n"),
    "joined files": CSV + CSV,
    "stray spaces": TSV.replace("\t", " \t "),
    "other headers": TABLE.iloc[:, ::-1].to_csv(header=["ORGANISM", "Condition name"]),
    "xlsx": make_workbook(notes=pd.DataFrame({"read me": ["text"]}), links=TABLE),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_load_file_variants_are_equal(write, variant):
    data = ml.load(write(VARIANTS[variant]))
    assert get_pairs(data) == PAIRS
    assert data.diseases.tolist() == ["Gout, chronic", "Sjögren’s"]


names = st.text("qxzé =+-@,;\"'|1", min_size=1, max_size=8).map(
    lambda text: " ".join(f"{text}q".split())
)


@given(
    st.lists(st.tuples(names, names, st.sampled_from([1, 0, -1])), min_size=1, max_size=8),
    st.sampled_from(["csv", "tsv", "xlsx"]),
    st.booleans(),
)
def test_export_round_trip(run, tmp_path, rows, suffix, as_matrix):
    source_file, exported = tmp_path / "in.csv", tmp_path / f"out.{suffix}"
    table = pd.DataFrame([*rows, ("D", "M", 1)], columns=["disease", "microbe", "label"])
    table.to_csv(source_file, index=False)
    run("data", "export", source_file, "-o", exported, *["--matrix"] * as_matrix)
    pd.testing.assert_frame_equal(ml.load(exported).to_frame(), ml.load(table).to_frame())


def test_load_merged_cells_fill_rows(tmp_path):
    TABLE.set_index(["disease", "microbe"]).assign(label=1).to_excel(
        tmp_path / "merged.xlsx", merge_cells=True, engine="xlsxwriter"
    )
    assert get_pairs(ml.load(tmp_path / "merged.xlsx")) == PAIRS


def test_matrix_ignores_remarks_and_rejects_other_text(write):
    text = "disease,Rothia,Prevotella,Roseburia,Notes\nAsthma,1,0,1,seen twice\nGout,0,1,0,check\n"
    pairs = get_pairs(ml.load(write(text)))
    assert pairs == {("Asthma", "Rothia"), ("Asthma", "Roseburia"), ("Gout", "Prevotella")}
    with pytest.raises(ml.InputError, match="row 2, column 'Checked by': 'seen twice' is not"):
        ml.load(write(text.replace("Notes", "Checked by")))


def test_matrix_names_in_any_column(write):
    data = ml.load(write("a,disease,b\n1,Gout,0\n0,Acne,1\n"))
    assert get_pairs(data) == {("Gout", "a"), ("Acne", "b")}


def test_load_label_values(write):
    data = ml.load(write("disease,microbe,label\nX,a,1\nX,b,0\nX,c,-1\nY,c,1.0\nY,c,-1\n"))
    assert data.to_frame().to_numpy().tolist() == [[1, 0, -1], [0, 0, 1]]
    assert "both 1 and" in data.notes[0]


def test_load_skips_rows_without_disease(write):
    data = ml.load(write("disease,microbe\nX,a\n,b\nNA,c\n"))
    assert get_pairs(data) == {("X", "a")}
    assert data.shape == (1, 1)
    assert "skipped 2 rows" in data.notes[0]


def test_load_columns_by_name_or_number(write):
    assert get_pairs(ml.load(write("u,v\nX,a\n"), disease_column="U", microbe_column="v")) == {
        ("X", "a")
    }
    headerless = ml.load(
        write("a X 1\nb X 0\n"), disease_column=2, microbe_column=1, label_column=3
    )
    assert headerless.to_frame().to_numpy().tolist() == [[1, 0]]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("disease,a,b,c\nY,0,1,\nX,1,0,0\n", None),
        ("Taxon,X,Y\nb,0,1\na,1,0\nc,0,0\n", None),
        (",X,Y\nb,0,1\na,1,0\nc,0,0\n", "microbes"),
        ("a\tb\tc\nX\t1\t0\t0\nY\t0\t1\t0\n", "diseases"),
        ("Title\n\ndisease;a;b;c\nX;1,0;0,0;0\nY;0;TRUE;0\n", None),
    ],
)
def test_labeled_matrix_either_orientation(write, text, rows):
    data = ml.load(write(text), rows=rows)
    assert get_pairs(data) == {("X", "a"), ("Y", "b")}
    assert data.shape == (2, 3)


def test_unlabeled_matrix_keeps_order(tmp_path):
    links = make_random_links(0)
    savemat(tmp_path / "dense.mat", {"interaction": links, "count": 3})
    savemat(tmp_path / "sparse.mat", {"interaction": sparse.csc_array(links)})
    np.savetxt(tmp_path / "plain.txt", links)
    for source_links in (
        links,
        links.astype(bool),
        sparse.csr_matrix(links),
        pd.DataFrame(links),
        ml.load(links).to_frame(),
        *tmp_path.iterdir(),
    ):
        np.testing.assert_array_equal(ml.load(source_links).matrix.toarray(), links)
    np.testing.assert_array_equal(ml.load(links.T, rows="microbes").matrix.toarray(), links)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (",\n,\n", "is empty"),
        ("disease,microbe\n", "no row that names both"),
        ("host,bug\nX,a\n", "'host', 'bug'.*\n.*`disease_column` and `microbe_column`"),
        (",p,q\nu,1,0\nv,0,1\n", "`rows='diseases'` or `rows='microbes'`"),
        ("disease,microbe,label\nX,a,1\nX,b,maybe\n", "row 3: 'maybe' is not a label"),
        ("disease,microbe,label\nX,a,0\n", "no known link"),
        ("disease,a,b\nX,1,7\nY,0,1\n", "row 2, column 'b': '7' is not a label"),
        ("disease,a,a\nX,1,0\n", "several columns named 'a'"),
        ("disease,microbe\nGout, chronic,a\nX,b\n", "row 2: 'a' has no header"),
        ('disease,microbe\nX,"a\nY,b\n', "opens in row 2"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81\x8d", "not a text table"),
        (gzip.compress(CSV.encode())[:-12], "damaged gzip"),
        (b"PK\x03\x04 cut short", "cannot be read as a workbook"),
        (b"MATLAB 5.0 MAT-file cut short", "cannot be read as a MATLAB"),
        (make_workbook(one=TABLE, two=TABLE), "`sheet`"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_load_invalid_file_raises(write, content, message):
    with pytest.raises(ml.InputError, match=message):
        ml.load(write(content))


def test_load_oversized_input_raises(write, monkeypatch):
    monkeypatch.setattr(source, "MAX_BYTES", 1000)
    for content in (CSV.encode() * 100, gzip.compress(CSV.encode() * 100)):
        with pytest.raises(ml.InputError, match="the limit"):
            ml.load(write(content))


def test_load_pools_sources_by_name(write):
    extra = write("microbe,disease\nTaxon two,Sjögren’s\nTaxon three,Z\n")
    assert get_pairs(ml.load(TABLE, extra)) == PAIRS | {("Z", "Taxon three")}


def test_similarity_aligned_by_name(write):
    links = write("disease,microbe\nX,a\nX,b\nY,c\n")
    similarity_path = write(
        ";c;other;A\nA;0,25;0,5;1\nc;1;0,75;0,25\nother;0,75;1;0,5\n", "sim.csv"
    )
    data = ml.load(links, microbe_similarity=similarity_path)
    assert data.microbe_axis.similarity.tolist() == [[1, 0, 0.25], [0, 0, 0], [0.25, 0, 1]]
    assert "lacks 1 microbe of 3" in data.notes[-1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",p,q\np,1,0\nq,0,1\n", "names none of the data's diseases"),
        (",X,Y\nX,1,30\nY,30,1\n", "Scale it"),
        (",X,Y\nX,1,high\nY,0,1\n", "row 2, column 'Y': 'high'"),
        ("1,0.5\n0.5,1\n", "has no names"),
    ],
)
def test_invalid_similarity_raises(write, text, message):
    with pytest.raises(ml.InputError, match=message):
        ml.load(write("disease,microbe\nX,a\nY,b\n"), disease_similarity=write(text, "sim.csv"))


def test_associations_are_immutable():
    data = ml.load(TABLE)
    with pytest.raises(ValueError, match="read-only"):
        data.matrix.data[0] = 0
    evidence = data.evidence
    evidence.loc[:, "row"] = 0
    assert get_pairs(data) == PAIRS


@pytest.mark.parametrize(
    ("name", "shape", "links"),
    [("hmdad", (39, 292), 450), ("disbiome", (218, 1052), 4351), ("combined", (537, 2546), 9660)],
)
def test_published_matrices_match_paper(real_data, name, shape, links):
    data = ml.load(f"{name}-paper")
    assert (data.shape, data.matrix.nnz) == (shape, links)
    if name != "combined":
        stored = loadmat(real_data / name / "interaction.mat")
        expected = stored["interaction" if name == "hmdad" else "interaction1"]
        np.testing.assert_array_equal(data.matrix.toarray(), expected)
