"""The subtype relation, and the terms of an OBO file that count as diseases."""

from pathlib import Path

import pandas as pd
import pytest

import microbelink as ml
from microbelink.resolution.aliases import read_packaged_table
from microbelink.resolution.resolver import identify_names
from microbelink.resolution.subtypes import build_subtype_matrix


def load_diseases(*names, **options):
    return ml.load(pd.DataFrame({"disease": names, "microbe": "Dorea"}), **options)


@pytest.mark.parametrize(
    ("disease", "other", "expected"),
    [
        ("inflammatory bowel disease", "Crohn's disease", 1),
        ("inflammatory bowel disease", "ulcerative colitis", 1),
        ("inflammatory bowel disease", "Inactive Crohn's disease", 1),
        ("inflammatory bowel disease", "Clostridium difficile infection", 0),
        ("Crohn's disease", "inflammatory bowel disease", 0),
        ("rheumatoid arthritis", "New-onset untreated rheumatoid arthrits", 1),
        ("rheumatoid arthritis", "ankylosing spondylitis", 0),
        ("neoplasm", "colorectal cancer", 0),
        ("unlisted condition a", "unlisted condition b", 0),
    ],
)
def test_subtype_matrix(disease, other, expected):
    data = load_diseases(disease, other)
    matrix = build_subtype_matrix(data.disease_axis)
    assert matrix[data.find("disease", disease), data.find("disease", other)] == expected
    assert matrix.diagonal().tolist() == [1, 1]


def test_subtype_rules_name_ontology_terms():
    labels = [label for _, *labels in read_packaged_table("subtypes") for label in labels]
    assert all(identity.id for identity in identify_names("disease", labels))


def test_obo_terms_imported_from_other_ontologies_are_ignored():
    path = Path(__file__).parents[1] / "fixtures/associations/mondo_with_imports.obo"
    identities = load_diseases("Asthma", "Obesity", ontology=path).disease_axis.identities
    assert [identity.id for identity in identities] == ["MONDO:0004979", "MONDO:0011122"]
