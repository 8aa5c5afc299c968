import gzip
import re

import numpy as np
import pairwise
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from support import read_stdout_table, seeds

import microbelink as ml
from microbelink.core.entities import Entities, Identity
from microbelink.readers.genes import read_gene_network
from microbelink.similarity import association_index
from microbelink.similarity.build import disease_similarity, microbe_similarity
from microbelink.similarity.functional import compute_functional_similarity, compute_gene_similarity
from microbelink.similarity.lineage import compute_lineage_similarity

# Scaled, the scores are 1–2: 1, 2–3: 0.5, 1–3: 0.25 and 3–4: 0.
NETWORK = "#Gene1\tGene2\tLLS\n1\t2\t5\n2\t3\t3\n1\t3\t2\n3\t4\t1\n"
GENES = "disease,gene\nAsthma,1\nAsthma,2\nObesity,3\nObesity,9\nObesity,1\nPsoriasis,4\nGout,1\n"
# The best scores are 1 and 1 from Asthma to Obesity, and 0.5, 0 and 1 in reverse.
EXPECTED_SIMILARITY = [[1, 3.5 / 5, 0], [3.5 / 5, 1, 0], [0, 0, 1]]
DISEASES = ["asthma", "obesity", "psoriasis", "rosacea"]


def make_associations(diseases=("asthma",), microbes=("Blautia",), **options):
    pairs = [(disease, microbe) for disease in diseases for microbe in microbes]
    return ml.load(pd.DataFrame(pairs, columns=["disease", "microbe"]), **options)


def run_disease_similarity(write, genes=GENES, network=NETWORK, data=None):
    return disease_similarity(
        data or make_associations(DISEASES), write(genes, "g.txt"), write(network, "n.txt")
    )


def test_disease_similarity_matches_worked_example(write):
    result = run_disease_similarity(write)
    np.testing.assert_allclose(result.similarity, EXPECTED_SIMILARITY)
    assert result.coverage["genes"].tolist() == [2, 3, 1, 0]
    assert result.coverage["genes_in_network"].tolist() == [2, 2, 1, 0]
    assert "covers 3 of 4 diseases" in result.notes[0]


@pytest.mark.parametrize(
    "network",
    [
        NETWORK.partition("\n")[2],
        NETWORK.replace("\t", " "),
        NETWORK.replace("#Gene1\tGene2\tLLS", "x\ty\tz"),
        NETWORK + "2\t1\t5\n3\t2\t1.5\n\n# the end\n",
        "My network\n\nweight;from;to\n0,5;1;2\n0,3;2;3\n0,2;1;3\n0,1;3;4.0\n",
        gzip.compress(NETWORK.encode("utf-16")),
    ],
)
def test_gene_network_file_variants(write, network):
    np.testing.assert_allclose(
        run_disease_similarity(write, network=network).similarity, EXPECTED_SIMILARITY
    )


@pytest.mark.parametrize("number_format", ["{},000", "{}.000", "{} 000", "{}000.0"])
def test_gene_network_ids_formatted_as_numbers(write, number_format):
    genes = re.sub(r"(?m),(\d)$", r",\g<1>000", GENES)
    lines = [line.split("\t") for line in NETWORK.splitlines()[1:]]
    # A small id in each column shows that ".000" is a thousands group, not decimals.
    network = "7\t8\t" + lines[0][2] + "\n"
    network += "".join(
        f"{number_format.format(a)}\t{number_format.format(b)}\t{score}\n" for a, b, score in lines
    )
    np.testing.assert_allclose(
        run_disease_similarity(write, genes, network).similarity, EXPECTED_SIMILARITY
    )


def test_disease_genes_layout_variants(write):
    rows = [line.split(",") for line in GENES.splitlines()[1:]]
    header = "geneId\tgeneSymbol\tdiseaseId\tdiseaseName\tscore\n"
    for genes in (
        "".join(f"{disease},{gene}\n" for disease, gene in rows),
        "".join(f"{gene},{disease}\n" for disease, gene in rows),
        header + "".join(f"  {gene}\tG{gene}\tC1\t{disease}\t0.3\n" for disease, gene in rows * 2),
        header + "".join(f"7{gene}\t{gene}\tC1\t{disease}\t0.3\n" for disease, gene in rows),
    ):
        np.testing.assert_allclose(
            run_disease_similarity(write, genes).similarity, EXPECTED_SIMILARITY
        )
    assert (
        "skipped 1 row with an empty cell, from row 9"
        in run_disease_similarity(write, GENES + "Gout,\n").notes[1]
    )


def test_disease_genes_match_by_term_not_spelling(write):
    genes = 'disease,gene\n"Diabetes Mellitus, Type 2",1\n"Colitis, Ulcerative",2\nHepatitis B,3\n'
    data = make_associations(
        ["Type 2 diabetes", "Type 1 diabetes", "Ulcerative colitis", "Hepatitis C"]
    )
    covered = run_disease_similarity(write, genes, data=data).similarity.index
    assert set(covered) == {
        data.diseases[data.find("disease", name)]
        for name in ("Type 2 diabetes", "Ulcerative colitis")
    }


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (
            {"network": NETWORK + "1\t4\thigh\n"},
            "n.txt, row 6: the score 'high' should be a number",
        ),
        ({"network": NETWORK + "1\t4\tinf\n"}, "row 6: the score 'inf'"),
        ({"network": "1\t2\n2\t3\n"}, "not laid out as a gene network"),
        ({"network": "a,b,score\n"}, "has no row"),
        ({"network": "TP53,NOD2,1\n"}, "share no gene"),
        ({"genes": "disease,gene\nGout,1\n"}, "names none of the data's diseases"),
    ],
)
def test_disease_similarity_raises_for_invalid_table(write, overrides, message):
    with pytest.raises(ml.InputError, match=message):
        run_disease_similarity(write, **overrides)


@given(seeds, st.integers(2, 15))
def test_functional_similarity_matches_loop(seed, size):
    rng = np.random.default_rng(seed)
    ends, scores = rng.integers(size, size=(2, 25)), rng.normal(size=25)
    membership = rng.random((5, size)) < 0.3
    actual = compute_functional_similarity(
        sparse.csr_array(membership * 1.0), compute_gene_similarity(ends, scores, size)
    )
    scaled, sets = (
        pairwise.scale_scores(*ends, scores),
        [list(np.flatnonzero(row)) for row in membership],
    )
    expected = [
        [pairwise.compute_functional_similarity(a, b, scaled) if a and b else 0 for b in sets]
        for a in sets
    ]
    np.testing.assert_allclose(actual, expected)


def test_disease_similarity_matches_loop_on_real_data(real_data):
    genes = real_data / "disgenet/curated_gene_disease_associations.txt.gz"
    network = real_data / "humannet/sample.tsv"
    result = disease_similarity("hmdad-paper", genes, network)
    table, edges = pd.read_table(genes), pd.read_table(network)
    scaled = pairwise.scale_scores(*(edges[column].tolist() for column in edges))
    names = result.coverage.query("covered")["matched"].str.split("; ")
    sets = [set(table["geneId"][table["diseaseName"].isin(matched)]) for matched in names]
    assert len(sets) >= 20
    expected = [[pairwise.compute_functional_similarity(a, b, scaled) for b in sets] for a in sets]
    np.testing.assert_allclose(result.similarity, expected, atol=1e-12)


@given(seeds, st.sampled_from([1, 2, 9, 70]), st.sampled_from([0.05, 0.5, 0.95]))
def test_association_index_matches_loop(seed, genomes, density):
    rng = np.random.default_rng(seed)
    membership, edges = rng.random((genomes, 14)) < density, np.triu(rng.random((14, 14)) < 0.3, 1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(association_index, "_BLOCK_CELLS", 300)
        actual = association_index.compute_association_index(
            sparse.csr_array(membership), sparse.csr_array(edges)
        )
    ends = edges.nonzero()
    np.testing.assert_allclose(
        actual,
        [[pairwise.compute_association_index(a, b, *ends) for b in membership] for a in membership],
    )


def test_microbe_similarity_matches_reference_program(real_data, reference):
    expected = pd.read_table(reference / "kamneva_association.tsv", index_col=0)
    data = make_associations(microbes=expected.columns)
    string = real_data / "string"
    actual = microbe_similarity(
        data, string / "species.mappings.txt.gz", string / "COG.links.txt.gz"
    )
    names = data.microbes[[data.find("microbe", name) for name in expected.columns]]
    off_diagonal = ~np.eye(127, dtype=bool)
    np.testing.assert_allclose(
        actual.similarity.loc[names, names].to_numpy()[off_diagonal],
        expected.to_numpy()[off_diagonal],
        rtol=0,
        atol=1e-9,
    )


LINKS = "group1 group2 association_score\nA B 900\nB A 900\nA C 500\nC D 200\nB D 700\nE E 999\n"
# Two strains of Escherichia coli, Escherichia fergusonii, and Bacteroides fragilis.
FAMILIES_BY_TAXID = {511145: "ABE", 155864: "AB", 564: "AC", 817: "CDZ"}
SPECIES = "##species_taxonomy_id\torthgroup_id\tcount\n" + "".join(
    f"{taxid}\t{family}\t2\n"
    for taxid, families in FAMILIES_BY_TAXID.items()
    for family in families
)
PROTEINS = (
    "##protein\tstart_position\tend_position\torthologous_group\tprotein_annotation\n"
    + "".join(
        f'{taxid}.p{copy}.1\t1\t90\t{family}\tA 5" kinase, putative\n'
        for taxid, families in FAMILIES_BY_TAXID.items()
        for family in families
        for copy in range(2)
    )
)


@pytest.fixture(params=["small", "large"])
def resize(request):
    """Return a function that repeats a table's rows until it is streamed in several blocks."""

    def repeat_rows(text):
        header, _, rows = text.partition("\n")
        return f"{header}\n{rows * (10**7 // len(rows))}"

    return repeat_rows if request.param == "large" else str


def compress_text(text):
    # Level 0 keeps the file large, and so streamed.
    return gzip.compress(text.encode(), compresslevel=0)


@pytest.mark.parametrize(
    ("mappings", "encode"),
    [(SPECIES, str.encode), (PROTEINS, str.encode), (PROTEINS, compress_text)],
    ids=["species", "proteins", "gzip"],
)
def test_microbe_similarity_matches_genomes_by_taxonomy(write, resize, mappings, encode):
    names = ["Escherichia", "Escherichia coli", "Bacteroides", "272559", "Blautia"]
    data, files = (
        make_associations(microbes=names),
        (write(encode(resize(mappings)), "m.txt"), write(resize(LINKS), "l.txt")),
    )
    genus, coli, bacteroides, strain, blautia = (
        data.microbes[data.find("microbe", name)] for name in names
    )
    result = microbe_similarity(data, *files)
    coverage = result.coverage.set_index("microbe").loc[[genus, coli, bacteroides, strain, blautia]]
    assert coverage["genomes"].tolist() == [3, 2, 1, 1, 0]
    assert coverage["families_in_network"].tolist() == [2, 3, 2, 2, 0]
    # {A, B} against {C, D}: A–C and B–D cross, and A–B and C–D do not.
    assert result.similarity.loc[genus, bacteroides] == 2 / 4
    assert (
        microbe_similarity(data, *files, min_score=500).similarity.loc[genus, bacteroides] == 2 / 3
    )
    assert blautia not in result.similarity


def test_microbe_similarity_raises_for_invalid_table(write, resize):
    def compute_similarity(links, min_score=None):
        data = make_associations(microbes=["Escherichia coli"])
        return microbe_similarity(data, write(SPECIES, "m.txt"), write(links), min_score=min_score)

    with pytest.raises(ml.InputError, match="highest score is 999"):
        compute_similarity(resize(LINKS), 950)
    with pytest.raises(ml.InputError, match="share no gene family"):
        compute_similarity(resize(LINKS.lower()))
    with pytest.raises(ml.InputError, match="damaged"):
        compute_similarity(compress_text(resize(LINKS))[:-9])
    with pytest.raises(ml.InputError, match="'many'"):
        compute_similarity(resize(LINKS) + "A D many\n")


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9), st.floats(-9, 9)), min_size=1))
def test_read_gene_network_keeps_every_edge(edges):
    network = read_gene_network(pd.DataFrame(edges))
    first, second = (network.genes[end].astype(int) for end in network.ends)
    assert list(zip(first, second, network.scores, strict=True)) == edges


def test_lineage_similarity_is_jaccard_index():
    identities = (
        Identity("s", ancestors=("g", "f")),
        Identity("g", ancestors=("f",)),
        *[Identity(ancestors=("g", "f"))] * 2,
        Identity(),
    )
    values = compute_lineage_similarity(Entities(pd.Index(list("abcde")), identities))
    np.testing.assert_allclose(values[0], [1, 2 / 3, 2 / 4, 2 / 4, 0])
    np.testing.assert_allclose(values[2], [2 / 4, 2 / 3, 1, 2 / 4, 0])


@pytest.mark.parametrize(
    ("entity_type", "names"),
    [
        ("disease", ["Crohn's disease", "Ulcerative colitis", "Asthma"]),
        ("microbe", ["Escherichia coli", "Klebsiella pneumoniae", "Bacteroides fragilis"]),
    ],
)
@pytest.mark.parametrize("suffix", ["tsv", "xlsx"])
def test_similarity_command_output_loads(run, tmp_path, entity_type, names, suffix):
    path = tmp_path / f"similarity.{suffix}"
    assert "similarity covers" in run("similarity", f"{entity_type}s", "example", "-o", path).stderr
    data = ml.load("example", **{f"{entity_type}_similarity": path})
    first, near, far = (data.find(entity_type, name) for name in names)
    assert (
        1
        > data.axis(entity_type).similarity[first, near]
        > data.axis(entity_type).similarity[first, far]
    )


def test_similarity_command_reads_and_validates_tables(run, write):
    data = write("disease,microbe\n" + "".join(f"{name},Blautia\n" for name in DISEASES))
    genes = "--disease-genes", write(GENES, "g.txt")
    result = run("similarity", "diseases", data, *genes, "--gene-network", write(NETWORK, "n.txt"))
    np.testing.assert_allclose(read_stdout_table(result).set_index("disease"), EXPECTED_SIMILARITY)
    for arguments, message in [
        (("diseases", data, *genes), "needs both --disease-genes and --gene-network"),
        (("diseases", data, *genes, "--gene-network", "gone.tsv"), "Cannot read gone.tsv"),
        (("microbes", data, "--min-score", 1), "--min-score filters --family-links"),
        (("microbes", data, "--no-resolve"), "no taxonomic similarity"),
    ]:
        assert message in run("similarity", *arguments, status=2).stderr
