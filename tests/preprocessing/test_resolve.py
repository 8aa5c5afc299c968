"""Name resolution in `load`: merges, mappings, ranks, lookups and new entities."""

import pickle
import tarfile

import numpy as np
import pandas as pd
import pytest
from support import get_pairs, read_stdout_table

import microbelink as ml
from microbelink.preprocessing.extend import with_new
from microbelink.resolution import resolver
from microbelink.resolution.aliases import DATA_DIRECTORY

TABLE = """disease,microbe,label
Crohn's disease(CD),Clostridium difficile,1
Crohn disease,Clostridioides difficile,1
Crohn disease,Escherichia coli,1
Inflammatory bowel disease,Firmicutes,1
Colorectal Neoplasms,Fusobacterium nucleatum,1
Colorectal carcinoma,Fusobacterium,1
Metabolic syndrome,Prevotella_7,1
Metabolic syndrome,Escherichia albertii,-1
Metabolic syndrome,Fusobacterium,-1
Mystery fever,UCG-002,1
NA,Blautia,1
"""
OBO = """format-version: 1.2

[Term]
id: X:1
name: gut trouble

[Term]
id: X:2
name: Mystery fever
synonym: "Crohn disease" EXACT []
synonym: "Metabolic syndrome" BROAD []
is_a: X:1 ! gut trouble

[Term]
id: X:3
name: Tummy ache
is_a: X:1
is_a: ELSEWHERE:9
"""
NODES = [
    (1, 1, "no rank"),
    (2, 1, "superkingdom"),
    (50, 2, "genus"),
    (51, 50, "species"),
    (52, 2, "genus"),
]
NAMES = [
    (1, "root", "", "scientific name"),
    (2, "Bacteria", "", "scientific name"),
    (50, "Novibacter", "", "scientific name"),
    (51, "Novibacter primus", "", "scientific name"),
    (51, "UCG-002", "", "synonym"),
    (51, "Escherichia coli", "", "equivalent name"),
    (51, "Firmicutes", "", "common name"),
    (52, "Alterobacter", "", "scientific name"),
]


@pytest.fixture
def table(write):
    return write(TABLE)


@pytest.fixture
def taxdump(tmp_path):
    directory = tmp_path / "taxdump"
    directory.mkdir()
    for name, rows in {"nodes.dmp": NODES, "names.dmp": NAMES, "merged.dmp": [(7, 51)]}.items():
        (directory / name).write_text(
            "".join("\t|\t".join(map(str, row)) + "\t|\n" for row in rows)
        )
    return directory


def find_name(data, side, name):
    return data.axis(side).names[data.find(side, name)]


def test_synonyms_merge_unless_disabled(table):
    merged, unmerged, unresolved = (
        ml.load(table, **options) for options in ({}, {"merge": False}, {"resolve": False})
    )
    assert (merged.shape, unmerged.shape, unresolved.shape) == ((5, 8), (7, 9), (7, 9))
    assert ("Crohn disease", "Clostridioides difficile") in get_pairs(merged)
    assert [identity.id for identity in unmerged.disease_axis.identities].count(
        "MONDO:0005011"
    ) == 2
    assert not any(identity.id for identity in unresolved.microbe_axis.identities)


def test_names_ignore_row_order(table):
    frame = pd.read_csv(table)
    assert ml.load(frame[::-1]).fingerprint() == ml.load(frame).fingerprint()


def test_data_show_lists_merged_skipped_unresolved(run, table):
    def show_table(name):
        return read_stdout_table(run("data", "show", table, "--table", name))

    assert show_table("merged")[["name", "same_as"]].to_numpy().tolist() == [
        ["Colorectal Neoplasms", "Colorectal carcinoma"],
        ["Crohn's disease(CD)", "Crohn disease"],
        ["Clostridium difficile", "Clostridioides difficile"],
    ]
    assert set(show_table("unresolved")["name"]) == {"Mystery fever", "Prevotella_7", "UCG-002"}
    assert show_table("skipped")["records"].tolist() == [1]
    assert (
        show_table("microbes").set_index("microbe").loc["Firmicutes", "current_name"] == "Bacillota"
    )


def test_merged_table_is_identity_mapping(run, table, tmp_path):
    run("data", "show", table, "--table", "merged", "-o", tmp_path / "merged.csv")
    assert get_pairs(ml.load(table, mapping=tmp_path / "merged.csv")) == get_pairs(ml.load(table))


def test_mapping_overrides_resolution(table, write):
    mapping = write(
        "name\tsame_as\n"
        "mystery FEVER\tMONDO:0005011\n"
        "Colorectal Neoplasms\t\n"
        "UCG-002\t562\n"
        "Metabolic syndrome\tnot a disease\n"
        "Nothing like it\tBlautia\n",
        "mapping.tsv",
    )
    data = ml.load(table, mapping=mapping)
    assert {"Colorectal Neoplasms", "Colorectal carcinoma"} <= set(data.diseases)
    assert find_name(data, "disease", "Mystery fever") == "Crohn disease"
    assert find_name(data, "microbe", "UCG-002") == "Escherichia coli"
    assert ml.describe(data).tables["not_diseases"]["name"].tolist() == ["Metabolic syndrome"]
    assert "nothing like it" in " ".join(data.notes).lower()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from,to\na,b\n", "should have the columns name and same_as"),
        ("name,same_as\na,b\nA,c\n", "row 3: 'A' is mapped to 'c', and before that to 'b'"),
        ("name,same_as\na,b\nb,a\n", "back to itself"),
        ("name,same_as\n,b\n", "row 2: 'b' has no name"),
    ],
)
def test_invalid_mapping_raises(run, table, write, text, message):
    result = run("data", "show", table, "--mapping", write(text, "mapping.csv"), status=2)
    assert message in result.stderr


def test_mapping_to_unknown_id_raises(table):
    for unknown_id in ("MONDO:9999999", "NCBITaxon:99999999"):
        with pytest.raises(ml.InputError, match=unknown_id):
            ml.load(table, mapping={"Mystery fever": unknown_id, "UCG-002": unknown_id})


def test_obo_file_replaces_mondo(table, write):
    data = ml.load(table, ontology=write(OBO, "own.obo"))
    ids = dict(
        zip(data.diseases, (identity.id for identity in data.disease_axis.identities), strict=True)
    )
    assert (ids["Mystery fever"], ids["Metabolic syndrome"]) == ("X:2", "")
    assert "Crohn disease" not in ids
    assert with_new(data, "disease", ["tummy ache"]).disease_axis.identities[-1].ancestors == (
        "X:1",
    )
    with pytest.raises(ml.InputError, match="no disease named 'Gout'"):
        with_new(data, "disease", ["Gout"])


def test_taxdump_replaces_index(table, taxdump, tmp_path):
    with tarfile.open(tmp_path / "taxdump.tar.gz", "w:gz") as archive:
        archive.add(taxdump, ".")
    for path in (taxdump, tmp_path / "taxdump.tar.gz"):
        data = ml.load(table, taxonomy=path)
        [resolved] = [identity for identity in data.microbe_axis.identities if identity.id]
        assert (resolved.id, resolved.spellings) == (
            "NCBITaxon:51",
            ("Escherichia coli", "UCG-002"),
        )
        assert find_name(data, "microbe", "7") == find_name(data, "microbe", "Novibacter primus")
        assert with_new(data, "microbe", ["52"]).microbes[-1] == "Alterobacter"


@pytest.mark.parametrize(
    ("option", "message"), [("--taxonomy", "not a taxdump"), ("--ontology", "not an ontology")]
)
def test_invalid_index_file_raises(run, table, option, message):
    assert message in run("data", "show", table, option, table, status=2).stderr


def test_other_domain_names_are_unchanged():
    drugs = ["D00002", "d00002", "Aspirin", "aspirin"] * 3
    # The gene NTM has the acronym of the nontuberculous mycobacteria.
    targets = ["hsa:10", "miR-21", "mir-21", "NTM", *(f"CYP{number}" for number in range(8))]
    data = ml.load(pd.DataFrame({"disease": drugs, "microbe": targets}))
    assert get_pairs(data) == set(zip(drugs, targets, strict=True))
    assert not any(identity.id or identity.note for identity in data.disease_axis.identities)
    assert not any(identity.id or identity.ancestors for identity in data.microbe_axis.identities)


def test_taxon_rank_rolls_up_and_drops_higher_taxa(table):
    data = ml.load(table, taxon_rank="genus")
    assert data.microbes.tolist() == [
        "Clostridioides",
        "Escherichia",
        "Fusobacterium",
        "Prevotella",
    ]
    assert data.matrix.nnz == 4
    assert data.skipped["not within any genus"] == 2
    # One species' absence says nothing of its genus.
    absent = data.get_pair_names(*data.negatives.nonzero())
    assert absent.to_numpy().tolist() == [["Metabolic syndrome", "Fusobacterium"]]
    assert find_name(data, "microbe", "Escherichia fergusonii") == "Escherichia"
    assert with_new(data, "microbe", ["Blautia obeum"]).microbes[-1] == "Blautia"
    with pytest.raises(ml.InputError, match="not within any genus"):
        with_new(data, "microbe", ["Firmicutes"])


@pytest.mark.parametrize(
    ("side", "query", "expected"),
    [
        ("disease", "crohns", "Crohn disease"),
        ("disease", "IBD", "Inflammatory bowel disease"),
        ("disease", "colorectal cancer", "Colorectal carcinoma"),
        ("disease", "Neoplasms, Colorectal", "Colorectal carcinoma"),
        ("disease", " MONDO:0005575", "Colorectal carcinoma"),
        ("disease", "mystery  FEVER", "Mystery fever"),
        ("microbe", "Bacillota", "Firmicutes"),
        ("microbe", "Clostridium difficile", "Clostridioides difficile"),
        ("microbe", "C. diff", "Clostridioides difficile"),
        ("microbe", "562", "Escherichia coli"),
        ("microbe", "g__Escherichia; s__coli", "Escherichia coli"),
        ("microbe", "f__Prevotellaceae|g__Prevotella_7", "Prevotella_7"),
    ],
)
def test_find_existing_entity(table, side, query, expected):
    data = ml.load(table)
    assert find_name(data, side, query) == expected
    assert with_new(data, side, [query]) is data


def test_find_rejects_similar_name(run, table):
    with pytest.raises(ml.InputError, match="Nearest names: 'Metabolic syndrome'"):
        find_name(ml.load(table), "disease", "metabolic disease")
    result = run("predict", table, "--model", "popularity", "--disease", "Crhon disease", status=2)
    assert "Nearest names: 'Crohn disease'" in result.stderr
    both = ml.load(pd.DataFrame({"disease": ["Alzheimer's", "Atopic eczema"], "microbe": "Dorea"}))
    assert find_name(both, "disease", "AD") == "Atopic eczema"
    with pytest.raises(ml.InputError, match="fits several diseases"):
        find_name(ml.load(table, merge=False), "disease", "MONDO:0005575")


def test_with_new_adds_resolved_name_once(table):
    data = pickle.loads(pickle.dumps(ml.load(table)))
    extended = with_new(data, "disease", ["Ulcerative colitis", "MONDO:0005101", "MONDO:0005393"])
    assert extended.diseases.tolist() == [*data.diseases, "Ulcerative colitis", "gout"]
    assert extended.degrees("disease")[-2:].tolist() == [0, 0]
    assert get_pairs(extended) == get_pairs(data)
    assert "MONDO:0005265" in extended.disease_axis.identities[-2].ancestors
    assert "'Ulcerative colitis' is not in" in " ".join(extended.notes)


@pytest.mark.parametrize(
    ("side", "query", "options"),
    [
        ("disease", "Ulcerative colitus", {}),
        ("disease", "Inactive ulcerative colitis", {}),
        ("disease", "ASD", {}),
        ("microbe", "Akermansia", {}),
        ("microbe", "Akkermansia", {"resolve": False}),
    ],
)
def test_with_new_unresolved_name_raises(table, side, query, options):
    with pytest.raises(ml.InputError, match=f"no {side} named"):
        with_new(ml.load(table, **options), side, [query])


def test_matrix_orientation_is_inferred(write):
    matrix = pd.DataFrame(
        [[1, 0, 1], [0, 1, 1]], ["Gout", "Asthma"], ["Dorea", "Blautia", "Rothia"]
    )
    original, transposed = (ml.load(write(frame.to_csv())) for frame in (matrix, matrix.T))
    assert transposed.diseases.tolist() == ["Asthma", "Gout"]
    assert get_pairs(original) == get_pairs(transposed)
    with pytest.raises(ml.InputError, match="look like microbes"):
        ml.load(write(matrix.T.to_csv(index_label="disease")))
    forced = ml.load(write(matrix.to_csv()), rows="microbes")
    assert "Gout" in forced.microbes
    assert "look like diseases" in " ".join(forced.notes)


def test_matrix_with_unknown_names_raises(write):
    with pytest.raises(ml.InputError, match="`rows='diseases'` or `rows='microbes'`"):
        ml.load(write(",t1,t2,t3\nd1,1,0,1\nd2,0,1,0\n"))


def test_similarity_aligned_by_identity(table, write):
    names = ["Bacillota", "Clostridium difficile", "562", "Dorea"]
    values = np.array(
        [[1, 0.2, 0.3, 0.9], [0.2, 1, 0.4, 0.9], [0.3, 0.4, 1, 0.9], [0.9, 0.9, 0.9, 1]]
    )
    path = write(pd.DataFrame(values, names, names).iloc[::-1].to_csv(), "similarity.csv")
    data = ml.load(table, microbe_similarity=path)
    indices = data.microbes.get_indexer(
        ["Firmicutes", "Clostridioides difficile", "Escherichia coli"]
    )
    np.testing.assert_allclose(
        data.microbe_axis.similarity[np.ix_(indices, indices)], values[:3, :3]
    )
    assert "lacks 5 microbes of 8" in " ".join(data.notes)


def test_resolution_queries_distinct_names_only(table, monkeypatch):
    query_counts = []
    resolve = resolver.resolve_microbes
    monkeypatch.setattr(
        resolver,
        "resolve_microbes",
        lambda *args: query_counts.append(len(args[0])) or resolve(*args),
    )
    ml.load(pd.concat([pd.read_csv(table)] * 2000))
    assert query_counts == [9]


def test_index_size_under_10_mb():
    assert sum(path.stat().st_size for path in DATA_DIRECTORY.iterdir()) < 10_000_000
