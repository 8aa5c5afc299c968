"""Tables that the first release exported still load. tests/evaluation covers exported splits."""

from pathlib import Path

import pytest

import microbelink as ml

EXPORTS = Path(__file__).parent / "fixtures/v1/exports"
LABELS = {
    ("Asthma", "=1+1"): 1,
    ("Asthma", "Clostridium difficile"): 1,
    ("Crohn's disease", "Actinobacteria"): 1,
    ("Crohn's disease", "Escherichia coli"): 1,
    ("Crohn's disease", "Faecalibacterium prausnitzii"): 1,
    ("Obesity", "Escherichia coli"): -1,
}


@pytest.mark.parametrize("path", sorted(EXPORTS.iterdir()), ids=lambda path: path.name)
def test_v1_export_keeps_labels_and_isolated_entities(path):
    associations = ml.load(path)
    labels = associations.to_frame().stack()
    assert labels[labels != 0].to_dict() == LABELS
    assert associations.shape == (4, 6)


@pytest.mark.parametrize("path", sorted(EXPORTS.glob("records.*")), ids=lambda path: path.name)
def test_v1_export_keeps_evidence(path):
    records = ml.load(path).records.set_index("microbe")[
        ["study", "year", "direction", "body_site"]
    ]
    assert records.loc["Escherichia coli"].tolist() == ["11111111", 2015, "raised", "gut"]
    assert records.loc["Clostridium difficile"].tolist() == [
        "10.1000/xyz123",
        2019,
        "raised",
        "airway",
    ]
