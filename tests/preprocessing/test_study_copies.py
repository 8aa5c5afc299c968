"""One study under several identifiers."""

import pandas as pd
import pytest

from microbelink.core.schema import normalize_columns
from microbelink.preprocessing.studies import reconcile_studies

TITLE = "Gut microbiome alterations in gout"


def build_study(study, microbes, source, **columns):
    table = {"disease": "Gout", "microbe": list(microbes), "study": study, "source": source}
    return pd.DataFrame(table | columns)


def list_studies(*tables):
    table = pd.concat(tables, ignore_index=True).assign(label=1)
    table = normalize_columns(table.astype({"disease": "category", "microbe": "category"}))
    return sorted(reconcile_studies(table)[0]["study"].astype("str").fillna("none").unique())


@pytest.mark.parametrize(
    ("title", "authors", "year", "is_copy"),
    [
        (TITLE.upper() + ".", None, 2010, True),
        ("Gut microbiota alterations in gout", "Doe J; et al.", 2017, True),
        ("Gut microbiota alterations in gout", "Roe R; et al.", 2017, False),
        ("Gut microbiota alterations in gout", "Doe J; et al.", 2019, False),
    ],
)
def test_similar_titles_need_same_author_and_year(title, authors, year, is_copy):
    original = build_study("7", "ab", "x", title=TITLE, authors="Doe JA; Roe R", year=2017)
    other = build_study("disbiome:1", "c", "y", title=title, authors=authors, year=year)
    assert list_studies(original, other) == (["7"] if is_copy else ["7", "disbiome:1"])


def test_equal_findings_do_not_merge_different_titles():
    first = build_study("7", "abcd", "x", title=TITLE)
    second = build_study("10.1000/a", "abcd", "y", title="An unrelated title of another paper")
    assert len(list_studies(first, second)) == 2


def test_preprint_merges_with_paper_in_same_source():
    microbes = list(map(str, range(20)))
    studies = build_study("7", microbes, "x"), build_study("10.1101/1", microbes, "x")
    assert list_studies(*studies) == ["7"]


@pytest.mark.parametrize(
    ("microbe", "source", "count"),
    [("a", "microphenodb", 1), ("z", "microphenodb", 2), ("a", "y", 2)],
)
def test_incremented_pmid(microbe, source, count):
    studies = build_study("16000001", "abc", "hmdad"), build_study("16000008", microbe, source)
    assert len(list_studies(*studies)) == count


@pytest.mark.parametrize(("year", "count"), [(2016, 2), (2012, 3)])
def test_partial_copy_needs_year_that_fits_pmid(year, count):
    dated = build_study("27000000", "z", "disbiome", year=2016)
    original = build_study("10.1000/a", "abcdefg", "disbiome", year=year)
    assert (
        len(list_studies(dated, original, build_study("27600000", "ab", "microphenodb"))) == count
    )


def test_uncited_copy_takes_study_of_original():
    studies = build_study("disbiome:1", "ab", "disbiome"), build_study(None, "a", "microphenodb")
    assert list_studies(*studies) == ["disbiome:1"]
