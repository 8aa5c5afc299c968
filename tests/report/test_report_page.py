"""The report, tested in a browser."""

import json
import re
from importlib.resources import files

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
    read_payload,
)
from support import make_study_table

import microbelink as ml
from microbelink.analysis.evidence import evidence
from microbelink.core.schema import BOTH
from microbelink.io.bibliography import format_bibtex
from microbelink.io.escaping import escape_formula
from microbelink.models.flags import FLAGS
from microbelink.report import provenance, report_page
from microbelink.report.report_page import write_report

CROHN = "Crohn's disease"
IBD = "Inflammatory bowel disease"
SPECIES = "Prevotella intermedia"


def write_without_backtest(data, path, *arguments, **options):
    """Write a report with no back-test, which test_report.py covers and which takes five fits."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(report_page, "run_backtest", lambda *_: None)
        write_report(data, path, *arguments, **options)
    return path


@pytest.fixture(scope="module")
def example_report_path(tmp_path_factory):
    write_report("example", path := tmp_path_factory.mktemp("report") / "example.html")
    return path


@pytest.fixture(scope="module")
def ranked():
    return ml.predict("example", disease=CROHN, top=None, include_implied=False)


@pytest.fixture(scope="module")
def studies():
    """Return data in which Crohn's disease, a subtype of IBD, has a consensus and two sites."""
    table = make_study_table(0, diseases=6, studies=60)
    table["study"] = "3000" + table["study"]
    table["direction"] = ["raised", "raised", "lowered", None] * (len(table) // 4)
    table["disease"] = table["disease"].replace({"D00": CROHN, "D02": IBD})
    table["microbe"] = table["microbe"].replace({"M00": "Prevotella", "M38": SPECIES})
    records = table[table["disease"].isin([CROHN, IBD])].drop_duplicates("study")
    oral = records.assign(microbe="Prevotella", body_site="oral").head(2)
    table = pd.concat([table, records.assign(microbe="Akkermansia", direction="raised"), oral])
    citation = {"authors": "Doe J; Roe R", "title": "Title " + table["study"], "cases": 12}
    return ml.load(table.assign(**citation, controls=30).reset_index(drop=True))


@pytest.fixture(scope="module")
def study_model(studies):
    return ml.Ensemble().fit(studies)


@pytest.fixture(scope="module")
def study_report_path(studies, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "studies.html"
    return write_without_backtest(studies, path, disease="D03")


def search_entity(page, text):
    page.fill("#search", text)
    page.keyboard.press("Enter")
    return page.text_content("#entity-name")


def test_search_finds_names_aliases_and_identifiers(open_page, example_report_path):
    page = open_page(example_report_path)
    for query, name in [
        ("crohns", CROHN),
        ("E. coli", "Escherichia coli"),
        ("NCBITaxon:853", "Faecalibacterium prausnitzii"),
        ("TYPE 2", "Type 2 diabetes"),
        ("Segatella copri", "Prevotella copri"),
    ]:
        assert search_entity(page, query) == name


def test_search_lists_fuzzy_match_without_selecting(open_page, example_report_path):
    page = open_page(example_report_path)
    initial_name = page.text_content("#entity-name")
    assert search_entity(page, "Akermansia mucinifila") == initial_name
    assert "no such name" in page.text_content("#search-results")
    page.get_by_role("option", name="Akkermansia muciniphila").click()
    assert page.text_content("#entity-name") == "Akkermansia muciniphila"


@VIEWPORTS
def test_url_restores_view_after_reload_and_history(open_page, example_report_path, viewport):
    page = open_page(example_report_path, viewport)

    def get_view():
        panel_title = page.is_visible("#panel") and page.text_content("#panel h2")
        tab = page.text_content("[role=tab][aria-selected=true]")
        return page.title(), tab, get_row_names(page, "#tab-panel"), panel_title

    views = [get_view()]
    for action in (
        lambda: search_entity(page, "parkinson"),
        lambda: page.click("#tab-candidates"),
        lambda: page.get_by_label("Taxonomic rank").select_option("species"),
        lambda: page.locator("#tab-panel th").get_by_role("button", name="Microbe").click(),
        lambda: page.locator("#tab-panel tbody button").first.click(),
    ):
        action()
        assert get_view() not in views
        views.append(get_view())
    assert views[-1][0].startswith("Parkinson's disease")
    load_current_url(page)
    assert get_view() == views[-1]
    for expected in reversed(views[:-1]):
        move_in_history(page, -1)
        assert get_view() == expected
    move_in_history(page, len(views) - 1)
    assert get_view() == views[-1]

    close_panel(page)
    page.get_by_role("navigation").get_by_role("link", name="Trust").click()
    load_current_url(page)
    assert get_view() == views[-2]
    assert 0 < page.locator("#backtest").bounding_box()["y"] < 120


def test_back_closes_panel_of_sent_link(open_page, example_report_path):
    pair = {"panel": "pair", "panel.disease": "crohns", "panel.microbe": "E. coli"}
    page = open_page(example_report_path, disease="crohns", **pair)
    assert page.text_content("#panel h2") == f"Escherichia coli in {CROHN}"
    move_in_history(page, -1)
    assert not page.is_visible("#panel")
    assert page.text_content("#entity-name") == CROHN


def test_url_reports_unknown_values(open_page, example_report_path):
    page = open_page(example_report_path, microbe="Akermansia mucinifila", panel="constructor")
    assert page.text_content("#panel h2") == "Not on this page"
    close_panel(page)
    assert "no microbe named “Akermansia mucinifila”" in page.text_content("#entity-name")
    page.get_by_role("button", name="Akkermansia muciniphila").first.click()
    assert page.text_content("[role=tab][aria-selected=true]") == "Known"
    assert page.title().startswith("Akkermansia muciniphila")

    page = open_page(example_report_path, disease=CROHN, **{"list.taxonomic-rank": "tribe"})
    assert get_row_names(page, "#tab-panel") == []


@VIEWPORTS
def test_typing_finds_synonyms_without_scrolling(open_page, example_report_path, viewport):
    page = open_page(example_report_path, viewport, disease="Rheumatoid arthritis")
    for selector in ("#tab-panel input", "#search"):
        page.focus(selector)
        scroll_position = page.evaluate("scrollY")
        page.keyboard.type("segatella c")
        assert page.evaluate("scrollY") == scroll_position > 0
    assert get_row_names(page, "#tab-panel") == ["Prevotella copri"]
    style = page.locator("#tab-panel .taxon").evaluate("name => getComputedStyle(name).fontStyle")
    assert style == "italic"


def test_phone_layout_keeps_words_whole(open_page, example_report_path):
    page = open_page(example_report_path, PHONE_VIEWPORT, disease=CROHN)
    assert page.get_by_role("navigation").get_by_role("link").count() == 4
    for tab in ("known", "candidates", "similar"):
        page.click(f"#tab-{tab}")
        assert find_broken_words(page, "#entity") == []
        assert page.locator("#entity .scroll").evaluate("box => box.scrollWidth <= box.clientWidth")


def test_print_shows_whole_list(open_page, example_report_path, ranked):
    page = open_page(example_report_path, disease=CROHN, tab="candidates")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert get_row_names(page, "#tab-panel") == ranked["microbe"].tolist()
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert len(get_row_names(page, "#tab-panel")) == 15 < len(ranked)


@VIEWPORTS
def test_header_and_download_name_state_restrictions(open_page, studies, tmp_path, viewport):
    data = ml.load(studies, site="gut", taxon_rank="genus", years="2012:2016")
    page = open_page(write_without_backtest(data, tmp_path / "a.html", "ease"), viewport)
    assert page.text_content("h1").endswith("(gut, genus, 2012–2016)")
    header = " ".join(page.inner_text(".provenance").split())
    assert f"{data.evidence['study'].nunique()} studies, published 2012–2016" in header
    assert re.search("site: gut.*rank: genus.*only 2012–2016", header)
    assert not re.search("`|--[a-z]", page.text_content("main"))
    search_entity(page, CROHN)
    page.get_by_label("Consensus").select_option("raised")
    expected = "crohns-disease_evidence_consensus-raised_site-gut_rank-genus_years-2012-2016.csv"
    assert download_file(page, "#tab-panel", "Download CSV")[0] == expected


def test_candidate_tables_equal_predict(open_page, study_report_path, study_model):
    page = open_page(study_report_path, tab="candidates")
    expected = study_model.predict("D03", top=None, include_implied=False)
    assert get_row_names(page, "#tab-panel") == expected["microbe"].head(15).tolist()
    downloaded = pd.DataFrame(download_csv(page, "#tab-panel"))
    assert set(downloaded) == set(expected)
    for name in ("microbe", "rank", "body_site", "direction"):
        assert downloaded[name].tolist() == expected[name].astype(str).tolist()
    assert downloaded["probability"].astype(float).tolist() == pytest.approx(
        expected["probability"].tolist(), 1e-3
    )
    assert re.search(r"%.*(raised|lowered|either way).*oral", page.text_content("tbody tr"))
    assert "cut" not in page.text_content("#tab-panel [role=status]")

    search_entity(page, "Akkermansia")
    page.click("#tab-candidates")
    diseases = study_model.predict(microbe="Akkermansia", top=15)["disease"]
    assert get_row_names(page, "#tab-panel") == diseases.tolist()


def test_filters_combine_and_apply_to_download(open_page, example_report_path, ranked):
    page = open_page(example_report_path, disease=CROHN, tab="specific")
    specific = ml.predict("example", disease=CROHN, sort="specific", top=15)
    assert get_row_names(page, "#tab-panel") == specific["microbe"].tolist() != []

    page.click("#tab-candidates")
    page.get_by_label("Taxonomic rank").select_option("species")
    page.get_by_label("Reported at").select_option("oral")
    oral = ml.load("example", site="oral").microbes
    expected = ranked.query("taxon_rank == 'species' and microbe in @oral")["microbe"].tolist()
    assert 0 < len(expected) < len(oral)
    assert [row["microbe"] for row in download_csv(page, "#tab-panel")] == expected
    page.locator("#tab-panel input").fill("no such microbe")
    assert get_row_names(page, "#tab-panel") == []
    assert page.get_by_role("button", name="Download CSV").is_disabled()


def test_atlas_filtered_lists_are_heads_of_predict(open_page, real_data, tmp_path):
    atlas = ml.load("atlas")
    path = write_without_backtest(atlas, tmp_path / "atlas.html")
    assert path.stat().st_size < 15e6
    page = open_page(path)
    ranked = ml.predict(atlas, top=None, include_implied=False)
    in_gut = ranked["microbe"].isin(atlas.records.query("body_site == 'gut'")["microbe"])
    masks = {
        "list.taxonomic-rank=genus&list.reported-at=gut&list.flags=unflagged": in_gut
        & ranked["taxon_rank"].eq("genus")
        & ranked["flags"].eq(""),
        "list.direction=lowered": ranked["direction"].eq("lowered"),
    }
    for filters, mask in masks.items():
        lists = page.evaluate(
            """([diseases, filters]) => diseases.map(disease => {
                const view = `${new URLSearchParams({disease})}&tab=candidates&list.rows=40`;
                history.replaceState({}, "", `#${view}&${filters}`);
                dispatchEvent(new Event("popstate"));
                const getTexts = (selector) =>
                    [...document.querySelectorAll(selector)].map(element => element.textContent);
                const [status] = getTexts("#tab-panel [role=status]");
                return [getTexts("#tab-panel tbody .link"), status];
            })""",
            [atlas.diseases.tolist(), filters],
        )
        expected_lists = ranked[mask].groupby("disease")["microbe"].agg(list)
        for disease, (names, status) in zip(atlas.diseases, lists, strict=True):
            expected = expected_lists.get(disease, [])
            assert names == expected[: len(names)], disease
            assert "The list is cut" in status or f" of {len(expected)}" in status or not expected
        assert sum(len(names) for names, _ in lists) > 10 * len(lists)
        assert lists[atlas.find("disease", "Colon cancer")][0]


def test_candidate_panel_matches_explain(open_page, study_report_path, study_model):
    page = open_page(study_report_path, tab="candidates")
    assert_first_panel_matches_explain(page, study_model, "D03")


def test_site_report_withholds_other_sites_of_user_data(open_page, studies, tmp_path):
    records = studies.records.astype("str")
    private = {"disease": "Hidden disease", "microbe": "Hidden taxon", "study": "Hidden study"}
    oral = records.head(1).assign(body_site="oral")
    hidden = [oral.assign(**{column: value}) for column, value in private.items()]
    data = ml.load(pd.concat([records, *hidden], ignore_index=True), site="gut")
    path = write_without_backtest(data, tmp_path / "a.html", disease=CROHN)
    payload = read_payload(path)
    assert "Hidden" not in json.dumps(payload) + path.read_text("utf-8")
    assert payload["records"]["length"] == len(data.records)
    assert_first_panel_matches_explain(open_page(path, tab="candidates"), data, CROHN)


def assert_first_panel_matches_explain(page, source, disease):
    page.locator("#tab-panel tbody tr").first.click()
    explanation = ml.explain(source, disease, get_row_names(page, "#tab-panel")[0])
    drivers, reports = explanation.drivers.set_index("driver"), explanation.reports
    cited_count = 0
    for driver in page.locator("#panel .driver").all():
        label = driver.locator("b").first.text_content().lower()
        times = float(driver.locator(".ratio").text_content().rstrip("×"))
        assert times == pytest.approx(drivers.loc[label, "times"], rel=0.06)
        if not (summary := driver.locator("summary")).count():
            continue
        counts = re.search(r"in \d+ of \d+ ", summary.text_content())[0]
        assert counts in drivers.loc[label, "because"]
        summary.click()
        driver.locator("a").first.wait_for()
        pmids = {text.split()[-1] for text in driver.locator("a").all_text_contents()}
        assert len(pmids) == int(counts.split()[1])
        assert pmids <= set(reports.loc[reports["driver"] == label, "study"])
        cited_count += 1
    assert cited_count


def test_flags_name_their_links(open_page, studies, tmp_path, monkeypatch):
    monkeypatch.setattr(provenance, "is_named_data", lambda _: True)  # To cite other sites.
    records = studies.records.query("microbe != @SPECIES or disease != @CROHN")
    oral = records.head(1).assign(disease=CROHN, microbe="Akkermansia", body_site="oral")
    is_replaced = records["disease"].eq(CROHN) & records["microbe"].eq("Akkermansia")
    gut = records.head(2).assign(disease=[IBD, "D04"], body_site="gut")
    gut["microbe"] = ["Akkermansia", SPECIES]
    data = ml.load(pd.concat([records[~is_replaced], oral, gut], ignore_index=True), site="gut")
    path = write_without_backtest(data, tmp_path / "a.html", "ease")
    for microbe, flag, expected in [
        (SPECIES, "parent taxon known", f"Prevotella in {CROHN} · gut"),
        ("Akkermansia", "broader disease", f"Akkermansia in {IBD} · gut"),
        ("Akkermansia", "another site", f"Akkermansia in {CROHN} · oral · 1 study"),
    ]:
        page = open_page(path, panel="pair", **{"panel.disease": CROHN, "panel.microbe": microbe})
        summary = page.locator("#panel li", has_text=flag).locator("summary")
        assert summary.text_content().startswith(expected)


@VIEWPORTS
def test_evidence_row_and_panel_equal_evidence(open_page, study_report_path, studies, viewport):
    page = open_page(study_report_path, viewport, disease="IBD")
    result = evidence(studies, disease=IBD)
    queries = ["direction == 'raised' and direction_q <= 0.05", "specificity_q <= 0.05"]
    for group, query in zip(page.locator(".consensus ul").all(), queries, strict=True):
        expected = result.main.query(query)["microbe"].tolist()
        assert group.locator("button").all_text_contents() == expected
    columns = ["microbe", "body_site", "studies", "raised", "lowered", "direction"]
    downloaded = pd.DataFrame(download_csv(page, "#tab-panel"))[columns]
    assert downloaded.to_numpy().tolist() == result.main[columns].astype(str).to_numpy().tolist()
    bibtex = download_file(page, "#tab-panel", "BibTeX")[1]
    assert sorted(bibtex.strip().split("\n\n")) == sorted(
        format_bibtex(result.studies).strip().split("\n\n")
    )

    page.locator("#tab-panel input").fill("prevotella")
    rows = result.main[result.main["microbe"].str.startswith("Prevotella")]
    assert rows["body_site"].nunique() == 2
    for index, row in enumerate(rows.itertuples()):
        page.locator("#tab-panel tbody tr").nth(index).click()
        pmids = f"{row.raised_in}; {row.lowered_in}; {row.other_in}".replace(";", "").split()
        assert get_pubmed_urls(page) == {f"https://pubmed.ncbi.nlm.nih.gov/{x}/" for x in pmids}
        text = page.text_content("#panel")
        assert page.text_content("#panel dd") == str(row.studies) == str(len(pmids))
        assert not row.raised or f"Raised: {row.raised} stud" in text
        assert re.search(rf"Doe J et al. \(20..\)Title {pmids[0]}12 cases, 30 controls", text)
        close_panel(page)


def test_short_study_number_is_not_linked(open_page, tmp_path):
    table = pd.DataFrame({"disease": "A", "microbe": "x", "study": ["12345", "123456"]})
    page = open_page(write_without_backtest(table, tmp_path / "a.html", "ease"))
    page.locator("#tab-panel tbody tr").click()
    assert "Study 12345" in page.locator("#panel li b").all_text_contents()
    assert get_pubmed_urls(page) == {"https://pubmed.ncbi.nlm.nih.gov/123456/"}


def test_page_supports_keyboard_navigation(open_page, example_report_path, ranked):
    page = open_page(example_report_path)
    keyboard = page.keyboard

    def move_focus_to(selector):
        for _ in range(40):
            keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"{selector} has no focus after 40 Tab presses")

    move_focus_to("#search")
    keyboard.type("crohn")
    keyboard.press("Enter")
    move_focus_to("[role=tab]")
    keyboard.press("ArrowRight")
    move_focus_to("#tab-panel tbody button")
    keyboard.press("Enter")
    assert page.text_content("#panel h2") == f"{ranked['microbe'][0]} in {CROHN}"
    close_panel(page)
    assert page.text_content(":focus") == ranked["microbe"][0]

    move_focus_to(".cell")
    keyboard.press("ArrowDown")
    keyboard.press("ArrowRight")
    label = page.locator("#heatmap tbody tr").nth(1).locator("td").nth(1).get_attribute("title")
    keyboard.press("Enter")
    assert label.startswith(page.text_content("#panel h2") + ":")
    close_panel(page)

    keyboard.press("/")
    keyboard.type("obesity")
    keyboard.press("Enter")
    move_focus_to("[role=tab]")
    keyboard.press("ArrowLeft")
    move_focus_to("button.node.disease")
    neighbor = page.text_content(":focus")
    keyboard.press("Enter")
    assert page.text_content("#entity-name") == neighbor != "Obesity"


def test_heatmap_and_network_match_data(open_page, study_report_path, studies, study_model):
    page = open_page(study_report_path)
    records = studies.records.assign(sign=lambda table: table["direction"].astype(object))
    records["sign"] = records["sign"].map({"raised": 1, "lowered": -1})
    margins = records.drop_duplicates(["microbe", "disease", "study", "sign"])
    margins = margins.groupby(["microbe", "disease"])["sign"].sum()
    cells = page.locator("#heatmap td.cell").evaluate_all(
        "cells => cells.map(cell => [cell.title, cell.innerText])"
    )
    assert len(cells) > 100
    for title, symbol in cells:
        margin = margins.get(tuple(title.partition(":")[0].split(" in ")))
        assert (
            symbol in ("", "○")
            if margin is None
            else symbol == "■▲▼"[(margin > 0) + 2 * (margin < 0)]
        )

    page.get_by_role("tab", name="Network").click()
    linked = set(records.query("disease == 'D03'")["microbe"])
    assert set() < set(page.locator(".node.known").all_text_contents()) <= linked
    top_candidates = study_model.predict("D03", top=6)["microbe"].tolist()
    assert page.locator(".node.candidate").all_text_contents() == top_candidates


def test_page_escapes_names_and_fits_phone_viewport(open_page, tmp_path):
    table = make_study_table(1, diseases=len(MARKUP_NAMES), microbes=12, studies=20)
    for entity_type in ("disease", "microbe"):
        names = sorted(set(table[entity_type]))
        table[entity_type] = table[entity_type].replace(
            dict(zip(names, MARKUP_NAMES, strict=False))
        )
    table["study"] = [MARKUP_NAMES[int(study) % 3] + study for study in table["study"]]
    associations = ml.load(table, resolve=False)
    write_report(associations, path := tmp_path / "a.html", "ease", title=MARKUP_NAMES[1])
    page = open_page(path, PHONE_VIEWPORT)
    assert page.text_content("h1") == MARKUP_NAMES[1]
    page.locator("details[data-table=microbes] summary").click()
    page.wait_for_selector("details[data-table=microbes] table")
    downloaded = {row["microbe"] for row in download_csv(page, "details[data-table=microbes]")}
    assert downloaded == set(map(escape_formula, associations.microbes)) >= {"'" + MARKUP_NAMES[2]}
    for name in set(MARKUP_NAMES) & set(associations.diseases):
        assert search_entity(page, name) == name
        for tab in page.get_by_role("tab").all():
            tab.click()
            assert is_within_viewport(page)
        page.locator("button.node").first.click()
        assert name in page.text_content("#panel h2")
        assert count_injected_elements(page) == 0
        close_panel(page)


def test_panel_describes_every_flag():
    script = (files("microbelink.report") / "assets" / "panel.js").read_text("utf-8")
    assert [flag for flag in FLAGS if f'"{flag}":' not in script] == []


def test_page_reports_missing_backtest_for_small_data(open_page, tmp_path):
    write_report(pd.DataFrame({"disease": ["A"], "microbe": ["x"]}), path := tmp_path / "a.html")
    page = open_page(path)
    assert "no usable back-test" in page.text_content(".verdict")
    page.click("#tab-candidates")
    assert "No candidate is left" in page.text_content("#tab-panel")
    page.get_by_role("tab", name="Network").click()
    assert page.locator(".node").all_text_contents() == ["A", "x"]


def test_record_with_both_directions_shows_no_direction(open_page, tmp_path):
    associations = ml.load(pd.DataFrame({"disease": ["A"], "microbe": ["x"]}))
    associations = associations.replace_evidence(associations.evidence.assign(direction=BOTH))
    write_report(associations, path := tmp_path / "a.html", "ease")
    page = open_page(path)
    page.locator("#heatmap td.cell").click()
    assert page.text_content("#panel h3") == "No direction: 1 study"
    assert "raised" not in page.text_content("#heatmap")
