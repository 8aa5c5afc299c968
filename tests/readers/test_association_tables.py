"""Layouts and free text of users' association tables."""

from pathlib import Path

import pandas as pd
import pytest

import microbelink as ml
from microbelink.io.delimited import read_delimited
from microbelink.readers.directions import parse_direction
from microbelink.resolution.body_sites import parse_sites

FIXTURES = Path(__file__).parents[1] / "fixtures" / "associations"


def get_directions(data):
    return dict(zip(data.records["microbe"], data.records["direction"], strict=True))


def test_matrix_with_a_column_named_like_a_header():
    data = ml.load(FIXTURES / "matrix_with_bacteria_column.csv")
    assert (data.shape, data.matrix.nnz) == ((3, 4), 7)


def test_matrix_with_such_a_column_first_or_with_an_invalid_cell(write):
    data = ml.load(write("Bacteria,disease,Dorea,Blautia\n0,Gout,1,1\n1,Asthma,0,1\n"))
    assert (data.shape, data.matrix.nnz) == ((2, 3), 4)
    text = (FIXTURES / "matrix_with_bacteria_column.csv").read_text()
    with pytest.raises(ml.InputError, match="'2' is not a label"):
        ml.load(write(text.replace("Gout,0", "Gout,2")))


def test_spreadsheet_error_is_not_a_study(write):
    assert ml.load(write("disease,microbe,pmid\nGout,Dorea,#REF!\n")).studies.empty


def test_directions_that_name_the_groups():
    assert get_directions(ml.load(FIXTURES / "direction_than_in_controls.csv")) == {
        **dict.fromkeys(["Prevotella", "Veillonella"], "raised"),
        **dict.fromkeys(["Blautia", "Dorea", "Roseburia", "Bacteroides"], "lowered"),
    }


@pytest.mark.parametrize(
    ("expected", "phrases"),
    [
        (
            "raised",
            "Increased|UP|up-regulated|Significantly enriched (p<0.05)|Over-represented|↑↑"
            "|more abundant in cases|Enriched in CRC|CRC-enriched|lower in healthy controls"
            "|Higher in colorectal cancer patients compared with healthy controls|CRC > HC"
            "|Positively associated|increased in stool|depleted in controls vs patients"
            "|control < case|higher in tumour than in normal",
        ),
        (
            "lowered",
            "Decrease|highly depleted|less abundant|underrepresented|negative|HC-enriched"
            "|Higher in control patients|enriched in health|higher in non-CRC|Control > CRC"
            "|higher in cancer-free subjects|Higher in patients without colorectal cancer"
            "|Reduced relative to controls|healthy controls higher|increased in Ctrl",
        ),
        (
            None,
            "not increased|no increase vs controls|higher in group B|increased after treatment"
            "|higher in women|Gram-negative|less depleted|increased or decreased|reduced risk"
            "|higher in remission|higher than in patients|increased?|non-significant increase"
            "|higher in responders than non-responders|higher in lean|CRC negative|unchanged"
            "|higher in non-smokers|lower in treated patients than in untreated",
        ),
    ],
)
def test_direction_phrases(expected, phrases):
    actual = {text: parse_direction(text, "Colorectal cancer") for text in phrases.split("|")}
    assert actual == dict.fromkeys(actual, expected)


def test_abbreviation_of_both_groups_gives_no_direction():
    assert parse_direction("higher in HC", "Hepatocellular carcinoma") is None


@pytest.mark.parametrize(
    ("header", "expected"),
    [("log2FC (control vs case)", "lowered"), ("log2FC (case/control)", "raised")],
)
def test_contrast_in_direction_header(write, header, expected):
    data = ml.load(write(f"disease,microbe,{header}\nGout,Dorea,2\nGout,Blautia,-1.5\n"))
    assert get_directions(data)["Dorea"] == expected


def test_sites_with_misleading_words():
    sites = ml.load(FIXTURES / "site_misassigned.csv").records["body_site"]
    assert sites.tolist() == ["skin", "reproductive", "gut", "gut"]


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("Stool of lung cancer patients", ("gut",)),
        ("Tongue swab from gastric cancer patients", ("oral",)),
        ("Hepatic vein blood", ("blood",)),
        ("Breast skin", ("skin",)),
        ("Gall bladder", ("liver",)),
        ("Nasal colonization", ("airway",)),
        ("Axillary lymph node", ("other",)),
        ("Carotid plaque", ("blood",)),
        ("Extra-intestinal", ("other",)),
        ("Cervical esophagus", ()),
    ],
)
def test_site_phrases(description, expected):
    assert parse_sites(description) == expected


def test_study_numbers_are_local_to_their_file(run, tmp_path):
    paths = [FIXTURES / f"study_numbers_{letter}.csv" for letter in "ab"]
    run("data", "export", *paths, "-o", exported := tmp_path / "pooled.tsv")
    frames, loaded = map(pd.read_csv, paths), map(ml.load, paths)
    for sources in (paths, [exported], [exported, *paths], [*paths, *paths], frames, loaded):
        data = ml.load(*sources)
        assert len(data.records) == 3
        assert sorted(data.studies["year"]) == [2012, 2022]


@pytest.mark.parametrize(
    ("header", "label", "study_count"),
    [("study", "Cohort A", 2), ("study", "25446201", 1), ("pmid", "101", 1)],
)
def test_only_publication_ids_are_shared_between_files(write, header, label, study_count):
    paths = [
        write(f"disease,microbe,{header}\nGout,{microbe},{label}\n", f"{microbe}.csv")
        for microbe in ("Dorea", "Blautia")
    ]
    assert len(ml.load(*paths).studies) == study_count


def test_masi_layout():
    data = ml.load(FIXTURES / "masi_layout.tsv")
    assert data.records[["study", "direction", "body_site"]].to_numpy().tolist() == [
        ["30000001", "lowered", "gut"],
        ["30000002", "raised", "gut"],
        ["30000003", "raised", "skin"],
    ]
    [note] = [note for note in data.notes if "ignored" in note]
    assert "5 columns" in note
    assert "'Association-type'" in note


def test_relation_column(write):
    directions = get_directions(ml.load(FIXTURES / "relation_column.csv"))
    assert directions == {"Roseburia": "lowered", "Prevotella": "raised", "Haemophilus": "raised"}
    data = ml.load(write("disease,microbe,relation\nGout,Dorea,1\nGout,Blautia,0\n"))
    assert (data.matrix.nnz, data.has("direction")) == (1, False)


def test_column_numbers_that_occur_in_the_data():
    data = ml.load(FIXTURES / "numeric_edge_list.txt", disease_column="1", microbe_column="2")
    assert (data.shape, data.matrix.nnz) == ((5, 3), 6)
    assert any("'column 3'" in note for note in data.notes)


def test_matrix_of_direction_words():
    records = ml.load(FIXTURES / "word_matrix.tsv").records
    assert records[["disease", "microbe", "direction"]].to_numpy().tolist() == [
        ["crc", "Fusobacterium", "raised"],
        ["crc", "Roseburia", "lowered"],
        ["ibd", "Roseburia", "lowered"],
    ]


def test_trailing_delimiters_are_removed_before_parsing(monkeypatch):
    widths, read_csv = [], pd.read_csv

    def record_width(*args, names, **kwargs):
        widths.append(len(names))
        return read_csv(*args, names=names, **kwargs)

    monkeypatch.setattr(pd, "read_csv", record_width)
    text = "".join(f"{row}{',' * 16_000}\r\n" for row in ("disease,microbe", "Gout,Dorea"))
    cells = read_delimited(text, "wide.csv").cells
    assert cells.to_numpy().tolist() == [["disease", "microbe"], ["Gout", "Dorea"]]
    assert widths == [2]
