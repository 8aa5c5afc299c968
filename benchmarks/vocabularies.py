"""Measure how the names of GTDB, MetaPhlAn and SILVA align to the atlas.

    python benchmarks/vocabularies.py DIRECTORY [--sample 20]

DIRECTORY holds the three files named below. Only names in the atlas's genera count. Each name is
given without its lineage, which is the harder case. `--sample` prints seeded random names that
were not matched exactly, for an audit.
"""

import argparse
import random
import re
import time
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

import microbelink as ml
from microbelink.core.entities import Identity
from microbelink.matching.alignment import AlignedTaxon, align_table
from microbelink.readers.differential_abundance.formats import DifferentialAbundanceTable
from microbelink.resolution.comparison import build_comparisons
from microbelink.resolution.resolver import identify_names
from microbelink.resolution.taxonomy import load_packaged_taxonomy

GTDB_FILE = "ncbi_vs_gtdb_r220_bacteria.xlsx"
METAPHLAN_FILE = "mpa_vJan25_CHOCOPhlAnSGB_202503_species.txt.bz2"
SILVA_FILE = "tax_slv_ssu_138.1.txt"
GTDB_SHARE = re.compile(r"(s__[^,(]+?)(?:\(.*?\))? ([\d.]+)%")
NAMED_SPECIES = r"\|s__(?:Candidatus_)?[A-Z][a-z]+_[a-z]+$"
TIMED_HIT_COUNT = 5_000


def align_names(names: Sequence[str], atlas: ml.Associations) -> list[AlignedTaxon]:
    rows = pd.DataFrame({"name": names, "sign": 1, "significant": True})
    alignment = align_table(DifferentialAbundanceTable("names", rows, ""), atlas)
    taxa = alignment.taxa
    return [taxa[position] for position in alignment.row_taxa]


def get_lineage(identity: Identity) -> tuple[str, ...]:
    return (identity.id, *identity.ancestors) if identity.id else identity.ancestors


def compare_names(table: pd.DataFrame, atlas: ml.Associations) -> pd.DataFrame:
    """Compare each `name` with its `reference`, for the rows whose reference has an atlas genus."""
    genus_ids = {taxon.id for taxon in atlas.microbe_axis.identities if taxon.rank == "genus"}
    table = table.assign(reference=identify_names("microbe", table["reference"].tolist()))
    genera = [genus_ids.intersection(get_lineage(taxon)) for taxon in table["reference"]]
    table = table.assign(genera=genera)[list(map(bool, genera))]
    taxa = align_names(table["name"].tolist(), atlas)
    identities = [taxon.identity for taxon in taxa]
    names = [taxon.name for taxon in taxa]
    comparisons = build_comparisons(names, identities, load_packaged_taxonomy())
    rows = []
    for row, taxon, comparison in zip(table.itertuples(), taxa, comparisons, strict=True):
        identity = taxon.identity
        species_id = comparison.species_id or (identity.id if identity.rank == "species" else "")
        ids = {*get_lineage(identity), *comparison.equivalent_ids, *comparison.related_ids}
        is_same_species = species_id in get_lineage(row.reference)
        rows.append(
            {
                "name": row.name,
                "weight": row.weight,
                "reference": row.reference.name,
                "remark": taxon.remark,
                "is_exact": bool(identity.id),
                "is_in_genus": is_same_species or not ids.isdisjoint(row.genera),
                "is_same_species": is_same_species,
                "is_other_species": bool(species_id and row.reference.id) and not is_same_species,
            }
        )
    return pd.DataFrame(rows)


def read_gtdb(directory: Path) -> pd.DataFrame:
    """Return each GTDB species with each NCBI label of its genomes, weighted by their count."""
    sheet = pd.read_excel(directory / GTDB_FILE, "Species", engine="calamine")
    rows = [
        (name, ncbi_name, genome_count * float(percent) / 100)
        for ncbi_name, genome_count, _, shares in sheet.itertuples(index=False)
        for name, percent in GTDB_SHARE.findall(shares)
    ]
    return pd.DataFrame(rows, columns=["name", "reference", "weight"])


def read_metaphlan(directory: Path) -> pd.DataFrame:
    """Return each named species, with its own genus as the reference."""
    table = pd.read_csv(directory / METAPHLAN_FILE, sep="\t", names=["sgb", "lineages"])
    lineages = table["lineages"].str.partition(",")[0].drop_duplicates()
    parts = lineages[lineages.str.contains(NAMED_SPECIES)].str.rpartition("|")
    return pd.DataFrame({"name": parts[2], "reference": parts[0], "weight": 1})


def read_silva(directory: Path) -> pd.DataFrame:
    """Return each prokaryotic genus, with its first word in its lineage as the reference."""
    table = pd.read_csv(directory / SILVA_FILE, sep="\t", header=None)
    paths = table[0][(table[2] == "genus") & ~table[0].str.startswith("Eukaryota")]
    parts = paths.str.rstrip(";").str.rpartition(";")
    genera = parts[2].str.extract(r"^((?:Candidatus )?[A-Z][a-z]+)", expand=False)
    genera = genera.fillna(parts[2].str.replace(" group", ""))
    return pd.DataFrame({"name": parts[2], "reference": parts[0] + ";" + genera, "weight": 1})


def format_share(table: pd.DataFrame, is_selected: pd.Series) -> str:
    return f"{table['weight'][is_selected].sum() / table['weight'].sum():.2%}"


def print_gtdb_errors(table: pd.DataFrame) -> None:
    is_other = table["is_other_species"]
    is_inferred = table["name"].str.contains(r"_[A-Z]+$") | table["remark"].str.contains("epithet")
    for label, is_selected in {
        "compared with the genome's NCBI species": table["is_same_species"],
        "with another, whose NCBI name GTDB uses": is_other & ~is_inferred,
        "with another, by a species suffix or an epithet": is_other & is_inferred,
    }.items():
        print(f"  {label}: {format_share(table, is_selected)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directory", type=Path)
    parser.add_argument("--sample", type=int, default=0)
    arguments = parser.parse_args()
    atlas = ml.load("atlas")
    readers = {"GTDB": read_gtdb, "MetaPhlAn": read_metaphlan, "SILVA": read_silva}
    all_names = []
    for source, read_vocabulary in readers.items():
        table = compare_names(read_vocabulary(arguments.directory), atlas)
        all_names += sorted(set(table["name"]))
        print(
            f"{source}: {table['name'].nunique():,} names; "
            f"resolved {format_share(table, table['is_exact'])}; "
            f"resolved or placed in the right genus {format_share(table, table['is_in_genus'])}"
        )
        if source == "GTDB":
            print_gtdb_errors(table)
        inexact = table[~table["is_exact"]]
        for row in inexact.sample(min(arguments.sample, len(inexact)), random_state=0).itertuples():
            print(f"    {row.name} [{row.reference}]: {row.remark or 'unresolved'}")
    start_time = time.process_time()
    align_names(random.Random(0).sample(all_names, TIMED_HIT_COUNT), atlas)
    print(f"Aligning {TIMED_HIT_COUNT:,} hits: {time.process_time() - start_time:.2f} s of CPU")


if __name__ == "__main__":
    main()
