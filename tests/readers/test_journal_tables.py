"""Invented tables in the layouts and the typography of journal articles."""

import pytest

import microbelink as ml
from microbelink.matching.alignment import align_table
from microbelink.readers.differential_abundance.contrasts import HitReadOptions
from microbelink.readers.differential_abundance.dispatch import read_hits

SIGNS = {"Escherichia coli": 1, "Roseburia": -1}
#: `/` stands for a tab.
TABLES = {
    "typeset numbers": "Taxon/Estimate/P value\nEscherichia coli/0·8/2.1 × 10 −3\n"
    "Roseburia/− 1.8/1E − 02\nDorea/–/–\nBlautia/0·1/0.38, NS\nPrevotella/1/5 × 10⁻¹\n",
    "numbered footnotes": "Taxon/logFC/q\nEscherichia coli/1/0.05¹\nRoseburia/-1.5²/0·05¹²\n",
    "small p marked NS": "Taxon/logFC/P\nEscherichia coli/1/0.001\nRoseburia/-1/0.002\n"
    "Dorea/1/0.03 NS\nBlautia/1/0.04, NS\n",
    "q in percent": "Taxon/logFC/q-value(%)\nEscherichia coli/1/0\nRoseburia/-1/0.9\nDorea/1/20\n",
    "groups under a header": "Taxon/Mean abundance (%)//P\n/Healthy children/Children with gout/\n"
    "Escherichia coli/1/2/0.01\nRoseburia/2/1/0.01\nDorea/1/2/0.6\n",
    "tests under a header": "Level/Assignment/MaAsLin2/\n//Coefficient/P value\n"
    "Species/Escherichia coli/1/0.01\nGenus/Roseburia/-1/0.01\nGenus/Dorea/1/0.6\n",
    "odds ratio with a footnote": "Taxon/ORb (95% CI)/P\nEscherichia coli/1.6 (1.1–2.5)/0.03\n"
    "Roseburia/0.6 (0.4–0.9)/0.02\n",
    "section in the header": "Increased abundance/b/t/padj\nEscherichia coli/0.7/3/0.01\n"
    "Decreased abundance///\nRoseburia/0.2/3/0.01\n",
    "sections in repeated headers": "Increased taxa/LDA/p\nEscherichia coli/3/0.01\n"
    "Decreased taxa/LDA/p\nRoseburia/3/0.01\n",
    "ranks in a column": "Level/Label/Shift\nspecies/Escherichia coli/High\ngenus/Roseburia/Low\n",
    "unnamed last columns": "Family/Genus/logFC/FDR//\n"
    "Enterobacteriaceae/Escherichia coli/1.5/0.01/1/a\n"
    "Lachnospiraceae/Roseburia/-1.5/0.01/2/b\n",
    "Markdown": "| Taxon | log2FC | q |\n|:--|--:|--:|\n| *Escherichia coli* | +2 | 0.01 |\n"
    "| **Roseburia** | -1 | 0.01 |\n| Dorea | 1 | 0.6 |\n",
}


@pytest.fixture(scope="module")
def example():
    return ml.load("example")


@pytest.fixture
def read_signs(example, write):
    def read_hit_signs(text):
        path = write(text.replace("/", "\t"), "hits.txt")
        _, table = read_hits(path, HitReadOptions(disease=["Gout"]))
        return {hit.name: hit.sign for hit in align_table(table, example).hits}

    return read_hit_signs


@pytest.mark.parametrize("name", TABLES)
def test_table_gives_its_hits(read_signs, name):
    assert read_signs(TABLES[name]) == SIGNS


@pytest.mark.parametrize(
    "name",
    [
        "Genus Roseburia",
        "Roseburia (genus)",
        "Roseburia§",
        "g. Roseburia",
        "p_Firmicutes;f_Lachnospiraceae;g_Roseburia",
        "Clostridia; Lachnospiraceae; Roseburia (genus)",
        "Roseburia (NCBI:841)",
    ],
)
def test_decorated_name_resolves(read_signs, name):
    assert read_signs(f"Taxon/logFC/FDR\n{name}/-1/0.01\n") == {"Roseburia": -1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "Class///Order//\nTaxon/FC/p/Taxon/FC/p\nBacilli/2/0.01/Bacteroidales/0.5/0.01\n",
            "different taxa in columns 1 and 4",
        ),
        (
            "Saliva/Reads/Taxon\nOTU1/20/Prevotella\nPlaque/Reads/Taxon\nOTU2/30/Veillonella\n",
            "several comparisons: 'Plaque', 'Saliva'",
        ),
        (
            "taxon/sample_1/sample_2/log2FC/q\nDorea/gout/control/-2/0.01\n"
            "Blautia/gout/control/2/0.01\n",
            "which of its two groups is the reference",
        ),
        ("taxon/sd/ratio/p\nDorea/0.1/1.2/0.01\nBlautia/0.1/0.6/0.02\n", "'ratio' may hold them"),
        ("clade_name/relative_abundance\nDorea/12.5\nBlautia/3.5\n", "not abundances"),
        ("Genus/Gout/Control\nDorea/12.5/1.5\nBlautia/3.5/3.4\n", "not abundances"),
    ],
)
def test_ambiguous_table_raises(read_signs, text, message):
    with pytest.raises(ml.InputError, match=message):
        read_signs(text)
