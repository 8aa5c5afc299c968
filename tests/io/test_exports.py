"""Every export reads back as the data that was exported."""

from operator import attrgetter

import numpy as np
import pandas as pd
import pytest

import microbelink as ml
from microbelink.core.entities import Entities
from microbelink.core.schema import STUDY_COLUMNS
from microbelink.io.write import TABLE_FORMATS, save
from microbelink.preprocessing.build import to_export_matrix, to_export_table

EXPORTERS = [to_export_table, to_export_matrix]


def assert_same_labels(actual, expected):
    pd.testing.assert_frame_equal(actual.to_frame(), expected.to_frame())


def assert_same_entities(actual, expected):
    assert_same_labels(actual, expected)
    get_fields = attrgetter("id", "rank", "ancestors")
    for entity_type in ("disease", "microbe"):
        first, second = (data.axis(entity_type).identities for data in (actual, expected))
        assert list(map(get_fields, first)) == list(map(get_fields, second))


@pytest.mark.parametrize("merge", [True, False])
@pytest.mark.parametrize("export", EXPORTERS)
def test_microbes_that_only_a_taxid_or_rank_identifies(write, tmp_path, export, merge):
    source = write(
        "disease,microbe,taxid,taxon_rank\nGout,Actinobacteria,1760,\nGout,Isolate 7,562,\n"
        "Asthma,Mysteriaceae,,family\nAsthma,22,22,\nAsthma,Dorea,,\n"
    )
    data = ml.load(source, merge=merge)
    taxon = data.microbe_axis.identities[data.find("microbe", "Actinobacteria")]
    assert taxon.rank == "class"
    save(export(data), path := tmp_path / "export.tsv")
    assert_same_entities(ml.load(path), data)


def test_matrix_qualifies_only_ambiguous_names(write):
    data = ml.load(write("disease,microbe,taxid\nGout,Actinobacteria,1760\nGout,Dorea,189330\n"))
    labels = to_export_matrix(data).columns.tolist()
    assert labels == ["Actinobacteria [class NCBITaxon:1760]", "Dorea"]


@pytest.mark.parametrize("suffix", TABLE_FORMATS)
@pytest.mark.parametrize("export", EXPORTERS)
def test_unmerged_names_and_axis_order(tmp_path, export, suffix):
    diseases = ["Gout", "gout", " Gout", "Asthma\\t ", "NA"]
    microbes = ["Dorea", "Bacteria", "dorea", "Blautia, Dorea", "=1+1", "Escherichia  coli"]
    labels = np.random.default_rng(0).integers(-1, 2, (5, 6))
    labels[:, 2] = 0
    data = ml.Associations.from_labels(*map(Entities.from_names, (diseases, microbes)), labels)
    save(export(data), path := tmp_path / f"export{suffix}")
    assert_same_labels(ml.load(path), data)


@pytest.mark.parametrize("suffix", TABLE_FORMATS)
def test_study_columns(write, tmp_path, suffix):
    data = ml.load(
        write(
            "disease,microbe,study,year,doi,title,authors,journal,cases,controls,country,assay\n"
            "Gout,Dorea,11111111,2020,10.1000/a,=Title,A; B,Journal,n = 40,35,Peru,16S\n"
            "Gout,Blautia,Cohort A,2021,,Second title,,,12,,,\n"
        )
    )
    expected = {"year": 2020, "doi": "10.1000/a", "title": "=Title", "authors": "A; B"}
    expected |= {"journal": "Journal", "cases": 40, "controls": 35, "country": "Peru"}
    expected |= {"assay": "16S"}
    assert data.studies.loc["11111111"].to_dict() == {key: expected[key] for key in STUDY_COLUMNS}
    save(to_export_table(data), path := tmp_path / f"export{suffix}")
    pd.testing.assert_frame_equal(ml.load(path).studies, data.studies)


@pytest.mark.usefixtures("real_data")
@pytest.mark.parametrize("name", ["atlas", "disbiome-paper", "combined-paper"])
def test_named_data_sets(tmp_path, name):
    data = ml.load(name)
    save(to_export_matrix(data), path := tmp_path / "export.tsv")
    assert_same_entities(ml.load(path), data)
    save(to_export_table(data), path)
    restored = ml.load(path)
    assert_same_entities(restored, data)
    assert restored.fingerprint() == data.fingerprint()
    pd.testing.assert_frame_equal(restored.studies, data.studies, check_categorical=False)
