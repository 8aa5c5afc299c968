"""Resolution of microbe names with the packaged index."""

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import microbelink as ml
from microbelink.core.text import normalize_name
from microbelink.resolution.aliases import read_aliases, read_packaged_table
from microbelink.resolution.lineage import RANK_BY_LETTER, Level, parse_lineage
from microbelink.resolution.name_table import NameTable, hash_keys
from microbelink.resolution.resolver import identify_names
from microbelink.resolution.taxonomy import load_packaged_taxonomy

METAPHLAN = (
    "k__Bacteria|p__Proteobacteria|c__Gammaproteobacteria|o__Enterobacterales|"
    "f__Enterobacteriaceae|g__Escherichia|s__Escherichia_coli"
)
GREENGENES = (
    "d__Bacteria; p__Proteobacteria; c__Gammaproteobacteria; o__Enterobacteriales; "
    "f__Enterobacteriaceae; g__Escherichia; s__coli"
)
CLOSTRIDIA = "d__Bacteria; p__Firmicutes; c__Clostridia; o__Clostridiales"


def identify_microbe(name):
    return identify_names("microbe", [name])[0]


def make_taxon_id(number):
    return f"NCBITaxon:{number}"


def load_microbes(*microbes, **options):
    diseases = [f"Condition {chr(65 + index)}" for index in range(len(microbes))]
    return ml.load(pd.DataFrame({"disease": diseases, "microbe": microbes}), **options)


def test_load_merges_all_spellings_of_one_taxon():
    spellings = ["s__Escherichia_coli", METAPHLAN, GREENGENES, "escherichia  coli", "562"]
    data = load_microbes(*spellings, "E. coli", "NCBITaxon:562", "Escherichia\u00a0coli")
    [coli] = data.microbe_axis.identities
    assert (coli.id, coli.name, coli.rank) == (make_taxon_id(562), "Escherichia coli", "species")
    assert coli.ancestors[:2] == (make_taxon_id(561), make_taxon_id(543))
    assert data.matrix.nnz == 8


@pytest.mark.parametrize(
    ("name", "number"),
    [
        (f"{CLOSTRIDIA}; f__Lachnospiraceae; g__; s__", 186803),
        (f"{CLOSTRIDIA};f__Lachnospiraceae;__;__", 186803),
        ("k__Bacteria.p__Firmicutes.c__Clostridia.o__Clostridiales.f__Lachnospiraceae", 186803),
        ("D_0__Bacteria;D_1__Firmicutes;D_2__Clostridia", 186801),
        ("Bacteria(100);Firmicutes(98);Clostridia(95);", 186801),
        ("Lactobacillus spp.", 1578),
        ("[Ruminococcus] gnavus", 33038),
        ("Bacillus", 1386),
        ("Proteus", 583),
        ("Morganella", 581),
        ("Bacteria", 2),
        ("p__Actinobacteria", 201174),
        ("c__Actinobacteria", 1760),
        ("k__Bacteria|p__Actinobacteria|c__Actinobacteria", 1760),
        ("Bacteria;Actinobacteria;Actinobacteria", 1760),
        (f"{METAPHLAN}|t__SGB10068_group", 562),
        ("k__Bacillati", 1783272),
        ("k__Bacillati|p__Bacillota|c__Clostridia", 186801),
        ("p__Methanobacteriota", 28890),
        ("Bifidobacterium vaginale", 2702),
        ("Ruminococcus bicirculans", 1160721),
    ],
)
def test_identify_names_resolves_profiler_formats(name, number):
    assert identify_microbe(name).id == make_taxon_id(number)


@pytest.mark.parametrize(
    ("old", "new"),
    [("Clostridium difficile", "Clostridioides difficile"), ("Firmicutes", "Bacillota")],
)
def test_predict_excludes_renamed_taxon(old, new):
    rows = {"disease": ["Asthma", "Gout", "Gout"], "microbe": [old, new, "Blautia"]}
    data = ml.load(pd.DataFrame(rows))
    assert ml.Popularity().fit(data).predict("Asthma")["microbe"].tolist() == ["Blautia"]


def test_load_notes_choice_between_phylum_and_class():
    data = load_microbes("Actinobacteria")
    assert data.microbe_axis.identities[0].id == make_taxon_id(201174)
    assert "taken as the phylum Actinomycetota (201174), not the class" in " ".join(data.notes)
    assert not any("taken as" in note for note in load_microbes("c__Actinobacteria").notes)


def test_load_splits_homonyms_by_taxid():
    rows = {"disease": ["Asthma", "Gout"], "microbe": "Actinobacteria", "taxid": [201174, 1760]}
    ranks = [entry.rank for entry in ml.load(pd.DataFrame(rows)).microbe_axis.identities]
    assert sorted(ranks) == ["class", "phylum"]


@pytest.mark.parametrize(
    ("name", "source_taxid", "expected_taxid"),
    [("Lactobacillus", 1591, 1578), ("Pseudidiomarina", 135575, 2800384)],
)
def test_load_prefers_current_name_to_taxid(name, source_taxid, expected_taxid):
    data = ml.load(pd.DataFrame({"disease": ["Gout"], "microbe": [name], "taxid": [source_taxid]}))
    assert data.microbe_axis.identities[0].id == make_taxon_id(expected_taxid)


def test_load_keeps_placeholder_taxa_distinct():
    data = load_microbes(
        "UCG-002",
        "UCG-003",
        "CAG-352",
        "[Eubacterium]_siraeum_group",
        f"{CLOSTRIDIA}; f__Lachnospiraceae; g__uncultured",
        f"{CLOSTRIDIA}; f__Oscillospiraceae; g__uncultured",
        f"{CLOSTRIDIA}; f__Oscillospiraceae; g__Oscillibacter; s__uncultured_bacterium",
        f"{CLOSTRIDIA}; f__Lachnospiraceae; g__Blautia; s__uncultured_bacterium",
        f"{CLOSTRIDIA}; f__Lachnospiraceae; g__Blautia; s__Lachnospiraceae_bacterium",
        f"{CLOSTRIDIA}; f__Lachnospiraceae; g__Dorea; s__Lachnospiraceae_bacterium",
    )
    assert [identity.id for identity in data.microbe_axis.identities] == [""] * 10
    assert identify_microbe("Dorea").id in [
        entry.ancestors[0] for entry in data.microbe_axis.identities if entry.ancestors
    ]
    assert (ml.describe(data).tables["unresolved"]["side"] == "microbe").sum() == 10


@pytest.mark.parametrize(
    ("name", "relative", "ancestor"),
    [
        ("Escherichia-Shigella", "Escherichia", "Enterobacteriaceae"),
        ("Prevotella_9", "Prevotella", "Segatella"),
        ("Prevotella_7", "Prevotella", "Prevotella"),
        ("Blautia_A", "Blautia", "Blautia"),
        ("Blautia sp. X1", "Blautia sp.", "Blautia"),
        ("Escherichia_710834", "Escherichia", "Escherichia"),
        ("f__Ruminococcaceae;g__Plasmodium", "Plasmodium", "Oscillospiraceae"),
        ("Pseudomonadati", "Bacteria", "Bacteria"),
        ("TM7", "Candidatus Saccharibacteria", "Candidatus Saccharibacteria"),
        ("Lachnospiraceae NK4A136 group", "Lachnospiraceae", "Lachnospiraceae"),
        ("Streptococcus phage", "Streptococcus", "Viruses"),
        ("Pelomonas sp.", "Roseateles", "Roseateles"),
        ("HPV-16", "Alphapapillomavirus 9", "Alphapapillomavirus 9"),
    ],
)
def test_identify_names_assigns_ancestor_to_informal_name(name, relative, ancestor):
    assert (identify_microbe(name).id, identify_microbe(name).ancestors[0]) == (
        "",
        identify_microbe(ancestor).id,
    )
    assert len(load_microbes(name, relative).microbes) == 2


def test_load_keeps_similar_spellings_separate():
    names = ["Akkermansia", "Akermansia", "Strain 1-23", "Strain 12-3", "Prevotella 1"]
    assert len(load_microbes(*names, "Prevotella 2").microbes) == 6


def test_identify_names_resolves_name_that_ncbi_lists_with_a_citation():
    assert "hominis (ex " in identify_microbe("Faecalibacterium hominis").name


def test_load_merges_renamed_species():
    old_names = ["Lactobacillus ruminis", "Candida glabrata", "Gardnerella vaginalis"]
    new_names = ["Ligilactobacillus ruminis", "Nakaseomyces glabratus", "Bifidobacterium vaginale"]
    assert len(load_microbes(*old_names, *new_names).microbes) == 3


def test_load_rejects_lineage_with_too_many_levels():
    with pytest.raises(ml.InputError, match="has 1,100 levels"):
        load_microbes("Prevotella", ";".join("a" * 1100))


def test_load_ignores_row_numbers_as_taxids():
    assert not any(
        entry.id for entry in load_microbes(*map(str, range(1, 11))).microbe_axis.identities
    )


def test_packaged_tables_list_resolvable_taxa():
    informal = {"Escherichia-Shigella", "Escherichia/Shigella"}
    genera = sorted(
        {
            entry
            for name in ("contaminants", "split_genera")
            for row in read_packaged_table(name)
            for entry in row
        }
    )
    identities = dict(zip(genera, identify_names("microbe", genera), strict=True))
    assert [
        entry for entry in genera if not identities[entry].ancestors and entry not in informal
    ] == []
    merged = [entry for entry in read_aliases("microbes") if entry.relation == "same"]
    names, targets = (
        identify_names("microbe", [entry[index] for entry in merged]) for index in (0, 2)
    )
    assert [
        entry.name for entry, a, b in zip(merged, names, targets, strict=True) if a.id != b.id
    ] == []


@given(st.lists(st.integers(1, 700_000), min_size=1, max_size=20))
def test_taxonomy_finds_taxon_by_id_and_name(rows):
    taxonomy = load_packaged_taxonomy()
    identities = taxonomy.get_identities(rows)
    assert [
        entry.id for entry in identify_names("microbe", [entry.id for entry in identities])
    ] == [entry.id for entry in identities]
    hits = taxonomy.search_names([entry.name.upper() for entry in identities])
    for row, entry in zip(rows, identities, strict=True):
        assert row in [hit.taxon for hit in hits[entry.name.upper()]]


words = st.from_regex(r"[A-Z][a-z]{5,9}", fullmatch=True).filter(lambda entry: entry[:2] != "Un")


@given(
    st.lists(words, min_size=1, max_size=6),
    st.sampled_from(["|", ";", "; ", "."]),
    st.integers(0, 2),
)
def test_parse_lineage_round_trips_with_any_separator(names, separator, empty):
    levels = [
        Level(name, RANK_BY_LETTER[letter]) for letter, name in zip("dpcofg", names, strict=False)
    ]
    parts = [entry.format_with_prefix() for entry in levels] + ["s__", "t__"][:empty]
    assert parse_lineage(separator.join(parts)) == levels


unusual_text = st.text(st.sampled_from([*"gs_;|.[]()-/ 019aB\n\x00é²٣ß"]), max_size=14) | st.text()


@given(st.lists(unusual_text, min_size=1, max_size=30))
def test_identify_names_is_independent_of_other_names(names):
    names = [entry for entry in names if not entry.isdecimal()]
    assert all(parse_lineage(name) for name in names)
    assert all(
        normalize_name(normalize_name(name)) == normalize_name(name)
        for name in names
        if name.isascii()
    )
    for side in ("microbe", "disease"):
        assert identify_names(side, names)[:3] == [
            identify_names(side, [name])[0] for name in names[:3]
        ]


@given(st.lists(st.text(), max_size=20), st.integers(1, 1500))
def test_name_table_finds_exactly_the_listed_names(unusual_names, count):
    names = unusual_names + [f"Name {index % 700}" for index in range(count)]
    columns = {"name": names, "key_hash": hash_keys(map(str.lower, names))}
    table = NameTable(pa.table(columns), str.lower)
    assert table.get_names(range(len(names))) == names
    expected = {}
    for row, name in enumerate(names):
        expected.setdefault(name.lower(), []).append((row, name))
    assert table.find_rows([*expected, "no such name"]) == expected
