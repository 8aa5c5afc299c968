"""Alignment of the names that profilers emit to the microbes of the data."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import microbelink as ml
from microbelink.matching.alignment import Resolution, align_table
from microbelink.readers.differential_abundance.formats import DifferentialAbundanceTable

KNOWN_MICROBES = (
    "Ruminococcus gnavus, Clostridium symbiosum, Bacteroides vulgatus, Eubacterium hallii, "
    "Faecalibacterium prausnitzii, Escherichia coli, Escherichia, Shigella, Prevotella, "
    "Ruminococcus, Roseburia, Faecalibacterium, Lachnospiraceae, Christensenellaceae, Blautia, "
    "Clostridium, Lactobacillus rhamnosus, Lactobacillus gasseri, Lactobacillus johnsonii, "
    "Ruminococcus torques, Bacteroides fragilis, Gardnerella vaginalis, Enterobacter hormaechei, "
    "Prevotella copri, Streptococcus, Roseburia hominis, Blautia obeum, Ruminococcaceae, "
    "Hafnia-Obesumbacterium, Bifidobacterium longum subsp. infantis"
)
SANITIZED_NAMES = {
    "Escherichia-Shigella": "Escherichia.Shigella g__Escherichia_Shigella "
    "d__Bacteria.f__Enterobacteriaceae.g__Escherichia.Shigella.__ "
    "Bacteria.Proteobacteria.Enterobacteriaceae.Escherichia_Shigella "
    "Bacteria.Proteobacteria.Enterobacteriaceae.Escherichia.Shigella "
    "Bacteria_Proteobacteria_Enterobacteriaceae_Escherichia_Shigella",
    "[Eubacterium] hallii group": "X.Eubacterium._hallii_group g__.Eubacterium._hallii_group "
    "X.Eubacterium..hallii.group f__Lachnospiraceae.g___Eubacterium__hallii_group "
    "f__Eubacterium_halliigroup",
    "Ruminococcus gnavus": "X.Ruminococcus..gnavus s__Ruminococcus_gnavus Ruminococcus.gnavus "
    "k__Bacteria..g__Ruminococcus..s__gnavus Ruminococcusgnavus "
    "s__Ruminococcus_gnavus|t__SGB4584 s__Ruminococcus_gnavus.t__GCF_000169475 "
    "s__Ruminococcus_gnavus.t__Ruminococcus_gnavus_unclassified "
    "Bacteria_Firmicutes_Lachnospiraceae_Ruminococcus_Ruminococcus_gnavus",
    "Lachnospiraceae": "k__Bacteria.f__Lachnospiraceae.g__.s__ Family:Lachnospiraceae "
    "d__Bacteria.f__Lachnospiraceae.__.__ Bacteria.Firmicutes.Lachnospiraceae.NA "
    "d__Bacteria_p__Firmicutes_f__Lachnospiraceae f__Lachnospiraceae Lachnospiraceae_ "
    "f__Lachnospiraceae|f__Lachnospiraceae_g__ Bacteria_Firmicutes_Lachnospiraceae_NA",
    "Lachnospiraceae NK4A136 group": "Lachnospiraceae.NK4A136.group LachnospiraceaeNK4A136group "
    "Bacteria.Lachnospiraceae.Lachnospiraceae_NK4A136_group",
    "Lachnospiraceae UCG-001": "Lachnospiraceae_UCG.001 g__Lachnospiraceae_UCG_001",
    "Prevotella 9": "Prevotella.9 Prevotella_9 g__Prevotella_9 Prevotella9",
    "Prevotella": "Genus:Prevotella Bacteria.Bacteroidetes.Prevotella ASV12_Prevotella "
    "Prevotella_Otu0007 Bacteria_Bacteroidota_Bacteroidia_Prevotellaceae_Prevotella",
}


def load_microbes(names):
    return ml.load(pd.DataFrame({"disease": "Obesity", "microbe": list(names)}))


def align_names(names, associations, sign=1, significant=True):
    rows = pd.DataFrame({"name": names, "sign": sign, "significant": significant})
    return align_table(DifferentialAbundanceTable("list", rows, "", complete=True), associations)


def get_other_names(alignment, taxon, indices):
    return {alignment.associations.microbes[index] for index in indices if index != taxon.index}


@pytest.fixture(scope="module")
def associations():
    return load_microbes(KNOWN_MICROBES.split(", "))


@pytest.fixture(scope="module")
def punctuated_associations():
    return load_microbes(SANITIZED_NAMES)


@pytest.mark.parametrize("name", SANITIZED_NAMES)
def test_align_table_restores_punctuation(punctuated_associations, name):
    spellings = SANITIZED_NAMES[name].split()
    hits = align_names(spellings, punctuated_associations).hits
    assert {hit.name: hit.input_names for hit in hits} == {name: tuple(sorted(spellings))}


@pytest.mark.parametrize(
    ("name", "reports", "remark"),
    [
        ("s__Ruminococcus_B gnavus", "Ruminococcus gnavus", "compared as its species"),
        ("s__Clostridium_Q.symbiosum", "Clostridium symbiosum", "compared as its species"),
        ("s__Phocaeicola_A_858004 vulgatus", "Bacteroides vulgatus", "compared as its species"),
        ("Faecalibacterium prausnitzii_C_71358", "Faecalibacterium prausnitzii", "compared as"),
        ("Bifidobacterium vaginale_C", "Gardnerella vaginalis", "compared as its species"),
        ("g__Prevotella_9;s__copri", "Prevotella copri", "compared as its species"),
        ("Lactobacillus rhamnosus GG", "Lactobacillus rhamnosus", "strain compared as its species"),
        ("Lactobacillus_gasseri_Unlisted", "Lactobacillus gasseri", "strain compared as"),
        ("Escherichia-Shigella", "Escherichia, Shigella", "compared as each of"),
        ("Escherichia/Shigella coli", "Escherichia coli", "compared as Escherichia coli"),
        ("[Ruminococcus]_gnavus_group", "Ruminococcus gnavus", "group compared as"),
        ("Eubacterium_hallii_group", "Eubacterium hallii", "group compared as"),
        ("Mediterraneibacter torques", "Ruminococcus torques", "matched by its epithet"),
        ("Otoolea symbiosa", "Clostridium symbiosum", "matched by its epithet"),
        ("Enterobacter hoffmannii", "Enterobacter hormaechei", "matched by its epithet"),
        ("Bifidobacterium longum", "Bifidobacterium longum subsp. infantis", ""),
    ],
)
def test_align_table_finds_reports_of_equivalent_taxa(associations, name, reports, remark):
    alignment = align_names([name], associations)
    [hit] = alignment.hits
    assert get_other_names(alignment, hit, hit.report_indices) == set(reports.split(", "))
    assert hit.index in hit.report_indices
    assert hit.remark.startswith(remark)
    assert hit.resolution is not Resolution.UNRESOLVED


@pytest.mark.parametrize(
    ("name", "related"),
    [
        ("Prevotella_9", "Prevotella"),
        ("Ruminococcus_2", "Ruminococcus"),
        ("g__Escherichia_710834", "Escherichia"),
        ("Blautia_A_141781", "Blautia"),
        ("Clostridium_sensu_stricto_1", "Clostridium"),
        ("Christensenellaceae_R-7_group", "Christensenellaceae"),
        ("unclassified Lachnospiraceae", "Lachnospiraceae"),
        ("Lachnospiraceae_unclassified", "Lachnospiraceae"),
        ("Blautia sp.", "Blautia"),
        ("Blautia_sp_X1", "Blautia"),
        ("s__Blautia_A sp900000001", "Blautia"),
        ("Lactobacillus gasseri/johnsonii", "Lactobacillus gasseri, Lactobacillus johnsonii"),
        ("Bacteroides fragilis group", "Bacteroides fragilis"),
        # Many species share this epithet, so Roseburia hominis is not meant.
        ("Anaerostipes_A hominis", ""),
        ("Streptococcus phage X1", ""),
    ],
)
def test_align_table_relates_placed_names_without_reports(associations, name, related):
    alignment = align_names([name], associations)
    [hit] = alignment.hits
    assert (hit.resolution, hit.report_indices) == (Resolution.PLACED, (hit.index,))
    assert get_other_names(alignment, hit, hit.related_indices) == set(related.split(", ")) - {""}


@pytest.mark.parametrize(
    ("name", "related"),
    [
        ("Roseburia intestinalis", {"Roseburia"}),
        ("Blautia", {"Blautia obeum"}),
        ("Segatella", {"Prevotella", "Prevotella copri"}),
        ("Hafnia", {"Hafnia-Obesumbacterium"}),
        ("Dorea", set()),
        ("Lachnospiraceae bacterium 5_1_63FAA", {"Lachnospiraceae"}),
    ],
)
def test_align_table_relates_resolved_names_to_near_taxa(associations, name, related):
    alignment = align_names([name], associations)
    [hit] = alignment.hits
    assert (hit.resolution, hit.report_indices) == (Resolution.RESOLVED, (hit.index,))
    assert get_other_names(alignment, hit, hit.related_indices) == related


@pytest.mark.parametrize(
    ("name", "nearest"),
    [
        ("Fecalibacterium", ("Faecalibacterium",)),
        ("Faecalibacterium prausnitzi", ("Faecalibacterium prausnitzii",)),
        ("Lactobacillus rhamnsus", ("Lactobacillus rhamnosus",)),
        ("ASV_17", ()),
    ],
)
def test_align_table_suggests_nearest_name_for_unresolved_hit(associations, name, nearest):
    [hit] = align_names([name], associations).hits
    assert (hit.resolution, hit.suggestions[:1]) == (Resolution.UNRESOLVED, nearest)
    assert (hit.report_indices, hit.related_indices) == ((hit.index,), ())


@pytest.mark.parametrize("leaf", ["Incertae_Sedis", "uncultured", "UCG-002"])
def test_align_table_separates_placeholders_of_different_families(associations, leaf):
    # NCBI merges the first two families, and has neither of the last two.
    families = ["Ruminococcaceae", "Oscillospiraceae", "Lachnospiraceae", "CAG-138", "CAG-272"]
    names = [f"c__Clostridia;f__{family};g__{leaf}" for family in families]
    hits = align_names(names, associations).hits
    assert {hit.name for hit in hits} == {f"{f} {leaf.replace('_', ' ')}" for f in families}


def test_align_table_groups_rows_by_taxon(associations):
    names = ["Blautia", "g__Blautia", "Blautia", "Roseburia", "Roseburia", "Dorea", "Shigella"]
    significant = [True, True, False, True, False, False, False]
    alignment = align_names(names, associations, [1, -1, 1, -1, 1, 1, 0], significant)
    assert {t.name: (t.rows, t.sign, t.has_both_signs) for t in alignment.hits} == {
        "Blautia": ((0, 1), 0, True),
        "Roseburia": ((3,), -1, False),
    }
    shigella, dorea = alignment.other_taxa
    assert shigella.index == associations.find("microbe", "Shigella")
    assert (dorea.index, dorea.identity.rank) == (-1, "genus")
    assert alignment.associations.microbes.equals(associations.microbes)
    row_names = [alignment.taxa[position].name for position in alignment.row_taxa]
    assert row_names == [name.removeprefix("g__") for name in names]


def test_align_table_uses_taxon_rank_and_mapping_of_data():
    names = ["Roseburia hominis", "Roseburia intestinalis", "Blautia obeum", "Blautia"]
    hits = align_names(names, ml.load("example", taxon_rank="genus"), [-1, -1, 1, -1]).hits
    assert {hit.name: hit.sign for hit in hits} == {"Roseburia": -1, "Blautia": 0}
    [hit] = align_names(["my.bug"], ml.load("example", mapping={"my.bug": "Blautia"})).hits
    assert hit.name == "Blautia"


def test_reindex_maps_indices_to_filtered_data(associations):
    alignment = align_names(["Escherichia-Shigella", "Roseburia"], associations)
    reindexed = alignment.reindex(load_microbes(["Blautia", "Shigella"]))
    microbes = reindexed.associations.microbes
    assert {hit.name: set(microbes[list(hit.report_indices)]) for hit in reindexed.hits} == {
        "Roseburia": {"Roseburia"},
        "Escherichia-Shigella": {"Escherichia-Shigella", "Shigella"},
    }


NAME_PARTS = ["Blautia", "obeum", "Lachnospiraceae", "Shigella", "group", "sp.", "A", "9", "ASV1"]
NAME_PARTS += ["uncultured", "g__", "s__", "t__", "NA", *"_ .;|-/[]"]
random_names = st.lists(st.sampled_from(NAME_PARTS), min_size=1, max_size=8).map("".join)


@given(st.lists(st.tuples(random_names, st.booleans()), min_size=1, max_size=30))
def test_align_table_assigns_every_significant_row_to_one_hit(associations, rows):
    names, significant = map(list, zip(*rows, strict=True))
    alignment = align_names(names, associations, significant=significant)
    hit_rows = sorted(row for hit in alignment.hits for row in hit.rows)
    assert hit_rows == np.flatnonzero(significant).tolist()
    microbes = alignment.associations.microbes
    assert [microbes[hit.index] for hit in alignment.hits] == [hit.name for hit in alignment.hits]
