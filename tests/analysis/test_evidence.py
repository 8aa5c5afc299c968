import io

import pandas as pd
import pytest
from support import EVIDENCE_CSV, read_stdout_table

import microbelink as ml
from microbelink.plotting.links import count_link_studies

TABLE = pd.read_csv(io.StringIO(EVIDENCE_CSV))


def test_evidence_counts_studies_by_site_and_direction(run, write):
    table = read_stdout_table(run("evidence", write(EVIDENCE_CSV), "--disease", "gout"))
    assert table.iloc[:, 1:6].to_numpy().tolist() == [
        ["a", "gut", 3, 2, 1],
        ["a", "oral", 1, 0, 1],
        ["b", "gut", 1, 0, 0],
    ]
    first = table.iloc[0]
    assert (first["raised_in"], first["first_year"], first["last_year"]) == ("1; 2", 2015, 2020)
    assert table["other_in"].dropna().tolist() == [4]


def test_evidence_counts_duplicate_records_once():
    result = ml.evidence(ml.load(TABLE, keep_all=True), microbe="b")
    assert len(result.records) == 2
    assert result.main[["studies", "raised", "lowered"]].to_numpy().tolist() == [[1, 0, 0]]


def test_evidence_for_unlabeled_matrix_and_unknown_pair():
    assert ml.evidence([[1, 0], [1, 1]]).main["studies"].tolist() == [1, 1, 1]
    result = ml.evidence(TABLE, disease="Gout", microbe="c")
    assert result.main.empty
    assert "no record" in result.notes[-1]


def test_evidence_notes_records_of_descendants():
    table = pd.DataFrame(
        [("Asthma", "Dorea"), ("Asthma", "Dorea longicatena"), ("Allergic asthma", "Rothia")],
        columns=["disease", "microbe"],
    )
    assert (
        "1 record under narrower names ('Dorea longicatena')"
        in (ml.evidence(table, microbe="Dorea").notes[0])
    )
    assert "('Allergic asthma')" in ml.evidence(table, disease="Asthma", exact=True).notes[0]
    assert "narrower" not in str(ml.evidence(table, disease="Allergic asthma").notes)


def test_evidence_recovers_known_parkinsons_directions(real_data):
    data = ml.load("atlas", site="gut", taxon_rank="genus")
    summary = ml.evidence(data, disease="Parkinson's disease").main.set_index("microbe")
    assert summary.at["Akkermansia", "raised"] >= 5 > summary.at["Akkermansia", "lowered"]
    assert summary.at["Faecalibacterium", "lowered"] >= 5 > summary.at["Faecalibacterium", "raised"]


def test_records_without_study_count_once_per_disease_and_site():
    rows = [("up", "gut", "x"), ("down", "gut", "y"), ("up", "gut", "z"), ("up", "oral", "x")]
    table = pd.DataFrame(rows, columns=["direction", "site", "source"])
    data = ml.load(table.assign(disease="Gout", microbe="a"), keep_all=True)
    counts = ml.evidence(data).main[["body_site", "studies", "raised", "lowered"]]
    assert counts.to_numpy().tolist() == [["oral", 1, 1, 0], ["gut", 1, 0, 0]]
    assert count_link_studies(data)["studies"].tolist() == [1]
    assert ml.match(["a"], data, site="gut", top=0).ranking["studies"].tolist() == [1]


SUBTYPE_CSV = """\
disease,microbe,pmid,year,direction,site
Crohn's disease,Roseburia,20000001,2015,down,stool
Ulcerative colitis,Roseburia,20000001,2015,down,stool
Ulcerative colitis,Roseburia,20000002,2012,down,stool
Crohn's disease,Dorea,20000001,2015,down,stool
Ulcerative colitis,Dorea,20000001,2015,up,stool
Clostridioides difficile infection,Roseburia,20000003,2020,down,stool
Gout,Dorea,20000004,2021,up,stool
"""


def test_study_of_two_subtypes_counts_once_for_absent_parent(write):
    result = ml.evidence(write(SUBTYPE_CSV), disease="inflammatory bowel disease")
    columns = ["microbe", "studies", "raised", "lowered", "direction", "other_lowered"]
    assert result.evidence[columns].to_numpy().tolist() == [
        ["Roseburia", 2, 0, 2, "lowered", 1],
        ["Dorea", 1, 0, 0, "", 0],
    ]
    assert set(result.evidence["subtypes"]) == {"Crohn's disease; Ulcerative colitis"}
    assert set(result.records["disease"]) == {"Crohn's disease", "Ulcerative colitis"}
    assert result.studies["study"].tolist() == ["20000002", "20000001"]
    assert "`exact=True`" in result.notes[-1]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"disease": "inflammatory bowel disease", "exact": True}, "no disease named"),
        ({"disease": "asthma"}, "no disease named"),
        ({"direction": "up"}, "`direction` must be 'raised' or 'lowered', not 'up'"),
    ],
)
def test_invalid_query_raises(write, query, message):
    with pytest.raises(ml.InputError, match=message):
        ml.evidence(write(SUBTYPE_CSV), **query)


def test_command_writes_taxon_sets_and_references(run, write, tmp_path):
    arguments = ["evidence", write(SUBTYPE_CSV), "--disease", "Ulcerative colitis", "--exact"]
    run(*arguments, "-o", path := tmp_path / "a.GMT")
    assert [line.split("\t")[::2] for line in path.read_text().splitlines()] == [
        ["Ulcerative colitis (gut, lowered)", "Roseburia"],
        ["Ulcerative colitis (gut, raised)", "Dorea"],
    ]
    run(*arguments, "--direction", "raised", "-o", path := tmp_path / "a.bib")
    assert [line for line in path.read_text().split() if "@" in line] == ["@misc{pmid20000001,"]
    run(*arguments, "-o", path := tmp_path / "a.ris")
    assert path.read_text().count("ER  - ") == 2
    assert "--table" in run(*arguments, "--table", "records", "-o", path, status=2).stderr


def test_data_without_studies_or_directions_has_sets_but_no_references(tmp_path):
    result = ml.evidence(pd.DataFrame({"disease": ["=1+1"], "microbe": ["@a"]}))
    result.save(path := tmp_path / "a.gmt")
    assert path.read_text() == "'=1+1 (reported)\tmicrobelink evidence\t'@a\n"
    with pytest.raises(ml.InputError, match="'studies' is empty"):
        result.save(tmp_path / "a.bib")


def test_strain_falls_back_to_its_species_but_never_to_its_genus():
    table = pd.DataFrame({"microbe": ["Lactobacillus rhamnosus", "Dorea"]})
    data = ml.load(table.assign(disease="Gout", direction="lowered"))
    result = ml.evidence(data, microbe="Lactobacillus rhamnosus GG", direction="lowered")
    assert result.evidence["microbe"].tolist() == ["Lactobacillus rhamnosus"]
    assert any("its species" in note for note in result.notes)
    with pytest.raises(ml.InputError, match="no microbe named"):
        ml.evidence(data, microbe="Dorea longicatena")


def test_atlas_counts_subtypes_and_generic_markers(real_data):
    data = ml.load("atlas", site="gut")
    arthritis = ml.evidence(data, disease="Rheumatoid arthritis", microbe="Prevotella copri")
    assert arthritis.evidence["raised"][0] >= 1
    result = ml.evidence(data, disease="Inflammatory bowel disease", microbe="Faecalibacterium")
    row = result.evidence.iloc[0]
    assert (row["direction"], row["studies"]) == ("lowered", len(result.studies))
    assert row["direction_q"] < 0.05 < row["specificity_q"]
    assert row["other_lowered"] >= 40
    assert not result.records["disease"].str.contains("difficile").any()
