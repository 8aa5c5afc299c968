"""Resolution of disease names with the packaged index."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import microbelink as ml
from microbelink.core.text import make_disease_key
from microbelink.resolution.aliases import read_aliases
from microbelink.resolution.diseases import remove_acronym
from microbelink.resolution.ontology import load_packaged_ontology
from microbelink.resolution.resolver import identify_ids, identify_names, is_disease


def load_diseases(*diseases):
    return ml.load(pd.DataFrame({"disease": diseases, "microbe": "Blautia"}))


@pytest.mark.parametrize(
    ("id", "spellings"),
    [
        ("MONDO:0005575", ["colorectal cancer", "Colorectal Neoplasms", "Colorectal carcinoma"]),
        ("MONDO:0005011", ["Crohn disease", "Crohn's disease(CD)", "Crohn’s Disease"]),
        ("MONDO:0005011", ["Crohn's disease", "MONDO:0005011", "mondo_0005011", "Crohns disease"]),
        ("MONDO:0005148", ["Type 2 diabetes", "type II diabetes mellitus", "Type_2_Diabetes"]),
        ("MONDO:0007186", ["Gastroesophageal reflux disease", "Gastro-oesophageal reflux"]),
        ("MONDO:0005130", ["Celiac disease", "Coeliac disease"]),
        ("MONDO:0001505", ["Alcoholic hepatitis", "Hepatitis, Alcoholic"]),
        ("MONDO:0005109", ["HIV infection", "Hiv infection", "Human immunodeficiency virus"]),
    ],
)
def test_load_merges_spellings_under_preferred_name(id, spellings):
    for order in (spellings, spellings[::-1]):
        data = load_diseases(*order)
        assert [identity.id for identity in data.disease_axis.identities] == [id]
        assert data.diseases[0] == spellings[0]


@pytest.mark.parametrize(
    "names",
    [
        ("ASD", "atrial septal defect", "autism spectrum disorder"),
        ("eczema", "atopic eczema", "dermatitis"),
        ("oral mucositis", "stomatitis"),
        ("Type 1 diabetes", "Type 2 diabetes", "diabetes"),
        ("Hepatitis B", "Hepatitis C", "Hepatitis A", "Hepatitis"),
        ("Asthma", "Astma"),
        ("Tonsillitis", "Chronic tonsillitis"),
        ("HER2+ breast cancer", "HER2- breast cancer", "Breast cancer"),
        ("Influenza A (H1N1)", "Influenza A (H5N1)"),
        ("Colon cancer", "Colorectal cancer", "Colorectal adenoma"),
    ],
)
def test_load_keeps_distinct_diseases_separate(names):
    assert sorted(load_diseases(*names).diseases) == sorted(names)


def test_is_disease_accepts_unresolved_names():
    names = ["Hypertension", "Liver cirrhosis", "Some new syndrome", "Inactive Crohn's disease"]
    assert sorted(load_diseases(*names).diseases) == sorted(names)
    assert all(map(is_disease, names))
    inactive = identify_names("disease", names)[-1]
    assert (inactive.id, inactive.ancestors[0]) == ("", "MONDO:0005011")


@pytest.mark.parametrize("name", ["Diet", "age", "azithromycin", "Response to transplant"])
def test_load_keeps_and_flags_non_disease_conditions(name):
    data = load_diseases(name, "Obesity")
    assert len(data.diseases) == 2
    assert ml.describe(data).tables["not_diseases"]["name"].tolist() == [name]


@pytest.mark.parametrize(
    "name",
    [
        "Obesity",
        "Alcohol use disorder",
        "Diet,Obesity",
        "Allergic sensitization measurement",
        "Drug allergy",
    ],
)
def test_is_disease_accepts_diseases_resembling_conditions(name):
    assert is_disease(name)


def test_identify_names_orders_ancestors_nearest_first():
    [crohn] = identify_names("disease", ["Crohn's disease"])
    ancestor_names = [term.name for term in identify_ids(crohn.ancestors)]
    assert ancestor_names[0] == "inflammatory bowel disease"
    assert "disease" in ancestor_names


def test_packaged_aliases_resolve_to_their_targets():
    aliases = read_aliases("diseases")
    names, targets = (
        identify_names("disease", [entry[index] for entry in aliases]) for index in (0, 2)
    )
    for alias, name, target in zip(aliases, names, targets, strict=True):
        if alias.relation == "same":
            assert (name.id, name.ancestors) == (target.id, target.ancestors), alias
        elif alias.relation == "under":
            assert name.id == "", alias
            assert name.ancestors[0] == (target.id or target.ancestors[0]), alias


def test_find_accepts_typed_acronyms():
    typed = [
        entry
        for entry in read_aliases("diseases")
        if entry.relation == "typed" and entry.name != "AD"
    ]
    data = load_diseases(*{entry.target for entry in typed})
    matches = [data.diseases[data.disease_axis.find(entry.name, "disease")] for entry in typed]
    assert matches == [entry.target for entry in typed]


@given(st.lists(st.integers(0, 23_000), min_size=1, max_size=30))
def test_packaged_index_matches_current_disease_key(terms):
    ontology = load_packaged_ontology()
    keys = [make_disease_key(entry.name) for entry in ontology.get_identities(terms)]
    matches = ontology.search_keys(set(keys))
    assert all(term in matches[key][1] for term, key in zip(terms, keys, strict=True))


phrases = st.lists(st.from_regex(r"[b-df-hj-nt]{4,8}|\d", fullmatch=True), min_size=1, max_size=4)


@given(phrases, st.sampled_from([" ", "  ", "_", "-", "\u00a0", "–"]), st.booleans())
def test_make_disease_key_ignores_case_and_spacing_but_not_numbers(words, separator, upper):
    key, text = make_disease_key(" ".join(words)), separator.join(words)
    assert make_disease_key(text.upper() if upper else text) == key
    assert make_disease_key(f"{text} 1") != make_disease_key(f"{text} 2")


@given(phrases.filter(lambda words: len(words) > 1))
def test_remove_acronym_removes_only_matching_acronym(words):
    name = " ".join(words)
    assert remove_acronym(f"{name} ({''.join(word[0] for word in words).upper()})") == name
    assert remove_acronym(f"{name} (XYZ)") == f"{name} (XYZ)"
