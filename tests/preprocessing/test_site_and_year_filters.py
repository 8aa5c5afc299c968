import io

import pandas as pd
import pytest
from support import EVIDENCE_CSV, get_pairs, read_stdout_table

import microbelink as ml

TABLE = pd.read_csv(io.StringIO(EVIDENCE_CSV))


def test_time_split_runs_on_bugsigdb(run, real_data):
    split = "--split", "time", "--year", 2019
    table = read_stdout_table(run("evaluate", "bugsigdb-2022", *split, "--model", "popularity"))
    assert 0.5 < table["auroc"][0] < 0.95


def test_site_filter_excludes_other_sites():
    data = ml.load(TABLE, site=["Saliva", "skin"])
    assert get_pairs(data) == {("Gout", "a"), ("Acne", "c")}
    assert data.shape == (2, 2)
    assert {("Gout", "b"), ("Acne", "a")} <= get_pairs(data.other_sites)
    assert "1 record with no body site" in data.notes[-1]


@pytest.mark.parametrize(
    ("years", "studies"),
    [("2016:2018", "24"), (":2015", "1"), ("2020:", "35"), (2016, "4"), ((None, 2016), "14")],
)
def test_year_filter_includes_both_bounds(years, studies):
    assert set(ml.load(ml.load(TABLE), years=years).records["study"]) == set(studies)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (TABLE, {"site": "gt"}, "airway"),
        (TABLE, {"site": "eye"}, "gut.*oral.*skin"),
        (TABLE, {"years": "2020:2010"}, "2020:2010"),
        (TABLE, {"years": "1990:1999"}, "2015.*2021"),
        (TABLE.iloc[:, :2], {"site": "gut"}, "body.site"),
    ],
)
def test_invalid_filter_raises(data, options, message):
    with pytest.raises(ml.InputError, match=message):
        ml.load(data, **options)


def test_load_returns_associations_unchanged():
    data = ml.load(TABLE)
    assert ml.load(data) is data
