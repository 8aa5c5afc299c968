"""Known cases in the real atlas."""

import pytest

import microbelink as ml

EARLIER_ATLAS = ("hmdad", "disbiome", "peryton", "microphenodb", "bugsigdb-2022")


@pytest.fixture(scope="module")
def atlas(real_data):
    return ml.load("atlas")


@pytest.fixture(scope="module")
def earlier_atlas(real_data):
    return ml.load(*EARLIER_ATLAS)


def test_atlas_is_recent_and_citable(atlas):
    assert (atlas.studies["year"] >= 2021).sum() >= 150
    assert atlas.studies["title"].notna().mean() >= 0.8
    assert not atlas.diseases.str.contains("participation|measurement").any()


def test_case_control_studies_are_kept(atlas):
    records = atlas.records.query("kind == 'case-control'")
    assert {"29791775", "31100891"} <= set(records["study"])


def test_excluded_disease_has_specific_error(atlas):
    with pytest.raises(ml.InputError, match="records of 'melanoma', but all were excluded"):
        atlas.find("disease", "melanoma")


@pytest.mark.parametrize("fixture_name", ["atlas", "earlier_atlas"])
def test_each_study_counts_once(fixture_name, request):
    data = request.getfixturevalue(fixture_name)
    records = data.records
    bilophila = records[(records["microbe"] == "Bilophila") & records["disease"].str.match("Alz")]
    assert bilophila["study"].tolist() == ["29051531"]
    dois = data.studies["doi"]
    assert dois[["22576262", "27687977"]].tolist() == ["10.1002/art.34539", "10.1038/srep34055"]
    assert "16267321" in dois.index
    assert dois.index.intersection(["10.1002/art.34539", "10.1038/srep34055", "16267328"]).empty
    assert records["study"].notna().all()


def test_new_studies_are_not_earlier_studies_under_other_identifiers(atlas, earlier_atlas):
    earlier = earlier_atlas.studies
    new = atlas.studies.drop(earlier.index, errors="ignore")
    assert not new["doi"].isin(earlier["doi"].dropna()).any()
    assert not new["title"].isin(earlier["title"].dropna()).any()
    assert all(map(str.isdecimal, earlier.index.difference(atlas.studies.index)))
