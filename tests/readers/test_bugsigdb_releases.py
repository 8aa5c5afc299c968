"""BugSigDB's conditions, hosts, states and study metadata, and its GMT files with a dump."""

from pathlib import Path

import pandas as pd
import pytest

import microbelink as ml
from microbelink.preprocessing.exclusions import drop_superseded_studies
from microbelink.preprocessing.extend import with_new
from microbelink.readers.databases.citations import parse_authors
from microbelink.readers.dispatch import read_files
from microbelink.readers.options import ReadOptions
from microbelink.resolution.resolver import is_disease

FIXTURES = Path(__file__).parents[1] / "fixtures/associations"
SIGNATURE = {
    "BSDB ID": "bsdb:1/1/1",
    "PMID": "11111111",
    "Title": "The gut microbiota in gout",
    "Authors list": "Doe J, Roe R , Poe P",
    "Location of subjects": "China,Japan",
    "Host species": "Homo sapiens",
    "Condition": "Gout",
    "EFO ID": "EFO:0004274",
    "Group 0 name": "controls",
    "Group 1 name": "gout",
    "Group 0 sample size": "20",
    "Group 1 sample size": "30",
    "Sequencing type": "16S",
    "Abundance in Group 1": "increased",
    "MetaPhlAn taxon names": "g__Dorea",
    "State": "Complete",
}


def build_dump(*overrides):
    return pd.DataFrame([SIGNATURE | override for override in overrides])


@pytest.mark.parametrize(
    ("name", "term_id", "expected"),
    [
        ("Health study participation", "EFO:0010130", False),
        ("An unlisted spelling", "EFO:0000384", True),
        ("Premature birth", "EFO:0003917", True),
        ("Tumor stage", "EFO:0004925", False),
        ("Asthma", "CHEBI:33281", False),
        ("Mycobacterium tuberculosis", "NCBITAXON:1773", True),
        ("Lactobacillus rhamnosus GG", "NCBITAXON:568703", False),
        ("Curcumin", "", False),
        ("Unlisted pouchitis", "", True),
        ("Curcumin", None, True),
    ],
)
def test_is_disease_uses_term_id(name, term_id, expected):
    assert is_disease(name, term_id=term_id) is expected


def test_lone_gmt_keeps_only_diseases_and_warns_of_hosts():
    data = ml.load(FIXTURES / "non_disease_conditions.gmt")
    assert data.diseases.tolist() == ["Asthma"]
    assert any("names no host" in note for note in data.notes)


def test_lone_gmt_excludes_groups_that_name_animals(write):
    gmt = write(
        "bsdb:1/1/1_Asthma:asthmatic-mice_vs_control-mice_UP\tNA\tDorea\n"
        "bsdb:2/1/1_Asthma:asthma-with-allergy-to-cats_vs_controls_UP\tNA\tBlautia\n",
        "sets.gmt",
    )
    data = ml.load(gmt)
    assert (data.microbes.tolist(), data.skipped) == (["Blautia"], {"not in humans": 1})


def test_mapping_overrides_term_id():
    dump = build_dump({"Condition": "Diet", "EFO ID": "EFO:0002755", "Group 1 name": "cases"})
    assert ml.load(dump, mapping={"Diet": "Gout"}).matrix.nnz == 1


def test_incomplete_and_hostless_signatures_are_excluded():
    dump = build_dump({}, {"State": "Incomplete", "PMID": "2"}, {"Host species": "NA", "PMID": "3"})
    data = ml.load(dump)
    assert data.studies.index.tolist() == ["11111111"]
    assert data.skipped == {"curation is incomplete": 1, "host not stated": 1}
    assert len(ml.load(dump, keep_all=True).studies) == 3


def test_find_explains_disease_with_only_excluded_records():
    trial = {"Condition": "Melanoma", "Group 1 name": "after treatment", "Group 0 name": "baseline"}
    data = ml.load(build_dump({}, trial))
    with pytest.raises(ml.InputError, match=r"all were excluded \(comparison.*`keep_all=True`"):
        data.find("disease", "melanoma")
    with pytest.raises(ml.InputError, match="has no disease named"):
        data.find("disease", "asthma")
    notes = with_new(data, "disease", "melanoma").notes
    assert any("all were excluded" in note for note in notes)


def test_case_group_with_another_disease_is_filed_under_it():
    data = ml.load(build_dump({"Group 1 name": "adults with psoriasis (PsO)"}))
    assert data.records[["disease", "direction"]].to_numpy().tolist() == [["psoriasis", "raised"]]


def test_study_table_orients_sample_sizes():
    [study] = ml.load(
        build_dump({"Group 0 name": "gout", "Group 1 name": "controls"})
    ).studies.itertuples()
    assert (study.cases, study.controls) == (20, 30)
    assert (study.authors, study.country) == ("Doe J; Roe R; Poe P", "China; Japan")
    assert study.assay == "16S rRNA sequencing"


def test_sample_size_is_empty_if_diseases_differ_in_it():
    asthma = {"Condition": "Asthma", "Group 1 name": "asthma", "Group 1 sample size": "7"}
    subgroup = {"Group 1 sample size": "5", "Group 0 sample size": "5"}
    [study] = ml.load(build_dump({}, subgroup, asthma)).studies.itertuples()
    assert pd.isna(study.cases)
    assert study.controls == 20


@pytest.mark.parametrize("cell", ["Doe JA and Roe R", "Doe, J. A., & Roe, R.", "Doe JA; Roe R"])
def test_parse_authors(cell):
    assert parse_authors(cell) == "Doe JA; Roe R"


def test_gmt_files_take_metadata_but_no_taxa_from_dump(write):
    first, second = "bsdb:1/1/1_Gout:gout_vs_controls_DOWN", "bsdb:2/1/1_Gout:gout_vs_controls_UP"
    taxids = write(f"{first}\tNA\t841\t572511\n{second}\tNA\t816\n", "ncbi.gmt")
    # The file of names lacks the first taxon.
    names = write(f"{first}\tNA\tBlautia\n{second}\tNA\tBacteroides\n", "names.gmt")
    data = ml.load(taxids, names, build_dump({"BSDB ID": "bsdb:1/1/NA", "State": "NA"}))
    assert data.records[["microbe", "study", "direction"]].to_numpy().tolist() == [
        ["Roseburia", "11111111", "lowered"],
        ["Blautia", "11111111", "lowered"],
    ]
    assert data.studies["cases"].tolist() == [30]
    assert data.skipped == {"host not stated": 1}


def test_newer_curation_replaces_older_even_if_excluded():
    older, newer = (
        read_files([dump], ReadOptions(), lambda name, term_id: True)[0]
        for dump in (
            build_dump({}, {"PMID": "2"}, {"PMID": "3"}),
            build_dump({}, {"PMID": "2", "Host species": "Mus musculus"}),
        )
    )
    assert drop_superseded_studies(older, newer).table["study"].tolist() == ["3"]
