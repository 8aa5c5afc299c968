"""Time the two functional similarities against pair-by-pair loops."""

import os
import tempfile
import time
from itertools import combinations
from pathlib import Path

import numpy as np
import pairwise
import pandas as pd
from timing import (
    COMMAND,
    measure_best_time,
    measure_command,
    print_cells,
    print_header,
    print_row,
    report_failure,
)

from microbelink.core.arrays import build_indicator
from microbelink.readers.gene_families import read_family_links, read_genomes
from microbelink.similarity.association_index import compute_association_index
from microbelink.similarity.functional import (
    compute_functional_similarity,
    compute_gene_similarity,
)

GENE_COUNT, EDGE_COUNT, DISEASE_COUNT = 18_000, 500_000, 500
#: The loops take minutes, so they are timed on a random sample of the pairs and scaled up.
SAMPLED_PAIRS = 1000


def compare_with_loop(job: str, seconds: float, matrix: np.ndarray, compute_pair) -> None:
    pairs = np.array(list(combinations(range(len(matrix)), 2)))
    sample = np.random.default_rng(0).choice(pairs, SAMPLED_PAIRS, replace=False)
    started = time.perf_counter()
    expected = [compute_pair(i, j) for i, j in sample]
    baseline = (time.perf_counter() - started) * len(pairs) / len(sample)
    error = np.abs(matrix[tuple(sample.T)] - expected).max()
    print_row(job, baseline, seconds, f"{len(sample):,} sampled pairs differ by {error:.0e}")


def time_microbes(directory: Path) -> None:
    string = Path(os.environ["MICROBELINK_DATA"]) / "string"
    mappings, links = string / "species.mappings.txt.gz", string / "COG.links.txt.gz"
    network = read_family_links(links)
    genomes = read_genomes(mappings, network)
    seconds, index = measure_best_time(
        lambda: compute_association_index(genomes.families, network.edges)
    )
    membership = genomes.families.toarray()
    ends = [end.astype(np.intp) for end in network.edges.nonzero()]
    job = f"Association index, {len(index)} genomes"
    compare_with_loop(
        job,
        seconds,
        index,
        lambda i, j: pairwise.compute_association_index(membership[i], membership[j], *ends),
    )

    pd.DataFrame({"disease": "any", "microbe": genomes.names}).to_csv(directory / "all.csv")
    files = "--gene-families", mappings, "--family-links", links, "-o", directory / "microbes.tsv"
    usage = measure_command(COMMAND, "similarity", "microbes", directory / "all.csv", *files)
    check = f"peak memory {usage.megabytes:.0f} MB"
    print_cells("The whole command, for those genomes", "", f"{usage.seconds:.3g}", "", check)


def simulate_genes() -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """Return gene sets of 1 to 2,000 genes (median 40), and a network with hub genes."""
    rng = np.random.default_rng(0)
    gene_weights = rng.lognormal(size=GENE_COUNT)
    gene_weights /= gene_weights.sum()
    sizes = rng.lognormal(np.log(40), 1.2, DISEASE_COUNT).clip(1, 2000).astype(int)
    drawn = np.unique(np.sort(rng.choice(GENE_COUNT, (2 * EDGE_COUNT, 2), p=gene_weights)), axis=0)
    ends = rng.permutation(drawn[drawn[:, 0] != drawn[:, 1]])[:EDGE_COUNT].T
    return (
        [rng.choice(GENE_COUNT, size, replace=False, p=gene_weights) for size in sizes],
        ends,
        rng.gamma(2, size=EDGE_COUNT),
    )


def time_diseases(_: Path) -> None:
    sets, ends, scores = simulate_genes()
    rows = np.repeat(np.arange(DISEASE_COUNT), list(map(len, sets)))
    membership = build_indicator(rows, np.concatenate(sets), (DISEASE_COUNT, GENE_COUNT))
    seconds, matrix = measure_best_time(
        lambda: compute_functional_similarity(
            membership, compute_gene_similarity(ends, scores, GENE_COUNT)
        )
    )
    gene_lists = [genes.tolist() for genes in sets]
    scaled = pairwise.scale_scores(*ends.tolist(), scores.tolist())
    job = f"Disease similarity, {DISEASE_COUNT} diseases"
    compare_with_loop(
        job,
        seconds,
        matrix,
        lambda i, j: pairwise.compute_functional_similarity(gene_lists[i], gene_lists[j], scaled),
    )


def measure_memory(directory: Path) -> None:
    sets, ends, scores = simulate_genes()
    genes = pd.DataFrame({"disease": [f"disease {i}" for i in range(DISEASE_COUNT)], "gene": sets})
    genes.explode("gene").to_csv(directory / "genes.csv", index=False)
    genes[["disease"]].assign(microbe="Blautia").to_csv(directory / "data.csv", index=False)
    edges = pd.DataFrame({"#gene1": ends[0], "gene2": ends[1], "LLS": scores})
    edges.to_csv(directory / "network.tsv", sep="\t", index=False)
    files = "--disease-genes", "genes.csv", "--gene-network", "network.tsv", "-o", "diseases.tsv"
    usage = measure_command(COMMAND, "similarity", "diseases", "data.csv", *files, cwd=directory)
    job = f"The whole command, {DISEASE_COUNT} diseases, {GENE_COUNT:,} genes, {EDGE_COUNT:,} edges"
    print_cells(job, "", f"{usage.seconds:.3g}", "", f"peak memory {usage.megabytes:.0f} MB")


def main() -> None:
    print_header()
    with tempfile.TemporaryDirectory() as directory:
        for benchmark in (time_diseases, measure_memory, time_microbes):
            with report_failure(benchmark.__name__):
                benchmark(Path(directory))
