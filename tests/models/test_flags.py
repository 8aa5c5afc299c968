"""The identifier columns and flags of candidates."""

import pandas as pd
import pytest

import microbelink as ml
from microbelink.models.flags import annotate_candidates

RECORDS = [
    ("Inflammatory bowel disease", "Roseburia", "gut"),
    ("Ileal Crohn's disease", "Dorea", "gut"),
    ("Inactive Crohn's disease", "Sutterella", "gut"),
    ("Ulcerative colitis", "Bilophila", "gut"),
    ("Crohn's disease", "Veillonella", "saliva"),
    ("Crohn's disease", "Blautia", "gut"),
    ("Crohn's disease", "Escherichia coli", "gut"),
    ("Crohn's disease", "Prevotella", "gut"),
    ("Crohn's disease", "Firmicutes", "gut"),
    ("Ileal Crohn's disease", "Lactobacillus", "gut"),
    ("Crohn's colitis", "Neisseria", "saliva"),
    ("Crohn's disease", "Propionibacterium", "skin"),
]
EXPECTED_FLAGS = {
    "Roseburia": "known for a broader disease",
    "Dorea": "known for a subtype",
    "Sutterella": "known for a subtype",
    "Bilophila": "",
    "Veillonella": "known at another site",
    "Blautia obeum": "parent taxon known",
    "Escherichia": "child taxon known",
    "Segatella": "split genus known",
    "Limosilactobacillus": "related pair known",
    "Neisseria": "related pair known",
    "Cutibacterium": "related pair known",
    "Ralstonia pickettii": "usual contaminant",
    "Ralstonia phage RSB1": "",
    "Faecalibacterium": "",
    "UCG-002": "",
}


@pytest.fixture(scope="module")
def candidates():
    rows = RECORDS + [("Gout", microbe, "gut") for microbe in EXPECTED_FLAGS]
    data = ml.load(pd.DataFrame(rows, columns=["disease", "microbe", "body_site"]), site="gut")
    pairs = pd.DataFrame({"disease": "Crohn's disease", "microbe": [*EXPECTED_FLAGS, "Not there"]})
    return annotate_candidates(data, pairs).set_index("microbe")


@pytest.mark.parametrize("microbe", EXPECTED_FLAGS)
def test_flags_report_links_of_related_entities(candidates, microbe):
    assert candidates.loc[microbe, "flags"] == EXPECTED_FLAGS[microbe]


def test_annotate_candidates_adds_identifiers(candidates):
    columns = ["taxid", "current_name", "taxon_rank", "disease_id"]
    assert candidates.loc["Dorea", columns].tolist() == [189330, "Dorea", "genus", "MONDO:0005011"]
    assert candidates.loc[["UCG-002", "Not there"], "taxid"].isna().all()


def test_flags_report_synonyms_without_merging():
    rows = {
        "disease": ["Crohn disease", "Crohn's disease", "Gout"],
        "microbe": ["Firmicutes", "Dorea", "Bacillota"],
    }
    data = ml.load(pd.DataFrame(rows), merge=False)
    pairs = pd.DataFrame({"disease": "Crohn disease", "microbe": ["Dorea", "Bacillota"]})
    assert annotate_candidates(data, pairs)["flags"].str.contains("known under another name").all()


def test_flags_report_entities_without_links():
    data = ml.load(pd.DataFrame({"disease": ["Gout"], "microbe": ["Dorea"]}))
    data = ml.with_new(ml.with_new(data, "disease", ["Asthma"]), "microbe", ["Blautia"])
    pairs = pd.DataFrame(
        {"disease": ["Asthma", "Gout", "Asthma"], "microbe": ["Dorea", "Blautia", "Blautia"]}
    )
    flags = annotate_candidates(data, pairs)["flags"].tolist()
    assert flags == ["new disease", "new microbe", "new disease; new microbe"]
