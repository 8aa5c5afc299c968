"""The effect of external similarities on accuracy, on held-out links and on new entities.

python benchmarks/side_information.py [DATA [MODEL...]]
"""

import os
import sys
from itertools import product
from pathlib import Path

import microbelink as ml

MODELS = ("mnnmda", "ntshmda", "bmcmda", "kgnmda")
SPLITS = ("pairs", "diseases", "microbes")


def build_variants(data: ml.Associations) -> dict[str, ml.Associations]:
    directory = Path(os.environ["MICROBELINK_DATA"])
    genes = directory / "disgenet/curated_gene_disease_associations.txt.gz"
    string = directory / "string/species.mappings.txt.gz", directory / "string/COG.links.txt.gz"
    kinds = {
        "functional": (
            ml.disease_similarity(data, genes, directory / "humannet/sample.tsv"),
            ml.microbe_similarity(data, *string),
        ),
        "lineage": (ml.disease_similarity(data), ml.microbe_similarity(data)),
    }
    variants = {"none": data}
    for kind, (diseases, microbes) in kinds.items():
        print(*(note for note in (*diseases.notes, *microbes.notes) if "covers" in note))
        variants[kind] = ml.load(
            data, disease_similarity=diseases.similarity, microbe_similarity=microbes.similarity
        )
    return variants


def main(name: str = "disbiome-paper", *models: str) -> None:
    data = build_variants(ml.load(name))
    print(f"\n| Model | Similarity | {' | '.join(SPLITS)} |\n|---|---|{'---|' * len(SPLITS)}")
    # KGNMDA's graph already is the taxonomy and the ontology.
    rows = [row for row in product(models or MODELS, data) if row != ("kgnmda", "lineage")]
    for model, kind in [("popularity", "none"), *rows]:
        cells = []
        for split in SPLITS:
            row = ml.evaluate(data[kind], model, split=split).summary.set_index("model").loc[model]
            cells.append(f"{row.auroc:.3f} / {row.aupr:.3f} / {row.recall_at_20:.2f}")
        print(f"| `{model}` | {kind} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
