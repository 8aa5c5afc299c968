import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from scipy import sparse, stats
from support import read_stdout_table, seeds

import microbelink as ml
from microbelink.matching import taxon_sets
from microbelink.matching.enrichment import compute_rank_tests

RAISED = ["Escherichia", "Veillonella", "Rothia", "Neisseria", "Gemella"]
MIDDLE = ["Dorea", "Alistipes", "Sutterella", "Dialister", "Bilophila", "Akkermansia"]
LOWERED = ["Blautia", "Coprococcus", "Bacteroides", "Faecalibacterium", "Roseburia"]


@pytest.fixture(scope="module")
def ranking():
    taxa = [*RAISED, *MIDDLE, *LOWERED]
    return pd.DataFrame({"taxon": taxa, "log2FC": np.linspace(2, -2, len(taxa)), "padj": 0.6})


@pytest.fixture(scope="module")
def data():
    signatures = [("Crohn's disease", study, RAISED, "up") for study in "123"]
    signatures += [("Crohn's disease", study, LOWERED, "down") for study in "123"]
    signatures += [("Inflammatory bowel disease", "4", MIDDLE, "up")]
    signatures += [("Obesity", study, MIDDLE[:4], "up") for study in "567"]
    signatures += [("Asthma", "8", LOWERED, "up")]
    table = pd.DataFrame(signatures, columns=["disease", "study", "microbe", "direction"])
    return ml.load(table.explode("microbe"))


@given(seeds)
def test_rank_tests_equal_scipy(seed):
    rng = np.random.default_rng(seed)
    values, members = rng.normal(size=30).round(rng.integers(3)), rng.random((4, 30)) < 0.3
    values[rng.random(30) < 0.1] = np.nan
    results = compute_rank_tests(values, sparse.csr_array(members.astype(float)))
    for mask, size, effect, p_value in zip(members, *results, strict=True):
        inside, outside = (part[~np.isnan(part)] for part in (values[mask], values[~mask]))
        assert size == len(inside)
        if size < 3:
            assert np.isnan(p_value)
            continue
        expected = stats.mannwhitneyu(inside, outside, method="asymptotic")
        assert p_value == pytest.approx(expected.pvalue)
        assert effect == pytest.approx(2 * expected.statistic / (size * len(outside)) - 1)


@pytest.mark.parametrize("has_ties", [False, True])
@pytest.mark.parametrize("set_size", [3, 5, 20])
def test_rank_tests_are_calibrated(set_size, has_ties):
    rng = np.random.default_rng(0)
    values = np.sign(rng.normal(0.5, size=100)) if has_ties else rng.normal(size=100)
    members = rng.permuted(np.tile(np.arange(100.0) < set_size, (20_000, 1)), axis=1)
    p_values = compute_rank_tests(values, sparse.csr_array(members.astype(float)))[2]
    assert (p_values < 0.05).mean() < 0.056


def test_table_without_significant_rows_gets_enrichment(ranking, data, tmp_path):
    result = ml.match(ranking, data, exact=True)
    enrichment = result.main.set_index("set")
    # Asthma and IBD have one study each, which makes no set.
    assert enrichment[["size", "effect"]].round(9).T.to_dict("list") == {
        "Crohn's disease (lowered)": [5, -1],
        "Crohn's disease (raised)": [5, 1],
        "Obesity (raised)": [4, pytest.approx(1 / 6)],
    }
    assert enrichment["leading_taxa"].iloc[0] == "; ".join(reversed(LOWERED))
    expected = stats.false_discovery_control(enrichment["p_value"])
    assert enrichment["q_value"].to_numpy() == pytest.approx(expected)
    assert [len(result.tables[name]) for name in ("hits", "ranking", "studies")] == [0, 0, 0]
    reversed_effects = ml.match(ranking, data, exact=True, reverse=True).enrichment["effect"]
    assert reversed_effects.to_numpy() == pytest.approx(-enrichment["effect"])
    result.save(tmp_path / "result.xlsx")
    ml.write_match_page(ml.match(ranking, data, disease="IBD", top=0), tmp_path / "result.html")


def test_sets_include_subtypes(ranking, data):
    assert "Inflammatory bowel disease (lowered)" in set(ml.match(ranking, data).enrichment["set"])


def test_named_disease_is_a_family_of_its_own(ranking, data):
    enrichment = ml.match(ranking, data, disease="Asthma", top=0).enrichment.set_index("set")
    row = enrichment.loc["Asthma (raised)"]
    assert (row["min_margin"], row["q_value"]) == (1, row["p_value"])
    assert set(enrichment["min_margin"].drop(row.name)) == {3}


def test_gmt_members_are_names_lineages_or_taxids(run, write, ranking):
    members = ["561", "g__Veillonella", "k__Bacteria|g__Neisseria", "gemella", "Absent"]
    path = write("# comment\n" + "\t".join(["top", "", *members]) + "\nsmall\tNA\tDorea\n", "s.gmt")
    output = run("match", write(ranking.to_csv(index=False)), "example", "--sets", path)
    [row] = read_stdout_table(output).to_dict("records")
    assert (row["set"], row["size"]) == ("top", 4)
    assert row["leading_taxa"] == "Escherichia; Veillonella; Neisseria; Gemella"


def test_traits_are_compared_among_annotated_taxa(ranking, data, write, monkeypatch):
    lines = [
        "bugphyzz:gram stain|negative\tNA\t561\t29465\t482",
        "bugphyzz:gram stain|positive\tNA\t572511\t33042\t841",
        "bugphyzz:Health associated|TRUE\tNA\t572511\t33042\t841",
    ]
    path = write("\n".join(lines), "traits.gmt")
    monkeypatch.setattr(
        type(taxon_sets.get_pinned_files()[taxon_sets.TRAIT_FILES[0]]), "fetch", lambda _: path
    )
    enrichment = ml.match(ranking, data, sets="traits").main
    assert enrichment["set"].tolist() == ["gram stain: negative", "gram stain: positive"]
    expected = stats.mannwhitneyu([4, 5, 6], [1, 2, 3], method="asymptotic").pvalue
    assert enrichment["p_value"].to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("top Dorea Blautia\n", "line 1: expected a name"),
        ("a\tNA\tDorea\na\tNA\tRothia\n", "'a' repeats"),
        ("a\tDorea\n", "has no members"),
        ("a\tNA\tK00001\tK00002\tK00003\n", "no set has at least 3"),
    ],
)
def test_unusable_gmt_is_rejected(ranking, data, write, content, message):
    with pytest.raises(ml.InputError, match=message):
        ml.match(ranking, data, sets=write(content, "sets.gmt"))


def test_sets_require_signed_effects(data):
    with pytest.raises(ml.InputError, match="no signed effect"):
        ml.match(RAISED, data, sets={"top": RAISED})


def test_unknown_sets_value_is_rejected(ranking, data):
    with pytest.raises(ml.InputError, match="'traits' or an existing GMT file, not trait"):
        ml.match(ranking, data, sets="trait")
