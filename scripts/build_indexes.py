"""Rebuild the name indexes that ship in the package.

    python scripts/build_indexes.py taxonomy taxdump.tar.gz
    python scripts/build_indexes.py mondo      # needs cellxgene-ontology-guide

A whole taxdump is mostly animals and plants, and its index would be too large to ship. Pass one
that has been reduced to microbes, helminths and their homonyms.
"""

import argparse
import json
from importlib.resources import files
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from microbelink.resolution import ontology, taxonomy
from microbelink.resolution.taxdump import read_taxdump

MONDO_RELEASE = "v2026-05-05"
ANIMAL_DISEASE = "MONDO:0005583"
MAX_BYTES = 9_500_000
#: Chosen for decoding speed first, and then for size. Other columns are dictionary-encoded.
COLUMN_ENCODINGS = {
    "name": "DELTA_LENGTH_BYTE_ARRAY",
    "id": "DELTA_BYTE_ARRAY",
    "key_hash": "BYTE_STREAM_SPLIT",
    "parent": "BYTE_STREAM_SPLIT",
    "taxid": "DELTA_BINARY_PACKED",
    "term": "DELTA_BINARY_PACKED",
    "parents.list.element": "BYTE_STREAM_SPLIT",
}


def read_mondo() -> ontology.Ontology:
    """Read MONDO without obsolete terms and diseases of other animals."""
    path = files("cellxgene_ontology_guide") / "data" / f"MONDO-ontology-{MONDO_RELEASE}.json.zst"
    terms = json.loads(pa.input_stream(pa.py_buffer(path.read_bytes()), "zstd").read())
    return ontology.Ontology.from_terms(
        ontology.Term(
            id,
            term["label"],
            [synonym.removesuffix(" (disease)") for synonym in term.get("synonyms", [])],
            [parent for parent, distance in term["ancestors"].items() if distance == 1],
        )
        for id, term in terms.items()
        if id.startswith("MONDO:")
        and not term["deprecated"]
        and ANIMAL_DISEASE not in term["ancestors"]
    )


def write_index(table: pa.Table, path: Path) -> None:
    """Write an index as compressed Parquet."""
    # A column that is declared non-nullable decodes faster.
    fields = [field.with_nullable(table[field.name].null_count > 0) for field in table.schema]
    parquet.write_table(
        table.cast(pa.schema(fields)),
        path,
        compression="zstd",
        compression_level=19,
        use_dictionary=["kind", "rank"],
        column_encoding=COLUMN_ENCODINGS,
        write_statistics=False,
    )


def main() -> None:
    """Rebuild the index that the command line names, and check the total size."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    indexes = parser.add_subparsers(dest="index", required=True)
    indexes.add_parser("taxonomy").add_argument("taxdump", type=Path)
    indexes.add_parser("mondo")
    arguments = parser.parse_args()
    if arguments.index == "taxonomy":
        write_index(read_taxdump(arguments.taxdump).table, taxonomy.INDEX_PATH)
    else:
        write_index(read_mondo().table, ontology.INDEX_PATH)
    paths = taxonomy.INDEX_PATH, ontology.INDEX_PATH
    size = sum(path.stat().st_size for path in paths if path.exists())
    print(f"The indexes take {size:,} bytes.")
    if size > MAX_BYTES:
        parser.exit(1, f"That exceeds the limit of {MAX_BYTES:,} bytes for the wheel.\n")


if __name__ == "__main__":
    main()
