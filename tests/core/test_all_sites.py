"""Site-filtered data keeps the other sites' records."""

import pandas as pd
import pytest

import microbelink as ml

RECORDS = pd.DataFrame(
    [
        ("1", 2010, "Gout", "Dorea", "gut"),
        ("2", 2012, "Gout", "Veillonella", "oral"),
        ("3", 2014, "Gout", "Veillonella", "oral"),
        ("4", 2016, "Asthma", "Haemophilus influenzae", "airway"),
        ("5", 2018, "Obesity", "Blautia", None),
    ],
    columns=["study", "year", "disease", "microbe", "body_site"],
)


def get_studies(data):
    return sorted(data.records["study"])


@pytest.fixture(scope="module")
def gut():
    return ml.load(RECORDS, site="gut")


def test_all_sites_extends_the_axes(gut):
    assert (gut.sites, gut.shape, gut.all_sites.shape) == (("gut",), (1, 1), (3, 4))
    assert (gut.all_sites.diseases[0], gut.all_sites.microbes[0]) == ("Gout", "Dorea")
    unfiltered = ml.load(RECORDS)
    assert unfiltered.all_sites is unfiltered
    pd.testing.assert_frame_equal(gut.all_sites.to_frame(), unfiltered.to_frame(), check_like=True)


def test_added_entity_keeps_its_records_at_other_sites(gut):
    extended = ml.with_new(gut, "disease", "MONDO:0004979")
    assert extended.all_sites.shape == (3, 4)
    assert extended.all_sites.degrees("disease")[1] == 1


def test_later_stages_apply_to_other_sites(gut):
    assert get_studies(ml.load(gut, years=":2012").all_sites) == ["1", "2"]
    assert "Haemophilus" in ml.load(gut, taxon_rank="genus").all_sites.microbes
    narrowed = ml.load(ml.load(RECORDS, site=["gut", "oral"]), site="oral")
    assert (narrowed.sites, get_studies(narrowed.all_sites)) == (("oral",), list("12345"))


def test_select_records_drops_other_sites_by_default(gut):
    assert get_studies(gut.select_records([True]).all_sites) == ["1"]


def test_fingerprint_covers_other_sites(gut):
    fewer = ml.load(RECORDS.drop(index=2), site="gut")
    assert fewer.fingerprint() != gut.fingerprint()
    assert fewer.fingerprint(all_sites=False) == gut.fingerprint(all_sites=False)


def test_disease_site_is_requested_or_most_studied(gut):
    assert ml.load(RECORDS).disease_sites.tolist() == ["airway", "oral", ""]
    assert gut.disease_sites.tolist() == ["gut"]
