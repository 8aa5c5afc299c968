"""Bulk matching of names to an axis."""

import pandas as pd
import pytest

import microbelink as ml
from microbelink.core.entities import Entities
from microbelink.resolution.resolver import identify_names


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("miR-21", 0),
        (" mir-21", 1),
        ("MIR-21", -1),
        ("crohns disease", 2),
        ("crohns", -1),
        ("", -1),
    ],
)
def test_get_indices_uses_strongest_unambiguous_rule(name, expected):
    entities = Entities.from_names(["miR-21", "mir-21", "Crohn's disease"])
    assert entities.get_indices([name]).tolist() == [expected]


def test_get_indices_matches_synonyms_but_not_acronyms_or_narrower_terms():
    diseases = ["Crohn disease", "inflammatory bowel disease", "stomatitis"]
    axis = ml.load(pd.DataFrame({"disease": diseases, "microbe": "Blautia"})).disease_axis
    names = ["Crohn's disease(CD)", "IBD", "oral mucositis"]
    indices = axis.get_indices(names, identify_names("disease", names))
    assert indices.tolist() == [axis.find("Crohn disease", "disease"), -1, -1]
    assert axis.names[axis.find("IBD", "disease")] == "inflammatory bowel disease"
