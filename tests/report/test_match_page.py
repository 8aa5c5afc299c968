"""The page that `match` writes, tested in a browser."""

import re

import pandas as pd
import pytest
from browser import (
    MARKUP_NAMES,
    PHONE_VIEWPORT,
    VIEWPORTS,
    close_panel,
    count_injected_elements,
    download_csv,
    download_file,
    find_broken_words,
    get_pubmed_urls,
    get_row_names,
    is_within_viewport,
    load_current_url,
    move_in_history,
)
from support import make_study_table

import microbelink as ml
from microbelink.io.bibliography import format_bibtex
from microbelink.io.escaping import escape_formula
from microbelink.matching.pipeline import match
from microbelink.report.match_page import write_match_page

CROHN = "Crohn's disease"
HITS = "taxon,direction\nM00,raised\nM02,lowered\nM04,raised\nM06,raised\nM38,lowered\n"


@pytest.fixture
def table():
    records = make_study_table(0, studies=80).assign(direction="raised")
    return records.assign(study="3000" + records["study"])


def test_page_tables_equal_result_tables(open_page, write, table, tmp_path):
    result = match(write(HITS, "hits.csv"), table, disease="D02", model="ease")
    write_match_page(result, path := tmp_path / "a.html")
    page = open_page(path)
    for name in ("hits", "ranking", "next", "missed"):
        names = result.tables[name].iloc[:, 0].tolist()
        assert get_row_names(page, f"#{name}") == names[:15]
        assert [next(iter(row.values())) for row in download_csv(page, f"#{name}")] == names

    page.locator("#hits").get_by_label("Status").select_option("replicating")
    replicating = result.hits.query("status == 'replicating'")
    assert get_row_names(page, "#hits") == replicating["microbe"].tolist()
    assert 0 < len(replicating) < len(result.hits)
    page.locator("#hits tbody button").first.press("Enter")
    pmids = replicating["raised_in"].iloc[0].split("; ")
    assert get_pubmed_urls(page) == {f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/" for pmid in pmids}
    close_panel(page)

    page.locator("#ranking th").get_by_role("button", name="q").click()
    closest = result.ranking.loc[result.ranking["p_value"].idxmin()]
    page.locator("#ranking tbody tr").first.click()
    assert page.text_content("#panel h2") == closest["disease"]
    assert page.locator("#panel li button").all_text_contents() == closest["shared"].split("; ")
    assert len(get_pubmed_urls(page)) == closest["studies"]
    close_panel(page)

    page.locator("#missed tbody tr").first.click()
    assert len(get_pubmed_urls(page)) == result.missed["studies"].iloc[0]


@pytest.fixture(scope="module")
def named_result():
    """Return a result with real names, a misspelled hit and non-significant rows."""
    records = ml.load("example").records.query("body_site == 'gut'")
    study_numbers = records.groupby("disease").ngroup() + 3_000_000
    records = records.assign(study=study_numbers.astype(str), year=2020, authors="Doe J; Roe R")
    taxa = records.query("disease == @CROHN")
    signs = taxa["direction"].astype(str).map({"raised": 1.5, "lowered": -1.5}).fillna(0.1)
    hits = pd.DataFrame({"taxon": taxa["microbe"], "log2FoldChange": signs, "padj": 0.012})
    others = sorted(set(records["microbe"]) - set(taxa["microbe"]))[:20]
    other_hits = {"taxon": [*others, "Akkermansia mucinifila"], "padj": [0.8] * 20 + [0.01]}
    hits = pd.concat([hits, pd.DataFrame(other_hits).assign(log2FoldChange=0.2)])
    return match(hits, records, disease=CROHN, site="gut", model="ease")


@pytest.fixture(scope="module")
def named_page_path(named_result, tmp_path_factory):
    write_match_page(named_result, path := tmp_path_factory.mktemp("match") / "a.html")
    return path


@VIEWPORTS
def test_page_opens_with_answer_and_rules(open_page, named_page_path, named_result, viewport):
    page, about = open_page(named_page_path, viewport), named_result.about
    hit_count = len(named_result.hits) - 1
    assert page.text_content("h1").startswith(f"{hit_count} hits")
    answer = page.inner_text("#answer")
    assert answer.startswith(f"Your hits resemble the 1 earlier study of {CROHN}")
    assert f"(p = {about['disease_p_value']:.2g}): {hit_count} of {hit_count} were" in answer
    assert re.search(r"How reliable is that\? .* \d+% resembled .* \d+% those", answer)
    header = page.inner_text(".provenance")
    assert all(text in header for text in (about["rule"], about["direction_rule"], "gut, as given"))
    assert "mucinifila: did you mean Akkermansia muciniphila?" in page.inner_text("#unresolved")
    assert not re.search("`|--[a-z]", page.text_content("main"))

    assert re.search(r"-?1\.50.*0\.012", page.inner_text("#hits tbody tr"), re.DOTALL)
    assert get_row_names(page, "#enrichment") == named_result.enrichment["set"].head(15).tolist()
    assert get_row_names(page, "#studies")[0] == "Doe J et al. (2020)"
    assert download_file(page, "#studies", "BibTeX")[1] == format_bibtex(named_result.studies)
    assert page.get_by_role("navigation").get_by_role("link").count() == 6
    assert find_broken_words(page, "main table") == []
    assert is_within_viewport(page)


@VIEWPORTS
def test_url_restores_filters_and_panel(open_page, named_page_path, viewport):
    page = open_page(named_page_path, viewport)
    page.locator("#ranking input").fill("T2D")
    page.locator("#hits input").fill("e. coli")
    page.locator("#hits tbody button").click()
    load_current_url(page)
    assert page.inner_text("#panel h2") == "Escherichia coli"
    move_in_history(page, -1)
    assert not page.is_visible("#panel")
    assert get_row_names(page, "#hits") == ["Escherichia coli"]
    assert get_row_names(page, "#ranking") == ["Type 2 diabetes"]
    assert download_file(page, "#hits", "Download CSV")[0].endswith("microbe-e-coli_site-gut.csv")


def test_page_without_significant_rows_shows_enrichment(open_page, table, tmp_path):
    taxa = sorted(set(table["microbe"]))
    hits = pd.DataFrame({"taxon": taxa, "log2FoldChange": range(-9, len(taxa) - 9), "padj": 0.9})
    result = match(hits, table, disease="D02", model="ease")
    write_match_page(result, path := tmp_path / "a.html")
    page = open_page(path)
    assert page.inner_text("#answer").startswith("No taxon is significant")
    page.locator("#enrichment tbody tr").first.click()
    assert page.text_content("#panel h2") == result.enrichment["set"].iloc[0]


@pytest.mark.parametrize("disease", [None, MARKUP_NAMES[1]])
def test_page_escapes_names_and_fits_phone_viewport(open_page, table, tmp_path, disease):
    for entity_type, prefix in (("disease", "D"), ("microbe", "M")):
        table[entity_type] = table[entity_type].replace(
            {f"{prefix}{index:02}": name for index, name in enumerate(MARKUP_NAMES)}
        )
    associations = ml.load(table.drop(columns="body_site"), resolve=False)
    result = match(
        pd.DataFrame({"taxon": MARKUP_NAMES, "direction": "raised"}),
        associations,
        disease=disease,
        model="ease",
    )
    write_match_page(result, path := tmp_path / "a.html")
    page = open_page(path, PHONE_VIEWPORT)
    assert get_row_names(page, "#hits") == result.hits["microbe"].tolist()
    assert set(MARKUP_NAMES) <= set(get_row_names(page, "#ranking"))
    downloaded = [row["disease"] for row in download_csv(page, "#ranking")]
    assert downloaded == list(map(escape_formula, result.ranking["disease"]))
    for name in ("hits", "ranking", "next"):
        page.locator(f"#{name} tbody button").first.click()
        assert count_injected_elements(page) == 0
        close_panel(page)
    assert is_within_viewport(page)


def test_write_match_page_rejects_other_result(tmp_path):
    with pytest.raises(ml.InputError, match="a result of match"):
        write_match_page(ml.describe("example"), tmp_path / "a.html")
