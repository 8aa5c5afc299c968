import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control
from support import read_stdout_table

import microbelink as ml
from microbelink.core.notes import to_note

CROHNS = "Crohn's disease"
COLUMNS = ["disease", "microbe", "study", "direction", "body_site"]
GUT = ["Bacteroides", "Dorea", "Alistipes", "Coprococcus", "Sutterella", "Dialister", "Bilophila"]
ORAL = ["Rothia", "Neisseria", "Gemella", "Treponema"]
HITS = {"Roseburia": -1, "Escherichia coli": 1, "Akkermansia": 1, "Blautia": -1}


def make_records(disease, study, site, **directions):
    pairs = ((name.replace("_", " "), direction) for name, direction in directions.items())
    return [(disease, name, str(study), direction, site) for name, direction in pairs]


@pytest.fixture(scope="module")
def table():
    rows = [
        *make_records(
            CROHNS, 1, "gut", Roseburia="down", Escherichia_coli="up", Akkermansia="down"
        ),
        *make_records(CROHNS, 2, "gut", Roseburia="down", Blautia="up", Veillonella="up"),
        *make_records(CROHNS, 3, "gut", Blautia="down", Veillonella="up", Escherichia="up"),
        *make_records(CROHNS, 4, "oral", Rothia="up", Dorea="up"),
        *make_records(
            "Obesity", 5, "gut", Roseburia="up", Escherichia_coli="down", Bacteroides="up"
        ),
        *make_records("Periodontitis", 6, "oral", **dict.fromkeys(ORAL, "up")),
        *make_records("Dental caries", 7, None, Rothia="up", Neisseria="up", Gemella="up"),
        *make_records("Periodontitis", 8, "oral", **dict.fromkeys(ORAL, "up")),
    ]
    for study in range(10, 16):
        rows += make_records("Asthma", study, "gut", **dict.fromkeys(GUT[: study - 8], "up"))
    return pd.DataFrame(rows, columns=COLUMNS)


@pytest.fixture(scope="module")
def data(table):
    return ml.load(table)


def match_with_popularity(hits, data, **options):
    return ml.match(hits, data, **{"model": "popularity", "site": "gut", **options})


def test_ranking_counts_overlap_and_directions(data):
    result = match_with_popularity(HITS, data)
    ranking = result.main.set_index("disease")
    # Asthma has the most studies, but nothing in common with the hits; Obesity is their opposite.
    assert list(ranking.index) == [CROHNS, "Asthma", "Obesity"]
    counts = ["rank", "overlap", "same_direction", "opposite_direction", "studies"]
    expected = [[1, 4, 2, 1, 3], [2, 0, 0, 0, 6], [3, 2, 0, 2, 1]]
    assert ranking[counts].to_numpy().tolist() == expected
    assert ranking.at[CROHNS, "agreement"] == pytest.approx(2 / 3)
    assert ranking.at["Obesity", "shared"] == "Escherichia coli; Roseburia"
    assert ranking.at[CROHNS, "p_value"] < 0.2 < ranking.at["Obesity", "p_value"]
    assert ranking["q_value"].to_numpy() == pytest.approx(
        false_discovery_control(ranking["p_value"])
    )
    assert result.about["site"] == "gut"
    assert (
        match_with_popularity(HITS, data, reverse=True)
        .ranking.set_index("disease")
        .at["Obesity", "agreement"]
        == 1
    )


def test_small_data_is_not_restricted_to_a_site(data):
    result = match_with_popularity([*ORAL, "Dorea"], data, site=None, disease=CROHNS)
    assert (result.about["site"], result.about["site_source"]) == ("", "not restricted")
    assert set(result.ranking["disease"]) == set(data.diseases)
    assert result.hits.set_index("microbe").at["Dorea", "body_sites"] == "oral"
    assert set(result.records["body_site"]) == {"oral"}
    assert result.studies.set_index("study").at["6", "body_site"] == "oral"
    about = match_with_popularity(["Dorea"], data, site="stool").about
    assert (about["site"], about["site_source"]) == ("gut", "given")


def test_site_is_inferred_only_from_unambiguous_hits():
    rows = []
    for study in range(500):
        rows += make_records("Asthma", study, "gut", **dict.fromkeys([*GUT, "Blautia"], "up"))
        oral = dict.fromkeys([*ORAL, "Veillonella", "Blautia"], "up")
        rows += make_records("Periodontitis", 500 + study, "oral", **oral)
    data = ml.load(pd.DataFrame(rows, columns=COLUMNS))
    result = match_with_popularity(GUT, data, site=None, disease="Periodontitis")
    assert (result.about["site"], result.about["site_source"]) == ("gut", "inferred")
    assert set(result.hits["status"]) == {"unstudied"}
    ambiguous = match_with_popularity([*ORAL[:2], *GUT[:2]], data, site=None)
    assert ambiguous.about["site_source"] == "not restricted"


def test_hit_is_not_new_if_the_probable_site_has_no_study(data):
    result = match_with_popularity(ORAL, data, site=None, disease="Obesity")
    assert set(result.hits["status"]) == {"unstudied"}


def test_page_text_names_no_parameter_or_table(data):
    notes = [
        to_note(note)
        for note in match_with_popularity(HITS, data, disease=CROHNS, reverse=True, site=None).notes
    ]
    assert sum(not note.page_text for note in notes) >= 2
    assert any("`site`" in note and "all sites" in note.page_text for note in notes)
    assert not any("`" in note.page_text or "(table" in note.page_text for note in notes)


def test_match_ignores_order_and_duplicates(table, data):
    shuffled = pd.concat([table, table.iloc[:3]]).sample(frac=1, random_state=0)
    first = match_with_popularity(HITS, data, disease=CROHNS)
    second = match_with_popularity(dict(reversed(HITS.items())), shuffled, disease=CROHNS)
    for name in first.tables:
        pd.testing.assert_frame_equal(first.tables[name], second.tables[name])


class RecordingModel:
    """Scores Bacteroides highest, and records the links of each training set."""

    def __init__(self, training_links):
        self.record_links = lambda links: training_links.append(links)

    def fit(self, data):
        self.record_links(
            set(data.records[["disease", "microbe"]].itertuples(index=False, name=None))
        )

    def score(self, diseases, microbes):
        return np.tile(microbes == "Bacteroides", (len(diseases), 1))


def test_match_assigns_status_to_each_hit(data):
    training_links = []
    hits = HITS | {"Bacteroides": 1, "Dorea": 1, "Escherichia-Shigella": 1}
    result = ml.match(
        hits, data, disease="crohns", site="gut", model=RecordingModel(training_links)
    )
    hit_table = result.hits.set_index("microbe")
    assert hit_table["status"].to_dict() == {
        "Roseburia": "replicating",
        "Escherichia coli": "replicating",
        "Akkermansia": "contradicting",
        "Blautia": "mixed",
        "Bacteroides": "predicted",
        "Dorea": "unexpected",
        "Escherichia-Shigella": "replicating",
    }
    assert hit_table.loc["Blautia", ["raised_in", "lowered_in"]].tolist() == ["2", "3"]
    assert hit_table.at["Roseburia", "lowered_in"] == "1; 2"
    assert "known at another site" in hit_table.at["Dorea", "flags"]
    assert hit_table.at["Escherichia-Shigella", "known_relatives"] == "Escherichia coli"
    assert len(result.records) == 7
    assert result.missed["microbe"].tolist() == ["Veillonella"]
    # The hits are excluded from training for `predicted`, and included for `next`.
    assert [(CROHNS, "Bacteroides") in links for links in training_links] == [False, True]
    assert not {*hits, "Veillonella"} & set(result.next["microbe"])


def test_status_for_undirected_hit_and_confirmed_negative():
    table = pd.DataFrame({"disease": "Asthma", "microbe": ["Dorea", "Blautia"], "label": [1, -1]})
    hit_table = match_with_popularity(["Dorea", "Blautia"], table, disease="Asthma", site=None).hits
    assert hit_table["status"].tolist() == ["contradicting", "reported"]


@pytest.mark.parametrize("disease", ["psoriasis", "Periodontitis"])
def test_no_hit_is_new_for_disease_without_studies_at_site(data, disease):
    result = match_with_popularity(HITS, data, disease=disease)
    assert result.hits["status"].tolist() == ["unstudied"] * len(HITS)
    assert result.about["disease_p_value"] is None
    assert any("no hit can be called new" in note for note in result.notes)


def test_hits_table_accounts_for_every_significant_row(data):
    rows = [
        ("Roseburia", -2.0, 0.001),
        ("g__Roseburia", 1.0, 0.01),
        ("Blautia", -0.5, 0.04),
        ("ASV_17", 3.0, 0.002),
        ("Veilonella", 1.5, 0.02),
        ("Dorea", 0.1, 0.9),
    ]
    table = pd.DataFrame(rows, columns=["taxon", "log2FC", "padj"])
    hits = match_with_popularity(table, data, disease=CROHNS).hits.set_index("microbe")
    assert hits[["direction", "status", "effect", "q_value", "rows"]].T.to_dict("list") == {
        "Roseburia": ["both", "reported", -2.0, 0.001, 2],
        "Blautia": ["lowered", "mixed", -0.5, 0.04, 1],
        "ASV 17": ["raised", "unresolved", 3.0, 0.002, 1],
        "Veilonella": ["raised", "unresolved", 1.5, 0.02, 1],
    }
    assert "Veillonella" in hits.at["Veilonella", "suggestions"]
    assert not hits["flags"].str.contains("new microbe").any()


def test_hit_is_related_if_only_an_overlapping_taxon_is_reported(table):
    rows = make_records(CROHNS, 20, "gut", Bacteroides_fragilis="up", Prevotella="down")
    data = pd.concat([table, pd.DataFrame(rows, columns=COLUMNS)])
    hits = match_with_popularity({"Bacteroides": 1, "Prevotella_9": -1}, data, disease=CROHNS).hits
    assert hits["status"].tolist() == ["related", "related"]
    assert hits["known_relatives"].tolist() == ["Bacteroides fragilis", "Prevotella"]


@pytest.fixture(scope="module")
def subtype_data(table):
    rows = [
        *make_records("Ulcerative colitis", 1, "gut", Roseburia="down", Akkermansia="up"),
        *make_records("Inflammatory bowel disease", 21, "gut", Dorea="down"),
    ]
    return ml.load(pd.concat([table, pd.DataFrame(rows, columns=COLUMNS)]))


def test_subtypes_count_unless_exact(subtype_data):
    result = match_with_popularity(HITS, subtype_data, disease="IBD")
    hits = result.hits.set_index("microbe")
    # Study 1 is filed under both subtypes, which disagree on Akkermansia.
    assert hits.loc["Roseburia", ["status", "studies"]].tolist() == ["replicating", 2]
    assert hits.loc["Akkermansia", ["status", "other_in"]].tolist() == ["reported", "1"]
    assert result.about["subtypes"] == [CROHNS, "Ulcerative colitis"]
    assert result.about["disease_studies"] == 4
    assert "Veillonella" not in set(result.next["microbe"])
    exact = match_with_popularity(HITS, subtype_data, disease="IBD", exact=True)
    assert exact.hits["studies"].sum() == 0
    pd.testing.assert_frame_equal(exact.ranking, result.ranking)


def test_repeated_disease_option_is_pooled(run, write, table):
    options = ["--disease", CROHNS, "--disease", "Obesity", "--site", "gut", "--top", 0]
    paths = write("Roseburia\tdown\n", "hits.txt"), write(table.to_csv(index=False))
    output = run("match", *paths, *options, "--table", "hits")
    assert read_stdout_table(output).loc[0, ["status", "studies"]].tolist() == ["mixed", 3]
    assert f"{CROHNS} + Obesity" in output.stderr


def test_named_disease_is_tested_without_adjustment(data):
    result = match_with_popularity({"Roseburia": -1, "Veillonella": 1}, data, disease=CROHNS)
    row = result.ranking.set_index("disease").loc[CROHNS]
    assert result.about["disease_p_value"] == pytest.approx(row["p_value"])
    assert row["p_value"] < min(row["q_value"], 0.05)
    assert (result.about["disease_overlap"], result.about["disease_same_direction"]) == (2, 2)
    assert any(f"{CROHNS} is closer to the hits than chance" in note for note in result.notes)
    assert not any("no disease" in note for note in result.notes)


@pytest.mark.parametrize(
    ("hits", "has_caveat"), [({"Roseburia": -1, "Veillonella": 1}, False), ({"Dialister": 1}, True)]
)
def test_large_disease_p_value_has_power_caveat(data, hits, has_caveat):
    result = match_with_popularity(hits, data, disease=CROHNS)
    assert (result.about["disease_p_value"] > 0.05) == has_caveat
    assert any("no evidence against" in note for note in result.notes) == has_caveat


def test_studies_table_lists_each_study_once(subtype_data, tmp_path):
    result = match_with_popularity(HITS, subtype_data, disease="IBD")
    studies = result.studies.set_index("study")
    assert studies.index.is_unique
    assert studies["similarity"].is_monotonic_decreasing
    assert set(studies.index[studies["same_disease"]]) == {"1", "2", "3"}
    counts = ["overlap", "same_direction", "opposite_direction", "shared"]
    assert studies.loc["2", counts].tolist() == [2, 1, 1, "Blautia; Roseburia"]
    assert {"title", "authors", "journal", "year", "doi"} <= set(studies)
    result.save(path := tmp_path / "references.ris")
    assert path.read_text(encoding="utf-8").count("TY  - ") == len(studies)


def test_next_table_depends_on_hits():
    links = np.kron(np.eye(2), np.ones((4, 5)))
    data = ml.load(links)
    for hits, expected in (([0, 1, 2], [3, 4]), ([5, 6, 7], [8, 9])):
        result = ml.match(data.microbes[hits], data, model="ease", top=2)
        assert set(result.next["microbe"]) == set(data.microbes[expected])
    assert "next" not in ml.match(data.microbes[:2], data, top=0).tables


def test_p_values_use_tested_taxa_as_background(data):
    def run_match(others):
        names = ["Roseburia", "Veillonella", *others]
        return match_with_popularity(
            pd.DataFrame({"taxon": names, "q": [0.01] * 2 + [0.9] * len(others)}), data
        )

    wide, narrow = run_match(GUT), run_match(["Blautia", "Akkermansia"])
    assert wide.ranking.at[0, "disease"] == narrow.ranking.at[0, "disease"] == CROHNS
    assert wide.ranking.at[0, "p_value"] < 0.05 < narrow.ranking.at[0, "p_value"]
    assert (wide.about["background"], narrow.about["background"]) == (9, 4)
    assert set(wide.next.query("tested")["microbe"]) == set(GUT)


def test_match_command_writes_each_output_format(run, write, table, tmp_path):
    data_path = write(table.to_csv(index=False))
    hits = write(
        "taxon,log2FC,padj\n" + "".join(f"{name},{sign},0.01\n" for name, sign in HITS.items()),
        "h.csv",
    )
    output = run("match", hits, data_path, "--disease", "crohns")
    assert read_stdout_table(output).iloc[0, :2].to_dict() == {"disease": CROHNS, "rank": 1}
    assert "kept 4 of 4 rows (padj ≤ 0.05)" in output.stderr
    assert "2 replicating, 1 contradicting, 1 mixed" in output.stderr
    model_options = ["--model", "ease"]
    assert (
        len(
            read_stdout_table(
                run(
                    "match",
                    "-",
                    data_path,
                    *model_options,
                    "--table",
                    "next",
                    "--top",
                    2,
                    stdin="Dorea",
                )
            )
        )
        == 2
    )
    run(
        "match",
        hits,
        data_path,
        *model_options,
        "--disease",
        CROHNS,
        "-o",
        path := tmp_path / "out.xlsx",
    )
    assert {"ranking", "hits", "records", "missed", "next"} <= pd.read_excel(
        path, None, engine="openpyxl"
    ).keys()
    page_output = run("match", hits, data_path, *model_options, "-o", page := tmp_path / "out.html")
    assert "Which diseases do the hits resemble?" in page.read_text(encoding="utf-8")
    assert "padj ≤ 0.05" in page_output.stderr
    assert not page_output.stdout


@pytest.mark.parametrize(
    ("hits", "options", "message"),
    [
        ("ASV1\nASV2\n", [], "add the taxonomy"),
        ("Olsenella uli\n", [], "has no record of any hit"),
        ("Rothia\n", ["--site", "gut"], "no record from that site"),
        ("taxon,padj\nDorea,0.9\n", [], "no row is significant"),
        ("Dorea\n", ["--disease", "Asthmaa"], "'Asthma'"),
        ("Dorea\n", ["-o", "out.pdf"], ".html"),
        ("Dorea\n", ["--table", "records"], "no table 'records'"),
    ],
)
def test_match_command_rejects_invalid_input(run, write, table, hits, options, message):
    data_path = write(table.to_csv(index=False))
    assert message in run("match", write(hits, "h.txt"), data_path, *options, status=2).stderr


def test_disease_with_records_only_under_subtypes(data):
    result = match_with_popularity(HITS, data, disease="inflammatory bowel disease")
    assert result.hits["status"].tolist().count("replicating") == 2
    assert not any("no known links" in note or "no study" in note for note in result.notes)
