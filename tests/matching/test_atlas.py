"""Result files against the atlas."""

import re
from pathlib import Path

import pandas as pd
import pytest

import microbelink as ml

HITS_DIRECTORY = Path(__file__).parents[1] / "fixtures" / "hits"


@pytest.fixture(scope="module")
def atlas(real_data):
    return ml.load("atlas")


@pytest.fixture(scope="module")
def gut(atlas):
    return ml.load(atlas, site="gut")


def match_hits(hits, data, disease="Crohn's disease", **options):
    source = HITS_DIRECTORY / hits if isinstance(hits, str) else hits
    return ml.match(source, data, disease=disease, model="popularity", top=0, **options)


def test_readme_table_equals_hits_table(real_data, gut):
    path = real_data / "results/wallen_ANCOM-BC.txt"
    hits = ml.match(path, gut, disease="Parkinson's disease", top=0).hits.set_index("microbe")
    table = hits[["direction", "status", "same_direction", "opposite_direction"]].astype(str)
    readme = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| \*(\w+)\* \| (.+) \|$", readme, re.MULTILINE)
    assert len(rows) == 4
    assert rows == [(name, " | ".join(table.loc[name])) for name, _ in rows]
    assert f"the {len(hits)} significant taxa" in readme


def test_gtdb_species_are_compared_with_ncbi_species(gut):
    hits = match_hits("gtdb_species.csv", gut).hits
    assert len(hits) == 5
    assert (hits["studies"] > 0).sum() >= 4
    assert "unexpected" not in set(hits["status"])


def test_silva_genera_are_not_new(gut):
    result = match_hits("silva_genera.csv", gut)
    hits, records = result.hits.set_index("given_as"), result.records
    compared = records.loc[records["hit"] == hits.at["Escherichia-Shigella", "microbe"], "microbe"]
    assert {"Escherichia", "Shigella"} <= set(compared)
    assert hits.at["[Ruminococcus]_gnavus_group", "status"] == "replicating"
    assert set(hits.loc[["Prevotella_9", "Ruminococcus_2"], "status"]) == {"related"}
    assert not hits["flags"].str.contains("new microbe").any()


def test_placeholders_of_two_families_stay_apart(gut):
    hits = match_hits("silva_incertae_sedis.tsv", gut).hits
    assert sorted(hits["direction"]) == ["lowered", "lowered", "raised"]


def test_profiler_names_are_resolved_or_placed(gut):
    hits = match_hits("profiler_names.csv", gut).hits
    assert len(hits) == 10
    assert "unresolved" not in set(hits["resolution"])
    assert "Roseburia" in set(hits["microbe"])


def test_asv_table_keeps_every_significant_row(gut):
    result = match_hits("asv_deseq2.csv", gut)
    hits = result.hits.set_index("microbe")
    for genus in ("Bacteroides", "Veillonella"):
        assert hits.loc[genus, ["direction", "status"]].tolist() == ["both", "reported"]
    assert hits.at["ASV14", "status"] == "unresolved"
    assert hits["rows"].sum() == result.about["significant_rows"] == 14
    assert result.missed.set_index("microbe").at["Coprococcus", "tested"]


def test_ambiguous_site_is_not_guessed(atlas):
    result = match_hits("ambiguous_site.csv", atlas, "lung cancer")
    assert result.about["site_source"] == "not restricted"
    assert {"airway", "gut", "oral"} <= set(result.records["body_site"])


def test_lone_qiime2_slice_gets_advice(gut):
    with pytest.raises(ml.InputError, match=r"directory|\.qza"):
        match_hits("qiime2_lfc.jsonl", gut)


def test_misspelling_and_feature_id_are_unresolved(gut):
    hits = match_hits(["Fecalibacterium", "ASV_17", "Roseburia"], gut).hits.set_index("given_as")
    assert hits["status"].tolist() == ["reported", "unresolved", "unresolved"]
    assert hits.at["Fecalibacterium", "suggestions"].startswith("Faecalibacterium")


def test_subtype_findings_are_not_new(gut):
    raised = ["Escherichia coli", "Ruminococcus gnavus", "Fusobacterium", "Veillonella"]
    lowered = ["Faecalibacterium prausnitzii", "Roseburia", "Coprococcus", "Eubacterium rectale"]
    hits = dict.fromkeys(raised, 1) | dict.fromkeys(lowered, -1)
    assert (match_hits(hits, gut, "inflammatory bowel disease").hits["studies"] > 0).all()
    copri = match_hits({"Prevotella copri": 1}, gut, "rheumatoid arthritis").hits
    assert copri.at[0, "same_direction"] > 0


def test_parkinsons_table_without_significant_rows(gut, real_data):
    table = pd.read_csv(real_data / "results" / "wallen_DESeq2.txt", sep="\t").assign(padj=0.6)
    enrichment = ml.match(table, gut).enrichment
    assert enrichment.loc[enrichment["disease"].str.startswith("Parkinson"), "q_value"].min() < 0.05


def test_bugphyzz_traits_are_tested(gut, real_data):
    path = real_data / "results" / "wallen_DESeq2.txt"
    names = ml.match(path, gut, sets="traits", top=0).enrichment["set"]
    assert "aerophilicity: anaerobic" in set(names)
    assert not names.str.contains("health", case=False).any()
