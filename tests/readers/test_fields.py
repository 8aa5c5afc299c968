import pandas as pd
import pytest

import microbelink as ml
from microbelink.resolution.body_sites import SITES, parse_sites


def get_values(data, column):
    return [None if pd.isna(value) else value for value in data.records[column]]


def load_column(header, values):
    microbes = [f"m{number}" for number in range(len(values))]
    return ml.load(pd.DataFrame({"disease": "X", "microbe": microbes, header: values}))


@pytest.mark.parametrize(
    ("cells", "study"),
    [
        ("25446201", "25446201"),
        (25446201.0, "25446201"),
        ("PMID: 25446201", "25446201"),
        ("25,446,201", "25446201"),
        ("25.446.201", "25446201"),
        ("25\u00a0446\u00a0201", "25446201"),
        ("２５４４６２０１", "25446201"),
        ("2.5446201E+07", "25446201"),
        ("https://pubmed.ncbi.nlm.nih.gov/25446201/", "25446201"),
        ("https://www.ncbi.nlm.nih.gov/pubmed/25446201\n", "25446201"),
        ("https://doi.org/10.1000/ABC.1", "10.1000/abc.1"),
        ("doi:10.1000/abc.1", "10.1000/abc.1"),
        ("Cohort A, 2019", "Cohort A, 2019"),
    ],
)
def test_study_citation_is_normalized(cells, study):
    assert get_values(load_column("Reference", [cells, None]), "study") == [study, None]


def test_rounded_pmid_is_missing():
    data = load_column("PMID", ["2.54E+07", "2.54E+07", "123"])
    assert get_values(data, "study") == [None, None, "123"]
    assert "study of 2 rows empty" in data.notes[0]


def test_study_list_is_exploded():
    assert get_values(load_column("PMIDs", ["11111111; 22222222"]), "study") == [
        "11111111",
        "22222222",
    ]


def test_doi_replaces_missing_pmid(write):
    data = ml.load(write("disease,microbe,DOI,PMID\nX,a,10.1000/a,123\nX,b,10.1000/B,NA\n"))
    assert get_values(data, "study") == ["123", "10.1000/b"]


def test_year_from_number_or_date():
    data = load_column("Publication year", ["2019", "2018.0", "2017-05-01", "", "in press"])
    assert get_values(data, "year") == [2019, 2018, 2017, None, None]
    assert "'in press' in row 5" in data.notes[0]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Increased", "depleted", "-"], ["raised", "lowered", None]),
        (["+", "-", ""], ["raised", "lowered", None]),
        (["↑", "Down", "higher in controls"], ["raised", "lowered", "lowered"]),
        (["significantly ｕｐ", "not increased", "up/down"], ["raised", None, None]),
        (["possible", "overall", "Up_regulated"], [None, None, "raised"]),
        (["-1.4", "0,5", "0"], ["lowered", "raised", None]),
        (["2.5", "0.5", "down"], [None, None, "lowered"]),
    ],
)
def test_direction_words_and_signs(cells, expected):
    assert get_values(load_column("Direction", cells), "direction") == expected


def test_body_site_synonyms():
    data = load_column("Body site", ["Feces", "Faeces", "STOOL", "Tissue biopsy", "Knee joint"])
    assert get_values(data, "body_site") == ["gut", "gut", "gut", None, "other"]


@pytest.mark.parametrize(
    ("description", "sites"),
    [
        ("Subgingival plaque", ("oral",)),
        ("Atherosclerotic plaque", ("blood",)),
        ("Uterine cervix", ("vaginal",)),
        ("Skin of cheek", ("skin",)),
        ("Gallbladder", ("liver",)),
        ("Feces,Colon,Mouth", ("gut", "oral")),
        *((site, (site,)) for site in SITES),
    ],
)
def test_parse_sites_from_description(description, sites):
    assert parse_sites(description) == sites
