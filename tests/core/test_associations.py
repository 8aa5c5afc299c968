"""The record table: signatures, duplicates, studies and confirmed negatives."""

from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support import get_pairs, make_study_table

import microbelink as ml
from microbelink.model_selection.splits import SplitConfig
from microbelink.preprocessing.build import to_export_table

COLUMNS = ["disease", "microbe", "label", "study", "body_site", "direction"]
YEARS = {"1": 2010, "2": 2015, "3": 2020}
record_lists = st.lists(
    st.tuples(
        st.sampled_from("XY"),
        st.sampled_from("ab"),
        st.sampled_from([1, -1]),
        st.sampled_from(list(YEARS)),
        st.sampled_from(["gut", "oral"]),
        st.sampled_from(["raised", "lowered", "both", None]),
    ),
    min_size=1,
    max_size=20,
)


def load_records(records, **options):
    table = pd.DataFrame(records, columns=COLUMNS)
    return ml.load(table.assign(year=table["study"].map(YEARS)), resolve=False, **options)


def get_negative_pairs(data):
    return set(map(tuple, data.get_pair_names(*data.negatives.nonzero()).to_numpy()))


@given(record_lists)
def test_signatures_match_grouped_records(records):
    expected = defaultdict(set)
    for disease, microbe, label, study, site, direction in records:
        for kind in ("reported", "raised", "lowered") if label == 1 else ():
            if kind == "reported" or direction in (kind, "both"):
                expected[study, disease, site].add((kind, microbe))
    data = load_records(records)
    signatures, actual = data.signatures, defaultdict(set)
    for kind in ("reported", "raised", "lowered"):
        for index, column in zip(*getattr(signatures, kind).nonzero(), strict=True):
            study = signatures.study_names[signatures.study_codes[index]]
            site = signatures.site_names[signatures.site_codes[index]]
            disease = data.diseases[signatures.disease_indices[index]]
            actual[study, disease, site].add((kind, data.microbes[column]))
    assert actual == expected
    assert len(signatures) == len(expected)


@given(record_lists)
def test_deduplication_keeps_one_record_per_report(records):
    directions = defaultdict(set)
    for *key, direction in records:
        directions[tuple(key)] |= {direction} - {None}
    expected = [
        (*key, "both" if len(values) > 1 else next(iter(values), ""))
        for key, values in directions.items()
    ]
    table = to_export_table(load_records(records)).reindex(columns=COLUMNS)
    actual = table.astype(object).fillna("").itertuples(index=False, name=None)
    assert sorted(actual) == sorted(expected)


@given(record_lists, st.sampled_from(["gut", "oral"]), st.sampled_from(list(YEARS.values())))
def test_filters_apply_to_negatives(records, site, year):
    selected = [record for record in records if record[4] == site and YEARS[record[3]] <= year]
    assume(selected)
    positives = {record[:2] for record in selected if record[2] == 1}
    options = {"site": site, "years": (None, year)}
    for data in (load_records(records, **options), ml.load(load_records(records), **options)):
        assert get_pairs(data) == positives
        assert get_negative_pairs(data) == {record[:2] for record in selected} - positives
        assert set(data.studies.index) == {record[3] for record in selected}


@given(record_lists)
def test_export_round_trip_keeps_negatives_and_directions(records):
    data = load_records(records)
    exported = to_export_table(data)
    restored = ml.load(exported, resolve=False)
    assert restored.fingerprint() == data.fingerprint()
    tables = to_export_table(restored), exported
    pd.testing.assert_frame_equal(
        *(table.sort_values(COLUMNS[:5], ignore_index=True) for table in tables)
    )


def test_negative_without_site_applies_to_every_site():
    data = load_records([("X", "a", 1, "1", "gut", None), ("X", "b", -1, None, None, None)])
    assert get_negative_pairs(ml.load(data, site="gut", years=2010)) == {("X", "b")}


@pytest.mark.parametrize("split", ["studies", "time"])
def test_split_holds_out_negatives_with_their_study(split):
    table = make_study_table(0).assign(label=1)
    negatives = table.drop_duplicates("study").assign(microbe=lambda rows: "N" + rows["study"])
    data = ml.load(pd.concat([table, negatives.assign(label=-1)]))
    for fold in SplitConfig(split, year=2015 if split == "time" else None).iter_splits(data):
        studies = set(fold.train.records["study"])
        assert set(fold.train.studies.index) == studies < set(data.studies.index)
        assert {microbe[1:] for _, microbe in get_negative_pairs(fold.train)} == studies


def test_dropped_pair_does_not_become_negative():
    data = load_records([("X", "a", 1, "1", "gut", None), ("X", "a", -1, "2", "oral", None)])
    assert data.drop_pairs(np.array([0]), np.array([0])).negatives.nnz == 0


def test_study_table_has_earliest_year_and_unambiguous_doi():
    table = pd.DataFrame(
        [(1, "10.1000/a", 2012), (1, None, 2011), (2, "10.1000/b", 2013), (3, "10.1000/b", 2014)],
        columns=["pmid", "doi", "year"],
    ).assign(disease="X", microbe=list("abcd"))
    data = ml.load(table)
    for studies in (data.studies, ml.load(data, [[1]]).studies):
        assert studies["year"].to_dict() == {"1": 2011, "2": 2013, "3": 2014}
        assert studies["doi"].dropna().to_dict() == {"1": "10.1000/a"}
    assert "doi" not in data.records


@pytest.mark.parametrize("other_direction", ["raised", None])
def test_fingerprint_hashes_both_as_missing(other_direction):
    first, second = (
        load_records([("X", "a", 1, "1", "gut", value), ("X", "b", 1, "1", "gut", other_direction)])
        for value in ("both", None)
    )
    assert first.fingerprint() == second.fingerprint()


@pytest.mark.parametrize(("study_count", "expected"), [(4, False), (5, True)])
def test_can_split_by_study_from_five_studies(study_count, expected):
    assert ml.load(make_study_table(0, studies=study_count)).can_split_by_study() is expected
